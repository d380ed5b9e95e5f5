import type { Chunks } from "../base/directory.ts";
import type { JsonObject } from "../base/json.ts";
import { asTime, isObject, parseJson } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import { getPresentValue } from "../base/read-result.ts";
import { LOG_FORMATS } from "./engines/log-formats.ts";
import type { LogEvent } from "./events.ts";
import { forEachLine } from "./lines.ts";

const MAX_HEAD_RECORDS = 200;

/** What the first records of a log say about it. A field is `undefined` if they do not. */
export interface SessionHead {
  engineId?: string | undefined;
  sessionId?: string | undefined;
  parentSessionId?: string | undefined;
  /** The `globalId` of the first call, which a copy of the session repeats. */
  firstCallId?: string | undefined;
  workingDirectory?: string | undefined;
  /** Milliseconds since the epoch. */
  startTime?: number | undefined;
  isSubAgent?: boolean | undefined;
}

/** Reads a log up to its first tool call. It never throws: parsing the whole log reports a read error. */
export async function readSessionHead(open: () => Chunks): Promise<SessionHead> {
  const reader = new HeadReader();
  async function* readChunks(): AsyncGenerator<Uint8Array> {
    for await (const chunk of open()) {
      yield chunk;
      if (reader.isComplete) return;
    }
  }
  await forEachLine(readChunks(), LIMITS.logLineLength, (line) => reader.visitLine(line)).catch(() => undefined);
  return reader.head;
}

class HeadReader {
  readonly head: SessionHead = {};
  isComplete = false;
  #recordCount = 0;
  #parseRecord: ((record: JsonObject) => void) | undefined;

  visitLine(line: Buffer | undefined): void {
    const record = this.isComplete || !line?.includes("{") ? undefined : getPresentValue(parseJson(line.toString()));
    if (!isObject(record)) return;
    this.#recordCount += 1;
    this.isComplete = this.#recordCount === MAX_HEAD_RECORDS;
    this.head.startTime ??= asTime(record.timestamp ?? record.startTime);
    if (!this.#parseRecord) {
      const format = LOG_FORMATS.find((candidate) => candidate.matchesRecord(record));
      this.head.engineId = format?.engineId;
      this.#parseRecord = format?.createParser((event) => this.#visitEvent(event));
    }
    this.#parseRecord?.(record);
  }

  #visitEvent(event: LogEvent): void {
    const { head } = this;
    if (event.kind === "start") {
      head.sessionId ??= event.sessionId;
      head.parentSessionId ??= event.parentSessionId;
      head.workingDirectory ??= event.workingDirectory;
    } else if (event.kind === "activity" || event.kind === "message") {
      head.isSubAgent ??= event.kind === "activity";
    } else if (event.kind === "call") {
      head.isSubAgent ??= event.caller !== undefined;
      head.firstCallId ??= event.globalId;
      this.isComplete = true;
    }
  }
}
