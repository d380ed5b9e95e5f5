// The regular expressions of a policy. Few policies have any, so their library is loaded on demand.
import type * as Re2 from "re2js";
import { normalizeUnicode } from "../base/unicode.ts";

export type TextMatcher = (text: string) => boolean;

/** Returns a search in RE2's syntax, which takes linear time on any text. Throws if `pattern` is invalid. */
export function compilePattern(pattern: string): TextMatcher {
  const { RE2JS }: typeof Re2 = require("re2js");
  const expression = RE2JS.compile(normalizeUnicode(pattern));
  return (text) => expression.test(text);
}
