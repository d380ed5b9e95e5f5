// Splits a post into the sentences that its author asserts.
import { stripMarkdown } from "../../base/strip-markdown.ts";

export interface Sentence {
  readonly text: string;
  /** The heading or the label above it, such as `Test plan`. It is empty if there is none. */
  readonly heading: string;
  /** Its line is a checked item of a task list. */
  readonly isChecked: boolean;
}

/** Bounds the time of every pattern that is applied to a sentence. */
const MAX_SENTENCE_LENGTH = 600;
const FENCE = /^[ \t]{0,12}(?:```|~~~)/;
const CHECKBOX = /^[ \t]{0,12}(?:(?:[-*+]|\d{1,3}[.)])[ \t]{1,4})?(?:\[([ xX])\]|[☐⬜])/;
const HEADING = /^ {0,3}#{1,6} |^\*\*[^*]{1,80}\*\*:?$|:(?:\*\*)?$/;
const CROSS_MARK = /[❌✗✘]|:x:/g;

/** `stripMarkdown` removes these markers, so they pass through it as private-use characters. */
const [HEADING_MARK, CHECKED_MARK] = ["\ue000", "\ue001"];
const SENTENCE_BOUNDARY = /(?<=[.!?]["\u201d)]?) (?=[^a-z])/;

/** Omits code blocks, blockquotes, open checkboxes and text that GitHub does not render. Takes linear time. */
export function splitSentences(markdown: string): Sentence[] {
  const sentences: Sentence[] = [];
  let heading = "";
  for (const line of stripMarkdown(markLines(markdown)).split("\n")) {
    if (line.startsWith(">")) continue;
    const isChecked = line.includes(CHECKED_MARK);
    const plainLine = line.replace(/[\ue000\ue001]/g, "").replace(/\s+/g, " ");
    for (const part of plainLine.split(SENTENCE_BOUNDARY)) {
      const text = part.trim().slice(0, MAX_SENTENCE_LENGTH);
      if (text !== "") sentences.push({ text, heading, isChecked });
    }
    if (line.includes(HEADING_MARK)) heading = plainLine.trim().slice(-MAX_SENTENCE_LENGTH);
  }
  return sentences;
}

function markLines(markdown: string): string {
  const lines: string[] = [];
  let isInCodeBlock = false;
  for (const line of markdown.split(/\r\n?|\n/)) {
    const isFence = FENCE.test(line);
    if (isFence) isInCodeBlock = !isInCodeBlock;
    const checkbox = CHECKBOX.exec(line);
    const isOpenCheckbox = checkbox !== null && !checkbox[1]?.trim();
    if (isFence || isInCodeBlock || isOpenCheckbox) continue;
    const marks = (checkbox ? CHECKED_MARK : "") + (HEADING.test(line.trimEnd()) ? HEADING_MARK : "");
    lines.push(spellOutMarks(line) + marks);
  }
  return lines.join("\n");
}

/** Keeps the meaning of the symbols that `stripMarkdown` removes. */
function spellOutMarks(line: string): string {
  const text = line.replace(CROSS_MARK, " (failed) ").replace(/~~[^~]{1,600}~~/g, "");
  // A quotation mark that opens a line would be removed as a list marker.
  return text.replace(/["\u201c\u201d]/g, "\u201d");
}
