// gh-aw's sanitizer rewrites the bodies in the queue. safeoutputs.jsonl has them as the agent wrote them.
import { defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { createKeyedQueue } from "../../base/collections.ts";
import type { JsonObject } from "../../base/json.ts";
import { asNumber, asScalarText, asText } from "../../base/json.ts";
import { forEachJsonLine } from "../../base/json-lines.ts";
import { describeReadFailure, mapResult, toPresent } from "../../base/read-result.ts";
import { FILES } from "../../run/file-names.ts";
import type { Item, Queue } from "../../run/queue.ts";
import { getItemBody, INLINE_COMMENT, selectItems, toItem } from "../../run/queue.ts";
import { defineReadResultCodec } from "../../run/read-result-codec.ts";
import type { Run } from "../../run/run.ts";

export interface UnsanitizedBody {
  readonly text: string;
  /** Set if `text` is the queue's sanitized body. It says why the original is unavailable. */
  readonly fallbackReason?: string;
}

/** A queue item whose body safeoutputs.jsonl does not have unchanged. */
interface BodyDifference {
  readonly itemIndex: number;
  /** `undefined` if the file has no line for the item. */
  readonly originalBody: string | undefined;
}

const BODY_DIFFERENCES_CODEC = defineReadResultCodec(
  defineObjectCodec<BodyDifference>({ itemIndex: ["item", NUMBER], originalBody: ["body", STRING.optional] }).list,
);

/** Returns the location of an inline comment, as `path:line`. */
export function formatAnchor({ path, line }: JsonObject): string {
  return `${asScalarText(path) ?? ""}:${asNumber(line) ?? ""}`;
}

/** Returns a function that gives the unsanitized body of a queue item of one of `types`. */
export function readUnsanitizedBodies(run: Run, types: readonly string[]): (item: Item) => UnsanitizedBody {
  const differences = run.extractFromFile(`root/${FILES.rawQueue}`, {
    id: `unsanitized bodies of ${types.join(" ")}`,
    codec: BODY_DIFFERENCES_CODEC,
    extract: (file) => mapResult(file, (text) => toPresent(findBodyDifferences(text, run.queue, types))),
  });
  if (differences.state !== "present") {
    const fallbackReason = `${FILES.rawQueue} ${describeReadFailure(differences)}`;
    return (item) => ({ text: getItemBody(item), fallbackReason });
  }
  const differencesByIndex = new Map(differences.value.map((difference) => [difference.itemIndex, difference]));
  return (item) => {
    const difference = differencesByIndex.get(item.index);
    if (!difference) return { text: getItemBody(item) };
    if (difference.originalBody !== undefined) return { text: difference.originalBody };
    return { text: getItemBody(item), fallbackReason: `${FILES.rawQueue} has no line for it` };
  };
}

function findBodyDifferences(rawQueueText: string, queue: Queue, types: readonly string[]): BodyDifference[] {
  const rejectedLines = new Set(queue.errors.map((error) => Number(/^Line (\d+):/.exec(asText(error) ?? "")?.[1])));
  const items = selectItems(queue, ...types);
  const takeItem = createKeyedQueue(items, getMatchingKey);
  const hasLineByIndex = new Uint8Array(queue.items.length);
  const differences: BodyDifference[] = [];
  // gh-aw's ingest step trims the file before it numbers the lines that it rejects.
  forEachJsonLine(rawQueueText.trimStart(), (record, lineNumber) => {
    if (!record || rejectedLines.has(lineNumber)) return;
    const rawItem = toItem(record, lineNumber);
    const item = takeItem(getMatchingKey(rawItem));
    if (!item) return;
    hasLineByIndex[item.index] = 1;
    const originalBody = getItemBody(rawItem);
    if (originalBody !== getItemBody(item)) differences.push({ itemIndex: item.index, originalBody });
  });
  for (const { index } of items) {
    if (!hasLineByIndex[index]) differences.push({ itemIndex: index, originalBody: undefined });
  }
  return differences;
}

function getMatchingKey({ type, fields }: Item): string {
  return type === INLINE_COMMENT ? `${type} ${formatAnchor(fields)}` : type;
}
