// The report directory is in the agent's scratch space. Each function appends to `alerts` if a write fails.
import { linkSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DiskDirectory } from "../base/disk.ts";
import { captureErrorMessage } from "../base/errors.ts";
import { hasEntry, makeDirectory, moveToBackup, removeFile, removeLinks, writeAtomically } from "../base/write.ts";
import type { Task } from "../presets/tasks/evidence-status.ts";
import { FILES, UPLOADED } from "../run/file-names.ts";
import type { QueueFile } from "../run/queue-file.ts";
import type { GatePaths } from "./gate-paths.ts";
import { hasQueueChanged } from "./saved-queue.ts";
import { writeTaskFiles } from "./task-files.ts";

interface ReportFile {
  readonly name: string;
  readonly serializeContent: () => string;
}

/** The upload step that earlier releases of `init` wrote lists these directories too. */
const UPLOADED_DIRECTORIES = [FILES.commentMemory, FILES.tasks];

/** An upload follows links and recurses into directories, so either one at an uploaded path would publish other files. */
export function sanitizeUploadPaths({ reportDirectory, root }: GatePaths, alerts: string[]): void {
  const cause = captureErrorMessage(() => {
    const directory = new DiskDirectory(makeDirectory(reportDirectory, root));
    for (const name of [...UPLOADED, ...UPLOADED_DIRECTORIES]) removeLinks(directory, name);
    for (const name of UPLOADED)
      if (directory.entries.get(name) === "directory") moveToBackup(join(directory.path, name));
  });
  if (cause) alerts.push(`Links or directories at the uploaded paths in ${reportDirectory} may remain: ${cause}.`);
}

/**
 * Returns the file's path, unless the write failed. A check that lets its queue post passes it as `postingQueue`, and
 * then never replaces the file of a concurrent check that withheld that queue.
 */
export function writeReportFile(
  { reportDirectory, root }: GatePaths,
  { name, serializeContent }: ReportFile,
  postingQueue: QueueFile | undefined,
  alerts: string[],
): string | undefined {
  const path = join(reportDirectory, name);
  const cause = captureErrorMessage(() => {
    makeDirectory(reportDirectory, root);
    if (postingQueue) return writeUnlessQueueChanged(path, serializeContent, postingQueue);
    // If the write fails, an existing file must not be mistaken for this check's.
    removeFile(path);
    writeAtomically(path, serializeContent());
  });
  if (cause) alerts.push(`${path} could not be written: ${cause}.`);
  return cause ? undefined : path;
}

/**
 * A blocking check strips the queue before it writes `path`. So a file that is renamed here while the queue is unchanged
 * is not that check's, and one that it writes later makes the exclusive write fail or replaces the written file.
 */
function writeUnlessQueueChanged(path: string, serializeContent: () => string, queueFile: QueueFile): void {
  if (hasEntry(path)) {
    const previousPath = `${path}.${process.pid}.tmp`;
    renameSync(path, previousPath);
    const hasChanged = hasQueueChanged(queueFile);
    // A link, unlike a rename, does not replace a newer file.
    if (hasChanged) captureErrorMessage(() => linkSync(previousPath, path));
    removeFile(previousPath);
    if (hasChanged) return;
  }
  const content = serializeContent();
  try {
    writeFileSync(path, content, { flag: "wx" });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return;
    // A full disk leaves a truncated file.
    removeFile(path);
    throw error;
  }
}

/** Returns the paths of the written files. */
export function writeTaskEvidence(
  { reportDirectory, root }: GatePaths,
  tasks: readonly Task[],
  alerts: string[],
): string[] {
  const directory = join(reportDirectory, FILES.tasks);
  let writtenPaths: string[] = [];
  const cause = captureErrorMessage(() => {
    writtenPaths = writeTaskFiles(makeDirectory(directory, root), tasks);
  });
  if (cause) alerts.push(`The task evidence in ${directory} could not be written: ${cause}.`);
  return writtenPaths;
}
