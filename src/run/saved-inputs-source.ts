import type { Input } from "../base/read-result.ts";
import { ABSENT, getPresentValue, UNKNOWN } from "../base/read-result.ts";
import type { SavedInputs } from "./saved-inputs-codec.ts";
import type { InputName, Source } from "./source.ts";

/** Returns a source that gives what the check read. Any other input comes from `download`. */
export function createSavedSource(saved: SavedInputs, download: Source): Source {
  return {
    queue: download.queue,
    runId: saved.runId,
    event: saved.event,
    sealed: saved.sealed,
    isArmed: saved.isArmed,
    transcript: saved.transcript,
    savedExtracts: { files: saved.fileExtracts, log: getPresentValue(saved.transcript)?.extracts ?? {} },
    list(directory) {
      const listing = getSavedInput(saved.directories, directory);
      return listing.state === "unknown" ? download.list(directory) : listing;
    },
    read(name) {
      const file = getSavedInput(saved.files, name);
      if (file.state !== "unknown") return file;
      if (isMissingFromListing(saved, name)) return ABSENT;
      // The check read the sealed copy, so a downloaded file that the agent changed or recreated is not that input.
      const isSealBroken = saved.sealed?.[name] !== undefined && saved.sealed[name] !== "intact";
      return isSealBroken ? UNKNOWN : download.read(name);
    },
  };
}

function getSavedInput<T>(inputs: Readonly<Record<string, Input<T>>>, name: string): Input<T> {
  return (Object.hasOwn(inputs, name) && inputs[name]) || UNKNOWN;
}

/** Whether the check listed the directory of `name`, and the listing does not have it. */
function isMissingFromListing({ directories }: SavedInputs, name: InputName): boolean {
  const [, directory, fileName] = /^staging\/([^/]+)\/([^/]+)$/.exec(name) ?? [];
  const listing = directory ? getSavedInput(directories, directory) : UNKNOWN;
  if (listing.state !== "present") return listing.state === "absent";
  return !listing.value.some((entry) => entry.replace(/[/@]$/, "") === fileName);
}
