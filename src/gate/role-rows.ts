import { deduplicate, groupBy } from "../base/collections.ts";
import { formatList, pluralize, truncate } from "../base/message-format.ts";
import type { Report } from "../report/report.ts";
import type { RoleSummary } from "../report/role-summary.ts";
import { summarizeRoles } from "../report/role-summary.ts";
import { SOURCE_LABELS } from "../report/verdict-text.ts";
import { normalizeRole } from "../transcript/roles.ts";

export const ROLE_HEADER = ["Sub-agent", "Status", "Violation", "Evidence"];

/** Returns the cells of `ROLE_HEADER`, with one row for each role. */
export function formatRoleRows({ requiredRoles, dispatches, violations, warnings }: Report): string[][] {
  const violationsByRole = groupBy(violations, ({ subject }) => normalizeRole(subject));
  return summarizeRoles(requiredRoles, dispatches, warnings).map((summary) => {
    const codes = deduplicate((violationsByRole.get(summary.role) ?? []).map(({ code }) => code));
    return [truncate(summary.role), formatStatus(summary), formatList(codes), describeEvidence(summary)];
  });
}

function formatStatus({ status, cause, isDisclosed, dispatches }: RoleSummary): string {
  const verdict = status === "finished" && dispatches.findLast((dispatch) => dispatch.verdict)?.verdict;
  return [cause ? `${status}: ${cause}` : status, verdict && `verdict ${verdict}`, isDisclosed && "disclosed"]
    .filter(Boolean)
    .join(", ");
}

function describeEvidence({ dispatches }: RoleSummary): string {
  const recorded = dispatches.filter(({ source }) => source !== "staged");
  const [first] = recorded;
  if (!first) return dispatches.length > 0 ? SOURCE_LABELS.staged : "none";
  return `${pluralize(recorded.length, "dispatch", "dispatches")} ${SOURCE_LABELS[first.source]}`;
}
