import type { Directory } from "../../base/directory.ts";
import type { Policy } from "../../policy/policy.ts";
import type { OtherInputs, RunLocation } from "../discover.ts";
import { discoverRuns, getLocationPath } from "../discover.ts";
import { createZipError, createZippedLogError } from "../download-error.ts";
import type { Replay } from "../replay.ts";
import { createFailedReplay } from "../replay.ts";
import { replayRun, runWithZip } from "../replay-path.ts";
import { replaySession } from "../sessions/replay-session.ts";
import type { Zip } from "../zip/zip.ts";
import type { Audit } from "./aggregate.ts";
import { aggregateRuns } from "./aggregate.ts";
import type { AuditedRun } from "./audited-run.ts";
import { toAuditedRun } from "./audited-run.ts";
import type { AuditInputs } from "./find-inputs.ts";
import { findInputs } from "./find-inputs.ts";
import type { ProgressBar } from "./progress.ts";
import type { RunInfo } from "./run-info.ts";
import { readRunInfo, toSessionInfo } from "./run-info.ts";

interface AuditSettings {
  /** The default is each run's recorded verdict, or else its own policy. */
  readonly policy: Policy | undefined;
  readonly baseline: Policy | undefined;
  readonly startProgress: ((total?: number) => ProgressBar) | undefined;
}

interface IterationOptions {
  /** See `ReplayRunOptions`. */
  readonly readsOnlyReport?: boolean;
  /** Called after each location. */
  readonly onProgress?: () => void;
}

/** `replays` has one element for each policy. */
type RunVisitor = (path: string, info: RunInfo, replays: readonly Replay[]) => void;

/** Returns every run and zip below `patterns`, and appends the path of each link to `skippedLinks`. */
export async function findRuns(patterns: readonly string[], skippedLinks: string[]): Promise<readonly RunLocation[]> {
  return [...(await findInputs(patterns, skippedLinks)).locations];
}

export async function auditRuns(
  inputs: AuditInputs,
  { policy, baseline, startProgress }: AuditSettings,
): Promise<Audit> {
  const policies = baseline ? [policy, baseline] : [policy];
  const runs: AuditedRun[] = [];
  const addRun: RunVisitor = (path, info, [replay, baselineReplay]) => {
    if (replay) runs.push(toAuditedRun(path, info, replay, baselineReplay));
  };

  const runProgress = startProgress?.();
  await forEachRun(inputs.locations, policies, addRun, {
    readsOnlyReport: true,
    onProgress: () => runProgress?.increment(),
  });
  const sessions = await inputs.findSessions();
  runProgress?.stop();

  const sessionProgress = startProgress?.(sessions.length);
  for (const session of sessions) {
    addRun(
      session.path,
      toSessionInfo(session),
      await replaySession(session, policies, { omitsSummaryVerdicts: true }),
    );
    sessionProgress?.increment();
  }
  sessionProgress?.stop();
  return aggregateRuns(runs);
}

/** Replays one run at a time, to bound memory. A run that cannot be read is visited with `error` verdicts. */
export async function forEachRun(
  locations: Iterable<RunLocation>,
  policies: readonly (Policy | undefined)[],
  visit: RunVisitor,
  { readsOnlyReport, onProgress }: IterationOptions = {},
): Promise<void> {
  const visitFailure = (path: string, thrown: unknown): void => {
    const replays = policies.map((policy) => createFailedReplay(thrown, policy));
    visit(path, readRunInfo(undefined), replays);
  };
  const visitRun = async (run: Directory, zip?: Zip): Promise<void> => {
    visit(run.path, readRunInfo(run), await replayRun(run, policies, { zip, readsOnlyReport }));
  };
  const visitZip = async (zip: Zip): Promise<void> => {
    const others: OtherInputs = { logPaths: [], skippedLinks: [] };
    const nestedLocations = [...discoverRuns(zip.top, others)];
    for (const path of others.logPaths) visitFailure(path, createZippedLogError(path));
    const hasInput = nestedLocations.length + others.logPaths.length > 0;
    for (const nested of hasInput ? nestedLocations : [zip.top]) {
      if (typeof nested === "string") visitFailure(nested, createZipError(nested, "it is inside another zip"));
      else await visitRun(nested, zip);
    }
  };

  for (const location of locations) {
    try {
      await (typeof location === "string" ? runWithZip(location, visitZip) : visitRun(location));
    } catch (thrown) {
      visitFailure(getLocationPath(location), thrown);
    }
    onProgress?.();
  }
}
