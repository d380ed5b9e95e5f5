import { basename } from "node:path";
import { groupBy } from "../base/collections.ts";
import { formatList } from "../base/message-format.ts";
import type { Damaged, ReadResult } from "../base/read-result.ts";
import { ABSENT, toDamaged, toPresent } from "../base/read-result.ts";
import { CLAUDE_LOG } from "./engines/claude/log-parser.ts";
import { LOG_FORMATS } from "./engines/log-formats.ts";
import { reduceEvents } from "./event-reducer.ts";
import type { LogFile } from "./log-discovery.ts";
import type { ParsedLog } from "./log-file-parser.ts";
import { parseLogFile } from "./log-file-parser.ts";
import type { Transcript } from "./model.ts";
import { SessionGroups } from "./sessions.ts";

/** A session, with its sub-agents, its copies and the sessions that continue it. */
export interface Session {
  /** The name of its first log. */
  readonly name: string;
  readonly logs: readonly LogFile[];
  /** Builds the transcript on each call, so that a caller holds one at a time. It is damaged if the log is unreadable. */
  buildTranscript(): ReadResult<Transcript>;
}

const CONSOLE_LOG_NAME = "agent-stdio.log";

/** Streams the logs of one run, of any engine and any size. */
export async function parseLogs(logs: readonly LogFile[]): Promise<ReadResult<Transcript>> {
  return logs.length === 0 ? ABSENT : buildTranscript(await parseLogFiles(logs));
}

/** Streams `logs`, and groups them by session. A file is never split. A file of no known engine is in no session. */
export async function splitSessions(logs: readonly LogFile[]): Promise<ReadResult<Session[]>> {
  if (logs.length === 0) return ABSENT;
  const parsedLogs = await parseLogFiles(logs);
  if (!parsedLogs.some(({ format }) => format)) return toUnreadable(parsedLogs);

  const sessionLogs = parsedLogs.filter(({ format, readError }) => format ?? readError);
  if (sessionLogs.length === 1) return toPresent([toSession(sessionLogs)]);
  const groups = new SessionGroups(sessionLogs.flatMap(({ events }) => events));
  const getFileId = ({ log }: ParsedLog): string => `file ${log.name}`;
  for (const file of sessionLogs) {
    for (const { event } of file.events) {
      if (event.kind === "start" && event.sessionId) groups.merge(getFileId(file), event.sessionId);
    }
  }
  const filesBySession = groupBy(sessionLogs, (file) => groups.findRootId(getFileId(file)));
  return toPresent(Array.from(filesBySession.values(), toSession));
}

function toSession(files: readonly ParsedLog[]): Session {
  const logs = files.map(({ log }) => log);
  return { name: logs[0]?.name ?? "", logs, buildTranscript: () => buildTranscript(files) };
}

async function parseLogFiles(logs: readonly LogFile[]): Promise<ParsedLog[]> {
  const files: ParsedLog[] = [];
  for (const log of logs) files.push(await parseLogFile(log));
  return files.filter((file) => !isConsoleCopy(file, files));
}

/** Only Claude Code's log is its console output. Another engine's driver may print a partial copy of its log there. */
function isConsoleCopy(file: ParsedLog, files: readonly ParsedLog[]): boolean {
  const isConsoleLog = ({ log }: ParsedLog): boolean => basename(log.name) === CONSOLE_LOG_NAME;
  if (!file.format || file.format === CLAUDE_LOG || !isConsoleLog(file)) return false;
  return files.some((other) => other.format === file.format && !isConsoleLog(other));
}

function buildTranscript(files: readonly ParsedLog[]): ReadResult<Transcript> {
  const recognizedFiles = files.filter(({ format }) => format);
  if (recognizedFiles.length === 0) return toUnreadable(files);
  const events = recognizedFiles.flatMap((file) => file.events);
  if (recognizedFiles.length > 1) events.sort((a, b) => a.time - b.time);
  const boundaryGaps = files.flatMap(({ format, readError, boundaryGap }) =>
    boundaryGap && (format ?? readError) ? [boundaryGap] : [],
  );
  return toPresent(reduceEvents(events, boundaryGaps));
}

function toUnreadable(files: readonly ParsedLog[]): Damaged {
  const engineNames = LOG_FORMATS.map(({ engineName }) => engineName).join(", ");
  const readError = files.find((file) => file.readError)?.readError;
  const cause = readError ?? `${formatList(files.map(({ log }) => log.name))} has no session of ${engineNames}`;
  return toDamaged({ kind: "unreadable-log", cause });
}
