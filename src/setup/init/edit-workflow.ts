import { UserError } from "../../base/errors.ts";
import { asObject } from "../../base/json.ts";
import type { FrontmatterStep, GateSteps } from "./gate-steps.ts";
import { findGateSteps, listSteps } from "./gate-steps.ts";
import { addJobConditions } from "./job-conditions.ts";
import type { Installation } from "./steps.ts";
import { CHECK_STEP_ID, renderArmStep, renderCheckStep, renderUploadStep } from "./steps.ts";
import { upgradeCheckStep, upgradeInstallStep, upgradeUploadStep, usesReleasedDownload } from "./upgrade-steps.ts";
import type { Workflow } from "./workflow-source.ts";
import { YamlEditor } from "./yaml-editor.ts";

export interface FrontmatterEdit {
  readonly yaml: string;
  /** The steps of the imports and of the edited frontmatter. */
  readonly steps: readonly FrontmatterStep[];
  /** What the user must still change, a sentence each. */
  readonly manualEdits: readonly string[];
}

/**
 * Adds what the frontmatter `yaml` and its imports lack of the gate, and upgrades the gate's steps that it has.
 * Throws a `UserError` if that would change anything else.
 */
export function addGateToFrontmatter(
  yaml: string,
  workflow: Workflow,
  installation: Installation,
  lineEnding = "\n",
): FrontmatterEdit {
  const editor = new YamlEditor(yaml, lineEnding);
  const importedSteps = workflow.imports.flatMap(({ frontmatter }) => listSteps(frontmatter));
  const listOwnSteps = (): FrontmatterStep[] => listSteps(asObject(editor.getValue([])));
  const ownSteps = listOwnSteps();
  const own = findGateSteps(ownSteps);
  const allSteps = [...ownSteps, ...importedSteps];
  const existing = findGateSteps(allSteps);
  const checkStepId = existing.check?.id || createCheckStepId(allSteps);

  if (!usesReleasedDownload(allSteps, own)) upgradeInstallStep(editor, own, workflow, installation);
  if (needsArmStep(existing)) editor.appendToList(["pre-agent-steps"], renderArmStep(workflow, installation));

  if (own.check) {
    upgradeCheckStep(editor, own.check);
    editor.setValue([...own.check.keyPath, "id"], checkStepId);
  }
  if (!existing.check) editor.appendToList(["post-steps"], renderCheckStep(workflow, checkStepId));

  // gh-aw runs an import's post-steps after the workflow's own, so an upload here would precede an imported check.
  const isCheckImported = !own.check && existing.check !== undefined;
  if (own.check && own.upload) upgradeUploadStep(editor, own.upload, checkStepId);
  // An upload that comes before a new check step is another gate's.
  const needsUploadStep = !existing.upload || !existing.check;
  if (needsUploadStep && !isCheckImported) editor.appendToList(["post-steps"], renderUploadStep(checkStepId));

  addContentsPermission(editor);
  const manualEdits = addJobConditions(editor, workflow);
  if (needsUploadStep && isCheckImported) {
    manualEdits.push(
      "Run init --write on the import that has the check step, to add the step that uploads the report.",
    );
  }
  return { yaml: editor.text, steps: [...importedSteps, ...listOwnSteps()], manualEdits };
}

/** A check step without `--armed` belongs to an installation that the user wrote. */
function needsArmStep({ arm, check }: GateSteps): boolean {
  return !arm && (!check || check.script.includes("--armed"));
}

/** A step's id must be unique in its job, in any case. */
function createCheckStepId(steps: readonly FrontmatterStep[]): string {
  const usedIds = new Set(steps.map(({ id }) => id.toLowerCase()));
  let id = CHECK_STEP_ID;
  for (let suffix = 2; usedIds.has(id); suffix += 1) id = `${CHECK_STEP_ID}_${suffix}`;
  return id;
}

function addContentsPermission(editor: YamlEditor): void {
  const permissions = editor.getValue(["permissions"]);
  const { contents } = asObject(permissions);
  const isShorthand = typeof permissions === "string";
  if ((isShorthand ? permissions : contents) === "none") {
    throw new UserError("The `contents` permission is none, but the job needs `read` to fetch the gate.");
  }
  if (!isShorthand && !contents) editor.setValue(["permissions", "contents"], "read");
}
