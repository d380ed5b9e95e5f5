import { groupBy } from "../../../base/collections.ts";
import { pluralize, truncate } from "../../../base/message-format.ts";
import { getPresentValue } from "../../../base/read-result.ts";
import type { Deadline } from "../../../checks/deadline.ts";
import { findDispatchGap } from "../../../checks/log-evidence.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import { COMMENT, NON_POSTING_TYPES, SUBMISSION } from "../../../run/queue.ts";
import type { Run } from "../../../run/run.ts";
import type { Dispatch } from "../../../transcript/model.ts";
import { END_OF_LOG } from "../../../transcript/model.ts";
import type { Delegation } from "../delegations.ts";
import type { BaselineContext } from "../evidence.ts";
import { reportUnknown } from "../evidence.ts";

const CODE_TYPES: readonly string[] = ["create_pull_request", "push_to_pull_request_branch"];

export const agentsAwaited = defineRule({
  id: "agents-awaited",
  summary: "The verdict is not posted while a sub-agent is running.",
  codes: {
    "not-awaited": {
      when: "the verdict is posted while a sub-agent that the orchestrator dispatched is still running, and that agent posts nothing itself",
      remedy:
        "Have the orchestrator wait for each sub-agent's answer before it posts, or stop one that it does not need.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate(context: BaselineContext) {
    const { run, baseline } = context;
    if (!baseline.hasLog) return reportUnknown();
    const { delegations } = baseline;
    if (delegations.length === 0) return skipRule("the orchestrator waits for no sub-agent");
    const { deadline } = baseline;
    if (!deadline) return run.queue.isAbsent ? skipRule("nothing was posted") : reportUnknown("does not show the post");
    const running = delegations
      .filter((delegation) => isRunningAt(delegation, deadline))
      .map(({ dispatch }) => dispatch);
    const logError = running.length > 0 && findDispatchGap(run, deadline, listRoles(running));
    if (logError) return reportUnknown(logError);

    const lastPostOrder = findLastPostOrder(run);
    const isExempt = (dispatch: Dispatch): boolean =>
      baseline.roleMentions.disclosesAgent(dispatch) ||
      mayNotBeVerdict(context, deadline, getStopOrder(dispatch) < lastPostOrder);
    const groups = groupBy(running, isExempt);
    const violations = reportRoles(groups.get(false) ?? [], deadline);
    return {
      reason: `${pluralize(running.length, "sub-agent")} had not finished at the post`,
      violations,
      warnings: reportRoles(groups.get(true) ?? [], deadline),
      requiredRoles: violations.map(({ subject }) => ({ role: subject, status: "late" })),
    };
  },
});

function isRunningAt({ dispatch, retry }: Delegation, deadline: Deadline): boolean {
  const hasEnded = (turn: Dispatch): boolean => getStopOrder(turn) < deadline.order;
  const isStarted = dispatch.startOrder < deadline.order && dispatch.sessionIndex === deadline.sessionIndex;
  return isStarted && !hasEnded(dispatch) && !(retry && hasEnded(retry));
}

function getStopOrder({ stopOrder, endOrder }: Dispatch): number {
  return stopOrder ?? endOrder ?? END_OF_LOG;
}

/** `hasLaterPost`: another post follows the agent's answer. */
function mayNotBeVerdict({ run, baseline }: BaselineContext, deadline: Deadline, hasLaterPost: boolean): boolean {
  const { type, isBySubAgent } = deadline;
  // A sub-agent may post the result of its own task.
  if (isBySubAgent) return type !== SUBMISSION;
  if (type === COMMENT) return hasLaterPost || baseline.roleMentions.reportsProgress;
  // A session can have several tasks, and publish the code of one while an agent works on another.
  return run.queue.isAbsent === true && CODE_TYPES.includes(type);
}

/** A change of labels carries no result. */
function findLastPostOrder(run: Run): number {
  const posts = getPresentValue(run.getTimeline())?.posts ?? [];
  return posts.findLast(({ type }) => !NON_POSTING_TYPES.has(type) && !type.endsWith("_labels"))?.order ?? 0;
}

function listRoles(dispatches: readonly Dispatch[]): string[] {
  return dispatches.map(({ role }) => role);
}

function reportRoles(dispatches: readonly Dispatch[], deadline: Deadline): RuleFinding<"not-awaited">[] {
  return Array.from(
    groupBy(dispatches, ({ role }) => truncate(role)),
    ([role, [dispatch]]) => ({
      code: "not-awaited",
      subject: role,
      detail: `${truncate(deadline.type)} was posted (${deadline.location}) while ${role} (${dispatch?.location}) was still running.`,
      logLocation: dispatch?.location,
      agentInstruction: `${role} is still running. Wait for its answer, or stop it if you do not need it. Then post.`,
    }),
  );
}
