import { basename } from "node:path";
import type { EntryKind, ReadError, ReadResult } from "./read-result.ts";
import { ABSENT, mapResult, toDamaged, toPresent } from "./read-result.ts";

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** A directory on disk or in a zip. Only the names in `entries` can be opened, so no path leads out of it. */
export interface Directory {
  readonly path: string;
  readonly entries: ReadonlyMap<string, EntryKind>;
  /** The cause, if the directory cannot be listed. */
  readonly listError: string | undefined;
  getChild(name: string): Directory | undefined;
  /** Reads an entry whose kind is `file`. */
  read(name: string, maxBytes: number): ReadResult<Uint8Array>;
  /** Streams an entry whose kind is `file`. A chunk is valid only until the next one is requested. */
  stream(name: string): Chunks;
  /** Frees the cached listings. */
  release(): void;
}

export function findDescendant(baseDirectory: Directory | undefined, path: string): Directory | undefined {
  return splitPath(path).reduce((parent, name) => parent?.getChild(name), baseDirectory);
}

/** Like `findDescendant`, but a link or an unlistable directory in `path` is an error and not an absence. */
export function openDirectory(baseDirectory: Directory | undefined, path: string): ReadResult<Directory> {
  const reject = (name: string, error: ReadError): ReadResult<Directory> =>
    toDamaged({ kind: "unreadable-directory", path: `${name}/`, cause: toDamaged(error) });
  let directory = baseDirectory;
  for (const name of splitPath(path)) {
    if (!directory || directory.listError) break;
    if (directory.entries.get(name) === "link") return reject(name, { kind: "link-in-path" });
    directory = directory.getChild(name);
  }
  if (directory?.listError)
    return reject(basename(directory.path), { kind: "list-failed", cause: directory.listError });
  return directory ? toPresent(directory) : ABSENT;
}

export function readFileBelow(
  baseDirectory: Directory | undefined,
  path: string,
  maxBytes: number,
): ReadResult<Uint8Array> {
  const slashIndex = path.lastIndexOf("/");
  const name = path.slice(slashIndex + 1);
  return mapResult(openDirectory(baseDirectory, path.slice(0, Math.max(slashIndex, 0))), (directory) => {
    const entryKind = directory.entries.get(name);
    if (!entryKind) return ABSENT;
    return entryKind === "file" ? directory.read(name, maxBytes) : toDamaged({ kind: "not-regular-file", entryKind });
  });
}

export function listChildren(parent: Directory, matchesName: (name: string) => boolean = () => true): Directory[] {
  const names: string[] = [];
  for (const [name, kind] of parent.entries) if (kind === "directory" && matchesName(name)) names.push(name);
  return names.sort().flatMap((name) => parent.getChild(name) ?? []);
}

/** Yields `baseDirectory` and its descendants, breadth first. */
export function* walkDirectories(
  baseDirectory: Directory,
  shouldEnter: (directory: Directory, name: string) => boolean = () => true,
): Generator<Directory> {
  const pending = [baseDirectory];
  for (const directory of pending) {
    yield directory;
    for (const child of listChildren(directory)) if (shouldEnter(child, basename(child.path))) pending.push(child);
  }
}

function splitPath(path: string): string[] {
  return path === "" ? [] : path.split("/");
}
