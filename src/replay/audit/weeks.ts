// An audit lists only the weeks that have runs. A trend or a chart needs every week of the calendar.
import type { RunGroup } from "./aggregate.ts";
import { toRunGroup, UNKNOWN_GROUP } from "./aggregate.ts";
import type { Rate } from "./statistics.ts";
import { computeRate, sumNumbers, WEEK_MILLISECONDS } from "./statistics.ts";

const MAX_TREND_WEEKS = 4;

/** The rate of the last `weekCount` calendar weeks, and that of as many weeks before them. */
export interface Trend {
  readonly weekCount: number;
  readonly previous: Rate;
  readonly recent: Rate;
  /** It is `unclear` if the two confidence intervals overlap. */
  readonly direction: "decrease" | "increase" | "unclear";
}

export function listDatedWeeks(weeks: readonly RunGroup[]): RunGroup[] {
  return weeks.filter(({ name }) => name !== UNKNOWN_GROUP);
}

/** Returns up to `maxCount` consecutive weeks that end with the last of `weeks`. One without runs has no rate. */
export function listCalendarWeeks(weeks: readonly RunGroup[], maxCount: number): RunGroup[] {
  const weeksByTime = new Map(listDatedWeeks(weeks).map((week) => [Date.parse(week.name), week]));
  const times = [...weeksByTime.keys()];
  const [firstTime, lastTime] = [times[0], times.at(-1)];
  if (firstTime === undefined || lastTime === undefined) return [];
  const length = Math.min(maxCount, (lastTime - firstTime) / WEEK_MILLISECONDS + 1);
  return Array.from({ length }, (_, index) => {
    const time = lastTime - (length - 1 - index) * WEEK_MILLISECONDS;
    return weeksByTime.get(time) ?? toRunGroup(new Date(time).toISOString().slice(0, 10), []);
  });
}

/** Returns up to `maxCount` rows: the last calendar weeks, and the runs that have no date. */
export function listWeekRows(weeks: readonly RunGroup[], maxCount: number): RunGroup[] {
  const undated = weeks.filter(({ name }) => name === UNKNOWN_GROUP);
  return [...listCalendarWeeks(weeks, maxCount - undated.length), ...undated];
}

/** Returns `undefined` if either period has no run. */
export function computeTrend(weeks: readonly RunGroup[]): Trend | undefined {
  const calendarWeeks = listCalendarWeeks(weeks, 2 * MAX_TREND_WEEKS);
  const weekCount = Math.floor(calendarWeeks.length / 2);
  const previous = computeCombinedRate(calendarWeeks.slice(-2 * weekCount, -weekCount));
  const recent = computeCombinedRate(calendarWeeks.slice(-weekCount));
  if (weekCount === 0 || !previous || !recent) return undefined;
  return { weekCount, previous, recent, direction: getDirection(previous, recent) };
}

function computeCombinedRate(groups: readonly RunGroup[]): Rate | undefined {
  const blockedCount = sumNumbers(groups.map((group) => group.blockedCount));
  return computeRate(blockedCount, sumNumbers(groups.map((group) => group.ratedCount)));
}

function getDirection(previous: Rate, recent: Rate): Trend["direction"] {
  if (recent.upperBound < previous.lowerBound) return "decrease";
  return recent.lowerBound > previous.upperBound ? "increase" : "unclear";
}
