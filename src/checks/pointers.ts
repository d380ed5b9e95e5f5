// The pointers of a policy are JSON Pointers in which `*` stands for every element.
import { isObject, resolvePointer } from "../base/json.ts";

/** What a `*` selects in an empty list. Unlike a value that is an empty list, it has no element that can fail a test. */
export const EMPTY_SELECTION: readonly unknown[] = Object.freeze([]);

const WILDCARD_SEGMENT = /\/\*(?=\/|$)/;

export function hasWildcard(pointer: string): boolean {
  return WILDCARD_SEGMENT.test(pointer);
}

/**
 * Returns the value at `pointer`, or `undefined`. With a `*` it returns one flat list. An element that lacks the rest of
 * the pointer is left out, but if all of them lack it there is no value, so that a misspelled key does not select nothing.
 */
export function selectPointerValue(document: unknown, pointer: string): unknown {
  const wildcardOffset = pointer.search(WILDCARD_SEGMENT);
  if (wildcardOffset < 0) return resolvePointer(document, pointer);
  const container = resolvePointer(document, pointer.slice(0, wildcardOffset));
  const rest = pointer.slice(wildcardOffset + "/*".length);
  // As in any JSON Pointer, `*` names an object's key of that name.
  if (isObject(container) && Object.hasOwn(container, "*")) return selectPointerValue(container["*"], rest);

  const elements = isObject(container) ? Object.values(container) : container;
  if (!Array.isArray(elements)) return undefined;
  const values = elements.map((element) => selectPointerValue(element, rest) ?? undefined);
  const presentValues = values.filter((value) => value !== undefined);
  if (presentValues.length === 0 && elements.length > 0) return undefined;
  const selection = presentValues.flat();
  return selection.length === 0 ? EMPTY_SELECTION : selection;
}
