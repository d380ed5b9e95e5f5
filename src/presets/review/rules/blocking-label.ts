import { pluralize, quote, truncate } from "../../../base/message-format.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { Item } from "../../../run/queue.ts";
import { getItemBody, getReviewEvent, hasApproval } from "../../../run/queue.ts";
import { findBlockingLabelInBody, findOpeningBlockingLabel } from "../../../transcript/answers/labels.ts";
import { formatAnchor } from "../unsanitized-bodies.ts";

export const blockingLabel = defineRule({
  id: "blocking-label",
  summary: "An approval has no blocking label.",
  codes: {
    "approve-with-blocking-comment": {
      when: "`APPROVE` is queued, and a comment or a line of its body starts with a label such as `issue (blocking):`",
      remedy: "Have the orchestrator request changes, or label the finding as non-blocking.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run: { queue } }) {
    if (!hasApproval(queue)) return skipRule("no approval is queued");
    const commentViolations = queue.inlineComments.flatMap((item) => {
      const label = findOpeningBlockingLabel(getItemBody(item));
      return label ? reportLabel(item, label, `the comment on ${truncate(formatAnchor(item.fields), 200)}`) : [];
    });
    const bodyViolations = queue.submissions.flatMap((item) => {
      const label = getReviewEvent(item) === "APPROVE" && findBlockingLabelInBody(getItemBody(item));
      return label ? reportLabel(item, label, "a line of its body") : [];
    });
    const violations = [...commentViolations, ...bodyViolations];
    return { reason: `the approval has ${pluralize(violations.length, "blocking label")}`, violations };
  },
});

function reportLabel(item: Item, label: string, location: string): RuleFinding<"approve-with-blocking-comment"> {
  return {
    code: "approve-with-blocking-comment",
    subject: "verdict",
    detail: `APPROVE is queued, but ${location} starts with ${quote(label)}.`,
    itemIndex: item.index,
    agentInstruction: `A finding is labelled ${quote(label)}. Request changes instead of approving.`,
  };
}
