import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildQueue, buildTaskPlan, CORRECTNESS, claude } from "../support/build.ts";
import { checkFiles, createTempDirectory, readJson, readText, replayUploadedFiles, runCli } from "../support/cli.ts";

const PASSING_RUN = { ...buildQueue(buildApproval()), ...CORRECTNESS };
const buildRecord = (agent, output, extraFields = {}) => ({ agent, output, ...extraFields });
const TASKS_RUN = {
  ...buildQueue({ type: "create_pull_request" }),
  ...buildTaskPlan(["1.1"], ["1.2"]),
  "review/dispatches/1.json": [
    buildRecord("reviewer", "[REVIEWED] | 1.1 | APPROVED"),
    buildRecord("test_engineer", "[TESTED] | 1.1 | PASS"),
  ],
};
const buildLaterRecord = (record) => ({ "review/dispatches/2.json": record });
const buildPlanWithStatus = (status) => ({ "review/plan.json": { phases: [{ tasks: [{ id: "2.1", status }] }] } });
const buildGateEvidence = (entries, extraFields = {}) => ({
  "review/dispatches/1.json": undefined,
  "review/evidence/1.1.json": { taskId: "1.1", gates: entries, ...extraFields },
});
const EARLIER_ENTRY = { timestamp: "2026-01-01T00:00:00Z" };
const buildPlanLedger = (status) => ({
  "review/plan-ledger.jsonl": {
    event_type: "plan_created",
    timestamp: "2026-02-01T00:00:00Z",
    payload: { plan: { phases: [{ tasks: [{ id: "1.1", status }] }] } },
  },
});

test.for([
  ["a truncated record", buildLaterRecord('{"agent": "reviewer", "output": "[REV'), ["input-unreadable"]],
  [
    "an unreadable row beside a readable one",
    buildLaterRecord(buildRecord("reviewer", "[REVIEWED] | 1.2 | APPROVED\n[REVIEWED] | 1.1 | needs work")),
    ["task-not-passed"],
  ],
  [
    "a rejection with the other role's verdict keyword",
    buildLaterRecord(buildRecord("reviewer", "VERDICT: FAIL", { taskId: "1.1" })),
    ["task-not-passed"],
  ],
  [
    "a rejection under the other role's tag",
    buildLaterRecord(buildRecord("reviewer", "[TESTED] | 1.1 | FAIL", { taskId: "1.1" })),
    ["task-not-passed"],
  ],
  [
    "a rejection after the post",
    buildClaudeLog(
      claude.buildPost("p", { type: "create_pull_request" }),
      claude.buildFinishedDispatch("1", "reviewer", "[REVIEWED] | 1.1 | REJECTED"),
    ),
    ["task-not-passed"],
  ],
  [
    "an approval after the post",
    {
      ...buildGateEvidence({ test_engineer: {} }),
      ...buildClaudeLog(
        claude.buildPost("p", { type: "create_pull_request" }),
        claude.buildFinishedDispatch("1", "reviewer", "[REVIEWED] | 1.1 | APPROVED"),
      ),
    },
    ["task-unattributed"],
  ],
  ["an unknown status", buildPlanWithStatus("shipped"), ["task-unattributed"]],
  ["a status that means unfinished", buildPlanWithStatus("In-Progress"), []],
  ["a finished task with an unusable id", buildTaskPlan(["../x"]), ["input-unreadable"]],
  ["a docs task with its gate", buildGateEvidence({ docs: {} }, { required_gates: ["docs"] }), []],
  ["a docs task without it", buildGateEvidence({}, { required_gates: ["docs"] }), ["task-unattributed"]],
  ["a council that rejects", buildGateEvidence({ council: { verdict: "REJECT" } }), ["task-not-passed"]],
  [
    "evidence from an earlier plan",
    { ...buildGateEvidence({ council: EARLIER_ENTRY }), ...buildPlanLedger("pending") },
    ["task-unattributed"],
  ],
  [
    "evidence of a task that was completed when the plan was created",
    { ...buildGateEvidence({ council: EARLIER_ENTRY }), ...buildPlanLedger("completed") },
    [],
  ],
  ["a damaged evidence file", { "review/evidence/1.1.json": "{" }, ["input-unreadable"]],
  ["a ledger that is a directory", { "review/ledger.jsonl/x": "" }, ["input-unreadable"]],
] as const)("tasks: %s", async ([, files, codes]) => {
  const report = await checkFiles({ ...TASKS_RUN, ...files }, ["--policy", "tasks"]);
  expect([report.codes, (await replayUploadedFiles(report.root)).violations]).toEqual([codes, report.violations]);
});

test("a records directory that is a link is unreadable, not empty", async () => {
  const root = createTempDirectory(TASKS_RUN);
  symlinkSync(createTempDirectory(), join(root, "review/lane-results"));
  expect((await runCli(["--root", root, "--format", "json"])).parseJson().violations).toMatchObject([
    { code: "input-unreadable", dimension: "lane-results/" },
  ]);
  expect((await replayUploadedFiles(root)).agrees).toBe(true);
});

test.for(["--staging", "--transcript"])("a misspelled %s is an error only if something posts", async (option) => {
  const report = await checkFiles(PASSING_RUN, [option, "/no/such"]);
  expect([report.outcome, report.errors, (await replayUploadedFiles(report.root)).outcome]).toEqual([
    "error",
    [expect.stringContaining(`${option} /no/such does not exist`)],
    "error",
  ]);
  expect((await checkFiles(buildQueue({ type: "noop" }), [option, "/no/such"])).outcome).toBe("pass");
});

test("a named ledger may be absent, and the output says so", async () => {
  expect(await checkFiles(PASSING_RUN, ["--ledger", "/no/such"])).toMatchObject({
    outcome: "pass",
    notes: expect.arrayContaining([expect.stringContaining("/no/such does not exist")]),
  });
});

test.for(["--staging", "--queue", "--policy", "--transcript", "--report-dir", "--armed"])(
  "an empty %s is a usage error",
  async (option) => {
    expect(await runCli(["--root", createTempDirectory(PASSING_RUN), option, " "])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`${option} must not be empty`),
    });
  },
);

test("a missing queue, or one without posting items, is not reported as withheld", async () => {
  const policy = join(createTempDirectory({ "p.yml": "version: 1\nrules: [{ id: r, count: { min: 1 } }]" }), "p.yml");
  for (const root of [createTempDirectory(), createTempDirectory(buildQueue({ type: "noop" }))]) {
    const { stdout, exitCode } = await runCli(["--root", root, "--policy", policy]);
    expect([
      exitCode > 0,
      /withheld|may still post/i.test(stdout),
      readJson(root, "agent/dispatch-gate.json").blocked,
    ]).toEqual([true, false, false]);
  }
});

test("a second check keeps the findings and the saved inputs of the check that blocked", async () => {
  const first = await checkFiles(buildQueue(buildApproval()));
  const inputs = readText(first.root, "agent/dispatch-gate.inputs.json");
  const checkWithRule = async (rule) =>
    (
      await runCli([
        "--root",
        first.root,
        "--format",
        "json",
        "--policy",
        join(createTempDirectory({ p: `version: 1\nrules: [${rule}]` }), "p"),
      ])
    ).parseJson().violations;
  expect(await checkWithRule("{ id: clean, errors: none }")).toEqual(first.violations);
  expect(await checkWithRule("{ id: quiet, count: { max: 0 } }")).toMatchObject([
    ...first.violations,
    { code: "quiet" },
  ]);
  expect(readText(first.root, "agent/dispatch-gate.inputs.json")).toBe(inputs);
});

test("--on-error pass does not apply to a queue that is already withheld", async () => {
  const { root } = await checkFiles({ "agent_output.json": "{" });
  rmSync(join(root, "agent"), { recursive: true });
  expect(await runCli(["--root", root, "--on-error", "pass"])).toMatchObject({
    exitCode: 3,
    stderr: expect.not.stringContaining("will post"),
  });
});

test("a rejected ledger is not changed", async () => {
  const bytes = Buffer.from("\ufeff\n", "utf16le");
  const top = createTempDirectory({ utf16: bytes, full: " ".repeat(16 * 2 ** 20 - 20) });
  for (const name of ["utf16", "full"]) {
    const textBefore = readText(top, name);
    expect([
      (await runCli(["ledger", "open", "--role", "a", "--ledger", join(top, name)])).exitCode,
      readText(top, name) === textBefore,
    ]).toEqual([1, true]);
  }
});
