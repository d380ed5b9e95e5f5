import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText, asTime } from "../../../base/json.ts";
import type { HookLogEvent, HookPayload, HookProtocol } from "../hook-protocol.ts";

/** With hooks that are configured in Claude Code's form, a payload has Claude Code's keys and a `timestamp`. */
const OWN_KEYS = ["sessionId", "toolName", "stopReason", "transcriptPath", "timestamp"];

export const COPILOT_HOOKS: HookProtocol = {
  matchesPayload: (payload) => OWN_KEYS.some((key) => key in payload),
  readPayload,
  createDenial(payload, reason) {
    if (getEvent(payload) === "stop") return { decision: "block", reason };
    const decision = { permissionDecision: "deny", permissionDecisionReason: reason };
    return payload.hook_event_name ? { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } } : decision;
  },
  getLogPath: (sessionId) => `session-state/${sessionId}/events.jsonl`,
  recordPattern: /"(?:session\.(?:start|resume|shutdown)|tool\.execution_\w+|(?:assistant|user)\.message|hook\.start)"/,
  readRecord,
};

/** A sub-agent's `sessionId` is its own id, which has no log. */
function readPayload(payload: JsonObject): HookPayload {
  return {
    event: getEvent(payload),
    sessionId: asText(payload.parentAgentId ?? payload.sessionId ?? payload.session_id),
    startsUserTurn: payload.stop_hook_active === false,
    isIdentifiable: true,
  };
}

/** A payload in Copilot CLI's own form does not name its event. */
function getEvent(payload: JsonObject): HookPayload["event"] {
  const { hook_event_name: eventName } = payload;
  if (eventName !== undefined)
    return eventName === "Stop" ? "stop" : eventName === "PreToolUse" ? "tool-call" : undefined;
  if ("toolName" in payload) return "toolResult" in payload ? undefined : "tool-call";
  return "stopReason" in payload || "transcriptPath" in payload ? "stop" : undefined;
}

function readRecord({ type, data: rawData, agentId: rawAgentId, timestamp }: JsonObject): HookLogEvent[] {
  const [data, agentId] = [asObject(rawData), asText(rawAgentId)];
  const callId = asText(data.toolCallId) ?? "";
  switch (type) {
    case "session.start":
    case "session.resume":
      return [{ kind: "session", id: asText(data.sessionId), time: asTime(timestamp) }];
    case "session.shutdown":
      return [{ kind: "close" }];
    case "tool.execution_start":
      return [
        { kind: "call", id: callId, toolName: asText(data.toolName) ?? "", input: asObject(data.arguments), agentId },
      ];
    case "tool.execution_complete":
      return [{ kind: "result", callId }];
    case "hook.start":
      return toTurnEvents(asObject(data.input).toolCalls, "id");
    case "user.message":
      return agentId === undefined ? [{ kind: "prompt" }] : [];
    case "assistant.message":
      return readMessage(data, agentId);
    default:
      return [];
  }
}

function readMessage({ toolRequests, messageId, content }: JsonObject, agentId: string | undefined): HookLogEvent[] {
  if (agentId !== undefined || asList(toolRequests).length > 0) return toTurnEvents(toolRequests, "toolCallId");
  return [{ kind: "message", id: asText(messageId), text: asText(content) ?? "" }];
}

/** A turn's id is that of its first call, which both the message and the hook's record have. */
function toTurnEvents(calls: unknown, idKey: string): HookLogEvent[] {
  const callIds = asList(calls).flatMap((call) => asText(asObject(call)[idKey]) ?? []);
  const [id] = callIds;
  return id === undefined ? [] : [{ kind: "turn", id, callIds }];
}
