// Reads the log of the session that a hook's call belongs to, and finds the call in it.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { DiskDirectory } from "../../base/disk.ts";
import { getPresentValue } from "../../base/read-result.ts";
import type { LogFile } from "../../transcript/log-discovery.ts";
import { findLogs, listLogsAtPath } from "../../transcript/log-discovery.ts";
import { parseLogs } from "../../transcript/log-parser.ts";
import type { Transcript } from "../../transcript/model.ts";
import type { HookCall } from "./hook-call.ts";
import type { LogIndex, LogMatch } from "./log-index.ts";
import { indexLog } from "./log-index.ts";

export interface SessionLog {
  /** A `current` log has every event before the call. One that is `behind` may lack any number of them. */
  readonly state: "current" | "behind";
  readonly match: LogMatch | undefined;
  /** Returns `undefined` if the log is missing or unreadable. */
  parseTranscript(): Promise<Transcript | undefined>;
}

/** A `foreign` session is not the armed run's: it is another job's, or a script of the run started it. */
export type CallLog = SessionLog | { readonly state: "foreign" };

/** Prefers the logs below `root`, because Claude Code writes its stream before the file that its payload names. */
export async function readCallLog(
  call: HookCall,
  root: string | undefined,
  answeredIds: ReadonlySet<string>,
): Promise<CallLog> {
  const rootLogs = root ? findLogs(new DiskDirectory(root)) : [];
  const isEngineLog = ({ name }: LogFile): boolean =>
    call.engine.logPaths.some(({ fileName }) => fileName.test(basename(name)));
  const rootIndexes = await indexLogs(rootLogs.filter(isEngineLog), call);
  if (rootIndexes.length > 0) {
    const ownIndexes = selectOwnIndexes(rootIndexes, call.sessionId);
    return ownIndexes.length > 0 ? toCallLog(call, rootLogs, ownIndexes, answeredIds) : { state: "foreign" };
  }

  const sessionLogs = call.logPath && isFile(call.logPath) ? listLogsAtPath(call.logPath) : [];
  const sessionIndexes = await indexLogs(sessionLogs, call);
  if (sessionIndexes.length > 0) return toCallLog(call, sessionLogs, sessionIndexes, answeredIds);

  // Another engine, such as Codex, can use the protocol with a log in which the call cannot be identified.
  const transcript = (await parseTranscript(rootLogs)) ?? (await parseTranscript(sessionLogs));
  const state = transcript && sessionLogs.length > 0 ? "current" : "behind";
  return { state, match: undefined, parseTranscript: async () => transcript };
}

/** A directory in a malformed payload would be searched for logs at any depth. */
function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function toCallLog(
  { isIdentifiable }: HookCall,
  logs: readonly LogFile[],
  indexes: readonly LogIndex[],
  answeredIds: ReadonlySet<string>,
): CallLog {
  const match = indexes.map((index) => index.findMatch(answeredIds)).find(Boolean);
  return {
    state: match || !isIdentifiable ? "current" : "behind",
    match,
    parseTranscript: () => parseTranscript(logs),
  };
}

/** Omits the files that have no record of the call's engine. */
async function indexLogs(logs: readonly LogFile[], call: HookCall): Promise<LogIndex[]> {
  const indexes: LogIndex[] = [];
  for (const log of logs) indexes.push(await indexLog(log, call));
  return indexes.filter(({ hasRecords }) => hasRecords);
}

/** A nested session can write its log beside the run's, while the session that started it waits for a command. */
function selectOwnIndexes(indexes: readonly LogIndex[], sessionId: string): LogIndex[] {
  const mayHaveSession = ({ sessionIds }: LogIndex): boolean =>
    sessionId === "" || sessionIds.size === 0 || sessionIds.has(sessionId);
  const isNested = ({ startTime = 0 }: LogIndex): boolean =>
    indexes.some((other) => (other.startTime ?? startTime) < startTime && other.isRunningCommand);
  return indexes.filter((index) => mayHaveSession(index) && !isNested(index));
}

async function parseTranscript(logs: readonly LogFile[]): Promise<Transcript | undefined> {
  return getPresentValue(await parseLogs(logs));
}
