import { deduplicate, groupBy } from "../../../base/collections.ts";
import { asScalarText } from "../../../base/json.ts";
import { pluralize, truncate } from "../../../base/message-format.ts";
import { getPresentValue } from "../../../base/read-result.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { Item } from "../../../run/queue.ts";
import { getReviewEvent, RESOLUTION, selectItems } from "../../../run/queue.ts";
import { readIfUploaded } from "../../../run/run-errors.ts";
import { parseLocation } from "../../../transcript/answers/review-findings.ts";
import type { ActiveClaims, FindingWithRole } from "../claims.ts";
import { collectActiveClaims, hasCompleteFindings } from "../claims.ts";
import { formatCodeLocation } from "../code-locations.ts";
import type { ReviewContext, ReviewEvidence } from "../evidence-types.ts";
import { listSealedInputs } from "../sealed-inputs.ts";
import { HUMAN_THREADS_FILE, readOpenThreads, THREADS_FILE } from "../threads.ts";
import { isBlockedAsLate } from "./corroboration.ts";

export const findings = defineRule({
  id: "findings",
  summary: "The review drops no blocking finding, and posts none that no sub-agent reported.",
  codes: {
    "blocker-dropped": {
      when: "`APPROVE` is queued, and no open thread covers an active blocking claim",
      remedy: "Have the orchestrator post the finding and request changes, or the validator refute it.",
    },
    "comment-unsourced": {
      when: "the log or the dispatcher's result has every review finding, and an inline comment matches no active claim",
      remedy: "Have the orchestrator post only findings that a sub-agent reported and the validator did not refute.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},
  isOptional: () => true,
  listSealedInputs,

  evaluate({ run, review }: ReviewContext) {
    const { inlineComments, submissions } = run.queue;
    const approval = submissions.find((item) => getReviewEvent(item) === "APPROVE");
    if (!approval && inlineComments.length === 0) return skipRule("no approval or inline comment is queued");
    if (!approval && !hasCompleteFindings(review)) {
      return skipRule("no approval is queued, and no evidence source has every review finding");
    }

    const activeClaims = collectActiveClaims(review);
    const { claims, matchesActiveClaim, noClaimReason } = activeClaims;
    const unsourcedComments = matchesActiveClaim
      ? inlineComments.filter(({ fields }) => !matchesActiveClaim(parseLocation(fields)))
      : [];
    return {
      reason: pluralize(claims.length, "active claim"),
      violations: [
        ...(approval ? reportDroppedBlockers(review, claims, approval) : []),
        ...unsourcedComments.map((comment) => reportUnsourcedComment(comment, noClaimReason)),
      ],
      warnings: approval ? reportUncertainBlockers(review, activeClaims, approval) : [],
    };
  },
});

function reportUnsourcedComment({ fields, index }: Item, reason: string): RuleFinding<"comment-unsourced"> {
  const location = formatCodeLocation(parseLocation(fields));
  return {
    code: "comment-unsourced",
    subject: location,
    detail: `A comment on ${location} is queued, but ${reason}.`,
    itemIndex: index,
    agentInstruction: `No active claim is at ${location}. Comment only on findings that a sub-agent reported and the validator did not refute.`,
  };
}

function reportUncertainBlockers(
  review: ReviewEvidence,
  { uncertainFindings, unverifiedPreExisting, unverifiedDisputes }: ActiveClaims,
  approval: Item,
): RuleFinding<"blocker-dropped">[] {
  // Inputs that an earlier release saved may lack the threads, which must not make the rule `unknown` for a warning.
  const reportUnverified = (
    blockers: readonly FindingWithRole[],
    status: string,
    remedy: string,
  ): RuleFinding<"blocker-dropped">[] =>
    readIfUploaded(() => reportDroppedBlockers(review, blockers, approval, status))?.map((warning) => ({
      ...warning,
      remedy,
    })) ?? [];
  return [
    ...reportDroppedBlockers(review, uncertainFindings, approval, "may have been excluded"),
    ...reportUnverified(
      unverifiedPreExisting,
      "only the orchestrator's out/pre-existing.json excludes",
      "Check that the change did not introduce it. The gate checks that if provenance.json is staged and the finding has a line.",
    ),
    ...reportUnverified(
      unverifiedDisputes,
      "only the orchestrator's author_dispute makes non-blocking",
      `Check that the author disputed it: ${THREADS_FILE} shows no open thread in that file.`,
    ),
  ];
}

/** Reports one finding for each location that has a blocking claim and no open thread. */
function reportDroppedBlockers(
  review: ReviewEvidence,
  claims: readonly FindingWithRole[],
  approval: Item,
  status = "was neither refuted nor excluded",
): RuleFinding<"blocker-dropped">[] {
  const blockingClaims = claims.filter(({ isBlocking }) => isBlocking);
  const lateRoles = collectLateSupportingRoles(review, blockingClaims);
  const blockers = blockingClaims.filter(({ role }) => !lateRoles.has(role));
  if (blockers.length === 0) return [];

  const coveredLocations = collectCoveredLocations(review);
  return Array.from(groupBy(blockers, formatCodeLocation)).flatMap(([location, [blocker]]) => {
    if (!blocker || coveredLocations.has(location)) return [];
    const { path, role, file, logLocation } = blocker;
    const target = path ? `at ${location.replace(/:$/, "")}` : "on the whole change";
    const clause = `${truncate(role)} reported a blocking finding ${target}`;
    return {
      code: "blocker-dropped" as const,
      subject: path ? location : role,
      detail: `APPROVE is queued, but ${clause} (${logLocation ?? file}), which ${status}.`,
      itemIndex: approval.index,
      itemFields: ["event"],
      file,
      logLocation,
      agentInstruction: `${clause}. Post it, and request changes instead of approving.`,
    };
  });
}

/** `corroboration` blocks because these roles are late, so their claims are not also reported as dropped. */
function collectLateSupportingRoles(review: ReviewEvidence, claims: readonly FindingWithRole[]): Set<string> {
  const loggedRoles = deduplicate(claims.filter(({ logLocation }) => logLocation).map(({ role }) => role));
  return new Set(loggedRoles.filter((role) => isBlockedAsLate(review, role)));
}

/** Returns the locations that have a thread which stays open, or that the reconciler marks as covered. */
function collectCoveredLocations(review: ReviewEvidence): Set<string> {
  const { run } = review;
  const resolvedIds = new Set(selectItems(run.queue, RESOLUTION).map(({ fields }) => asScalarText(fields.thread_id)));
  const threads = [HUMAN_THREADS_FILE, THREADS_FILE]
    .flatMap((file) => getPresentValue(readOpenThreads(run, file)) ?? [])
    .filter(({ id }) => id === undefined || !resolvedIds.has(id));
  const locations = [...threads, ...(review.reconciliation?.coveredLocations ?? [])];
  return new Set(locations.filter(({ path }) => path !== "").map(formatCodeLocation));
}
