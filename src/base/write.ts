import {
  closeSync,
  constants,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  unlinkSync,
  writeSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Directory } from "./directory.ts";
import { SAFE_OPEN_FLAGS } from "./disk.ts";
import { captureErrorMessage } from "./errors.ts";
import { getRelativeSegments } from "./paths.ts";

/** Readers see either the old file or the complete new one. A link at `path` is replaced, not followed. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  createAndRename(path, (temporaryPath) => {
    const descriptor = openSync(temporaryPath, "wx", mode);
    try {
      // A write that fills the disk returns a short count instead of throwing.
      if (writeSync(descriptor, bytes) < bytes.length) throw new Error("no space left on device");
    } finally {
      closeSync(descriptor);
    }
  });
}

/** Creates a hard link, which needs no space on a full disk and no time for a large file. */
export function linkAtomically(existingPath: string, path: string): void {
  createAndRename(path, (temporaryPath) => linkSync(existingPath, temporaryPath));
}

function createAndRename(path: string, create: (temporaryPath: string) => void): void {
  const temporaryPath = join(dirname(path), `.${basename(path)}.${Math.random().toString(36).slice(2)}.tmp`);
  try {
    create(temporaryPath);
    renameSync(temporaryPath, path);
  } finally {
    // A successful rename also keeps its source, if both paths are hard links to the same file.
    captureErrorMessage(() => removeFile(temporaryPath));
  }
}

/** Unlike `existsSync`, this is also true for a dangling link. */
export function hasEntry(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function removeFile(path: string): void {
  if (hasEntry(path)) unlinkSync(path);
}

/** Frees `path` without losing its content, by renaming it to `PATH.N.bak`. Returns the new path, if `path` existed. */
export function moveToBackup(path: string): string | undefined {
  if (!hasEntry(path)) return undefined;
  let number = 1;
  while (hasEntry(`${path}.${number}.bak`)) number += 1;
  renameSync(path, `${path}.${number}.bak`);
  return `${path}.${number}.bak`;
}

/** Creates the directory `path`. The agent may have put links between `untrustedBase` and it, so those are replaced. */
export function makeDirectory(path: string, untrustedBase: string): string {
  let ancestor = untrustedBase;
  for (const segment of getRelativeSegments(untrustedBase, path) ?? []) {
    ancestor = join(ancestor, segment);
    if (lstatSync(ancestor, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(ancestor);
  }
  if (!existsSync(path)) mkdirSync(path, { recursive: true });
  return path;
}

/** Appends with one system call, so that the lines of concurrent processes do not interleave. */
export function appendToRegularFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | SAFE_OPEN_FLAGS);
  try {
    writeSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}

/** Removes every link at or below the entry `name` of `directory`. */
export function removeLinks(directory: Directory, name: string): void {
  if (directory.entries.get(name) === "link") unlinkSync(join(directory.path, name));
  const child = directory.getChild(name);
  if (child) for (const childName of child.entries.keys()) removeLinks(child, childName);
}
