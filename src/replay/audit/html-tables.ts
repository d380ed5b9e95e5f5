import type { RunGroup } from "./aggregate.ts";
import type { Markup } from "./markup.ts";
import { buildHtml } from "./markup.ts";
import type { RoleStatistics } from "./role-statistics.ts";
import { countRunsNotFinished } from "./role-statistics.ts";
import type { RuleStatistics } from "./rule-statistics.ts";
import type { Rate } from "./statistics.ts";
import { computeRate } from "./statistics.ts";
import {
  formatCounts,
  formatDuration,
  formatModels,
  formatPercent,
  formatRuleCodes,
  formatTokens,
  ROLE_STATISTIC_COLUMNS,
} from "./text-format.ts";

const MAX_HTML_ROWS = 100;
/** The smallest values that a full-width bar represents. They keep a low rate from filling the bar. */
const MIN_FULL_BAR_FRACTION = 0.05;
const MIN_FULL_BAR_PERCENT = 10;

const ROLE_HEADER = ["Sub-agent", "Not finished", ...ROLE_STATISTIC_COLUMNS];

type Row = readonly (string | Markup)[];

/** Returns `undefined` if `rows` is empty. */
export function renderTable(header: readonly string[], rows: readonly Row[]): Markup | undefined {
  if (rows.length === 0) return undefined;
  const headerCells = header.map((title) => buildHtml`<th>${title}</th>`);
  const renderRow = (row: Row): Markup => buildHtml`<tr>${row.map((cell) => buildHtml`<td>${cell}</td>`)}</tr>`;
  const omittedCount = rows.length - MAX_HTML_ROWS;
  const overflow = omittedCount > 0 && buildHtml`<small>${omittedCount} more are in the JSON.</small>`;
  return buildHtml`<div class="scroll"><table><tr>${headerCells}</tr>${rows.slice(0, MAX_HTML_ROWS).map(renderRow)}</table></div>${overflow}`;
}

export function renderWorkflowTable(groups: readonly RunGroup[]): Markup | undefined {
  const renderBar = createRateBar(groups.map(({ rate }) => rate));
  const rows = groups.map(({ name, repository, ratedCount, blockedCount, rate }) => [
    buildHtml`${name}<small>${repository}</small>`,
    renderBar(rate),
    `${formatInteger(blockedCount)}\u00a0of\u00a0${formatInteger(ratedCount)}`,
    formatPercent(rate),
  ]);
  return renderTable(["Workflow", "", "Blocked", "Rate"], rows);
}

export function renderRuleTable(rules: readonly RuleStatistics[]): Markup | undefined {
  const getRate = ({ failedCount, appliedCount }: RuleStatistics): Rate | undefined =>
    computeRate(failedCount, appliedCount);
  const renderBar = createRateBar(rules.map(getRate));
  const rows = rules.map((rule) => [
    buildHtml`${rule.id}<small>${formatRuleCodes(rule)}</small>`,
    renderBar(getRate(rule)),
    formatInteger(rule.appliedCount),
    renderStatusCount("skipped", rule.failedCount),
    formatPercent(getRate(rule)),
    renderStatusCount("failed", rule.warnedCount),
    renderStatusCount("neutral", rule.unknownCount),
  ]);
  return renderTable(["Rule", "", "Applied", "Failed", "Rate", "Warned", "Undecided"], rows);
}

/** Returns a function that renders one of `rates`, relative to the largest. */
function createRateBar(rates: readonly (Rate | undefined)[]): (rate: Rate | undefined) => Markup {
  const maxPercent = rates.reduce((max, rate) => Math.max(max, rate?.percent ?? 0), MIN_FULL_BAR_PERCENT);
  return (rate) => buildHtml`<div class="bar">${renderBarSegment("skipped", (rate?.percent ?? 0) / maxPercent)}</div>`;
}

/** A role's bar shows the fraction of its runs in which it did not finish, relative to the largest such fraction. */
export function renderRoleTable(roles: readonly RoleStatistics[]): Markup | undefined {
  const getUnfinishedFraction = (role: RoleStatistics): number => countRunsNotFinished(role) / countRuns(role);
  const maxFraction = roles.reduce((max, role) => Math.max(max, getUnfinishedFraction(role)), MIN_FULL_BAR_FRACTION);
  const rows = roles.map((role) => renderRoleRow(role, countRuns(role) * maxFraction));
  return renderTable(ROLE_HEADER, rows);
}

/** Inserts thousands separators. `toLocaleString` would too, but loading its locale data is slow. */
export function formatInteger(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

function countRuns(role: RoleStatistics): number {
  return role.finishedCount + role.disclosedCount + countRunsNotFinished(role);
}

function renderRoleRow(statistics: RoleStatistics, fullBarCount: number): Row {
  const { role, skippedCount, failedCount, lateCount, retriedCount, onlyStagedCount } = statistics;
  const unfinishedCounts = { skipped: skippedCount, failed: failedCount, late: lateCount };
  const segments = Object.entries(unfinishedCounts).map(([status, count]) =>
    renderBarSegment(status, count / fullBarCount),
  );
  const finishedNotes = [
    retriedCount > 0 && `${retriedCount} on a retry`,
    onlyStagedCount > 0 && `${onlyStagedCount} only staged`,
  ];
  return [
    buildHtml`${role}<small>${formatModels(statistics)}</small>`,
    buildHtml`<div class="bar">${segments}</div>`,
    formatInteger(statistics.requiredCount),
    buildHtml`${formatInteger(statistics.finishedCount)}<small>${finishedNotes.filter(Boolean).join(", ")}</small>`,
    renderStatusCount("skipped", skippedCount),
    renderStatusCount("failed", failedCount, formatCounts(statistics.failedCountByCause)),
    renderStatusCount("late", lateCount),
    renderStatusCount("neutral", statistics.disclosedCount),
    formatTokens(statistics.tokens),
    formatDuration(statistics.medianSeconds),
  ];
}

function renderBarSegment(className: string, widthFraction: number): Markup | undefined {
  if (widthFraction === 0) return undefined;
  return buildHtml`<i class="${className}" style="width:${Math.round(widthFraction * 100)}%"></i>`;
}

function renderStatusCount(className: string, count: number, note = ""): Markup {
  if (count === 0) return buildHtml`<span class="muted">0</span>`;
  return buildHtml`<b class="${className}">${formatInteger(count)}</b><small>${note}</small>`;
}
