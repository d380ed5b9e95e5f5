import type { JsonObject } from "./json.ts";
import { parseJsonObject } from "./json.ts";
import { scanPrefix } from "./json-prefix.ts";

/** `JSON.parse` is a hundred times slower when it throws, so after this many failures each line is scanned first. */
const MAX_FAILURES_BEFORE_SCAN = 100;

/** Returns a parser for the lines of one file. It returns `undefined` for a line that is not a complete object. */
export function createRecordParser(): (line: string) => JsonObject | undefined {
  let failureCount = 0;
  return (line) => {
    if (failureCount >= MAX_FAILURES_BEFORE_SCAN && !isCompleteObject(line)) return undefined;
    const record = parseJsonObject(line);
    if (!record) failureCount += 1;
    return record;
  };
}

/** Calls `visit` for each non-blank line, with its object or `undefined`, and its line number from 1. */
export function forEachJsonLine(text: string, visit: (record: JsonObject | undefined, line: number) => void): void {
  const parse = createRecordParser();
  text.split("\n").forEach((line, index) => {
    const trimmed = line.trim();
    if (trimmed !== "") visit(startsLikeObject(trimmed) ? parse(trimmed) : undefined, index + 1);
  });
}

function startsLikeObject(line: string): boolean {
  return /^\{\s*"/.test(line);
}

function isCompleteObject(line: string): boolean {
  const [first] = scanPrefix(line, 0, () => true).objects;
  return first?.start === 0 && first.end === line.length;
}
