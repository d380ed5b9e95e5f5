// Finds the records among the lines of a log, which also holds other programs' output and may be torn.
import type { JsonObject } from "../base/json.ts";
import { createRecordParser } from "../base/json-lines.ts";
import { scanPrefix } from "../base/json-prefix.ts";
import { LIMITS } from "../base/limits.ts";
import { hasDispatchTrace } from "./torn-text.ts";

const ESCAPE = "\u001b";
const ANSI_SEQUENCE = new RegExp(String.raw`${ESCAPE}\[[\d;?]{0,40}[a-zA-Z]`, "g");
/** gh-aw sends an engine's debug lines to the same file, where one can split a long record. */
const DEBUG_LINE = /\d{4}-\d\d-\d\dT[\d:.]+Z \[[A-Z]+\] /g;
const OBJECT_START = /\{\s*"/;
/** Each part parses the record again, so without a limit the time is quadratic. */
const MAX_SPLIT_COUNT = 32;
/** The start of a record is recognized within this many characters. */
const RECORD_START_LENGTH = 200;

export interface RecordSink {
  /** Returns the offset at which the first record of a known format starts in `text`, or -1. */
  findRecordStart(text: string): number;
  consumeRecord(record: JsonObject): void;
  /** `text` is part of a record, and does not parse. `verbPhrase` completes "line 7 of FILE ...". */
  consumeTornText(text: string, verbPhrase: string): void;
}

export class RecordScanner {
  readonly #sink: RecordSink;
  readonly #parseRecord = createRecordParser();
  /** The start of a record that a debug line split. */
  #splitRecordHead: string | undefined;
  #splitCount = 0;

  constructor(sink: RecordSink) {
    this.#sink = sink;
  }

  get isInsideRecord(): boolean {
    return this.#splitRecordHead !== undefined;
  }

  scanLine(rawLine: string): void {
    const head = this.#splitRecordHead;
    const line = rawLine.includes(ESCAPE) ? rawLine.replace(ANSI_SEQUENCE, "") : rawLine;
    const continuesSplitRecord = head && !isDebugLine(line) && this.#joinSplitRecord(head, line);
    if (!continuesSplitRecord) this.#findRecords(line.trim());
  }

  finish(): void {
    if (this.#splitRecordHead) this.#sink.consumeTornText(this.#splitRecordHead, "is a corrupt record");
  }

  /** Returns whether `line` is the rest of the record that starts with `head`, or another part of it. */
  #joinSplitRecord(head: string, line: string): boolean {
    this.#splitRecordHead = undefined;
    if (this.#tryConsumeRecord((head + line).trim())) return true;
    const isWithinLimits = this.#splitCount < MAX_SPLIT_COUNT && head.length + line.length < LIMITS.logLineLength;
    const isSplitAgain = isWithinLimits && line.search(DEBUG_LINE) >= 0;
    if (isSplitAgain) this.#storeSplitRecord(head + line, this.#splitCount + 1);
    else this.#sink.consumeTornText(head, "follows a corrupt record");
    return isSplitAgain;
  }

  /** A line can hold several records, and other output or a truncated record can precede a whole one. */
  #findRecords(line: string): void {
    const objectOffset = line.search(OBJECT_START);
    const prefix = objectOffset < 0 ? line : line.slice(0, objectOffset);
    if (hasDispatchTrace(prefix) && !isDebugLine(line)) this.#sink.consumeTornText(prefix, "is a corrupt record");
    if (objectOffset < 0 || this.#tryConsumeRecord(line.slice(objectOffset))) return;

    const rest = this.#consumeLeadingRecords(line.slice(objectOffset), isDebugLine(line));
    const recordOffset = this.#sink.findRecordStart(rest);
    if (recordOffset > 0 && this.#tryConsumeRecord(rest.slice(recordOffset))) return;
    if (isDebugLine(line)) return;
    if (recordOffset >= 0 && rest.search(DEBUG_LINE) > recordOffset) this.#storeSplitRecord(rest.slice(recordOffset));
    else if (recordOffset >= 0 || hasDispatchTrace(rest)) this.#consumeTornLine(rest);
  }

  /** Consumes the complete objects at the start of `text`, and returns what follows them. */
  #consumeLeadingRecords(text: string, isDebugOutput: boolean): string {
    let rest = text;
    while (!isDebugOutput && this.#sink.findRecordStart(rest.slice(0, RECORD_START_LENGTH)) === 0) {
      const { isComplete, resumeOffset } = scanPrefix(rest, 0, () => false);
      if (!isComplete || !this.#tryConsumeRecord(rest.slice(0, resumeOffset))) break;
      rest = rest.slice(resumeOffset).trimStart();
    }
    return rest;
  }

  /** A writer that died mid-record leaves no newline, so the next writer's first record ends the line. */
  #consumeTornLine(text: string): void {
    const nextOffset = this.#sink.findRecordStart(text.slice(1)) + 1;
    const isNestedValue = /[:,[]/.test(text.charAt(nextOffset - 1));
    const nextRecord = nextOffset > 0 && !isNestedValue ? this.#parseWholeRecord(text.slice(nextOffset)) : undefined;
    this.#sink.consumeTornText(nextRecord ? text.slice(0, nextOffset) : text, "is a corrupt record");
    if (nextRecord) this.#sink.consumeRecord(nextRecord);
  }

  #storeSplitRecord(text: string, splitCount = 1): void {
    this.#splitCount = splitCount;
    const head = text.slice(0, [...text.matchAll(DEBUG_LINE)].at(-1)?.index);
    if (!this.#tryConsumeRecord(head)) this.#splitRecordHead = head;
  }

  #parseWholeRecord(text: string): JsonObject | undefined {
    return text.endsWith("}") ? this.#parseRecord(text) : undefined;
  }

  /** Returns whether `text` is a complete JSON object. */
  #tryConsumeRecord(text: string): boolean {
    const record = this.#parseWholeRecord(text);
    if (record) this.#sink.consumeRecord(record);
    return record !== undefined;
  }
}

function isDebugLine(line: string): boolean {
  return line.slice(0, 40).search(DEBUG_LINE) === 0;
}
