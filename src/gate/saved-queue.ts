// The saved queue is the only copy of a withheld run's original queue, and checks may overlap. So no function here
// overwrites a saved queue, and one is deleted only while the queue or another saved queue has the same bytes.
import { linkSync, lstatSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { deduplicate } from "../base/collections.ts";
import { DiskDirectory, readRegularFile } from "../base/disk.ts";
import { captureErrorMessage } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ReadResult } from "../base/read-result.ts";
import { getPresentValue, isNonRegularFile } from "../base/read-result.ts";
import { linkAtomically, makeDirectory, removeFile, writeAtomically } from "../base/write.ts";
import { FILES, getSpareSavedQueueName, SAVED_QUEUE_NAME } from "../run/file-names.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { readQueueFile } from "../run/queue-file.ts";
import type { GatePaths } from "./gate-paths.ts";

export type SaveResult =
  | { readonly state: "saved"; readonly path: string }
  | { readonly state: "failed"; readonly cause: string | undefined }
  | { readonly state: "skipped" };

/** Whether the file on disk differs from what was read into `queueFile`. */
export function hasQueueChanged({ path, bytes }: QueueFile): boolean {
  if (bytes.state === "present") return !hasContent(path, bytes);
  return readRegularFile(path, LIMITS.queueBytes).state !== bytes.state;
}

/** Yields every saved queue, under its default name or an alternate one. */
export function* readSavedQueues(paths: GatePaths): Generator<QueueFile> {
  for (const directory of listSaveDirectories(paths)) {
    const names = [...new DiskDirectory(directory).entries.keys()].filter((name) => SAVED_QUEUE_NAME.test(name));
    const defaultFirst = names.includes(FILES.savedQueue) ? deduplicate([FILES.savedQueue, ...names]) : names;
    for (const name of defaultFirst) yield readQueueFile(join(directory, name));
  }
}

/** Call it before the queue is replaced. */
export function saveOriginal(paths: GatePaths, { bytes }: QueueFile): SaveResult {
  // A link or a FIFO has no bytes of its own, and an upload would follow a link.
  if (isNonRegularFile(bytes)) return { state: "skipped" };
  const copyQueue = (path: string): void => {
    const isCopied = bytes.state === "present" && !captureErrorMessage(() => writeAtomically(path, bytes.value));
    if (!isCopied) linkAtomically(paths.queuePath, path);
  };
  const copied = saveAtFirstUsablePath(paths, bytes, copyQueue);
  // Renaming is the last resort, because it leaves no queue until the stripped one is written.
  return copied.state === "saved"
    ? copied
    : saveAtFirstUsablePath(paths, bytes, (path) => renameSync(paths.queuePath, path));
}

/** Call it after the queue is replaced. Until then, a concurrent pass may have removed the saved queue as a duplicate. */
export function verifySavedOriginal(paths: GatePaths, { bytes }: QueueFile, saveResult: SaveResult): SaveResult {
  if (bytes.state !== "present" || (saveResult.state === "saved" && hasContent(saveResult.path, bytes)))
    return saveResult;
  return saveAtFirstUsablePath(paths, bytes, (path) => writeAtomically(path, bytes.value));
}

/** Frees `path` after `passedQueue` passed. Returns the file's alternate path, if it remains there. */
export function clearSavedQueue(path: string, passedQueue: QueueFile): string | undefined {
  // The rename comes before the comparison: a check that strips the queue after it finds `path` free and saves again.
  const alternatePath = moveToAlternatePath(path);
  if (!alternatePath || !hasContent(alternatePath, passedQueue.bytes)) return alternatePath;
  // If a concurrent check stripped the queue, this is its original, which the upload step expects at `path`.
  if (hasQueueChanged(passedQueue) && captureErrorMessage(() => linkSync(alternatePath, path))) return alternatePath;
  removeFile(alternatePath);
  return undefined;
}

/** Returns the paths with the default name, in order of preference. */
export function listSavedQueuePaths(paths: GatePaths): string[] {
  const savedPaths = listSaveDirectories(paths).map((directory) => join(directory, FILES.savedQueue));
  return savedPaths.filter((path) => path !== paths.queuePath);
}

function listSaveDirectories({ reportDirectory, queuePath }: GatePaths): string[] {
  return deduplicate([reportDirectory, dirname(queuePath)]);
}

function saveAtFirstUsablePath(
  paths: GatePaths,
  bytes: ReadResult<Uint8Array>,
  save: (path: string) => void,
): SaveResult {
  let cause: string | undefined;
  for (const path of [...listSavedQueuePaths(paths), createAlternatePath(paths.queuePath)]) {
    cause = captureErrorMessage(() => {
      if (dirname(path) === paths.reportDirectory) makeDirectory(paths.reportDirectory, paths.root);
      if (hasContent(path, bytes)) return;
      moveToAlternatePath(path);
      save(path);
    });
    if (!cause) return { state: "saved", path };
  }
  return { state: "failed", cause };
}

/** Returns `undefined` if `path` does not exist or is a link, which has no content and is removed. */
function moveToAlternatePath(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isSymbolicLink()) {
    removeFile(path);
    return undefined;
  }
  const alternatePath = createAlternatePath(path);
  renameSync(path, alternatePath);
  return alternatePath;
}

/** The name is random, so that concurrent checks cannot choose the same one and a pass needs no `node:crypto`. */
function createAlternatePath(siblingPath: string): string {
  return join(dirname(siblingPath), getSpareSavedQueueName(Math.random().toString(16).slice(2, 14).padEnd(12, "0")));
}

function hasContent(path: string, expected: ReadResult<Uint8Array>): boolean {
  if (expected.state !== "present") return false;
  const actual = getPresentValue(readRegularFile(path, expected.value.length));
  return actual !== undefined && Buffer.compare(actual, expected.value) === 0;
}
