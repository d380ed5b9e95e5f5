import { posix } from "node:path";
import { quote } from "../../base/message-format.ts";
import { isPresetName } from "../../policy/document.ts";
import { describeAgentAccess } from "./agent-access.ts";
import { evaluateIfCondition } from "./expression.ts";
import type { GateCall } from "./gate-call.ts";
import type { Job } from "./lock-file.ts";
import { findEngineStep, isIngestStep } from "./lock-file.ts";
import type { LockFileProblem } from "./problems.ts";
import { createStepProblem } from "./problems.ts";
import { isQueueUpload } from "./upload-steps.ts";

/** Finds the problems of the step that runs `check`. */
export function* findCheckStepProblems(
  job: Job,
  check: GateCall,
  arm: GateCall | undefined,
): Generator<LockFileProblem> {
  const { step, options } = check;
  const createProblem = (code: LockFileProblem["code"], verbPhrase: string): LockFileProblem =>
    createStepProblem(step, code, verbPhrase);
  const engineStep = findEngineStep(job);
  const laterSteps = job.steps.slice(step.index + 1);

  const laterQueueWriter = laterSteps.find(isIngestStep) ?? laterSteps.find((later) => later === engineStep);
  if (laterQueueWriter) yield createProblem("gate-before-ingest", `comes before ${quote(laterQueueWriter.name)}`);
  const earlierUpload = job.steps.slice(0, step.index).find(isQueueUpload);
  if (earlierUpload) yield createProblem("gate-after-upload", `comes after ${quote(earlierUpload.name)}`);
  if (evaluateIfCondition(step.condition, new Map()) !== true) {
    const verbPhrase = step.condition ? `has the condition ${quote(step.condition)}` : "has no `if: always()`";
    yield createProblem("gate-not-always", verbPhrase);
  }
  if (step.continuesOnError) yield createProblem("gate-continues-on-error", "has continue-on-error");
  if (job.continuesOnError) yield createProblem("gate-continues-on-error", "is in a job with continue-on-error");
  if (check.isFailureDiscarded) yield createProblem("gate-continues-on-error", "discards the gate's exit code");

  const programAccess = describeProgramAccess(job, check);
  if (programAccess) yield createProblem("gate-writable", `runs ${quote(check.program)} ${programAccess}`);
  const armedDirectory = options.get("--armed");
  const policyPath = armedDirectory ?? options.get("--policy");
  const policyAccess = policyPath && !isPresetName(policyPath) && describeAgentAccess(job, step, policyPath);
  if (policyAccess) yield createProblem("policy-writable", `reads the policy ${quote(policyPath)} ${policyAccess}`);

  if (!armedDirectory) return;
  const armsBeforeAgent = arm !== undefined && arm.step.index < (engineStep ?? step).index;
  const armsSameDirectory = posix.join(arm?.options.get("--into") ?? "", ".") === posix.join(armedDirectory, ".");
  if (!armsBeforeAgent || !armsSameDirectory) {
    yield createProblem("gate-not-armed", `reads ${quote(armedDirectory)}, which no step arms before the agent runs`);
  }
}

function describeProgramAccess(job: Job, { step, program, packageRunner }: GateCall): string | undefined {
  if (packageRunner) return `through ${packageRunner}, which uses the checkout and a cache that the agent can write`;
  if (!program.includes("/")) return "from the PATH, where the agent may be able to replace it";
  return describeAgentAccess(job, step, program);
}
