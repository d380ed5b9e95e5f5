import glob from "fast-glob";
import { sortNaturally } from "../../base/collections.ts";
import { SESSION_LOG_NAME, ZIP_EXTENSION } from "../layout.ts";

/** Returns the directories, links, zips and session logs that match `pattern`. */
export function matchRunPaths(pattern: string): string[] {
  const matches = glob.sync(pattern, {
    onlyFiles: false,
    followSymbolicLinks: false,
    objectMode: true,
    suppressErrors: true,
  });
  const runs = matches.filter(
    ({ dirent, name }) =>
      dirent.isDirectory() ||
      dirent.isSymbolicLink() ||
      (dirent.isFile() && (ZIP_EXTENSION.test(name) || SESSION_LOG_NAME.test(name))),
  );
  return sortNaturally(runs.map(({ path }) => path));
}
