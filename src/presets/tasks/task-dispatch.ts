// A dispatch as the task rules see it, and its stored form. The string in each mapping is the stored key.
import type { KeyMapping } from "../../base/codec.ts";
import { defineEnumCodec, defineObjectCodec, FLAG, NUMBER, STRING } from "../../base/codec.ts";
import { VERDICT_CODEC } from "../../checks/answer-verdicts.ts";
import type { DispatchRecord } from "../../transcript/model.ts";
import type { TaskAnswer, VerdictRow } from "./task-verdict-parser.ts";

/** What a dispatch's prompt and answer say about tasks. */
export interface TaskContent {
  /** The result of `findNamedTasks`. */
  readonly taskIdGroups: readonly (readonly string[])[];
  readonly answer: TaskAnswer | undefined;
}

export type TaskDispatch = Pick<DispatchRecord, "role" | "status" | "source" | "location" | "finishedAt"> & TaskContent;

/** A dispatch or a file that gives no evidence. */
export interface UnusedInput {
  readonly location: string;
  readonly role?: string | undefined;
  /** It never quotes a prompt or an answer. */
  readonly reason: string;
}

export const TASK_ROLE_CODEC = defineEnumCodec(["reviewer", "test_engineer"]);
export const TASK_VERDICT_CODEC = defineEnumCodec([
  "APPROVED",
  "PASS",
  "SKIPPED",
  "CONCERNS",
  "REJECTED",
  "FAIL",
  "UNREADABLE",
]);
export const EVIDENCE_SOURCE_CODEC = defineEnumCodec(["transcript", "ledger", "staged"]);

const VERDICT_ROW_CODEC = defineObjectCodec<VerdictRow>({
  role: ["role", TASK_ROLE_CODEC],
  taskId: ["task", STRING],
  verdict: ["verdict", TASK_VERDICT_CODEC],
});

export const TASK_ANSWER_CODEC = defineObjectCodec<TaskAnswer>({
  rows: ["rows", VERDICT_ROW_CODEC.list],
  proseVerdicts: ["words", TASK_VERDICT_CODEC.list],
  verdict: ["verdict", VERDICT_CODEC.optional],
  hasBlockingFinding: ["hasBlocker", FLAG],
  isEmptyOrError: ["isVoid", FLAG],
});

export const TASK_CONTENT_KEYS: KeyMapping<TaskContent> = {
  taskIdGroups: ["named", STRING.list.list.setDefault([])],
  answer: ["reply", TASK_ANSWER_CODEC.optional],
};

export const TASK_DISPATCH_CODEC = defineObjectCodec<TaskDispatch>({
  role: ["role", STRING],
  status: ["status", defineEnumCodec(["finished", "failed", "unfinished", "unread"])],
  source: ["source", EVIDENCE_SOURCE_CODEC],
  location: ["where", STRING],
  finishedAt: ["finishedAt", NUMBER.optional],
  ...TASK_CONTENT_KEYS,
});

export const UNUSED_INPUT_CODEC = defineObjectCodec<UnusedInput>({
  location: ["where", STRING],
  role: ["agent", STRING.optional],
  reason: ["reason", STRING],
});
