import { groupBy } from "../base/collections.ts";
import { formatList, pluralize, truncate } from "../base/message-format.ts";
import type { EvidenceSource, Timeline } from "../transcript/model.ts";
import type { Report, ReportFinding } from "./report.ts";
import type { Style, TextStyle } from "./terminal-output.ts";
import { TerminalOutput } from "./terminal-output.ts";
import { addTimeline } from "./timeline.ts";

export const SOURCE_LABELS: Readonly<Record<EvidenceSource, string>> = {
  transcript: "seen in the engine's log",
  ledger: "in the ledger",
  staged: "only staged",
};

export const MAX_ROWS = 30;

export function formatHeadline(report: Report): string {
  const isUncorroborated = report.rules.some(({ id, status }) => id === "corroboration" && status === "unknown");
  const isOnStagedFiles = isUncorroborated && report.outcome !== "error" && report.errors.length === 0;
  return formatOutcome(report) + (isOnStagedFiles ? " (on staged files alone)" : "");
}

function formatOutcome({ outcome, mode, isWithheld, violations, warnings, postingItemCount }: Report): string {
  if (outcome === "pass") {
    return `PASS: no rule is violated${warnings.length > 0 ? `, with ${pluralize(warnings.length, "warning")}` : ""}`;
  }
  if (outcome === "error") return "ERROR: the gate cannot evaluate this run";
  const count = pluralize(violations.length, "violation");
  if (isWithheld) return `BLOCKED: ${count}`;
  if (postingItemCount === 0) return `FAILED: ${count}`;
  return mode === "observe" ? `WOULD BLOCK: ${count}` : `NOT WITHHELD: ${count}, and the queue may still post`;
}

/** Says which review was queued, and what the gate did to the queue. */
export function formatQueueSummary(report: Report): string {
  const { reviewEvent, inlineCommentCount, reviewDepth, policy } = report;
  const reviewParts = [
    reviewEvent && truncate(reviewEvent, 40),
    inlineCommentCount > 0 && pluralize(inlineCommentCount, "inline comment"),
  ].filter(Boolean);
  const depth = reviewDepth ? `, at ${reviewDepth} depth` : "";
  const review = reviewParts.length > 0 ? `Queued: ${reviewParts.join(" with ")}${depth}. ` : "";
  return `${review}Policy: ${policy.name}. ${describeEnforcement(report)}`;
}

function describeEnforcement({ isWithheld, strippedItemCounts, postingItemCount }: Report): string {
  const stripped = Object.entries(strippedItemCounts).map(([type, count]) => `${count} ${type}`);
  if (isWithheld) return `Withheld: ${formatList(stripped) || "the queue"}.`;
  if (postingItemCount === undefined) return "No queue was read.";
  return postingItemCount === 0 ? "Nothing in the queue posts." : "The queue was not changed.";
}

/** Returns one row for each group of dispatches that have the same role, status, verdict and evidence source. */
function formatDispatchRows(dispatches: Report["dispatches"]): [role: string, status: string, source: string][] {
  const groups = groupBy(dispatches, ({ role, status, cause, verdict, source }) =>
    [role, status, cause, verdict, source].join("\n"),
  );
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const cause = first.cause ? `: ${first.cause}` : "";
    const verdict = first.verdict ? `, ${first.verdict}` : "";
    const count = others.length > 0 ? ` ×${others.length + 1}` : "";
    return [[first.role, first.status + cause + verdict + count, SOURCE_LABELS[first.source]]];
  });
}

export function describeOverflow(rowCount: number): string[] {
  return rowCount > MAX_ROWS ? [`${rowCount - MAX_ROWS} more are in the JSON report.`] : [];
}

interface RenderOptions {
  /** Replaces the rows of the dispatches that are in the log. */
  readonly timeline?: Timeline | undefined;
  readonly hasQueue?: boolean;
}

export function renderVerdict(report: Report, style: Style, options: RenderOptions = {}): TerminalOutput {
  const { timeline, hasQueue = true } = options;
  const output = new TerminalOutput(style);
  output.addText(formatHeadline(report), { style: report.outcome === "pass" ? "green" : "red" });
  output.addText(
    hasQueue
      ? formatQueueSummary(report)
      : `Policy: ${report.policy.name}. There is no queue, so the posts are taken from the log.`,
  );
  for (const error of report.errors) output.addBlankLine().addText(error, { prefix: "✖ ", style: "red" });
  addFindings(output, report.violations, "✖ ", "red");
  addFindings(output, report.warnings, "! ", "yellow");
  addDispatches(output, report, timeline);
  addRuleStatuses(output, report);
  addNotes(output, report);
  return output;
}

/** Consecutive findings that have the same remedy show it once. */
export function addFindings(
  output: TerminalOutput,
  findings: readonly ReportFinding[],
  prefix: string,
  style: TextStyle,
): void {
  const shown = findings.slice(0, MAX_ROWS);
  shown.forEach(({ code, subject, detail, remedy }, index) => {
    output.addBlankLine().addText(`${truncate(code)} (${truncate(subject)})`, { prefix, style });
    output.addText(detail, { prefix: "  " });
    if (shown[index + 1]?.remedy !== remedy) output.addText(remedy, { prefix: "  Fix: ", style: "cyan" });
  });
  for (const line of describeOverflow(findings.length)) output.addBlankLine().addText(line);
}

function addDispatches(output: TerminalOutput, { dispatches }: Report, timeline: Timeline | undefined): void {
  if (timeline) addTimeline(output, timeline);
  const rows = formatDispatchRows(timeline ? dispatches.filter(({ source }) => source !== "transcript") : dispatches);
  if (rows.length > 0) output.addHeading(timeline ? "Not in the log" : "Sub-agents").addTable(rows.slice(0, MAX_ROWS));
  for (const line of describeOverflow(rows.length)) output.addText(line, { prefix: "  " });
}

function addRuleStatuses(output: TerminalOutput, { rules }: Report): void {
  const rulesByStatus = groupBy(rules, ({ status }) => status);
  const rows = Array.from(rulesByStatus, ([status, group]) => [status, group.map(({ id }) => id).join(", ")]);
  if (rows.length > 0) output.addHeading("Rules").addTable(rows);
}

function addNotes(output: TerminalOutput, report: Report): void {
  const denials = Object.entries(report.denialCounts).map(([code, count]) => `${code} ×${count}`);
  const denialNotes = denials.length > 0 ? [`The guard denied calls for: ${formatList(denials)}.`] : [];
  const notes = [...denialNotes, ...report.notes];
  if (notes.length > 0) output.addHeading("Notes");
  for (const note of [...notes.slice(0, MAX_ROWS), ...describeOverflow(notes.length)]) {
    output.addText(note, { prefix: "  " });
  }
}
