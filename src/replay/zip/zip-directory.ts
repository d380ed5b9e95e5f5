import { constants } from "node:fs";
import type { Entry } from "yauzl";
import { getOrCreate } from "../../base/collections.ts";
import type { Chunks, Directory } from "../../base/directory.ts";
import { LIMITS } from "../../base/limits.ts";
import { quote } from "../../base/message-format.ts";
import type { EntryKind, ReadResult } from "../../base/read-result.ts";
import { ABSENT } from "../../base/read-result.ts";

interface EntryReader {
  read(maxBytes: number): ReadResult<Uint8Array>;
  stream(): Chunks;
}

/** Shared by the whole tree, because one long entry name can imply thousands of directories. */
interface DirectoryCounter {
  directoryCount: number;
}

/** A directory in the tree that the entry names of a zip describe. */
export class ZipDirectory implements Directory {
  readonly path: string;
  readonly entries = new Map<string, EntryKind>();
  readonly listError = undefined;
  readonly #children = new Map<string, ZipDirectory>();
  readonly #readers = new Map<string, EntryReader>();
  readonly #counter: DirectoryCounter;

  constructor(path: string, counter: DirectoryCounter) {
    this.path = path;
    this.#counter = counter;
  }

  addEntry({ fileName, externalFileAttributes }: Entry, reader: EntryReader): void {
    const segments = fileName.split("/").filter((segment) => segment !== "" && segment !== ".");
    const name = fileName.endsWith("/") ? undefined : segments.pop();
    const parent = segments.reduce<ZipDirectory>((above, segment) => above.#getOrCreateChild(segment, fileName), this);
    if (name === undefined) return;
    if (parent.entries.has(name)) throw createDuplicateNameError(fileName);
    const unixMode = externalFileAttributes >>> 16;
    parent.entries.set(name, (unixMode & constants.S_IFMT) === constants.S_IFLNK ? "link" : "file");
    parent.#readers.set(name, reader);
  }

  getChild(name: string): Directory | undefined {
    return this.#children.get(name);
  }

  read(name: string, maxBytes: number): ReadResult<Uint8Array> {
    return this.#readers.get(name)?.read(maxBytes) ?? ABSENT;
  }

  stream(name: string): Chunks {
    return this.#readers.get(name)?.stream() ?? [];
  }

  release(): void {
    // The listing cannot be read again, so it is kept.
  }

  #getOrCreateChild(name: string, fileName: string): ZipDirectory {
    return getOrCreate(this.#children, name, () => {
      if (this.entries.has(name)) throw createDuplicateNameError(fileName);
      this.#counter.directoryCount += 1;
      if (this.#counter.directoryCount > LIMITS.zipEntries) {
        throw new Error(`it has more than ${LIMITS.zipEntries} directories`);
      }
      this.entries.set(name, "directory");
      return new ZipDirectory(`${this.path}/${name}`, this.#counter);
    });
  }
}

function createDuplicateNameError(fileName: string): Error {
  return new Error(`the entry name ${quote(fileName)} is a duplicate`);
}
