import { groupBy } from "../base/collections.ts";
import type { UnknownEvent } from "./events.ts";
import type { Position, TornEvent } from "./located-event.ts";
import type { Dispatch, IntegrityError, LogGap, Timeline } from "./model.ts";
import { normalizeRole } from "./roles.ts";

/** Collects what could not be read in a log, and decides which roles that may hide. */
export class GapCollector {
  readonly #gaps: LogGap[];
  readonly #tornRecords: IntegrityError[] = [];
  readonly #unknownRecordsByDispatch = new Map<number, IntegrityError>();
  #firstOrphanOrder: number | undefined;

  constructor(boundaryGaps: readonly LogGap[]) {
    this.#gaps = [...boundaryGaps];
  }

  addTornRecord({ verbPhrase, tracedRoles }: TornEvent, position: Position): void {
    const error = toIntegrityError(verbPhrase, position);
    this.#tornRecords.push(error);
    for (const role of tracedRoles) this.#gaps.push({ ...error, role });
  }

  /** `dispatchIndex` is that of the only dispatch that the record concerns. */
  addUnknownRecord({ subject }: UnknownEvent, position: Position, dispatchIndex: number | undefined): void {
    const error = toIntegrityError(`has ${subject}`, position);
    if (dispatchIndex === undefined) this.#gaps.push(error);
    else if (!this.#unknownRecordsByDispatch.has(dispatchIndex))
      this.#unknownRecordsByDispatch.set(dispatchIndex, error);
  }

  /** Notes a record of an agent whose dispatch the log lacks. After a torn record, it is a trace of that dispatch. */
  addOrphanRecord({ order }: Position): void {
    if (this.#tornRecords.length > 0) this.#firstOrphanOrder ??= order;
  }

  toIntegrity(dispatches: readonly Dispatch[]): Pick<Timeline, "gaps" | "integrityError"> {
    const orphanGap = this.#tornRecords.findLast(({ order }) => order < (this.#firstOrphanOrder ?? -1));
    const answerGaps = dispatches.flatMap((dispatch, index) => this.#findAnswerGap(dispatch, index) ?? []);
    const gaps: LogGap[] = [...this.#gaps, ...answerGaps, ...(orphanGap ? [orphanGap] : [])].sort(compareOrders);
    const [firstError] = [...this.#tornRecords.slice(0, 1), ...gaps.slice(0, 1)].sort(compareOrders);
    return {
      gaps: Array.from(groupBy(gaps, ({ role }) => role).values()).flatMap((gapsOfRole) => gapsOfRole.slice(0, 1)),
      integrityError: firstError && { order: firstError.order, reason: firstError.reason },
    };
  }

  /** The answer of a dispatch may be in any record that could not be read while it ran. */
  #findAnswerGap({ role, status, cause, startOrder, endOrder }: Dispatch, index: number): LogGap | undefined {
    const isOutcomeKnown = endOrder !== undefined && cause !== "empty";
    if (isOutcomeKnown) return undefined;
    const unknownRecord = status === "unfinished" ? this.#unknownRecordsByDispatch.get(index) : undefined;
    const error = unknownRecord ?? this.#tornRecords.find(({ order }) => order > startOrder);
    const isAfterEnd = error && endOrder !== undefined && error.order > endOrder;
    return error && !isAfterEnd ? { ...error, role: normalizeRole(role) } : undefined;
  }
}

function toIntegrityError(verbPhrase: string, { order, located }: Position): IntegrityError {
  return { order, reason: `line ${located.line} of ${located.logName} ${verbPhrase}` };
}

function compareOrders(a: IntegrityError, b: IntegrityError): number {
  return a.order - b.order;
}
