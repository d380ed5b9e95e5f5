// The JSON objects that `ledger settle` and `ledger hook` read from standard input.
import type { JsonObject } from "../../../base/json.ts";
import { parsePayload } from "../../../base/payload.ts";
import type { ReadResult } from "../../../base/read-result.ts";
import { describeReadFailure } from "../../../base/read-result.ts";
import { CLAUDE } from "../../../transcript/engines/claude/engine.ts";
import { COPILOT } from "../../../transcript/engines/copilot/engine.ts";
import type { HookKeys } from "../../../transcript/engines/engine.ts";
import { getHookField } from "../../../transcript/engines/registry.ts";
import { LedgerError } from "./ledger-error.ts";

interface AgentPayload {
  readonly sessionId: string | undefined;
  readonly role: string | undefined;
  readonly agentId: string | undefined;
  readonly answerText: string | undefined;
}

export interface SettlePayload extends AgentPayload {
  readonly dispatchId: string | undefined;
}

export interface HookPayload extends AgentPayload {
  readonly event: string;
  /** Copilot CLI's own form has no event name, and expects a response without one. */
  readonly hasEventName: boolean;
}

const SETTLE_KEYS = ["dispatch_id", "agent_type", "agent_id", "session_id", "content"];
const HOOK_KEYS = ["hook_event_name", "session_id", "agent_id", "agent_type", "last_assistant_message"];

export function parseSettlePayload(stdin: ReadResult<Uint8Array>): SettlePayload {
  const reader = new PayloadReader(stdin, SETTLE_KEYS);
  return {
    dispatchId: reader.readKey("dispatch_id")?.trim(),
    role: reader.readHookField("agentRole"),
    agentId: reader.readHookField("agentId"),
    sessionId: reader.readHookField("sessionId"),
    answerText: reader.readKey("content"),
  };
}

export function parseHookPayload(stdin: ReadResult<Uint8Array>): HookPayload {
  const reader = new PayloadReader(stdin, HOOK_KEYS);
  const eventName = reader.readKey("hook_event_name");
  const event = eventName ?? inferCopilotEvent(reader);
  const agentId = reader.readHookField("agentId");
  if (!event) throw reader.createError("has no hook_event_name");
  // Old versions of Copilot CLI send no agent id in their own form.
  if (eventName === "SubagentStart" && !agentId) throw reader.createError("has no agent_id");
  return {
    event,
    hasEventName: eventName !== undefined,
    role: reader.readHookField("agentRole") ?? reader.readKey("agent_name"),
    agentId,
    sessionId: reader.readHookField("sessionId"),
    answerText: reader.readHookField("answer"),
  };
}

function inferCopilotEvent(reader: PayloadReader): string | undefined {
  if (!reader.readKey(COPILOT.hookKeys.agentRole)) return undefined;
  return reader.readKey("stopReason") ? "SubagentStop" : "SubagentStart";
}

/** Reads string fields. One that is null or blank counts as absent, and any other type is an error. */
class PayloadReader {
  readonly #fields: JsonObject;
  readonly #documentedKeys: readonly string[];

  constructor(stdin: ReadResult<Uint8Array>, documentedKeys: readonly string[]) {
    this.#documentedKeys = documentedKeys;
    const payload = parsePayload(stdin);
    if (payload.state !== "present") throw this.createError(describeReadFailure(payload));
    this.#fields = payload.value;
  }

  readKey(key: string): string | undefined {
    return this.#toOptionalString(this.#fields[key], key);
  }

  /** Accepts any engine's key for `field`. */
  readHookField(field: keyof HookKeys): string | undefined {
    return this.#toOptionalString(getHookField(this.#fields, field), CLAUDE.hookKeys[field]);
  }

  createError(verbPhrase: string): LedgerError {
    const remedy = `Send one JSON object on standard input, with strings under ${this.#documentedKeys.join(", ")}.`;
    return new LedgerError("malformed-payload", `The payload ${verbPhrase}. ${remedy}`);
  }

  #toOptionalString(value: unknown, key: string): string | undefined {
    const text = value ?? "";
    if (typeof text !== "string") throw this.createError(`has a value for ${key} that is not a string`);
    return text.trim() === "" ? undefined : text;
  }
}
