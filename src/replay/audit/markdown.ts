import { formatMarkdownParagraphs, formatMarkdownTable, joinMarkdownBlocks } from "../../report/markdown.ts";
import { describeOverflow, MAX_ROWS } from "../../report/verdict-text.ts";
import type { Audit, RunGroup } from "./aggregate.ts";
import type { AuditedRun } from "./audited-run.ts";
import { describeFigures, describeOutcomes, describeTrend, formatAuditHeadline } from "./sentences.ts";
import {
  formatEvidence,
  formatGroupName,
  formatPercent,
  formatRoleRow,
  formatRoleStatuses,
  formatRuleRow,
  listActiveRules,
  listChangeTables,
  listSessionsWithFindings,
  ROLE_COLUMNS,
  RULE_COLUMNS,
} from "./text-format.ts";
import { computeTrend, listCalendarWeeks, listWeekRows } from "./weeks.ts";

/** With more weeks, the labels of the x-axis overlap. */
const MAX_CHART_WEEKS = 12;
const SESSION_COLUMNS = ["Session", "Code", "Claim and evidence", "Sub-agents"];

export function formatAuditMarkdown(audit: Audit): string {
  const ruleRows = listActiveRules(audit).map((rule) => [...formatRuleRow(rule), rule.examplePaths.join(", ")]);
  const errorRows = audit.errorGroups.map(({ category, runCount, examplePaths }) => [
    category,
    String(runCount),
    examplePaths.join(", "),
  ]);
  const sessionRows = listSessionsWithFindings(audit).flatMap(formatSessionRows);
  const weekTable = formatGroupTable("Week of", listWeekRows(audit.weeks, MAX_ROWS));
  const trend = computeTrend(audit.weeks);
  return joinMarkdownBlocks([
    "## dispatch-gate audit",
    `**${formatAuditHeadline(audit)}**`,
    describeOutcomes(audit.totals),
    ...formatMarkdownParagraphs(describeFigures(audit)),
    ...(trend ? [describeTrend(trend)] : []),
    ...listChangeTables(audit).flatMap(({ title, rows }) => [`### ${title}`, ...formatTable(["Run", "Codes"], rows)]),
    ...formatSection("By rule", formatTable([...RULE_COLUMNS, "Example runs"], ruleRows)),
    ...formatSection("By week", [...formatMermaidChart(audit.weeks), ...weekTable]),
    ...formatSection("By workflow", formatGroupTable("Workflow", audit.workflows)),
    ...formatSection("Sub-agents, in runs", formatTable(ROLE_COLUMNS, audit.roles.map(formatRoleRow))),
    ...formatSection("Sessions with findings", formatTable(SESSION_COLUMNS, sessionRows)),
    ...formatSection("Not evaluated", formatTable(["Because", "Runs", "Example runs"], errorRows)),
  ]);
}

function formatSessionRows({ path, violations, warnings, roles }: AuditedRun): string[][] {
  const subAgents = formatRoleStatuses(roles);
  return [
    ...violations.map((finding) => [path, finding.code, formatEvidence(finding), subAgents]),
    ...warnings.map((finding) => [path, `${finding.code} (warning)`, formatEvidence(finding), subAgents]),
  ];
}

function formatSection(title: string, blocks: readonly string[]): string[] {
  return blocks.length > 0 ? [`### ${title}`, ...blocks] : [];
}

function formatTable(header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return [...formatMarkdownTable(header, rows.slice(0, MAX_ROWS)), ...describeOverflow(rows.length)];
}

function formatGroupTable(nameColumn: string, groups: readonly RunGroup[]): string[] {
  const rows = groups.map((group) => [
    formatGroupName(group),
    String(group.ratedCount),
    String(group.blockedCount),
    formatPercent(group.rate),
  ]);
  return formatTable([nameColumn, "Rated", "Blocked", "Rate"], rows);
}

/** The chart has only dates and numbers that the audit computed, so a run cannot inject Mermaid syntax. */
function formatMermaidChart(weeks: readonly RunGroup[]): string[] {
  const datedWeeks = listCalendarWeeks(weeks, MAX_CHART_WEEKS);
  if (datedWeeks.length === 0) return [];
  const percents = datedWeeks.map(({ rate }) => rate?.percent ?? 0);
  const axisMax = Math.max(10, Math.ceil(Math.max(...percents) / 10) * 10);
  // Mermaid has no missing value, so the label tells a week without runs from one without violations.
  const labels = datedWeeks.map(({ name, rate }) => `"${name.slice("YYYY-".length)}${rate ? "" : " n/a"}"`);
  const lines = [
    "xychart-beta",
    '  title "Violation rate by week"',
    `  x-axis "Week of" [${labels.join(", ")}]`,
    `  y-axis "Blocked, % of rated runs" 0 --> ${axisMax}`,
    `  bar [${percents.join(", ")}]`,
  ];
  return [["```mermaid", ...lines, "```"].join("\n")];
}
