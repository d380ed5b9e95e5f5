// What `init` tells the user about each workflow, and what is left to do.
import { resolve } from "node:path";
import { deduplicate } from "../../base/collections.ts";
import { formatErrorMessage } from "../../base/errors.ts";
import { formatList, quote } from "../../base/message-format.ts";
import { loadPolicy } from "../../policy/load.ts";
import { listGateCalls } from "../doctor/gate-call.ts";
import { MIN_JOB_CONDITION_VERSION } from "../doctor/problems.ts";
import { describeGateSource } from "../gate-source.ts";
import { describeUnloadedAgents, listNeededRoles } from "../unloaded-agents.ts";
import { KHAN_GATE_SCRIPT, listSteps } from "./gate-steps.ts";
import type { WorkflowPlan } from "./plan.ts";
import { GATE_DIRECTORY, TARBALL_PATH } from "./steps.ts";

/** The policy must have been written. */
export async function listWarnings(plan: WorkflowPlan): Promise<string[]> {
  const { engine, guardObstacle, unresolvedImports } = plan.workflow;
  const isArmed = listGateCalls(plan.edit.steps).some(({ commandName }) => commandName === "arm");
  const warnings = [
    unresolvedImports.length > 0 &&
      `These imports are not in this repository, so their steps and sub-agents were not read: ${formatList(unresolvedImports)}.`,
    engine?.hookSettings && guardObstacle && `The guard cannot run, because ${guardObstacle}.`,
    !isArmed &&
      "No step runs `arm`, and init keeps steps that you have edited. To get it, remove the gate's steps and run init again.",
    ...(await listPolicyWarnings(plan)),
  ];
  return warnings.filter((warning) => typeof warning === "string").map((warning) => `${plan.file.path}: ${warning}`);
}

async function listPolicyWarnings({ workflow, installation, outputPaths }: WorkflowPlan): Promise<string[]> {
  if (!outputPaths) return [];
  try {
    const policy = await loadPolicy(resolve(outputPaths.policy));
    const warnings = (["block", "warn"] as const).flatMap((severity) =>
      describeUnloadedAgents(policy, severity, workflow.subAgents, workflow.runtime),
    );
    const neededRoles = deduplicate(listNeededRoles(policy, "block"));
    if (!installation.source || neededRoles.length === 0) return warnings;
    const sharingWarning = `Its policy has rules that block for ${formatList(neededRoles)}. Give a workflow with other sub-agents its own policy.`;
    return [...warnings, sharingWarning];
  } catch (thrown) {
    return [formatErrorMessage(thrown)];
  }
}

export function listNextSteps(plans: readonly WorkflowPlan[], isWritten: boolean): string[] {
  const lockFilePaths = plans.map(({ file }) => `${file.path.replace(/\.md$/i, "")}.lock.yml`);
  const pasteStep = `Run this again with --write. Or pack the gate as ${TARBALL_PATH} with \`npm pack\`, commit it with \`git add --force\`, and merge the keys above into the workflow, after its own steps.`;
  return deduplicate([
    ...(isWritten ? [] : [pasteStep]),
    ...plans.flatMap(listManualEdits),
    ...plans.flatMap(listMergeSteps),
    `Run \`gh aw compile\` with gh-aw ${MIN_JOB_CONDITION_VERSION} or later, then \`dispatch-gate doctor ${lockFilePaths.join(" ")}\`.`,
    "To report without blocking, set the repository variable DISPATCH_GATE_MODE to observe.",
  ]);
}

function listManualEdits({ file, edit }: WorkflowPlan): string[] {
  const khanSteps = listSteps(file.frontmatter).filter(({ script }) => script.includes(KHAN_GATE_SCRIPT));
  return [
    ...khanSteps.map(({ name }) => `Remove the step ${quote(name)}: this gate replaces it.`),
    ...edit.manualEdits,
  ];
}

function listMergeSteps({ installation: { source, policyPath }, workflow, outputPaths }: WorkflowPlan): string[] {
  const paths =
    policyPath.startsWith(`${GATE_DIRECTORY}/`) && outputPaths
      ? `${GATE_DIRECTORY}/`
      : `${TARBALL_PATH} and ${policyPath}`;
  const mergeStep = `Merge ${paths} to ${source ? describeGateSource(source) : "the default branch"} first, since the workflow fetches from there.`;
  if (!source) {
    const callersNote =
      " Its callers must be able to read this repository. On GitHub Enterprise Server, pass --source.";
    return [workflow.isReusable ? mergeStep + callersNote : mergeStep];
  }
  return [
    outputPaths ? mergeStep : `${mergeStep} To write them, pass --out with the policy's path in a checkout of it.`,
    `If ${source.repository} is another private repository, set the secret DISPATCH_GATE_TOKEN to a token that can read its contents.`,
  ];
}
