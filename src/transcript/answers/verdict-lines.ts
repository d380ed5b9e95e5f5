// Splits a Markdown answer into the lines that the parsers of statements and findings read.

/** The level of a line that is only bold text, or a short text that ends with a colon. It is below every `#` level. */
export const IMPLICIT_HEADING_LEVEL = 7;

export interface Line {
  readonly source: string;
  /** In lower case, without markers, emphasis and emoji. */
  readonly text: string;
  readonly headingLevel: number | undefined;
  /** The indentation of its list marker, or `undefined` if it has none. */
  readonly itemIndent: number | undefined;
  readonly checkbox: "checked" | "unchecked" | undefined;
  readonly isBlockquote: boolean;
  /** It is in a code fence that has no programming language. */
  readonly isFenced: boolean;
}

/** A longer line is split, which bounds the backtracking of the patterns. */
const MAX_LINE_LENGTH = 600;
const MAX_IMPLICIT_HEADING_LENGTH = 60;
const FENCE = /^\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$/;
/** GitHub renders a blockquote that starts so as the author's own callout. */
const ALERT = /^> ?\[![A-Z]{1,10}\]/;
const SETEXT_UNDERLINE = /^={3,}$/;
const PROSE_LANGUAGES: ReadonlySet<string> = new Set(["", "text", "txt", "plaintext", "markdown", "md", "yaml", "yml"]);
const MARKERS =
  /^(\s*)((?:> ?)*)(?:(#{1,6}) +)?([-*+\u2022] +|\d{1,3}[.)] +)?(\[[ xX\u2713\u2714]?\](?!\()|[\u2610-\u2612])?/;
const UNCHECKED_BOX = /^(?:\[ ?\]|\u2610)$/;
const BOLD_LINE = /^[^\w*]{0,6}\*\*(?:[^*]|\*(?!\*))+\*\*:?$/;
const VERDICT_TAG = /<(verdict|decision)>/gi;
const DECORATION =
  /~~[^~]*~~|<\/?[a-z]{1,10}>|[*`"\u201c\u201d\u200b\u2139\u2190-\u2bff\ud800-\udfff]+|\u200d|\ufe0f|(?<![\w:]):[a-z_]{1,30}:(?!\w)/g;
const JSON_START = /(?:^\s{0,40}|\{\s{0,40})"[\w -]{1,40}" ?:/;
/** A text that needs no normalization but of its case. */
const PLAIN_TEXT = /^[a-z]+(?:[,.:]? [a-z]+)*[.:]?$/i;
const NUMBERING = /^\(?\d{1,3}[.)] /;

/** Omits blank lines, JSON, and code in a programming language. */
export function splitLines(answer: string): Line[] {
  const lines: Line[] = [];
  let fence: { readonly marker: string; readonly isProse: boolean; readonly sources: string[] } | undefined;
  let isAlert = false;
  const addLine = (source: string, isFenced: boolean): void => {
    for (const part of splitLongLine(removeJson(source))) lines.push(parseLine(part, isFenced));
  };

  for (const [source] of answer.matchAll(/[^\r\n]+/g)) {
    const [, marker, language = ""] = FENCE.exec(source.slice(0, MAX_LINE_LENGTH)) ?? [];
    isAlert = source.startsWith(">") && (isAlert || ALERT.test(source));
    if (!fence && marker) fence = { marker, isProse: PROSE_LANGUAGES.has(language.toLowerCase()), sources: [] };
    else if (!fence) addLine(isAlert ? source.slice(1) : source, false);
    else if (!marker?.startsWith(fence.marker) || language) fence.sources.push(source);
    else {
      if (fence.isProse) for (const fencedSource of fence.sources) addLine(fencedSource, true);
      fence = undefined;
    }
  }
  // A fence that is never closed would hide the verdict after it.
  for (const source of fence?.sources ?? []) addLine(source, false);
  return lines;
}

/** JSON has its own parser, which sees the other fields of a finding. A sentence after it is kept. */
function removeJson(line: string): string {
  const start = line.includes('"') ? line.search(JSON_START) : -1;
  if (start < 0) return line;
  const suffix = line.slice(Math.max(start, line.lastIndexOf("}") + 1));
  return line.slice(0, start) + (suffix.includes('"') ? "" : suffix);
}

/** Splits `line` into parts of at most `MAX_LINE_LENGTH`, after a sentence if it can. Omits blank parts. */
function splitLongLine(line: string): string[] {
  const parts: string[] = [];
  const quoteMarker = line.startsWith(">") ? ">" : "";
  for (let start = 0; start < line.length; ) {
    const window = line.slice(start, start + MAX_LINE_LENGTH);
    const sentenceEnd = start + window.length < line.length ? window.lastIndexOf(". ") : -1;
    const length = sentenceEnd < MAX_LINE_LENGTH / 4 ? window.length : sentenceEnd + ". ".length;
    const part = window.slice(0, length).trimEnd();
    if (part !== "" && !SETEXT_UNDERLINE.test(part)) parts.push(start > 0 ? quoteMarker + part : part);
    start += length;
  }
  return parts;
}

function parseLine(source: string, isFenced: boolean): Line {
  const [markers = "", indent = "", quote, hashes, bullet, box] = MARKERS.exec(source) ?? [];
  const content = source.slice(markers.length);
  const text = normalizeText(content);
  const isIntroduction = text.endsWith(":") && text.length <= MAX_IMPLICIT_HEADING_LENGTH;
  const isImplicitHeading = !bullet && !box && (isIntroduction || BOLD_LINE.test(content));
  return {
    source,
    text,
    headingLevel: hashes?.length ?? (isImplicitHeading ? IMPLICIT_HEADING_LEVEL : undefined),
    itemIndent: bullet && !hashes ? indent.length : undefined,
    checkbox: box === undefined ? undefined : UNCHECKED_BOX.test(box) ? "unchecked" : "checked",
    isBlockquote: Boolean(quote),
    isFenced,
  };
}

/** Returns `text` in the form of `Line.text`. Each dash that separates clauses becomes ` - `. */
export function normalizeText(text: string): string {
  if (text === "") return text;
  if (text.length <= MAX_LINE_LENGTH && PLAIN_TEXT.test(text)) return text.toLowerCase();
  return text
    .slice(0, MAX_LINE_LENGTH)
    .replace(VERDICT_TAG, "$1: ")
    .toLowerCase()
    .replace(/[\u2192\u21d2]/g, "->")
    .replace(DECORATION, "")
    .replaceAll("\u2019", "'")
    .replace(/[\u2013\u2014]|--+/g, " - ")
    .replace(/[\s_]{2,}|[^\S ]|_/g, " ")
    .trim()
    .replace(NUMBERING, "");
}
