const MAX_VALUE_LENGTH = 100;

export function pluralize(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** Shortens `text` to `maxLength` UTF-16 units with an ellipsis, without splitting a surrogate pair. */
export function truncate(text: string, maxLength = MAX_VALUE_LENGTH): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Formats a value from the run for a message. The content of a list or an object is never shown. */
export function quote(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(truncate(value));
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return value === undefined ? "nothing" : String(value);
}

export function formatList(names: readonly string[], maxCount = 8): string {
  const shown = names.slice(0, maxCount).map((name) => truncate(name));
  return names.length > maxCount ? `${shown.join(", ")} and ${names.length - maxCount} more` : shown.join(", ");
}
