import { forEachJsonLine } from "../../../base/json-lines.ts";
import type { LedgerRecord, LineError, OpenRecord, SettleRecord, StepRecord } from "./records.ts";
import { decodeRecord } from "./records.ts";

const DEFAULT_RUN_ID = "local";

/** The records of one dispatch. */
export interface LedgerEntry {
  readonly openRecord: OpenRecord;
  readonly stepRecords: StepRecord[];
  settleRecord?: SettleRecord;
  /** The number of the line that gave the dispatch its present state. */
  line: number;
}

export interface InvalidLine {
  readonly line: number;
  readonly error: LineError;
}

/** The state of a ledger, reduced from its lines. Of two conflicting records, the earlier wins. */
export class Ledger {
  /** By dispatch id. */
  readonly entries = new Map<string, LedgerEntry>();
  readonly invalidLines: InvalidLine[] = [];
  readonly #openEntriesByAgent = new Map<string, LedgerEntry>();
  #latestRunId: string | undefined;

  static parse(text: string): Ledger {
    const ledger = new Ledger();
    forEachJsonLine(text, (fields, line) => {
      const decoded = decodeRecord(fields);
      const error = typeof decoded === "string" ? decoded : ledger.#applyRecord(decoded, line);
      if (error) ledger.invalidLines.push({ line, error });
    });
    return ledger;
  }

  /** Defaults to the run of the latest dispatch. */
  resolveRunId(runId: string | undefined): string {
    return runId ?? this.#latestRunId ?? DEFAULT_RUN_ID;
  }

  listEntries(runId: string): LedgerEntry[] {
    return [...this.entries.values()].filter(({ openRecord }) => openRecord.runId === runId);
  }

  findOpenEntry(runId: string, agentId: string | undefined): LedgerEntry | undefined {
    return agentId === undefined ? undefined : this.#openEntriesByAgent.get(getAgentKey(runId, agentId));
  }

  /** Losing a race is normal, so a second open record for an agent, or a second settle record, is not an error. */
  #applyRecord(record: LedgerRecord, line: number): LineError | undefined {
    const entry = this.entries.get(record.id);
    if (record.event === "open") {
      if (entry) return "duplicate-id";
      if (!this.findOpenEntry(record.runId, record.agentId)) this.#addEntry(record, line);
    } else if (!entry) {
      return "unknown-id";
    } else if (record.event === "gate") {
      if (entry.settleRecord) return "step-after-settle";
      entry.stepRecords.push(record);
    } else if (!entry.settleRecord) {
      this.#settleEntry(entry, record, line);
    }
    return undefined;
  }

  #addEntry(openRecord: OpenRecord, line: number): void {
    const { id, runId, agentId } = openRecord;
    const entry: LedgerEntry = { openRecord, stepRecords: [], line };
    this.entries.set(id, entry);
    this.#latestRunId = runId;
    if (agentId !== undefined) this.#openEntriesByAgent.set(getAgentKey(runId, agentId), entry);
  }

  #settleEntry(entry: LedgerEntry, settleRecord: SettleRecord, line: number): void {
    const { runId, agentId } = entry.openRecord;
    entry.settleRecord = settleRecord;
    entry.line = line;
    if (agentId !== undefined) this.#openEntriesByAgent.delete(getAgentKey(runId, agentId));
  }
}

/** The length prefix keeps the key unambiguous, whatever characters the ids have. */
function getAgentKey(runId: string, agentId: string): string {
  return `${runId.length}:${runId}${agentId}`;
}

export function getEntryState(entry: LedgerEntry): "open" | "settled" {
  return entry.settleRecord ? "settled" : "open";
}
