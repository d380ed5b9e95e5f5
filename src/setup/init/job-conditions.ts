// Keeps the jobs that post from starting after a failed agent job, since a gate that cannot start strips nothing.
import { UserError } from "../../base/errors.ts";
import { asObject, asScalarText } from "../../base/json.ts";
import { evaluateExpression, unwrapExpression } from "../doctor/expression.ts";
import { AGENT_SUCCEEDED } from "./steps.ts";
import type { Workflow } from "./workflow-source.ts";
import type { YamlEditor } from "./yaml-editor.ts";

/** Returns the edits that are left to the user: those of jobs that an import configures. */
export function addJobConditions(editor: YamlEditor, { postingJobPaths, imports }: Workflow): string[] {
  return postingJobPaths.flatMap((jobPath) => {
    const conditionPath = [...jobPath, "if"];
    const importedJobs = imports.map(({ frontmatter }) =>
      jobPath.reduce<unknown>((value, key) => asObject(value)[key], frontmatter),
    );
    const importIndex = importedJobs.findIndex((job) => job !== undefined);
    // gh-aw does not merge a job's settings, so a key in the workflow would drop those of the import.
    if (importIndex >= 0 && editor.getValue(jobPath) === undefined) {
      if (requiresAgentSuccess(asScalarText(asObject(importedJobs[importIndex]).if))) return [];
      return `Add \`${AGENT_SUCCEEDED}\` to ${conditionPath.join(".")} in ${imports[importIndex]?.path}.`;
    }
    const condition = asScalarText(editor.getValue(conditionPath));
    if (!requiresAgentSuccess(condition)) editor.setValue(conditionPath, extendCondition(condition, conditionPath));
    return [];
  });
}

function extendCondition(condition: string | undefined, path: readonly string[]): string {
  const expression = unwrapExpression(condition ?? "");
  if (!condition || !expression) return AGENT_SUCCEEDED;
  const extended = condition.replace(expression, () => `(${expression}) && ${AGENT_SUCCEEDED}`);
  if (requiresAgentSuccess(extended)) return extended;
  throw new UserError(`Cannot edit \`${path.join(".")}\`: it does not parse as one expression.`);
}

function requiresAgentSuccess(condition: string | undefined): boolean {
  const isFalseFor = (result: string): boolean =>
    evaluateExpression(condition ?? "", new Map([["needs.agent.result", result]])) === false;
  return ["failure", "cancelled"].every(isFalseFor);
}
