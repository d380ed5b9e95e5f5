import { UserError } from "../base/errors.ts";
import { formatList } from "../base/message-format.ts";
import { escapeLogLine } from "../report/escape.ts";
import { fetchPolicy } from "../setup/fetch-policy.ts";
import { describeGateSource, parseGateSource } from "../setup/gate-source.ts";
import type { Host } from "./host.ts";
import { EXIT } from "./host.ts";
import { formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

interface FetchPolicyOptions {
  readonly policy: string;
  readonly source: string;
  readonly into: string;
}

export function registerFetchPolicyCommand({ program, host, createAction }: Cli): void {
  program
    .command("fetch-policy")
    .description("before arm: download a policy and the files that it extends, from $GITHUB_API_URL with $GH_TOKEN")
    .requiredOption("--policy <path>", "the policy's path in the repository")
    .requiredOption("--source <owner/repo[@ref]>", "the repository, and its ref (default: its default branch)")
    .requiredOption("--into <dir>", "a directory that the agent cannot write")
    .addHelpText(
      "after",
      formatExamples("dispatch-gate fetch-policy --policy policies/review.yml --source acme/ci@v1 --into source"),
    )
    .action(createAction((options: FetchPolicyOptions) => runFetchPolicy(options, host)));
}

async function runFetchPolicy(options: FetchPolicyOptions, { env, writeStdout }: Host): Promise<number> {
  const source = parseGateSource(options.source);
  if (!source) throw new UserError(`--source ${options.source} must be OWNER/REPO or OWNER/REPO@REF.`);
  const apiUrl = env.GITHUB_API_URL;
  if (!apiUrl) throw new UserError("GITHUB_API_URL is not set. Set it to the URL of GitHub's API, as Actions does.");
  const paths = await fetchPolicy(options.policy, {
    apiUrl,
    token: env.GH_TOKEN,
    source,
    outputDirectory: options.into,
  });
  writeStdout(`Fetched ${escapeLogLine(formatList(paths))} from ${describeGateSource(source)}.\n`);
  return EXIT.ok;
}
