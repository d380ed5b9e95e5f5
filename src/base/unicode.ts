/** A string, not a regular expression literal: a literal would make V8 load the Unicode tables at every start. */
const LONG_RUN_OF_MARKS = String.raw`\p{M}{30}`;
const COMBINING_GRAPHEME_JOINER = "\u034f";

/** Converts `text` to NFC. A long run of combining marks takes quadratic time, so it is split as UAX #15 advises. */
export function normalizeUnicode(text: string): string {
  if (!/[\u0300-\uffff]/.test(text)) return text;
  return text.replace(new RegExp(LONG_RUN_OF_MARKS, "gu"), `$&${COMBINING_GRAPHEME_JOINER}`).normalize("NFC");
}
