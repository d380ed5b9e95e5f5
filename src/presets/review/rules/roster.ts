import { pluralize, truncate } from "../../../base/message-format.ts";
import { describeReadFailure } from "../../../base/read-result.ts";
import { findAgentsDisclosedInReview, markDisclosedRoles } from "../../../checks/disclosures.ts";
import { defineRule, INPUT_UNREADABLE, reportUnreadableInput, skipRule } from "../../../checks/rule.ts";
import { hasReview } from "../../../run/queue.ts";
import { getGuardAdvice, getOutputRoleStatus } from "../agent-status.ts";
import type { ReviewContext } from "../evidence-types.ts";
import { getAgentOutput } from "../outputs.ts";
import { checkReportedFailure, FAILURE_REPORTED } from "../reported-failures.ts";
import { ROUTING_FILE } from "../roster.ts";

export const roster = defineRule({
  id: "roster",
  summary: "Every planned reviewer ran, or the review discloses that it did not.",
  codes: {
    "shed-undisclosed": {
      when: "a review is queued at `full` or `scoped` depth, and a planned reviewer's output is neither usable nor disclosed",
      remedy:
        'Have the orchestrator dispatch it, or add "Note: NAME not assessed this run" to the review\'s body, on a line of its own.',
    },
    ...FAILURE_REPORTED,
    ...INPUT_UNREADABLE,
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate(context: ReviewContext) {
    const { run, review } = context;
    if (!hasReview(run.queue)) return skipRule("no review is queued");
    const { plannedAgents } = review;
    if (plannedAgents.state === "damaged") {
      const reason = `${ROUTING_FILE} ${describeReadFailure(plannedAgents)}`;
      return { reason, violations: [reportUnreadableInput(ROUTING_FILE, plannedAgents)] };
    }
    if (!review.runsFullRoster) return skipRule(`the depth is ${review.depth}`);
    if (review.hasTriageWaiver) return skipRule("triage found nothing to review");
    if (plannedAgents.state === "absent") {
      const reason = `${ROUTING_FILE} is not staged`;
      return { ...skipRule(reason), notes: [`${reason}, so no roster was checked.`] };
    }

    const outputs = plannedAgents.value.map((agent) => getAgentOutput(review, agent));
    const unusableOutputs = outputs.filter((output) => output.status !== "usable");
    const unusableAgents = unusableOutputs.map(({ agent }) => agent);
    const disclosedAgents = findAgentsDisclosedInReview(context, unusableAgents);
    const violations = unusableOutputs
      .filter(({ agent }) => !disclosedAgents.has(agent))
      .map(({ agent, file, problem }) => ({
        code: "shed-undisclosed" as const,
        subject: agent,
        detail: `${ROUTING_FILE} plans ${truncate(agent)}, but ${problem} and the review's body does not disclose that.`,
        file,
        ...getGuardAdvice(review, agent, { acceptsDisclosure: true }),
      }));
    const usableCount = outputs.length - unusableOutputs.length;
    return {
      reason: `${pluralize(outputs.length, "name")} planned: ${usableCount} usable, ${disclosedAgents.size} disclosed`,
      violations,
      // The `correctness` rule checks the answer of its own reviewer.
      warnings: outputs
        .filter(({ agent }) => agent !== review.config.roleNames.correctness)
        .flatMap(checkReportedFailure),
      requiredRoles: markDisclosedRoles(
        outputs.map((output) => getOutputRoleStatus(review, output)),
        disclosedAgents,
      ),
    };
  },
});
