import { posix } from "node:path";
import type { JsonObject } from "../../../base/json.ts";
import { asText } from "../../../base/json.ts";
import type { Emit } from "../../events.ts";
import type { RawToolCall } from "../../tool-action.ts";
import { normalizeToolCall } from "../../tool-action.ts";
import { listPatchPaths } from "../patch-paths.ts";
import { appendPolledOutput } from "../polled-output.ts";
import { listScriptCalls, parseScriptOutput } from "./code-mode.ts";
import { parseCommandOutput } from "./command-output.ts";
import type { CallResult } from "./completions.ts";
import { parseCompletion, toScriptText } from "./completions.ts";
import type { FunctionCall, Thread } from "./thread.ts";
import { toCallKey } from "./thread.ts";

const SHELL_TOOL = /^(?:exec_command|shell|shell_command|local_shell|container\.exec)$/;
/** Codex's own message in place of a tool's output. */
const CALL_ERROR =
  /^(?:aborted|unsupported (?:custom tool )?call|failed to parse function|tool call (?:error|failed)|err: |\w+ (?:\w+ )?failed\b)/i;
const DENIAL = /^[^\n]{0,80}(?:blocked by \w+ hook|rejected by user|user (?:cancelled|rejected) MCP)/i;
/** Each poll by a script may be the last, so its output is read together with this much of the output before it. */
const SCRIPT_CONTEXT_LENGTH = 8192;

/** A command or a patch, with the output that it has printed so far. */
interface Command {
  readonly id: string;
  output: string;
}

/** A script of code mode, with the commands that it runs or polls. */
interface Script {
  commands: readonly Command[];
  /** Set while it is still running. */
  cellId?: string | undefined;
}

/** How to read the output of a call that has not returned. */
type PendingCall =
  | { readonly kind: "tool" }
  | { readonly kind: "command" | "poll"; readonly command: Command }
  | { readonly kind: "script"; readonly script: Script };

/** Emits the tool calls of one thread, and their results. */
export class CallTracker {
  readonly #emit: Emit;
  readonly #thread: Thread;
  readonly #callIds = new Set<string>();
  /** The calls of which Codex has given the final result, which nothing replaces. */
  readonly #completedIds = new Set<string>();
  readonly #pendingCalls = new Map<string, PendingCall>();
  readonly #commandsByProcessId = new Map<string, Command>();
  readonly #scriptsByCellId = new Map<string, Script>();
  #lastScriptCommand: Command | undefined;

  constructor(emit: Emit, thread: Thread) {
    this.#emit = emit;
    this.#thread = thread;
  }

  handleCall({ id, name, input, text }: FunctionCall): void {
    const scriptText = SHELL_TOOL.test(name) ? toScriptText(input.cmd ?? input.command) : undefined;
    const directory = this.#resolvePath(asText(input.workdir ?? input.working_directory) ?? ".");
    const patch = name === "apply_patch" ? (text ?? asText(input.input)) : undefined;
    const patchText = scriptText?.includes("apply_patch") ? scriptText : patch;
    const editedPaths = patchText === undefined ? [] : listPatchPaths(patchText);
    const call = {
      toolName: name,
      input,
      scriptText,
      editedPaths: editedPaths.map((path) => resolvePath(directory, path)),
    };
    // A script is not a call of its own: its calls are.
    if (name === "exec" && text !== undefined) this.#handleScript(id, text);
    else if (name === "wait" && input.cell_id !== undefined) {
      const script = this.#scriptsByCellId.get(String(input.cell_id));
      if (script) this.#pendingCalls.set(id, { kind: "script", script });
    } else {
      this.#emitCall(id, call, directory);
      const polled = name === "write_stdin" ? this.#commandsByProcessId.get(String(input.session_id)) : undefined;
      const hasExitCode = scriptText !== undefined || patch !== undefined;
      if (hasExitCode) this.#pendingCalls.set(id, { kind: "command", command: { id, output: "" } });
      else this.#pendingCalls.set(id, polled ? { kind: "poll", command: polled } : { kind: "tool" });
    }
  }

  handleOutput(id: string, output: string): void {
    const pending = this.#pendingCalls.get(id);
    this.#pendingCalls.delete(id);
    if (!pending || this.#completedIds.has(id)) return;
    if (pending.kind === "script") this.#handleScriptOutput(pending.script, output);
    else if (pending.kind === "command") {
      if (!this.#tryApplyOutput(pending.command, output)) this.#emitResult(id, toErrorResult(output));
    } else {
      const hasFailed = CALL_ERROR.test(output.replace(/^Wall time: .*\nOutput:\n/, "")) || DENIAL.test(output);
      this.#emitResult(id, hasFailed ? toErrorResult(output) : { outcome: "succeeded", output });
      if (pending.kind === "poll") this.#tryApplyOutput(pending.command, output);
    }
  }

  /** Returns whether `type` is that of a record in which Codex reports a call's end. */
  tryHandleCompletion(type: unknown, callId: unknown, record: JsonObject, startedAt?: unknown): boolean {
    const completion = parseCompletion(type, record);
    if (!completion) return false;
    const id = asText(callId) ?? "";
    this.#emitCall(id, completion.call, completion.directory, startedAt);
    this.#emitResult(id, completion.result);
    this.#completedIds.add(id);
    return true;
  }

  /** Returns whether `output` has a status: an exit code, or the id of a process that is still running. */
  #tryApplyOutput(command: Command, output: string): boolean {
    const { text, exitCode, processId } = parseCommandOutput(output);
    if (exitCode === undefined && processId === undefined) return false;
    const allOutput = appendPolledOutput(command.output, text);
    command.output = exitCode === undefined ? allOutput : "";
    if (processId !== undefined) this.#commandsByProcessId.set(processId, command);
    if (exitCode === undefined) this.#emitResult(command.id, { outcome: "background", output: text });
    else
      this.#emitResult(command.id, { outcome: exitCode === 0 ? "succeeded" : "failed", exitCode, output: allOutput });
    return true;
  }

  #handleScript(scriptId: string, source: string): void {
    if (this.#thread.hasItems) return;
    const commands = listScriptCalls(source).flatMap((call, index) => {
      if (call.kind === "poll") return this.#findPolledCommand(call.processId) ?? [];
      const id = `${scriptId} ${index}`;
      const directory = this.#resolvePath(call.directory ?? ".");
      this.#emitCall(id, { toolName: "exec_command", scriptText: call.command }, directory);
      this.#lastScriptCommand = { id, output: "" };
      return this.#lastScriptCommand;
    });
    this.#pendingCalls.set(scriptId, { kind: "script", script: { commands } });
  }

  /** A script prints a process id in any form that it likes, so the id is searched for at the end of its output. */
  #findPolledCommand(processId: string): Command | undefined {
    const command = this.#lastScriptCommand;
    if (command?.output.slice(-200).includes(processId)) this.#commandsByProcessId.set(processId, command);
    return this.#commandsByProcessId.get(processId);
  }

  /** The log has only what the script printed, which seldom includes an exit code. */
  #handleScriptOutput(script: Script, output: string): void {
    const { text, cellId, hasCompleted } = parseScriptOutput(output);
    const { commands } = script;
    const wasRunning = script.cellId !== undefined;
    script.cellId = cellId;
    if (cellId !== undefined) this.#scriptsByCellId.set(cellId, script);
    else script.commands = [];

    // The output of a script with several commands cannot be attributed to one.
    const onlyCommand = commands.length === 1 ? commands[0] : undefined;
    const isWholeResult = hasCompleted && text.startsWith('{"chunk_id"');
    if (onlyCommand && isWholeResult && this.#tryApplyOutput(onlyCommand, text)) return;
    if (onlyCommand) onlyCommand.output = onlyCommand.output.slice(-SCRIPT_CONTEXT_LENGTH) + text;
    if (wasRunning && cellId !== undefined) return;
    const endOutcome = hasCompleted ? "succeeded" : "failed";
    const outcome = cellId === undefined ? endOutcome : "background";
    for (const { id } of commands) this.#emitResult(id, { outcome, isStatusHidden: true, output: onlyCommand?.output });
  }

  #resolvePath(path: string): string | undefined {
    const { workingDirectory } = this.#thread;
    // Most calls name the same directory, so they share one string.
    return path === "." || path === workingDirectory ? workingDirectory : resolvePath(workingDirectory, path);
  }

  #emitCall(id: string, call: RawToolCall, workingDirectory: string | undefined, time?: unknown): void {
    if (this.#callIds.has(id)) return;
    this.#callIds.add(id);
    const [key, caller] = [toCallKey(this.#thread, id), this.#thread.agent];
    this.#emit({ kind: "call", key, caller, action: normalizeToolCall(call), workingDirectory }, time);
  }

  #emitResult(id: string, result: CallResult): void {
    if (!this.#completedIds.has(id)) this.#emit({ kind: "result", key: toCallKey(this.#thread, id), ...result });
  }
}

function toErrorResult(output: string): CallResult {
  return { outcome: DENIAL.test(output) ? "denied" : "failed", output };
}

function resolvePath(directory: string | undefined, path: string): string {
  const isAbsolute = /^(?:[\\/]|[A-Za-z]:)/.test(path);
  return isAbsolute || directory === undefined ? path : posix.join(directory, path);
}
