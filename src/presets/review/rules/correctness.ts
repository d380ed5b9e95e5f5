import { pluralize } from "../../../base/message-format.ts";
import { findAgentsDisclosedInReview, markDisclosedRoles } from "../../../checks/disclosures.ts";
import type { RuleResult } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { AgentOutput } from "../../../checks/staged-output.ts";
import type { Queue } from "../../../run/queue.ts";
import { hasApproval, hasReview } from "../../../run/queue.ts";
import { getGuardAdvice, getOutputRoleStatus } from "../agent-status.ts";
import type { ReviewContext } from "../evidence-types.ts";
import { getAgentOutput } from "../outputs.ts";
import { checkReportedFailure, FAILURE_REPORTED } from "../reported-failures.ts";
import { DEFAULT_ROLE_NAMES } from "../role-names.ts";
import { listSealedInputs } from "../sealed-inputs.ts";

type Code =
  | "correctness-missing"
  | "correctness-unparseable-undisclosed"
  | "approved-without-correctness"
  | keyof typeof FAILURE_REPORTED;

export const correctness = defineRule({
  id: "correctness",
  summary: "A review has the correctness reviewer's output.",
  codes: {
    "correctness-missing": {
      when: "a review is queued, the depth is not `fast`, and the correctness reviewer's output is not staged",
      remedy:
        "Have the orchestrator dispatch the correctness reviewer and stage its answer, even if that is an error. A disclosure is not enough.",
    },
    "correctness-unparseable-undisclosed": {
      when: "that output is empty, prose, truncated or an error note, and the review does not disclose that",
      remedy:
        'Have the orchestrator dispatch it again, or add "Note: correctness not assessed this run" to the review\'s body.',
    },
    "approved-without-correctness": {
      isWarning: true,
      when: "an approval discloses that the correctness reviewer failed",
      remedy: "Have a person review the change, or set `disclosure-excuses-approval: false` to block these.",
    },
    "comments-without-finders": {
      isWarning: true,
      when: "inline comments are queued at `fast` depth or under the triage waiver, where no reviewer reports findings",
      remedy: "Check where the comments came from.",
    },
    ...FAILURE_REPORTED,
  },
  createOptionsSchema: (z) =>
    z.strictObject({ agent: z.name(), "triage-agent": z.name(), "disclosure-excuses-approval": z.boolean() }),
  defaults: {
    agent: DEFAULT_ROLE_NAMES.correctness,
    "triage-agent": DEFAULT_ROLE_NAMES.triage,
    "disclosure-excuses-approval": true,
  },
  listSealedInputs,

  evaluate(context: ReviewContext, { agent, "disclosure-excuses-approval": allowsDisclosedApproval }) {
    const { run, review } = context;
    // The depth is read first, so that the report has it even if no review is queued.
    const { depth } = review;
    if (!hasReview(run.queue)) return skipRule("no review is queued");
    if (depth === "fast") return skipWithoutFinders(run.queue, "the depth is fast");
    if (review.hasTriageWaiver) return skipWithoutFinders(run.queue, "triage found nothing to review");

    const output = getAgentOutput(review, agent);
    const result = evaluateOutput(context, output, allowsDisclosedApproval);
    const isExempt = output.status !== "usable" && result.violations === undefined;
    const disclosedAgents = new Set(isExempt ? [agent] : []);
    return { ...result, requiredRoles: markDisclosedRoles([getOutputRoleStatus(review, output)], disclosedAgents) };
  },
});

/** Skips the rule, with a warning if inline comments are queued although no finder ran. */
function skipWithoutFinders({ inlineComments }: Queue, reason: string): RuleResult<"comments-without-finders"> {
  if (inlineComments.length === 0) return skipRule(reason);
  const detail = `The queue has ${pluralize(inlineComments.length, "inline comment")}, although ${reason}.`;
  return { ...skipRule(reason), warnings: [{ code: "comments-without-finders", subject: "inline comments", detail }] };
}

function evaluateOutput(
  context: ReviewContext,
  output: AgentOutput,
  allowsDisclosedApproval: boolean,
): RuleResult<Code> {
  if (output.status === "usable") return { reason: `${output.file} is usable`, warnings: checkReportedFailure(output) };
  const { run, review } = context;
  const { agent, file, problem } = output;
  const failRule = (code: Code, detail: string, { acceptsDisclosure = false } = {}): RuleResult<Code> => ({
    reason: problem,
    violations: [{ code, subject: agent, file, detail, ...getGuardAdvice(review, agent, { acceptsDisclosure }) }],
  });

  if (output.status === "missing") {
    const detail = `A review is queued at ${review.depth} depth, which needs ${agent}, but ${problem}.`;
    return failRule("correctness-missing", detail);
  }
  if (!findAgentsDisclosedInReview(context, [agent]).has(agent)) {
    const detail = `A review is queued, but ${problem} and the review's body does not disclose that.`;
    return failRule("correctness-unparseable-undisclosed", detail, { acceptsDisclosure: true });
  }
  if (!hasApproval(run.queue)) return { reason: `${problem}, which the review discloses` };

  const detail = `APPROVE is queued, although ${problem}.`;
  if (!allowsDisclosedApproval) {
    return failRule(
      "correctness-unparseable-undisclosed",
      `${detail} The policy sets disclosure-excuses-approval to false.`,
    );
  }
  return { reason: problem, warnings: [{ code: "approved-without-correctness", subject: agent, file, detail }] };
}
