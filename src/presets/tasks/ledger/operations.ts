import { computeSha256 } from "../../../base/bytes.ts";
import { quote } from "../../../base/message-format.ts";
import { parseTaskAnswer } from "../task-verdict-parser.ts";
import type { Caller } from "./dispatch-lookup.ts";
import { findDispatchById, findDispatchToSettle } from "./dispatch-lookup.ts";
import { LedgerError } from "./ledger-error.ts";
import type { LedgerFile } from "./ledger-file.ts";
import type { OpenRecord, RecordHeader, StepRecord } from "./records.ts";
import type { LedgerEntry } from "./reducer.ts";

/** A caller whose `runId` defaults to the ledger's latest run. */
type LedgerRequest = Omit<Caller, "runId"> & { readonly runId: string | undefined };
type OpenRequest = LedgerRequest & Pick<OpenRecord, "role" | "task" | "isOpenedByHook">;

/** `replayed` means that an earlier call had settled the dispatch. */
export type SettleStatus = "settled" | "replayed";

/** Opens a dispatch, or returns the one that is already open for `request.agentId`. */
export function openDispatch(file: LedgerFile, request: OpenRequest): OpenRecord {
  const { role, agentId, task, isOpenedByHook } = request;
  const ledger = file.parse();
  const runId = ledger.resolveRunId(request.runId);
  const existingEntry = ledger.findOpenEntry(runId, agentId);
  if (existingEntry) return existingEntry.openRecord;

  const header = createHeader(`d-${generateRandomHex()}`);
  const updated = file.append({ event: "open", ...header, runId, role, agentId, task, isOpenedByHook });
  // If a concurrent call for the same agent was first, the reducer dropped this record.
  const entry =
    updated.entries.get(header.id) ??
    updated.listEntries(runId).findLast(({ openRecord }) => openRecord.agentId === agentId);
  if (!entry) throw new LedgerError("ledger-unusable", "The ledger was rewritten during the call. Call again.");
  return entry.openRecord;
}

export function settleDispatch(
  file: LedgerFile,
  request: LedgerRequest,
  id: string | undefined,
  answerText: string | undefined,
): SettleStatus {
  const ledger = file.parse();
  const entry = findDispatchToSettle(ledger, { ...request, runId: ledger.resolveRunId(request.runId) }, id);
  return entry.settleRecord ? "replayed" : appendSettleRecord(file, entry, answerText);
}

/** Engines also send stop events for their internal agents, so one that matches no open dispatch is ignored. */
export function settleStoppedAgent(file: LedgerFile, request: LedgerRequest, answerText: string | undefined): void {
  const { role, agentId } = request;
  const ledger = file.parse();
  const runId = ledger.resolveRunId(request.runId);
  const matchesByRole = ({ openRecord, settleRecord }: LedgerEntry): boolean =>
    !settleRecord && openRecord.isOpenedByHook && !openRecord.agentId && openRecord.role === role;
  const entry = agentId ? ledger.findOpenEntry(runId, agentId) : ledger.listEntries(runId).find(matchesByRole);
  if (entry && entry.openRecord.role === role) appendSettleRecord(file, entry, answerText);
}

export function recordStep(
  file: LedgerFile,
  runId: string | undefined,
  { id, step, result }: Pick<StepRecord, "id" | "step" | "result">,
): void {
  const ledger = file.parse();
  const entry = findDispatchById(ledger, { runId: ledger.resolveRunId(runId) }, id);
  if (entry.settleRecord) throw createSettledError(id);

  const header = createHeader(id);
  const updatedEntry = file.append({ event: "gate", ...header, step, result }).entries.get(id);
  // If a concurrent call settled the dispatch first, the reducer dropped this record.
  if (!updatedEntry?.stepRecords.some(({ nonce }) => nonce === header.nonce)) throw createSettledError(id);
}

function createSettledError(id: string): LedgerError {
  const remedy = "Record steps before settling, or open a new dispatch.";
  return new LedgerError("already-settled", `Dispatch ${quote(id)} is already settled. ${remedy}`);
}

function appendSettleRecord(file: LedgerFile, entry: LedgerEntry, answerText: string | undefined): SettleStatus {
  const header = createHeader(entry.openRecord.id);
  const updated = file.append({
    event: "settle",
    ...header,
    answerSha256: answerText === undefined ? undefined : computeSha256(answerText),
    answer: parseTaskAnswer(answerText ?? ""),
  });
  return updated.entries.get(header.id)?.settleRecord?.nonce === header.nonce ? "settled" : "replayed";
}

function createHeader(id: string): RecordHeader {
  return { id, timestamp: new Date().toISOString(), nonce: generateRandomHex() };
}

/** Ids and nonces must be distinct but need not be secret, because every agent can read the ledger. */
function generateRandomHex(): string {
  return Math.floor(Math.random() * 16 ** 12)
    .toString(16)
    .padStart(12, "0");
}
