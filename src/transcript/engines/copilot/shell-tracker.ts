import type { JsonObject } from "../../../base/json.ts";
import { asNumber, asScalarText, asText } from "../../../base/json.ts";
import type { Emit } from "../../events.ts";
import { appendPolledOutput } from "../polled-output.ts";

const SHELL_TOOL = /^(?:(read_|write_)?(?:bash|powershell))$/;
const MAX_TRAILER_LENGTH = 500;

/** A command that has not exited. */
interface Command {
  readonly key: string;
  output: string;
}

interface PendingCall {
  readonly caller: string | undefined;
  readonly shellId: string | undefined;
  readonly isPoll: boolean;
}

/** Emits the results of shell calls. A call succeeds whatever its command does, and may return before the command exits. */
export class ShellTracker {
  readonly #emit: Emit;
  readonly #pendingCalls = new Map<string, PendingCall>();
  /** By caller and shell id, as each agent numbers its own shells. */
  readonly #runningCommands = new Map<string, Command>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  handleCall(key: string, toolName: string, input: JsonObject, caller: string | undefined): void {
    const match = SHELL_TOOL.exec(toolName);
    const shellId = asScalarText(input.shellId ?? input.sessionId);
    if (match) this.#pendingCalls.set(key, { caller, shellId, isPoll: match[1] !== undefined });
  }

  /** Returns whether the call ran a command, in which case its result has been emitted. */
  tryHandleResult(key: string, output: string, execution: JsonObject): boolean {
    const call = this.#pendingCalls.get(key);
    if (!call) return false;
    this.#pendingCalls.delete(key);
    const trailer = getTrailer(output);
    // Old versions give the exit code only in the trailer.
    const exitCode = asNumber(execution.exitCode ?? /exit code (\d+)>$/.exec(trailer)?.[1]);
    const shellKey = `${call.caller} ${call.shellId ?? /(?:shell|session)Id: ([\w.-]+)/.exec(trailer)?.[1]}`;
    const command = call.isPoll ? this.#runningCommands.get(shellKey) : { key, output: "" };
    if (!command) return false;
    command.output = appendPolledOutput(command.output, output);
    if (exitCode === undefined) this.#runningCommands.set(shellKey, command);
    else this.#runningCommands.delete(shellKey);
    if (exitCode !== undefined || !call.isPoll) this.#emitResult(command, exitCode);
    return !call.isPoll;
  }

  /** The notification has no output, so the command stays open to a later poll. */
  handleNotification({ type, shellId, exitCode }: JsonObject, caller: string | undefined): void {
    const command = this.#runningCommands.get(`${caller} ${asText(shellId)}`);
    if (type !== "shell_completed" || !command || typeof exitCode !== "number") return;
    this.#emitResult({ key: command.key, output: undefined }, exitCode);
  }

  #emitResult({ key, output }: { key: string; output: string | undefined }, exitCode: number | undefined): void {
    const exitOutcome = exitCode === 0 ? "succeeded" : "failed";
    this.#emit({ kind: "result", key, outcome: exitCode === undefined ? "background" : exitOutcome, exitCode, output });
  }
}

/** Returns the status that Copilot CLI appends to a command's output, in angle brackets. */
function getTrailer(output: string): string {
  const tail = output.slice(-MAX_TRAILER_LENGTH).trimEnd();
  return tail.endsWith(">") ? tail.slice(Math.max(0, tail.lastIndexOf("<"))) : "";
}
