import type { JsonObject } from "../base/json.ts";
import { toPresent, UNKNOWN } from "../base/read-result.ts";
import { TOOL_VERSION } from "../base/version.ts";
import type { ExtractedValue, Reads } from "./run.ts";
import type { SavedInputs } from "./saved-inputs-codec.ts";
import { SAVED_INPUTS_CODEC, SAVED_INPUTS_VERSION } from "./saved-inputs-codec.ts";
import type { Source } from "./source.ts";

type CheckSettings = Pick<SavedInputs, "queueSize" | "policy" | "setupErrors">;

/** Returns the text of the saved inputs. `source` is `undefined` if the check failed before it had one. */
export function serializeSavedInputs(settings: CheckSettings, source: Source | undefined, reads: Reads): string {
  const transcript = source?.transcript ?? UNKNOWN;
  const saved: SavedInputs = {
    ...settings,
    version: SAVED_INPUTS_VERSION,
    toolVersion: TOOL_VERSION,
    runId: source?.runId,
    event: source?.event,
    sealed: source?.sealed,
    isArmed: source?.isArmed,
    transcript:
      transcript.state === "present"
        ? toPresent({ ...transcript.value, extracts: encodeExtracts(reads.logExtracts) })
        : transcript,
    directories: Object.fromEntries(reads.directories),
    fileExtracts: encodeExtracts(reads.fileExtracts),
    files: Object.fromEntries(reads.failedFiles),
  };
  return `${JSON.stringify(SAVED_INPUTS_CODEC.encode(saved))}\n`;
}

function encodeExtracts(extracts: ReadonlyMap<string, ExtractedValue>): JsonObject {
  return Object.fromEntries(Array.from(extracts, ([key, { encode }]) => [key, encode()]));
}
