import { createKeyedQueue, groupBy } from "../../base/collections.ts";
import { asScalarText, asText } from "../../base/json.ts";
import { pluralize, quote, truncate } from "../../base/message-format.ts";
import type { RuleFinding } from "../../checks/rule.ts";
import { ANY_LATER_ACTION } from "../../checks/rule.ts";
import type { Item, Queue } from "../../run/queue.ts";
import {
  COMMENT,
  getReviewEvent,
  hasReview,
  INLINE_COMMENT,
  RESOLUTION,
  SUBMISSION,
  selectItems,
} from "../../run/queue.ts";
import type { Run } from "../../run/run.ts";
import type { PlannedComment, PlannedPost, SubmissionPlan } from "./planned-submission.ts";
import { getPlannedBody, TARGET_FIELDS } from "./planned-submission.ts";
import { computeFingerprint, findFirstDifference } from "./text-diff.ts";
import type { UnsanitizedBody } from "./unsanitized-bodies.ts";
import { formatAnchor, readUnsanitizedBodies } from "./unsanitized-bodies.ts";

interface Mismatch extends Pick<RuleFinding, "detail" | "itemIndex" | "resolvableBy"> {
  readonly subject: "verdict" | "review body" | "inline comments" | "thread resolutions" | "hold comment";
}

interface Comparison {
  readonly queue: Queue;
  readonly plan: SubmissionPlan;
  getUnsanitizedBody(item: Item): UnsanitizedBody;
}

/** Each gives the key on which comments at one anchor are paired, from the strictest to the loosest. */
const PAIRING_KEY_FUNCTIONS: readonly ((body: string) => string)[] = [(body) => body, computeFingerprint, () => ""];

/** Returns every difference between the queue and `plan`. */
export function findPlanMismatches(run: Run, plan: SubmissionPlan): Mismatch[] {
  const isHold = plan.event === "HOLD_FOR_HUMAN";
  let lookUpBody: Comparison["getUnsanitizedBody"] | undefined;
  const getUnsanitizedBody = (item: Item): UnsanitizedBody => {
    lookUpBody ??= readUnsanitizedBodies(run, isHold ? [COMMENT] : [SUBMISSION, INLINE_COMMENT]);
    return lookUpBody(item);
  };
  const comparison = { queue: run.queue, plan, getUnsanitizedBody };
  return isHold ? compareHold(comparison) : compareSubmissions(comparison).concat(compareInlineComments(comparison));
}

function compareHold(comparison: Comparison): Mismatch[] {
  const { queue, plan } = comparison;
  const prefix = "The plan holds the change for a person";
  const mismatches: Mismatch[] = [];
  if (hasReview(queue)) mismatches.push({ subject: "verdict", detail: `${prefix}, but a review is queued.` });
  if (selectItems(queue, RESOLUTION).length > 0) {
    mismatches.push({ subject: "thread resolutions", detail: `${prefix}, but thread resolutions are queued.` });
  }
  const comments = selectItems(queue, COMMENT);
  const [comment] = comments;
  if (comment && comments.length === 1) {
    const verbPhrases = [...compareTargets(comment, plan), ...compareBodies(comparison, comment, plan)];
    return [...mismatches, ...toMismatches("hold comment", comment, "The hold comment", verbPhrases)];
  }
  const detail = `${prefix} in one comment, but the queue has ${pluralize(comments.length, "comment")}.`;
  return [...mismatches, { subject: "hold comment", detail, resolvableBy: comment ? undefined : ANY_LATER_ACTION }];
}

function compareSubmissions(comparison: Comparison): Mismatch[] {
  const { queue, plan } = comparison;
  const maySkip = plan.skipsSubmission && plan.event !== "REQUEST_CHANGES" && plan.comments.length === 0;
  if (queue.submissions.length === 0 && !maySkip) {
    const detail = `The plan submits ${plan.event}, but no submission is queued.`;
    return [{ subject: "verdict", detail, resolvableBy: ANY_LATER_ACTION }];
  }
  return queue.submissions.flatMap((item) => [
    ...toMismatches("verdict", item, "The queued review", [
      ...compareEvents(item, plan),
      ...compareTargets(item, plan),
    ]),
    ...toMismatches("review body", item, "The review's body", compareBodies(comparison, item, plan)),
  ]);
}

function compareInlineComments(comparison: Comparison): Mismatch[] {
  const { queue, plan } = comparison;
  const pairs = new Map<Item, PlannedComment>();
  const commentsByAnchor = groupBy(plan.comments, ({ anchor }) => anchor);
  for (const [anchor, items] of groupBy(queue.inlineComments, ({ fields }) => formatAnchor(fields))) {
    pairComments(comparison, items, commentsByAnchor.get(anchor) ?? [], pairs);
  }

  const mismatches = queue.inlineComments.flatMap((item) => {
    const comment = pairs.get(item);
    const verbPhrases = comment
      ? compareTargets(item, comment).concat(compareBodies(comparison, item, comment))
      : ["is queued but is not in the plan."];
    if (verbPhrases.length === 0) return [];
    const itemLabel = `The comment on ${truncate(formatAnchor(item.fields), 200)}`;
    return toMismatches("inline comments", item, itemLabel, verbPhrases);
  });
  const pairedComments = new Set(pairs.values());
  for (const { anchor } of plan.comments.filter((comment) => !pairedComments.has(comment))) {
    const detail = `The plan's comment on ${truncate(anchor, 200)} is not queued.`;
    mismatches.push({ subject: "inline comments", detail, resolvableBy: ANY_LATER_ACTION });
  }
  return mismatches;
}

/** Adds the comments at one anchor to `pairs`. The closest bodies are paired first, so their order does not matter. */
function pairComments(
  { queue, getUnsanitizedBody }: Comparison,
  items: readonly Item[],
  comments: readonly PlannedComment[],
  pairs: Map<Item, PlannedComment>,
): void {
  if (items[0] && comments[0] && items.length === 1 && comments.length === 1) {
    pairs.set(items[0], comments[0]);
    return;
  }
  const unpairedComments = new Set(comments);
  for (const getKey of PAIRING_KEY_FUNCTIONS) {
    const takeComment = createKeyedQueue([...unpairedComments], (comment) => getKey(getPlannedBody(comment, queue)));
    for (const item of items.filter((candidate) => !pairs.has(candidate))) {
      const comment = takeComment(getKey(getUnsanitizedBody(item).text));
      if (comment && unpairedComments.delete(comment)) pairs.set(item, comment);
    }
  }
}

/** Each of `verbPhrases` completes a sentence that starts with `itemLabel`. */
function toMismatches(subject: Mismatch["subject"], item: Item, itemLabel: string, verbPhrases: string[]): Mismatch[] {
  return verbPhrases.map((verbPhrase) => ({ subject, detail: `${itemLabel} ${verbPhrase}`, itemIndex: item.index }));
}

function compareEvents(item: Item, plan: SubmissionPlan): string[] {
  const event = getReviewEvent(item);
  return event === plan.event ? [] : [`is ${truncate(event, 40)}, but the plan's is ${plan.event}.`];
}

function compareTargets({ fields }: Item, { target }: PlannedPost): string[] {
  const verbPhrases: string[] = [];
  for (const name of TARGET_FIELDS) {
    const queuedValue = fields[name] ?? "";
    if (queuedValue === "" || isSameTargetValue(name, queuedValue, target?.[name])) continue;
    verbPhrases.push(`has ${name} ${quote(queuedValue)}, where the plan has ${quote(target?.[name])}.`);
  }
  return verbPhrases;
}

function isSameTargetValue(name: string, queued: unknown, planned: unknown): boolean {
  if (name === "side") return asText(queued)?.toUpperCase() === (asText(planned)?.toUpperCase() ?? "RIGHT");
  const queuedText = asScalarText(queued);
  return queuedText !== undefined && queuedText === asScalarText(planned);
}

function compareBodies({ queue, getUnsanitizedBody }: Comparison, item: Item, post: PlannedPost): string[] {
  const { text, fallbackReason } = getUnsanitizedBody(item);
  const difference = findFirstDifference(getPlannedBody(post, queue), text);
  if (!difference) return [];
  const { line, column, plannedExcerpt, queuedExcerpt } = difference;
  const excerpts = `the plan has ${quote(plannedExcerpt)} and the queue has ${quote(queuedExcerpt)}`;
  const caveat = fallbackReason ? ` gh-aw's sanitizer may be the cause: ${fallbackReason}.` : "";
  return [`differs from the plan at line ${line}, column ${column}: ${excerpts}.${caveat}`];
}
