// Decides whether the engine's log can show that some work did not happen.
import { STRING } from "../base/codec.ts";
import { asObject, asText } from "../base/json.ts";
import { describeReadFailure, getPresentValue } from "../base/read-result.ts";
import { defineJsonExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { readIfUsable } from "../run/run-errors.ts";
import { findLogGap } from "../transcript/log-gaps.ts";
import type { Post } from "../transcript/model.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import type { RuleResult } from "./rule.ts";

/** Why an engine's log is usually missing, by the engine's id in gh-aw. */
const MISSING_LOG_CAUSES: ReadonlyMap<string, string> = new Map([
  ["claude", "Claude Code's log is agent-stdio.log below --root, and needs --output-format stream-json"],
  [
    "copilot",
    "Copilot CLI's log stays in the firewall unless AWF_SESSION_STATE_DIR is /tmp/gh-aw/sandbox/agent/session-state, " +
      "as `dispatch-gate arm` sets it",
  ],
  ["codex", "Codex writes its rollouts below CODEX_HOME. If that is outside --root, pass it as --transcript"],
  ["gemini", "For Gemini CLI, pass its chats directory as --transcript"],
]);

const ENGINE_ID = defineJsonExtract("engine id", STRING.nullable, (json) => {
  const engineId = asText(asObject(json).engine_id) ?? "";
  return MISSING_LOG_CAUSES.has(engineId) ? engineId : undefined;
});

/** If any event before `deadline` may be missing, returns the cause as a verb phrase for "The engine's log ...". */
export function findLogErrorBeforeDeadline(run: Run, deadline: Pick<Post, "order"> | undefined): string | undefined {
  const timeline = run.getTimeline();
  if (timeline.state !== "present") return describeReadFailure(timeline);
  const { integrityError } = timeline.value;
  const isBeforeDeadline = integrityError && integrityError.order <= (deadline?.order ?? END_OF_LOG);
  return isBeforeDeadline ? `is not intact: ${integrityError.reason}` : undefined;
}

/** Like `findLogErrorBeforeDeadline`, but only for an error that may hide a dispatch of one of `roles`, or of any role. */
export function findDispatchGap(run: Run, deadline: Post | undefined, roles?: readonly string[]): string | undefined {
  const timeline = run.getTimeline();
  if (timeline.state !== "present") return describeReadFailure(timeline);
  const gap = findLogGap(timeline.value, deadline, roles);
  return gap && `is not intact: ${gap.reason}`;
}

/** If a workflow completed before `deadline` without records of its agents, returns that as a verb phrase for the log. */
export function findUnrecordedWorkflow(run: Run, deadline: Post | undefined): string | undefined {
  const { workflows, mayHideAgents } = getPresentValue(run.getTimeline()) ?? {};
  if (!mayHideAgents) return undefined;
  const verbPhrase = "does not record the agents of a workflow";
  // Inputs that an earlier release saved do not list the workflows.
  if (!workflows) return verbPhrase;
  const workflow = workflows.find(
    ({ status, hasAgentRecords, endOrder = END_OF_LOG }) =>
      status === "completed" && !hasAgentRecords && endOrder < (deadline?.order ?? END_OF_LOG),
  );
  return workflow && `${verbPhrase} (${workflow.location})`;
}

/** For a rule about tool calls. Returns an `undecidable` result if any event before `deadline` may be missing. */
export function checkLogIntegrity(run: Run, deadline: Post | undefined): RuleResult<never> | undefined {
  const logError = findLogErrorBeforeDeadline(run, deadline);
  return logError ? reportLogError(run, logError) : undefined;
}

/** Returns an `undecidable` result if a part of the log that cannot be read may hold a dispatch of one of `roles`. */
export function checkDispatchGap(
  run: Run,
  deadline: Post | undefined,
  roles?: readonly string[],
): RuleResult<never> | undefined {
  const logError = findDispatchGap(run, deadline, roles);
  return logError ? reportLogError(run, logError) : undefined;
}

/** For a rule that found no dispatch that counts. Returns an `undecidable` result if one may still have happened. */
export function checkMissingDispatch(
  run: Run,
  deadline: Post | undefined,
  roles?: readonly string[],
): RuleResult<never> | undefined {
  const workflowError = findUnrecordedWorkflow(run, deadline);
  if (!workflowError) return checkDispatchGap(run, deadline, roles);
  const remedy = "Have the orchestrator dispatch the sub-agents itself";
  return { status: "undecidable", reason: `the engine's log ${workflowError}. ${remedy}, or ${LOWER_RULE}` };
}

const LOWER_RULE = "lower the rule to `severity: warn`";

/** `logError` completes "the engine's log ...". */
export function reportLogError(run: Run, logError: string): RuleResult<never> {
  const reason = `the engine's log ${logError}. ${getLogRemedy(run)}. To post without the log, ${LOWER_RULE}`;
  return { status: "undecidable", reason };
}

/** For a missing log, it names the cause for the engine in gh-aw's aw_info.json, or else for every engine. */
export function getLogRemedy(run: Run): string {
  if (run.getTimeline().state === "present") return "Check that the engine ran to its end";
  const engineId = readIfUsable(() => getPresentValue(run.extractFromFile("root/aw_info.json", ENGINE_ID)));
  return MISSING_LOG_CAUSES.get(engineId ?? "") ?? [...MISSING_LOG_CAUSES.values()].join(". ");
}
