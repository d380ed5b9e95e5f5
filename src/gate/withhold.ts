// Enforcement: every change that a check makes to what gh-aw posts starts in this file.
import { dirname, join } from "node:path";
import { captureErrorMessage } from "../base/errors.ts";
import type { ReadResult } from "../base/read-result.ts";
import { ABSENT, toPresent } from "../base/read-result.ts";
import { makeDirectory, removeFile, writeAtomically } from "../base/write.ts";
import { FILES } from "../run/file-names.ts";
import type { Stamp } from "../run/queue.ts";
import { isStampAllowed } from "../run/queue.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { moveCommentMemory } from "./comment-memory.ts";
import type { GatePaths } from "./gate-paths.ts";
import { clearSavedQueue, listSavedQueuePaths, saveOriginal, verifySavedOriginal } from "./saved-queue.ts";
import { serializeStrippedQueue } from "./stripped-queue.ts";

export interface Enforcement {
  /** This check or an earlier one stripped or deleted the queue. */
  readonly isQueueStripped: boolean;
  /** The queue as this check left it. */
  readonly queueBytes: ReadResult<Uint8Array>;
  /** Set if this check saved the original. */
  readonly savedQueuePath?: string | undefined;
  readonly movedMemoryPaths: readonly string[];
  readonly notes: readonly string[];
  /** A message for each write that failed. */
  readonly alerts: readonly string[];
}

/** Returns the result of changing nothing. */
function skipEnforcement({ stamp, bytes }: QueueFile): Enforcement {
  return { isQueueStripped: stamp !== undefined, queueBytes: bytes, movedMemoryPaths: [], notes: [], alerts: [] };
}

/** Keeps a run from posting. Each step runs even if an earlier one failed. */
export function withholdRun(
  paths: GatePaths,
  queueFile: QueueFile,
  stamp: Stamp,
  runnerTemp: string | undefined,
): Enforcement {
  const alerts: string[] = [];
  let enforcement = skipEnforcement(queueFile);

  // A stamped queue is already stripped, and must not be saved as the original.
  if (!queueFile.stamp && queueFile.bytes.state !== "absent") {
    const unverified = saveOriginal(paths, queueFile);
    const replaced = replaceQueue(queueFile, () => serializeStrippedQueue(queueFile.queue, stamp, runnerTemp), alerts);
    const saveResult = verifySavedOriginal(paths, queueFile, unverified);
    if (saveResult.state === "failed") {
      alerts.push(
        `The original queue could not be saved: ${saveResult.cause}. ${FILES.rawQueue} has the agent's items.`,
      );
    }
    enforcement = {
      ...enforcement,
      ...replaced,
      savedQueuePath: saveResult.state === "saved" ? saveResult.path : undefined,
    };
  } else if (queueFile.stamp && !isStampAllowed(queueFile.stamp, stamp.keptTypes)) {
    const narrowedStamp = { ...queueFile.stamp, keptTypes: stamp.keptTypes };
    const serializeQueue = (): string => serializeStrippedQueue(queueFile.queue, narrowedStamp, undefined);
    enforcement = { ...enforcement, ...replaceQueue(queueFile, serializeQueue, alerts) };
  }
  const movedMemoryPaths = moveCommentMemory(paths, alerts);

  const sentinelPath = join(paths.root, FILES.sentinel);
  const cause = captureErrorMessage(() => writeAtomically(sentinelPath, `${stamp.outcome}\n`));
  if (cause) alerts.push(`The sentinel ${sentinelPath} could not be written: ${cause}.`);
  return { ...enforcement, movedMemoryPaths, alerts };
}

/** After a pass, frees the paths of the sentinel and the saved queue, where a stale file would indicate a block. */
export function clearStaleFiles(paths: GatePaths, passedQueue: QueueFile): Enforcement {
  const alerts: string[] = [];
  const sentinelPath = join(paths.root, FILES.sentinel);
  if (sentinelPath !== paths.queuePath) clearStalePath(sentinelPath, removeFile, alerts);
  const notes = clearSavedQueues(paths, passedQueue, alerts);
  return { ...skipEnforcement(passedQueue), notes, alerts };
}

/**
 * Lets `queueFile` post whatever the verdict. The upload step names the saved queue's path, so that path is freed,
 * unless a stamp shows that an earlier check saved the original there.
 */
export function releaseQueue(paths: GatePaths, queueFile: QueueFile, alerts: string[] = []): Enforcement {
  const notes = queueFile.stamp ? [] : clearSavedQueues(paths, queueFile, alerts);
  return { ...skipEnforcement(queueFile), notes, alerts };
}

/** Returns a note for each file that was renamed. */
function clearSavedQueues(paths: GatePaths, postingQueue: QueueFile, alerts: string[]): string[] {
  const notes: string[] = [];
  const clearCopy = (path: string): void => {
    const alternatePath = clearSavedQueue(path, postingQueue);
    if (alternatePath) notes.push(`${path} is not a copy of this queue, so it was renamed to ${alternatePath}.`);
  };
  // If this fails, the report directory may be a link, which must not be followed.
  const canUseReportDirectory = !captureErrorMessage(() => makeDirectory(paths.reportDirectory, paths.root));
  for (const path of listSavedQueuePaths(paths)) {
    if (dirname(path) !== paths.reportDirectory || canUseReportDirectory) clearStalePath(path, clearCopy, alerts);
  }
  return notes;
}

function clearStalePath(path: string, clear: (path: string) => void, alerts: string[]): void {
  const cause = captureErrorMessage(() => clear(path));
  if (cause) alerts.push(`The stale file ${path} could not be removed: ${cause}.`);
}

function replaceQueue(
  { path, bytes }: QueueFile,
  serializeQueue: () => string,
  alerts: string[],
): Pick<Enforcement, "isQueueStripped" | "queueBytes"> {
  let strippedBytes = new Uint8Array();
  const replaceCause = captureErrorMessage(() => {
    strippedBytes = Buffer.from(serializeQueue());
    writeAtomically(path, strippedBytes);
  });
  if (!replaceCause) return { isQueueStripped: true, queueBytes: toPresent(strippedBytes) };

  const deleteCause = captureErrorMessage(() => removeFile(path));
  if (!deleteCause) {
    alerts.push(`The queue ${path} could not be replaced (${replaceCause}), so it was deleted.`);
    return { isQueueStripped: true, queueBytes: ABSENT };
  }
  alerts.push(
    `The queue ${path} could be neither replaced nor deleted (${deleteCause}), so it may still post. Cancel the run.`,
  );
  return { isQueueStripped: false, queueBytes: bytes };
}
