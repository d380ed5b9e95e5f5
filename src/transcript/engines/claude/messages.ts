// Parses the tagged messages in which the engine tells the orchestrator about its tasks and agents.
import type { JsonObject } from "../../../base/json.ts";
import { asObject, parseJsonObject } from "../../../base/json.ts";

export interface AgentMessage {
  /** A teammate's name, or an agent's id. */
  readonly sender: string;
  readonly text: string;
  /** It is the report that the agent passed to `SubagentHandback`. */
  readonly isHandback: boolean;
  /** The engine sent it in the agent's name, as when a teammate is idle. */
  readonly isNotice: boolean;
}

const NOTIFICATION_START = /^(?:\[SYSTEM NOTIFICATION[^<]{0,2000})?(?:<system-reminder>\s*)?<task-notification>/;
const MESSAGE_START = /^(?:Another Claude session sent a message[^\n]{0,100}\s*)?<(?:teammate|agent)-message /;
const MESSAGE_TAG = /<(teammate|agent)-message (?:teammate_id|from)="([^"\n]{1,200})"(?: [\w-]+="[^"\n]*")*>/g;
const HANDBACK_FRAME = /^\[Subagent hand-back\][^\n]*\n/;
const PROTOCOL_TYPE = /^(?:idle_notification|teammate_terminated|task_\w+|(?:shutdown|plan_approval|permission)_\w+)$/;

/** Returns the notifications in `content`, each in the form of a `task_notification` record. */
export function parseNotifications(content: string): JsonObject[] {
  if (!NOTIFICATION_START.test(content)) return [];
  return content.split(/(?<=<\/task-notification>)\s*(?=<task-notification>)/).map(parseNotification);
}

/** The result can quote any tag, so the other tags are read from the text around it. */
function parseNotification(text: string): JsonObject {
  const [resultStart, resultEnd] = [text.indexOf("<result>"), text.lastIndexOf("</result>")];
  const hasResult = resultStart >= 0 && resultEnd > resultStart;
  const envelope = hasResult ? text.slice(0, resultStart) + text.slice(resultEnd) : text;
  const readTag = (name: string): string | undefined => {
    const start = envelope.indexOf(`<${name}>`);
    const end = start < 0 ? -1 : envelope.indexOf(`</${name}>`, start);
    return end < 0 ? undefined : envelope.slice(start + name.length + 2, end);
  };
  const result = hasResult ? text.slice(resultStart + "<result>".length, resultEnd) : undefined;
  return {
    // A notification is logged several times, and has no run id.
    run_id: `${readTag("duration_ms")} ${result}`,
    task_id: readTag("task-id"),
    tool_use_id: readTag("tool-use-id"),
    status: readTag("status"),
    result,
    description: readTag("summary"),
    turn_limit: /\d-turn limit/.test(readTag("summary") ?? ""),
    usage: {
      total_tokens: readTag("subagent_tokens") ?? readTag("total_tokens"),
      tool_uses: readTag("tool_uses"),
      duration_ms: readTag("duration_ms"),
    },
  };
}

/** Returns the messages of agents in `content`. */
export function parseAgentMessages(content: string): AgentMessage[] {
  if (!MESSAGE_START.test(content)) return [];
  const messages: AgentMessage[] = [];
  const tagPattern = new RegExp(MESSAGE_TAG);
  for (let tag = tagPattern.exec(content); tag; tag = tagPattern.exec(content)) {
    const end = content.indexOf(`</${tag[1]}-message>`, tagPattern.lastIndex);
    if (end < 0) break;
    const body = content.slice(tagPattern.lastIndex, end).trim();
    tagPattern.lastIndex = end;
    const isHandback = HANDBACK_FRAME.test(body);
    const text = isHandback ? body.replace(HANDBACK_FRAME, "").replace(/^ {2}/gm, "") : body;
    messages.push({ sender: tag[2] ?? "", text, isHandback, isNotice: isProtocolNotice(text) });
  }
  return messages;
}

/** Whether `record`, a `user` record of the orchestrator, is a prompt or the summary of a compaction. */
export function isUserPrompt({ message, isMeta, isSynthetic }: JsonObject): boolean {
  const { content } = asObject(message);
  if (typeof content !== "string" || isMeta || isSynthetic) return false;
  return !(/^(?:<|Stop hook)/.test(content) || NOTIFICATION_START.test(content) || MESSAGE_START.test(content));
}

function isProtocolNotice(text: string): boolean {
  if (!text.startsWith("{")) return false;
  const { type, from, timestamp } = asObject(parseJsonObject(text));
  return typeof type === "string" && (PROTOCOL_TYPE.test(type) || (from !== undefined && timestamp !== undefined));
}
