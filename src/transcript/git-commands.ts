import type { ShellCommand } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";

export interface GitCommand {
  readonly subcommand: string;
  readonly args: readonly string[];
  /** The value of `-C`, or `.`. */
  readonly directory: string;
}

/** What a Git command does to the working tree. `rewrite` changes files that the command does not name. */
export type GitEffect =
  | { readonly kind: "none" | "rewrite" | "stash" | "unstash" }
  | { readonly kind: "create-branch" | "switch-branch"; readonly branch: string }
  | { readonly kind: "edit"; readonly paths: readonly string[] };

const GLOBAL_OPTION_WITH_VALUE = /^(?:-[cC]|--(?:git-dir|work-tree))$/;
const OPTION_WITH_VALUE = /^(?:-[bBcCs]|--(?:source|orphan|create|branch|depth|reason))$/;
const READ_ONLY_OPTION = /^--(?:check|stat|numstat|summary|dry-run|cached|help|show-current-patch|quit)$/;
const REWRITING_SUBCOMMAND = /^(?:merge|rebase|pull|cherry-pick|revert|am|apply)$/;
const FILE_NAME = /^\.\.?(?:\/|$)|\.[a-z]+$|\/$/;

export function parseGitCommand({ words }: ShellCommand): GitCommand | undefined {
  const [program, ...args] = normalizeCommand(words);
  if (program === "gh" && args[0] === "pr" && args[1] === "checkout")
    return { subcommand: "pull", args: [], directory: "." };
  if (program !== "git") return undefined;
  let index = 0;
  let directory = ".";
  while (args[index]?.startsWith("-")) {
    if (args[index] === "-C") directory = args[index + 1] ?? ".";
    index += GLOBAL_OPTION_WITH_VALUE.test(args[index] ?? "") ? 2 : 1;
  }
  return { subcommand: args[index] ?? "", args: args.slice(index + 1), directory };
}

export function listGitOperands({ args }: GitCommand): string[] {
  return args.filter((word, index) => !/^-./.test(word) && !OPTION_WITH_VALUE.test(args[index - 1] ?? ""));
}

export function getGitEffect(command: GitCommand): GitEffect {
  const { subcommand, args } = command;
  const operands = listGitOperands(command);
  const hasOption = (option: RegExp): boolean => args.some((word) => option.test(word));
  if (hasOption(READ_ONLY_OPTION) && !hasOption(/^--apply$/)) return { kind: "none" };
  switch (subcommand) {
    case "stash":
      if (/^(?:pop|apply)$/.test(args[0] ?? "")) return { kind: "unstash" };
      return { kind: /^(?:push$|save$|-)/.test(args[0] ?? "push") ? "stash" : "none" };
    case "reset":
      return { kind: hasOption(/^--(?:hard|merge|keep)$/) ? "rewrite" : "none" };
    case "restore": {
      const changesOnlyIndex = hasOption(/^(?:--staged|-S)$/) && !hasOption(/^(?:--worktree|-W)$/);
      return changesOnlyIndex ? { kind: "none" } : { kind: "edit", paths: operands };
    }
    case "clean":
      // `-n` only lists the files, and `-X` removes only ignored ones.
      if (hasOption(/^-[dfqx]*[nX]/)) return { kind: "none" };
      return operands.length > 0 ? { kind: "edit", paths: operands } : { kind: "rewrite" };
    case "mv":
    case "rm":
      return { kind: "edit", paths: operands };
    case "branch":
      return operands.length === 1 ? { kind: "create-branch", branch: operands[0] as string } : { kind: "none" };
    case "checkout":
    case "switch":
      return getCheckoutEffect(args, operands);
    default:
      return { kind: REWRITING_SUBCOMMAND.test(subcommand) ? "rewrite" : "none" };
  }
}

function getCheckoutEffect(args: readonly string[], operands: readonly string[]): GitEffect {
  if (args.includes("--")) return { kind: "edit", paths: args.slice(args.indexOf("--") + 1) };
  const [target] = operands;
  if (target === undefined || (target === "HEAD" && operands.length === 1)) {
    const nameIndex = args.findIndex((word) => /^(?:-q?[bBcC]|--create)$/.test(word)) + 1;
    return nameIndex > 0 ? { kind: "create-branch", branch: args[nameIndex] ?? "" } : { kind: "none" };
  }
  if (operands.length === 1 && args.some((word) => /^-q[bBcC]$/.test(word)))
    return { kind: "create-branch", branch: target };
  const paths = operands.filter((word) => FILE_NAME.test(word));
  return paths.length > 0 ? { kind: "edit", paths } : { kind: "switch-branch", branch: target };
}
