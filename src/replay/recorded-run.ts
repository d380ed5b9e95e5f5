import type { Directory } from "../base/directory.ts";
import { formatList } from "../base/message-format.ts";
import type { RecordedVerdict } from "../report/recorded-verdict.ts";
import { readRecordedVerdict } from "../report/recorded-verdict.ts";
import { FILES } from "../run/file-names.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { computeQueueSha256, readQueueFileBelow } from "../run/queue-file.ts";
import { DownloadError } from "./download-error.ts";
import { findQueueDirectories, walkRunDirectories } from "./layout.ts";

/** The queue and the recorded verdict of a downloaded run. An audit reads nothing else if the run has a report. */
export interface RecordedRun {
  readonly directory: Directory;
  readonly queueDirectories: readonly Directory[];
  /** The queue as it was uploaded, which may be stripped. */
  readonly uploadedQueue: QueueFile;
  readonly recorded: RecordedVerdict | undefined;
  /** The directory of `recorded.report`. */
  readonly reportDirectory: Directory | undefined;
}

/** Throws a `DownloadError` if `directory` has no queue, or has queues that differ. */
export function readRecordedRun(directory: Directory): RecordedRun {
  const queueDirectories = findQueueDirectories(directory);
  const uploadedQueue = readUniqueQueue(directory, queueDirectories);
  return { directory, queueDirectories, uploadedQueue, ...findRecordedVerdict(directory, uploadedQueue) };
}

/** Returns the verdict of a check that ended in `error`, which it also records if the run has no queue. */
export function findRecordedError(run: Directory): RecordedVerdict | undefined {
  const { recorded } = findRecordedVerdict(run, undefined);
  return recorded?.outcome === "error" ? recorded : undefined;
}

function readUniqueQueue(run: Directory, queueDirectories: readonly Directory[]): QueueFile {
  const queues = queueDirectories.map((directory) => readQueueFileBelow(directory, FILES.queue));
  const [first, ...others] = queues;
  if (!first) {
    const cause = run.listError
      ? `cannot be listed: ${run.listError}`
      : `has only: ${formatList([...run.entries.keys()]) || "nothing"}`;
    const message = `No ${FILES.queue} was found: ${run.path} ${cause}. Download the run's agent artifact.`;
    throw new DownloadError("no queue was found", message);
  }
  if (others.some((other) => computeQueueSha256(other) !== computeQueueSha256(first))) {
    const paths = queues.map(({ path }) => path).join(" and ");
    const message = `The queues ${paths} differ. Keep the artifacts of only one run attempt in a directory.`;
    throw new DownloadError("its queues differ", message);
  }
  return first;
}

/** The report directory can be uploaded under any name, and a download can also have that of another run attempt. */
function findRecordedVerdict(
  run: Directory,
  uploadedQueue: QueueFile | undefined,
): Pick<RecordedRun, "recorded" | "reportDirectory"> {
  let fallback: RecordedVerdict | undefined;
  for (const directory of walkRunDirectories(run)) {
    if (!directory.entries.has(FILES.report)) continue;
    const recorded = readRecordedVerdict(directory, uploadedQueue);
    if (recorded?.report) return { recorded, reportDirectory: directory };
    fallback ??= recorded;
  }
  return { recorded: fallback ?? readRecordedVerdict(undefined, uploadedQueue), reportDirectory: undefined };
}
