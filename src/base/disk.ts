import { closeSync, constants, type Dirent, fstatSync, openSync, readdirSync, readSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { decodeTextStrictly } from "./bytes.ts";
import { getOrCreate } from "./collections.ts";
import type { Directory } from "./directory.ts";
import { describeCause, getErrorCode, UserError } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { resolveLinks } from "./paths.ts";
import type { EntryKind, ReadResult } from "./read-result.ts";
import { ABSENT, describeReadFailure, toDamaged, toPresent } from "./read-result.ts";

/** Never follow a link, and never block on a FIFO. */
export const SAFE_OPEN_FLAGS = constants.O_NOFOLLOW | constants.O_NONBLOCK;
const CHUNK_BYTES = 256 * 1024;

export function readRegularFile(path: string, maxBytes: number): ReadResult<Uint8Array> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | SAFE_OPEN_FLAGS);
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return toDamaged({ kind: "not-regular-file", entryKind: getEntryKind(stats) });
    if (stats.size > maxBytes) return toDamaged({ kind: "too-large", maxBytes });
    const bytes = Buffer.allocUnsafe(stats.size);
    return toPresent(bytes.subarray(0, readSync(descriptor, bytes)));
  } catch (error) {
    if (isNotFoundError(error)) return ABSENT;
    if (getErrorCode(error) === "ELOOP") return toDamaged({ kind: "not-regular-file", entryKind: "link" });
    return toDamaged({ kind: "read-failed", cause: describeCause(error) });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function* streamRegularFile(path: string): Generator<Uint8Array> {
  const descriptor = openSync(path, constants.O_RDONLY | SAFE_OPEN_FLAGS);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error(`it is a ${getEntryKind(stats)}, not a regular file`);
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, stats.size));
    for (let length = readSync(descriptor, chunk); length > 0; length = readSync(descriptor, chunk)) {
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Reads a file that the user named, so it may be a link. Throws a `UserError` that calls the file `fileKind`. */
export function readSettingsFile(path: string, fileKind: string, advice: string): string {
  const text = decodeTextStrictly(readRegularFile(resolveLinks(path), LIMITS.settingsBytes));
  if (text.state === "present") return text.value;
  const hasInvalidEncoding = text.state === "damaged" && text.error.kind === "invalid-encoding";
  const remedy = hasInvalidEncoding ? "Save it as UTF-8." : advice;
  throw new UserError(`The ${fileKind} ${path} ${describeReadFailure(text)}. ${remedy}`);
}

type Listing = Pick<Directory, "entries" | "listError">;

export class DiskDirectory implements Directory {
  readonly path: string;
  #listing: Listing | undefined;
  readonly #children = new Map<string, DiskDirectory>();

  constructor(path: string) {
    this.path = path;
  }

  get entries(): ReadonlyMap<string, EntryKind> {
    return this.#getListing().entries;
  }

  get listError(): string | undefined {
    return this.#getListing().listError;
  }

  getChild(name: string): Directory | undefined {
    if (this.entries.get(name) !== "directory") return undefined;
    return getOrCreate(this.#children, name, () => new DiskDirectory(this.#joinPath(name)));
  }

  read(name: string, maxBytes: number): ReadResult<Uint8Array> {
    return readRegularFile(this.#joinPath(name), maxBytes);
  }

  stream(name: string): Iterable<Uint8Array> {
    return streamRegularFile(this.#joinPath(name));
  }

  release(): void {
    this.#listing = undefined;
    this.#children.clear();
  }

  #joinPath(name: string): string {
    return this.path.endsWith(sep) ? this.path + name : this.path + sep + name;
  }

  #getListing(): Listing {
    if (this.#listing) return this.#listing;
    const entries = new Map<string, EntryKind>();
    let listError: string | undefined;
    try {
      for (const entry of readdirSync(this.path, { withFileTypes: true })) entries.set(entry.name, getEntryKind(entry));
    } catch (error) {
      if (!isNotFoundError(error)) listError = describeCause(error);
    }
    this.#listing = { entries, listError };
    return this.#listing;
  }
}

function getEntryKind(entry: Dirent | Stats): EntryKind {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "directory";
  return entry.isSymbolicLink() ? "link" : "special file";
}

function isNotFoundError(error: unknown): boolean {
  return getErrorCode(error) === "ENOENT" || getErrorCode(error) === "ENOTDIR";
}
