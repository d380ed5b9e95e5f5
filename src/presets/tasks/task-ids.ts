import { STRING } from "../../base/codec.ts";
import { deduplicate } from "../../base/collections.ts";
import { requireValue } from "../../base/json-validation.ts";

const MAX_ID_LENGTH = 20;
/** An id that is not part of a longer token, such as `v2.1`, `node-2.1` or `2.1.x`. */
const STANDALONE_ID =
  /(?<![a-z\d.]|[a-z\d]_|[a-z]-)(?:task-)?(\d{1,20}(?:\.\d{1,20}){1,9})(?![a-z\d]|\.[a-z\d]|-[a-z])/gi;
const TASK_ID_LINE = /^[ \t*`-]*task_?id[*`]*:.*/gim;
const TASK_LINE = /^[ \t*`#-]*task[*`]*:.*/gim;

/** A decoded id is validated again, because it becomes part of a path. */
export const TASK_ID_CODEC = STRING.convert<string>(
  (id) => id,
  (stored, path) => requireValue(toTaskId(stored), path, "a task id"),
);

/** Returns the normalized id, which is safe in a file name, or `undefined` if `value` is not a task id. */
export function toTaskId(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  const id = value.trim().replace(/^task-/i, "");
  return id.length <= MAX_ID_LENGTH && /^\d+(?:\.\d+)+$/.test(id) ? id : undefined;
}

/**
 * Returns the non-empty groups of ids that a dispatch names, most explicit first: in `idFields`, on `taskId:` lines,
 * on `TASK:` lines, and anywhere in `prompt`.
 */
export function findNamedTasks(idFields: readonly unknown[], prompt = ""): string[][] {
  const promptIds = findTaskIds(prompt);
  const findIdsOnLines = (linePattern: RegExp): string[] =>
    promptIds.length > 0 ? findTaskIds(prompt.match(linePattern)?.join("\n") ?? "") : [];
  const fieldIds = deduplicate(idFields.flat().flatMap((field) => toTaskId(field) ?? []));
  return [fieldIds, findIdsOnLines(TASK_ID_LINE), findIdsOnLines(TASK_LINE), promptIds].filter((ids) => ids.length > 0);
}

export function findTaskIds(text: string): string[] {
  if (!/\d\.\d/.test(text)) return [];
  return deduplicate(Array.from(text.matchAll(STANDALONE_ID), (match) => match[1] ?? "")).filter(toTaskId);
}
