import { mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, posix } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { deduplicate, groupBy } from "../base/collections.ts";
import { UserError } from "../base/errors.ts";
import { writeAtomically } from "../base/write.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import type { GateSource } from "../setup/gate-source.ts";
import { parseGateSource } from "../setup/gate-source.ts";
import { listNextSteps, listWarnings } from "../setup/init/advice.ts";
import { createLocalSettings } from "../setup/init/local-settings.ts";
import { packGate, writeGitSettings } from "../setup/init/pack.ts";
import type { PlanOptions, WorkflowPlan } from "../setup/init/plan.ts";
import { planWorkflows } from "../setup/init/plan.ts";
import type { PolicyPlan, RoleOptions } from "../setup/init/write-policy.ts";
import { planPolicy, writePolicy } from "../setup/init/write-policy.ts";
import { GUARDED_ENGINES } from "../transcript/engines/registry.ts";
import type { Host } from "./host.ts";
import { EXIT } from "./host.ts";
import { formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

const SOURCE_POLICY_PATH = /^(?!\.\.\/|\/|\.github\/workflows\/).+\.(?:ya?ml|json)$/;

interface InitOptions extends PlanOptions {
  readonly require?: readonly string[];
  readonly fromRuns?: string;
  readonly local?: boolean;
  readonly engine?: string;
}

export function registerInitCommand({ program, host, createAction }: Cli): void {
  const policyHelp =
    "the policy's path in the --source repository, if there is no checkout for --out; or the policy for --local";
  const localHelp = "print the hook settings that guard a session outside gh-aw with --policy, and write nothing";
  const command = program
    .command("init")
    .description("write a policy for each workflow, and add the gate's steps")
    .argument("[workflows...]", "each a gh-aw workflow's .md file")
    .option("--write", "also pack the gate into the repository and edit the workflows, instead of printing the steps")
    .option("--out <file>", "the policy's file (default: .github/dispatch-gate/<workflow>.yml)")
    .option("--require <role>", "block a post until this sub-agent has answered (repeatable)", collectRole)
    .option("--from-runs <dir>", "require the roles that finished in nine of ten of these downloaded runs")
    .option("--source <owner/repo[@ref]>", "fetch the gate and the policy from this repository", parseSourceOption)
    .addOption(new Option("--policy <path>", policyHelp).conflicts("out"))
    .addOption(new Option("--local", localHelp).conflicts(["write", "out", "require", "fromRuns", "source"]))
    .addOption(new Option("--engine <engine>", "with --local, the engine").choices(GUARDED_ENGINES.map(({ id }) => id)))
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate init .github/workflows/review.md --write",
        "dispatch-gate init .github/workflows/*.md --write --source acme/ci@v1 --policy policies/shared.yml",
        "dispatch-gate init --engine claude --local --policy policy.yml",
      ),
    );
  command.action(
    createAction(async (paths: string[], options: InitOptions) => {
      const usageError = findUsageError(paths, options);
      if (usageError) command.error(`error: ${usageError}`);
      if (options.local) return printLocalSettings(options, host);
      return runInit(paths, { ...options, ...(options.policy && { policy: posix.normalize(options.policy) }) }, host);
    }),
  );
}

function findUsageError(paths: readonly string[], { local, engine, policy }: InitOptions): string | undefined {
  if (local && !engine) return "--local needs --engine";
  if (local) return paths.length > 0 ? "--local takes no workflow" : undefined;
  if (engine) return "--engine needs --local. A workflow names its own engine";
  if (paths.length === 0) return "missing required argument 'workflows'";
  const isValidPolicy = policy === undefined || SOURCE_POLICY_PATH.test(posix.normalize(policy));
  return isValidPolicy
    ? undefined
    : `--policy ${policy} must be a YAML or JSON file, relative to the repository and outside .github/workflows.`;
}

async function printLocalSettings({ engine, policy }: InitOptions, host: Host): Promise<number> {
  const { settings, instructions } = await createLocalSettings(engine, policy);
  host.writeStdout(settings);
  host.writeStderr(
    new TerminalOutput({ width: host.getStyle().width }).addBlankLine().addText(instructions).toString(),
  );
  return EXIT.ok;
}

function collectRole(role: string, roles: readonly string[] = []): string[] {
  return [...roles, role];
}

function parseSourceOption(text: string): GateSource {
  const source = parseGateSource(text);
  if (!source) throw new InvalidArgumentError("It must be OWNER/REPO or OWNER/REPO@REF.");
  return source;
}

/** Writes only the frontmatter to standard output, so that it can be piped to a file or a clipboard. */
async function runInit(paths: readonly string[], options: InitOptions, host: Host): Promise<number> {
  const { plans, skippedPaths } = planWorkflows(deduplicate(paths), options);
  const pastRuns = options.fromRuns
    ? await (await import("../setup/init/from-runs.ts")).readPastRuns(options.fromRuns)
    : undefined;
  const policyPlans = planPolicies(plans, { ...options, pastRuns });

  const messages = skippedPaths.map((path) => `Skipped ${path}: it has no \`on\`, so it is not a workflow.`);
  for (const policyPlan of policyPlans) messages.push(...(await writePolicy(policyPlan, pastRuns)));
  if (options.write) {
    const tarballPaths = deduplicate(plans.flatMap(({ outputPaths }) => outputPaths?.tarball ?? []));
    messages.push(...tarballPaths.map((path) => writeTarball(path, host)), ...plans.map(writeWorkflow));
  } else {
    const formatYaml = ({ file, edit }: WorkflowPlan): string =>
      plans.length > 1 ? `--- # ${file.path}\n${edit.yaml}` : edit.yaml;
    host.writeStdout(plans.map(formatYaml).join(""));
  }

  const output = new TerminalOutput({ width: host.getStyle().width });
  for (const message of messages) output.addText(message);
  for (const plan of plans) {
    for (const warning of await listWarnings(plan)) output.addText(warning, { prefix: "! " });
  }
  output.addBlankLine();
  listNextSteps(plans, options.write === true).forEach((step, index) => {
    output.addText(step, { prefix: `${index + 1}. ` });
  });
  host.writeStderr(`${options.write ? "" : "\n"}${output}`);
  return EXIT.ok;
}

function planPolicies(plans: readonly WorkflowPlan[], options: RoleOptions): PolicyPlan[] {
  return [...groupBy(plans, ({ outputPaths }) => outputPaths?.policy)].flatMap(([path, sharingPlans]) => {
    if (path)
      return planPolicy(
        path,
        sharingPlans.map(({ workflow }) => workflow),
        options,
      );
    if (!options.require && !options.pastRuns) return [];
    throw new UserError(
      "--require and --from-runs write a policy. Pass --out with its path in a checkout of the source.",
    );
  });
}

/** Returns the message for the user. */
function writeTarball(path: string, { selfCommand }: Host): string {
  mkdirSync(dirname(path), { recursive: true });
  writeGitSettings(path);
  const hasChanged = packGate(selfCommand.at(-1) ?? "", path);
  return hasChanged ? `Packed the gate as ${path}.` : `${path} is up to date.`;
}

/** Returns the message for the user. */
function writeWorkflow({ file: { path }, editedText }: WorkflowPlan): string {
  if (editedText === undefined) return `${path} is up to date.`;
  writeAtomically(realpathSync(path), editedText, statSync(path).mode);
  return `Wrote the gate's steps to ${path}.`;
}
