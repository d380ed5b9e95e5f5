import { pluralize } from "../../../base/message-format.ts";
import { describeReadFailure } from "../../../base/read-result.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, INPUT_UNREADABLE, reportUnreadableInput, skipRule } from "../../../checks/rule.ts";
import { hasReview } from "../../../run/queue.ts";
import { DISPATCHER_RESULT_FILE } from "../dispatcher-script.ts";
import type { ReviewContext } from "../evidence-types.ts";
import { findPlanMismatches } from "../plan-mismatches.ts";
import { readSubmissionPlan, SUBMISSION_PLAN_FILE } from "../planned-submission.ts";

const CODE = "submission-plan-mismatch" as const;

const MISSING_PLAN_VIOLATION: RuleFinding<typeof CODE> = {
  code: CODE,
  subject: "verdict",
  detail: `A review is queued and ${DISPATCHER_RESULT_FILE} is staged, but ${SUBMISSION_PLAN_FILE} is not: the script that builds the plan was skipped.`,
  file: SUBMISSION_PLAN_FILE,
  agentInstruction: "Run the script that builds the submission plan, and queue its output.",
};

export const submissionPlan = defineRule({
  id: "submission-plan",
  summary: "The queue matches the submission plan that a script built.",
  codes: {
    [CODE]: {
      when: "the queued event, body or comments differ from `submission-plan.json`, or the script that builds it was skipped",
      remedy: "Build the plan with the script, and queue it verbatim.",
    },
    ...INPUT_UNREADABLE,
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},
  isOptional: () => true,

  evaluate({ run, review }: ReviewContext) {
    const plan = readSubmissionPlan(run);
    if (plan.state === "present") {
      const violations = findPlanMismatches(run, plan.value).map((mismatch) => ({
        code: CODE,
        ...mismatch,
        file: SUBMISSION_PLAN_FILE,
        agentInstruction: `${mismatch.detail} Queue the plan's content verbatim.`,
      }));
      return { reason: `the queue has ${pluralize(violations.length, "difference")} from the plan`, violations };
    }
    if (plan.state === "damaged") {
      const reason = `${SUBMISSION_PLAN_FILE} ${describeReadFailure(plan)}`;
      if (!hasReview(run.queue)) return { ...skipRule("no review is queued"), notes: [`${reason}.`] };
      return { reason, violations: [reportUnreadableInput(SUBMISSION_PLAN_FILE, plan)] };
    }
    const reason = `${SUBMISSION_PLAN_FILE} is not staged`;
    const isPlanExpected = hasReview(run.queue) && review.dispatcherResult !== undefined;
    return isPlanExpected ? { reason, violations: [MISSING_PLAN_VIOLATION] } : skipRule(reason);
  },
});
