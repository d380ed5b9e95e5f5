import { getOrCreate } from "../../base/collections.ts";

const Z_SCORE_95 = 1.959964;
const DAY_MILLISECONDS = 24 * 60 * 60 * 1000;
export const WEEK_MILLISECONDS = 7 * DAY_MILLISECONDS;

/** A percentage from 0 to 100, with the bounds of its 95% confidence interval. */
export interface Rate {
  readonly percent: number;
  readonly lowerBound: number;
  readonly upperBound: number;
}

/** Uses the Wilson score interval, which is accurate for a small `total` and for a rate near zero. */
export function computeRate(count: number, total: number): Rate | undefined {
  if (total === 0) return undefined;
  const proportion = count / total;
  const weight = Z_SCORE_95 ** 2 / total;
  const center = (proportion + weight / 2) / (1 + weight);
  const margin = Math.sqrt(weight * proportion * (1 - proportion) + weight ** 2 / 4) / (1 + weight);
  const toPercent = (value: number): number => Math.max(0, Math.round(value * 10_000) / 100);
  return {
    percent: toPercent(proportion),
    lowerBound: toPercent(center - margin),
    upperBound: toPercent(center + margin),
  };
}

export function sumNumbers(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** Returns `undefined` if every element is `undefined`. */
export function sumKnownNumbers(numbers: readonly (number | undefined)[]): number | undefined {
  const knownNumbers = numbers.filter((number) => number !== undefined);
  return knownNumbers.length > 0 ? sumNumbers(knownNumbers) : undefined;
}

export function computeMedian(numbers: readonly number[]): number | undefined {
  if (numbers.length === 0) return undefined;
  const sorted = Float64Array.from(numbers).sort();
  const middle = sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
  return sumNumbers([...middle]) / middle.length;
}

const weekStartsByDay = new Map<string, string>();

/** Returns the date of the Monday of the week that contains `time`, which is in ISO 8601 and UTC. */
export function getWeekStart(time: string): string {
  return getOrCreate(weekStartsByDay, time.slice(0, 10), () => {
    const date = new Date(time);
    const daysSinceMonday = (date.getUTCDay() + 6) % 7;
    return new Date(date.getTime() - daysSinceMonday * DAY_MILLISECONDS).toISOString().slice(0, 10);
  });
}
