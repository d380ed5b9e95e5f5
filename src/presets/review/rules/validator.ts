import { pluralize } from "../../../base/message-format.ts";
import { findAgentsDisclosedInReview, markDisclosedRoles } from "../../../checks/disclosures.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import { getGuardAdvice, getOutputRoleStatus } from "../agent-status.ts";
import type { ReviewContext } from "../evidence-types.ts";
import { getAgentOutput } from "../outputs.ts";
import { DEFAULT_ROLE_NAMES } from "../role-names.ts";

export const validator = defineRule({
  id: "validator",
  summary: "The claim validator checked the inline comments, or the review discloses that it did not.",
  codes: {
    "validator-missing-with-findings": {
      when: "inline comments are queued, at any depth, and the validator's output is neither usable nor disclosed",
      remedy:
        'Have the orchestrator dispatch the validator, or add "Note: claim validation not assessed this run" to the review\'s body.',
    },
  },
  createOptionsSchema: (z) => z.strictObject({ agent: z.name() }),
  defaults: { agent: DEFAULT_ROLE_NAMES.validator },

  evaluate(context: ReviewContext, { agent }) {
    const { run, review } = context;
    const commentCount = run.queue.inlineComments.length;
    if (commentCount === 0) return skipRule("no inline comment is queued");
    const output = getAgentOutput(review, agent);
    const requiredRoles = [getOutputRoleStatus(review, output)];
    if (output.status === "usable") return { reason: `${output.file} is usable`, requiredRoles };
    const disclosedAgents = findAgentsDisclosedInReview(context, [agent]);
    if (disclosedAgents.has(agent)) {
      const reason = `${output.problem}, which the review discloses`;
      return { reason, requiredRoles: markDisclosedRoles(requiredRoles, disclosedAgents) };
    }

    const violation = {
      code: "validator-missing-with-findings" as const,
      subject: agent,
      detail: `The queue has ${pluralize(commentCount, "inline comment")} for ${agent} to check, but ${output.problem} and the review's body does not disclose that.`,
      file: output.file,
      ...getGuardAdvice(review, agent, { acceptsDisclosure: true, validatesComments: true }),
    };
    return { reason: output.problem, violations: [violation], requiredRoles };
  },
});
