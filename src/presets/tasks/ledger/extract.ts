// What the rules use of the ledger. Other runs, steps, nonces and digests are not saved.
import { defineEnumCodec, defineObjectCodec, FLAG, NUMBER, STRING } from "../../../base/codec.ts";
import { asTime } from "../../../base/json.ts";
import type { ReadResult } from "../../../base/read-result.ts";
import { mapResult, toPresent } from "../../../base/read-result.ts";
import { defineReadResultCodec } from "../../../run/read-result-codec.ts";
import type { Run } from "../../../run/run.ts";
import type { TaskDispatch } from "../task-dispatch.ts";
import { TASK_DISPATCH_CODEC } from "../task-dispatch.ts";
import { findNamedTasks, toTaskId } from "../task-ids.ts";
import type { OpenRecord } from "./records.ts";
import type { InvalidLine, LedgerEntry } from "./reducer.ts";
import { Ledger } from "./reducer.ts";

const MAX_LISTED_INVALID_LINES = 20;

export interface UnsettledDispatch extends Pick<OpenRecord, "id" | "role" | "agentId" | "task" | "isOpenedByHook"> {
  /** Another dispatch with the same role and task is settled. */
  readonly hasSettledDuplicate: boolean;
}

export interface RunLedger {
  /** This run's dispatches, in the order in which they reached their present state. */
  readonly dispatches: readonly TaskDispatch[];
  readonly unsettled: readonly UnsettledDispatch[];
  /** The ledger has dispatches, but none of this run. */
  readonly hasOnlyOtherRuns: boolean;
  readonly firstInvalidLines: readonly InvalidLine[];
  readonly invalidLineCount: number;
}

const UNSETTLED_DISPATCH_CODEC = defineObjectCodec<UnsettledDispatch>({
  id: ["id", STRING],
  role: ["role", STRING],
  agentId: ["agentId", STRING.optional],
  task: ["task", STRING.optional],
  isOpenedByHook: ["byHook", FLAG],
  hasSettledDuplicate: ["hasSettledDuplicate", FLAG],
});

const INVALID_LINE_CODEC = defineObjectCodec<InvalidLine>({
  line: ["line", NUMBER],
  error: [
    "error",
    defineEnumCodec([
      "not-an-object",
      "unsupported-version",
      "missing-header",
      "invalid-event",
      "duplicate-id",
      "unknown-id",
      "step-after-settle",
    ]),
  ],
});

const RUN_LEDGER_CODEC = defineReadResultCodec(
  defineObjectCodec<RunLedger>({
    dispatches: ["dispatches", TASK_DISPATCH_CODEC.list],
    unsettled: ["unsettled", UNSETTLED_DISPATCH_CODEC.list],
    hasOnlyOtherRuns: ["hasOnlyOtherRuns", FLAG],
    firstInvalidLines: ["invalidLines", INVALID_LINE_CODEC.list],
    invalidLineCount: ["invalidLineCount", NUMBER],
  }),
);

export function readLedger(run: Run): ReadResult<RunLedger> {
  return run.extractFromFile("ledger", {
    id: run.id === undefined ? "dispatches of the latest run" : `dispatches of run ${run.id}`,
    codec: RUN_LEDGER_CODEC,
    extract: (file) => mapResult(file, (text) => toPresent(toRunLedger(Ledger.parse(text), run.id))),
  });
}

function toRunLedger(ledger: Ledger, runId: string | undefined): RunLedger {
  const entries = ledger.listEntries(ledger.resolveRunId(runId)).sort((a, b) => a.line - b.line);
  const settledKeys = new Set(entries.filter(({ settleRecord }) => settleRecord).map(getRoleAndTaskKey));
  const toUnsettledDispatch = (entry: LedgerEntry): UnsettledDispatch => {
    const { id, role, agentId, task, isOpenedByHook } = entry.openRecord;
    return { id, role, agentId, task, isOpenedByHook, hasSettledDuplicate: settledKeys.has(getRoleAndTaskKey(entry)) };
  };
  return {
    dispatches: entries.map(toTaskDispatch),
    unsettled: entries.filter(({ settleRecord }) => !settleRecord).map(toUnsettledDispatch),
    hasOnlyOtherRuns: entries.length === 0 && ledger.entries.size > 0,
    firstInvalidLines: ledger.invalidLines.slice(0, MAX_LISTED_INVALID_LINES),
    invalidLineCount: ledger.invalidLines.length,
  };
}

function getRoleAndTaskKey({ openRecord: { role, task } }: LedgerEntry): string {
  return JSON.stringify([role, toTaskId(task) ?? task]);
}

function toTaskDispatch({ openRecord, settleRecord, line }: LedgerEntry): TaskDispatch {
  return {
    role: openRecord.role,
    status: settleRecord ? "finished" : "unfinished",
    source: "ledger",
    location: `ledger:${line}`,
    finishedAt: asTime(settleRecord?.timestamp),
    taskIdGroups: findNamedTasks([openRecord.task]),
    answer: settleRecord?.answer,
  };
}
