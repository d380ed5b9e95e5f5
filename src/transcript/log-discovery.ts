import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Chunks, Directory } from "../base/directory.ts";
import { findDescendant, walkDirectories } from "../base/directory.ts";
import { DiskDirectory, streamRegularFile } from "../base/disk.ts";
import { resolveLinks } from "../base/paths.ts";
import { ENGINES } from "./engines/registry.ts";

export interface LogFile {
  /** The name in locations: its path relative to the run's root, or to the parent of the path that the user named. */
  readonly name: string;
  open(): Chunks;
}

const JSON_LINES_FILE = /\.jsonl$/;
const RUNNER_HOME_SESSIONS = "gh-aw/home/.copilot/session-state";
const ANY_LOG_FILE = /^agent-stdio\.log$|\.jsonl$/;

/** Finds the logs that gh-aw leaves below `root`. */
export function findLogs(root: Directory): LogFile[] {
  return ENGINES.flatMap(({ logPaths }) => logPaths).flatMap(({ directory, fileName, isRecursive }) => {
    const baseDirectory = findDescendant(root, directory);
    return baseDirectory && !isRecursive
      ? listLogs(baseDirectory, root, fileName)
      : listLogsBelow(baseDirectory, root, fileName);
  });
}

/** On an ARC runner the engine's home is below `runnerTemp`, and gh-aw does not copy Copilot CLI's sessions from there. */
export function findRunnerHomeLogs(runnerTemp: string): LogFile[] {
  const base = new DiskDirectory(runnerTemp);
  return listLogsBelow(findDescendant(base, RUNNER_HOME_SESSIONS), base, /^events\.jsonl$/);
}

/** Returns every log below the directory `path`, or the file `path` with its sub-agents' files. `path` may be a link. */
export function listLogsAtPath(path: string): LogFile[] {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    return listLogsBelow(new DiskDirectory(resolve(path)), new DiskDirectory(dirname(resolve(path))), ANY_LOG_FILE);
  }
  const target = resolveLinks(path);
  const parent = new DiskDirectory(dirname(target));
  const subAgentDirectory = JSON_LINES_FILE.test(target)
    ? findDescendant(parent, `${basename(target, ".jsonl")}/subagents`)
    : undefined;
  const mainLog = { name: basename(path), open: () => streamRegularFile(target) };
  return [mainLog, ...listLogsBelow(subAgentDirectory, parent, JSON_LINES_FILE)];
}

function listLogsBelow(baseDirectory: Directory | undefined, base: Directory, fileName: RegExp): LogFile[] {
  return (baseDirectory ? [...walkDirectories(baseDirectory)] : []).flatMap((directory) =>
    listLogs(directory, base, fileName),
  );
}

function listLogs(directory: Directory, base: Directory, fileName: RegExp): LogFile[] {
  const entries = [...directory.entries].filter(([name, kind]) => kind === "file" && fileName.test(name));
  const names = entries.map(([name]) => name).sort();
  return names.map((name) => ({
    name: `${directory.path.slice(base.path.length)}/${name}`.replace(/^[\\/]/, ""),
    open: () => directory.stream(name),
  }));
}
