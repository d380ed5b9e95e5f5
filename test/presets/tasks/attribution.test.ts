import { describe, expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildLedger,
  buildOpenRecord,
  buildQueue,
  buildSettleRecord,
  buildTaskPlan,
  CORRECTNESS,
  claude,
  toJsonLines,
} from "../../support/build.ts";
import { checkFiles, replayUploadedFiles } from "../../support/cli.ts";
import { buildEvidenceFile, buildReviewRecord, buildReviewRow, checkTasks, stageRecords } from "./support.ts";

const APPROVED_ROW = buildReviewRow("APPROVED");
const REJECTED_ROW = buildReviewRow("REJECTED");
const UNATTRIBUTED = ["task-unattributed"];
const NOT_PASSED = ["task-not-passed"];

const stageReview = (output, extraFields = {}) => stageRecords(buildReviewRecord(output, extraFields));
const buildLoggedReview = (role) => buildClaudeLog(claude.buildFinishedDispatch("1", role, APPROVED_ROW));
const buildPlanStart = (status) => ({
  "review/plan-ledger.jsonl": toJsonLines([
    {
      event_type: "plan_created",
      timestamp: "2026-12-01T00:00:00Z",
      payload: { plan: { phases: [{ tasks: [{ id: "1.1", status }] }] } },
    },
  ]),
});
const EARLIER_GATE = buildEvidenceFile({ gates: { reviewer: { timestamp: "2026-11-01T00:00:00Z" } } });

test.for([
  ["a verdict row", stageReview(APPROVED_ROW), []],
  ["a prefixed agent name", stageReview(APPROVED_ROW, { agent: "Mega_Reviewer" }), []],
  ["an agent name with the role as a suffix", stageReview(APPROVED_ROW, { agent: "previewer" }), UNATTRIBUTED],
  ["a row for 1.10", stageReview(buildReviewRow("APPROVED", "1.10"), { taskId: "1.1" }), UNATTRIBUTED],
  ["a failed record", stageReview(APPROVED_ROW, { status: "failed" }), UNATTRIBUTED],
  [
    "a consumed record under lane_results",
    { "review/dispatches/1.json": { lane_results: [buildReviewRecord(APPROVED_ROW, { status: "consumed" })] } },
    [],
  ],
  ["a nested lane result", { "review/lane-results/a/b.json": { agent: "reviewer", text: APPROVED_ROW } }, []],
  ["only an unreadable row", stageReview(buildReviewRow("APPROVED WITH CONCERNS")), UNATTRIBUTED],
  ["an unreadable row in a single-task answer", stageReview(buildReviewRow("OK"), { taskId: "1.1" }), NOT_PASSED],
  ["conflicting rows", stageReview(`${buildReviewRow("CONCERNS")}\n${APPROVED_ROW}`), NOT_PASSED],
  ["prose, with an id field", stageReview("Fine.", { planTaskId: "task-1.1", prompt: "TASK: 1.2" }), []],
  ["prose, with a taskId line", stageReview("Fine.", { task_id: "ses_1", prompt: "TASK: not 1.2\ntaskId: 1.1" }), []],
  ["prose, with a TASK line", stageReview("Fine.", { prompt: "After 1.2.\nTASK: check 1.1." }), []],
  ["prose, with an id in the prompt", stageReview("Fine.", { prompt: "Review 1.1 against v1.2 and 6.1.2." }), []],
  ["prose about two tasks", stageReview("Fine.", { prompt: "Review 1.1 and 1.2." }), UNATTRIBUTED],
  ["a labeled verdict", stageReview("It leaks.\n**VERDICT: REJECTED**", { taskId: "1.1" }), NOT_PASSED],
  [
    "an approval in a file that is later in natural order",
    {
      "review/dispatches/2.json": buildReviewRecord(REJECTED_ROW),
      "review/dispatches/10.json": buildReviewRecord(APPROVED_ROW),
    },
    [],
  ],
  [
    "a rejection with a later time",
    stageRecords(
      buildReviewRecord(REJECTED_ROW, { completed_at: 2000 }),
      buildReviewRecord(APPROVED_ROW, { completed_at: 1000 }),
    ),
    NOT_PASSED,
  ],
  [
    "a later approval without a time",
    stageRecords(buildReviewRecord(REJECTED_ROW, { completed_at: 2000 }), buildReviewRecord(APPROVED_ROW)),
    [],
  ],
  ["an evidence file", buildEvidenceFile(), []],
  ["an evidence file after a rejection", { ...stageReview(REJECTED_ROW), ...buildEvidenceFile() }, NOT_PASSED],
  ["an evidence file for several tasks", buildEvidenceFile({ taskId: ["1.1", "1.2"] }), UNATTRIBUTED],
  ["only tests in required_gates", buildEvidenceFile({ gates: {}, required_gates: ["test_engineer"] }), []],
  ["another required gate with an entry", buildEvidenceFile({ gates: { docs: {} }, required_gates: ["docs"] }), []],
  ["another required gate without an entry", buildEvidenceFile({ required_gates: ["docs"] }), UNATTRIBUTED],
  ["a council approval", buildEvidenceFile({ gates: { council: {} } }), []],
  ["a council rejection", buildEvidenceFile({ gates: { council: { verdict: "REJECT" } } }), NOT_PASSED],
  ["a gate entry from before the plan", { ...EARLIER_GATE, ...buildPlanStart("pending") }, UNATTRIBUTED],
  ["such an entry for a task that was already done", { ...EARLIER_GATE, ...buildPlanStart("completed") }, []],
  ["a row in the log", buildLoggedReview("reviewer"), []],
  ["a row of another agent in the log", buildLoggedReview("test-reviewer"), UNATTRIBUTED],
  ["a settled dispatch", buildLedger(buildOpenRecord("d", "reviewer", { task: "1.1" }), buildSettleRecord("d")), []],
  [
    "a settled dispatch of another run",
    buildLedger(
      buildOpenRecord("d", "reviewer", { task: "1.1", run: "old" }),
      buildSettleRecord("d"),
      buildOpenRecord("e", "coder"),
      buildSettleRecord("e"),
    ),
    UNATTRIBUTED,
  ],
  ["a rejection, with no approving item", { ...buildQueue(buildComment()), ...stageReview(REJECTED_ROW) }, []],
  [
    "a rejection, with a pull request",
    { ...buildQueue({ type: "create_pull_request" }), ...stageReview(REJECTED_ROW) },
    NOT_PASSED,
  ],
  ["no posting item", buildQueue({ type: "noop" }), []],
  ["no plan", { "review/plan.json": undefined }, ["input-unreadable"]],
  ["a plan without phases", { "review/plan.json": { steps: [] } }, ["input-unreadable"]],
  ["a plan of the wrong shape", { "review/plan.json": { phases: [{ tasks: 3 }] } }, ["input-unreadable"]],
  ["a completed task with an invalid id", buildTaskPlan(["one"]), ["input-unreadable"]],
] as const)("check and replay report the same codes for %s", async ([, files, expectedCodes]) => {
  const { codes, outcome, root } = await checkTasks(files);
  expect(codes).toEqual(expectedCodes);
  expect(await replayUploadedFiles(root)).toMatchObject({ outcome, agrees: true });
});

test.for([
  [
    "skipped tests",
    {
      "review/dispatches/0.json": { agent: "test_engineer", output: "[TESTED] | 1.1 | SKIPPED" },
      ...buildEvidenceFile(),
    },
    "The tests of task 1.1 were skipped.",
  ],
  [
    "a task with only an evidence file",
    { "review/dispatches/0.json": undefined, ...buildEvidenceFile({ required_gates: ["reviewer"] }) },
    "The only evidence for task 1.1 is evidence/1.1.json, which may be from an earlier plan.",
  ],
  [
    "a row with the other role's tag",
    stageReview(`${APPROVED_ROW}\n[TESTED] | 1.1 | FAIL`),
    "reviewer wrote rows with the other role's tag in dispatches/1.json; they were ignored.",
  ],
] as const)("warns about %s", async ([, files, detail]) => {
  expect(await checkTasks(files)).toMatchObject({ outcome: "pass", warnings: [{ detail }] });
});

test("the policy sets the required roles and their agent names", async () => {
  const report = await checkFiles({
    ...buildQueue(buildApproval()),
    ...buildTaskPlan(["1.1", "1.2"]),
    ...stageReview(APPROVED_ROW, { agent: "critic" }),
    "policy.yml": "version: 1\nextends: tasks\nadjust:\n  attribution: { roles: [reviewer], reviewer-agent: critic }\n",
  });
  expect(report.violations).toMatchObject([{ detail: "Task 1.2 is completed, but has no evidence from critic." }]);
});

describe("the plan under the review preset", () => {
  const checkPlan = (plan) => checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, "review/plan.json": plan });
  const buildPhase = (phaseNumber, taskCount) => ({
    tasks: Array.from({ length: taskCount }, (_, index) => ({ id: `${phaseNumber}.${index}` })),
  });

  test.for([[undefined], [{ steps: [], Status: "done" }], [[]]])("%j skips the rule", async ([plan]) => {
    expect((await checkPlan(plan)).getRuleStatus("attribution")).toBe("skipped");
  });

  test("a plan with phases enables the rule", async () => {
    expect((await checkPlan({ phases: [{ tasks: [{ id: "1.1", status: "done" }] }] })).codes).toEqual(UNATTRIBUTED);
  });

  test.for([
    ["Phases, which must be spelled phases", { Phases: [] }],
    ["phases[0].Tasks, which must be spelled tasks", { phases: [{ Tasks: [] }] }],
    [
      "phases[0].tasks[0].Status, which must be spelled status",
      { phases: [{ tasks: [{ id: "1.1", Status: "done" }] }] },
    ],
    ["phases[0].tasks[0].ID, which must be spelled id", { phases: [{ tasks: [{ ID: "1.1", status: "done" }] }] }],
  ] as const)("the error names the key %s", async ([message, plan]) => {
    expect((await checkPlan(plan)).violations).toMatchObject([
      { code: "input-unreadable", detail: expect.stringContaining(`plan.json, which has the key ${message}.`) },
    ]);
  });

  test("the limit of 100,000 tasks applies to all phases together", async () => {
    expect((await checkPlan({ phases: [buildPhase(1, 50_000), buildPhase(2, 50_000)] })).codes).toEqual([]);
    expect((await checkPlan({ phases: [buildPhase(1, 50_000), buildPhase(2, 50_001)] })).violations).toMatchObject([
      { detail: expect.stringContaining("is over the limit of 100000 entries in phases[*].tasks") },
    ]);
  });
});
