import type { ShellCommand } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";
import { parseShell } from "../base/shell/parse-shell.ts";
import type { ToolCall } from "./model.ts";

/** Returns the normalized words of a command that a policy names, or `undefined` if `text` is not exactly one command. */
export function parseCommandPattern(text: string): readonly string[] | undefined {
  const [command, secondCommand] = parseShell(text);
  return command && !secondCommand && command.words.length > 0 ? normalizeCommand(command.words) : undefined;
}

/** These programs take a list of targets, in any order. */
const BUILD_TOOL = /^(?:g?make|mvn|gradle)$/;
const BUILD_OPTION_WITH_VALUE = /^(?:-[CfoxpP]|-pl|--(?:exclude-task|tests|directory|file|projects))$/;

/** Whether `words` starts with `pattern`, or names the same build tool and its targets. Both are normalized commands. */
export function matchesCommandPattern(words: readonly string[], pattern: readonly string[]): boolean {
  if (pattern.every((word, index) => word === words[index])) return true;
  if (words[0] !== pattern[0] || !BUILD_TOOL.test(words[0] ?? "")) return false;
  const actualArguments = new Set(joinOptionValues(words));
  return joinOptionValues(pattern).every((argument) => actualArguments.has(argument));
}

/** Prefixes each option's value with the option, so that the `test` of `-x test` is not a target. */
function joinOptionValues(words: readonly string[]): string[] {
  return words.map((word, index) => {
    const previous = words[index - 1] ?? "";
    return BUILD_OPTION_WITH_VALUE.test(previous) ? `${previous} ${word}` : word;
  });
}

/** Returns the index in `script.commands` of the command that executes `scriptName`. Reading it does not count. */
export function findScriptCommandIndex(call: ToolCall, scriptName: string): number | undefined {
  const index = listExecutedCommands(call, scriptName).findIndex(({ words }) => isScriptInvocation(words, scriptName));
  return index < 0 ? undefined : index;
}

function listExecutedCommands({ script, outcome }: ToolCall, requiredText: string): readonly ShellCommand[] {
  return script && outcome !== "denied" ? script.getCommandsIfMentioned(requiredText) : [];
}

const LAUNCHER =
  /^(?:.*\/)?(?:node|tsx|ts-node|vite-node|jiti|bunx?|deno|npx|npm|pnp[mx]|yarn|(?:ba|z|da)?sh|python[\d.]*|uv|ruby|run|exec|dlx|x|source|\.)(?:@.*)?$/;
const OPTION_WITH_VALUE = /^(?:--(?:import|require|loader|package|prefix|dir|cwd|tsconfig|env-file|filter)|-[rCo])$/;
const NON_EXECUTING_OPTION = /^(?:--(?:check|eval|print|help|version)|-[cn])$/;

function isScriptInvocation(words: readonly string[], scriptName: string): boolean {
  const wordCount = scriptName.split(" ").length;
  for (let index = 0; index < words.length; index += 1) {
    const word = words[index] ?? "";
    if (`/${words.slice(index, index + wordCount).join(" ")}`.endsWith(`/${scriptName}`)) return true;
    const belongsToLauncher = word.startsWith("-") || LAUNCHER.test(word);
    if (!belongsToLauncher || NON_EXECUTING_OPTION.test(word)) return false;
    if (OPTION_WITH_VALUE.test(word) || (word === "-p" && words[0] === "npx")) index += 1;
  }
  return false;
}
