import type { JsonObject } from "../base/json.ts";
import { asList, asObject, asText, isObject, parseJson } from "../base/json.ts";
import type { ReadResult } from "../base/read-result.ts";
import { mapResult, toDamaged, toPresent } from "../base/read-result.ts";
import { normalizeItemType } from "../transcript/posts.ts";

export const SUBMISSION = "submit_pull_request_review";
export const INLINE_COMMENT = "create_pull_request_review_comment";
export const RESOLUTION = "resolve_pull_request_review_thread";
export const COMMENT = "add_comment";
export const REPORT_INCOMPLETE = "report_incomplete";

/** The types that post nothing. It is an allow-list, because a custom job can add a posting type of any name. */
export const NON_POSTING_TYPES: ReadonlySet<string> = new Set([
  "upload_artifact",
  "noop",
  "missing_tool",
  "missing_data",
  "report_missing_tool",
  "report_missing_data",
  REPORT_INCOMPLETE,
]);

export interface Item {
  /** Its index in the queue, from 0. */
  readonly index: number;
  /** In the form of `normalizeItemType`. */
  readonly type: string;
  /** Its exact type is not in `NON_POSTING_TYPES`. A differently spelled kept type therefore counts as posting. */
  readonly isPosting: boolean;
  readonly fields: JsonObject;
}

/** The record that the gate adds to a queue that it strips. */
export interface Stamp {
  readonly outcome: "block" | "error";
  readonly codes: readonly string[];
  /** `null` when the original could not be read. */
  readonly originalSha256: string | null;
  /** The posting types that the stripped queue keeps, by the policy's `keep-types`. */
  readonly keptTypes?: readonly string[] | undefined;
}

export interface Queue {
  readonly document: JsonObject;
  readonly items: readonly Item[];
  readonly submissions: readonly Item[];
  readonly inlineComments: readonly Item[];
  readonly hasPostingItems: boolean;
  /** The errors of the lines that gh-aw's ingest step rejected. */
  readonly errors: readonly unknown[];
  /** The run has no queue, so every action of the agent takes effect directly. */
  readonly isAbsent?: true;
  /** The items are write operations, each of which took effect at its position in the log. */
  readonly isPublished?: true;
}

export const NO_QUEUE: Queue = { ...toQueue({}), hasPostingItems: true, isAbsent: true };

export function toItem(value: unknown, index: number): Item {
  const fields = asObject(value);
  const type = asText(fields.type) ?? "";
  return { index, type: normalizeItemType(type) || "(untyped)", isPosting: !NON_POSTING_TYPES.has(type), fields };
}

export function parseQueue(text: string): ReadResult<Queue> {
  return mapResult(parseJson(text), (document) => {
    if (!isObject(document) || !Array.isArray(document.items)) return toDamaged({ kind: "no-items-list" });
    return toPresent(toQueue(document));
  });
}

export function toQueue(document: JsonObject): Queue {
  const items = asList(document.items).map(toItem);
  return {
    document,
    items,
    submissions: items.filter((item) => item.type === SUBMISSION),
    inlineComments: items.filter((item) => item.type === INLINE_COMMENT),
    hasPostingItems: items.some((item) => item.isPosting),
    errors: Array.isArray(document.errors) ? document.errors : [document.errors].filter(Boolean),
  };
}

/** A queue that can still post, besides the types that its stamp keeps, was not stripped by this gate. */
export function parseStamp(queue: Queue): Stamp | undefined {
  const { outcome, codes, originalSha256, keptTypes } = asObject(queue.document.dispatchGate);
  if (outcome !== "block" && outcome !== "error") return undefined;
  const stamp: Stamp = {
    outcome,
    codes: asList(codes).filter((code) => typeof code === "string"),
    originalSha256: /^[0-9a-f]{64}$/.exec(asText(originalSha256) ?? "")?.[0] ?? null,
    ...(Array.isArray(keptTypes) && { keptTypes: keptTypes.filter((type) => typeof type === "string") }),
  };
  return listWithheldItems(queue, stamp.keptTypes).length === 0 ? stamp : undefined;
}

/** The agent can write a stamp too, so one counts only if the policy keeps every type that the stamp does. */
export function isStampAllowed({ keptTypes = [] }: Stamp, policyKeepTypes: readonly string[] = []): boolean {
  return keptTypes.every((type) => policyKeepTypes.includes(type));
}

/** Returns the items that a block removes from `queue`. */
export function listWithheldItems({ items }: Queue, keptTypes: readonly string[] = []): Item[] {
  const keptTypeSet = new Set(keptTypes);
  return items.filter(({ type, isPosting }) => isPosting && !keptTypeSet.has(type));
}

export function selectItems(queue: Queue, ...types: readonly string[]): Item[] {
  const selectedTypes = new Set(types.map(normalizeItemType));
  return queue.items.filter((item) => selectedTypes.has(item.type));
}

export function getReviewEvent(submission: Item): string {
  return asText(submission.fields.event)?.trim().toUpperCase() || "COMMENT";
}

export function getItemBody(item: Item): string {
  return asText(item.fields.body) ?? "";
}

/** gh-aw posts inline comments as a review even when nothing submits them. */
export function hasReview(queue: Queue): boolean {
  return queue.submissions.length > 0 || queue.inlineComments.length > 0;
}

export function hasApproval(queue: Queue): boolean {
  return queue.submissions.some((submission) => getReviewEvent(submission) === "APPROVE");
}
