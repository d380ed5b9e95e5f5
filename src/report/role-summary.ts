import { deduplicate, groupBy } from "../base/collections.ts";
import type { RoleStatus } from "../checks/rule.ts";
import { normalizeRole } from "../transcript/roles.ts";
import type { ReportDispatch, ReportFinding } from "./report.ts";

/** The one status of a role in a run, with all its dispatches. */
export interface RoleSummary extends RoleStatus {
  /** A rule required the role. */
  readonly isRequired: boolean;
  readonly dispatches: readonly ReportDispatch[];
}

/** A rule's status takes precedence, because only a rule knows whether an answer was usable and in time. */
export function summarizeRoles(
  required: readonly RoleStatus[],
  dispatches: readonly ReportDispatch[],
  warnings: readonly Pick<ReportFinding, "code" | "subject">[],
): RoleSummary[] {
  // A rule that only warns of a late answer does not require the role.
  const lateRoles = warnings.filter(({ code }) => code === "not-awaited").map(({ subject }) => normalizeRole(subject));
  const requiredByRole = new Map(required.map((status) => [status.role, status]));
  const dispatchesByRole = groupBy(dispatches, ({ role }) => normalizeRole(role));
  return deduplicate([...requiredByRole.keys(), ...dispatchesByRole.keys()]).map((role) =>
    summarizeRole(role, dispatchesByRole.get(role) ?? [], requiredByRole.get(role), lateRoles.includes(role)),
  );
}

export function hasAnswered({ status }: ReportDispatch): boolean {
  return status === "finished" || status === "unread";
}

function summarizeRole(
  role: string,
  dispatches: readonly ReportDispatch[],
  required: RoleStatus | undefined,
  isLate: boolean,
): RoleSummary {
  const lastFailure = dispatches.findLast(({ status }) => status === "failed");
  const statusWithoutAnswer = lastFailure ? "failed" : "late";
  const statusWithAnswer = isLate ? "late" : "finished";
  const status = required?.status ?? (dispatches.some(hasAnswered) ? statusWithAnswer : statusWithoutAnswer);
  const cause = status === "failed" ? (required?.cause ?? lastFailure?.cause ?? "unusable") : undefined;
  return { role, status, cause, isDisclosed: required?.isDisclosed, isRequired: required !== undefined, dispatches };
}
