import { join } from "node:path";
import { expect, test } from "vitest";
import {
  buildClaudeLog,
  buildLedgerRecord,
  buildOpenRecord,
  buildSettleRecord,
  claude,
  toJsonLines,
} from "../../support/build.ts";
import { readDirectoryTree, readJson, runCli } from "../../support/cli.ts";
import { buildEvidenceFile, buildReviewRecord, buildReviewRow, checkTasks, stageRecords } from "./support.ts";

/** In lower case, because some fields are lower-cased before use. */
const TOKEN = "ghp_dummy0dummy0dummy0";
const UNUSED = { notes: TOKEN, [TOKEN]: 1 };
const PLAN = { ...UNUSED, phases: [{ ...UNUSED, tasks: [{ ...UNUSED, id: "1.1", status: "done" }, { id: TOKEN }] }] };
const ANSWER = `${TOKEN}\n${buildReviewRow("APPROVED")} ${TOKEN}`;

test.for([
  ["the plan", { "review/plan.json": PLAN }],
  ["another tool's plan", { "review/plan.json": UNUSED }],
  ["a plan that is not JSON", { "review/plan.json": `{"phases": ${TOKEN}}` }],
  ["a record", stageRecords(buildReviewRecord(ANSWER, { ...UNUSED, prompt: TOKEN, task_id: TOKEN }), UNUSED)],
  ["a record that is not JSON", { "review/dispatches/1.json": `[${TOKEN}]` }],
  ["the log", buildClaudeLog(claude.buildFinishedDispatch("1", "reviewer", ANSWER, { prompt: TOKEN }))],
  [
    "an evidence file, and the plan's first event",
    {
      ...buildEvidenceFile({
        ...UNUSED,
        gates: { reviewer: { ...UNUSED, timestamp: TOKEN }, council: { verdict: TOKEN }, [TOKEN]: {} },
        required_gates: ["reviewer", TOKEN],
      }),
      "review/plan-ledger.jsonl": toJsonLines([{ ...UNUSED, event_type: "plan_created", payload: { plan: PLAN } }]),
    },
  ],
  ["an evidence file of another task", buildEvidenceFile({ taskId: TOKEN, required_gates: [TOKEN] })],
  ["an evidence file that is not JSON", { "review/evidence/1.1.json": `{"taskId": ${TOKEN}}` }],
  [
    "the ledger",
    {
      "review/ledger.jsonl": `${TOKEN}\n${toJsonLines([
        buildOpenRecord("other", TOKEN, { run: `other ${TOKEN}`, task: TOKEN }),
        buildOpenRecord(TOKEN, "reviewer", { ...UNUSED, run: TOKEN, agentId: TOKEN, task: TOKEN }),
        buildLedgerRecord({ event: "gate", id: TOKEN, step: TOKEN, result: "pass" }),
        buildSettleRecord(TOKEN, {
          at: TOKEN,
          replySha256: TOKEN,
          reply: { ...UNUSED, rows: [{ role: "reviewer", task: TOKEN, verdict: TOKEN }], words: [TOKEN] },
        }),
        buildOpenRecord("open", "coder", { ...UNUSED, run: TOKEN, nonce: TOKEN }),
      ])}`,
    },
  ],
] as const)("a token in the unused fields of %s reaches no output", async ([, files]) => {
  const { root, ...report } = await checkTasks(files);
  const written = readDirectoryTree(join(root, "agent"));
  const { stdout, stderr } = await runCli(["tasks", "--staging", join(root, "review"), "--format", "json"]);
  expect(Object.keys(written)).toContain("dispatch-gate.inputs.json");
  expect([JSON.stringify(report), stdout, stderr, ...Object.values(written)].join().toLowerCase()).not.toContain(TOKEN);
});

test("each extract has a constant id and constant stored keys", async () => {
  const { root } = await checkTasks({
    "review/plan.json": {
      phases: [
        {
          tasks: [
            { id: "1.1", status: "Done" },
            { id: 2, status: "done" },
          ],
        },
      ],
    },
    ...buildEvidenceFile({ gates: { council: { verdict: "REJECT", timestamp: 9 } }, required_gates: ["docs"] }),
    ...buildClaudeLog(claude.buildFinishedDispatch("1", "reviewer", "APPROVED", { prompt: "Review 1.1." })),
    "review/plan-ledger.jsonl": toJsonLines([{ event_type: "plan_created", timestamp: 5 }]),
    "review/ledger.jsonl": toJsonLines([
      buildOpenRecord("d", "coder", { task: "1.1", byHook: true, agentId: "a" }),
      [],
    ]),
  });
  const { facts, transcript } = readJson(root, "agent/dispatch-gate.inputs.json");
  expect(transcript.value.facts["task replies"]).toEqual([
    { named: [["1.1"]], reply: { rows: [], words: ["APPROVED"], verdict: "approve" } },
  ]);
  expect(facts).toMatchObject({
    "task plan in staging/plan.json": {
      value: { tasks: [{ id: "1.1", status: "done", isDone: true }], invalidIds: ["2"] },
    },
    "task gates in staging/evidence/1.1.json": {
      value: { gates: [{ name: "council", time: 9 }], requiredGates: ["docs"], councilVerdict: "REJECTED" },
    },
    "start in staging/plan-ledger.jsonl": { time: 5, done: [] },
    "records in staging/dispatches/0.json": {
      dispatches: [
        {
          role: "test_engineer",
          status: "finished",
          source: "staged",
          where: "dispatches/0.json",
          named: [],
          reply: { rows: [{ role: "test_engineer", task: "1.1", verdict: "PASS" }], words: [] },
        },
      ],
    },
    "dispatches of the latest run in ledger": {
      value: {
        dispatches: [{ role: "coder", status: "unfinished", source: "ledger", where: "ledger:1", named: [["1.1"]] }],
        unsettled: [{ id: "d", role: "coder", agentId: "a", task: "1.1", byHook: true }],
        invalidLines: [{ line: 2, error: "not-an-object" }],
        invalidLineCount: 1,
      },
    },
  });
});
