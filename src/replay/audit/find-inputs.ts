import { existsSync } from "node:fs";
import { resolveLinks } from "../../base/paths.ts";
import type { OtherInputs, RunLocation } from "../discover.ts";
import { discoverRuns, getLocationPath, openLocation } from "../discover.ts";
import type { SessionLocation } from "../sessions/session-index.ts";
import { groupSessionLogs, listSessionPaths } from "../sessions/session-index.ts";

export interface AuditInputs {
  /** Searches as it is iterated, which can be done once. */
  readonly locations: Iterable<RunLocation>;
  /** Call it after iterating `locations`. */
  findSessions(): Promise<SessionLocation[]>;
}

/** Finds every run, zip and session below `patterns`, and appends the path of each link to `skippedLinks`. */
export async function findInputs(patterns: readonly string[], skippedLinks: string[]): Promise<AuditInputs> {
  const paths = (await Promise.all(patterns.map(expandPattern))).flat();
  const others: OtherInputs = { logPaths: [], skippedLinks };
  const tops: RunLocation[] = [];
  for (const path of paths) {
    const top = openLocation(path);
    if (top) tops.push(top);
    else others.logPaths.push(...(await listSessionPaths(path)));
  }
  function* walkRuns(): Generator<RunLocation> {
    for (const top of tops) yield* typeof top === "string" ? [top] : discoverRuns(top, others);
  }
  // One path cannot reach a file twice, because links are not followed.
  const removeRepeats = <T extends RunLocation>(locations: Iterable<T>): Iterable<T> =>
    paths.length === 1 ? locations : deduplicateByRealPath(locations);
  return { locations: removeRepeats(walkRuns()), findSessions: () => groupSessionLogs(removeRepeats(others.logPaths)) };
}

/** Thousands of paths exceed the size limit of a command line, so a quoted pattern is expanded here. */
async function expandPattern(pattern: string): Promise<string[]> {
  const paths = existsSync(pattern) ? [] : (await import("./glob.ts")).matchRunPaths(pattern);
  return paths.length > 0 ? paths : [pattern];
}

function* deduplicateByRealPath<T extends RunLocation>(locations: Iterable<T>): Generator<T> {
  const realPaths = new Set<string>();
  for (const location of locations) {
    const realPath = resolveLinks(getLocationPath(location));
    if (!realPaths.has(realPath)) yield location;
    realPaths.add(realPath);
  }
}
