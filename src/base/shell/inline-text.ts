// The scripts and the output that a command has as literal text.
import type { ShellCommand, StandardInput } from "./command.ts";

export interface InlineScript {
  readonly script: string;
  /** The options of the shell that runs it. */
  readonly shellArgs: readonly string[];
}

const SHELL_PROGRAM = /(?:^|\/)(?:ba|z|da)?sh$/;
/** With any other argument, a shell may run a file or only check the syntax. */
const STDIN_SCRIPT_ARGUMENT = /^(?:-[elosux]*|pipefail)$/;

/** Returns the script of `sh -c`, of `eval`, or of a shell that reads a here-document. */
export function findInlineScript(
  program: string,
  args: readonly string[],
  stdin: StandardInput | undefined,
): InlineScript | undefined {
  if (program === "eval") return { script: args.join(" "), shellArgs: [] };
  if (!SHELL_PROGRAM.test(program)) return undefined;
  const scriptIndex = args.findIndex((word) => /^-[a-z]*c$/.test(word)) + 1;
  if (scriptIndex > 0) return { script: args[scriptIndex] ?? "", shellArgs: args.slice(0, scriptIndex) };
  const readsStdin = args.every((word) => STDIN_SCRIPT_ARGUMENT.test(word));
  return readsStdin && stdin?.kind === "text" ? { script: stdin.text, shellArgs: args } : undefined;
}

/** Returns the value of `$(command)` if it is `cat` with a literal here-document, which is how agents pass a long text. */
export function getSubstitutedText(command: ShellCommand | undefined): string | undefined {
  if (command?.words.join(" ") !== "cat" || command.isDynamic || command.outputFiles.length > 0) return undefined;
  return command.stdin?.kind === "text" ? command.stdin.text.replace(/(?<!\n)\n+$/, "") : undefined;
}
