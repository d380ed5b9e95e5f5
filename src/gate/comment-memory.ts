// gh-aw posts each `.md` file in the comment memory directory, even if the queue is empty.
import { constants, copyFileSync, realpathSync, renameSync } from "node:fs";
import { join, parse } from "node:path";
import type { Directory } from "../base/directory.ts";
import { DiskDirectory } from "../base/disk.ts";
import { captureErrorMessage } from "../base/errors.ts";
import { formatList } from "../base/message-format.ts";
import { hasEntry, makeDirectory, removeFile } from "../base/write.ts";
import { FILES } from "../run/file-names.ts";
import type { GatePaths } from "./gate-paths.ts";

const MEMORY_NAME = /\.md$/i;
/** A file that cannot be moved to the report directory is renamed in place. */
const RENAMED_SUFFIX = ".withheld";
const RENAMED_NAME = /\.md(?:\.\d+)?\.withheld$/i;

/** Returns the new paths of the moved files, and appends to `alerts` a message for each file that may still post. */
export function moveCommentMemory(paths: GatePaths, alerts: string[]): string[] {
  const root = new DiskDirectory(paths.root);
  const memoryPath = join(paths.root, FILES.commentMemory);
  const memory = root.getChild(FILES.commentMemory);
  const movedPaths: string[] = [];
  const reportFailure = (path: string, cause: string | undefined): void => {
    if (cause) alerts.push(`The comment memory ${path} could not be moved (${cause}), so it may still post.`);
  };

  // A link is removed and not moved, because an upload would follow it.
  const isLink = root.entries.get(FILES.commentMemory) === "link";
  reportFailure(memoryPath, isLink ? captureErrorMessage(() => removeFile(memoryPath)) : memory?.listError);
  for (const name of listFileNames(memory, MEMORY_NAME)) {
    const path = join(memoryPath, name);
    const isRegularFile = memory?.entries.get(name) === "file";
    const moveCause = captureErrorMessage(() => {
      if (isRegularFile) movedPaths.push(moveToReportDirectory(paths, path));
      else removeFile(path);
    });
    if (!moveCause) continue;
    const renameCause = captureErrorMessage(() => {
      // A concurrent check may have moved it.
      if (!hasEntry(path)) return;
      const newPath = findFreePath(path + RENAMED_SUFFIX);
      renameSync(path, newPath);
      if (isRegularFile) movedPaths.push(newPath);
    });
    reportFailure(path, renameCause);
  }
  return movedPaths;
}

/** Returns notes that say which comment memory gh-aw will post, and where the withheld comment memory is. */
export function describeCommentMemory({ root, reportDirectory }: GatePaths): string[] {
  const memoryPath = join(root, FILES.commentMemory);
  const rootDirectory = new DiskDirectory(root);
  const memory = rootDirectory.getChild(FILES.commentMemory);
  const isLink = rootDirectory.entries.get(FILES.commentMemory) === "link";
  const postingNames = isLink ? ["a link"] : listFileNames(memory, MEMORY_NAME);
  const notes: string[] = [];
  if (postingNames.length > 0) {
    notes.push(`gh-aw will post the comment memory in ${memoryPath} (${formatList(postingNames)}). No rule checks it.`);
  }

  const moved = new DiskDirectory(reportDirectory).getChild(FILES.commentMemory);
  const locations = [
    { path: moved?.path, names: moved?.path === memoryPath ? [] : listFileNames(moved, MEMORY_NAME) },
    { path: memoryPath, names: listFileNames(memory, RENAMED_NAME) },
  ];
  for (const { path, names } of locations.filter((location) => location.names.length > 0)) {
    const remedy = `To post a file, move it to ${join(memoryPath, "NAME.md")}.`;
    notes.push(`Withheld comment memory is in ${path} (${formatList(names)}). ${remedy}`);
  }
  return notes;
}

function listFileNames(directory: Directory | undefined, pattern: RegExp): string[] {
  const entries = [...(directory?.entries ?? [])];
  return entries.flatMap(([name, kind]) => (kind !== "directory" && pattern.test(name) ? name : [])).sort();
}

function moveToReportDirectory({ root, reportDirectory }: GatePaths, path: string): string {
  const { dir: sourceDirectory, base: name } = parse(path);
  const directory = makeDirectory(join(reportDirectory, FILES.commentMemory), root);
  if (realpathSync(directory) === realpathSync(sourceDirectory)) throw new Error("--report-dir is the root");
  const newPath = findFreePath(join(directory, name));
  if (!captureErrorMessage(() => renameSync(path, newPath))) return newPath;
  // The report directory may be on another device.
  copyFileSync(path, newPath, constants.COPYFILE_EXCL);
  removeFile(path);
  return newPath;
}

/** Returns `path`, or if it exists the first free one of `NAME.2.EXT`, `NAME.3.EXT` and so on. */
function findFreePath(path: string): string {
  const extensionIndex = path.lastIndexOf(".");
  let candidate = path;
  for (let number = 2; hasEntry(candidate); number += 1) {
    candidate = `${path.slice(0, extensionIndex)}.${number}${path.slice(extensionIndex)}`;
  }
  return candidate;
}
