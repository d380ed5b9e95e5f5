import { groupBy } from "../base/collections.ts";
import { TOOL_VERSION } from "../base/version.ts";
import type { WithVerdict } from "../checks/answer-verdicts.ts";
import type { RoleStatus } from "../checks/rule.ts";
import type { Policy } from "../policy/policy.ts";
import type { Finding, Outcome, RuleSummary, Verdict } from "../policy/verdict.ts";
import type { Queue } from "../run/queue.ts";
import { getReviewEvent, listWithheldItems } from "../run/queue.ts";
import type { DispatchRecord } from "../transcript/model.ts";

export const MODES = ["enforce", "observe"] as const;
export type Mode = (typeof MODES)[number];

export interface PolicyIdentity {
  readonly name: string;
  /** `undefined` if the policy could not be loaded. */
  readonly sha256: string | undefined;
}

export type ReportFinding = Omit<Finding, "agentInstruction" | "resolvableBy" | "forbidsItem" | "itemFields">;
export type ReportDispatch = Omit<DispatchRecord & WithVerdict, "agentId" | "finishedAt">;

/** The result of one check. `REPORT_CODEC` maps it to the stored format, so never serialize it directly. */
export interface Report {
  readonly formatVersion: 1;
  readonly toolVersion: string;
  readonly policy: PolicyIdentity;
  readonly outcome: Outcome;
  readonly mode: Mode;
  readonly isConformant: boolean;
  /** The gate removed posting items from the queue. */
  readonly isWithheld: boolean;
  readonly violations: readonly ReportFinding[];
  readonly warnings: readonly ReportFinding[];
  readonly errors: readonly string[];
  readonly rules: readonly RuleSummary[];
  readonly dispatches: readonly ReportDispatch[];
  readonly requiredRoles: readonly RoleStatus[];
  /** The number of calls that the guard denied, by code. */
  readonly denialCounts: Readonly<Record<string, number>>;
  readonly reviewEvent: string | undefined;
  readonly inlineCommentCount: number;
  /** `undefined` if no queue was read. */
  readonly postingItemCount: number | undefined;
  readonly reviewDepth: string | undefined;
  readonly outputFiles: readonly string[];
  readonly strippedItemCounts: Readonly<Record<string, number>>;
  readonly notes: readonly string[];
  /** The result of `computeQueueDigest` for the queue as the check left it. */
  readonly queueDigest: string | undefined;
}

interface ReportOptions {
  /** The queue as the agent left it. */
  readonly queue: Queue | undefined;
  /** A policy that could not be loaded keeps no types. */
  readonly policy: PolicyIdentity & Pick<Policy, "keepTypes">;
  readonly mode: Mode;
  readonly isWithheld: boolean;
  readonly queueDigest?: string | undefined;
}

export function toReport(verdict: Verdict, { queue, policy, mode, isWithheld, queueDigest }: ReportOptions): Report {
  const { summary } = verdict;
  const submission = queue?.submissions.at(-1);
  const postingItems = queue?.items.filter((item) => item.isPosting);
  const stripsItems = isWithheld || (mode === "observe" && verdict.outcome !== "pass");
  const strippedItems = groupBy(
    stripsItems && queue ? listWithheldItems(queue, policy.keepTypes) : [],
    (item) => item.type,
  );
  return {
    formatVersion: 1,
    toolVersion: TOOL_VERSION,
    policy,
    outcome: verdict.outcome,
    mode,
    isConformant: verdict.violations.length === 0,
    isWithheld,
    violations: verdict.violations,
    warnings: verdict.warnings,
    errors: verdict.errors,
    rules: verdict.rules,
    dispatches: summary.dispatches,
    requiredRoles: verdict.requiredRoles,
    denialCounts: summary.denialCounts,
    reviewEvent: submission && getReviewEvent(submission),
    inlineCommentCount: queue?.inlineComments.length ?? 0,
    postingItemCount: postingItems?.length,
    reviewDepth: summary.reviewDepth,
    outputFiles: summary.outputFiles,
    strippedItemCounts: Object.fromEntries(Array.from(strippedItems, ([type, items]) => [type, items.length])),
    notes: verdict.notes,
    queueDigest,
  };
}
