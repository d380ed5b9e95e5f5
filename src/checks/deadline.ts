// The deadline is the post that a rule is for. Work counts only if the log has it before that post.
import { createKeyedQueue, findLatest } from "../base/collections.ts";
import { getPresentValue } from "../base/read-result.ts";
import type { Queue } from "../run/queue.ts";
import { COMMENT, getReviewEvent, INLINE_COMMENT, NON_POSTING_TYPES, SUBMISSION } from "../run/queue.ts";
import type { Run } from "../run/run.ts";
import type { Dispatch, Post, Timeline } from "../transcript/model.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import { normalizeItemType, UNIDENTIFIED_TYPE } from "../transcript/posts.ts";
import type { RuleContext } from "./rule.ts";

export interface Deadline extends Post {
  /** For a sub-agent's post: the dispatches that posted and their ancestors, which cannot have answered before it. */
  readonly exemptDispatches?: ReadonlySet<Dispatch> | undefined;
}

/** A command in the log. `commandIndex` is its index among the commands of the shell call at `order`. */
export type CommandPosition = Pick<Post, "order" | "commandIndex">;

/** `post` is `undefined` if the log does not show the call that queued the item. */
interface QueuedItem {
  readonly type: string;
  readonly post: Post | undefined;
  /** It is an approval, a pull request or a merge. */
  readonly isFinal?: boolean;
}

/** The first group that has a queued item carries the verdict. gh-aw posts inline comments alone as a review too. */
const VERDICT_TYPE_GROUPS: readonly (readonly string[])[] = [
  [SUBMISSION, "create_pull_request", "push_to_pull_request_branch", "merge_pull_request"],
  [INLINE_COMMENT],
  [COMMENT, "create_issue", "create_discussion"],
];

const FINAL_TYPES: readonly string[] = ["create_pull_request", "merge_pull_request"];

/** Returns the last queued post of one of `types`, or by default of the types that carry the run's verdict. */
export function findDeadline(run: Run, types?: readonly string[]): Deadline | undefined {
  return listDeadlines(run, types).at(-1);
}

/** Returns each approval, pull request and merge among those posts, and then the last. No later post amends one. */
export function listDeadlines(run: Run, types?: readonly string[]): Deadline[] {
  const timeline = getPresentValue(run.getTimeline());
  if (!timeline) return [];
  const items = matchItemsToPosts(run.queue, timeline.posts).filter(canSetDeadline);
  const selectedItems = types ? filterByType(items, types.map(normalizeItemType)) : selectVerdictItems(items);
  const lastPost = findLatest(listPosts(selectedItems), ({ order }) => order);
  if (!lastPost) return [];
  const finalPosts = listPosts(selectedItems.filter(({ isFinal }) => isFinal)).filter((post) => post !== lastPost);
  return [...finalPosts.sort((a, b) => a.order - b.order), lastPost].map((post) =>
    post.isBySubAgent ? { ...post, exemptDispatches: collectExemptDispatches(timeline, post) } : post,
  );
}

/** Returns the post that queued each item, by the item's index. It is `undefined` if the log does not show the call. */
export function listItemPosts(run: Run): (Post | undefined)[] {
  return matchItemsToPosts(run.queue, getPresentValue(run.getTimeline())?.posts ?? []).map(({ post }) => post);
}

/** Returns those of `posts` that carry the run's verdict. */
export function selectVerdictPosts(posts: readonly Post[]): Post[] {
  const items = posts.map((post) => ({ type: post.type, post })).filter(canSetDeadline);
  return listPosts(selectVerdictItems(items));
}

/** Returns the deadline of a policy's rule. */
export function findRuleDeadline(context: RuleContext): Deadline | undefined {
  return context.deadline ?? listRuleDeadlines(context).at(-1);
}

/** A rule with `when.verdict` is for the review submission. */
export function listRuleDeadlines({ run, scope }: RuleContext): Deadline[] {
  const isForSubmission = scope.when?.verdict !== undefined && run.queue.submissions.length > 0;
  return listDeadlines(run, scope.for ?? (isForSubmission ? [SUBMISSION] : undefined));
}

/** An answer counts only for the session that received it, and for one that continues that session. */
export function hasEndedInTime(dispatch: Dispatch, deadline: Deadline | undefined): boolean {
  const { endOrder, sessionIndex } = dispatch;
  if (endOrder === undefined) return false;
  if (!deadline || deadline.exemptDispatches?.has(dispatch)) return true;
  return endOrder < deadline.order && sessionIndex === deadline.sessionIndex;
}

export function hasAnsweredInTime(dispatch: Dispatch, deadline: Deadline | undefined): boolean {
  return dispatch.status === "finished" && hasEndedInTime(dispatch, deadline);
}

/** Within the call that posts, a command is in time unless it is known to follow the posting command. */
export function isBeforeDeadline(
  { order, commandIndex = 0 }: CommandPosition,
  deadline: CommandPosition | undefined,
): boolean {
  if (order !== deadline?.order) return order < (deadline?.order ?? END_OF_LOG);
  return commandIndex <= (deadline.commandIndex ?? commandIndex);
}

/**
 * Pairs items and posts of one type in order, because gh-aw keeps the earliest if the agent posts more than the workflow
 * allows. The items that remain take the unidentified posts, of which the last may have queued several.
 */
function matchItemsToPosts({ items, isAbsent }: Queue, posts: readonly Post[]): QueuedItem[] {
  if (isAbsent) return posts.filter((post) => !isUnidentified(post)).map((post) => ({ type: post.type, post }));
  const takePost = createKeyedQueue(posts, ({ type }) => type);
  const lastUnidentifiedPost = posts.findLast(isUnidentified);
  return items.map((item) => {
    const { type } = item;
    const post = takePost(type) ?? takePost(UNIDENTIFIED_TYPE) ?? lastUnidentifiedPost;
    const isFinal = type === SUBMISSION ? getReviewEvent(item) === "APPROVE" : FINAL_TYPES.includes(type);
    return { type, post: post && { ...post, type }, isFinal };
  });
}

function listPosts(items: readonly QueuedItem[]): Post[] {
  return items.flatMap(({ post }) => post ?? []);
}

function isUnidentified({ type }: Post): boolean {
  return type === UNIDENTIFIED_TYPE;
}

/** Reviewers that run in parallel each post their own inline comments, before the others have answered. */
function canSetDeadline({ type, post }: QueuedItem): boolean {
  return !(type === INLINE_COMMENT && post?.isBySubAgent);
}

function filterByType(items: readonly QueuedItem[], types: readonly string[]): QueuedItem[] {
  return items.filter(({ type }) => types.includes(type));
}

function selectVerdictItems(items: readonly QueuedItem[]): QueuedItem[] {
  const groups = VERDICT_TYPE_GROUPS.map((types) => filterByType(items, types));
  return groups.find((group) => group.length > 0) ?? items.filter(({ type }) => !NON_POSTING_TYPES.has(type));
}

function collectExemptDispatches({ dispatches, posts }: Timeline, deadline: Post): Set<Dispatch> {
  const exemptDispatches = new Set<Dispatch>();
  const earlierPosts = posts.filter(({ order, type }) => order <= deadline.order && !NON_POSTING_TYPES.has(type));
  for (const { callerIndex } of earlierPosts) {
    const poster = dispatches[callerIndex ?? -1];
    if (poster) exemptDispatches.add(poster);
  }
  let ancestor = dispatches[deadline.callerIndex ?? -1];
  for (let depth = 0; ancestor && depth < dispatches.length; depth += 1) {
    exemptDispatches.add(ancestor);
    ancestor = dispatches[ancestor.parentIndex ?? -1];
  }
  return exemptDispatches;
}
