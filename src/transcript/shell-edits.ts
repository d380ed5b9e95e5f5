// Which files a shell command changes, as far as its words show. Git has its own file.
import type { ShellCommand, StandardInput } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";
import { isTestCommand } from "./test-output/runners.ts";

/** Matches every script in which `listShellEdits` or `getGitEffect` can find an edit. */
export const MAY_EDIT_FILES =
  />(?!&\d| ?\/dev\/null)|\b(?:tee|sponge|patch|mv|rm|cp|ln|rsync|dd|curl|wget|delete|clean|truncate|unlink|write\w*|open|stash|merge|rebase|pull|cherry-pick|revert|am|apply|reset|restore|checkout|switch|branch)\b|\s(?:-[Enprsuzlaw0-9]{0,8}i|--in-place)/;

/** The path of an edit that can be of any file in the command's directory. */
export const ANY_FILE = ".";

const OUTPUT_FILE = /\.(?:log|txt|out|err|output|tmp|pid|diff|patch)$|^(?:NUL|nul|\$null|-)$/;
const SOURCE_TEXT_FILE = /(?:^|\/)(?:[\w-]*(?:requirements|constraints)[\w/-]*|CMakeLists)\.txt$/;
/** Matches dependencies, caches and build output, by their path in the checkout. */
export const GENERATED_PATH =
  /(?:^|\/)(?:node_modules|__pycache__|htmlcov|playwright-report|[^/]{1,100}\.egg-info|\.(?:git|venv|cache|next|turbo|nyc_output|coverage|DS_Store|\w+_cache))(?:\/|$)|(?:^|\/)(?:dist|build|target|coverage|tmp|test-results)(?:\/\*?)?$|^(?:dist|target|coverage|tmp)\/|\.(?:bak|orig|rej|pyc|tsbuildinfo)$/;
const INTERPRETER = /^(?:python[\d.]*|node|bun|deno)$/;
const WRITE_CALL =
  /\bopen\(([^,\n]{1,200}),\s?(?:mode=)?["'][wa]|\b(?:(?:write|append)File(?:Sync)?|File\.write|Bun\.write)\(([^,\n]{1,200}),|([\w.]{1,40}(?:\([^()\n]{1,200}\))?)\.write_(?:text|bytes)\(/g;
/** A variable or a substitution, unless it is known to name a directory. */
const UNKNOWN_OPERAND = /^\$(?!\{?(?:PWD|HOME|GITHUB_|CLAUDE_|\w{0,40}TE?MP))/;
const PATH_LITERAL = /["']([\w@~./-]{0,200}[\w-]\.[a-z]{1,5})["']/g;

/** Returns the paths that `command` changes, as it spells them. */
export function listShellEdits(command: ShellCommand): string[] {
  const words = normalizeCommand(command.words);
  const [program = "", ...args] = words;
  const copiesInput = program === "tee" || program === "sponge";
  const teeFiles = copiesInput ? listOperands(args) : [];
  const producer =
    copiesInput && command.stdin?.kind === "pipe" ? normalizeCommand(command.stdin.producer.words) : words;
  const writtenFiles = [...command.outputFiles, ...teeFiles].filter((path) => !isOutputFile(path));
  const isTestReport = writtenFiles.length > 0 && isTestCommand(producer);
  const paths = [...(isTestReport ? [] : writtenFiles), ...listChangedOperands(program, args, command)];
  return paths.filter((path) => path !== "");
}

function isOutputFile(path: string): boolean {
  return OUTPUT_FILE.test(path) && !SOURCE_TEXT_FILE.test(path.slice(-200));
}

function listChangedOperands(program: string, args: readonly string[], { stdin }: ShellCommand): readonly string[] {
  switch (program) {
    case "rm":
    case "unlink":
    case "truncate":
    case "mv":
      return listOperands(args, /^-s$/).filter((path) => !isOutputFile(path));
    case "cp":
    case "ln":
    case "rsync":
      return listCopyTargets(args).filter((path) => !isOutputFile(path));
    case "curl":
    case "wget":
    case "dd":
      return listDownloadTargets(program, args).filter((path) => !isOutputFile(path));
    case "patch":
      return args.includes("--dry-run") ? [] : [ANY_FILE];
    case "sed":
    case "gsed":
    case "perl":
    case "yq":
    case "awk":
    case "gawk":
      return listOverwrittenFiles(args);
    case "ruby":
      return [...listOverwrittenFiles(args), ...listScriptWrites(args, stdin)];
    case "xargs":
    case "find":
      return listBulkEdits(program, args, stdin);
    default:
      return INTERPRETER.test(program) ? listScriptWrites(args, stdin) : [];
  }
}

export function listOperands(args: readonly string[], optionWithValue?: RegExp): string[] {
  return args.filter((word, index) => !word.startsWith("-") && !optionWithValue?.test(args[index - 1] ?? ""));
}

function listCopyTargets(args: readonly string[]): string[] {
  return args.includes("-t") ? args.slice(args.indexOf("-t") + 1).slice(0, 1) : listOperands(args).slice(-1);
}

function listDownloadTargets(program: string, args: readonly string[]): string[] {
  if (program === "dd") return args.flatMap((word) => /^of=(.+)/.exec(word)?.[1] ?? []);
  const outputOption = program === "curl" ? /^(?:-[fsSL]*o|--output)$/ : /^-q?O$/;
  return args.filter((_, index) => outputOption.test(args[index - 1] ?? ""));
}

/** Returns the paths that `find` or `xargs` edits in place or removes. */
export function listBulkEdits(
  program: string,
  args: readonly string[],
  stdin: StandardInput | undefined,
): readonly string[] {
  const editorIndex = args.findIndex((word) => /^(?:g?sed|perl)$/.test(word));
  const overwritesOperands = editorIndex >= 0 && listOverwrittenFiles(args.slice(editorIndex + 1)).length > 0;
  const actionIndex = args.findIndex((word) => (program === "find" ? word.startsWith("-exec") : !/^[-{\d]/.test(word)));
  const removes = args.includes("-delete") || args[program === "find" ? actionIndex + 1 : actionIndex] === "rm";
  if (!overwritesOperands && !removes) return [];
  const listerWords = program === "find" ? [program, ...args] : stdin?.kind === "pipe" ? stdin.producer.words : [];
  const [lister, ...listerArgs] = listerWords;
  if (lister === "find") return listFoundPaths(listerArgs).filter((path) => overwritesOperands || !isOutputFile(path));
  return lister === "ls" && listOperands(listerArgs).length > 0 ? listOperands(listerArgs) : [ANY_FILE];
}

/** Returns a glob for each `-name` below the first starting point of `find`, or else that directory. */
function listFoundPaths(args: readonly string[]): string[] {
  const directory = args[0]?.startsWith("-") ? ANY_FILE : (args[0] ?? ANY_FILE);
  const isSelectedName = (_: string, index: number): boolean =>
    /^-i?name$/.test(args[index - 1] ?? "") && !/^(?:!|-not)$/.test(args[index - 2] ?? "");
  const names = GENERATED_PATH.test(directory) ? [] : args.filter(isSelectedName);
  return names.length > 0 ? names.map((name) => `${directory}/${name}`) : [directory];
}

function listOverwrittenFiles(args: readonly string[]): readonly string[] {
  if (!args.some((word) => /^(?:-[Enprsuzlaw0-9]*i|--in-?place)/.test(word))) return [];
  const scriptOption = /^(?:-[a-z0-9]*[ef]|--expression|--file)$/;
  // BSD sed takes the backup suffix, which is usually empty, as a word of its own.
  const operands = listOperands(args, scriptOption).filter((word) => !/^(?:|\.bak|inplace)$/.test(word));
  const files = args.some((word) => scriptOption.test(word)) ? operands : operands.slice(1);
  return files.length > 0 ? files.map((path) => (UNKNOWN_OPERAND.test(path) ? ANY_FILE : path)) : [ANY_FILE];
}

/** Finds the files that an inline script writes. If a target is a variable, any path in the script may be its value. */
function listScriptWrites(args: readonly string[], stdin: StandardInput | undefined): string[] {
  const source = [...args, stdin?.kind === "text" ? stdin.text : ""].join("\n");
  const listLiterals = (text: string): string[] => Array.from(text.matchAll(PATH_LITERAL), ([, path = ""]) => path);
  const targets = Array.from(source.matchAll(WRITE_CALL), (match) =>
    listLiterals(match[1] ?? match[2] ?? match[3] ?? ""),
  );
  const paths = targets.some((literals) => literals.length === 0) ? listLiterals(source) : targets.flat();
  return paths.filter((path) => !isOutputFile(path));
}
