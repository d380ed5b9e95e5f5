import { parseJson } from "../../base/json.ts";
import { scanPrefix } from "../../base/json-prefix.ts";

export interface JsonValues {
  /** The whole answer if it is JSON. Otherwise each outermost object, and each list of objects, in order. */
  readonly values: readonly unknown[];
  /** The answer is one JSON value and nothing else. */
  readonly isWholeAnswer: boolean;
  /** Some text opens as an object with one of the keys and does not parse, so `values` may lack the real answer. */
  readonly hasBrokenObject: boolean;
}

const VALUE_START = /(?:\[\s{0,200})?\{(?=\s*"[^"\n]*(?:"\s*:|\\"))/g;
const QUOTED_KEY = /[{,]\s*"([^"\n]{1,200})"\s*:/g;
/** The start of a JavaScript or Python literal that has content: `{findings: [{` or `{'verdict': '`. */
const LITERAL_START = /\{\s*'?([\w-]{1,200})'?\s*:\s*(?:\[\s*\{|['"])/g;
/** A quoted format, such as `{"findings": [...]}`. It has no content that could be lost. */
const PLACEHOLDER = /\{(?:\s*"[^"\n]{1,200}"\s*:\s*(?:\[\s*(?:(?:\.{3}|…)\s*)?\]|\.{3}|…)\s*,?){1,10}\s*\}/y;

/**
 * Finds every JSON value in a sub-agent's answer, in linear time. `keys` identify an object as the answer, and only
 * decide `hasBrokenObject`: other braces that do not parse are prose.
 */
export function findJsonValues(answer: string, keys: readonly string[]): JsonValues {
  const json = parseJson(answer);
  if (json.state === "present") return { values: [json.value], isWholeAnswer: true, hasBrokenObject: false };

  const text = answer.trimEnd();
  const values: unknown[] = [];
  /** The text between the values, from the first object that does not parse on. */
  const malformedParts: string[] = [];
  const proseParts: string[] = [];
  let proseStart = 0;
  let parts = proseParts;
  const skipSpan = (start: number, end: number): void => {
    parts.push(text.slice(proseStart, start));
    proseStart = end;
  };

  VALUE_START.lastIndex = 0;
  for (let match = VALUE_START.exec(text); match; match = VALUE_START.exec(text)) {
    const { index: start } = match;
    const { isComplete, resumeOffset } = scanPrefix(text, start, () => false);
    PLACEHOLDER.lastIndex = start;
    if (isComplete) {
      values.push(JSON.parse(text.slice(start, resumeOffset)));
      skipSpan(start, resumeOffset);
    } else if (PLACEHOLDER.test(text)) {
      skipSpan(start, PLACEHOLDER.lastIndex);
    } else {
      skipSpan(start, start);
      parts = malformedParts;
    }
    VALUE_START.lastIndex = Math.max(resumeOffset, proseStart);
  }
  skipSpan(text.length, text.length);

  // The syntax error can precede the key, so the key is searched for in all text that follows the object's start.
  const hasBrokenObject =
    hasKeyMatch(malformedParts.join(""), QUOTED_KEY, keys) ||
    hasKeyMatch(proseParts.concat(malformedParts).join(""), LITERAL_START, keys.slice(0, 1));
  return { values, isWholeAnswer: false, hasBrokenObject };
}

function hasKeyMatch(text: string, pattern: RegExp, keys: readonly string[]): boolean {
  for (const [, key = ""] of text.matchAll(pattern)) if (keys.includes(key)) return true;
  return false;
}
