// The steps that `init` adds to a workflow.
import { DEFAULT_ROOT, FILES, UPLOADED } from "../../run/file-names.ts";
import type { GateSource } from "../gate-source.ts";
import { describeFetchFailure, formatContentsUrl, formatGateSource } from "../gate-source.ts";
import type { Workflow } from "./workflow-source.ts";

/** Holds the gate and its policies in a repository. GitHub would parse a policy in `.github/workflows` as a workflow. */
export const GATE_DIRECTORY = ".github/dispatch-gate";
/** It has no version, so that an upgrade changes no workflow. */
export const TARBALL_PATH = `${GATE_DIRECTORY}/dispatch-gate.tgz`;
/** Holds the gate on the runner. It is read-only for the agent. */
export const INSTALL_DIRECTORY = "$RUNNER_TEMP/gh-aw/dispatch-gate";
export const AGENT_SUCCEEDED = "needs.agent.result == 'success'";
export const CHECK_STEP_ID = "dispatch_gate";
export const ARM_STEP_NAME = "Arm dispatch-gate";
export const CHECK_STEP_NAME = "Check the run with dispatch-gate";
export const UPLOAD_STEP_NAME = "Upload the dispatch-gate report";

export const IS_OBSERVING = formatExpression("vars.DISPATCH_GATE_MODE == 'observe'");
export const MODE_VALUE = formatExpression("vars.DISPATCH_GATE_MODE");
export const OWN_TOKEN = formatExpression("github.token");
/** A job's own token cannot read another private repository. */
export const SOURCE_TOKEN = formatExpression("secrets.DISPATCH_GATE_TOKEN || github.token");
export const WORKFLOW_REPOSITORY = formatExpression("job.workflow_repository");

const GATE_PROGRAM = `${INSTALL_DIRECTORY}/bin/dispatch-gate.cjs`;
export const RUN_GATE = `node "${GATE_PROGRAM}"`;
export const CHECK_COMMAND = `${RUN_GATE} --armed "${INSTALL_DIRECTORY}/armed"`;
/** The check step also runs after a failed download, when `node` would print only a stack trace. */
export const REQUIRE_INSTALLED = `[ -f "${GATE_PROGRAM}" ] ||
  { echo "::error::dispatch-gate is not installed, because an earlier step failed."; exit 1; }
`;

/** What a workflow fetches, and from where. */
export interface Installation {
  /** `undefined` for the default branch of the workflow's own repository. */
  readonly source: GateSource | undefined;
  /** Relative to that repository's root. */
  readonly policyPath: string;
}

export function renderArmStep(workflow: Workflow, installation: Installation): string {
  const { source } = installation;
  const repositoryVariable = workflow.isReusable && !source ? `\n    GATE_REPOSITORY: ${WORKFLOW_REPOSITORY}` : "";
  const script = renderInstallScript(installation, workflow.isReusable) + formatGuardOption(workflow);
  return `- name: ${ARM_STEP_NAME}
  continue-on-error: ${IS_OBSERVING}
  env:
    GH_TOKEN: ${source ? SOURCE_TOKEN : OWN_TOKEN}
    DISPATCH_GATE_MODE: ${MODE_VALUE}${repositoryVariable}
  run: |
${script.replace(/^/gm, "    ")}
`;
}

/** Ends inside the `arm` command, so that options can follow. */
export function renderInstallScript({ source, policyPath }: Installation, isReusable: boolean): string {
  const origin = source ?? { repository: getOwnRepositoryVariable(isReusable) };
  const escapedPath = policyPath.replace(/["$`\\]/g, "\\$&");
  return `gate="${INSTALL_DIRECTORY}" # The agent cannot write here.
# The gate and its policy never come from the change under review.
curl -fsSL --retry 3 --create-dirs -o "$gate/gate.tgz" \\
  -H "Authorization: Bearer $GH_TOKEN" -H "Accept: application/vnd.github.raw" \\
  "${formatContentsUrl("$GITHUB_API_URL", origin, TARBALL_PATH)}" ||
  { echo "::error::${describeFetchFailure(origin, TARBALL_PATH)}"; exit 1; }
tar -xzf "$gate/gate.tgz" -C "$gate" --strip-components=1
node "$gate/bin/dispatch-gate.cjs" fetch-policy --into "$gate/source" \\
  --source "${formatGateSource(origin)}" --policy "${escapedPath}"
node "$gate/bin/dispatch-gate.cjs" arm --into "$gate/armed" \\
  --policy "$gate/source/${escapedPath}"`;
}

export function getOwnRepositoryVariable(isReusable: boolean): string {
  return isReusable ? "$GATE_REPOSITORY" : "$GITHUB_REPOSITORY";
}

export function formatGuardOption({ engine, guardObstacle }: Workflow): string {
  return engine?.hookSettings && !guardObstacle ? ` --guard ${engine.id}` : "";
}

export function renderCheckStep(workflow: Workflow, checkStepId: string): string {
  return `- name: ${CHECK_STEP_NAME}
  id: ${checkStepId}
  if: always()
  continue-on-error: ${IS_OBSERVING}
  env:
    DISPATCH_GATE_MODE: ${MODE_VALUE}
  run: |
${renderCheckScript(workflow).replace(/^/gm, "    ")}
`;
}

export function renderCheckScript({ engine }: Workflow): string {
  const logDirectory = engine?.externalLogDirectory;
  return `${REQUIRE_INSTALLED}${CHECK_COMMAND}${logDirectory ? ` --transcript "${logDirectory}"` : ""}`;
}

/**
 * Lists no directory, because the agent can write the report directory. The action roots an artifact at the common
 * ancestor of its paths, existing or not, so the named files keep the root at the report directory.
 */
export function renderUploadStep(checkStepId: string): string {
  const paths = UPLOADED.map((name) => `${DEFAULT_ROOT}/${FILES.reportDirectory}/${name}`);
  paths.push(formatFilesOutput(checkStepId));
  return `- name: ${UPLOAD_STEP_NAME}
  if: always()
  continue-on-error: true
  uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
  with:
    name: dispatch-gate-${formatExpression("job.check_run_id")}
    path: |
${paths.map((path) => `      ${path}\n`).join("")}`;
}

/** Returns the expression for the check step's `files` output: the paths that it wrote besides `UPLOADED`. */
export function formatFilesOutput(checkStepId: string): string {
  return formatExpression(`steps.${checkStepId}.outputs.files`);
}

function formatExpression(expression: string): string {
  return `\${{ ${expression} }}`;
}
