import { groupBy } from "../../../base/collections.ts";
import { pluralize, truncate } from "../../../base/message-format.ts";
import { getPresentValue } from "../../../base/read-result.ts";
import { findDispatchGap } from "../../../checks/log-evidence.ts";
import { getDispatches, getRoleStatus } from "../../../checks/role-status.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import { COMMENT, hasApproval, SUBMISSION } from "../../../run/queue.ts";
import type { Run } from "../../../run/run.ts";
import type { Dispatch } from "../../../transcript/model.ts";
import { END_OF_LOG } from "../../../transcript/model.ts";
import { normalizeRole } from "../../../transcript/roles.ts";
import type { Delegation } from "../delegations.ts";
import type { BaselineContext } from "../evidence.ts";
import { reportUnknown } from "../evidence.ts";

export const agentFailures = defineRule({
  id: "agent-failures",
  summary: "The posts name each role that was dispatched and never answered.",
  codes: {
    "failure-undisclosed": {
      when: "a role was dispatched and never answered, and no post names it. It blocks an approval, and otherwise warns",
      remedy: "Have the orchestrator dispatch the role again, or say in its post that the role did not answer.",
    },
  },
  appliesOnlyToPosts: true,
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate(context: BaselineContext) {
    const { run, baseline } = context;
    if (!baseline.hasLog) return reportUnknown();
    if (baseline.delegations.length === 0) return skipRule("the orchestrator waits for no sub-agent");
    const undisclosed = listUnansweredRoles(context).filter((dispatch) => !baseline.roleMentions.namesAgent(dispatch));
    const roles = undisclosed.map(({ role }) => role);
    const logError = roles.length > 0 && findDispatchGap(run, baseline.deadline, roles);
    if (logError) return reportUnknown(logError);
    const reason = `${pluralize(roles.length, "role")} without an answer or a mention in a post`;
    const findings = undisclosed.map(reportRole);
    if (!hasApproval(run.queue)) return { reason, warnings: findings };
    const requiredRoles = undisclosed.map((dispatch) => getRoleStatus(dispatch.role, [dispatch], baseline.deadline));
    return { reason, violations: findings, requiredRoles };
  },
});

/** Returns the last dispatch of each role that never answered, and whose task no other agent took over. */
function listUnansweredRoles({ run, baseline }: BaselineContext): Dispatch[] {
  const answers = getDispatches(run).filter(({ status }) => status === "finished");
  const answeredRoles = new Set(answers.map(({ role }) => normalizeRole(role)));
  const publicationOrder = getPublicationOrder(run);
  const earlierDelegations = baseline.delegations.filter(({ dispatch }) => dispatch.startOrder <= publicationOrder);
  const delegationsByRole = groupBy(earlierDelegations, ({ dispatch }) => normalizeRole(dispatch.role));
  return [...delegationsByRole].flatMap(([role, delegations]) => {
    const isAnswered = answeredRoles.has(role) || delegations.some(isTakenOver);
    return isAnswered ? [] : (delegations.at(-1)?.dispatch ?? []);
  });
}

/** A post cannot name a dispatch that starts after its publication, and a queue is published after the run. */
function getPublicationOrder(run: Run): number {
  if (!run.queue.isPublished) return END_OF_LOG;
  const posts = getPresentValue(run.getTimeline())?.posts ?? [];
  const isApproved = hasApproval(run.queue);
  return posts.findLast(({ type }) => !isApproved || type === SUBMISSION)?.order ?? END_OF_LOG;
}

/** An agent that started before the failure ran in parallel, and did not replace the one that failed. */
function isTakenOver({ dispatch, retry }: Delegation): boolean {
  return retry !== undefined && retry.startOrder > (dispatch.endOrder ?? dispatch.startOrder);
}

function reportRole({ role, location, endLocation = location }: Dispatch): RuleFinding<"failure-undisclosed"> {
  const name = truncate(role);
  return {
    code: "failure-undisclosed",
    subject: name,
    detail: `${name} was dispatched and never answered (${endLocation}), but no post names it.`,
    logLocation: endLocation,
    agentInstruction: `${name} has not answered. Get its answer, or say in the post that ${name} did not answer.`,
    resolvableBy: { kind: "post", types: [SUBMISSION, COMMENT] },
  };
}
