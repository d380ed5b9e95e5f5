import { quote } from "../../base/message-format.ts";
import { describeGuardObstacle } from "../engine-runtime.ts";
import { getStagingDirectory } from "../gate-options.ts";
import type { GateCall } from "./gate-call.ts";
import { isFetchStep } from "./gate-call.ts";
import type { LockFile, Step } from "./lock-file.ts";
import { findEngineStep } from "./lock-file.ts";
import type { LockFileProblem } from "./problems.ts";
import { createStepProblem } from "./problems.ts";
import { listStepCommands } from "./step-commands.ts";

const STAGING_STEP_NAME = /\bstag(?:e|es|ing)\b|\bstage[-_]/i;
/** gh-aw's own steps run its scripts or write its configuration, which can name the staging directory. */
const GH_AW_OWN_PATH = /\/gh-aw\/(?:actions|safeoutputs|mcp-config|mcp-scripts)\b/;

/** Finds the problems of the steps that fetch and arm the gate, and of the step that runs the agent. */
export function* findPreAgentProblems(
  { agentJob, isReusable, runtime }: LockFile,
  arm: GateCall | undefined,
): Generator<LockFileProblem> {
  for (const step of agentJob.steps.filter(isFetchStep)) {
    if (!agentJob.canReadContents) {
      yield createStepProblem(
        step,
        "contents-unreadable",
        "fetches from the repository, but the job lacks `contents: read`",
      );
    }
    if (isReusable && fetchesFromCaller(step)) {
      yield createStepProblem(step, "fetches-from-caller", "fetches from the repository that calls this workflow");
    }
  }
  const engineStep = findEngineStep(agentJob);
  if (engineStep && !isSandboxed(engineStep)) {
    yield createStepProblem(
      engineStep,
      "no-sandbox",
      "runs the agent outside gh-aw's firewall, where it can rewrite the gate",
    );
  }
  if (!arm) return;

  const guardObstacle = runtime && arm.options.has("--guard") && describeGuardObstacle(runtime);
  if (guardObstacle) yield createStepProblem(arm.step, "guard-unavailable", `installs the guard, but ${guardObstacle}`);

  const stagingDirectory = getStagingDirectory(arm.options);
  const mayStageFiles = ({ name, script }: Step): boolean =>
    !GH_AW_OWN_PATH.test(script) && (script.includes(stagingDirectory) || STAGING_STEP_NAME.test(name));
  const stagingStep = agentJob.steps.slice(arm.step.index + 1, engineStep?.index).find(mayStageFiles);
  if (stagingStep) {
    yield createStepProblem(
      arm.step,
      "armed-too-early",
      `comes before ${quote(stagingStep.name)}, whose files it cannot seal`,
    );
  }
}

export function isSandboxed(engineStep: Step): boolean {
  return /\b(?:awf|srt)\b/.test(engineStep.script);
}

function fetchesFromCaller(step: Step): boolean {
  return listStepCommands(step).some(({ words }) => words.some((word) => word.includes("$GITHUB_REPOSITORY/contents")));
}
