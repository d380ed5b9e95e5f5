// How a check reads a JSON value from an item, a staged file or an answer.
import { asObject, asScalarText, getOwnField } from "../base/json.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import type { Item } from "../run/queue.ts";
import { getReviewEvent, SUBMISSION } from "../run/queue.ts";
import { selectPointerValue } from "./pointers.ts";

/** `name` is a key, or a pointer if it starts with `/`. */
export function getItemField(item: Item, name: string): unknown {
  const isReviewEvent = item.type === SUBMISSION && (name === "event" || name === "/event");
  if (isReviewEvent) return getReviewEvent(item);
  return name.startsWith("/") ? selectPointerValue(item.fields, name) : getOwnField(item.fields, name);
}

/** Returns the text of a scalar, or of an object's `name`: GitHub gives labels in both forms. */
export function getElementText(value: unknown): string | undefined {
  return asScalarText(value) ?? asScalarText(asObject(value).name);
}

/** Returns the text of each element of `value`, where a single value is a list of one. */
export function listElementTexts(value: unknown): (string | undefined)[] {
  return [value].flat().map(getElementText);
}

/** Returns `getElementText(value)` in NFC, the form in which text is compared. */
export function toComparableText(value: unknown): string | undefined {
  const text = getElementText(value);
  return text && normalizeUnicode(text);
}

/** Returns the comparable text of every scalar in `root`. It does not recurse, because the agent chooses the depth. */
export function collectScalarTexts(root: unknown): Set<string | undefined> {
  const texts = new Set<string | undefined>();
  const pending = [root];
  for (const value of pending) {
    if (typeof value !== "object" || value === null) texts.add(toComparableText(value));
    else for (const child of Object.values(value)) pending.push(child);
  }
  return texts;
}
