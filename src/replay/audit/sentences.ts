// The sentences that the terminal, Markdown and HTML formats share.
import { pluralize } from "../../base/message-format.ts";
import type { Audit, Totals } from "./aggregate.ts";
import { countFailures, countRatedRuns } from "./aggregate.ts";
import { formatCounts, formatInterval, formatPercent } from "./text-format.ts";
import type { Trend } from "./weeks.ts";

const TREND_LABELS: Readonly<Record<Trend["direction"], string>> = {
  decrease: "Improving",
  increase: "Getting worse",
  unclear: "No clear change",
};

export function formatAuditHeadline({ rate, totals }: Audit): string {
  if (!rate) return `Violation rate: unknown, because ${describeMissingRate(totals)}`;
  const fraction = `${totals.blockCount} of ${pluralize(countRatedRuns(totals), "run")}`;
  return `Violation rate: ${formatPercent(rate)}, ${fraction} (${formatInterval(rate)})`;
}

export function describeMissingRate({ idleCount }: Totals): string {
  return idleCount > 0 ? "no evaluated run posted" : "no run could be evaluated";
}

export function describeOutcomes({ runCount, passCount, blockCount, errorCount }: Totals): string {
  return `${pluralize(runCount, "run")}: ${passCount} pass, ${blockCount} block, ${errorCount} not evaluated.`;
}

/** Returns a sentence for each figure that qualifies the rate, and is not zero. */
export function describeFigures(audit: Audit): string[] {
  const { totals, warningCounts } = audit;
  const { blockCount, idleCount, liveErrorCount, warnedCount, partialCount, duplicateCount } = totals;
  const sentences = [
    liveErrorCount > 0 && describeLiveErrors(audit),
    blockCount > 0 && `Of the ${blockCount} blocked: ${describeEnforcement(totals)}.`,
    idleCount > 0 && `${idleCount} idle: passed with no post, and outside the rate.`,
    warnedCount > 0 &&
      `${warnedCount} with a warning, which is no violation: ${formatCounts(warningCounts, Number.POSITIVE_INFINITY)}.`,
    partialCount > 0 && `${partialCount} evaluated with partial inputs.`,
    duplicateCount > 0 && `${pluralize(duplicateCount, "duplicate download")} ignored.`,
    audit.denials.runCount > 0 && describeDenials(audit),
  ];
  return sentences.filter((sentence) => sentence !== false);
}

function describeLiveErrors({ totals, failureRate }: Audit): string {
  const { failedCount, totalCount } = countFailures(totals);
  const rate = `${formatPercent(failureRate)}, ${failedCount} of ${totalCount}`;
  return `${pluralize(totals.liveErrorCount, "live error")}: the run's own check could not decide. With those, the failure rate is ${rate}.`;
}

function describeEnforcement({ blockCount, withheldCount, observedCount, ungatedCount }: Totals): string {
  const otherCount = blockCount - withheldCount - observedCount - ungatedCount;
  const other = otherCount > 0 ? `, ${otherCount} gated with nothing withheld` : "";
  return `${withheldCount} withheld, ${observedCount} observed, ${ungatedCount} never gated${other}`;
}

function describeDenials({ denials: { runCount, passCount, countByCode } }: Audit): string {
  const runs = pluralize(runCount, "run");
  return `The guard denied a call in ${runs}, of which ${passCount} then passed: ${formatCounts(countByCode)}.`;
}

export function describeTrend({ weekCount, previous, recent, direction }: Trend): string {
  const [weeks, earlierWeeks] = weekCount === 1 ? ["week", "week"] : [`${weekCount} weeks`, weekCount];
  return `${TREND_LABELS[direction]}: ${formatPercent(recent)} in the last ${weeks}, against ${formatPercent(previous)} in the ${earlierWeeks} before.`;
}
