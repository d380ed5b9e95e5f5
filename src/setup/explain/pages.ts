import type { CodeDocs } from "../../checks/rule.ts";
import type { ConfiguredRule } from "../../policy/policy.ts";
import type { Style } from "../../report/terminal-output.ts";
import { TerminalOutput } from "../../report/terminal-output.ts";
import generatedExamples from "./examples.generated.json";
import type { Topic } from "./topics.ts";
import { listCheckOptions, TOPICS } from "./topics.ts";

interface Example {
  readonly fixture: string;
  readonly description: string;
  readonly codes: readonly string[];
  /** The gate's violations for the fixture, or the rule's status if there are none. */
  readonly outputLines: readonly string[];
}

/** By topic id. `npm run docs` generates them from the fixtures. */
const EXAMPLES: Readonly<Record<string, Readonly<Record<"failing" | "passing", Example>>>> = generatedExamples;

export function renderIndexPage(style: Style): string {
  const output = new TerminalOutput(style);
  for (const { id, kind, summary, codes } of TOPICS) {
    output.addHeading(`${id} (${kind})`).addText(summary, { prefix: "  " });
    if (kind !== "policy check") output.addText(Object.keys(codes).join(", "), { prefix: "  ", style: "cyan" });
  }
  return output.addBlankLine().addText("For a remedy and examples, run `dispatch-gate explain CODE`.").toString();
}

/** `name` is a topic's id, which selects all of its codes, or one code. */
export function renderTopicPage(topics: readonly Topic[], name: string, style: Style): string {
  const output = new TerminalOutput(style);
  for (const topic of topics) {
    const { id, kind, summary, codes, defaults } = topic;
    output.addHeading(`${id} (${kind})`).addText(summary);
    for (const [code, docs] of Object.entries(codes)) {
      if (name === id || name === code) addCode(output, topic, code, docs);
    }
    const defaultRows = toJsonRows(defaults);
    if (defaultRows.length > 0) output.addHeading("Options for `adjust`, with their defaults").addTable(defaultRows);
    const optionRows = listCheckOptions(topic);
    if (optionRows.length > 0) output.addHeading("Options").addTable(optionRows);

    const examples = EXAMPLES[id];
    if (examples && (name === id || examples.failing.codes.includes(name))) {
      addExample(output, "Fails", examples.failing);
      addExample(output, "Passes", examples.passing);
    }
  }
  return output.toString();
}

/** Renders the keys of a policy's rule, followed by the page of the check or preset rule that it uses. */
export function renderRulePage(rule: ConfiguredRule, style: Style): string {
  const { id, uses, options, severity, when, unlessDisclosed, message } = rule;
  const rows = toJsonRows({
    [uses]: options,
    for: rule.for,
    when,
    "unless-disclosed": unlessDisclosed,
    severity,
    message,
  });
  const output = new TerminalOutput(style).addHeading(`${id} (a rule of the policy)`).addTable(rows);
  const topics = TOPICS.filter((topic) => topic.id === uses);
  return `${output}\n${renderTopicPage(topics, uses, style)}`;
}

function addCode(output: TerminalOutput, { kind }: Topic, code: string, { when, remedy, isWarning }: CodeDocs): void {
  // A check's only code is its id, which the heading shows.
  if (kind !== "policy check") {
    output.addBlankLine().addText(code, isWarning ? { prefix: "! ", style: "yellow" } : { prefix: "✖ ", style: "red" });
  }
  output.addText(`Reported ${isWarning ? "as a warning " : ""}when ${when}.`, { prefix: "  " });
  output.addText(remedy, { prefix: "  Fix: ", style: "cyan" });
}

function addExample(output: TerminalOutput, title: string, { description, outputLines }: Example): void {
  output.addHeading(title).addText(description, { prefix: "  " });
  for (const line of outputLines) output.addText(line, { prefix: "  → ", style: "dim" });
}

function toJsonRows(fields: object): string[][] {
  return Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [[key, JSON.stringify(value)]]));
}
