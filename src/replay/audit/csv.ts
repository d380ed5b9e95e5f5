import type { RoleStatus } from "../../checks/rule.ts";
import { escapeCsvField } from "../../report/escape.ts";
import type { Audit } from "./aggregate.ts";
import type { AuditedRun } from "./audited-run.ts";
import type { RoleResult } from "./role-statistics.ts";
import { isDisclosedSkip } from "./role-statistics.ts";
import type { RuleOutcome } from "./rule-statistics.ts";
import { formatEvidence } from "./text-format.ts";

/** Each key is a released column name. */
type Columns = Readonly<Record<string, (run: AuditedRun) => string | undefined>>;

const RUN_COLUMNS: Columns = {
  path: (run) => run.path,
  outcome: (run) => run.outcome,
  codes: (run) => run.codes.join(" "),
  partial: (run) => String(run.isPartial),
  recorded: (run) => run.recordedOutcome,
  run_id: (run) => run.runId,
  repository: (run) => run.repository,
  workflow: (run) => run.workflow,
  engine: (run) => run.engine,
  created_at: (run) => run.createdAt,
  reason: (run) => run.errorMessage,
};

const BASELINE_COLUMNS: Columns = {
  baseline_outcome: (run) => run.baseline?.outcome,
  baseline_codes: (run) => run.baseline?.codes.join(" "),
};

const DETAIL_COLUMNS: Columns = {
  url: (run) => run.url,
  required: (run) => formatRoleNames(run.roles.filter(({ isRequired }) => isRequired)),
  finished: (run) => formatRolesWithStatus(run, "finished"),
  skipped: (run) => formatRolesWithStatus(run, "skipped"),
  failed: (run) => formatRoleValues(run, ({ cause }) => cause),
  late: (run) => formatRolesWithStatus(run, "late"),
  models: (run) => formatRoleValues(run, ({ models }) => models.join("+")),
  tokens: (run) => formatRoleValues(run, ({ tokens }) => tokens),
  seconds: (run) => formatRoleValues(run, (role) => role.durationsSeconds.map((value) => value.toFixed(1)).join("+")),
  corrections: (run) => Array.from(Object.entries(run.denialCounts), ([code, count]) => `${code}=${count}`).join(" "),
  kind: (run) => run.kind,
  attempt: (run) => run.attempt,
  mode: (run) => run.mode,
  withheld: (run) => String(run.isWithheld),
  idle: (run) => String(run.isIdle),
  live_error: (run) => String(run.isLiveError),
  warnings: (run) => run.warningCodes.join(" "),
  disclosed: (run) => formatRoleNames(run.roles.filter(isDisclosedSkip)),
  passed_rules: (run) => formatRules(run, "passed"),
  failed_rules: (run) => formatRules(run, "failed"),
  warned_rules: (run) => formatRules(run, "warned"),
  undecided_rules: (run) => formatRules(run, "unknown"),
  evidence: (run) => [...run.violations, ...run.warnings].map(formatEvidence).join(" "),
};

export function formatAuditCsv({ runs, changes }: Audit): string {
  const columns = { ...RUN_COLUMNS, ...(changes && BASELINE_COLUMNS), ...DETAIL_COLUMNS };
  const fieldGetters = Object.values(columns);
  const rows = runs.map((run) => fieldGetters.map((getField) => escapeCsvField(getField(run) ?? "")));
  return [Object.keys(columns), ...rows].map((row) => `${row.join(",")}\n`).join("");
}

function formatRoleNames(results: readonly RoleResult[]): string {
  return results.map(({ role }) => role).join(" ");
}

function formatRolesWithStatus({ roles }: AuditedRun, expected: RoleStatus["status"]): string {
  return formatRoleNames(roles.filter((role) => role.status === expected && !isDisclosedSkip(role)));
}

/** Returns `RULE=CODE+CODE`, or `RULE` if it reported no code, for each rule with the status `expected`. */
function formatRules({ rules }: AuditedRun, expected: RuleOutcome["status"]): string {
  const formatRule = ({ id, violationCodes, warningCodes }: RuleOutcome): string => {
    const codes = violationCodes.length > 0 ? violationCodes : warningCodes;
    return codes.length > 0 ? `${id}=${codes.join("+")}` : id;
  };
  return rules
    .filter(({ status }) => status === expected)
    .map(formatRule)
    .join(" ");
}

/** Returns `ROLE=VALUE` for each role that has a value. */
function formatRoleValues({ roles }: AuditedRun, getValue: (role: RoleResult) => string | number | undefined): string {
  const assignments = roles.flatMap((result) => {
    const value = getValue(result);
    return value ? `${result.role}=${value}` : [];
  });
  return assignments.join(" ");
}
