// Recognizes the shell commands that write to GitHub.
import type { ShellCommand } from "../../base/shell/command.ts";
import { normalizeCommand } from "../../base/shell/launchers.ts";
import type { ShellScript } from "../shell-script.ts";
import { hasFlag, parseArguments } from "./arguments.ts";
import type { WriteCommand } from "./catalog.ts";
import { mayRunWriteCommand, WRITE_COMMANDS } from "./catalog.ts";
import type { InputReader } from "./gh-writes.ts";
import { parseGhApiCommand, parseGhCommand } from "./gh-writes.ts";
import { createInputTracker } from "./script-inputs.ts";
import type { WriteRequest } from "./write-request.ts";

/** The options that can precede a subcommand of `git` or `gh`. */
const GLOBAL_OPTION_WITH_VALUE = /^(?:-[CcR]|--(?:repo|git-dir|work-tree|namespace|config-env))$/;
const XARGS_OPTION_WITH_VALUE = /^-[adEILnPs]$/;
const PUSH_OPTION_WITH_VALUE = /^(?:-[Cco]|--(?:push-option|repo|receive-pack|exec))$/;
/** Git accepts any unambiguous abbreviation of a long option. */
const DRY_RUN_OPTION = /^(?:-n|--(?:no-)?dr(?:y(?:-(?:r(?:un?)?)?)?)?)$/;
const MENTIONS_WRITE_COMMAND = { test: mayRunWriteCommand };

export function findScriptWrites(script: ShellScript): WriteRequest[] {
  const commands = script.getCommandsIfMentioned(MENTIONS_WRITE_COMMAND);
  if (commands.length === 0) return findMentionedWrites(script.getUnparsedText(MENTIONS_WRITE_COMMAND) ?? "");
  const trackInputs = createInputTracker(script);
  return commands.flatMap((command, commandIndex) => {
    const request = parseWriteCommand(command, trackInputs(command));
    return request ? [{ ...request, commandIndex }] : [];
  });
}

/** Whether `command` is one of `WRITE_COMMANDS` with an option such as `--dry-run` or `--help`. */
export function isDryRun(command: ShellCommand): boolean {
  const isAlwaysWrite = findWriteCommand(listCommandWords(command.words))?.type !== undefined;
  return isAlwaysWrite && parseWriteCommand(command, () => undefined) === undefined;
}

/** In a script that is too long to parse, a line or a list element that starts with a write command counts as one. */
function findMentionedWrites(text: string): WriteRequest[] {
  if (text === "") return [];
  return WRITE_COMMANDS.flatMap(({ words, type }) => {
    const pattern = new RegExp(`(?:^|[;&|]) {0,20}${words.join(" ")}\\b`, "m");
    return type && pattern.test(text) ? [{ type, partialFields: {} }] : [];
  });
}

/** Returns the normalized `words` of a command, without `xargs` and the options before a subcommand of `git` or `gh`. */
export function listCommandWords(words: readonly string[]): readonly string[] {
  const launchedWords = words[0] === "xargs" ? dropLeadingOptions(words.slice(1), XARGS_OPTION_WITH_VALUE) : words;
  const [program = "", ...args] = normalizeCommand(launchedWords);
  if (program !== "git" && program !== "gh") return [program, ...args];
  const [subcommand, ...rest] = dropLeadingOptions(args, GLOBAL_OPTION_WITH_VALUE);
  if (subcommand === undefined) return [program];
  const hasSubcommands = program === "gh" && /^(?:pr|issue)$/.test(subcommand);
  return [program, subcommand, ...(hasSubcommands ? dropLeadingOptions(rest, GLOBAL_OPTION_WITH_VALUE) : rest)];
}

function dropLeadingOptions(args: readonly string[], optionWithValue: RegExp): readonly string[] {
  let index = 0;
  while (args[index]?.startsWith("-")) index += optionWithValue.test(args[index] ?? "") ? 2 : 1;
  return args.slice(index);
}

function findWriteCommand(commandWords: readonly string[]): WriteCommand | undefined {
  return WRITE_COMMANDS.find(({ words }) => words.every((word, index) => word === commandWords[index]));
}

function parseWriteCommand(command: ShellCommand, readInput: InputReader): WriteRequest | undefined {
  const commandWords = listCommandWords(command.words);
  const [program, ...args] = commandWords;
  const entry = findWriteCommand(commandWords);
  if (!entry) return undefined;
  if (entry.type === undefined) return parseGhApiCommand(args, command, readInput);
  if (program === "gh") return parseGhCommand(entry.type, args, command, readInput);
  return isDryRunPush(args) ? undefined : { type: entry.type, partialFields: {} };
}

function isDryRunPush(args: readonly string[]): boolean {
  const parsed = parseArguments(args, PUSH_OPTION_WITH_VALUE);
  const lastOption = parsed.options.findLast(({ name }) => DRY_RUN_OPTION.test(name));
  return hasFlag(parsed, "--help", "-h") || (lastOption !== undefined && !lastOption.name.startsWith("--no-"));
}
