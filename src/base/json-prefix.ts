interface Span {
  readonly start: number;
  readonly end: number;
}

interface Prefix {
  /** The outermost complete objects in the prefix that have a matching key. */
  readonly objects: Span[];
  /** The prefix is a whole value, which ends at `resumeOffset`. */
  readonly isComplete: boolean;
  /** The offset of the outermost object that has a matching key and is not closed. */
  readonly unclosedOffset: number | undefined;
  /** The text ended while it was still a valid prefix of JSON. */
  readonly isTruncated: boolean;
  /** The offset at which the search for another object continues. */
  readonly resumeOffset: number;
}

export type KeyPredicate = (text: string, start: number, end: number) => boolean;

export const QUOTE = 0x22;
export const COMMA = 0x2c;
const COLON = 0x3a;
export const BACKSLASH = 0x5c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const SPACE = 0x20;

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

const LIST_CONTAINER = -1;
type ExpectedToken = "value" | "first value" | "key" | "first key" | "colon" | "comma";

/**
 * Reads as much valid JSON as follows the brace or bracket at `start`, without recursion or exceptions.
 * Trying `JSON.parse` at every brace instead would take quadratic time.
 */
export function scanPrefix(text: string, start: number, matchesKey: KeyPredicate): Prefix {
  const objects: Span[] = [];
  const openContainers: number[] = [];
  const matchedObjects: number[] = [];
  let expected: ExpectedToken = "value";
  let resumeOffset = start + 1;
  let offset = start;

  while (offset < text.length) {
    const char = text.charCodeAt(offset);
    const container =
      openContainers.length > 0 ? (openContainers[openContainers.length - 1] as number) : LIST_CONTAINER;
    const expectsValue: boolean = expected === "value" || expected === "first value";
    let next = offset + 1;

    if (char === SPACE || char === 0x0a || char === 0x0d || char === 0x09) {
      offset = next;
      continue;
    }
    if (char === QUOTE && (expectsValue || expected === "key" || expected === "first key")) {
      // If this quote is unbalanced, the next object starts inside what looks like a string.
      resumeOffset = next;
      next = findStringEnd(text, next);
      if (text.charCodeAt(next) !== QUOTE) {
        offset = next;
        break;
      }
      if (!expectsValue && matchesKey(text, offset + 1, next) && matchedObjects.at(-1) !== container)
        matchedObjects.push(container);
      expected = expectsValue ? "comma" : "colon";
      next += 1;
    } else if (char === COLON && expected === "colon") {
      expected = "value";
    } else if (char === COMMA && expected === "comma") {
      expected = container === LIST_CONTAINER ? "value" : "key";
    } else if (expectsValue && (char === OPEN_OBJECT || char === OPEN_LIST)) {
      openContainers.push(char === OPEN_OBJECT ? offset : LIST_CONTAINER);
      expected = char === OPEN_OBJECT ? "first key" : "first value";
      resumeOffset = next;
    } else if (
      char === CLOSE_LIST &&
      container === LIST_CONTAINER &&
      (expected === "comma" || expected === "first value")
    ) {
      openContainers.pop();
      expected = "comma";
      if (openContainers.length === 0) return toCompletePrefix(objects, next);
    } else if (
      char === CLOSE_OBJECT &&
      container !== LIST_CONTAINER &&
      (expected === "comma" || expected === "first key")
    ) {
      openContainers.pop();
      while ((objects.at(-1)?.start ?? -1) > container) objects.pop();
      if (matchedObjects.at(-1) === container) objects.push({ start: matchedObjects.pop() ?? container, end: next });
      expected = "comma";
      resumeOffset = next;
      if (openContainers.length === 0) return toCompletePrefix(objects, next);
    } else {
      SCALAR.lastIndex = offset;
      if (!expectsValue || !SCALAR.test(text)) break;
      next = SCALAR.lastIndex;
      expected = "comma";
    }
    offset = next;
  }
  const isTruncated = offset >= text.length;
  return { objects, isComplete: false, unclosedOffset: matchedObjects[0], isTruncated, resumeOffset };
}

function toCompletePrefix(objects: Span[], end: number): Prefix {
  return { objects, isComplete: true, unclosedOffset: undefined, isTruncated: false, resumeOffset: end };
}

/** Returns the offset of the closing quote, or of the first character that a JSON string cannot contain. */
function findStringEnd(text: string, from: number): number {
  let offset = from;
  while (offset < text.length) {
    const char = text.charCodeAt(offset);
    if (char === QUOTE || char < SPACE) break;
    if (char === BACKSLASH) {
      ESCAPE.lastIndex = offset;
      if (!ESCAPE.test(text)) break;
      offset = ESCAPE.lastIndex;
    } else {
      offset += 1;
    }
  }
  return offset;
}
