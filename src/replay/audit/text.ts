import type { Cell, Style } from "../../report/terminal-output.ts";
import { TerminalOutput } from "../../report/terminal-output.ts";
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
  formatRuleCodes,
  formatRuleRow,
  listActiveRules,
  listChangeTables,
  listSessionsWithFindings,
  ROLE_COLUMNS,
  RULE_COLUMNS,
} from "./text-format.ts";
import { computeTrend, listWeekRows } from "./weeks.ts";

const MIN_BAR_WIDTH = 6;
const MAX_BAR_WIDTH = 30;
/** The width of the other columns in a row that has a bar. */
const BAR_LABELS_WIDTH = 46;

/** A table of the first column, and of the columns from index `start` up to `end`. */
type TablePart = readonly [title: string, start: number, end: number];

export function formatAuditText(audit: Audit, style: Style): string {
  const output = new TerminalOutput(style);
  const trend = computeTrend(audit.weeks);
  output.addText(formatAuditHeadline(audit), { style: "bold" }).addText(describeOutcomes(audit.totals));
  for (const line of describeFigures(audit)) output.addText(line, { indent: "  " });
  if (trend) output.addText(describeTrend(trend), { indent: "  " });

  const rules = listActiveRules(audit);
  addSplitTable(output, splitRuleColumns(output.width), RULE_COLUMNS, rules.map(formatRuleRow));
  addBarChart(output, "By week: blocked of rated", listWeekRows(audit.weeks, MAX_ROWS));
  addBarChart(output, "By workflow: blocked of rated", audit.workflows);
  addSplitTable(output, splitRoleColumns(output.width), ROLE_COLUMNS, audit.roles.map(formatRoleRow));

  const rulesWithCodes = rules.filter((rule) => rule.failedCount > 0 || formatRuleCodes(rule) !== "");
  if (rulesWithCodes.length > 0) output.addHeading("Codes by rule, and runs to replay");
  for (const rule of rulesWithCodes) addExamples(output, `${rule.id}: ${formatRuleCodes(rule)}`, rule.examplePaths);
  addSessions(output, listSessionsWithFindings(audit));
  if (audit.errorGroups.length > 0) output.addHeading("Not evaluated");
  for (const { category, runCount, examplePaths } of audit.errorGroups) {
    addExamples(output, `${runCount} because ${category}`, examplePaths);
  }

  for (const { title, rows } of listChangeTables(audit)) {
    output.addHeading(title);
    for (const [path, codes] of rows.slice(0, MAX_ROWS)) {
      output.addText(`${path}: ${codes}`, { prefix: "  ", indent: "    " });
    }
    addOverflow(output, rows.length);
  }
  return output.toString();
}

function addSection(output: TerminalOutput, title: string, rows: readonly Cell[][], header?: readonly string[]): void {
  if (rows.length === 0) return;
  const headerRows = header ? [header.map((text): Cell => [text, "dim"])] : [];
  output.addHeading(title).addTable([...headerRows, ...rows.slice(0, MAX_ROWS)]);
  addOverflow(output, rows.length);
}

function addOverflow(output: TerminalOutput, rowCount: number): void {
  for (const line of describeOverflow(rowCount)) output.addText(line, { prefix: "  " });
}

/** The name is the last column, which is never truncated. */
function addBarChart(output: TerminalOutput, title: string, groups: readonly RunGroup[]): void {
  const barWidth = Math.max(MIN_BAR_WIDTH, Math.min(MAX_BAR_WIDTH, output.width - BAR_LABELS_WIDTH));
  const fractionWidth = groups.reduce((max, group) => Math.max(max, formatFraction(group).length), 0);
  const rows = groups.map((group): Cell[] => [
    formatBar(group, barWidth),
    formatPercent(group.rate).padStart(6),
    formatFraction(group).padStart(fractionWidth),
    formatGroupName(group),
  ]);
  addSection(output, title, rows);
}

function formatFraction({ blockedCount, ratedCount }: RunGroup): string {
  return `${blockedCount}/${ratedCount}`;
}

function formatBar({ blockedCount, ratedCount }: RunGroup, barWidth: number): Cell {
  if (blockedCount === 0) return [(ratedCount === 0 ? " " : "·").repeat(barWidth), "dim"];
  const filledWidth = Math.max(1, Math.round((blockedCount / ratedCount) * barWidth));
  return ["█".repeat(filledWidth) + "·".repeat(barWidth - filledWidth), "red"];
}

function addSplitTable(
  output: TerminalOutput,
  parts: readonly TablePart[],
  columns: readonly string[],
  fullRows: readonly (readonly string[])[],
): void {
  for (const [title, start, end] of parts) {
    const header = ["", ...columns.slice(start, end).map((column) => column.toLowerCase())];
    const rows = fullRows.map((row) => [row[0] ?? "", ...row.slice(start, end)]);
    addSection(output, title, rows, header);
  }
}

/** The codes are listed apart, with each rule's example runs. */
function splitRuleColumns(terminalWidth: number): TablePart[] {
  if (terminalWidth >= 70) return [["Rules, in runs", 1, 6]];
  return [
    ["Rules, in runs", 1, 4],
    ["Rules that did not block", 4, 6],
  ];
}

function splitRoleColumns(terminalWidth: number): TablePart[] {
  if (terminalWidth >= 120) return [["Sub-agents, in runs", 1, 10]];
  const costTable: TablePart = ["Sub-agent costs", 7, 10];
  if (terminalWidth >= 72) return [["Sub-agents, in runs", 1, 7], costTable];
  return [["Sub-agents, in runs", 1, 3], ["Sub-agents not finished", 3, 6], ["Disclosed skips", 6, 7], costTable];
}

function addSessions(output: TerminalOutput, sessions: readonly AuditedRun[]): void {
  if (sessions.length > 0) output.addHeading("Sessions with findings");
  for (const { path, violations, warnings, roles } of sessions.slice(0, MAX_ROWS)) {
    output.addText(path, { prefix: "  ", style: "cyan" });
    for (const finding of violations)
      output.addText(`${finding.code}: ${formatEvidence(finding)}`, { prefix: "    ✖ " });
    for (const finding of warnings) output.addText(`${finding.code}: ${formatEvidence(finding)}`, { prefix: "    ! " });
    if (roles.length > 0) output.addText(`Sub-agents: ${formatRoleStatuses(roles)}`, { prefix: "    ", style: "dim" });
  }
  addOverflow(output, sessions.length);
}

function addExamples(output: TerminalOutput, title: string, paths: readonly string[]): void {
  output.addText(title, { prefix: "  ", indent: "      " });
  for (const path of paths) output.addText(path, { prefix: "    ", style: "dim" });
}
