import { listCheckOptions, TOPICS } from "../../src/setup/explain/topics.ts";
import { copyToTempDirectory, hasPath, readDirectoryTree, readText, runCli } from "../support/cli.ts";
import { FIXTURES, getFixtureArgs } from "../support/fixtures.ts";

const RULES = TOPICS.filter(({ kind }) => kind !== "command");

async function generateExample(name, ruleId) {
  const fixture = FIXTURES.find((candidate) => candidate.name === name);
  if (!fixture) throw new Error(`fixtures/runs/${name} is missing: each rule needs a failing and a passing example`);
  const { violations, rules } = (
    await runCli([...getFixtureArgs(fixture, copyToTempDirectory(fixture.path)), "--format", "json"])
  ).parseJson();
  const { status, reason } = rules.find(({ id }) => id === ruleId) ?? rules[0];
  const outputLines =
    violations.length > 0 ? violations.map(({ code, detail }) => `${code}: ${detail}`) : [`${status}: ${reason}`];
  return { fixture: fixture.path, description: fixture.about, codes: fixture.codes, outputLines };
}

export async function generateExamples() {
  const generateEntry = async ({ id }) => [
    id,
    { failing: await generateExample(`${id}-fails`, id), passing: await generateExample(`${id}-passes`, id) },
  ];
  return Object.fromEntries(await Promise.all(RULES.map(generateEntry)));
}

const renderCodeBlock = (language, lines) => [`\`\`\`${language}`, ...lines, "```"].join("\n");

function diffDirectories(failingPath, passingPath) {
  const [before, after] = [failingPath, passingPath].map((path) => readDirectoryTree(path));
  const splitLines = (bytes) =>
    String(bytes ?? "")
      .split("\n")
      .filter(Boolean);
  const listUniqueLines = (sign, content, otherContent) =>
    splitLines(content)
      .filter((line) => !splitLines(otherContent).includes(line))
      .map((line) => `${sign} ${line.trim()}`);
  return Object.keys({ ...before, ...after })
    .filter((name) => name !== "expected.json" && String(before[name]) !== String(after[name]))
    .flatMap((name) => [
      `  ${name}`,
      ...listUniqueLines("-", before[name], after[name]),
      ...listUniqueLines("+", after[name], before[name]),
    ]);
}

function renderCodeTable(codes) {
  const rows = Object.entries(codes).map(
    ([code, { when, remedy, isWarning }]) => `| \`${code}\`${isWarning ? " (warning)" : ""} | ${when} | ${remedy} |`,
  );
  return [
    "| code | reported when | remedy |",
    "|---|---|---|",
    ...rows.map((row) => row.replaceAll("||", "\\|\\|")),
  ].join("\n");
}

function renderSection(topic, { failing, passing }) {
  const { id, kind, summary, codes, defaults } = topic;
  const options = listCheckOptions(topic).map(([name, description]) => `| \`${name}\` | ${description} |`);
  const defaultValues = Object.entries(defaults).map(
    ([key, value]) => `\`${key}: ${JSON.stringify(value).replaceAll('"', "")}\``,
  );
  const renderExample = (title, { description, outputLines }) => [
    `**${title}:** ${description}`,
    renderCodeBlock("text", outputLines),
  ];
  return [
    `### ${id}`,
    summary,
    kind === "preset rule" ? renderCodeTable(codes) : `Reported when ${codes[id].when}. ${codes[id].remedy}`,
    ...(options.length > 0 ? [["| option | meaning |", "|---|---|", ...options].join("\n")] : []),
    ...(defaultValues.length > 0 ? [`Options, with their defaults: ${defaultValues.join(", ")}.`] : []),
    ...(hasPath(failing.fixture, "policy.yml")
      ? [renderCodeBlock("yaml", [readText(failing.fixture, "policy.yml").trimEnd()])]
      : []),
    ...renderExample("Fails", failing),
    ...renderExample("Passes", passing),
    renderCodeBlock("diff", diffDirectories(failing.fixture, passing.fixture)),
  ];
}

export function renderRulesPage(examples) {
  const renderSections = (kind) =>
    RULES.filter((topic) => topic.kind === kind).flatMap((topic) => renderSection(topic, examples[topic.id]));
  const blocks = [
    "<!-- Generated from the registry and the fixtures by `npm run docs`. -->",
    "# Rules",
    "`dispatch-gate explain CODE` prints the same in a terminal. The [glossary](glossary.md) has the terms.",
    "## Preset rules",
    "The [`review` preset](review.md) has the rules from `correctness` to `ledger`, and [`baseline`](baseline.md) has those after it. The [`tasks` preset](tasks.md) has `attribution`, with `require-plan: true`, and `ledger`. A policy changes their options with [`adjust`](policy.md#extending-a-preset).",
    ...renderSections("preset rule"),
    "## Policy checks",
    "A [policy](policy.md) uses these under ids of its own, and a violation's code is that id.",
    ...renderSections("policy check"),
    "## With any policy",
    renderCodeTable(TOPICS.find(({ id }) => id === "general").codes),
    "## Wiring",
    "What [`doctor`](adopting.md#check-the-wiring) reports.",
    renderCodeTable(TOPICS.find(({ id }) => id === "doctor").codes),
  ];
  return `${blocks.join("\n\n")}\n`;
}
