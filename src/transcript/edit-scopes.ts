// The directories in which a shell command can change files that it does not name.
import type { ShellCommand } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";
import { toCheckoutPath } from "./file-reads.ts";
import { getGitEffect, parseGitCommand } from "./git-commands.ts";
import type { ToolCall, TranscriptContent } from "./model.ts";
import { ANY_FILE, listBulkEdits, listOperands, MAY_EDIT_FILES } from "./shell-edits.ts";
import { getWorkspace } from "./workspace.ts";

export interface EditScope {
  readonly call: ToolCall;
  /** Relative to the checkout, or absolute outside one. It can have wildcards, and is empty for the whole checkout. */
  readonly path: string;
  /** `tree` removes or replaces `path` with all below it. `search` changes some files below it, and `file` only `path`. */
  readonly kind: "tree" | "search" | "file";
  /** The wildcard by which `find` selects the files of a `search`. */
  readonly namePattern?: string | undefined;
}

type Scope = Omit<EditScope, "call">;

const MAY_NAME_SCOPE = /\b(?:rm|mv|xargs|find|patch|apply|am|restore|checkout)\b/;
const RECURSIVE_OPTION = /^(?:-[a-zA-Z]{0,9}[rR]|--recursive$)/;
const GREP_OPTION_WITH_VALUE = /^(?:-[efgtTmABC]|--(?:glob|type|include|exclude(?:-dir)?))$/;
const PATCH_PATH = /^(?:(?:\+\+\+|---) (?:[ab]\/)?|rename (?:from|to) )(?!\/dev\/null)([^\t\r\n]+)/gm;

/** Merges, pulls, stashes and branch switches have no scope, because they only move between commits. */
export function listEditScopes(content: TranscriptContent): EditScope[] {
  const workspace = getWorkspace(content);
  return content.calls.flatMap((call) => {
    if (call.outcome === "denied" || !call.script?.mentions(MAY_NAME_SCOPE)) return [];
    const commands = call.script.getCommandsIfMentioned(MAY_EDIT_FILES);
    const textsByFile = new Map<string, string | undefined>();
    return commands.flatMap((command) => {
      const inputText = command.stdin?.kind === "text" ? command.stdin.text : undefined;
      for (const file of command.outputFiles) {
        // A second redirection may append to the file, so its content is then unknown.
        textsByFile.set(file, command.words[0] === "cat" && !textsByFile.has(file) ? inputText : undefined);
      }
      return listCommandScopes(command, textsByFile).flatMap((scope) => {
        const absolutePath = workspace.resolvePath(scope.path, call, command);
        const path = absolutePath && toCheckoutPath(workspace, absolutePath);
        const removesWorktree = scope.kind === "tree" && path === "" && absolutePath !== workspace.paths.root;
        return path === undefined || removesWorktree ? [] : { ...scope, call, path };
      });
    });
  });
}

/** `textsByFile` has the content of each file that an earlier command of the script wrote from a here-document. */
function listCommandScopes(command: ShellCommand, textsByFile: ReadonlyMap<string, string | undefined>): Scope[] {
  const [program = "", ...args] = normalizeCommand(command.words);
  const git = parseGitCommand(command);
  if (git) {
    const effect = getGitEffect(git);
    const appliesPatch = effect.kind === "rewrite" && /^(?:apply|am)$/.test(git.subcommand);
    const paths = effect.kind === "edit" ? effect.paths.slice(0, git.subcommand === "mv" ? -1 : undefined) : [];
    const scopes = appliesPatch ? listPatchScopes(command, git.args, textsByFile) : paths.map(toTreeScope);
    return scopes.map((scope) =>
      /^[/~$]/.test(scope.path) ? scope : { ...scope, path: `${git.directory}/${scope.path}` },
    );
  }
  switch (program) {
    case "rm":
      return args.some((word) => RECURSIVE_OPTION.test(word)) ? listOperands(args).map(toTreeScope) : [];
    case "mv":
      return listOperands(args, /^-t$/)
        .slice(0, args.includes("-t") ? undefined : -1)
        .map(toTreeScope);
    case "patch":
      return args.includes("--dry-run") ? [] : listPatchScopes(command, args, textsByFile);
    case "find":
    case "xargs":
      return listBulkEdits(program, args, command.stdin).flatMap((path) => listSearchScopes(path, command));
    default:
      return [];
  }
}

function toTreeScope(path: string): Scope {
  return { kind: "tree", path: path || ANY_FILE };
}

/** A patch whose text is not in the script can change any file. */
function listPatchScopes(
  { stdin }: ShellCommand,
  args: readonly string[],
  textsByFile: ReadonlyMap<string, string | undefined>,
): Scope[] {
  const files = stdin?.kind === "file" ? [stdin.path] : listOperands(args);
  const fileText = files.length === 1 ? textsByFile.get(files[0] ?? "") : undefined;
  const text = stdin?.kind === "text" ? stdin.text : (fileText ?? "");
  const changesDirectory = args.some((word) => /^(?:-d|--directory)/.test(word));
  const scopes = Array.from(text.matchAll(PATCH_PATH), ([, path = ""]): Scope => ({ kind: "file", path }));
  return scopes.length > 0 && !changesDirectory ? scopes : [{ kind: "search", path: ANY_FILE }];
}

/** `path` is a result of `listBulkEdits`: a directory, or for `find -name` a directory and the name. */
function listSearchScopes(path: string, { words, stdin }: ShellCommand): Scope[] {
  const listerWords = normalizeCommand(words)[0] === "xargs" && stdin?.kind === "pipe" ? stdin.producer.words : words;
  const separatorIndex = path.lastIndexOf("/");
  const namePattern = path.slice(separatorIndex + 1);
  if (separatorIndex > 0 && listerWords.some((word) => /^-i?name$/.test(word)) && listerWords.includes(namePattern))
    return [{ kind: "search", path: path.slice(0, separatorIndex), namePattern }];
  const listedPaths = path === ANY_FILE ? listListerPaths(listerWords) : [];
  return (listedPaths.length > 0 ? listedPaths : [path]).map((listedPath) => ({ kind: "search", path: listedPath }));
}

/** Returns the path operands of a command that prints file names, such as `grep -rl text src`. */
function listListerPaths(words: readonly string[]): string[] {
  const [program, ...args] = words[0] === "git" ? words.slice(1) : words;
  if (program === "ls-files" || program === "echo") return listOperands(args);
  if (program !== "grep" && program !== "rg") return [];
  return listOperands(args, GREP_OPTION_WITH_VALUE).slice(args.includes("-e") ? 0 : 1);
}
