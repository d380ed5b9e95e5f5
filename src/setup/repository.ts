import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Returns the root of the repository that has `file`, or else the file's directory. */
export function getRepositoryRoot(file: string): string {
  return findRepositoryRoot(file) ?? dirname(file);
}

/** Returns the nearest ancestor of `file` that has `.git`, or whose `.github` has `file`. It is relative if `file` is. */
export function findRepositoryRoot(file: string): string | undefined {
  for (let directory = dirname(file); ; directory = join(directory, "..")) {
    // This test is first, because an organization's shared repository is named `.github`.
    if (existsSync(join(directory, ".git"))) return directory;
    const name = basename(resolve(directory));
    if (name === ".github") return join(directory, "..");
    if (name === "") return undefined;
  }
}
