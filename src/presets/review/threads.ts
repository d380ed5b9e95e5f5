import { defineObjectCodec, FLAG, NUMBER, STRING } from "../../base/codec.ts";
import type { JsonObject } from "../../base/json.ts";
import { asList, asNumber, asObject, asScalarText, asText } from "../../base/json.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { findOpeningBlockingLabel } from "../../transcript/answers/labels.ts";
import type { CodeLocation } from "../../transcript/answers/model.ts";
import { parseLocation } from "../../transcript/answers/review-findings.ts";

export const THREADS_FILE = "threads.json";
export const HUMAN_THREADS_FILE = "human-threads.json";
export const REREVIEW_FILE = "rereview.json";

/** An unresolved review thread of the pull request. */
interface OpenThread extends CodeLocation {
  readonly id: string | undefined;
  /** Its first comment starts with a blocking label. */
  readonly isBlocking: boolean;
}

const OPEN_THREAD_CODEC = defineObjectCodec<OpenThread>({
  id: ["id", STRING.optional],
  path: ["path", STRING],
  line: ["line", NUMBER.optional],
  isBlocking: ["isBlocking", FLAG],
});

const OPEN_THREADS = defineJsonExtract("open threads", OPEN_THREAD_CODEC.list, (json) =>
  asList(json)
    .map(asObject)
    .filter(({ resolved }) => resolved !== true)
    .map(parseThread)
    // No rule uses a thread that does not block and covers no location.
    .filter(({ path, isBlocking }) => path !== "" || isBlocking),
);

const KEPT_BLOCKING_COUNT = defineJsonExtract(
  "kept blocking count",
  NUMBER,
  (json) => asNumber(asObject(json).keptBlockingCount) ?? 0,
);

export function readOpenThreads(run: Run, file: string): ReadResult<readonly OpenThread[]> {
  return run.extractFromFile(`staging/${file}`, OPEN_THREADS);
}

/** Returns the number of blocking threads that stay open, as the re-review script counted them. */
export function readKeptBlockingCount(run: Run): ReadResult<number> {
  return run.extractFromFile(`staging/${REREVIEW_FILE}`, KEPT_BLOCKING_COUNT);
}

function parseThread(fields: JsonObject): OpenThread {
  const { path, line } = parseLocation(fields);
  const firstComment = asText(asObject(asList(fields.comments)[0]).body) ?? "";
  const isBlocking = findOpeningBlockingLabel(firstComment) !== undefined;
  return { id: asScalarText(fields.thread_id), path, line, isBlocking };
}
