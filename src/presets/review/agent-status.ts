import { truncate } from "../../base/message-format.ts";
import { hasAnsweredInTime } from "../../checks/deadline.ts";
import type { MissingAnswer } from "../../checks/role-status.ts";
import { diagnoseMissingAnswer, getRetryInstruction, isPermanentFailure } from "../../checks/role-status.ts";
import type { RoleStatus } from "../../checks/rule.ts";
import type { AgentOutput, GuardAdvice } from "../../checks/staged-output.ts";
import { getAnsweredAgentAdvice, getStagedRoleStatus } from "../../checks/staged-output.ts";
import { SUBMISSION } from "../../run/queue.ts";
import { DEFAULT_DISPATCHER } from "./config.ts";
import type { LoggedAnswer, ReviewEvidence } from "./evidence-types.ts";
import { getLoggedAnswers } from "./logged-answers.ts";

/** Returns why the log has no usable answer of `agent` before the deadline, or `undefined` if it has one. */
export function diagnoseLoggedAnswers(review: ReviewEvidence, agent: string): MissingAnswer | undefined {
  const { deadline } = review;
  const answers = getLoggedAnswers(review, agent);
  const candidates = answers.filter((answer) => !getUnusableReason(answer)).map(({ dispatch }) => dispatch);
  if (candidates.some((dispatch) => hasAnsweredInTime(dispatch, deadline))) return undefined;
  const missingAnswer = diagnoseMissingAnswer(agent, candidates, deadline);
  const unusableAnswer = answers.findLast(getUnusableReason);
  if (!unusableAnswer || missingAnswer.status === "late") return missingAnswer;

  const reason = getUnusableReason(unusableAnswer);
  const logLocation = unusableAnswer.dispatch.endLocation;
  return {
    role: agent,
    status: "failed",
    cause: "unusable",
    reason: `gave an answer that ${reason} (${logLocation})`,
    remedy: "Have the orchestrator dispatch it again, or stage the failure unchanged and disclose it.",
    agentInstruction: `The answer of ${truncate(agent)} ${reason}. ${getRetryInstruction("unusable", answers.length)}`,
    isPermanent: isPermanentFailure("unusable", answers.length),
    logLocation,
  };
}

/** Uses the log if it has the role or must have it, and otherwise the staged file. */
export function getOutputRoleStatus(review: ReviewEvidence, output: AgentOutput): RoleStatus {
  const role = output.agent;
  const isDecidedByLog = getLoggedAnswers(review, role).length > 0 || review.isDispatchedDirectly;
  if (!isDecidedByLog) return getStagedRoleStatus(output);
  return diagnoseLoggedAnswers(review, role) ?? { role, status: "finished" };
}

interface AdviceOptions {
  /** A disclosure in the review's body resolves the finding. */
  readonly acceptsDisclosure?: boolean;
  /** The agent's answer can refute an inline comment, which cannot be removed once it is queued. */
  readonly validatesComments?: boolean;
}

/** For an agent without a usable output. It asks for the dispatch before the file, which the agent could forge. */
export function getGuardAdvice(review: ReviewEvidence, agent: string, options: AdviceOptions = {}): GuardAdvice {
  const missingAnswer = diagnoseLoggedAnswers(review, agent);
  if (!missingAnswer) return getAnsweredAgentAdvice(agent);
  const { status, isPermanent } = missingAnswer;
  const agentInstruction = getDispatchInstruction(review, missingAnswer);
  const mayStillAnswer =
    status !== "failed" && review.isDispatchedDirectly && review.run.queue.submissions.length === 0;
  if (!options.acceptsDisclosure || (options.validatesComments && mayStillAnswer)) return { agentInstruction };
  const disclosure = `Add the line "Note: ${truncate(agent)} not assessed this run" to the review's body.`;
  return {
    agentInstruction: isPermanent ? `${truncate(agent)} cannot give a usable answer. ${disclosure}` : agentInstruction,
    resolvableBy: { kind: "post", types: [SUBMISSION] },
  };
}

/** Under a dispatcher the orchestrator may have no tool that dispatches. */
export function getDispatchInstruction(
  review: ReviewEvidence,
  { role, status, agentInstruction }: MissingAnswer,
): string {
  if (status !== "skipped") return agentInstruction;
  const { dispatcher } = review.config;
  const usesDispatcher = dispatcher !== DEFAULT_DISPATCHER || !review.isDispatchedDirectly;
  return usesDispatcher
    ? `Run ${truncate(dispatcher)}, which dispatches ${truncate(role)}, and wait until it succeeds.`
    : `${agentInstruction} If the workflow has a script for that, run the script.`;
}

function getUnusableReason({ parsed, wroteOutputFile }: LoggedAnswer): string | undefined {
  return parsed?.kind === "unusable" && !wroteOutputFile ? parsed.reason : undefined;
}
