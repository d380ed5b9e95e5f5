import { deduplicate, groupBy } from "./collections.ts";
import { normalizeUnicode } from "./unicode.ts";

/** A dotted number is one word, so that `1.12` does not contain 12. `C++` and `C#` are not the word C. */
const ASCII_WORD = /(?:[a-z\d]|(?<=\d)\.(?=\d))+(?:(?:\+\+|#)(?!\w))?/g;
/** A string, not a regular expression literal: a literal would make V8 load the Unicode tables at every start. */
const UNICODE_WORD = String.raw`(?:[\p{L}\p{N}]|(?<=\d)\.(?=\d))+(?:(?:\+\+|#)(?!\w))?`;
/** A list marker at the start of a line or a sentence, or the first one after a colon. */
const STEP_NUMBER = /(^[ \t#>*-]{0,12}|[.;!?] {1,2}|: (?=\(?1[.)] \w))\(?\d{1,3}[.)](?=\*{0,2}[ \t]+\S)/gm;
const STEP_HEADING = /^[ \t#>*-]{0,12}step \d{1,3}(?!\.?\d)/gim;

/** Lists the phrases that occur in `text`, in the order of their first occurrence. */
export type PhraseMatcher = (text: string) => string[];

/** Matches `phrases` as whole words, ignoring case and separators. Its time does not grow with the number of phrases. */
export function createPhraseMatcher(phrases: readonly string[]): PhraseMatcher {
  const findOccurrences = createOccurrenceFinder(phrases);
  return (text) => deduplicate(findOccurrences(text).flatMap((occurrence) => occurrence.phrases));
}

/** Like `createPhraseMatcher`, but an occurrence inside that of a longer phrase is none: `react` in `react-dom`. */
export function createLongestPhraseMatcher(phrases: readonly string[]): PhraseMatcher {
  const findOccurrences = createOccurrenceFinder(phrases);
  return (text) => {
    const matches = new Set<string>();
    let coveredEnd = 0;
    for (const occurrence of findOccurrences(text)) {
      if (occurrence.end <= coveredEnd) continue;
      coveredEnd = occurrence.end;
      for (const phrase of occurrence.phrases) matches.add(phrase);
    }
    return [...matches];
  };
}

/** Removes the numbers of a list's steps. A single "Step 2" stays, because it may be what the text is about. */
export function removeStepNumbers(text: string): string {
  const hasStepHeadings = (text.match(STEP_HEADING)?.length ?? 0) > 1;
  return (hasStepHeadings ? text.replace(STEP_HEADING, "") : text).replace(STEP_NUMBER, "$1");
}

interface Occurrence {
  /** The phrases that have these words. */
  readonly phrases: readonly string[];
  /** The index of the word after it. */
  readonly end: number;
}

/** The function returns occurrences by their start, and the longest first. */
function createOccurrenceFinder(phrases: readonly string[]): (text: string) => Occurrence[] {
  const phrasesByKey = groupBy(phrases, (phrase) => splitWords(phrase).join(" "));
  const keys = [...phrasesByKey.keys()].filter(Boolean);
  const wordCounts = deduplicate(keys.map((key) => key.split(" ").length)).sort((a, b) => b - a);
  const firstWords = new Set(keys.map((key) => key.split(" ")[0]));
  return (text) => {
    const words = splitWords(text);
    const findOccurrencesAt = (start: number): Occurrence[] =>
      wordCounts.flatMap((count) => {
        const end = start + count;
        const matches = end <= words.length ? phrasesByKey.get(words.slice(start, end).join(" ")) : undefined;
        return matches ? { phrases: matches, end } : [];
      });
    return words.flatMap((word, index) => (firstWords.has(word) ? findOccurrencesAt(index) : []));
  };
}

function splitWords(text: string): string[] {
  const pattern = /[\u0080-\uffff]/.test(text) ? new RegExp(UNICODE_WORD, "gu") : ASCII_WORD;
  return normalizeUnicode(text).toLowerCase().match(pattern) ?? [];
}
