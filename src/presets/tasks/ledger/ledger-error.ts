import { UserError } from "../../../base/errors.ts";

/** The commands print these as `reason`, and docs/tasks.md lists them. */
export type LedgerErrorCode =
  | "malformed-payload"
  | "ledger-unusable"
  | "unknown-dispatch"
  | "other-run"
  | "role-missing"
  | "role-mismatch"
  | "agent-mismatch"
  | "already-settled"
  | "no-open-dispatch"
  | "ambiguous";

export class LedgerError extends UserError {
  readonly code: LedgerErrorCode;
  /** The ids of the caller's own open dispatches. */
  readonly openIds: readonly string[];

  constructor(code: LedgerErrorCode, message: string, openIds: readonly string[] = []) {
    super(message);
    this.code = code;
    this.openIds = openIds;
  }
}
