import { decodeText } from "./bytes.ts";
import type { JsonObject } from "./json.ts";
import { parseJson } from "./json.ts";
import { validateObject } from "./json-validation.ts";
import type { ReadResult } from "./read-result.ts";
import { mapResult } from "./read-result.ts";

/** Parses the JSON object that an engine or an agent sent on standard input. */
export function parsePayload(bytes: ReadResult<Uint8Array>): ReadResult<JsonObject> {
  return validateObject(mapResult(decodeText(bytes), parseJson), (fields) => fields);
}
