import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { sortNaturally } from "../base/collections.ts";
import type { Directory } from "../base/directory.ts";
import { DiskDirectory } from "../base/disk.ts";
import type { EntryKind } from "../base/read-result.ts";
import { DownloadError } from "./download-error.ts";
import {
  isDownloadWithoutQueue,
  isLogArtifactName,
  isPartOfRun,
  isRunDirectory,
  SESSION_LOG_NAME,
  ZIP_EXTENSION,
} from "./layout.ts";

const ZIP_SIGNATURE = "PK";

/** A run's directory, or the path of a zip that may contain any number of runs. */
export type RunLocation = Directory | string;

/** The files that a search finds besides runs. */
export interface OtherInputs {
  /** The files that may be session logs. Those of a downloaded run are not among them. */
  readonly logPaths: string[];
  readonly skippedLinks: string[];
}

export function getLocationPath(location: RunLocation): string {
  return typeof location === "string" ? location : location.path;
}

/** Opens a path that the user named. It returns `undefined` for a file that is not a zip, and so may be a log. */
export function openLocation(path: string): RunLocation | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return new DiskDirectory(path);
  if (stats?.isFile()) return ZIP_EXTENSION.test(path) || hasZipSignature(path) ? path : undefined;
  const cause = stats ? "is neither a directory nor a regular file" : "does not exist";
  const remedy = "Pass a session's log, or download a run first, with `gh run download RUN_ID --dir DIR`.";
  throw new DownloadError("the path is invalid", `${path} ${cause}. ${remedy}`);
}

/** An unreadable file has no signature, and reading it as a log reports the cause. */
function hasZipSignature(path: string): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const head = Buffer.alloc(ZIP_SIGNATURE.length);
    readSync(descriptor, head);
    return head.toString() === ZIP_SIGNATURE;
  } catch {
    return false;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Yields the runs and zips at or below `directory`, and adds to `others` as it goes. It frees each listing when it has
 * passed it, so that an audit holds those of one run at a time.
 */
export function discoverRuns(
  directory: Directory,
  others: OtherInputs = { logPaths: [], skippedLinks: [] },
): Iterable<RunLocation> {
  return walkInputs(directory, others, false);
}

function* walkInputs(directory: Directory, others: OtherInputs, isInDownload: boolean): Generator<RunLocation> {
  // A directory that cannot be listed may be a run, so it must be reported.
  const isRun =
    directory.listError !== undefined ||
    isRunDirectory(directory) ||
    (!isInDownload && isDownloadWithoutQueue(directory));
  if (isRun) yield directory;
  const acceptsLogs = !isInDownload && !isRun;
  const { entries, path } = directory;
  const isCandidate = (name: string, kind: EntryKind): boolean =>
    kind === "file" ? ZIP_EXTENSION.test(name) || (acceptsLogs && SESSION_LOG_NAME.test(name)) : true;
  const names: string[] = [];
  for (const [name, kind] of entries) if (isCandidate(name, kind) && !(isRun && isPartOfRun(name))) names.push(name);

  for (const name of names.length > 1 ? sortNaturally(names) : names) {
    const child = directory.getChild(name);
    const kind = entries.get(name);
    if (child) yield* walkInputs(child, others, !acceptsLogs || isLogArtifactName(name));
    else if (kind === "link") others.skippedLinks.push(join(path, name));
    else if (kind === "file" && ZIP_EXTENSION.test(name)) yield join(path, name);
    else if (kind === "file") others.logPaths.push(join(path, name));
  }
  directory.release();
}
