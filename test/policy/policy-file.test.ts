import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadPolicy } from "../../src/policy/load.ts";
import { buildClaudeLog, buildComment, buildInlineComment, buildQueue, claude, writeFiles } from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  readJson,
  readText,
  replayUploadedFiles,
  runBinary,
  runCli,
} from "../support/cli.ts";
import { buildPolicy } from "./support.ts";

const QUEUE = buildQueue(buildComment());

describe("extends with a file", () => {
  const BASE = "version: 1\nrules: [{ id: limit, count: { max: 0 } }]";
  const buildFiles = (text = "", base = BASE) => ({
    ...QUEUE,
    "policy.yml": `version: 1\nextends: shared/team.yml\n${text}`,
    "shared/team.yml": "version: 1\nextends: ./base.yml",
    "shared/base.yml": base,
  });

  test.for([
    ["", "block"],
    ["adjust: { limit: { max: 1 } }", "pass"],
    ["adjust: { limit: { severity: warn } }", "pass"],
  ])("and %j gives %s, also in a replay", async ([text, outcome]) => {
    const report = await checkFiles(buildFiles(text));
    expect([report.outcome, (await replayUploadedFiles(report.root)).outcome]).toEqual([outcome, outcome]);
  });

  test("merges the adjustments of a preset's rule", async () => {
    const base = "version: 1\nextends: review\nadjust: { correctness: { agent: logic } }";
    const files = buildFiles("adjust: { correctness: { message: Ask the team. } }", base);
    const { violations } = await checkFiles({ ...files, ...buildQueue(buildInlineComment()) });
    expect(violations).toContainEqual(expect.objectContaining({ dimension: "logic", remedy: "Ask the team." }));
  });

  test("has a digest that covers the inherited rules", async () => {
    const [first, second] = [await checkFiles(buildFiles()), await checkFiles(buildFiles("", BASE.replace("0", "2")))];
    expect(first.policy.sha256).not.toBe(second.policy.sha256);
  });

  test.for([
    ["adjust: { limt: { max: 1 } }", BASE, 'line 3: adjust.limt is not a known key. Did you mean "limit"?'],
    ["adjust:\n  limit:\n    mx: 1", BASE, 'line 5: adjust.limit.mx is not a known key. Did you mean "max"?'],
    ["adjust: { limit: { min: 1 } }", BASE, "line 3: adjust.limit has a min above its max"],
    ["adjust: { limit: { severity: off } }", BASE, "has nothing to run"],
    ["rules: [{ id: limit, errors: none }]", BASE, 'line 3: rules[0].id "limit" is used twice'],
    ["", "version: 1\nrulez: []", "base.yml is invalid at line 2"],
    ["", "version: 1\nextends: ../policy.yml", "line 2: extends forms a cycle"],
    ["", "version: 1\nextends: missing.yml", "line 2: extends cannot be loaded"],
  ])("and %j, over %j, is invalid", async ([text, base, message]) => {
    expect((await checkFiles(buildFiles(text, base))).errors).toEqual([expect.stringContaining(message)]);
  });
});

test("arm stores the merged policy, and seals the files of references", async () => {
  const directory = createTempDirectory({
    "policy.yml": "version: 1\nextends: ./base.yml",
    "base.yml": buildPolicy(
      "when: [{ file: a.json, pointer: '', equals: 1 }], count: { max: { file: b.json, pointer: '' } }",
    )["policy.yml"],
    "run/review/a.json": "1",
    "run/review/b.json": "0",
  });
  const [root, armed] = [join(directory, "run"), join(directory, "armed")];
  await runCli(["arm", "--into", armed, "--root", root, "--policy", join(directory, "policy.yml")]);
  rmSync(join(directory, "base.yml"));
  writeFiles(root, { ...QUEUE, "review/a.json": "2", "review/b.json": "9" });
  const report = (await runCli(["--armed", armed, "--format", "json"])).parseJson();
  expect(report.violations).toMatchObject([{ code: "r", detail: expect.stringContaining("exactly 0") }]);
});

test.for([
  ["field: { type: a, name: b, matches: '(a' }", "field.matches is not a valid RE2 pattern"],
  ["field: { type: a, name: b, not-matches: [a, '(?=a)'] }", "field.not-matches[1] is not a valid RE2 pattern"],
  ["field: { type: a, name: /b~2, lacks: c }", "field.name must be a key, or a JSON Pointer"],
  ["field: { type: a, name: b, one-of: c }", 'field.one-of is "c", but must be a list'],
  ["field: { type: a, name: b, one-of: { agent: c } }", "field.one-of.pointer is missing"],
  [
    "field: { type: a, name: b, lacks: { agent: c, pointr: /d } }",
    'field.lacks.pointr is not a known key. Did you mean "pointer"?',
  ],
  ["field: { type: a, name: b, lacks: { file: ../c, pointer: /d } }", "field.lacks.file must be a path inside"],
  ["count: { max: { file: c, agent: c, pointer: /d } }", "count.max.agent does not go with the other keys"],
  ["tool-calls: { reads: 'src/[a' }", "tool-calls.reads is not a valid glob"],
  ["tool-calls: { edits: [a, '{b,c'] }", "tool-calls.edits[1] is not a valid glob"],
  ["tool-calls: { runs: a && b }", "tool-calls.runs must be one command"],
  ["tool-calls: { runs: a, tool: b }", "tool-calls needs exactly one of"],
  ["tool-calls: { runs: a, min: 2, max: 1 }", "tool-calls has a min above its max"],
  ["in-diff: /pr.diff", "in-diff must be a path inside"],
  ["errors: none, when: []", "when must list at least one"],
  ["errors: none, when: [{ agent-faild: a }]", 'when[0].agent-faild is not a known key. Did you mean "agent-failed"?'],
  ["errors: none, when: [{ verdict: APPROVE, files-edited: true }]", "when[0] needs verdict alone"],
])("the rule %j is invalid", async ([ruleText, message]) => {
  const { errors } = await checkFiles({ ...QUEUE, ...buildPolicy(ruleText) });
  expect(errors).toEqual([expect.stringContaining(`line 3: rules[0].${message}`)]);
});

test("a long message leaves the job summary under 1 MiB", async () => {
  const summaryPath = join(createTempDirectory({ "summary.md": "" }), "summary.md");
  const policy = buildPolicy(
    `field: { type: add_comment, name: body, lacks: done }, message: "Ask ${"<".repeat(200_000)}"`,
  );
  const queue = buildQueue(...Array.from({ length: 100 }, () => buildComment()));
  await checkFiles({ ...queue, ...policy }, [], { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: summaryPath });
  expect(readText(summaryPath)).toContain("Ask &#60;");
  expect(Buffer.byteLength(readText(summaryPath))).toBeLessThan(2 ** 20);
});

describe("keep-types", () => {
  const POLICY = { "policy.yml": "version: 1\nkeep-types: [remove-labels]\nrules: [{ id: r, count: { max: 0 } }]" };
  const REMOVAL = { type: "remove_labels", labels: ["in-progress"] };

  test("keeps those items through a block, a second check and a replay", async () => {
    const { root, strippedItemTypes } = await checkFiles({ ...POLICY, ...buildQueue(buildComment(), REMOVAL) });
    expect(strippedItemTypes).toEqual({ add_comment: 1 });
    expect((await runCli(["--root", root, "--policy", join(root, "policy.yml")])).exitCode).toBe(1);
    expect(readJson(root, "agent_output.json").items).toEqual([REMOVAL]);
    expect(readJson(root, "agent/agent_output.pre-gate.json").items).toHaveLength(2);
    expect(await replayUploadedFiles(root)).toMatchObject({ outcome: "block", agrees: true });
  });

  test("in a stamp that the agent wrote keeps nothing", async () => {
    const dispatchGate = { outcome: "block", codes: [], keptTypes: ["add_comment"] };
    const { root } = await checkFiles({ ...POLICY, "agent_output.json": { items: [buildComment()], dispatchGate } });
    expect(readJson(root, "agent_output.json").items).toEqual([]);
  });
});

test.for([
  ["tool-calls: { reads: a.ts, max: 0 }", undefined],
  ["tool-calls: { reads: '*.ts', max: 0 }", undefined],
  ["field: { type: add_comment, name: body, matches: done }", "patterns.cjs"],
  ["in-diff: pr.diff", "diffs.cjs"],
])("the rule %j needs only the library %s", ([ruleText, neededBundle]) => {
  const directory = createTempDirectory({
    ...buildPolicy(ruleText),
    ...buildQueue(buildComment(), buildInlineComment()),
    ...buildClaudeLog(claude.buildPost("1", buildComment())),
    "review/pr.diff": "--- a/src/cart.ts\n+++ b/src/cart.ts\n@@ -0,0 +12 @@\n+a\n",
  });
  for (const name of ["bin", "dist"]) cpSync(name, join(directory, name), { recursive: true });
  const removeBundle = (name) => rmSync(join(directory, "dist", name));
  const args = ["--root", directory, "--policy", join(directory, "policy.yml")];
  const getExitCode = () => runBinary(args, { program: join(directory, "bin/dispatch-gate.cjs") }).exitCode;

  for (const name of ["globs.cjs", "patterns.cjs", "diffs.cjs"]) if (name !== neededBundle) removeBundle(name);
  expect(getExitCode()).toBe(0);
  if (neededBundle) removeBundle(neededBundle);
  expect(getExitCode() === 0).toBe(neededBundle === undefined);
});

test.for([
  ["", [{ runs: "deploy", type: "release" }]],
  ["write-operations: []", []],
])("with %j, a policy has these write operations: %j", async ([text, expected]) => {
  const directory = createTempDirectory({
    "base.yml": "version: 1\nextends: tasks\nwrite-operations: [{ runs: deploy, type: release }]",
    "policy.yml": `version: 1\nextends: ./base.yml\n${text}`,
  });
  expect((await loadPolicy(join(directory, "policy.yml"))).writeOperations).toEqual(expected);
});
