// The changes that a session made to the project's files, by any tool, and the periods in which they were stashed.
import type { ShellCommand } from "../base/shell/command.ts";
import type { GitCommand } from "./git-commands.ts";
import { getGitEffect, parseGitCommand } from "./git-commands.ts";
import type { ToolCall, TranscriptContent } from "./model.ts";
import { isNotFailedOrDenied } from "./model.ts";
import { ANY_FILE, GENERATED_PATH, listShellEdits, MAY_EDIT_FILES } from "./shell-edits.ts";
import type { Workspace } from "./workspace.ts";
import { getWorkspace } from "./workspace.ts";

/** A call, or one command of a shell call. */
export interface CallPosition {
  readonly call: ToolCall;
  /** An index into `script.commands`. It is 0 for any other tool. */
  readonly commandIndex: number;
}

export interface FileEdit extends CallPosition {
  /** The top directory of the checkout or worktree. */
  readonly checkout: string;
  /** Relative to `checkout`, with `/`. It is `undefined` if the command does not name its files, as `git pull`. */
  readonly path: string | undefined;
}

/** From a `git stash` to its `pop` or `apply`. */
export interface StashPeriod {
  readonly start: FileEdit;
  readonly end: CallPosition;
}

export interface EditHistory {
  /** The edits of all agents, in order. */
  readonly edits: readonly FileEdit[];
  readonly stashPeriods: readonly StashPeriod[];
}

const histories = new WeakMap<TranscriptContent, EditHistory>();

export function getEditHistory(content: TranscriptContent): EditHistory {
  const history = histories.get(content) ?? new EditCollector(getWorkspace(content)).collect(content.calls);
  histories.set(content, history);
  return history;
}

export function listFileEdits(content: TranscriptContent): readonly FileEdit[] {
  return getEditHistory(content).edits;
}

export function comparePositions(a: CallPosition, b: CallPosition): number {
  return a.call.order - b.call.order || a.commandIndex - b.commandIndex;
}

interface OpenStash {
  readonly start: FileEdit;
  readonly branchSwitches: FileEdit[];
}

class EditCollector {
  readonly #workspace: Workspace;
  readonly #edits = new Set<FileEdit>();
  readonly #stashPeriods: StashPeriod[] = [];
  readonly #openStashes: OpenStash[] = [];
  /** A branch that was just made from `HEAD`, so that a switch to it changes no file. */
  #newBranch: string | undefined;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  collect(calls: readonly ToolCall[]): EditHistory {
    for (const call of calls) {
      for (const path of isNotFailedOrDenied(call) ? call.editedPaths : []) {
        this.#addEdit({ call, commandIndex: 0 }, this.#workspace.resolvePath(path, call));
      }
      // A script that failed may have failed after its edit.
      const commands = call.outcome === "denied" ? [] : (call.script?.getCommandsIfMentioned(MAY_EDIT_FILES) ?? []);
      commands.forEach((command, commandIndex) => {
        this.#applyCommand({ call, commandIndex }, command);
      });
    }
    return { edits: [...this.#edits], stashPeriods: this.#stashPeriods };
  }

  #applyCommand(position: CallPosition, command: ShellCommand): void {
    const directory = this.#workspace.getDirectory(position.call, command);
    for (const path of listShellEdits(command)) this.#addShellEdit(position, directory, path);
    const git = parseGitCommand(command);
    if (git) this.#applyGit(position, git, this.#workspace.paths.resolve(directory, git.directory) ?? directory);
  }

  #applyGit(position: CallPosition, git: GitCommand, directory: string): void {
    const effect = getGitEffect(git);
    if (effect.kind === "edit") for (const path of effect.paths) this.#addShellEdit(position, directory, path);
    else if (effect.kind === "rewrite") this.#addRewrite(position, directory);
    else if (effect.kind === "create-branch") this.#newBranch = effect.branch;
    else if (effect.kind === "switch-branch" && effect.branch !== this.#newBranch) {
      this.#newBranch = undefined;
      const edit = this.#addRewrite(position, directory);
      if (edit) this.#openStashes.at(-1)?.branchSwitches.push(edit);
    } else if (effect.kind === "stash") {
      // It stays an edit unless it is popped.
      const start = this.#addRewrite(position, directory);
      if (start) this.#openStashes.push({ start, branchSwitches: [] });
    } else if (effect.kind === "unstash") this.#closeStash(position, directory);
  }

  #closeStash(end: CallPosition, directory: string): void {
    const stash = this.#openStashes.pop();
    if (stash) {
      const returnsToBranch = stash.branchSwitches.length === 2;
      for (const edit of [stash.start, ...(returnsToBranch ? stash.branchSwitches : [])]) this.#edits.delete(edit);
      this.#stashPeriods.push({ start: stash.start, end });
      return;
    }
    // A failing test skips the `pop` of `git stash && npm test && git stash pop`, so the agent repeats it.
    const lastPeriod = this.#stashPeriods.at(-1);
    if (lastPeriod?.end.call.outcome === "failed") this.#stashPeriods.splice(-1, 1, { start: lastPeriod.start, end });
    else this.#addRewrite(end, directory);
  }

  /** A lower-case variable is usually a loop's file. Others, such as `$TMPDIR` or `$(mktemp)`, lead outside. */
  #addShellEdit(position: CallPosition, directory: string, path: string): void {
    if (path === ANY_FILE || /^\$\{?[a-z]/.test(path)) this.#addRewrite(position, directory);
    else this.#addEdit(position, this.#workspace.paths.resolve(directory, path), GENERATED_PATH);
  }

  /** Removing a whole worktree is no edit in it. */
  #addEdit(position: CallPosition, absolutePath: string | undefined, excludedPath?: RegExp): void {
    const checkout = absolutePath && this.#workspace.findCheckout(absolutePath);
    const path = absolutePath && checkout && this.#workspace.paths.getRelativePath(checkout, absolutePath);
    if (checkout && path && !excludedPath?.test(path)) this.#edits.add({ ...position, checkout, path });
  }

  #addRewrite(position: CallPosition, directory: string): FileEdit | undefined {
    const checkout = this.#workspace.findCheckoutOfCommand(directory);
    const edit = checkout === undefined ? undefined : { ...position, checkout, path: undefined };
    if (edit) this.#edits.add(edit);
    return edit;
  }
}
