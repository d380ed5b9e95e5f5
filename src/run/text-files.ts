import { decodeText } from "../base/bytes.ts";
import type { Directory } from "../base/directory.ts";
import { openDirectory, readFileBelow } from "../base/directory.ts";
import { readRegularFile } from "../base/disk.ts";
import type { JsonObject } from "../base/json.ts";
import { asObject, parseJson } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import type { EntryKind, ReadResult } from "../base/read-result.ts";
import { getPresentValue, mapResult, toPresent } from "../base/read-result.ts";

export function readTextFile(path: string, maxBytes: number): ReadResult<string> {
  return decodeText(readRegularFile(path, maxBytes));
}

export function readTextFileBelow(baseDirectory: Directory | undefined, path: string): ReadResult<string> {
  return decodeText(readFileBelow(baseDirectory, path, LIMITS.stagedBytes));
}

export function parseJsonFile(file: ReadResult<string>): ReadResult<unknown> {
  return mapResult(file, parseJson);
}

/** Returns the fields of an optional JSON file, or no fields if it is absent or damaged. */
export function readOptionalObject(baseDirectory: Directory | undefined, path: string): JsonObject {
  return asObject(getPresentValue(parseJsonFile(readTextFileBelow(baseDirectory, path))));
}

const ENTRY_SUFFIXES: Readonly<Record<EntryKind, string>> = {
  file: "",
  directory: "/",
  link: "@",
  "special file": "@",
};

/** Returns the sorted entry names, in the form of `Source.list`. */
export function listDirectory(baseDirectory: Directory | undefined, path: string): ReadResult<string[]> {
  return mapResult(openDirectory(baseDirectory, path), ({ entries }) =>
    toPresent(Array.from(entries, ([name, kind]) => name + ENTRY_SUFFIXES[kind]).sort()),
  );
}
