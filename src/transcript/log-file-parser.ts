import { isAscii } from "node:buffer";
import { describeCause } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { asTime } from "../base/json.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { summarizeResult } from "./call-results.ts";
import { LOG_FORMATS } from "./engines/log-formats.ts";
import type { CallEvent, LogEvent, LogFormat } from "./events.ts";
import { forEachLine } from "./lines.ts";
import type { LocatedEvent } from "./located-event.ts";
import type { LogFile } from "./log-discovery.ts";
import type { LogGap } from "./model.ts";
import { END_OF_LOG } from "./model.ts";
import type { RecordSink } from "./record-scanner.ts";
import { RecordScanner } from "./record-scanner.ts";
import { hasPostTrace, listTracedRoles } from "./torn-text.ts";

/** After this many torn records, a file is reported as one gap that may hide any role. */
const MAX_TORN_RECORDS = 1000;

export interface ParsedLog {
  readonly log: LogFile;
  /** `undefined` if no record is of a known engine. */
  readonly format: LogFormat | undefined;
  readonly events: readonly LocatedEvent[];
  /** The file could not be read to its end. */
  readonly readError: string | undefined;
  /** The gap of a file that is unreadable, or lacks its start or its end. */
  readonly boundaryGap: LogGap | undefined;
}

export function parseLogFile(log: LogFile): Promise<ParsedLog> {
  return new LogFileParser(log).parse();
}

/** Passes the records of one file to the parser of the engine that wrote them, and collects its events. */
class LogFileParser implements RecordSink {
  readonly #log: LogFile;
  readonly #scanner = new RecordScanner(this);
  readonly #events: LocatedEvent[] = [];
  readonly #calls = new Map<string, CallEvent>();
  #format: LogFormat | undefined;
  #parseRecord: ((record: JsonObject) => void) | undefined;
  #record: JsonObject = {};
  #lineNumber = 0;
  #time = 0;
  #sessionId: string | undefined;
  #hasStart = false;
  /** A session has started and its end record has not been seen. */
  #expectsClose = false;
  #endsInTornText = false;
  #tornRecordCount = 0;
  #messageIndex: number | undefined;

  constructor(log: LogFile) {
    this.#log = log;
  }

  async parse(): Promise<ParsedLog> {
    let readError: string | undefined;
    try {
      await forEachLine(this.#log.open(), LIMITS.logLineLength, (line) => this.#visitLine(line));
      this.#scanner.finish();
    } catch (error) {
      readError = `${this.#log.name} cannot be read: ${describeCause(error)}`;
    }
    const boundaryGap = readError ? { order: -1, reason: readError } : this.#findBoundaryGap();
    return { log: this.#log, format: this.#format, events: this.#events, readError, boundaryGap };
  }

  findRecordStart(text: string): number {
    if (this.#format) return text.search(this.#format.recordStart);
    const offsets = LOG_FORMATS.map(({ recordStart }) => text.search(recordStart)).filter((offset) => offset >= 0);
    return offsets.length > 0 ? Math.min(...offsets) : -1;
  }

  consumeRecord(record: JsonObject): void {
    this.#record = record;
    this.#endsInTornText = false;
    this.#format ??= LOG_FORMATS.find((format) => format.matchesRecord(record));
    this.#parseRecord ??= this.#format?.createParser((event, time) => this.#emit(event, time));
    this.#parseRecord?.(record);
  }

  consumeTornText(text: string, verbPhrase: string): void {
    this.#endsInTornText = true;
    this.#hasStart ||= LOG_FORMATS.some(({ sessionStart }) => sessionStart?.test(text));
    this.#reportTornRecord(verbPhrase, listTracedRoles(text), hasPostTrace(text));
  }

  #findBoundaryGap(): LogGap | undefined {
    if (!this.#hasStart) return { order: -1, reason: `${this.#log.name} has no start` };
    const isTruncated = this.#expectsClose || this.#endsInTornText;
    return isTruncated ? { order: END_OF_LOG, reason: `${this.#log.name} has no end` } : undefined;
  }

  #visitLine(line: Buffer | undefined): void {
    this.#lineNumber += 1;
    if (line === undefined)
      this.#reportTornRecord(`is over the limit of ${LIMITS.logLineLength / MIB} MiB`, [undefined]);
    else this.#scanLine(line);
  }

  /** Latin-1 is decoded five times as fast as UTF-8, and is enough to match the ASCII patterns of a format. */
  #scanLine(line: Buffer): void {
    const latin1Text = line.toString("latin1");
    if (this.#isIgnored(latin1Text)) this.#endsInTornText = false;
    else this.#scanner.scanLine(isAscii(line) ? latin1Text : line.toString("utf8"));
  }

  /** A line that starts with an ignored record is still scanned if it may hold a second record. */
  #isIgnored(line: string): boolean {
    if (this.#scanner.isInsideRecord || !line.endsWith("}") || !this.#format?.ignoredLine.test(line)) return false;
    return this.findRecordStart(line.slice(1)) < 0;
  }

  #emit(event: LogEvent, time: unknown = this.#record.timestamp ?? this.#record.written_at): void {
    if (event.kind === "start") {
      this.#hasStart = true;
      this.#expectsClose = event.expectsClose === true;
      this.#sessionId = event.sessionId ?? this.#sessionId;
    }
    if (event.kind === "close") this.#expectsClose = false;
    if (event.kind === "call") this.#calls.set(event.key, event);
    if (event.kind === "message") this.#removePreviousMessage();
    // Time only orders the events of different files, so it is kept monotonic within a file.
    this.#time = Math.max(this.#time, asTime(time) ?? 0);
    this.#addEvent(event.kind === "result" ? summarizeResult(event, this.#calls.get(event.key)) : event);
  }

  #removePreviousMessage(): void {
    if (this.#messageIndex !== undefined) this.#events.splice(this.#messageIndex, 1);
    this.#messageIndex = this.#events.length;
  }

  #reportTornRecord(verbPhrase: string, tracedRoles: readonly (string | undefined)[], mayBePost = false): void {
    this.#tornRecordCount += 1;
    if (this.#tornRecordCount > MAX_TORN_RECORDS) return;
    const isLastReport = this.#tornRecordCount === MAX_TORN_RECORDS;
    this.#addEvent({ kind: "torn", verbPhrase, tracedRoles: isLastReport ? [undefined] : tracedRoles, mayBePost });
  }

  #addEvent(event: LocatedEvent["event"]): void {
    const logName = this.#log.name;
    this.#events.push({ event, logName, line: this.#lineNumber, time: this.#time, sessionId: this.#sessionId });
  }
}
