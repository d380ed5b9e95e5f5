import { hasApproval, hasReview, RESOLUTION, selectItems } from "../../run/queue.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { ReviewEvidence } from "./evidence-types.ts";
import { getAgentOutput } from "./outputs.ts";
import { listPlannedAgentsIfReadable } from "./roster.ts";

/** Returns the sub-agents on whose usable outputs the queue depends, by normalized role. */
export function collectSupportingAgents(review: ReviewEvidence): ReadonlyMap<string, string> {
  const { queue } = review.run;
  const { correctness, triage, validator, reconciler } = review.config.roleNames;
  const postsReview = hasReview(queue) || queue.isAbsent === true;
  const isWaived = postsReview && review.hasTriageWaiver;
  const needsReviewers = postsReview && !isWaived;

  const agents: string[] = [];
  if (isWaived) agents.push(triage);
  if (needsReviewers && review.depth !== "fast") agents.push(correctness);
  if (needsValidator(review)) agents.push(validator);
  if (needsReconciler(review)) agents.push(reconciler);
  const plannedAgents = needsReviewers && review.runsFullRoster ? listPlannedAgentsIfReadable(review) : [];

  // Without a queue, no other rule requires the correctness reviewer, so it is included even if it has no output.
  const isIncluded = (agent: string): boolean =>
    getAgentOutput(review, agent).status === "usable" || (agent === correctness && queue.isAbsent === true);
  const includedAgents = agents.concat(plannedAgents).filter(isIncluded);
  return new Map(includedAgents.map((agent) => [normalizeRole(agent), agent]));
}

/** An approval depends on the validator if it refuted or downgraded a claim. */
function needsValidator(review: ReviewEvidence): boolean {
  const { queue } = review.run;
  if (queue.inlineComments.length > 0) return true;
  const verifications = hasApproval(queue) ? readIfUploaded(() => review.verifications) : undefined;
  return verifications?.some(({ isConfirmed }) => !isConfirmed) ?? false;
}

/** An approval depends on the reconciler if it marked a location as covered. */
function needsReconciler(review: ReviewEvidence): boolean {
  const { queue } = review.run;
  if (selectItems(queue, RESOLUTION).length > 0) return true;
  const reconciliation = hasApproval(queue) ? readIfUploaded(() => review.reconciliation) : undefined;
  return reconciliation !== undefined && reconciliation.coveredLocations.length > 0;
}
