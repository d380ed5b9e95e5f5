// Which files a call shows to the agent. Listing, counting or searching a file is not reading it.
import { posix } from "node:path";
import type { ShellCommand } from "../base/shell/command.ts";
import { listGitOperands, parseGitCommand } from "./git-commands.ts";
import type { ToolCall, TranscriptContent } from "./model.ts";
import type { Workspace } from "./workspace.ts";
import { getWorkspace } from "./workspace.ts";

/** A read or a write of a file. */
export interface FileAccess {
  readonly call: ToolCall;
  /** Relative to its checkout if it is in one, and otherwise absolute. A shell's wildcards and braces remain. */
  readonly path: string;
}

interface Reader {
  /** Matches the options that take the next word as their value. */
  readonly optionWithValue?: RegExp;
  /** Its first operand is a program, unless an option that this matches gives one. */
  readonly programOption?: RegExp;
  /** Matches its arguments, joined by spaces, if it then prints none of the file. */
  readonly silentArguments?: RegExp;
}

const EXCERPT_READER: Reader = {
  optionWithValue: /^(?:-[nc]|--lines|--bytes)$/,
  silentArguments: /^-(?:[nc] ?)?0 /,
};

const READERS: ReadonlyMap<string, Reader> = new Map([
  ...["cat", "tac", "less", "more", "zcat"].map((name): [string, Reader] => [name, {}]),
  ["head", EXCERPT_READER],
  ["tail", EXCERPT_READER],
  ["nl", { optionWithValue: /^-[bnsvw]$/ }],
  ["bat", { optionWithValue: /^(?:-[lr]|--line-range)$/ }],
  ["cut", { optionWithValue: /^-[bcdf]$/ }],
  ["diff", { optionWithValue: /^-[CU]$/, silentArguments: /^(?:-r?qr?|--brief) / }],
  ["sed", { optionWithValue: /^-[a-zA-Z]*[ef]$/, programOption: /^(?:-[a-zA-Z]*[ef]$|--expression|--file)/ }],
  ["awk", { optionWithValue: /^-[Ffv]$/, programOption: /^-f$/ }],
  ["jq", { optionWithValue: /^-f$/, programOption: /^-f$/, silentArguments: /^empty / }],
  ["yq", { programOption: /^--from-file/ }],
]);

const MAY_READ = new RegExp(`\\b(?:${[...READERS.keys(), "git", "grep", "rg"].join("|")})\\b`);
const OVERWRITE_OPTION = /^(?:-[nErsuz]*i|--in-place)/;
/** A program whose output does not show its input. */
const OPAQUE_FILTER = /^(?:wc|grep|rg|md5sum|sha\d*sum|cksum)$/;
/** A search that matches every line, with which agents number a file's lines. */
const UNFILTERED_SEARCH = /^(?:grep|rg) (?:-n )?(?:\^|\.\*?)?$/;
const GIT_READER = /^(?:show|cat-file|blame|diff)$/;
const GIT_LISTING_OPTION =
  /^(?:--(?:name-only|name-status|(?:num|short)?stat|raw|summary|quiet|no-patch|check)|-[set]$)/;

/** Returns the reads of all agents, with a file tool or with the shell, in order. A call that failed has its reads too. */
export function listFileReads(content: TranscriptContent, calls: readonly ToolCall[] = content.calls): FileAccess[] {
  const workspace = getWorkspace(content);
  const resolvePath = (path: string, call: ToolCall, command?: ShellCommand): string | undefined => {
    // Without the working directory, it is not known which part of an absolute path is the checkout.
    if (!content.workingDirectory && posix.isAbsolute(path)) return posix.normalize(path);
    const absolutePath = workspace.resolvePath(path, call, command);
    return absolutePath && toCheckoutPath(workspace, absolutePath);
  };
  const listPaths = (call: ToolCall): (string | undefined)[] => {
    if (!call.script) return (call.readPaths ?? []).map((path) => resolvePath(path, call));
    const commands = call.script.getCommandsIfMentioned(MAY_READ);
    const hiddenCommands = collectHiddenCommands(commands);
    return commands
      .filter((command) => !hiddenCommands.has(command))
      .flatMap((command) => {
        const { paths, repositoryPaths } = listGitPaths(command);
        const operands = [...listReadOperands(command), ...paths];
        return [...operands.map((path) => resolvePath(path, call, command)), ...repositoryPaths];
      });
  };
  return calls
    .filter(({ outcome }) => outcome !== "denied")
    .flatMap((call) => listPaths(call).flatMap((path) => (path ? { call, path } : [])));
}

export function toCheckoutPath(workspace: Workspace, absolutePath: string): string | undefined {
  const checkout = workspace.findCheckout(absolutePath);
  return checkout ? workspace.paths.getRelativePath(checkout, absolutePath) : absolutePath;
}

/** Returns the commands whose output does not reach the agent. */
function collectHiddenCommands(commands: readonly ShellCommand[]): Set<ShellCommand> {
  const hiddenCommands = new Set<ShellCommand>();
  for (const command of commands.toReversed()) {
    const { words, outputFiles, stdin } = command;
    if (outputFiles.length > 0) hiddenCommands.add(command);
    const hidesInput =
      hiddenCommands.has(command) || (OPAQUE_FILTER.test(words[0] ?? "") && !UNFILTERED_SEARCH.test(words.join(" ")));
    if (hidesInput && stdin?.kind === "pipe") hiddenCommands.add(stdin.producer);
  }
  return hiddenCommands;
}

function listReadOperands(command: ShellCommand): string[] {
  const [programPath = "", ...args] = command.words;
  const program = posix.basename(programPath);
  const fileIndex = args[0] === "-n" ? 2 : 1;
  if (UNFILTERED_SEARCH.test([program, ...args.slice(0, fileIndex)].join(" "))) return args.slice(fileIndex);
  const reader = READERS.get(program);
  if (!reader || (program === "sed" && args.some((arg) => OVERWRITE_OPTION.test(arg)))) return [];
  const { optionWithValue, programOption, silentArguments } = reader;
  if (silentArguments?.test(args.join(" "))) return [];
  const operands = args.filter((arg, index) => !arg.startsWith("-") && !optionWithValue?.test(args[index - 1] ?? ""));
  const startsWithProgram = programOption !== undefined && !args.some((arg) => programOption.test(arg));
  const files = operands.slice(startsWithProgram ? 1 : 0);
  return command.stdin?.kind === "file" ? [...files, command.stdin.path] : files;
}

/** Returns what a Git command prints. The path in `REVISION:PATH` is relative to the repository, unless it starts with a dot segment. */
function listGitPaths(command: ShellCommand): { paths: string[]; repositoryPaths: string[] } {
  const git = parseGitCommand(command);
  const printsContent = git && GIT_READER.test(git.subcommand) && !git.args.some((arg) => GIT_LISTING_OPTION.test(arg));
  if (!printsContent) return { paths: [], repositoryPaths: [] };
  const { args, directory } = git;
  const operands = listGitOperands(git);
  const paths = args.includes("--") ? args.slice(args.indexOf("--") + 1) : operands.filter(resemblesPath);
  const revisionPaths = operands.flatMap((operand) =>
    operand.includes(":") ? operand.slice(operand.indexOf(":") + 1) : [],
  );
  const isRelative = (path: string): boolean => /^\.\.?\//.test(path);
  return {
    paths: [...paths, ...revisionPaths.filter(isRelative)].map((path) =>
      /^[/~$]/.test(path) ? path : `${directory}/${path}`,
    ),
    repositoryPaths: revisionPaths.filter((path) => !isRelative(path)).map(posix.normalize),
  };
}

/** Only its extension tells a path from a revision. */
function resemblesPath(operand: string): boolean {
  return /\.[a-z]\w{0,10}$/i.test(operand) && !/:|\w\.\./.test(operand);
}
