import type { JsonObject } from "../../../base/json.ts";

/** A `tool_use` block. Its input is not kept, because that can be most of a log. */
export interface Call {
  readonly key: string;
  readonly toolName: string;
  readonly caller: string | undefined;
  readonly isBackground: boolean;
}

/** A `tool_result` block. */
export interface Result {
  readonly text: string;
  readonly isError: boolean;
  /** The record's structured result, which a sub-agent's records lack. */
  readonly details: JsonObject;
  /** The block's entry in the record's `tool_result_meta`. */
  readonly meta: JsonObject;
}

/** How a background task ended, from a notification or from a `TaskOutput` result. */
export type TaskEnd = JsonObject;
