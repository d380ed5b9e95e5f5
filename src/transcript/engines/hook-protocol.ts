import type { JsonObject } from "../../base/json.ts";

/** How an engine talks to a hook, and how its log shows the call that a hook's payload describes. */
export interface HookProtocol {
  /** Whether `payload` has this engine's form. */
  matchesPayload(payload: JsonObject): boolean;
  readPayload(payload: JsonObject): HookPayload;
  /** Returns the JSON object that makes the engine deny the call or the stop of `payload`, and show `reason`. */
  createDenial(payload: JsonObject, reason: string): object;
  /** Returns a session's log, relative to the engine's user-level directory, if payloads do not always name it. */
  getLogPath?(sessionId: string): string;
  /** Matches the lines of a log from which `readRecord` can return an event. */
  readonly recordPattern: RegExp;
  /** Matches the start of a line that has only results, which a call with an id does not need. */
  readonly resultLineStart?: RegExp;
  readRecord(record: JsonObject): readonly HookLogEvent[];
}

/** The parts of a payload whose meaning differs between engines. `HookKeys` has the others. */
export interface HookPayload {
  /** `undefined` for any other event, and for a stop at which the orchestrator only waits for a sub-agent. */
  readonly event: "tool-call" | "stop" | undefined;
  /** The orchestrator's session, also for a sub-agent's call. */
  readonly sessionId: string | undefined;
  readonly callId?: string | undefined;
  readonly userTurnId?: string | undefined;
  /** The payload is the first stop since the user's last prompt. */
  readonly startsUserTurn?: boolean | undefined;
  /** The payload says enough to tell whether a log already has its call or its stop. */
  readonly isIdentifiable: boolean;
}

/** What the guard needs from a log record. `agentId` is `undefined` for the orchestrator. */
export type HookLogEvent =
  | { readonly kind: "session"; readonly id: string | undefined; readonly time?: number | undefined }
  | { readonly kind: "close" }
  | HookLogCall
  | { readonly kind: "result"; readonly callId: string }
  /** These calls are in one message of the model. */
  | { readonly kind: "turn"; readonly id: string; readonly callIds: readonly string[] }
  /** The orchestrator's message has no tool call so far, so it may stop after it. */
  | { readonly kind: "message"; readonly id: string | undefined; readonly text: string }
  | { readonly kind: "prompt" };

export interface HookLogCall {
  readonly kind: "call";
  readonly id: string;
  readonly toolName: string;
  readonly input: JsonObject;
  readonly agentId: string | undefined;
}
