// What the parsers of one rollout share.
import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText, parseJsonObject } from "../../../base/json.ts";
import { joinTextBlocks } from "../../events.ts";

/** The agent that wrote a rollout. */
export interface Thread {
  id: string;
  /** The thread that its calls are keyed by. A session that the user forked repeats the calls of its origin. */
  originId: string;
  /** `id`, if the thread is a sub-agent's. */
  agent: string | undefined;
  workingDirectory: string | undefined;
  /** The rollout has an `item_completed` record for each call, which those up to Codex 0.145 do not. */
  hasItems: boolean;
}

/** A tool call as the model made it. */
export interface FunctionCall {
  readonly id: string;
  /** An MCP tool's is `mcp__SERVER__TOOL`. */
  readonly name: string;
  readonly input: JsonObject;
  /** The input of a tool that takes plain text, such as a patch. */
  readonly text: string | undefined;
}

export function parseFunctionCall(item: JsonObject): FunctionCall {
  const [name, namespace] = [asText(item.name) ?? "local_shell", asText(item.namespace)];
  return {
    id: asText(item.call_id) ?? "",
    name: namespace?.startsWith("mcp__") ? toMcpToolName(namespace.replace(/^mcp__|__$/g, ""), name) : name,
    input: typeof item.arguments === "string" ? parseObject(item.arguments) : asObject(item.action),
    text: asText(item.input),
  };
}

export function toMcpToolName(server: unknown, tool: unknown): string {
  return `mcp__${asText(server)}__${asText(tool)}`;
}

/** Returns an empty object if `text` is not a JSON object. */
export function parseObject(text: string): JsonObject {
  return /^\s*\{/.test(text) ? asObject(parseJsonObject(text)) : {};
}

/** A call's output is a string, or a list of blocks. */
export function toOutputText(output: unknown): string {
  return asText(output) ?? joinTextBlocks(asList(output).map(asObject));
}

export function toCallKey({ originId }: Thread, callId: unknown): string {
  return `${originId} call ${asText(callId)}`;
}

/** An agent's own rollout and its parent's derive the same key for a turn. `turnNumber` starts at 1. */
export function toTurnKey(threadId: string, turnNumber: number): string {
  return turnNumber > 1 ? `${threadId} ${turnNumber}` : threadId;
}
