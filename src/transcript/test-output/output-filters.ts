// Follows a command's output through pipes and files, and decides whether a failure would have reached the log.
import type { ShellCommand } from "../../base/shell/command.ts";
import type { TestRunner } from "./runners.ts";

const READER = /^(?:cat|tail|head|[ef]?grep|rg|sed|awk)$/;
const GREP = /^(?:[ef]?grep|rg)$/;
const GREP_OPTION_WITH_VALUE = /^-[ABCm]$/;
/** `sed 's/\x1b\[[0-9;]*m//g'` and its variants. */
const ANSI_REMOVAL = /^s.(?:\\x1[bB]|\\e|\\033|\W)\\?\[.{0,20}\/\/g?$/;
/** These keep every line, and enough of it: `cut -c1-200` and `tr -d '\r'`. */
const LINE_TRIMMER = /^(?:cut -[cb] ?1?-(?:[89]\d|[1-9]\d{2,4})|tr -d \\(?:r|0+))$/;
/** A file to which commands' output is usually redirected. */
const LOG_FILE = /\.(?:log|out|output|txt)$/;
const DEFAULT_LINE_COUNT = 10;

/** Returns the commands that the output of `commands[index]` passes through, or `undefined` if it is not printed. */
export function traceOutput(commands: readonly ShellCommand[], index: number): ShellCommand[] | undefined {
  const filters: ShellCommand[] = [];
  let source = commands[index] as ShellCommand;
  for (const command of commands.slice(index + 1)) {
    const isPiped =
      command.stdin?.kind === "pipe" && command.stdin.producer === source && source.outputFiles.length === 0;
    if (!isPiped && !readsOutputFile(command, source)) continue;
    filters.push(command);
    source = command;
  }
  return source.outputFiles.length === 0 ? filters : undefined;
}

function readsOutputFile({ words, stdin }: ShellCommand, { outputFiles }: ShellCommand): boolean {
  const file = outputFiles.at(-1);
  if (file === undefined || file === "/dev/null" || !READER.test(words[0] ?? "")) return false;
  return words.includes(file) || (stdin?.kind === "file" && stdin.path === file);
}

/** Counts the commands that print a log which none of `commands` wrote. It may hold the total of an earlier run. */
export function countOldLogReads(commands: readonly ShellCommand[]): number {
  const writtenFiles = new Set(
    commands.flatMap(({ words, outputFiles }) => (words[0] === "tee" ? words : outputFiles)),
  );
  const isOldLog = (word: string): boolean => LOG_FILE.test(word) && !writtenFiles.has(word);
  return commands.filter(({ words }) => READER.test(words[0] ?? "") && words.some(isOldLog)).length;
}

/** Whether `filters` dropped no line, given that the call printed `lineCount` lines. */
export function keepsAllLines(filters: readonly ShellCommand[], lineCount: number): boolean {
  return filters.every(({ words }, index) => {
    const [program, ...args] = words;
    if (program === "head" || program === "tail") return index === filters.length - 1 && lineCount < getLineLimit(args);
    if (program === "cut" || program === "tr") return LINE_TRIMMER.test(words.join(" "));
    return program === "tee" || program === "cat" || (program === "sed" && ANSI_REMOVAL.test(args.at(-1) ?? ""));
  });
}

/** Whether a failure of `runner` would have passed through `filters` together with the total that did. */
export function keepsFailures(filters: readonly ShellCommand[], runner: TestRunner, lineCount: number): boolean {
  const { failureLine, minimumTailLines = 1 } = runner;
  return filters.every((filter, index) => {
    const [program = "", ...args] = filter.words;
    if (keepsAllLines([filter], index === filters.length - 1 ? lineCount : Number.POSITIVE_INFINITY)) return true;
    if (program === "tail") return getLineLimit(args) >= minimumTailLines;
    // `grep -o` and a substitution can cut a failure out of the total's own line.
    if (GREP.test(program)) return !hasFlag(args, "o") && (!failureLine || doesGrepKeep(args, failureLine));
    const selectsLines = /^(?:head|sort|uniq)$/.test(program) || (program === "sed" && args[0] === "-n");
    return selectsLines && !failureLine;
  });
}

function getLineLimit(args: readonly string[]): number {
  const count = /(?:^| )(?:-n ?|--lines[= ]|-)(\d+)(?: |$)/.exec(args.join(" "))?.[1];
  if (count !== undefined) return Number(count);
  // A count of bytes or an offset gives no number of lines, except that some output is shown.
  return args.some((word) => /^(?:-[cn]|--bytes)/.test(word)) ? 1 : DEFAULT_LINE_COUNT;
}

function hasFlag(args: readonly string[], letter: string): boolean {
  return args.some((word) => /^-[a-zA-Z]+\d*$/.test(word) && word.includes(letter));
}

/** The agent's pattern is never run, because it could take exponential time. Its literal parts are compared instead. */
function doesGrepKeep(args: readonly string[], failureLine: string): boolean {
  if (hasFlag(args, "m")) return false;
  const foldCase = (text: string): string => (hasFlag(args, "i") ? text.toLowerCase() : text);
  const line = foldCase(failureLine);
  const alternatives = listGrepPatterns(args).flatMap((pattern) => foldCase(pattern).split(/\\?\|/));
  const matches = alternatives.some((alternative) => {
    const literals = alternative.split(/\\[a-zA-Z]|\[[^\]]{0,40}\]\]?|\{[\d,]{0,9}\}|[\\^$.*+?()]/).filter(Boolean);
    const isBlankLine = literals.length === 0 && alternative.endsWith("$");
    const isLiteralMarker = /^\(?\^\\?\?/.test(alternative);
    return !isBlankLine && !isLiteralMarker && literals.every((literal) => line.includes(literal));
  });
  return hasFlag(args, "v") || args.includes("--invert-match") ? !matches : matches;
}

function listGrepPatterns(args: readonly string[]): readonly string[] {
  const explicitPatterns = args.filter((_, index) => args[index - 1] === "-e");
  if (explicitPatterns.length > 0) return explicitPatterns;
  const isOperand = (word: string, index: number): boolean =>
    !/^-(?:-?[a-zA-Z]|-$)/.test(word) && !GREP_OPTION_WITH_VALUE.test(args[index - 1] ?? "");
  return args.filter(isOperand).slice(0, 1);
}
