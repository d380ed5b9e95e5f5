// Converts a hook's payload to the guard's engine-neutral type.
import { join } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { asObject, asText, parseJsonObject } from "../../base/json.ts";
import type { GuardedEngine } from "../../transcript/engines/engine.ts";
import type { HookPayload } from "../../transcript/engines/hook-protocol.ts";
import { ENGINES, findPayloadEngine, getHookField } from "../../transcript/engines/registry.ts";
import type { ToolAction } from "../../transcript/tool-action.ts";
import { normalizeToolCall } from "../../transcript/tool-action.ts";
import type { Environment } from "./engine-homes.ts";
import { getEngineHome } from "./engine-homes.ts";

/** A tool call that is about to run, or the orchestrator's attempt to stop. */
export interface HookCall extends Omit<HookPayload, "event" | "sessionId"> {
  readonly engine: GuardedEngine;
  /** `undefined` for a stop. */
  readonly action: ToolAction | undefined;
  readonly input: JsonObject;
  /** The orchestrator's last message, if the payload of a stop has it. */
  readonly lastMessage: string | undefined;
  /** `undefined` for the orchestrator. */
  readonly agentId: string | undefined;
  readonly agentRole: string | undefined;
  /** Contains only characters that are safe in a file name. It is empty if the payload has none. */
  readonly sessionId: string;
  readonly workingDirectory: string;
  /** The engine's own log of this session. */
  readonly logPath: string | undefined;
}

/** Returns `undefined` if the payload is neither a tool call nor the orchestrator's stop. */
export function parseHookCall(payload: JsonObject, env: Environment): HookCall | undefined {
  const engine = findPayloadEngine(payload);
  if (!engine) return undefined;
  const { event, sessionId: rawSessionId = "", ...details } = engine.hookProtocol.readPayload(payload);
  const agentId = asText(getHookField(payload, "agentId")) || undefined;
  const toolName = event === "tool-call" ? asText(getHookField(payload, "toolName")) : undefined;
  const isOrchestratorStop = event === "stop" && agentId === undefined;
  if (toolName === undefined && !isOrchestratorStop) return undefined;

  const input = parseToolInput(getHookField(payload, "toolInput"));
  const sessionId = rawSessionId.replace(/[^\w-]/g, "");
  const relativeLogPath = sessionId && engine.hookProtocol.getLogPath?.(sessionId);
  const defaultLogPath = relativeLogPath ? join(getEngineHome(engine, env), relativeLogPath) : undefined;
  return {
    ...details,
    engine,
    action: toolName === undefined ? undefined : toToolAction(toolName, input),
    input,
    lastMessage: asText(getHookField(payload, "answer")),
    agentId,
    agentRole: asText(getHookField(payload, "agentRole")),
    sessionId,
    workingDirectory: asText(payload.cwd) ?? ".",
    logPath: asText(getHookField(payload, "logPath")) || defaultLogPath,
  };
}

export function isShellTool(toolName: string): boolean {
  return ENGINES.flatMap(({ shellTools }) => shellTools).some((name) => name.toLowerCase() === toolName.toLowerCase());
}

/** Some releases send the input as a JSON string. */
function parseToolInput(input: unknown): JsonObject {
  return asObject(typeof input === "string" ? parseJsonObject(input) : input);
}

function toToolAction(toolName: string, input: JsonObject): ToolAction {
  const scriptText = isShellTool(toolName) ? asText(input.command ?? input.cmd) : undefined;
  return normalizeToolCall({ toolName, input, scriptText });
}
