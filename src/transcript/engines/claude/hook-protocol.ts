import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText } from "../../../base/json.ts";
import type { HookLogEvent, HookPayload, HookProtocol } from "../hook-protocol.ts";
import { getContentText, selectBlocks } from "./content.ts";

/** Codex uses this protocol too, with a log of its own format. */
export const CLAUDE_HOOKS: HookProtocol = {
  matchesPayload: (payload) => "hook_event_name" in payload || "tool_name" in payload,
  readPayload,
  createDenial(payload, reason) {
    if (payload.hook_event_name === "Stop") return { decision: "block", reason };
    const decision = { permissionDecision: "deny", permissionDecisionReason: reason };
    return { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } };
  },
  recordPattern: /"(?:assistant|user|init)"/,
  resultLineStart: /^\{"type":"user"/,
  readRecord,
};

function readPayload(payload: JsonObject): HookPayload {
  const { hook_event_name: eventName = "PreToolUse", last_assistant_message: lastMessage } = payload;
  const ids = { sessionId: asText(payload.session_id), userTurnId: asText(payload.prompt_id) };
  if (eventName === "PreToolUse") {
    const callId = asText(payload.tool_use_id);
    return { ...ids, event: "tool-call", callId, isIdentifiable: callId !== undefined };
  }
  const isShellTask = (task: unknown): boolean => /bash|shell/.test(String(asObject(task).type));
  const isFinalStop = eventName === "Stop" && asList(payload.background_tasks).every(isShellTask);
  return {
    ...ids,
    event: isFinalStop ? "stop" : undefined,
    startsUserTurn: ids.userTurnId === undefined && payload.stop_hook_active === false,
    isIdentifiable: Boolean(lastMessage),
  };
}

function readRecord(record: JsonObject): HookLogEvent[] {
  const { type, subtype, parent_tool_use_id: parentCallId, isSidechain } = record;
  if (type === "system" && subtype === "init") return [{ kind: "session", id: asText(record.session_id) }];
  const { id, content } = asObject(record.message);
  const isBySubAgent = Boolean(parentCallId) || isSidechain === true;
  if (type === "user") {
    const callIds = selectBlocks(content, "tool_result").flatMap((block) => asText(block.tool_use_id) ?? []);
    if (callIds.length === 0 && !isBySubAgent) return [{ kind: "prompt" }];
    return callIds.map((callId) => ({ kind: "result", callId }));
  }
  if (type !== "assistant") return [];

  const agentId = isBySubAgent ? (asText(record.agent_id ?? record.agentId) ?? "") : undefined;
  const calls = selectBlocks(content, "tool_use").map((block) => ({
    kind: "call" as const,
    id: asText(block.id) ?? "",
    toolName: asText(block.name) ?? "",
    input: asObject(block.input),
    agentId,
  }));
  const [firstCall] = calls;
  if (!firstCall) return isBySubAgent ? [] : [{ kind: "message", id: asText(id), text: getContentText(content) }];
  return [...calls, { kind: "turn", id: asText(id) ?? firstCall.id, callIds: calls.map((call) => call.id) }];
}
