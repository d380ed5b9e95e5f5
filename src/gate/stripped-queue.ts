import { join } from "node:path";
import { asObject } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import { truncate } from "../base/message-format.ts";
import { getPresentValue } from "../base/read-result.ts";
import type { Queue, Stamp } from "../run/queue.ts";
import { REPORT_INCOMPLETE } from "../run/queue.ts";
import { parseJsonFile, readTextFile } from "../run/text-files.ts";

const MAX_REASON_LENGTH = 1024;

/** Returns the text of a queue that has `stamp` and only the items of `queue` that post nothing, or that `stamp` keeps. */
export function serializeStrippedQueue(queue: Queue | undefined, stamp: Stamp, runnerTemp: string | undefined): string {
  const { outcome, codes, originalSha256, keptTypes } = stamp;
  const keptItems = queue?.items.filter(({ type, isPosting }) => !isPosting || keptTypes?.includes(type)) ?? [];
  const failureItems = isReportIncompleteEnabled(runnerTemp) ? [createFailureItem(queue, stamp)] : [];
  // gh-aw keeps the earliest items of a type, so the gate's item goes before any that the agent queued.
  const agentItemIndex = keptItems.findIndex(({ type }) => type === REPORT_INCOMPLETE);
  const insertionIndex = agentItemIndex < 0 ? keptItems.length : agentItemIndex;
  const items = keptItems.map(({ fields }) => fields).toSpliced(insertionIndex, 0, ...failureItems);
  const dispatchGate = { outcome, codes, originalSha256, keptTypes };
  try {
    return JSON.stringify({ ...queue?.document, items, dispatchGate });
  } catch {
    // The document is nested too deeply to serialize. The saved original still has all of it.
    return JSON.stringify({ items: failureItems, dispatchGate });
  }
}

/** Without this item gh-aw usually files no failure issue. `reason` can be posted, so it has no text from the agent. */
function createFailureItem(queue: Queue | undefined, { outcome, codes }: Stamp): { type: string; reason: string } {
  const action = queue?.hasPostingItems === false ? "failed this run" : "withheld this run's outputs";
  const cause = outcome === "block" ? `it violated ${codes.join(", ")}` : "the gate could not evaluate it";
  return { type: REPORT_INCOMPLETE, reason: truncate(`dispatch-gate ${action} because ${cause}.`, MAX_REASON_LENGTH) };
}

/** gh-aw fails on an item type that the workflow does not enable. Its config holds tokens, so return nothing else of it. */
function isReportIncompleteEnabled(runnerTemp: string | undefined): boolean {
  if (!runnerTemp) return false;
  const config = readTextFile(join(runnerTemp, "gh-aw", "safeoutputs", "config.json"), LIMITS.stagedBytes);
  return REPORT_INCOMPLETE in asObject(getPresentValue(parseJsonFile(config)));
}
