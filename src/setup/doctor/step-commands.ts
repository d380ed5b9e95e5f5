// Passes a step's text to the shell parser, with GitHub expressions replaced by variables.
import type { ShellCommand } from "../../base/shell/command.ts";
import { parseShell } from "../../base/shell/parse-shell.ts";
import type { Step } from "./lock-file.ts";

type Variables = readonly (readonly [name: string, value: string])[];

const EXPRESSION = /\$\{\{([^{}]*)\}\}/g;

/** Returns the commands of the step's script, with the variables of its `env` expanded. */
export function listStepCommands({ script, env }: Step): ShellCommand[] {
  return parseShell(replaceExpressions(script), toVariables(env));
}

/** Expands the paths in one of the step's inputs like words of its script, so that the two can be compared. */
export function expandInputPaths(paths: readonly string[], { env }: Step): string[] {
  const variables = toVariables(env);
  return paths.map((path) => expandText(path, variables));
}

/** Replaces `${{ runner.temp }}` with `${RUNNER_TEMP}`, `${{ env.A }}` with `${A}`, and others with an unset variable. */
export function replaceExpressions(text: string): string {
  return text.replace(EXPRESSION, (_, expression: string) => {
    const name = expression.trim().replace(/^env\./, "");
    const hasDefaultVariable = /^(?:runner|github)\./.test(name);
    return `\${${(hasDefaultVariable ? name.toUpperCase() : name).replace(/\W/g, "_")}}`;
  });
}

function toVariables(env: Step["env"]): Variables {
  return Object.entries(env).map(([name, value]) => [name, expandText(value, [])]);
}

/** Expands `text` as one double-quoted word. */
function expandText(text: string, variables: Variables): string {
  if (!text.includes("$")) return text;
  const escaped = replaceExpressions(text).replace(/["`\\]/g, "\\$&");
  return parseShell(`: "${escaped}"`, variables).at(-1)?.words[1] ?? "";
}
