// Step 3 of the guard: selects the violations for which it denies the hook's call. It performs no I/O.
import { getOrCreate } from "../../base/collections.ts";
import { IGNORED_DENIAL } from "../../checks/built-in-warnings.ts";
import type { Finding } from "../../policy/verdict.ts";
import type { Denial, DeniedFinding } from "../../run/denials.ts";
import { NON_POSTING_TYPES } from "../../run/queue.ts";
import type { Post } from "../../transcript/model.ts";
import { normalizeItemType } from "../../transcript/posts.ts";

/** A `post` goes into a queue that `check` evaluates later. A `write` takes effect at once. */
export type CallKind = "post" | "write" | "stop";

/** The state of the run at the time of the hook's call. */
export interface RunProgress {
  readonly callKind: CallKind;
  readonly isBySubAgent: boolean;
  /** One for each item of the partial queue, with the same index. */
  readonly items: readonly PartialItem[];
  /** The posts that completed before the call. */
  readonly earlierPosts: readonly Pick<Post, "type" | "isBySubAgent">[];
  readonly hasRunningDispatch: boolean;
}

export interface PartialItem {
  readonly type: string;
  readonly isPosting: boolean;
  /** The hook's call would add this item. Any other item is already queued, and cannot be removed. */
  readonly isNew: boolean;
  /** It is false if the fields are known only at run time, as in `--body "$(cat file)"`. */
  readonly hasKnownFields: boolean;
}

/**
 * After this many denied turns for one code and subject the guard allows the call, so that the agent cannot loop forever.
 * At three denials gh-aw's harness stops retrying a failed engine.
 */
const MAX_DENIED_TURNS = 2;
const SAME_TURN_INSTRUCTION = "An earlier call of this message was denied. Follow the instructions of that denial.";

/** `turnId` identifies the model's message that made the call. All posts of a denied turn are denied. */
export function selectDenials(
  violations: readonly Finding[],
  progress: RunProgress,
  earlierDenials: readonly Denial[],
  turnId?: string,
): Finding[] {
  const turnDenial = earlierDenials.find((denial) => turnId !== undefined && denial.turnId === turnId);
  const findings = selectForCall(
    violations,
    progress,
    earlierDenials.filter(({ turnId: id }) => !turnDenial || id !== turnId),
  );
  const isPosting = progress.callKind !== "stop" && progress.items.some(({ isNew, isPosting }) => isNew && isPosting);
  if (findings.length > 0 || !turnDenial || !isPosting) return findings;
  return turnDenial.findings.map((finding) => ({
    ...finding,
    detail: "",
    remedy: "",
    agentInstruction: SAME_TURN_INSTRUCTION,
  }));
}

function selectForCall(violations: readonly Finding[], progress: RunProgress, denials: readonly Denial[]): Finding[] {
  if (progress.callKind === "write") return selectWriteDenials(violations, progress);
  const deniedTurns = collectDeniedTurns(denials);
  const isBelowLimit = (violation: Finding): boolean =>
    (deniedTurns.get(getFindingKey(violation))?.size ?? 0) < MAX_DENIED_TURNS;
  const candidates = violations.filter((violation) => isActionable(violation, progress) && isBelowLimit(violation));
  return progress.callKind === "post"
    ? selectPostDenials(candidates, progress)
    : selectStopDenials(candidates, progress);
}

/** Returns the turns that were denied for each finding key. A denial without a turn id counts as a turn of its own. */
function collectDeniedTurns(denials: readonly Denial[]): Map<string, Set<unknown>> {
  const deniedTurns = new Map<string, Set<unknown>>();
  for (const denial of denials) {
    for (const key of denial.findings.map(getFindingKey))
      getOrCreate(deniedTurns, key, () => new Set()).add(denial.turnId ?? denial);
  }
  return deniedTurns;
}

/** A write has no limit, so it is not denied for an earlier write, which the agent cannot change. */
function selectWriteDenials(violations: readonly Finding[], { items }: RunProgress): Finding[] {
  const newTypes = new Set(items.filter(({ isNew }) => isNew).map(({ type }) => type));
  const concernsEarlierWrite = ({ itemIndex = -1, forbidsItem }: Finding): boolean => {
    const item = items[itemIndex];
    // A finding that forbids a type names only one of its items.
    return item !== undefined && !item.isNew && !(forbidsItem && newTypes.has(item.type));
  };
  return violations.filter((violation) => !concernsEarlierWrite(violation) && !canDeferDenial(violation, items));
}

export function getFindingKey({ code, subject }: DeniedFinding): string {
  return `${code} ${subject}`;
}

/** The agent needs an instruction, and a violation about an item with unknown fields may be false. */
function isActionable({ agentInstruction, itemIndex }: Finding, { items }: RunProgress): boolean {
  return Boolean(agentInstruction) && (itemIndex === undefined || items[itemIndex]?.hasKnownFields === true);
}

/** A post is denied for a violation that its caller is responsible for, unless a later step can resolve it. */
function selectPostDenials(violations: readonly Finding[], { items, isBySubAgent }: RunProgress): Finding[] {
  // Other calls are denied only for their own items: a sub-agent does not control the order of the run, and
  // the orchestrator must always be able to call `noop`.
  const isOrchestratorPosting = !isBySubAgent && items.some(({ isNew, isPosting }) => isNew && isPosting);
  return violations.filter((violation) => {
    const concernsNewItem = violation.itemIndex !== undefined && items[violation.itemIndex]?.isNew === true;
    return (isOrchestratorPosting || concernsNewItem) && !canDeferDenial(violation, items);
  });
}

/** A violation that a post can resolve is deferred until the call makes such a post and the violation remains. */
function canDeferDenial({ resolvableBy }: Finding, items: readonly PartialItem[]): boolean {
  if (!resolvableBy) return false;
  if (resolvableBy.kind === "any") return true;
  const resolvingItems = items.filter(({ type }) => resolvableBy.types.includes(type));
  const addsResolvingItem = resolvingItems.some(({ isNew }) => isNew);
  const hasUnknownResolvingItem = resolvingItems.some(({ hasKnownFields }) => !hasKnownFields);
  return !addsResolvingItem || hasUnknownResolvingItem;
}

/** A stop is denied for a violation that the agent can still resolve by continuing. */
function selectStopDenials(violations: readonly Finding[], progress: RunProgress): Finding[] {
  const { items, earlierPosts, hasRunningDispatch } = progress;
  if (hasRunningDispatch) return [];
  const hasUnknownItem = items.some(({ hasKnownFields }) => !hasKnownFields);
  if (hasUnknownItem) return violations.filter(({ code }) => code === IGNORED_DENIAL);
  const hasOrchestratorPosted = earlierPosts.some(
    ({ isBySubAgent, type }) => !isBySubAgent && !NON_POSTING_TYPES.has(type),
  );
  return violations.filter((violation) => {
    // A queued item cannot be removed, and a step that follows the orchestrator's first post is too late to count.
    const isResolvableBeforePost = violation.itemIndex === undefined && !hasOrchestratorPosted;
    return isResolvableBeforePost || isResolvableByLaterStep(violation, items);
  });
}

function isResolvableByLaterStep({ resolvableBy }: Finding, items: readonly PartialItem[]): boolean {
  if (!resolvableBy) return false;
  if (resolvableBy.kind === "any") return true;
  const resolvingTypes = resolvableBy.types.map(normalizeItemType);
  return !items.some(({ type }) => resolvingTypes.includes(type));
}
