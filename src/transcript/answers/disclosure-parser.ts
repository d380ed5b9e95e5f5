// A disclosure is a sentence such as "Note: the holistic and docs reviewers were not assessed this run".
import { stripMarkdown } from "../../base/strip-markdown.ts";
import { normalizeUnicode } from "../../base/unicode.ts";

/** It does not match if a quotation closes after it and the sentence continues: that only mentions a disclosure. */
const PHRASE = /(?<![a-z\d])not[\s_]+assessed[\s_]+this[\s_]+run(?![a-z\d]|\.?["'\u201d\u2019] +[a-z])/g;
const BLOCKQUOTE_LINE = /^>.*/gm;
const TOKEN = /[,:&]|[^\s,:&_/\u2010-\u2015\u2022+>#-]+/g;
const SENTENCE_END = /[.!?\u2026]["')\]\u201d\u2019]{0,3}$|^\d+\)$/;
const FILLER_WORDS: ReadonlySet<string> = new Set("the was were reviewer reviewers lens lenses pass passes".split(" "));
const LIST_SEPARATORS: ReadonlySet<string> = new Set([",", "and", "&"]);
/** The text between two parts of a compound word. A line may wrap after a slash or a hyphen. */
const CONNECTORS: ReadonlySet<string> = new Set(["_", ...[..."/-‐‑"].flatMap((mark) => [mark, `${mark}\n`])]);
const MAX_NAME_TOKENS = 10;
const MAX_DISCLOSURE_LENGTH = 4000;

interface Token {
  readonly text: string;
  /** It starts a line or a sentence. */
  readonly canStartDisclosure: boolean;
  /** It forms a compound word with the previous token. */
  readonly continuesWord: boolean;
}

/** Returns the form in which disclosed names are compared. Models vary case, hyphens, underscores, slashes and spaces. */
export function normalizeName(name: string): string {
  return normalizeUnicode(name).toLowerCase().match(TOKEN)?.join(" ") ?? "";
}

/** Returns those of `knownNames` that `body` discloses. They are in the form of `normalizeName`. */
export function findDisclosedNames(body: string, knownNames: ReadonlySet<string>): string[] {
  const text = normalizeUnicode(stripMarkdown(body)).toLowerCase().replace(BLOCKQUOTE_LINE, ".");
  const names: string[] = [];
  let previousPhraseEnd = 0;
  for (const phrase of text.matchAll(PHRASE)) {
    const prefixStart = Math.max(previousPhraseEnd, phrase.index - MAX_DISCLOSURE_LENGTH);
    const prefix = text.slice(prefixStart, phrase.index);
    const sentenceStart = Math.max(prefix.lastIndexOf(". "), prefix.lastIndexOf(".\n")) + 1;
    const tokens = tokenizeText(prefix.slice(sentenceStart), prefixStart === 0 || sentenceStart > 0);
    names.push(...parseTrailingNames(tokens, knownNames));
    previousPhraseEnd = phrase.index + phrase[0].length;
  }
  return names;
}

function tokenizeText(text: string, startsSentence: boolean): Token[] {
  const tokens: Token[] = [];
  let previousEnd = 0;
  for (const { 0: tokenText, index } of text.matchAll(TOKEN)) {
    const previous = tokens.at(-1);
    const separator = text.slice(previousEnd, index);
    const isSentenceStart = previous ? SENTENCE_END.test(previous.text) : startsSentence;
    const continuesWord = previous !== undefined && !isSentenceStart && CONNECTORS.has(separator);
    const canStartDisclosure = !continuesWord && (isSentenceStart || separator.includes("\n"));
    tokens.push({ text: tokenText, canStartDisclosure, continuesWord });
    previousEnd = index + tokenText.length;
  }
  return tokens;
}

/**
 * Scans `tokens` backwards over names, filler words and list separators. Returns the names from the earliest scanned
 * token that can start a disclosure on.
 */
function parseTrailingNames(tokens: readonly Token[], knownNames: ReadonlySet<string>): string[] {
  const names: string[] = [];
  let acceptedCount = 0;
  let expectsName = true;
  let end = tokens.length;

  while (end > 0) {
    const text = tokens[end - 1]?.text ?? "";
    const nameStart = expectsName ? findNameStart(tokens, end, knownNames) : undefined;
    if (nameStart !== undefined) {
      names.push(joinTokens(tokens, nameStart, end));
      expectsName = false;
      end = nameStart;
    } else if (text === ":") {
      const label = tokens[end - 2];
      return label?.text === "note" && label.canStartDisclosure ? names : names.slice(0, acceptedCount);
    } else if (FILLER_WORDS.has(text) || LIST_SEPARATORS.has(text)) {
      expectsName ||= LIST_SEPARATORS.has(text);
      end -= 1;
    } else if (expectsName && /^[a-z\d]+$/.test(text)) {
      // Skip an unknown name: the list may include one that this run did not plan.
      do end -= 1;
      while (tokens[end]?.continuesWord);
      expectsName = false;
    } else {
      break;
    }
    if (tokens[end]?.canStartDisclosure) acceptedCount = names.length;
  }
  return names.slice(0, acceptedCount);
}

/** Returns the index of the first token of the longest known name that ends before index `end`. */
function findNameStart(tokens: readonly Token[], end: number, knownNames: ReadonlySet<string>): number | undefined {
  for (let start = Math.max(0, end - MAX_NAME_TOKENS); start < end; start += 1) {
    const previousText = tokens[start - 1]?.text ?? "";
    const followsDelimiter =
      previousText === ":" || FILLER_WORDS.has(previousText) || LIST_SEPARATORS.has(previousText);
    const canStartName = !tokens[start]?.continuesWord && (tokens[start]?.canStartDisclosure || followsDelimiter);
    if (canStartName && knownNames.has(joinTokens(tokens, start, end))) return start;
  }
  return undefined;
}

function joinTokens(tokens: readonly Token[], start: number, end: number): string {
  return tokens
    .slice(start, end)
    .map(({ text }) => text)
    .join(" ");
}
