// Staged files are validated with these functions and not with zod, which would slow the start of every check and
// would report every bad element of a hostile file.
import type { JsonObject } from "./json.ts";
import { isObject } from "./json.ts";
import { LIMITS } from "./limits.ts";
import type { ReadError, ReadResult } from "./read-result.ts";
import { mapResult, toDamaged, toPresent } from "./read-result.ts";

export class ValidationError extends Error {
  readonly readError: ReadError;

  constructor(readError: ReadError) {
    super(readError.kind);
    this.readError = readError;
  }
}

/** Runs `convert`, which calls the `require` functions. The first requirement that fails makes the result damaged. */
export function validate<T>(convert: () => T): ReadResult<T> {
  try {
    return toPresent(convert());
  } catch (thrown) {
    if (thrown instanceof ValidationError) return toDamaged(thrown.readError);
    throw thrown;
  }
}

export function validateObject<T>(json: ReadResult<unknown>, convert: (fields: JsonObject) => T): ReadResult<T> {
  return mapResult(json, (value) => validate(() => convert(requireObject(value, ""))));
}

export function requireValue<T>(value: T | undefined, path: string, expected: string): T {
  if (value === undefined) throw new ValidationError({ kind: "wrong-shape", path, expected });
  return value;
}

export function requireObject(value: unknown, path: string): JsonObject {
  return requireValue(isObject(value) ? value : undefined, path, "an object");
}

export function requireString(value: unknown, path: string): string {
  return requireValue(typeof value === "string" ? value : undefined, path, "a string");
}

export function requireList<T>(value: unknown, path: string, convert: (element: unknown, path: string) => T): T[] {
  const list = requireValue(Array.isArray(value) ? value : undefined, path, "a list");
  requireMaxLength(list.length, path);
  return list.map((element, index) => convert(element, `${path}[${index}]`));
}

export function requireMaxLength(length: number, path: string): void {
  const maxLength = LIMITS.listLength;
  if (length > maxLength) throw new ValidationError({ kind: "too-many-entries", path, maxLength });
}

/** Rejects a key such as `Tasks` where `tasks` is absent. Ignoring it would read the optional key as empty. */
export function requireSpelling(fields: JsonObject, expectedKeys: readonly string[], path = ""): JsonObject {
  const normalize = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, "");
  for (const expectedKey of expectedKeys) {
    if (Object.hasOwn(fields, expectedKey)) continue;
    const key = Object.keys(fields).find((actualKey) => normalize(actualKey) === normalize(expectedKey));
    if (key) throw new ValidationError({ kind: "misspelled-key", path: joinKey(path, key), expectedKey });
  }
  return fields;
}

export function joinKey(path: string, key: string): string {
  return path === "" ? key : `${path}.${key}`;
}
