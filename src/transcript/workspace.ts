// Where each command ran, and which checkout of the project a path belongs to.
import { getOrCreate } from "../base/collections.ts";
import type { ShellCommand } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";
import { listGitOperands, parseGitCommand } from "./git-commands.ts";
import { LogPaths } from "./log-paths.ts";
import type { ToolCall, TranscriptContent } from "./model.ts";
import { isTestCommand } from "./test-output/runners.ts";

/** Where engines and their users keep worktrees that the log does not show being added. */
const CONVENTIONAL_WORKTREE = /^.*\/(?:\.claude\/worktrees|\.worktrees)\/[^/]+/;
const TEMPORARY_PATH = /^\/(?:tmp|dev|var\/(?:tmp|folders))(?:\/|$)|\/(?:_temp|AppData\/Local\/Temp)(?:\/|$)/;
export const MAY_CHANGE_DIRECTORY = /\b(?:cd|pushd) /;
/** Each path is compared with every checkout. */
const MAX_CHECKOUT_COUNT = 200;

const workspaces = new WeakMap<TranscriptContent, Workspace>();

export function getWorkspace(content: TranscriptContent): Workspace {
  const workspace = workspaces.get(content) ?? new Workspace(content);
  workspaces.set(content, workspace);
  return workspace;
}

export class Workspace {
  readonly paths: LogPaths;
  readonly #checkouts = new Set<string>();
  readonly #checkoutsByPath = new Map<string, string | undefined>();
  /** The initial directory of each call that follows a `cd` in the same shell, if the log does not record it. */
  readonly #inheritedDirectories = new Map<ToolCall, string>();

  constructor({ calls, workingDirectory }: TranscriptContent) {
    this.paths = new LogPaths(workingDirectory);
    const executedCalls = calls.filter(({ script, outcome }) => script && outcome !== "denied");
    let shellDirectory = this.paths.root;
    for (const call of executedCalls) {
      const sharesShell = call.callerIndex === undefined && call.workingDirectory === undefined;
      if (sharesShell) shellDirectory = this.#followShell(call, shellDirectory);
      this.#addWorktrees(call);
    }
    this.#addOtherCheckouts(executedCalls);
  }

  /** Returns the directory in which `command` of `call` ran. A `cd` to an unknown directory is ignored. */
  getDirectory(call: ToolCall, command?: ShellCommand): string {
    const { root } = this.paths;
    const initial =
      this.#inheritedDirectories.get(call) ?? this.paths.resolve(root, call.workingDirectory ?? ".") ?? root;
    return (command && this.paths.resolve(initial, command.directory)) ?? initial;
  }

  /** Returns the absolute form of a path that `call` or its `command` names, unless it starts with an unknown value. */
  resolvePath(path: string, call: ToolCall, command?: ShellCommand): string | undefined {
    return this.paths.resolve(this.getDirectory(call, command), path);
  }

  /** Returns the top directory of the innermost checkout that contains the absolute `path`. */
  findCheckout(path: string): string | undefined {
    return getOrCreate(this.#checkoutsByPath, path, () => this.#findInnermostCheckout(path));
  }

  #findInnermostCheckout(path: string): string | undefined {
    const { root } = this.paths;
    const isInRoot = root === "/" ? !TEMPORARY_PATH.test(path) : this.paths.contains(root, path);
    let innermost = isInRoot ? root : undefined;
    for (const checkout of [CONVENTIONAL_WORKTREE.exec(path)?.[0], ...this.#checkouts]) {
      if (checkout && checkout.length > (innermost?.length ?? 0) && this.paths.contains(checkout, path))
        innermost = checkout;
    }
    return innermost;
  }

  /** As `findCheckout`, but a session can start in a package of a repository whose tests run from its top. */
  findCheckoutOfCommand(directory: string): string | undefined {
    const { root } = this.paths;
    const isAboveRoot = this.paths.contains(directory, root) && !CONVENTIONAL_WORKTREE.test(root);
    return this.findCheckout(directory) ?? (isAboveRoot && !TEMPORARY_PATH.test(directory) ? root : undefined);
  }

  /** Returns the shell's directory after `call`. Engines reset a shell that leaves the project. */
  #followShell(call: ToolCall, shellDirectory: string): string {
    const commands = call.script?.getCommandsIfMentioned(MAY_CHANGE_DIRECTORY) ?? [];
    const firstTarget = commands.find(({ directory }) => directory !== ".")?.directory;
    // A repeated `cd a` shows that the engine did not keep the shell in `a`.
    const wasReset = firstTarget?.startsWith("./") && shellDirectory.endsWith(firstTarget.slice(1));
    if (!wasReset && shellDirectory !== this.paths.root) this.#inheritedDirectories.set(call, shellDirectory);
    if (!call.script || commands.length === 0) return shellDirectory;
    const directory = this.resolvePath(call.script.finalDirectory, call);
    return directory !== undefined && this.findCheckout(directory) ? directory : this.paths.root;
  }

  #addWorktrees(call: ToolCall): void {
    for (const command of call.script?.getCommandsIfMentioned("worktree add") ?? []) {
      const git = parseGitCommand(command);
      const [action, path] = git?.subcommand === "worktree" ? listGitOperands(git) : [];
      const directory = git && this.resolvePath(git.directory, call, command);
      if (action === "add" && path && directory) this.#addCheckout(this.paths.resolve(directory, path));
    }
  }

  /** Another directory is a checkout if tests ran in it. A temporary one is scratch space unless Git also ran in it. */
  #addOtherCheckouts(calls: readonly ToolCall[]): void {
    const testDirectories = new Set<string>();
    const gitDirectories = new Set<string>();
    for (const call of calls) {
      if (!this.#mayTestOutsideCheckouts(call)) continue;
      for (const command of call.script?.commands ?? []) {
        const directory = this.getDirectory(call, command);
        if (this.findCheckoutOfCommand(directory)) continue;
        if (isTestCommand(normalizeCommand(command.words))) testDirectories.add(directory);
        else if (parseGitCommand(command)) gitDirectories.add(directory);
      }
    }
    for (const directory of [...testDirectories].sort()) {
      const isScratch = TEMPORARY_PATH.test(directory) && !gitDirectories.has(directory);
      if (!isScratch && !this.findCheckoutOfCommand(directory)) this.#addCheckout(directory);
    }
  }

  #mayTestOutsideCheckouts(call: ToolCall): boolean {
    if (!call.script?.mentions(/(?:test|spec|jest|mocha|jasmine|\bava|\btape|mvnw?|gradlew?|\bgit)(?![\w./])/))
      return false;
    return (
      call.script.mentions(MAY_CHANGE_DIRECTORY) || this.findCheckoutOfCommand(this.getDirectory(call)) === undefined
    );
  }

  #addCheckout(directory: string | undefined): void {
    if (!directory || this.#checkouts.has(directory) || this.#checkouts.size >= MAX_CHECKOUT_COUNT) return;
    this.#checkouts.add(directory);
    this.#checkoutsByPath.clear();
  }
}
