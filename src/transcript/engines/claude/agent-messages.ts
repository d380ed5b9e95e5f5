import type { JsonObject } from "../../../base/json.ts";
import { asText } from "../../../base/json.ts";
import type { Emit, LogEvent } from "../../events.ts";
import { findEngineError } from "./engine-errors.ts";
import type { AgentMessage } from "./messages.ts";
import type { Call, Result } from "./tool-call.ts";

const ORCHESTRATOR_NAMES: readonly unknown[] = ["main", "team-lead"];

interface Teammate {
  readonly firstKey: string;
  /** The key of its latest turn. */
  key: string;
  /** The messages of that turn. */
  readonly texts: Set<string>;
  isShuttingDown: boolean;
}

/** Follows the answers that travel as messages: those of teammates, and those that a sub-agent passes to a tool. */
export class MessageTracker {
  readonly #emit: Emit;
  readonly #teammates = new Map<unknown, Teammate>();
  /** What each pending call does if it succeeds, by its key. */
  readonly #pendingEffects = new Map<string, () => void>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  /** A later teammate of the same name replaces the earlier one. */
  addTeammate(key: string, { text, details }: Result): void {
    const name = details.name ?? /^name: (.+)/m.exec(text)?.[1];
    this.#teammates.set(name, { firstKey: key, key, texts: new Set(), isShuttingDown: false });
  }

  handleCall({ key, toolName, caller }: Call, input: JsonObject): void {
    const report = caller === undefined ? undefined : toReport(caller, toolName, input);
    if (report) this.#pendingEffects.set(key, () => this.#emit(report));
    else if (caller === undefined && toolName === "SendMessage") {
      this.#pendingEffects.set(key, () => this.#handleRequest(key, input));
    }
  }

  handleResult({ key }: Call, { isError, details }: Result): void {
    const applyEffect = this.#pendingEffects.get(key);
    this.#pendingEffects.delete(key);
    if (!isError && details.success !== false) applyEffect?.();
  }

  /** A teammate never ends, so its answer is all that it has sent since the orchestrator's last request. */
  handleMessage({ sender, text, isHandback, isNotice }: AgentMessage): void {
    const teammate = this.#teammates.get(sender);
    if (isNotice) {
      if (teammate) this.#emit({ kind: "pause", key: teammate.key });
      return;
    }
    if (!teammate) {
      this.#emit({ kind: "report", agent: sender, text, isFinal: isHandback, isDelivered: true });
      return;
    }
    const { key, texts, isShuttingDown } = teammate;
    if (texts.has(text) || (isShuttingDown && texts.size > 0)) return;
    texts.add(text);
    this.#emit({ kind: "wake", key });
    this.#emit({ kind: "report", agent: key, text });
    this.#emit({ kind: "end", key, answer: "", ...(texts.size === 1 && findEngineError(text)) });
  }

  /** A request to a teammate that has answered starts another turn. One to a teammate that has not is a reminder. */
  #handleRequest(key: string, input: JsonObject): void {
    const teammate = this.#teammates.get(input.to ?? input.recipient);
    if (!teammate) return;
    const prompt = getMessageText(input);
    teammate.isShuttingDown = prompt === undefined;
    if (prompt === undefined || teammate.texts.size === 0) return;
    teammate.key = key;
    teammate.texts.clear();
    this.#emit({ kind: "dispatch", key, resumedAgent: teammate.firstKey, prompt });
  }
}

function toReport(agent: string, toolName: string, input: JsonObject): LogEvent | undefined {
  if (toolName === "ReportFindings")
    return { kind: "report", agent, text: JSON.stringify({ findings: input.findings }) };
  const isHandback = toolName === "SubagentHandback";
  const isToOrchestrator = toolName === "SendMessage" && ORCHESTRATOR_NAMES.includes(input.to ?? input.recipient);
  const text = isHandback || isToOrchestrator ? getMessageText(input) : undefined;
  return text === undefined ? undefined : { kind: "report", agent, text, isFinal: isHandback, isDelivered: true };
}

/** Returns `undefined` for a protocol message, such as a shutdown request. */
function getMessageText({ type = "message", message, content }: JsonObject): string | undefined {
  return type === "message" ? asText(message ?? content) : undefined;
}
