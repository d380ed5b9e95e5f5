import { join } from "node:path";
import { computeFnv1a, computeSha256, decodeText } from "../base/bytes.ts";
import type { Directory } from "../base/directory.ts";
import { readFileBelow } from "../base/directory.ts";
import { readRegularFile } from "../base/disk.ts";
import { LIMITS } from "../base/limits.ts";
import type { ReadResult } from "../base/read-result.ts";
import { describeReadFailure, getPresentValue, mapResult } from "../base/read-result.ts";
import type { Queue, Stamp } from "./queue.ts";
import { parseQueue, parseStamp } from "./queue.ts";

export interface QueueFile {
  readonly path: string;
  readonly bytes: ReadResult<Uint8Array>;
  /** In bytes, or `undefined` if it could not be read. */
  readonly size: number | undefined;
  readonly queue: Queue | undefined;
  /** Why `queue` is `undefined`, as a sentence. */
  readonly errorMessage: string | undefined;
  readonly stamp: Stamp | undefined;
}

export function readQueueFile(path: string): QueueFile {
  return toQueueFile(path, readRegularFile(path, LIMITS.queueBytes));
}

export function readQueueFileBelow(directory: Directory, name: string): QueueFile {
  return toQueueFile(join(directory.path, name), readFileBelow(directory, name, LIMITS.queueBytes));
}

function toQueueFile(path: string, bytes: ReadResult<Uint8Array>): QueueFile {
  const parsed = mapResult(decodeText(bytes), parseQueue);
  const queue = getPresentValue(parsed);
  return {
    path,
    bytes,
    size: getPresentValue(bytes)?.length,
    queue,
    errorMessage: parsed.state === "present" ? undefined : `The queue ${path} ${describeReadFailure(parsed)}.`,
    stamp: queue && parseStamp(queue),
  };
}

export function computeQueueSha256({ bytes }: QueueFile): string | null {
  return bytes.state === "present" ? computeSha256(bytes.value) : null;
}

/** Identifies the queue that a report is for. SHA-256 would make every passing check load `node:crypto`. */
export function computeQueueDigest(bytes: ReadResult<Uint8Array>): string | undefined {
  return bytes.state === "present" ? `fnv1a32:${computeFnv1a(bytes.value)}:${bytes.value.length}` : undefined;
}

/** A saved queue belongs to a run only when its digest is in the stamp. */
export function findOriginalQueue(stamp: Stamp, candidates: Iterable<QueueFile>): QueueFile | undefined {
  if (stamp.originalSha256 === null) return undefined;
  for (const candidate of candidates) {
    if (computeQueueSha256(candidate) === stamp.originalSha256) return candidate;
  }
  return undefined;
}
