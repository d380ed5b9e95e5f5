import { pluralize, truncate } from "../../../base/message-format.ts";
import { describeReadFailure } from "../../../base/read-result.ts";
import { hasEndedInTime, isBeforeDeadline } from "../../../checks/deadline.ts";
import { findAgentsDisclosedInReview } from "../../../checks/disclosures.ts";
import {
  findDispatchGap,
  findLogErrorBeforeDeadline,
  findUnrecordedWorkflow,
  getLogRemedy,
  reportLogError,
} from "../../../checks/log-evidence.ts";
import { diagnoseMissingAnswer } from "../../../checks/role-status.ts";
import type { RuleFinding, RuleResult } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import { getOutputFile } from "../../../checks/staged-output.ts";
import { hasReview, RESOLUTION, selectItems } from "../../../run/queue.ts";
import { NotUploaded, readIfUploaded } from "../../../run/run-errors.ts";
import type { Timeline } from "../../../transcript/model.ts";
import { GENERAL_PURPOSE_ROLE, normalizeRole } from "../../../transcript/roles.ts";
import { diagnoseLoggedAnswers, getDispatchInstruction } from "../agent-status.ts";
import { DEFAULT_DISPATCHER } from "../config.ts";
import type { ReviewContext, ReviewEvidence } from "../evidence-types.ts";
import { findLiteralWrite } from "../literal-writes.ts";
import { getLoggedAnswers } from "../logged-answers.ts";
import { getAgentOutput } from "../outputs.ts";
import { checkScriptFiles } from "../script-files.ts";

type Code = "evidence-uncorroborated" | "posted-before-answer" | "evidence-unconfirmed";

export const corroboration = defineRule({
  id: "corroboration",
  summary: "The engine's log shows that each sub-agent on which the review depends answered before it was posted.",
  codes: {
    "evidence-uncorroborated": {
      when: "the role of a usable output was never dispatched, failed or gave no usable answer, a disclosed failure of the correctness reviewer has no dispatch, or the agent typed a script's file itself",
      remedy:
        "Have the orchestrator dispatch the sub-agent, and not write its answer for it. If a script dispatches, set `dispatcher`.",
    },
    "posted-before-answer": {
      when: "such a role answered only after the review was queued",
      remedy: "Have the orchestrator wait for the answer before it posts, also for a background agent.",
    },
    "evidence-unconfirmed": {
      isWarning: true,
      when: "the log does not corroborate an output but is not intact or may omit agents, or the dispatcher left no result",
      remedy: "Read the engine's log to see who wrote the output.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({ dispatcher: z.name() }),
  defaults: { dispatcher: DEFAULT_DISPATCHER },
  supportsNoQueue: true,
  needsLog: true,

  evaluate(context: ReviewContext): RuleResult<Code> {
    const { run } = context;
    const { queue } = run;
    const isApplicable = hasReview(queue) || queue.isAbsent || selectItems(queue, RESOLUTION).length > 0;
    if (!isApplicable) return skipRule("no review is queued");
    const timeline = run.getTimeline();
    if (timeline.state !== "present") return evaluateWithoutLog(context, describeReadFailure(timeline));
    const areOutputsUploaded = readIfUploaded(() => run.listDirectory("out")) !== undefined;
    return areOutputsUploaded ? evaluateOutputs(context) : evaluateWithoutOutputs(context, timeline.value);
  },
});

/** Whether this rule blocks the run because `role` answered after the review was queued. */
export function isBlockedAsLate(review: ReviewEvidence, role: string): boolean {
  const agent = review.config.requiresCorroboration ? review.supportingAgents.get(normalizeRole(role)) : undefined;
  if (agent === undefined || diagnoseLoggedAnswers(review, agent)?.status !== "late") return false;
  const finding = checkOutputAgainstLog(review, agent);
  return finding !== undefined && lowerIfUncertain(review, finding).code !== "evidence-unconfirmed";
}

/** `logError` completes "the engine's log ...". */
function evaluateWithoutLog(context: ReviewContext, logError: string): RuleResult<Code> {
  const { run, review } = context;
  const needsDispatch = (): boolean => review.supportingAgents.size > 0 || findExemptAgent(context) !== undefined;
  if (run.isArmed && needsDispatch()) return reportLogError(run, logError);
  const reason = `the engine's log ${logError}`;
  return {
    status: "unknown",
    reason,
    notes: [`Staged outputs are not corroborated: ${reason}. ${getLogRemedy(run)}.`],
  };
}

function evaluateOutputs(context: ReviewContext): RuleResult<Code> {
  const { review } = context;
  const agents = [...review.supportingAgents.values()];
  const exemptAgent = findExemptAgent(context);
  const unansweredOutputs = agents.flatMap((agent) => checkOutputAgainstLog(review, agent) ?? []);
  const untriedOutput = exemptAgent === undefined ? undefined : checkAttemptAgainstLog(review, exemptAgent);
  const outputFindings = unansweredOutputs.concat(untriedOutput ?? []);
  const findings = [...outputFindings.map((finding) => lowerIfUncertain(review, finding)), ...checkScriptFiles(review)];
  if (agents.length === 0 && findings.length === 0) return skipRule("the review depends on no usable output");

  const result = {
    reason: `the log corroborates ${agents.length - unansweredOutputs.length} of ${pluralize(agents.length, "output")}`,
    violations: findings.filter(({ code }) => code !== "evidence-unconfirmed"),
    warnings: findings.filter(({ code }) => code === "evidence-unconfirmed"),
  };
  const logError = outputFindings.map(({ subject }) => findRoleGap(review, subject)).find(Boolean);
  if (!logError || result.violations.length > 0) return result;
  return review.run.isArmed ? reportLogError(review.run, logError) : { ...result, status: "unknown" };
}

/** If the log may hide a dispatch of `agent`, or of an agent that stands in for it, returns the cause. */
function findRoleGap(review: ReviewEvidence, agent: string): string | undefined {
  const { run, deadline } = review;
  return findDispatchGap(run, deadline, [agent, GENERAL_PURPOSE_ROLE]) ?? findDispatcherGap(review);
}

/** The dispatcher's call names no role, so its trace is its result file. Any unreadable record may then be that call. */
function findDispatcherGap(review: ReviewEvidence): string | undefined {
  const logError = findLogErrorBeforeDeadline(review.run, review.deadline);
  if (!logError || review.dispatcherCalls.length > 0) return undefined;
  const result = readIfUploaded(() => review.dispatcherResult);
  return result && !findLiteralWrite(review.run, result.file) ? logError : undefined;
}

/** Makes `finding` a warning if the dispatch may be missing from the log. */
function lowerIfUncertain(review: ReviewEvidence, finding: RuleFinding<Code>): RuleFinding<Code> {
  const { subject, file, logLocation, itemIndex, detail } = finding;
  const cause = findRoleGap(review, subject) ?? findUnrecordedWorkflow(review.run, review.deadline);
  if (!cause) return finding;
  const uncertainDetail = `${detail} That is not certain: the log ${cause}.`;
  return { code: "evidence-unconfirmed", subject, file, logLocation, itemIndex, detail: uncertainDetail };
}

function checkOutputAgainstLog(review: ReviewEvidence, agent: string): RuleFinding<Code> | undefined {
  const missingAnswer = diagnoseLoggedAnswers(review, agent);
  if (!missingAnswer) return undefined;
  const { run, deadline, config } = review;
  const file = getOutputFile(agent);
  // The dispatcher accounts for an output, unless the agent typed the file itself.
  const dispatcherCall = findLiteralWrite(run, file) ? undefined : review.dispatcherCalls[0];
  if (dispatcherCall && isBeforeDeadline(dispatcherCall, deadline)) return undefined;

  const cause = dispatcherCall
    ? `${config.dispatcher} ran only after the review was queued`
    : `${truncate(agent)} ${missingAnswer.reason}`;
  const detail = `The review depends on ${truncate(file, 200)}, but the engine's log shows that ${cause}.`;
  const { status, logLocation, remedy } = missingAnswer;
  const agentInstruction = getDispatchInstruction(review, missingAnswer);
  const finding = { subject: agent, file, logLocation, itemIndex: run.queue.submissions[0]?.index };
  const hasLateAnswer = getLoggedAnswers(review, agent).some(
    ({ dispatch }) => dispatch.status === "finished" && !hasEndedInTime(dispatch, deadline),
  );
  const code = dispatcherCall || hasLateAnswer ? "posted-before-answer" : "evidence-uncorroborated";
  return { code, ...finding, detail, agentInstruction, ...(status === "failed" && { remedy }) };
}

/** A staged failure excuses `agent` only if it, or the dispatcher, was started before the review was queued. */
function checkAttemptAgainstLog(review: ReviewEvidence, agent: string): RuleFinding<Code> | undefined {
  const { run, deadline } = review;
  const dispatchStarts = getLoggedAnswers(review, agent).map(({ dispatch }) => ({ order: dispatch.startOrder }));
  const wasTried = [...dispatchStarts, ...review.dispatcherCalls].some((start) => isBeforeDeadline(start, deadline));
  if (wasTried) return undefined;
  const file = getOutputFile(agent);
  return {
    code: "evidence-uncorroborated",
    subject: agent,
    file,
    itemIndex: run.queue.submissions[0]?.index,
    detail: `${truncate(file, 200)} records a failure, but the engine's log shows that ${truncate(agent)} was not dispatched before the review was queued.`,
    agentInstruction: diagnoseMissingAnswer(agent, [], deadline).agentInstruction,
  };
}

/** Returns the correctness reviewer if the review needs it, and discloses its staged failure instead. */
function findExemptAgent(context: ReviewContext): string | undefined {
  const { run, review } = context;
  const agent = review.config.roleNames.correctness;
  const isRequired = hasReview(run.queue) && review.depth !== "fast" && !review.hasTriageWaiver;
  const hasFailed = isRequired && getAgentOutput(review, agent).status === "failed";
  return hasFailed && findAgentsDisclosedInReview(context, [agent]).has(agent) ? agent : undefined;
}

/** For a replay without `out/`. It can decide only if an intact log has no dispatch at all, or a late correctness pass. */
function evaluateWithoutOutputs(context: ReviewContext, { dispatches, mayHideAgents }: Timeline): RuleResult<Code> {
  const { run, review } = context;
  const isDecidable = hasReview(run.queue) && review.isDispatchedDirectly && !mayHideAgents;
  if (!isDecidable || review.depth === "fast") throw new NotUploaded("out/");
  if (dispatches.length > 0) return evaluateLateCorrectness(context);
  const role = review.config.roleNames.correctness;
  const detail = "A review is queued that needs a correctness pass, but the engine's log shows no dispatch at all.";
  return {
    reason: "the log shows no dispatch",
    violations: [{ code: "evidence-uncorroborated", subject: role, detail }],
    requiredRoles: [{ role, status: "skipped" }],
  };
}

/** Whatever was staged, a review that does not disclose it cannot rest on an answer that came after it. */
function evaluateLateCorrectness(context: ReviewContext): RuleResult<Code> {
  const { review } = context;
  const role = review.config.roleNames.correctness;
  const missingAnswer = diagnoseLoggedAnswers(review, role);
  if (missingAnswer?.status !== "late" || findAgentsDisclosedInReview(context, [role]).has(role)) {
    throw new NotUploaded("out/");
  }
  const hasAnswered = getLoggedAnswers(review, role).some(({ dispatch }) => dispatch.status === "finished");
  const code = hasAnswered ? "posted-before-answer" : "evidence-uncorroborated";
  const detail = `A review is queued that needs a correctness pass, but the engine's log shows that ${truncate(role)} ${missingAnswer.reason}.`;
  return {
    reason: `the log shows no answer of ${truncate(role)} before the review`,
    violations: [{ code, subject: role, detail, logLocation: missingAnswer.logLocation }],
    requiredRoles: [missingAnswer],
  };
}
