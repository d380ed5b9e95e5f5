import { quote, truncate } from "../../../base/message-format.ts";
import type { LedgerErrorCode } from "./ledger-error.ts";
import { LedgerError } from "./ledger-error.ts";
import type { Ledger, LedgerEntry } from "./reducer.ts";
import { getEntryState } from "./reducer.ts";

export interface Caller {
  readonly runId: string;
  readonly role?: string | undefined;
  readonly agentId?: string | undefined;
}

/** Returns the dispatch that `caller` may settle. A wrong `id` throws a `LedgerError`, and is never corrected. */
export function findDispatchToSettle(ledger: Ledger, caller: Caller, id: string | undefined): LedgerEntry {
  const entry = id === undefined ? inferDispatch(ledger, caller) : findDispatchById(ledger, caller, id);
  const { openRecord } = entry;
  const state = `Dispatch ${openRecord.id} belongs to the role ${quote(openRecord.role)} and is ${getEntryState(entry)}`;
  if (caller.role === undefined) {
    throw createLookupError(ledger, caller, "role-missing", `${state}; the call has no agent_type to compare with it.`);
  }
  if (caller.role !== openRecord.role) {
    throw createLookupError(ledger, caller, "role-mismatch", `${state}; your agent_type is ${quote(caller.role)}.`);
  }
  if (isForOtherAgent(entry, caller)) {
    throw createLookupError(ledger, caller, "agent-mismatch", `${state}, but it was opened for another agent_id.`);
  }
  return entry;
}

export function findDispatchById(ledger: Ledger, caller: Caller, id: string): LedgerEntry {
  const entry = ledger.entries.get(id);
  if (!entry) throw createLookupError(ledger, caller, "unknown-dispatch", `The ledger has no dispatch ${quote(id)}.`);
  if (entry.openRecord.runId !== caller.runId) {
    const remedy = "Use the dispatch id that you were given in this run.";
    throw new LedgerError("other-run", `That dispatch does not belong to the run ${quote(caller.runId)}. ${remedy}`);
  }
  return entry;
}

/** Returns the open dispatch of the caller's agent id, or else the only open dispatch of its role. */
function inferDispatch(ledger: Ledger, caller: Caller): LedgerEntry {
  const { runId, role, agentId } = caller;
  const createError = (code: LedgerErrorCode, detail: string): LedgerError =>
    createLookupError(ledger, caller, code, detail);
  const agentEntry = ledger.findOpenEntry(runId, agentId);
  if (agentEntry) return agentEntry;
  if (role === undefined) throw createError("role-missing", "The call has no agent_type.");

  // A repeated call must not settle another agent's dispatch of the same role.
  const isRepeatedCall =
    agentId !== undefined && ledger.listEntries(runId).some(({ openRecord }) => openRecord.agentId === agentId);
  if (isRepeatedCall) {
    throw createError("no-open-dispatch", "The call has no dispatch_id, and its agent_id has no open dispatch.");
  }
  const [entry, secondEntry] = listOpenDispatches(ledger, caller);
  if (!entry) throw createError("no-open-dispatch", "The call has no dispatch_id.");
  if (secondEntry) throw createError("ambiguous", "The call has no dispatch_id, and several open dispatches match it.");
  return entry;
}

function isForOtherAgent({ openRecord }: LedgerEntry, { agentId }: Caller): boolean {
  return agentId !== undefined && openRecord.agentId !== undefined && agentId !== openRecord.agentId;
}

function listOpenDispatches(ledger: Ledger, caller: Caller): LedgerEntry[] {
  const agentEntry = ledger.findOpenEntry(caller.runId, caller.agentId);
  return ledger
    .listEntries(caller.runId)
    .filter((entry) => !entry.settleRecord && !isForOtherAgent(entry, caller))
    .filter((entry) => entry === agentEntry || entry.openRecord.role === caller.role);
}

/** The error lists the caller's open dispatches, so that the agent can retry with the correct id. */
function createLookupError(ledger: Ledger, caller: Caller, code: LedgerErrorCode, detail: string): LedgerError {
  const openRecords = listOpenDispatches(ledger, caller).map(({ openRecord }) => openRecord);
  const lines = openRecords.map(
    ({ id, role, task }) => `  ${id} (${truncate(role)}${task ? `, task ${truncate(task)}` : ""})`,
  );
  const remedy =
    lines.length > 0
      ? ["Call again with the id that you were given. Your open dispatches:", ...lines].join("\n")
      : "No open dispatch of yours was found; `dispatch-gate ledger show` lists them all.";
  const openIds = openRecords.map(({ id }) => id);
  return new LedgerError(code, `${detail} Nothing was written. ${remedy}`, openIds);
}
