// Reads the values that a policy names with `file` and `pointer`. Nothing else in the file is saved.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ANY_JSON, BOOLEAN, STRING } from "../base/codec.ts";
import { isObject, resolvePointer } from "../base/json.ts";
import { requireValue } from "../base/json-validation.ts";
import type { ReadResult } from "../base/read-result.ts";
import { getPresentValue } from "../base/read-result.ts";
import { defineJsonExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import type { InputName } from "../run/source.ts";
import { selectPointerValue } from "./pointers.ts";
import { listElementTexts } from "./values.ts";

export interface StagedValueReference {
  readonly file: string;
  readonly pointer: string;
}

export function toStagedInputName(file: string): InputName {
  return `staging/${posix.normalize(file)}`;
}

/** Returns the scalar at `pointer`, or `undefined` if there is no value. A list or an object is returned empty. */
export function readStagedScalar(run: Run, { file, pointer }: StagedValueReference): ReadResult<unknown> {
  const extract = defineJsonExtract(`value at ${JSON.stringify(pointer)}`, ANY_JSON, (json) => {
    const value = resolvePointer(json, pointer);
    if (Array.isArray(value)) return [];
    return isObject(value) ? {} : value;
  });
  return run.extractFromFile(toStagedInputName(file), extract);
}

/** Whether the list or object at `pointer` is deeply equal to `expected`. */
export function matchesStagedValue(run: Run, { file, pointer }: StagedValueReference, expected: unknown): boolean {
  const extract = defineJsonExtract(
    `equals ${JSON.stringify(expected)} at ${JSON.stringify(pointer)}`,
    BOOLEAN,
    (json) => isDeepStrictEqual(resolvePointer(json, pointer), expected),
  );
  return getPresentValue(run.extractFromFile(toStagedInputName(file), extract)) === true;
}

/** Returns the text of each element of the value at `pointer`. An element that has no text is `undefined`. */
export function readStagedList(
  run: Run,
  { file, pointer }: StagedValueReference,
): ReadResult<readonly (string | undefined)[]> {
  const extract = defineJsonExtract(`list at ${JSON.stringify(pointer)}`, STRING.nullable.list, (json) => {
    const value = selectPointerValue(json, pointer) ?? undefined;
    return listElementTexts(requireValue(value, pointer, "a list or a value"));
  });
  return run.extractFromFile(toStagedInputName(file), extract);
}
