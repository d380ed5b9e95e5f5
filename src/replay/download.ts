import { join } from "node:path";
import { decodeText } from "../base/bytes.ts";
import { deduplicate } from "../base/collections.ts";
import type { Directory } from "../base/directory.ts";
import { readFileBelow } from "../base/directory.ts";
import { LIMITS } from "../base/limits.ts";
import { describeReadFailure, mapResult } from "../base/read-result.ts";
import { FILES, SAVED_QUEUE_NAME } from "../run/file-names.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { findOriginalQueue, readQueueFileBelow } from "../run/queue-file.ts";
import type { SavedInputs } from "../run/saved-inputs-codec.ts";
import { parseSavedInputs } from "../run/saved-inputs-parser.ts";
import { listLogArtifacts, walkRunDirectories } from "./layout.ts";
import type { RecordedRun } from "./recorded-run.ts";
import { Uploads } from "./uploads.ts";

/** A downloaded run with the inputs for an evaluation. */
export interface Download extends RecordedRun {
  /** The queue as the agent left it. It is `undefined` if the queue was stripped and the saved queue is not here. */
  readonly original: QueueFile | undefined;
  readonly savedInputs: SavedInputs | undefined;
  /** Set if the run has saved inputs that cannot be read. It names the file and the cause. */
  readonly savedInputsError: string | undefined;
  readonly uploads: Uploads;
}

type SavedInputsResult = Pick<Download, "savedInputs" | "savedInputsError">;

export function openDownload(run: RecordedRun): Download {
  const { directory, queueDirectories, uploadedQueue } = run;
  const { stamp } = uploadedQueue;
  const savedQueue = stamp && findOriginalQueue(stamp, readSavedQueues(directory));
  const savedInputsResult = findSavedInputs(run, (savedQueue ?? uploadedQueue).size);
  return {
    ...run,
    ...savedInputsResult,
    original: stamp ? savedQueue : findUnstampedOriginal(run, savedInputsResult),
    uploads: new Uploads(deduplicate([...queueDirectories, directory, ...listLogArtifacts(directory)])),
  };
}

/** The Khan/actions gate strips a queue without a stamp, and writes a saved queue but no saved inputs. */
function findUnstampedOriginal(run: RecordedRun, { savedInputs }: SavedInputsResult): QueueFile | undefined {
  const { directory, uploadedQueue, recorded } = run;
  const wasEvaluatedAsUploaded =
    recorded?.report !== undefined || (savedInputs && savedInputs.queueSize === uploadedQueue.size);
  if (uploadedQueue.queue?.hasPostingItems || wasEvaluatedAsUploaded) return uploadedQueue;
  const [savedQueue] = savedInputs ? [] : readSavedQueues(directory);
  return savedQueue ?? (recorded?.isWithheld ? undefined : uploadedQueue);
}

/** A download can have the saved inputs of several checks, so those for a queue of `queueSize` bytes are preferred. */
function findSavedInputs(run: RecordedRun, queueSize: number | undefined): SavedInputsResult {
  let savedForOtherQueue: SavedInputs | undefined;
  let savedInputsError: string | undefined;
  for (const directory of walkReportDirectoryFirst(run)) {
    if (!directory.entries.has(FILES.savedInputs)) continue;
    const bytes = readFileBelow(directory, FILES.savedInputs, LIMITS.savedInputsBytes);
    const parsed = mapResult(decodeText(bytes), parseSavedInputs);
    if (parsed.state === "damaged") {
      savedInputsError ??= `${join(directory.path, FILES.savedInputs)} ${describeReadFailure(parsed)}`;
    } else if (parsed.state === "present") {
      if (parsed.value.queueSize === queueSize) return { savedInputs: parsed.value, savedInputsError: undefined };
      savedForOtherQueue ??= parsed.value;
    }
  }
  return { savedInputs: savedInputsError ? undefined : savedForOtherQueue, savedInputsError };
}

function* walkReportDirectoryFirst({ directory, reportDirectory }: RecordedRun): Generator<Directory> {
  if (reportDirectory) yield reportDirectory;
  for (const other of walkRunDirectories(directory)) if (other !== reportDirectory) yield other;
}

function* readSavedQueues(run: Directory): Generator<QueueFile> {
  for (const directory of walkRunDirectories(run)) {
    for (const name of directory.entries.keys()) {
      if (SAVED_QUEUE_NAME.test(name)) yield readQueueFileBelow(directory, name);
    }
  }
}
