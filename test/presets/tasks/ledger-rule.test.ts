import { expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildLedger,
  buildOpenRecord,
  buildQueue,
  buildSettleRecord,
  buildTaskPlan,
  claude,
  toJsonLines,
} from "../../support/build.ts";
import { checkFiles, replayUploadedFiles } from "../../support/cli.ts";

const checkLedger = (files, args: string[] = [], env = {}) =>
  checkFiles({ ...buildQueue(buildComment()), ...buildTaskPlan([]), ...files }, ["--policy", "tasks", ...args], env);
const buildCoderRecord = (extraFields = {}) => buildOpenRecord("d", "coder", { task: "1.1", ...extraFields });
const buildOpenLedger = (extraFields = {}) => buildLedger(buildCoderRecord(extraFields));
const buildLedgerWithSettledTask = (task) =>
  buildLedger(buildCoderRecord(), buildOpenRecord("e", "coder", { task }), buildSettleRecord("e"));

/** The agent id in this log is `a-1`. */
const CODER_LOG = buildClaudeLog(claude.buildFinishedDispatch("1", "coder"));
const DISCLOSURE = buildQueue(buildApproval("Note: coder not assessed this run."));

test.for([
  ["settled", "no finding", buildLedger(buildCoderRecord(), buildSettleRecord("d"))],
  ["open, with no posting item", "no finding", { ...buildOpenLedger(), ...buildQueue() }],
  ["open", "a violation", buildOpenLedger()],
  ["open, with another task of its role settled", "a violation", buildLedgerWithSettledTask("1.2")],
  ["open, with another agent in the log", "a violation", { ...buildOpenLedger({ agentId: "a-2" }), ...CODER_LOG }],
  [
    "opened by a hook, and absent from the log",
    "a violation",
    { ...buildOpenLedger({ byHook: true, agentId: "a-1" }), ...buildClaudeLog() },
  ],
  ["finished in the log, by agent id", "a warning", { ...buildOpenLedger({ agentId: "a-1" }), ...CODER_LOG }],
  ["finished in the log, by role", "a warning", { ...buildOpenLedger(), ...CODER_LOG }],
  ["repeated and then settled", "a warning", buildLedgerWithSettledTask("task-1.1")],
  ["disclosed", "a warning", { ...buildOpenLedger(), ...DISCLOSURE }],
  ["opened by a hook, with no log", "a warning", buildOpenLedger({ byHook: true })],
] as const)("a dispatch that is %s gives %s", async ([, expected, files]) => {
  const { codes, warningCodes, outcome, root } = await checkLedger(files);
  expect({ codes, warningCodes }).toEqual({
    codes: expected === "a violation" ? ["dispatch-unsettled"] : [],
    warningCodes: expected === "a warning" ? ["dispatch-unsettled"] : [],
  });
  expect(await replayUploadedFiles(root)).toMatchObject({ outcome, agrees: true });
});

test("only this run's dispatches count", async () => {
  const files = buildOpenLedger({ run: "7-1" });
  expect((await checkLedger(files, [], { GITHUB_RUN_ID: "7", GITHUB_RUN_ATTEMPT: "1" })).outcome).toBe("block");
  expect((await checkLedger(files, ["--run", "7-1"], { GITHUB_RUN_ID: "8" })).outcome).toBe("block");
  expect(await checkLedger(files, [], { GITHUB_RUN_ID: "7", GITHUB_RUN_ATTEMPT: "2" })).toMatchObject({
    outcome: "pass",
    notes: expect.arrayContaining(['The ledger has dispatches, but none of the run "7-2".']),
  });
});

test("a truncated line is a warning, and the next record still counts", async () => {
  const text = `{"ledgerVersion":1,"ev\n${toJsonLines([buildCoderRecord()])}`;
  expect(await checkLedger({ "review/ledger.jsonl": text })).toMatchObject({
    codes: ["dispatch-unsettled"],
    warningCodes: ["ledger-damaged"],
  });
});

test("invalid lines after the first 20 are only counted", async () => {
  const { warnings } = await checkLedger({ "review/ledger.jsonl": "x\n".repeat(23) });
  expect(warnings.slice(19).map(({ detail }) => detail)).toEqual([
    "Line 20 of the ledger is truncated or is not a JSON object, and was ignored.",
    "The ledger has 3 more invalid lines.",
  ]);
});
