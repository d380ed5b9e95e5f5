import { ANY_JSON, BOOLEAN, defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { groupBy } from "../../base/collections.ts";
import type { JsonObject } from "../../base/json.ts";
import { asNumber, asText, isObject } from "../../base/json.ts";
import { requireList, requireObject, requireString, requireValue } from "../../base/json-validation.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Item, Queue } from "../../run/queue.ts";
import { COMMENT, getItemBody, selectItems } from "../../run/queue.ts";
import type { Run } from "../../run/run.ts";
import { formatAnchor } from "./unsanitized-bodies.ts";

export const SUBMISSION_PLAN_FILE = "submission-plan.json";

/** The fields that change where an item is posted. */
export const TARGET_FIELDS = ["side", "start_line", "pull_request_number", "repo"];

/** The spellings in the staged file, which the extract also stores. */
const EVENTS = ["APPROVE", "REQUEST_CHANGES", "COMMENT", "HOLD_FOR_HUMAN"] as const;

/** To keep text out of the saved inputs, it has a body only if that must be compared and the queue does not have it. */
export interface PlannedPost {
  readonly body: string | undefined;
  /** The index of a queue item that has exactly the planned body. */
  readonly bodyItemIndex: number | undefined;
  /** Those of `TARGET_FIELDS` that the plan sets. */
  readonly target: JsonObject | undefined;
}

export interface PlannedComment extends PlannedPost {
  /** In the form of `formatAnchor`. */
  readonly anchor: string;
}

export interface SubmissionPlan extends PlannedPost {
  readonly event: (typeof EVENTS)[number];
  readonly skipsSubmission: boolean;
  readonly comments: readonly PlannedComment[];
}

const POST_KEYS = {
  body: ["body", STRING.optional],
  bodyItemIndex: ["bodyOfItem", NUMBER.optional],
  target: ["target", ANY_JSON.record.optional],
} as const;

const PLAN_CODEC = defineObjectCodec<SubmissionPlan>({
  event: ["event", defineEnumCodec(EVENTS)],
  skipsSubmission: ["skipSubmission", BOOLEAN],
  ...POST_KEYS,
  comments: ["comments", defineObjectCodec<PlannedComment>({ anchor: ["anchor", STRING], ...POST_KEYS }).list],
});

/** Comparing a planned body with more queued ones than this would take quadratic time. */
const MAX_BODY_CANDIDATES = 10;

export function readSubmissionPlan(run: Run): ReadResult<SubmissionPlan> {
  const extract = defineJsonExtract("planned posts", PLAN_CODEC, (json) => parsePlan(json, run.queue));
  return run.extractFromFile(`staging/${SUBMISSION_PLAN_FILE}`, extract);
}

export function getPlannedBody({ body, bodyItemIndex }: PlannedPost, queue: Queue): string {
  const item = bodyItemIndex === undefined ? undefined : queue.items[bodyItemIndex];
  return item ? getItemBody(item) : (body ?? "");
}

function parsePlan(json: unknown, queue: Queue): SubmissionPlan {
  const fields = requireObject(json, "");
  const { body = "", comments = [] } = fields;
  const statedEvent = asText(fields.event)?.trim().toUpperCase();
  const knownEvent = EVENTS.find((name) => name === statedEvent);
  const event = requireValue(knownEvent, "event", `one of ${EVENTS.join(", ")}`);
  const isHold = event === "HOLD_FOR_HUMAN";
  const bodyCandidates = isHold ? selectItems(queue, COMMENT) : queue.submissions;
  const post = toPlannedPost(fields, requireString(body, "body"), bodyCandidates);
  const itemsByAnchor = groupBy(queue.inlineComments, (item) => formatAnchor(item.fields));
  const plannedComments = requireList(comments, "comments", (value, path) => parseComment(value, path, itemsByAnchor));
  return { ...post, event, skipsSubmission: fields.skipSubmission === true, comments: isHold ? [] : plannedComments };
}

function parseComment(value: unknown, path: string, itemsByAnchor: ReadonlyMap<string, Item[]>): PlannedComment {
  const fields = requireObject(value, path);
  requireString(fields.path, `${path}.path`);
  requireValue(asNumber(fields.line), `${path}.line`, "a number");
  const anchor = formatAnchor(fields);
  const plannedBody = requireString(fields.body, `${path}.body`);
  const { body, bodyItemIndex, target } = toPlannedPost(fields, plannedBody, itemsByAnchor.get(anchor) ?? []);
  return { anchor, body, bodyItemIndex, target };
}

/** `candidates` are the queue items with which the rule can compare the post. */
function toPlannedPost(fields: JsonObject, body: string, candidates: readonly Item[]): PlannedPost {
  if (candidates.length === 0) return { body: undefined, bodyItemIndex: undefined, target: undefined };
  const sameBodyItem = candidates.slice(0, MAX_BODY_CANDIDATES).find((item) => getItemBody(item) === body);
  return { body: sameBodyItem ? undefined : body, bodyItemIndex: sameBodyItem?.index, target: parseTarget(fields) };
}

/** A list or an object is stored empty, because it matches no queued value and no message shows its content. */
function parseTarget(fields: JsonObject): JsonObject | undefined {
  let target: Record<string, unknown> | undefined;
  for (const name of TARGET_FIELDS) {
    const value = fields[name];
    if (value === undefined) continue;
    target ??= {};
    if (Array.isArray(value)) target[name] = [];
    else target[name] = isObject(value) ? {} : value;
  }
  return target;
}
