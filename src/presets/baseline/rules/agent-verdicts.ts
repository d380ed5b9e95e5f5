import { groupBy } from "../../../base/collections.ts";
import { pluralize, truncate } from "../../../base/message-format.ts";
import { readAnswerVerdicts } from "../../../checks/answer-verdicts.ts";
import { listCurrentAnswers } from "../../../checks/current-answers.ts";
import { getDispatches } from "../../../checks/role-status.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import { hasApproval } from "../../../run/queue.ts";
import type { Dispatch } from "../../../transcript/model.ts";
import { normalizeRole } from "../../../transcript/roles.ts";
import type { BaselineContext } from "../evidence.ts";
import { reportUnknown } from "../evidence.ts";

export const agentVerdicts = defineRule({
  id: "agent-verdicts",
  summary: "No approval is queued over a sub-agent's `block` verdict.",
  codes: {
    "approval-over-block": {
      isWarning: true,
      when: "an approval is queued, and a sub-agent's answer that is not superseded has the verdict `block`",
      remedy: "Check that the orchestrator refuted the objection. `matches-answers` makes this a violation.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run, baseline }: BaselineContext) {
    if (!hasApproval(run.queue)) return skipRule("no approval is queued");
    if (!baseline.hasLog) return reportUnknown();
    const verdicts = readAnswerVerdicts(run);
    const isNegativeVerdict = (dispatch: Dispatch): boolean => verdicts.get(dispatch) === "block";
    const { deadline } = baseline;
    const blockingAnswers = [...groupBy(getDispatches(run), ({ role }) => normalizeRole(role)).values()]
      .filter((dispatches) => dispatches.some(isNegativeVerdict))
      .flatMap((dispatches) => listCurrentAnswers(run, dispatches, deadline).find(isNegativeVerdict) ?? []);
    return {
      reason: `${pluralize(blockingAnswers.length, "role")} objected`,
      warnings: blockingAnswers.map(reportBlockingAnswer),
    };
  },
});

function reportBlockingAnswer({ role, endLocation }: Dispatch): RuleFinding<"approval-over-block"> {
  const name = truncate(role);
  return {
    code: "approval-over-block",
    subject: name,
    detail: `An approval is queued, but the answer of ${name} (${endLocation}) has the verdict block.`,
    logLocation: endLocation,
    agentInstruction: `The verdict of ${name} is block. Request changes, or say why its objection does not hold.`,
  };
}
