import type { JsonValues } from "../transcript/answers/json-values.ts";
import { findJsonValues } from "../transcript/answers/json-values.ts";
import { selectPointerValue } from "./pointers.ts";

/** A value that a quoted format has in place of a real one: `...`, `<verdict>` or `APPROVE|REJECT`. */
const PLACEHOLDER = /^(?:\.{3}|\u2026|<[^<>]{1,100}>|[\w -]{1,30}(?:\|[\w -]{1,30}){1,10})$/;

interface AnswerValues extends Pick<JsonValues, "values" | "hasBrokenObject"> {
  /** The answer has the value, or a JSON object or list without it. */
  readonly hasJson: boolean;
}

/** Returns the value at `pointer` in every JSON value of `answer`, so that a quoted example hides no real one. */
export function selectAnswerValues(answer: string, pointer: string): AnswerValues {
  const firstKey = pointer.split("/")[1]?.replaceAll("~1", "/").replaceAll("~0", "~");
  const { values: documents, hasBrokenObject } = findJsonValues(answer, firstKey ? [firstKey] : []);
  const values = documents.map((json) => selectPointerValue(json, pointer)).filter((value) => value !== undefined);
  const hasJson = values.length > 0 || documents.some((json) => typeof json === "object");
  const realValues = values.filter((value) => typeof value !== "string" || !PLACEHOLDER.test(value));
  return { values: realValues.length > 0 ? realValues : values, hasBrokenObject, hasJson };
}
