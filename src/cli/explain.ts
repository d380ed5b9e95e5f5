import { deduplicate } from "../base/collections.ts";
import { quote } from "../base/message-format.ts";
import { suggestSpelling } from "../base/spelling.ts";
import { loadPolicy } from "../policy/load.ts";
import { escapeLogLine } from "../report/escape.ts";
import { renderIndexPage, renderRulePage, renderTopicPage } from "../setup/explain/pages.ts";
import { TOPICS } from "../setup/explain/topics.ts";
import type { Host } from "./host.ts";
import { EXIT } from "./host.ts";
import { createPolicyOption, formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

interface ExplainOptions {
  readonly policy?: string;
}

export function registerExplainCommand({ program, host, createAction }: Cli): void {
  program
    .command("explain")
    .description("show the meaning and the remedy of a code")
    .argument("[code]", "a code, a rule or a check (default: list all)")
    .addOption(createPolicyOption("search this policy's rules first"))
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate explain correctness-missing",
        "dispatch-gate explain --policy policy.yml panel-ran",
      ),
    )
    .action(createAction((code: string | undefined, options: ExplainOptions) => runExplain(code, options, host)));
}

async function runExplain(code: string | undefined, { policy }: ExplainOptions, host: Host): Promise<number> {
  const style = host.getStyle();
  const rules = policy === undefined ? [] : (await loadPolicy(policy)).rules;
  const matchingRules = rules.filter(({ id }) => code === undefined || id === code.trim());
  if (matchingRules.length > 0) {
    host.writeStdout(matchingRules.map((rule) => renderRulePage(rule, style)).join("\n"));
    return EXIT.ok;
  }
  if (code === undefined) {
    host.writeStdout(renderIndexPage(style));
    return EXIT.ok;
  }

  const name = code.trim().toLowerCase().replaceAll("_", "-");
  const topics = TOPICS.filter(({ id, codes }) => id === name || Object.hasOwn(codes, name));
  if (topics.length > 0) {
    host.writeStdout(renderTopicPage(topics, name, style));
    return EXIT.ok;
  }
  const knownNames = deduplicate([
    ...rules.map(({ id }) => id),
    ...TOPICS.flatMap(({ id, codes }) => [id, ...Object.keys(codes)]),
  ]);
  const remedy = `For a rule of your own policy, pass --policy. ${suggestSpelling(name, knownNames)}`;
  host.writeStderr(`dispatch-gate: ${escapeLogLine(quote(code))} is not a known code. ${remedy}\n`);
  return EXIT.usage;
}
