import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "../../base/message-format.ts";
import { DEFAULT_POLICY, isPresetName } from "../../policy/document.ts";
import type { Policy } from "../../policy/policy.ts";
import type { SubAgent } from "../init/sub-agents.ts";
import { describeUnloadedAgents } from "../unloaded-agents.ts";
import { findCheckStepProblems } from "./check-step.ts";
import type { GateCall } from "./gate-call.ts";
import { findInstallation, listGateCalls } from "./gate-call.ts";
import { findLaterJobProblems } from "./later-jobs.ts";
import type { LockFile } from "./lock-file.ts";
import { findEngineStep } from "./lock-file.ts";
import { findItemTypeProblems, findPolicyProblems, listLogNotes } from "./policy-problems.ts";
import { findPreAgentProblems } from "./pre-agent-steps.ts";
import type { LockFileDiagnosis, LockFileProblem } from "./problems.ts";
import { diagnoseUploads } from "./upload-steps.ts";

/** `subAgents` are those of the workflow's source. */
export function diagnoseLockFile(
  lockFile: LockFile,
  policy: Policy | undefined,
  subAgents: readonly SubAgent[],
): LockFileDiagnosis {
  const { agentJob } = lockFile;
  const calls = listGateCalls(agentJob.steps);
  const checkCalls = calls.filter(isCheckCall);
  const arm = calls.find(({ commandName }) => commandName === "arm");
  const problems = checkCalls.length > 0 ? [...findPreAgentProblems(lockFile, arm)] : [diagnoseMissingCheck(lockFile)];
  const notes: string[] = [];

  for (const check of checkCalls) {
    const uploads = diagnoseUploads(agentJob, check, arm);
    problems.push(
      ...findCheckStepProblems(agentJob, check, arm),
      ...uploads.problems,
      ...findPolicyProblems(lockFile, check, arm, policy),
    );
    if (check.isObserveMode)
      notes.push(`The step ${quote(check.step.name)} is in observe mode, so it withholds nothing.`);
    notes.push(...uploads.notes, ...listLogNotes(lockFile, check, arm, policy));
  }
  if (checkCalls.length > 0 && !arm) {
    notes.push(
      "No step runs `arm`, so no input is sealed and the guard is not installed. `dispatch-gate init WORKFLOW.md --write` adds it, unless you have edited the gate's steps: remove those first.",
    );
  }

  if (policy) {
    const agents = diagnoseSubAgents(lockFile, policy, subAgents);
    problems.push(...agents.problems);
    notes.push(...agents.notes);
  }

  const itemTypeProblems = policy && findItemTypeProblems(lockFile, policy);
  if (!policy) notes.push("The policy was not checked: pass it with --policy.");
  else if (!itemTypeProblems)
    notes.push("The policy's item types were not checked: the lock file configures no safe outputs.");
  return { problems: [...problems, ...findLaterJobProblems(lockFile), ...(itemTypeProblems ?? [])], notes };
}

/** Returns the preset that the workflow names, or the path of the policy file that it fetches from `repositoryRoot`. */
export function findWorkflowPolicy({ agentJob }: LockFile, repositoryRoot: string): string | undefined {
  const selectsPolicy = (call: GateCall): boolean =>
    call.commandName === "arm" || (isCheckCall(call) && !call.options.has("--armed"));
  const call = listGateCalls(agentJob.steps).find(selectsPolicy);
  const policyOption = call && (call.options.get("--policy") ?? DEFAULT_POLICY);
  if (!policyOption || isPresetName(policyOption)) return policyOption;
  const installation = findInstallation(agentJob.steps);
  const localPath = installation && !installation.source && resolve(repositoryRoot, installation.policyPath);
  return localPath && existsSync(localPath) ? localPath : undefined;
}

function diagnoseSubAgents(
  { agentJob, runtime }: LockFile,
  policy: Policy,
  subAgents: readonly SubAgent[],
): LockFileDiagnosis {
  if (!runtime) return { problems: [], notes: [] };
  const { line } = findEngineStep(agentJob) ?? agentJob;
  const details = describeUnloadedAgents(policy, "block", subAgents, runtime);
  return {
    problems: details.map((detail) => ({ code: "agent-not-loaded", line, detail })),
    notes: describeUnloadedAgents(policy, "warn", subAgents, runtime),
  };
}

function isCheckCall({ commandName }: GateCall): boolean {
  return commandName === "check";
}

function diagnoseMissingCheck({ jobs, agentJob }: LockFile): LockFileProblem {
  const otherJob = jobs.find((job) => listGateCalls(job.steps).some(isCheckCall));
  if (!otherJob)
    return { code: "gate-missing", line: agentJob.line, detail: "No step of the agent job runs dispatch-gate." };
  const detail = `The gate runs in the job ${otherJob.id}, not in the agent job.`;
  return { code: "gate-after-upload", line: otherJob.line, detail };
}
