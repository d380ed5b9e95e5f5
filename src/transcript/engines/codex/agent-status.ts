import { asObject, asText } from "../../../base/json.ts";
import type { Failure } from "../../events.ts";
import { classifyFailure } from "../../events.ts";

/** What a thread is told about an agent that it spawned. */
export type AgentStatus =
  | { readonly kind: "running" }
  | { readonly kind: "completed"; readonly answer: string }
  | { readonly kind: "failed"; readonly failure: Failure }
  | { readonly kind: "unknown"; readonly name: unknown };

const STOPPED: AgentStatus = { kind: "failed", failure: { cause: "stopped" } };
const MESSAGE_HEADER = /^Message Type: (\w+)\n(?:[\w ]+: .*\n){0,8}Payload:\n?/;

/** `status` is a name, or an object with that name as its only key. */
export function parseAgentStatus(status: unknown): AgentStatus {
  const [name, detail] = Object.entries(asObject(status))[0] ?? [status];
  switch (name) {
    case "pending_init":
    case "running":
    // An interrupted agent takes more input, and an unknown id says nothing of how the agent ended.
    case "interrupted":
    case "not_found":
      return { kind: "running" };
    case "completed":
      return { kind: "completed", answer: asText(detail) ?? "" };
    case "errored":
      return { kind: "failed", failure: classifyFailure(asText(detail) ?? "") };
    case "shutdown":
      return STOPPED;
    default:
      return { kind: "unknown", name };
  }
}

/** Codex sends a failure as a final answer too, with its own text as the payload. */
export function parseAgentMessage(text: string): AgentStatus {
  const [header = "", type] = MESSAGE_HEADER.exec(text) ?? [];
  if (type === undefined || type === "MESSAGE" || type === "NEW_TASK") return { kind: "running" };
  if (type !== "FINAL_ANSWER") return { kind: "unknown", name: type };
  const answer = text.slice(header.length);
  if (answer === "Agent shut down." || answer === "Agent was not found.") return STOPPED;
  const errorPrefix = /^Agent errored: /.exec(answer)?.[0];
  if (errorPrefix) return { kind: "failed", failure: classifyFailure(answer.slice(errorPrefix.length)) };
  return { kind: "completed", answer };
}
