import type { ReadResult } from "./read-result.ts";
import { getPresentValue, toDamaged, toPresent } from "./read-result.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const EMPTY_OBJECT: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY_OBJECT;
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Scripts and models write both `3` and `"3"`, so scalars are compared by their text. */
export function asScalarText(value: unknown): string | undefined {
  return typeof value === "number" || typeof value === "boolean" ? String(value) : asText(value);
}

export function asNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** Returns milliseconds since the epoch, from a number or a date string. */
export function asTime(value: unknown): number | undefined {
  return asNumber(typeof value === "string" ? Date.parse(value) : value);
}

export function getOwnField(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** `JSON.parse` is fast up to this depth. Millions of unclosed levels take five times as long as a valid file. */
const MAX_FAST_DEPTH = 100_000;
const MIN_LENGTH_FOR_DEPTH_CHECK = 2_000_000;
const CLOSING_BRACKETS: Readonly<Record<string, string>> = { "{": "}", "[": "]" };

export function parseJson(text: string): ReadResult<unknown> {
  const trimmed = text.trim();
  if (trimmed === "") return toDamaged({ kind: "empty" });
  const closer = CLOSING_BRACKETS[trimmed.charAt(0)];
  if (closer && (!trimmed.endsWith(closer) || isDeepAndUnclosed(trimmed))) return toDamaged({ kind: "truncated-json" });
  try {
    return toPresent(JSON.parse(text));
  } catch (error) {
    // The rest of V8's message can quote the text.
    const offset = / JSON at position (\d+)(?: \(line \d+ column \d+\))?$/.exec((error as SyntaxError).message)?.[1];
    return toDamaged({ kind: "invalid-json", offset: asNumber(offset) });
  }
}

/** Returns `undefined` if `text` is not a JSON object. */
export function parseJsonObject(text: string): JsonObject | undefined {
  const value = getPresentValue(parseJson(text));
  return isObject(value) ? value : undefined;
}

function isDeepAndUnclosed(text: string): boolean {
  if (text.length < MIN_LENGTH_FOR_DEPTH_CHECK) return false;
  // Counting is fast but includes brackets inside strings, so it only decides whether the exact scan is needed.
  const hasExcessOpeners = Object.entries(CLOSING_BRACKETS).some(([opener, closer]) => {
    const threshold = countCharacter(text, closer, text.length) + MAX_FAST_DEPTH;
    return countCharacter(text, opener, threshold) === threshold;
  });
  return hasExcessOpeners && computeFinalDepth(text) > 0;
}

function countCharacter(text: string, character: string, maxCount: number): number {
  let count = 0;
  let index = text.indexOf(character);
  for (; index >= 0 && count < maxCount; index = text.indexOf(character, index + 1)) count += 1;
  return count;
}

function computeFinalDepth(text: string): number {
  let depth = 0;
  let isInString = false;
  for (let index = 0; index < text.length; index += 1) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth += 1;
    else if (character === "}" || character === "]") depth -= 1;
  }
  return depth;
}

export const JSON_POINTER = /^(?:\/(?:[^~/]|~[01])*)*$/;

/** Returns the value at an RFC 6901 pointer, or `undefined`. */
export function resolvePointer(document: unknown, pointer: string): unknown {
  let value = document;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    const isIndex = /^(?:0|[1-9]\d*)$/.test(key);
    value = Array.isArray(value) && isIndex ? value[Number(key)] : getOwnField(asObject(value), key);
  }
  return value;
}
