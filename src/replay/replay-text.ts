import { asText } from "../base/json.ts";
import { formatList, quote, truncate } from "../base/message-format.ts";
import { formatAnchor } from "../presets/review/unsanitized-bodies.ts";
import type { Style, TerminalOutput } from "../report/terminal-output.ts";
import { renderVerdict } from "../report/verdict-text.ts";
import type { Item } from "../run/queue.ts";
import { getReviewEvent, INLINE_COMMENT, listWithheldItems, SUBMISSION } from "../run/queue.ts";
import type { Replay } from "./replay.ts";
import { formatOutcome } from "./replay.ts";
import type { ReplayReport } from "./replay-report.ts";
import { toReplayReport } from "./replay-report.ts";

const MAX_EVENT_LENGTH = 40;

export function formatReplayText(replay: Replay, style: Style): string {
  const report = toReplayReport(replay);
  const output = renderVerdict(report, style, {
    timeline: replay.verdict.summary.timeline,
    hasQueue: replay.sessionPath === undefined,
  });
  const queue = replay.download?.original?.queue;
  const postingItems = queue ? listWithheldItems(queue, replay.download?.uploadedQueue.stamp?.keptTypes) : [];
  if ((report.outcome !== "pass" || report.isWithheld) && postingItems.length > 0) {
    output.addHeading(report.isWithheld ? "What was withheld" : "What was queued");
    for (const item of postingItems) addItem(output, item);
  }
  if (report.queuePath !== undefined) addReplayDetails(output, report);
  return output.toString();
}

function addReplayDetails(output: TerminalOutput, report: ReplayReport): void {
  const { queuePath, verdictOrigin, isPartial, rules, matchesRecorded } = report;
  output.addHeading("Replay").addText(`Queue: ${queuePath}`, { prefix: "  " });
  output.addText(`The verdict is from ${verdictOrigin}${isPartial ? ", and is partial" : ""}.`, { prefix: "  " });
  for (const { id, reason } of isPartial ? rules.filter(({ status }) => status === "unknown") : []) {
    output.addText(`${id} is unknown: ${reason}.`, { prefix: "    ", style: "dim" });
  }
  output.addText(describeComparison(report), { prefix: "  ", style: matchesRecorded === false ? "yellow" : "plain" });
}

function describeComparison({ recordedOutcome, recordedCodes, matchesRecorded }: ReplayReport): string {
  if (recordedOutcome === undefined) return "The run recorded no verdict to compare with.";
  const recorded = `the recorded verdict: ${formatOutcome({ outcome: recordedOutcome, codes: recordedCodes })}.`;
  if (matchesRecorded === undefined) return `No complete evaluation can be compared with ${recorded}`;
  return `A new evaluation ${matchesRecorded ? "agrees with" : "differs from"} ${recorded}`;
}

function addItem(output: TerminalOutput, item: Item): void {
  output.addText(formatItemTitle(item), { prefix: "  ", style: "cyan" });
  const bodyLines = asText(item.fields.body)?.split(/\r?\n/) ?? [];
  for (const line of bodyLines) output.addText(line, { prefix: "  │ ", indent: "  │ " });
}

function formatItemTitle(item: Item): string {
  if (item.type === SUBMISSION) return `Review: ${truncate(getReviewEvent(item), MAX_EVENT_LENGTH)}`;
  if (item.type === INLINE_COMMENT) return `Comment on ${formatAnchor(item.fields)}`;
  const { type: _type, body: _body, ...otherFields } = item.fields;
  const assignments = Object.entries(otherFields).map(([name, value]) => `${name}=${formatFieldValue(value)}`);
  return [item.type, ...assignments].join(" ");
}

function formatFieldValue(value: unknown): string {
  return Array.isArray(value) ? `[${formatList(value.map(quote))}]` : quote(value);
}
