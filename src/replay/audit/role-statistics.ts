import { countOccurrences, deduplicate, getOrCreate } from "../../base/collections.ts";
import { truncate } from "../../base/message-format.ts";
import type { RoleStatus } from "../../checks/rule.ts";
import type { Verdict } from "../../policy/verdict.ts";
import type { RoleSummary } from "../../report/role-summary.ts";
import { hasAnswered, summarizeRoles } from "../../report/role-summary.ts";
import { computeMedian, sumKnownNumbers } from "./statistics.ts";

/** The result of one role in one run. */
export interface RoleResult extends RoleStatus {
  /** A rule required the role. */
  readonly isRequired: boolean;
  readonly isFinishedInLog: boolean;
  /** The role finished, and the log also has a failed dispatch of it. */
  readonly isRetried: boolean;
  readonly models: readonly string[];
  readonly tokens: number | undefined;
  /** One for each finished dispatch whose duration is known. */
  readonly durationsSeconds: readonly number[];
}

/** The results of one role in all evaluated runs. Every count is a number of runs. */
export interface RoleStatistics {
  readonly role: string;
  readonly requiredCount: number;
  readonly finishedCount: number;
  /** Without the disclosed skips. */
  readonly skippedCount: number;
  /** The role was skipped, and a rule accepted a disclosure of that. */
  readonly disclosedCount: number;
  readonly failedCount: number;
  readonly failedCountByCause: Readonly<Record<string, number>>;
  readonly lateCount: number;
  readonly retriedCount: number;
  readonly finishedInLogCount: number;
  /** The role finished, but the log does not confirm it. */
  readonly onlyStagedCount: number;
  readonly countByModel: Readonly<Record<string, number>>;
  readonly tokens: number | undefined;
  readonly medianSeconds: number | undefined;
}

export function listRoleResults({ requiredRoles, summary, warnings }: Verdict): RoleResult[] {
  return summarizeRoles(requiredRoles, summary.dispatches, warnings).map(toRoleResult);
}

function toRoleResult({ role, status, cause, isDisclosed, isRequired, dispatches }: RoleSummary): RoleResult {
  const answered = dispatches.filter(hasAnswered);
  const hasLoggedFailure = dispatches.some(
    (dispatch) => dispatch.status === "failed" && dispatch.source === "transcript",
  );
  return {
    role: truncate(role),
    status,
    cause,
    isDisclosed,
    isRequired,
    isFinishedInLog: answered.some(({ source }) => source === "transcript"),
    isRetried: status === "finished" && hasLoggedFailure,
    models: deduplicate(dispatches.map(({ model = "" }) => truncate(model)).filter(Boolean)),
    tokens: sumKnownNumbers(dispatches.map(({ tokens }) => tokens)),
    durationsSeconds: answered.map(({ seconds }) => seconds).filter((seconds) => seconds !== undefined),
  };
}

/** Sorts the roles by the number of runs in which they did not finish, descending. */
export function aggregateRoleResults(resultsOfRuns: readonly (readonly RoleResult[])[]): RoleStatistics[] {
  const resultsByRole = new Map<string, RoleResult[]>();
  for (const results of resultsOfRuns) {
    for (const result of results) getOrCreate(resultsByRole, result.role, () => []).push(result);
  }
  return Array.from(resultsByRole, ([role, roleResults]) => toRoleStatistics(role, roleResults)).sort(
    (a, b) => countRunsNotFinished(b) - countRunsNotFinished(a) || b.finishedCount - a.finishedCount,
  );
}

export function isDisclosedSkip({ status, isDisclosed }: RoleStatus): boolean {
  return status === "skipped" && isDisclosed === true;
}

/** A disclosed skip is not counted, because the policy allows it. */
export function countRunsNotFinished({ skippedCount, failedCount, lateCount }: RoleStatistics): number {
  return skippedCount + failedCount + lateCount;
}

/** It makes one pass, because an audit has tens of thousands of results. */
function toRoleStatistics(role: string, results: readonly RoleResult[]): RoleStatistics {
  const counts = { finished: 0, skipped: 0, failed: 0, late: 0, disclosed: 0, required: 0, retried: 0, inLog: 0 };
  const [causes, models]: [string[], string[]] = [[], []];
  const durations: number[] = [];
  for (const result of results) {
    counts[isDisclosedSkip(result) ? "disclosed" : result.status] += 1;
    if (result.isRequired) counts.required += 1;
    if (result.isRetried) counts.retried += 1;
    if (result.status === "finished" && result.isFinishedInLog) counts.inLog += 1;
    if (result.cause !== undefined) causes.push(result.cause);
    for (const model of result.models) models.push(model);
    for (const seconds of result.durationsSeconds) durations.push(seconds);
  }
  return {
    role,
    requiredCount: counts.required,
    finishedCount: counts.finished,
    skippedCount: counts.skipped,
    disclosedCount: counts.disclosed,
    failedCount: counts.failed,
    failedCountByCause: countOccurrences(causes),
    lateCount: counts.late,
    retriedCount: counts.retried,
    finishedInLogCount: counts.inLog,
    onlyStagedCount: counts.finished - counts.inLog,
    countByModel: countOccurrences(models),
    tokens: sumKnownNumbers(results.map(({ tokens }) => tokens)),
    medianSeconds: computeMedian(durations),
  };
}
