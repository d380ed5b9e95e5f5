// Upgrades the gate's steps in place. It replaces only text that a release generated, so the user's own stays as typed.
import { posix } from "node:path";
import { asText } from "../../base/json.ts";
import { FILES } from "../../run/file-names.ts";
import { findInstallation } from "../doctor/gate-call.ts";
import type { FrontmatterStep, GateSteps } from "./gate-steps.ts";
import type { Installation } from "./steps.ts";
import {
  ARM_STEP_NAME,
  formatFilesOutput,
  formatGuardOption,
  GATE_DIRECTORY,
  getOwnRepositoryVariable,
  INSTALL_DIRECTORY,
  IS_OBSERVING,
  MODE_VALUE,
  OWN_TOKEN,
  REQUIRE_INSTALLED,
  RUN_GATE,
  renderCheckScript,
  renderInstallScript,
  SOURCE_TOKEN,
} from "./steps.ts";
import type { Workflow } from "./workflow-source.ts";
import type { YamlEditor } from "./yaml-editor.ts";

const FIRST_RELEASE_CHECK_SCRIPT = `${RUN_GATE} \\\n  --policy "${INSTALL_DIRECTORY}/policy.yml"\n`;
const SECOND_RELEASE_ARM_COMMAND = `node "$gate/bin/dispatch-gate.cjs" arm --into "$gate/armed" --policy "$gate/policy.yml"`;

/** Whether the user's lines need the shell function `fetch` or the file `policy.yml`, which only earlier releases have. */
export function usesReleasedDownload(steps: readonly FrontmatterStep[], { install, check }: GateSteps): boolean {
  const [, textAfterArm = ""] = install?.script.split(SECOND_RELEASE_ARM_COMMAND) ?? [];
  const namesPolicy = ({ script, env, inputs }: FrontmatterStep): boolean =>
    JSON.stringify([script, env, inputs]).includes("gh-aw/dispatch-gate/policy.yml");
  const otherSteps = steps.filter((step) => step !== check || step.script !== FIRST_RELEASE_CHECK_SCRIPT);
  return /\bfetch\s|\/policy\.yml/.test(textAfterArm) || otherSteps.some(namesPolicy);
}

/** Makes the install step fetch `installation`, unless the user has edited the lines that fetch. */
export function upgradeInstallStep(
  editor: YamlEditor,
  { install, check }: GateSteps,
  workflow: Workflow,
  installation: Installation,
): void {
  const current = install && findInstallation([install]);
  if (!install || !current) return;
  const { keyPath, script, env } = install;
  const { isReusable } = workflow;
  const newScript = renderInstallScript(installation, isReusable);
  const generatedScripts = [renderInstallScript(current, isReusable), renderSecondReleaseScript(current, isReusable)];
  const generatedPrefix = generatedScripts.find((generated) => script.startsWith(generated));
  const isFirstRelease = !isReusable && script === renderFirstReleaseScript(current);

  if (generatedPrefix) {
    editor.setValue([...keyPath, "run"], newScript + script.slice(generatedPrefix.length));
  } else if (
    isFirstRelease &&
    check?.script === FIRST_RELEASE_CHECK_SCRIPT &&
    check.env.DISPATCH_GATE_MODE === MODE_VALUE
  ) {
    // `arm` must get the same options and mode as the check, so the check step must be unedited too.
    editor.setValue([...keyPath, "name"], ARM_STEP_NAME);
    editor.setValue([...keyPath, "env", "DISPATCH_GATE_MODE"], env.DISPATCH_GATE_MODE ?? MODE_VALUE);
    editor.setValue([...keyPath, "run"], `${newScript}${formatGuardOption(workflow)}\n`);
    editor.setValue([...check.keyPath, "run"], `${renderCheckScript(workflow)}\n`);
    for (const step of [install, check]) addContinueOnError(editor, step, IS_OBSERVING);
  } else {
    return;
  }
  if (installation.source && env.GH_TOKEN === OWN_TOKEN && !current.source) {
    editor.setValue([...keyPath, "env", "GH_TOKEN"], SOURCE_TOKEN);
  }
}

export function upgradeCheckStep(editor: YamlEditor, { keyPath }: FrontmatterStep): void {
  const script = asText(editor.getValue([...keyPath, "run"]));
  if (script?.startsWith(RUN_GATE)) editor.setValue([...keyPath, "run"], `${REQUIRE_INSTALLED}${script.trimEnd()}\n`);
}

/** Replaces the directories that earlier releases uploaded, which the agent can write, with the check step's output. */
export function upgradeUploadStep(editor: YamlEditor, upload: FrontmatterStep, checkStepId: string): void {
  addContinueOnError(editor, upload, true);
  const paths = (asText(upload.inputs.path) ?? "").trimEnd().split("\n");
  const reportPath = paths.find((path) => posix.basename(path) === FILES.report);
  if (!reportPath) return;
  const directories = [FILES.commentMemory, FILES.tasks].map((name) => posix.join(reportPath, "..", name));
  const newPaths = paths.filter((path) => !directories.includes(path.replace(/\/$/, "")));
  if (!paths.some((path) => path.includes(".outputs.files"))) newPaths.push(formatFilesOutput(checkStepId));
  if (newPaths.join() !== paths.join())
    editor.setValue([...upload.keyPath, "with", "path"], `${newPaths.join("\n")}\n`);
}

function addContinueOnError(editor: YamlEditor, { keyPath }: FrontmatterStep, value: string | boolean): void {
  const path = [...keyPath, "continue-on-error"];
  if (editor.getValue(path) === undefined) editor.setValue(path, value);
}

function renderFirstReleaseScript({ policyPath }: Installation): string {
  return `# From the default branch, into a folder that the agent cannot write.
gate="${INSTALL_DIRECTORY}"
fetch() {
${renderReleasedFetches(policyPath, false)}
`;
}

function renderSecondReleaseScript({ policyPath }: Installation, isReusable: boolean): string {
  return `gate="${INSTALL_DIRECTORY}" # The agent cannot write here.
fetch() { # From the default branch, never from the change under review.
${renderReleasedFetches(policyPath, isReusable)}
${SECOND_RELEASE_ARM_COMMAND}`;
}

function renderReleasedFetches(policyPath: string, isReusable: boolean): string {
  return `  curl -fsSL --retry 3 --create-dirs -o "$gate/$2" -H "Authorization: Bearer $GH_TOKEN" \\
    -H "Accept: application/vnd.github.raw" "$GITHUB_API_URL/repos/${getOwnRepositoryVariable(isReusable)}/contents/$1"
}
fetch ${GATE_DIRECTORY}/dispatch-gate-0.1.0.tgz gate.tgz
fetch ${encodeURI(policyPath)} policy.yml
tar -xzf "$gate/gate.tgz" -C "$gate" --strip-components=1`;
}
