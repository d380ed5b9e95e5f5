import type { Directory } from "../base/directory.ts";
import { describeCause } from "../base/errors.ts";
import { formatList } from "../base/message-format.ts";
import type { Policy } from "../policy/policy.ts";
import type { OtherInputs, RunLocation } from "./discover.ts";
import { discoverRuns, getLocationPath, openLocation } from "./discover.ts";
import type { Download } from "./download.ts";
import { openDownload } from "./download.ts";
import { createZipError, DownloadError } from "./download-error.ts";
import { findQueueDirectories } from "./layout.ts";
import { findRecordedError, readRecordedRun } from "./recorded-run.ts";
import type { Replay } from "./replay.ts";
import { createFailedReplay, replayDownload, restoreReport } from "./replay.ts";
import { replaySession } from "./sessions/replay-session.ts";
import { groupSessionLogs, listSessionPaths } from "./sessions/session-index.ts";
import type { Zip } from "./zip/zip.ts";

export interface ReplayRunOptions {
  /** The zip that contains the run. */
  readonly zip?: Zip | undefined;
  /** Do not verify a complete report against its inputs. The replay then has no timeline and no `download`. */
  readonly readsOnlyReport?: boolean | undefined;
}

/** Replays the single run or session at `path`. It never throws. */
export async function replayPath(path: string, policy: Policy | undefined): Promise<Replay> {
  try {
    const location = openLocation(path);
    return await (location ? replayLocation(location, policy) : replayLogs(path, await listSessionPaths(path), policy));
  } catch (thrown) {
    return createFailedReplay(thrown, policy);
  }
}

async function replayLocation(location: RunLocation, policy: Policy | undefined, zip?: Zip): Promise<Replay> {
  if (typeof location === "string") return runWithZip(location, (opened) => replayLocation(opened.top, policy, opened));
  const others: OtherInputs = { logPaths: [], skippedLinks: [] };
  const runs = findQueueDirectories(location).length > 0 ? [location] : [...discoverRuns(location, others)];
  if (!zip && runs.length === 0 && others.logPaths.length > 0)
    return replayLogs(location.path, others.logPaths, policy);
  const run = findSingleRun(location, runs, zip !== undefined);
  if (typeof run === "string") return replayLocation(run, policy);
  const [replay] = await replayRun(run, [policy], { zip });
  return replay as Replay;
}

async function replayLogs(path: string, logPaths: readonly string[], policy: Policy | undefined): Promise<Replay> {
  const sessions = await groupSessionLogs(logPaths);
  const knownSessions = sessions.filter(({ head }) => head.engineId !== undefined);
  const session = knownSessions[0] ?? sessions[0];
  if (session && knownSessions.length <= 1) return (await replaySession(session, [policy]))[0] as Replay;
  const cause = `${path} contains several sessions: ${formatList(
    knownSessions.map((known) => known.path),
    3,
  )}.`;
  throw new DownloadError("it contains several runs", `${cause} Pass one of them, or use \`dispatch-gate audit\`.`);
}

/** `directory` may also be an ancestor of the run, as it is if a user zips a run's directory. */
function findSingleRun(directory: Directory, runs: readonly RunLocation[], isInZip: boolean): RunLocation {
  const locations = runs.filter((location) => !isInZip || typeof location !== "string");
  if (locations.length <= 1) return locations[0] ?? directory;
  const cause = `${directory.path} contains several runs or zips: ${formatList(locations.map(getLocationPath), 3)}.`;
  const remedy = "Pass one of them, unpack the zips of one run into one directory, or use `dispatch-gate audit`.";
  throw new DownloadError("it contains several runs", `${cause} ${remedy}`);
}

/** Returns one replay for each of `policies`, in which `undefined` means the run's own policy. It never throws. */
export async function replayRun(
  directory: Directory,
  policies: readonly (Policy | undefined)[],
  { zip, readsOnlyReport }: ReplayRunOptions,
): Promise<Replay[]> {
  const failReplays = (thrown: unknown): Replay[] => policies.map((policy) => createFailedReplay(thrown, policy));
  let replays: Replay[] = [];
  try {
    const run = readRecordedRun(directory);
    const { recorded } = run;
    let download: Download | undefined;
    for (const policy of policies) {
      if (readsOnlyReport && recorded?.report && !recorded.lacksRequiredRoles && !policy) {
        replays.push(restoreReport(recorded, recorded.report));
      } else {
        download ??= openDownload(run);
        replays.push(await replayDownload(download, policy));
      }
    }
  } catch (thrown) {
    const recorded = findRecordedError(directory);
    replays = failReplays(thrown).map((replay) => ({ ...replay, recorded }));
  }
  // A corrupt zip entry reads as a damaged input, which must not count as a violation by the run.
  const zipError = zip?.takeRunError();
  return zip && zipError ? failReplays(createZipError(zip.top.path, zipError)) : replays;
}

/** Opens the zip at `path` for the duration of `use`. Throws a `DownloadError` if it cannot be opened. */
export async function runWithZip<T>(path: string, use: (zip: Zip) => Promise<T>): Promise<T> {
  const { Zip } = await import("./zip/zip.ts");
  const zip = await Zip.open(path).catch((error: unknown) => {
    throw createZipError(path, describeCause(error));
  });
  try {
    return await use(zip);
  } finally {
    zip.close();
  }
}
