// Files and logs can hold secrets that gh-aw never redacts, so rules read them only through extracts. An extract holds
// the fields that a rule uses, and it is all that the saved inputs store.
import type { Codec } from "../base/codec.ts";
import { validate } from "../base/json-validation.ts";
import type { ReadResult } from "../base/read-result.ts";
import { mapResult } from "../base/read-result.ts";
import type { Timeline, TranscriptContent } from "../transcript/model.ts";
import { defineReadResultCodec } from "./read-result-codec.ts";
import { parseJsonFile } from "./text-files.ts";

export interface Extract<T> {
  /** Its key in the saved inputs: a constant, followed by every parameter that the value depends on. Never rename it. */
  readonly id: string;
  /** It must not encode a value as `undefined`, which means "not saved". Use `nullable`, not `optional`. */
  readonly codec: Codec<T>;
}

export interface FileExtract<T> extends Extract<T> {
  extract(file: ReadResult<string>): T;
}

export interface LogExtract<T> extends Extract<T> {
  /** Set if the value also depends on the queue or a file. Any other is shared by all evaluations of one transcript. */
  readonly readsOtherInputs?: true;
  extract(content: TranscriptContent, timeline: Pick<Timeline, "dispatches">): T;
}

/** Defines an extract of a JSON file. `convert` may call the `require` functions, which make the result damaged. */
export function defineJsonExtract<T>(
  id: string,
  codec: Codec<T>,
  convert: (json: unknown) => T,
): FileExtract<ReadResult<T>> {
  return {
    id,
    codec: defineReadResultCodec(codec),
    extract: (file) => mapResult(parseJsonFile(file), (json) => validate(() => convert(json))),
  };
}
