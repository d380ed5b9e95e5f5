import { countOccurrences, groupBy } from "../../base/collections.ts";
import type { Outcome } from "../../policy/verdict.ts";
import type { AuditedRun } from "./audited-run.ts";
import type { RoleStatistics } from "./role-statistics.ts";
import { aggregateRoleResults } from "./role-statistics.ts";
import type { RuleStatistics } from "./rule-statistics.ts";
import { aggregateRuleOutcomes, MAX_EXAMPLES } from "./rule-statistics.ts";
import { getRunKey } from "./run-info.ts";
import type { Rate } from "./statistics.ts";
import { computeRate, getWeekStart } from "./statistics.ts";

/** The name of the group of runs that have no date, or no workflow name. */
export const UNKNOWN_GROUP = "unknown";

export interface Totals {
  readonly runCount: number;
  readonly passCount: number;
  readonly blockCount: number;
  readonly errorCount: number;
  readonly partialCount: number;
  /** Of the blocked runs: the queue was stripped, the check only observed, and the run had no check. */
  readonly withheldCount: number;
  readonly observedCount: number;
  readonly ungatedCount: number;
  /** Of the passed runs. */
  readonly idleCount: number;
  /** Of the errors. */
  readonly liveErrorCount: number;
  readonly warnedCount: number;
  /** Further downloads of a run. They are in no other count. */
  readonly duplicateCount: number;
}

/** The runs that could not be evaluated for one cause. */
export interface ErrorGroup {
  readonly category: string;
  readonly runCount: number;
  readonly examplePaths: readonly string[];
}

/** The violation rate of a week or a workflow. */
export interface RunGroup {
  readonly name: string;
  readonly repository?: string | undefined;
  /** The runs that were blocked, or that posted and passed. */
  readonly ratedCount: number;
  readonly blockedCount: number;
  readonly rate: Rate | undefined;
}

export interface DenialStatistics {
  /** The runs in which the guard denied a call. */
  readonly runCount: number;
  /** Those of them that passed. */
  readonly passCount: number;
  /** The number of denied calls for each code. */
  readonly countByCode: Readonly<Record<string, number>>;
}

/** The paths of the runs whose outcome differs from the baseline's, or is `error` with either policy. */
export interface BaselineChanges {
  readonly newlyBlocked: readonly string[];
  readonly newlyAllowed: readonly string[];
  readonly notCompared: readonly string[];
}

/** `formatAuditJson` maps it to the documented keys, so never serialize it directly. */
export interface Audit {
  readonly formatVersion: 1;
  readonly totals: Totals;
  readonly rate: Rate | undefined;
  /** Like `rate`, with each live error counted as a blocked run. */
  readonly failureRate: Rate | undefined;
  readonly errorGroups: readonly ErrorGroup[];
  readonly rules: readonly RuleStatistics[];
  /** The number of runs for each code. */
  readonly warningCounts: Readonly<Record<string, number>>;
  readonly roles: readonly RoleStatistics[];
  readonly denials: DenialStatistics;
  readonly weeks: readonly RunGroup[];
  readonly workflows: readonly RunGroup[];
  readonly changes: BaselineChanges | undefined;
  readonly runs: readonly AuditedRun[];
}

export function aggregateRuns(downloads: readonly AuditedRun[]): Audit {
  const runs = removeDuplicates(downloads);
  const totals = computeTotals(runs, downloads.length - runs.length);
  const evaluatedRuns = runs.filter(({ outcome }) => outcome !== "error");
  const ratedRuns = evaluatedRuns.filter(({ isIdle }) => !isIdle);
  const { failedCount, totalCount } = countFailures(totals);
  return {
    formatVersion: 1,
    totals,
    rate: computeRate(totals.blockCount, ratedRuns.length),
    failureRate: computeRate(failedCount, totalCount),
    errorGroups: groupErrors(runs),
    rules: aggregateRuleOutcomes(runs),
    warningCounts: countOccurrences(runs.flatMap(({ warningCodes }) => warningCodes)),
    roles: aggregateRoleResults(evaluatedRuns.map(({ roles }) => roles)),
    denials: aggregateDenials(evaluatedRuns),
    weeks: groupByWeek(ratedRuns),
    workflows: groupByWorkflow(ratedRuns),
    changes: runs[0]?.baseline && compareWithBaseline(runs),
    runs,
  };
}

/** Returns the denominator of `Audit.rate`. */
export function countRatedRuns({ passCount, idleCount, blockCount }: Totals): number {
  return passCount - idleCount + blockCount;
}

/** Returns the numerator and the denominator of `Audit.failureRate`. */
export function countFailures(totals: Totals): { failedCount: number; totalCount: number } {
  const { blockCount, liveErrorCount } = totals;
  return { failedCount: blockCount + liveErrorCount, totalCount: countRatedRuns(totals) + liveErrorCount };
}

/** Keeps the most complete download of each run, or else one that did not pass, so that no copy hides a failure. */
function removeDuplicates(runs: readonly AuditedRun[]): AuditedRun[] {
  const getCompleteness = ({ outcome, isLiveError, recordedOutcome, isPartial }: AuditedRun): number =>
    outcome === "error" && !isLiveError ? 0 : 1 + Number(recordedOutcome !== undefined) + Number(!isPartial);
  const isPreferred = (run: AuditedRun, other: AuditedRun): boolean => {
    const difference = getCompleteness(run) - getCompleteness(other);
    return difference === 0 ? other.outcome === "pass" && run.outcome !== "pass" : difference > 0;
  };
  const runsByKey = new Map<string | AuditedRun, AuditedRun>();
  for (const run of runs) {
    const key = getRunKey(run) ?? run;
    const other = runsByKey.get(key);
    if (!other || isPreferred(run, other)) runsByKey.set(key, run);
  }
  return [...runsByKey.values()];
}

function computeTotals(runs: readonly AuditedRun[], duplicateCount: number): Totals {
  const runsByOutcome = groupBy(runs, ({ outcome }) => outcome);
  const selectRuns = (outcome: Outcome): AuditedRun[] => runsByOutcome.get(outcome) ?? [];
  const [passed, blocked, errors] = [selectRuns("pass"), selectRuns("block"), selectRuns("error")];
  return {
    runCount: runs.length,
    passCount: passed.length,
    blockCount: blocked.length,
    errorCount: errors.length,
    partialCount: [...passed, ...blocked].filter(({ isPartial }) => isPartial).length,
    withheldCount: blocked.filter(({ isWithheld }) => isWithheld).length,
    observedCount: blocked.filter(({ mode, isWithheld }) => mode === "observe" && !isWithheld).length,
    ungatedCount: blocked.filter(({ mode }) => mode === undefined).length,
    idleCount: passed.filter(({ isIdle }) => isIdle).length,
    liveErrorCount: errors.filter(({ isLiveError }) => isLiveError).length,
    warnedCount: runs.filter(({ warningCodes }) => warningCodes.length > 0).length,
    duplicateCount,
  };
}

function groupErrors(runs: readonly AuditedRun[]): ErrorGroup[] {
  const groups = [...groupBy(runs, ({ errorCategory }) => errorCategory)].flatMap(([category, members]) => {
    const examplePaths = members.slice(0, MAX_EXAMPLES).map(({ path }) => path);
    return category === undefined ? [] : { category, runCount: members.length, examplePaths };
  });
  return groups.sort((a, b) => b.runCount - a.runCount);
}

function aggregateDenials(runs: readonly AuditedRun[]): DenialStatistics {
  const runsWithDenials = runs.filter(({ denialCounts }) => Object.keys(denialCounts).length > 0);
  const countByCode = new Map<string, number>();
  for (const [code, count] of runsWithDenials.flatMap(({ denialCounts }) => Object.entries(denialCounts))) {
    countByCode.set(code, (countByCode.get(code) ?? 0) + count);
  }
  return {
    runCount: runsWithDenials.length,
    passCount: runsWithDenials.filter(({ outcome }) => outcome === "pass").length,
    countByCode: Object.fromEntries([...countByCode].sort((a, b) => b[1] - a[1])),
  };
}

function groupByWeek(runs: readonly AuditedRun[]): RunGroup[] {
  if (!runs.some(({ createdAt }) => createdAt)) return [];
  const runsByWeek = groupBy(runs, ({ createdAt }) => (createdAt ? getWeekStart(createdAt) : UNKNOWN_GROUP));
  return Array.from(runsByWeek, ([name, members]) => toRunGroup(name, members)).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  );
}

function groupByWorkflow(runs: readonly AuditedRun[]): RunGroup[] {
  if (!runs.some(({ workflow, repository }) => workflow ?? repository)) return [];
  const runsByWorkflow = groupBy(runs, ({ repository = "", workflow = "" }) => `${repository}\n${workflow}`);
  const groups = Array.from(runsByWorkflow.values(), (members) => ({
    ...toRunGroup(members[0]?.workflow ?? UNKNOWN_GROUP, members),
    repository: members[0]?.repository,
  }));
  return groups.sort((a, b) => b.ratedCount - a.ratedCount);
}

export function toRunGroup(name: string, runs: readonly AuditedRun[]): RunGroup {
  const blockedCount = runs.filter(({ outcome }) => outcome === "block").length;
  return { name, ratedCount: runs.length, blockedCount, rate: computeRate(blockedCount, runs.length) };
}

function compareWithBaseline(runs: readonly AuditedRun[]): BaselineChanges {
  const listPaths = (matches: (current: Outcome, baseline: Outcome | undefined) => boolean): string[] =>
    runs.filter(({ outcome, baseline }) => matches(outcome, baseline?.outcome)).map(({ path }) => path);
  return {
    newlyBlocked: listPaths((current, baseline) => current === "block" && baseline === "pass"),
    newlyAllowed: listPaths((current, baseline) => current === "pass" && baseline === "block"),
    notCompared: listPaths((current, baseline) => current === "error" || baseline === "error"),
  };
}
