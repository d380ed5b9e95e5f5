// The format of a ledger line, which docs/formats.md describes. Decoding does not use codecs: it must accept a record
// with a malformed optional field, and must not throw for each line of a corrupt file.

import { BOOLEAN, defineEnumCodec, defineObjectCodec, type KeyMapping, STRING } from "../../../base/codec.ts";
import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText } from "../../../base/json.ts";
import { ANSWER_VERDICTS } from "../../../transcript/answers/verdict-model.ts";
import { TASK_ANSWER_CODEC } from "../task-dispatch.ts";
import { toTaskId } from "../task-ids.ts";
import type { TaskAnswer, TaskVerdict, VerdictRow } from "../task-verdict-parser.ts";
import { NO_TASK_ID, TASK_ROLES, TASK_VERDICTS } from "../task-verdict-parser.ts";

const LEDGER_VERSION = 1;

export interface RecordHeader {
  /** The dispatch's id. */
  readonly id: string;
  /** In ISO 8601. */
  readonly timestamp: string;
  /** Unique to one write, so that a process can tell its record from that of a concurrent one. */
  readonly nonce: string;
}

export interface OpenRecord extends RecordHeader {
  readonly event: "open";
  readonly runId: string;
  readonly role: string;
  readonly agentId?: string | undefined;
  /** The value of `--task`, which need not be a task id. */
  readonly task?: string | undefined;
  readonly isOpenedByHook: boolean;
}

export interface SettleRecord extends RecordHeader {
  readonly event: "settle";
  readonly answerSha256: string | undefined;
  readonly answer: TaskAnswer;
}

export interface StepRecord extends RecordHeader {
  readonly event: "gate";
  readonly step: string;
  readonly result: "pass" | "fail";
}

export type LedgerRecord = OpenRecord | SettleRecord | StepRecord;

const LINE_ERROR_MESSAGES = {
  "not-an-object": "is truncated or is not a JSON object",
  "unsupported-version": `does not have ledgerVersion ${LEDGER_VERSION}`,
  "missing-header": "lacks one of the keys id, at and nonce",
  "invalid-event": "is not a complete open, settle or gate record",
  "duplicate-id": "opens a dispatch id that already exists",
  "unknown-id": "names a dispatch that was never opened",
  "step-after-settle": "records a step on a settled dispatch",
};

export type LineError = keyof typeof LINE_ERROR_MESSAGES;

/** Returns the verb phrase of a sentence whose subject is the line. */
export function describeLineError(error: LineError): string {
  return LINE_ERROR_MESSAGES[error];
}

const HEADER_KEYS: KeyMapping<RecordHeader> = {
  id: ["id", STRING],
  timestamp: ["at", STRING],
  nonce: ["nonce", STRING],
};

const OPEN_RECORD_CODEC = defineObjectCodec<OpenRecord>({
  event: ["event", defineEnumCodec(["open"])],
  ...HEADER_KEYS,
  runId: ["run", STRING],
  role: ["role", STRING],
  agentId: ["agentId", STRING.optional],
  task: ["task", STRING.optional],
  isOpenedByHook: ["byHook", BOOLEAN],
});

const SETTLE_RECORD_CODEC = defineObjectCodec<SettleRecord>({
  event: ["event", defineEnumCodec(["settle"])],
  ...HEADER_KEYS,
  answerSha256: ["replySha256", STRING.optional],
  answer: ["reply", TASK_ANSWER_CODEC],
});

const STEP_RECORD_CODEC = defineObjectCodec<StepRecord>({
  event: ["event", defineEnumCodec(["gate"])],
  ...HEADER_KEYS,
  step: ["step", STRING],
  result: ["result", defineEnumCodec(["pass", "fail"])],
});

export function serializeRecord(record: LedgerRecord): string {
  return `${JSON.stringify({ ledgerVersion: LEDGER_VERSION, ...asObject(encodeRecord(record)) })}\n`;
}

function encodeRecord(record: LedgerRecord): unknown {
  if (record.event === "open") return OPEN_RECORD_CODEC.encode(record);
  return record.event === "settle" ? SETTLE_RECORD_CODEC.encode(record) : STEP_RECORD_CODEC.encode(record);
}

export function decodeRecord(fields: JsonObject | undefined): LedgerRecord | LineError {
  if (!fields) return "not-an-object";
  if (fields.ledgerVersion !== LEDGER_VERSION) return "unsupported-version";
  const { event, id, at: timestamp, nonce, run: runId, role, step, result } = fields;
  if (typeof id !== "string" || typeof timestamp !== "string" || typeof nonce !== "string") return "missing-header";

  if (event === "open" && typeof runId === "string" && typeof role === "string") {
    const [agentId, task] = [asText(fields.agentId), asText(fields.task)];
    return { event, id, timestamp, nonce, runId, role, agentId, task, isOpenedByHook: fields.byHook === true };
  }
  if (event === "settle") {
    const answer = decodeAnswer(asObject(fields.reply));
    return { event, id, timestamp, nonce, answerSha256: asText(fields.replySha256), answer };
  }
  if (event === "gate" && typeof step === "string" && (result === "pass" || result === "fail")) {
    return { event, id, timestamp, nonce, step, result };
  }
  return "invalid-event";
}

function decodeAnswer(fields: JsonObject): TaskAnswer {
  return {
    rows: asList(fields.rows).flatMap((row) => decodeRow(asObject(row)) ?? []),
    proseVerdicts: asList(fields.words).map(decodeVerdict),
    verdict: ANSWER_VERDICTS.find((verdict) => verdict === fields.verdict),
    hasBlockingFinding: fields.hasBlocker === true,
    isEmptyOrError: fields.isVoid === true,
  };
}

function decodeRow(fields: JsonObject): VerdictRow | undefined {
  const role = TASK_ROLES.find((candidate) => candidate === fields.role);
  const taskId = toTaskId(fields.task);
  return role && { role, taskId: taskId ?? NO_TASK_ID, verdict: taskId ? decodeVerdict(fields.verdict) : "UNREADABLE" };
}

function decodeVerdict(value: unknown): TaskVerdict {
  return TASK_VERDICTS.find((verdict) => verdict === value) ?? "UNREADABLE";
}
