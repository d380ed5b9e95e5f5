// The values and rows that the terminal, Markdown and HTML formats share.
import { formatList } from "../../base/message-format.ts";
import type { Audit, RunGroup } from "./aggregate.ts";
import type { AuditedRun, FindingSummary } from "./audited-run.ts";
import type { RoleResult, RoleStatistics } from "./role-statistics.ts";
import type { RuleStatistics } from "./rule-statistics.ts";
import type { Rate } from "./statistics.ts";
import { computeRate } from "./statistics.ts";

const MAX_LISTED_MODELS = 3;
const MAX_LISTED_COUNTS = 5;

export const RULE_COLUMNS = ["Rule", "Applied", "Failed", "Rate", "Warned", "Undecided", "Codes"];

export const ROLE_STATISTIC_COLUMNS = [
  "Required",
  "Finished",
  "Skipped",
  "Failed",
  "Late",
  "Disclosed",
  "Tokens",
  "Median",
];

export const ROLE_COLUMNS = ["Sub-agent", ...ROLE_STATISTIC_COLUMNS, "Causes and models"];

interface ChangeTable {
  readonly title: string;
  readonly rows: readonly (readonly [path: string, codes: string])[];
}

/** Uses a second decimal where one would round some violations to none, or to all. */
export function formatPercent(rate: Rate | undefined): string {
  if (!rate) return "-";
  const rounded = rate.percent.toFixed(1);
  const isRoundedToLimit = Number(rounded) % 100 === 0 && rate.percent % 100 !== 0;
  return `${isRoundedToLimit ? rate.percent.toFixed(2) : rounded}%`;
}

export function formatInterval({ lowerBound, upperBound }: Rate): string {
  return `95% interval ${lowerBound.toFixed(1)}% to ${upperBound.toFixed(1)}%`;
}

export function formatGroupName({ name, repository }: Pick<RunGroup, "name" | "repository">): string {
  return repository ? `${repository}: ${name}` : name;
}

/** Returns the rules that applied to a run, or could not decide one. */
export function listActiveRules({ rules }: Audit): RuleStatistics[] {
  return rules.filter(({ appliedCount, unknownCount }) => appliedCount + unknownCount > 0);
}

/** Returns the cells of `RULE_COLUMNS`. */
export function formatRuleRow(rule: RuleStatistics): string[] {
  const { id, appliedCount, failedCount, warnedCount, unknownCount } = rule;
  const rate = formatPercent(computeRate(failedCount, appliedCount));
  const counts = [appliedCount, failedCount, rate, warnedCount, unknownCount].map(String);
  return [id, ...counts, formatRuleCodes(rule)];
}

export function formatRuleCodes({ countByViolationCode, countByWarningCode }: RuleStatistics): string {
  const warnings = formatCounts(countByWarningCode);
  return [formatCounts(countByViolationCode), warnings && `warnings: ${warnings}`].filter(Boolean).join("; ");
}

/** Returns the cells of `ROLE_COLUMNS`. */
export function formatRoleRow(statistics: RoleStatistics): string[] {
  const { role, requiredCount, finishedCount, skippedCount, failedCount, lateCount, disclosedCount } = statistics;
  const notes = [
    formatCounts(statistics.failedCountByCause),
    statistics.onlyStagedCount > 0 && `${statistics.onlyStagedCount} only staged`,
    formatModels(statistics),
  ];
  return [
    role,
    ...[requiredCount, finishedCount, skippedCount, failedCount, lateCount, disclosedCount].map(String),
    formatTokens(statistics.tokens),
    formatDuration(statistics.medianSeconds),
    notes.filter(Boolean).join("; "),
  ];
}

export function formatModels({ countByModel }: RoleStatistics): string {
  return formatList(Object.keys(countByModel), MAX_LISTED_MODELS);
}

export function formatCounts(counts: Readonly<Record<string, number>>, maxCount = MAX_LISTED_COUNTS): string {
  const entries = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  return formatList(entries, maxCount);
}

export function formatTokens(tokens: number | undefined): string {
  if (tokens === undefined) return "-";
  if (tokens < 10_000) return String(tokens);
  return tokens < 1e6 ? `${Math.round(tokens / 1000)}k` : `${(tokens / 1e6).toFixed(1)}M`;
}

export function formatDuration(seconds: number | undefined): string {
  if (seconds === undefined) return "-";
  return seconds < 100 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)}s` : `${(seconds / 60).toFixed(1)}min`;
}

/** Adds the log's line, unless the detail has it. */
export function formatEvidence({ detail, logLocation }: FindingSummary): string {
  return !logLocation || detail.includes(logLocation) ? detail : `${detail} (${logLocation})`;
}

export function formatRoleStatuses(roles: readonly RoleResult[]): string {
  return formatList(
    roles.map(({ role, status, isDisclosed }) => `${role} ${status}${isDisclosed ? " (disclosed)" : ""}`),
  );
}

export function sortNewestFirst(runs: readonly AuditedRun[]): AuditedRun[] {
  return runs.toSorted(({ createdAt: a = "" }, { createdAt: b = "" }) => (a > b ? -1 : Number(a < b)));
}

/** Returns the sessions that have a violation, and then those that have only warnings. */
export function listSessionsWithFindings({ runs }: Audit): AuditedRun[] {
  const sessions = sortNewestFirst(runs.filter(({ kind }) => kind === "session"));
  return [
    ...sessions.filter(({ outcome }) => outcome === "block"),
    ...sessions.filter(({ outcome, warnings }) => outcome === "pass" && warnings.length > 0),
  ];
}

/** Returns a table for each kind of change from the baseline. A row has the codes of the policy that blocks the run. */
export function listChangeTables({ changes, runs }: Audit): ChangeTable[] {
  if (!changes) return [];
  const runsByPath = new Map(runs.map((run) => [run.path, run]));
  const toRow = (path: string): [string, string] => {
    const run = runsByPath.get(path);
    return [path, formatList([...(run?.codes ?? []), ...(run?.baseline?.codes ?? [])])];
  };
  return [
    { title: `Newly blocked: ${changes.newlyBlocked.length}`, rows: changes.newlyBlocked.map(toRow) },
    { title: `Newly allowed: ${changes.newlyAllowed.length}`, rows: changes.newlyAllowed.map(toRow) },
    { title: `Not compared, as not evaluated: ${changes.notCompared.length}`, rows: [] },
  ];
}
