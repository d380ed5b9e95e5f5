import type { JsonObject } from "../../base/json.ts";
import type { PostRequest } from "../posts.ts";

/** A write operation, with the type and the fields of the matching safe output. */
export interface WriteRequest extends PostRequest {
  /** The fields that are known, if `fields` is `undefined` because others are known only at run time. */
  readonly partialFields?: JsonObject | undefined;
  /** The file from which a command reads `body`. */
  readonly bodyFile?: string | undefined;
  /** A later call of the same tool replaces it, so the guard never denies it. */
  readonly isRevisable?: boolean | undefined;
}
