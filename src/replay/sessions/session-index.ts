// Groups log files into sessions by their first records, so that an audit parses and holds one session at a time.
import { basename, dirname, extname, join } from "node:path";
import { groupBy } from "../../base/collections.ts";
import type { Directory } from "../../base/directory.ts";
import { findDescendant, walkDirectories } from "../../base/directory.ts";
import { DiskDirectory, streamRegularFile } from "../../base/disk.ts";
import { resolveLinks } from "../../base/paths.ts";
import type { SessionHead } from "../../transcript/session-head.ts";
import { readSessionHead } from "../../transcript/session-head.ts";
import { SessionGroups } from "../../transcript/sessions.ts";
import { SESSION_LOG_NAME } from "../layout.ts";

interface IndexedLog {
  readonly path: string;
  readonly head: SessionHead;
}

/** A session's files. `path` and `head` are those of its orchestrator's earliest log. */
export interface SessionLocation extends IndexedLog {
  readonly logPaths: readonly string[];
}

/** A file of no known engine is a session of its own, unless it is in a session's directory. */
export async function groupSessionLogs(paths: Iterable<string>): Promise<SessionLocation[]> {
  const logs: IndexedLog[] = [];
  for (const path of paths) logs.push(await readLogHead(path));
  return groupLogs(logs);
}

/** Returns `path`, and the logs of its sub-agents that are next to it or in its session's directory. */
export async function listSessionPaths(path: string): Promise<string[]> {
  const log = await readLogHead(path);
  if (log.head.sessionId === undefined || log.head.isSubAgent) return [path];
  const parent = new DiskDirectory(dirname(path));
  const directories = listDirectoryNames(log).flatMap((name) => findDescendant(parent, name) ?? []);
  const nearbyPaths = [parent, ...directories.flatMap((top) => [...walkDirectories(top)])].flatMap(listLogPaths);
  const subAgentLogs: IndexedLog[] = [];
  for (const nearbyPath of new Set(nearbyPaths)) {
    const nearby = basename(nearbyPath) === basename(path) ? undefined : await readLogHead(nearbyPath);
    if (nearby && nearby.head.isSubAgent !== false) subAgentLogs.push(nearby);
  }
  return [...(groupLogs([log, ...subAgentLogs])[0]?.logPaths ?? [])];
}

/** Only a path that the user named can be a link. */
export function openLog(path: string): Iterable<Uint8Array> {
  return streamRegularFile(resolveLinks(path));
}

async function readLogHead(path: string): Promise<IndexedLog> {
  return { path, head: await readSessionHead(() => openLog(path)) };
}

function listLogPaths({ path, entries }: Directory): string[] {
  const logEntries = [...entries].filter(([name, kind]) => kind === "file" && SESSION_LOG_NAME.test(name));
  return logEntries.map(([name]) => join(path, name));
}

/** Claude Code names the directory of a session's sub-agents after its file, and Gemini CLI after its id. */
function listDirectoryNames({ path, head }: IndexedLog): string[] {
  return [basename(path, extname(path)), ...(head.sessionId ? [head.sessionId] : [])];
}

function groupLogs(logs: readonly IndexedLog[]): SessionLocation[] {
  const groups = new SessionGroups([]);
  const getFileId = (path: string): string => `file ${path}`;
  const ownerPaths = new Map<string, string>();
  for (const log of logs.filter(({ head }) => head.engineId && !head.isSubAgent)) {
    for (const name of listDirectoryNames(log)) ownerPaths.set(join(dirname(log.path), name), log.path);
  }
  for (const { path, head } of logs) {
    const ownerPath = head.isSubAgent === false ? undefined : findOwnerPath(path, ownerPaths);
    const linkedIds = [head.sessionId, head.parentSessionId, head.firstCallId, ownerPath && getFileId(ownerPath)];
    for (const id of linkedIds) if (id) groups.merge(getFileId(path), id);
  }
  return Array.from(groupBy(logs, ({ path }) => groups.findRootId(getFileId(path))).values(), toSessionLocation);
}

/** `ownerPaths` maps the directory of each session to its log. */
function findOwnerPath(path: string, ownerPaths: ReadonlyMap<string, string>): string | undefined {
  const directory = dirname(path);
  return directory === path ? undefined : (ownerPaths.get(directory) ?? findOwnerPath(directory, ownerPaths));
}

function toSessionLocation(logs: readonly IndexedLog[]): SessionLocation {
  const getRank = ({ head }: IndexedLog): number => (head.isSubAgent === false ? 0 : head.isSubAgent ? 2 : 1);
  const getTime = ({ head }: IndexedLog): number => head.startTime ?? Number.MAX_SAFE_INTEGER;
  const sorted = logs.toSorted((a, b) => getRank(a) - getRank(b) || getTime(a) - getTime(b));
  return { ...(sorted[0] as IndexedLog), logPaths: sorted.map(({ path }) => path) };
}
