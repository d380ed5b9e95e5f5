import type { JsonObject } from "../../../base/json.ts";
import { asList, asNumber, asObject, asText } from "../../../base/json.ts";
import type { Emit, LogEvent, LogFormat } from "../../events.ts";
import { classifyFailure } from "../../events.ts";
import type { CallOutcome, FailureCause } from "../../model.ts";
import { normalizeToolCall } from "../../tool-action.ts";
import { describeUnknown } from "../unknown-values.ts";

const FILE_TOOLS: readonly unknown[] = ["write_file", "replace"];
const END_STATUSES: readonly unknown[] = ["success", "error", "cancelled"];
const PENDING_STATUSES: readonly unknown[] = ["validating", "scheduled", "awaiting_approval", "executing"];
const END_STATES: readonly unknown[] = [undefined, "completed", "error", "cancelled"];
const CAUSE_BY_TERMINATE_REASON: Readonly<Record<string, FailureCause | undefined>> = {
  MAX_TURNS: "cut-off",
  TIMEOUT: "cut-off",
  ABORTED: "stopped",
  ERROR_NO_COMPLETE_TASK_CALL: "empty",
};

/** A file of Gemini CLI's `chats` directory. Its stream is not read, because that calls every ending a success. */
export const GEMINI_LOG: LogFormat = {
  engineId: "gemini",
  engineName: "Gemini CLI",
  recordStart: /\{\s*"(?:id":\s*"[^"]*",\s*"timestamp|sessionId":\s*"[^"]*",\s*"projectHash)"/,
  ignoredLine: /^\{"(?:\$set"|id":"[^"]*","timestamp":"[^"]*","type":"user")/,
  matchesRecord: ({ type, projectHash }) => type === "gemini" || typeof projectHash === "string",

  createParser(emit) {
    let session = "";
    let agent: string | undefined;
    let lastCountedId: unknown;
    return (record) => {
      if (typeof record.projectHash === "string") {
        session = asText(record.sessionId) ?? "";
        agent = record.kind === "subagent" ? session : undefined;
        const workingDirectory = asText(asList(record.directories)[0]);
        emit({ kind: "start", sessionId: session || undefined, workingDirectory }, record.startTime);
      }
      if (record.type !== "gemini") return;
      const text = agent === undefined ? asText(record.content) : undefined;
      if (text) emit({ kind: "message", text });
      // A record is written again whenever the status of one of its calls changes.
      if (agent && record.tokens && record.id !== lastCountedId) {
        lastCountedId = record.id;
        emit({
          kind: "activity",
          agent,
          model: asText(record.model),
          addedTokens: asNumber(asObject(record.tokens).total),
        });
      }
      const calls = asList(record.toolCalls)
        .map(asObject)
        .filter(({ name }) => name !== "complete_task");
      for (const call of calls) emitCall(emit, `${session} ${call.id}`, call, agent);
      for (const call of calls) emitResult(emit, `${session} ${call.id}`, call);
    };
  },
};

function emitCall(emit: Emit, key: string, call: JsonObject, caller: string | undefined): void {
  const { name, agentId } = call;
  const input = asObject(call.args);
  const scriptText = name === "run_shell_command" ? asText(input.command) : undefined;
  const editedPaths = FILE_TOOLS.includes(name) ? [asText(input.file_path) ?? ""] : [];
  const action = normalizeToolCall({ toolName: getToolName(call), input, scriptText, editedPaths });
  const workingDirectory = scriptText === undefined ? undefined : asText(input.dir_path ?? input.directory);
  emit({ kind: "call", key, caller, action, workingDirectory });
  if (name === "invoke_agent") {
    const [role, prompt] = [asText(input.agent_name), asText(input.prompt)];
    emit({ kind: "dispatch", key, caller, role, prompt, agentId: asText(agentId), alias: asText(agentId) });
  } else if (agentId !== undefined || asObject(call.resultDisplay).isSubagentProgress === true) {
    emit({ kind: "unknown", subject: describeUnknown("sub-agent tool", name) });
  }
}

/** An MCP tool's name joins its server and tool with `_`, which both can contain. Its display name has them apart. */
function getToolName({ name, displayName }: JsonObject): string {
  const [, tool, server] = /^(\S+) \((\S+) MCP Server\)$/.exec(asText(displayName) ?? "") ?? [];
  return server ? `mcp__${server}__${tool}` : (asText(name) ?? "");
}

function emitResult(emit: Emit, key: string, call: JsonObject): void {
  const { name, status, timestamp } = call;
  if (!END_STATUSES.includes(status)) {
    const isUnknownDispatchStatus = name === "invoke_agent" && !PENDING_STATUSES.includes(status);
    if (isUnknownDispatchStatus) emit({ kind: "unknown", subject: describeUnknown("call status", status), agent: key });
    return;
  }
  const response = asObject(asObject(asObject(asList(call.result)[0]).functionResponse).response);
  const output = asText(response.output ?? response.error) ?? "";
  const result = name === "run_shell_command" ? getShellResult(call, output) : undefined;
  emit({ kind: "result", key, outcome: status === "success" ? "succeeded" : "failed", ...result, output }, timestamp);
  if (name === "invoke_agent") emit(toEndEvent(key, call, output), timestamp);
}

/** Gemini CLI writes a command's status before or after its output, and omits an exit code of 0. */
function getShellResult({ status, args }: JsonObject, output: string): { outcome: CallOutcome; exitCode?: number } {
  if (status !== "success") return { outcome: "denied" };
  const headAndTail = `${output.slice(0, 200)}\n${output.slice(-2000)}`;
  const failure = /^(?:Exit Code: (?!0$)(\d+)?|Signal: \d|Command was (?:automatically )?cancelled)/m.exec(headAndTail);
  if (failure) return failure[1] ? { outcome: "failed", exitCode: Number(failure[1]) } : { outcome: "failed" };
  const isBackground =
    asObject(args).is_background || /^Command (?:moved to|is running in) background/m.test(headAndTail);
  return isBackground ? { outcome: "background" } : { outcome: "succeeded", exitCode: 0 };
}

function toEndEvent(key: string, { status, resultDisplay }: JsonObject, output: string): LogEvent {
  const { state, result, recentActivity, terminateReason } = asObject(resultDisplay);
  if (status === "success" && !END_STATES.includes(state)) {
    return { kind: "unknown", subject: describeUnknown("agent state", state), agent: key };
  }
  const reason = asText(terminateReason) ?? /^Termination Reason: (\w+)/m.exec(output.slice(0, 300))?.[1];
  const isCompletedCall = (activity: JsonObject): boolean =>
    activity.type === "tool_call" && activity.status === "completed" && activity.content !== "complete_task";
  const callCount = asList(recentActivity).map(asObject).filter(isCompletedCall).length;
  const end = { kind: "end", key, answer: asText(result), callCount } as const;

  const cause = status === "cancelled" || state === "cancelled" ? "stopped" : CAUSE_BY_TERMINATE_REASON[reason ?? ""];
  if (cause) return { ...end, cause };
  if (status === "error" || state === "error" || reason === "ERROR") return { ...end, ...classifyFailure(output) };
  const hasReachedGoal = reason === undefined ? state === "completed" : reason === "GOAL";
  return hasReachedGoal ? end : { kind: "unknown", subject: describeUnknown("termination reason", reason), agent: key };
}
