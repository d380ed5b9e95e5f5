import { getOrCreate } from "../../base/collections.ts";
import { stripMarkdown } from "../../base/strip-markdown.ts";

/** A Conventional Comments label, `word (decorations):`. It captures the decorations. */
const LABEL = String.raw`[a-z][\w-]{0,40} {0,4}\(([^()\n]{1,200})\)["'\])\u201d\u2019]{0,2} ?:`;
const LABEL_AT_TEXT_START = new RegExp(String.raw`^\s*${LABEL}`, "gi");
const LABEL_AT_LINE_START = new RegExp(`^${LABEL}`, "gim");
const BLOCKING_DECORATION = /(?:^|,) *blocking *(?:,|$)/i;
/** A text without a match has no blocking label, so its Markdown need not be stripped. */
const BLOCKING_HINT = /(?<!non-)blocking/i;

/** Returns the blocking label, such as `issue (blocking):`, with which `comment` starts. */
export function findOpeningBlockingLabel(comment: string): string | undefined {
  return findBlockingLabel(comment, LABEL_AT_TEXT_START);
}

/** Returns the first blocking label that starts a line of `body`. */
export function findBlockingLabelInBody(body: string): string | undefined {
  return findBlockingLabel(body, LABEL_AT_LINE_START);
}

const isBlockingByLabel = new Map<string, boolean>();

/** `label` is the field of a review finding, which has no colon. */
export function isBlockingLabel(label: string): boolean {
  const isBlocking = (): boolean =>
    /^blocking$/i.test(label.trim()) || findOpeningBlockingLabel(`${label}:`) !== undefined;
  return BLOCKING_HINT.test(label) && getOrCreate(isBlockingByLabel, label, isBlocking);
}

function findBlockingLabel(text: string, labelPattern: RegExp): string | undefined {
  if (!BLOCKING_HINT.test(text)) return undefined;
  for (const [label, decorations = ""] of stripMarkdown(text).matchAll(labelPattern)) {
    if (BLOCKING_DECORATION.test(decorations)) return label.trim();
  }
  return undefined;
}
