import { existsSync } from "node:fs";
import type { Directory } from "../base/directory.ts";
import { openDirectory } from "../base/directory.ts";
import { DiskDirectory } from "../base/disk.ts";
import { LIMITS } from "../base/limits.ts";
import { formatList } from "../base/message-format.ts";
import { getRelativeSegments } from "../base/paths.ts";
import type { Damaged, ReadFailure, ReadResult } from "../base/read-result.ts";
import { ABSENT, mapResult, toDamaged } from "../base/read-result.ts";
import { findLogs, findRunnerHomeLogs, listLogsAtPath } from "../transcript/log-discovery.ts";
import { parseLogs } from "../transcript/log-parser.ts";
import type { Transcript } from "../transcript/model.ts";
import { FILES } from "./file-names.ts";
import type { Queue } from "./queue.ts";
import type { Source } from "./source.ts";
import { getInputLabel } from "./source.ts";
import { listDirectory, readTextFile, readTextFileBelow } from "./text-files.ts";

export interface DiskSourceOptions {
  /** `undefined` for a run without a queue. */
  readonly root?: string | undefined;
  /** The default is `FILES.staging` below `root`, which need not exist. */
  readonly staging?: string | undefined;
  readonly ledger?: string | undefined;
  /** The default is the logs that gh-aw leaves below `root`. */
  readonly transcripts?: readonly string[] | undefined;
  /** The value of `$RUNNER_TEMP`. */
  readonly runnerTemp?: string | undefined;
  readonly runId?: string | undefined;
  readonly event?: string | undefined;
}

/** Returns the source of a run on disk. It parses the run's logs unless `transcript` is given. */
export async function createDiskSource(
  queue: Queue,
  options: DiskSourceOptions,
  transcript?: ReadResult<Transcript>,
): Promise<Source> {
  const root = options.root === undefined ? undefined : new DiskDirectory(options.root);
  const staging = openStagingDirectory(root, options);
  return {
    queue,
    runId: options.runId,
    event: options.event,
    transcript: transcript ?? (await readTranscript(root, options)),
    list: (path) => mapResult(staging, (directory) => listDirectory(directory, path)),
    read(name) {
      if (name.startsWith("root/")) return readTextFileBelow(root, getInputLabel(name));
      if (name === "ledger" && options.ledger) return readTextFile(options.ledger, LIMITS.stagedBytes);
      const path = name === "ledger" ? FILES.ledger : getInputLabel(name);
      return mapResult(staging, (directory) => readTextFileBelow(directory, path));
    },
  };
}

function openStagingDirectory(root: Directory | undefined, { staging }: DiskSourceOptions): ReadResult<Directory> {
  if (staging === undefined) return openDirectory(root, FILES.staging);
  // The agent can write below the root, so a link between the root and the staging directory is not followed.
  const segments = root && getRelativeSegments(root.path, staging);
  const opened = segments ? openDirectory(root, segments.join("/")) : openDirectory(new DiskDirectory(staging), "");
  const exists = opened.state === "damaged" || (opened.state === "present" && existsSync(`${staging}/`));
  return exists ? opened : rejectOption(`--staging ${staging}`, toDamaged({ kind: "not-a-directory" }));
}

/** If `paths` is given and has no usable log, the option is invalid: the run must not be evaluated as one without a log. */
async function readTranscript(
  root: Directory | undefined,
  { transcripts: paths, runnerTemp }: DiskSourceOptions,
): Promise<ReadResult<Transcript>> {
  if (!paths) return parseLogs(root ? [...findLogs(root), ...(runnerTemp ? findRunnerHomeLogs(runnerTemp) : [])] : []);
  const missingPath = paths.find((path) => !existsSync(path));
  if (missingPath) return rejectOption(`--transcript ${missingPath}`, ABSENT);
  const transcript = await parseLogs(paths.flatMap(listLogsAtPath));
  if (transcript.state === "present") return transcript;
  const cause = transcript.state === "absent" ? toDamaged({ kind: "no-log" }) : transcript;
  return rejectOption(`--transcript ${formatList(paths)}`, cause);
}

function rejectOption(option: string, cause: ReadFailure): Damaged {
  return toDamaged({ kind: "invalid-option", path: option, cause });
}
