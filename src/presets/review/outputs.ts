import { hasAnsweredInTime } from "../../checks/deadline.ts";
import type { AgentOutput } from "../../checks/staged-output.ts";
import { getOutputFile, readStagedOutput } from "../../checks/staged-output.ts";
import type { Answer, Reconciliation, Verification } from "../../transcript/answers/model.ts";
import { getUsableAnswer } from "../../transcript/answers/model.ts";
import type { ReviewEvidence } from "./evidence-types.ts";
import { getLoggedAnswers } from "./logged-answers.ts";
import { getAnswerKeys } from "./role-names.ts";

/** Returns the output that rules use for `agent`. Its file must be staged, but an answer in the log takes precedence. */
export function getAgentOutput(review: ReviewEvidence, agent: string): AgentOutput {
  const stagedOutput = getStagedOutput(review, agent);
  return stagedOutput.status === "missing" ? stagedOutput : (findLoggedOutput(review, agent) ?? stagedOutput);
}

export function getStagedOutput({ run, config }: ReviewEvidence, agent: string): AgentOutput {
  return readStagedOutput(run, agent, getAnswerKeys(agent, config.roleNames));
}

export function getOutputAnswer(output: AgentOutput): Answer | undefined {
  return output.status === "usable" ? output.answer : undefined;
}

export function hasTriageWaiver(review: ReviewEvidence): boolean {
  if (!review.runsFullRoster) return false;
  return getOutputAnswer(getAgentOutput(review, review.config.roleNames.triage))?.waivesReview === true;
}

export function getVerifications(review: ReviewEvidence): readonly Verification[] {
  const { validator } = review.config.roleNames;
  const output = findLoggedOutput(review, validator) ?? getStagedOutput(review, validator);
  return getOutputAnswer(output)?.verifications ?? [];
}

export function getReconciliation(review: ReviewEvidence): Reconciliation | undefined {
  const { reconciler } = review.config.roleNames;
  return review.trustedDispatcherResult?.reconciliation ?? getOutputAnswer(getAgentOutput(review, reconciler));
}

export function collectThreadIdsToResolve(review: ReviewEvidence): ReadonlySet<string> {
  return new Set(review.reconciliation?.threadIdsToResolve);
}

/** Returns the latest usable answer before the deadline, with the verifications of all such answers. */
function findLoggedOutput(review: ReviewEvidence, agent: string): AgentOutput | undefined {
  const timely = getLoggedAnswers(review, agent).filter(({ dispatch }) => hasAnsweredInTime(dispatch, review.deadline));
  if (timely.at(-1)?.wroteOutputFile) return undefined;
  const usable = timely.flatMap(({ parsed, dispatch }) => {
    const answer = getUsableAnswer(parsed);
    return answer ? [{ answer, logLocation: dispatch.endLocation }] : [];
  });
  const latest = usable.findLast(({ answer }) => answer.hasRoleKeys) ?? usable.at(-1);
  if (!latest) return undefined;
  const answer =
    usable.length === 1
      ? latest.answer
      : { ...latest.answer, verifications: usable.flatMap(({ answer }) => answer.verifications) };
  return { agent, file: getOutputFile(agent), status: "usable", answer, logLocation: latest.logLocation };
}
