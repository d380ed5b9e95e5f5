import type { JsonObject } from "../../../base/json.ts";
import { asList, asNumber, asObject, asText, isObject } from "../../../base/json.ts";
import type { Emit, LogFormat } from "../../events.ts";
import { classifyFailure, joinTextBlocks, toSeconds } from "../../events.ts";
import { describeUnknown } from "../unknown-values.ts";
import { CallTracker } from "./call-tracker.ts";
import { ReplayFilter } from "./replay-filter.ts";
import { SpawnTracker } from "./spawn-tracker.ts";
import type { Thread } from "./thread.ts";
import { parseFunctionCall, toOutputText, toTurnKey } from "./thread.ts";

const RECORD_START = String.raw`\{\s*"timestamp":\s*"[^"]*",\s*(?:"ordinal":\s*\d+,\s*)?"type":\s*"`;
const IGNORED_RECORDS = [
  "world_state",
  "compacted",
  String.raw`response_item","payload":\{"type":"(?:reasoning|tool_search_output|additional_tools)"`,
  String.raw`response_item","payload":\{"type":"message",(?:"id":"[^"]*",)?"role":"(?:assistant|developer)"`,
  String.raw`event_msg","payload":\{"type":"(?:token_count|agent_message|agent_reasoning)"`,
];
const HISTORY_MODES: readonly unknown[] = [undefined, "legacy", "paginated"];
/** Each release adds record types. One that is not handled matters only if its name concerns other agents. */
const SUB_AGENT_TYPE = /sub_?agent|inter_?agent|collab(?!oration)|spawn|delegat/i;
const REDUNDANT_TYPE = /^(?:inter_agent_communication_metadata|collab_\w+_(?:begin|end))$/;

/** One of Codex's rollouts, of which each agent has its own. */
export const CODEX_LOG: LogFormat = {
  engineId: "codex",
  engineName: "Codex",
  recordStart: new RegExp(RECORD_START),
  ignoredLine: new RegExp(`^${RECORD_START}(?:${IGNORED_RECORDS.join("|")})`),
  matchesRecord: ({ type, payload }) =>
    /^(?:session_meta|event_msg|response_item)$/.test(asText(type) ?? "") && isObject(payload),
  createParser(emit) {
    const parser = new CodexParser(emit);
    return (record) => parser.consume(record, asObject(record.payload));
  },
};

class CodexParser {
  readonly #emit: Emit;
  readonly #thread: Thread = { id: "", originId: "", agent: undefined, workingDirectory: undefined, hasItems: false };
  readonly #calls: CallTracker;
  readonly #spawns: SpawnTracker;
  #replayFilter: ReplayFilter | undefined;
  /** Another thread spawned this one, so each of its turns is a dispatch. */
  #isSpawned = false;
  #turnCount = 0;
  #turnId: unknown;
  #hasPrompt = false;

  constructor(emit: Emit) {
    this.#emit = emit;
    this.#calls = new CallTracker(emit, this.#thread);
    this.#spawns = new SpawnTracker(emit, this.#thread);
  }

  consume(record: JsonObject, payload: JsonObject): void {
    const { type } = record;
    if (this.#replayFilter?.isReplayed(record, payload)) return;
    if (type === "response_item") this.#handleResponseItem(payload);
    else if (type === "event_msg") this.#handleEvent(payload);
    else if (type === "session_meta") this.#handleSessionMeta(payload, record.ordinal !== undefined);
    else if (type === "inter_agent_communication") this.#handleAgentMessage(payload);
    else if (type === "turn_context") {
      this.#thread.workingDirectory = asText(payload.cwd) ?? this.#thread.workingDirectory;
      this.#emitActivity({ model: asText(payload.model) });
    } else if (type === "token_usage_record") {
      this.#emitActivity({ addedTokens: asNumber(asObject(payload.usage).total_tokens) });
    } else this.#reportIfAboutSubAgents(type);
  }

  get #turnKey(): string {
    return toTurnKey(this.#thread.id, this.#turnCount);
  }

  #handleSessionMeta(meta: JsonObject, hasOrdinal: boolean): void {
    if (this.#thread.agent === undefined) this.#thread.originId = asText(meta.id) ?? "";
    // A later record is that of the session from which this one was forked.
    if (this.#replayFilter) return;
    const { subagent } = asObject(meta.source);
    const spawn = asObject(subagent).thread_spawn;
    const id = asText(meta.id) ?? "";
    const caller = asText(asObject(spawn).parent_thread_id ?? meta.parent_thread_id);
    const workingDirectory = asText(meta.cwd);
    const hasItems = meta.history_mode === undefined ? hasOrdinal : meta.history_mode === "paginated";
    Object.assign(this.#thread, { id, agent: subagent ? id : undefined, workingDirectory, hasItems });
    this.#replayFilter = new ReplayFilter(meta);
    const parentSessionId = caller ?? asText(meta.forked_from_id);
    this.#emit({ kind: "start", sessionId: id, parentSessionId, workingDirectory });
    if (!HISTORY_MODES.includes(meta.history_mode)) {
      this.#emit({ kind: "unknown", subject: describeUnknown("history mode", meta.history_mode) });
    }
    if (!isObject(spawn)) return;
    this.#isSpawned = true;
    const role = asText(meta.agent_role ?? spawn.agent_role);
    this.#emit({ kind: "dispatch", key: id, agentId: id, role, caller, description: asText(spawn.agent_path) });
  }

  #handleResponseItem(item: JsonObject): void {
    const { type } = item;
    if (type === "function_call" || type === "custom_tool_call" || type === "local_shell_call") {
      const call = parseFunctionCall(item);
      this.#calls.handleCall(call);
      this.#spawns.handleCall(call);
    } else if (type === "function_call_output" || type === "custom_tool_call_output") {
      const [id, output] = [asText(item.call_id) ?? "", toOutputText(item.output)];
      this.#calls.handleOutput(id, output);
      this.#spawns.handleOutput(id, output);
    } else if (type === "agent_message") this.#handleAgentMessage(item);
    else if (type !== "message") this.#reportIfAboutSubAgents(type);
    else if (item.role === "user") {
      for (const block of asList(item.content)) this.#spawns.handleNotification(asText(asObject(block).text) ?? "");
    }
  }

  #handleEvent(event: JsonObject): void {
    const { type } = event;
    if (type === "item_completed") this.#handleItem(asObject(event.item), event.started_at_ms);
    else if (type === "task_started" || type === "turn_started") this.#startTurn(event.turn_id);
    else if (type === "task_complete" || type === "turn_complete") this.#completeTurn(event);
    else if (type === "turn_aborted" && this.#isSpawned)
      this.#emit({ kind: "end", key: this.#turnKey, cause: "stopped" });
    else if (type === "user_message") this.#handlePrompt(asText(event.message) ?? "");
    else if (type === "sub_agent_activity") this.#spawns.handleActivity(event.event_id, event);
    else if (type === "collab_waiting_end") this.#spawns.handleStatuses(event.statuses);
    else if (!this.#calls.tryHandleCompletion(type, event.call_id, event)) this.#reportIfAboutSubAgents(type);
  }

  #handleItem(item: JsonObject, startedAt: unknown): void {
    const { type, id } = item;
    if (type === "UserMessage") this.#handlePrompt(toMessageText(item.content));
    else if (type === "CollabAgentToolCall") this.#spawns.handleItem(item, startedAt);
    else if (type === "SubAgentActivity") this.#spawns.handleActivity(id, item);
    else if (!this.#calls.tryHandleCompletion(type, id, item, startedAt)) this.#reportIfAboutSubAgents(type);
  }

  /** A message from another agent is the answer of one that this thread spawned, or else may be this thread's task. */
  #handleAgentMessage({ author, content }: JsonObject): void {
    const text = toMessageText(content);
    if (!this.#spawns.tryHandleMessage(asText(author) ?? "", text)) this.#handlePrompt(text);
  }

  #startTurn(turnId: unknown): void {
    if (turnId !== undefined && turnId === this.#turnId) return;
    this.#turnId = turnId;
    this.#turnCount += 1;
    this.#hasPrompt = false;
    if (this.#isSpawned && this.#turnCount > 1) {
      this.#emit({ kind: "dispatch", key: this.#turnKey, resumedAgent: this.#thread.id });
    }
  }

  #completeTurn({ error, last_agent_message: message, duration_ms: milliseconds }: JsonObject): void {
    const text = asText(message);
    if (text && this.#thread.agent === undefined) this.#emit({ kind: "message", text });
    if (!this.#isSpawned) return;
    this.#emit({
      kind: "end",
      key: this.#turnKey,
      answer: text ?? "",
      seconds: toSeconds(milliseconds),
      awaitsDelivery: true,
      ...(error ? classifyFailure(asText(asObject(error).message) ?? "") : undefined),
    });
  }

  #handlePrompt(prompt: string): void {
    if (this.#hasPrompt || !this.#isSpawned) return;
    this.#hasPrompt = true;
    this.#emit({ kind: "dispatch", key: this.#turnKey, prompt });
  }

  #emitActivity(details: { model?: string | undefined; addedTokens?: number | undefined }): void {
    if (this.#isSpawned) this.#emit({ kind: "activity", agent: this.#thread.id, ...details });
  }

  #reportIfAboutSubAgents(type: unknown): void {
    if (typeof type !== "string" || !SUB_AGENT_TYPE.test(type) || REDUNDANT_TYPE.test(type)) return;
    this.#emit({ kind: "unknown", subject: describeUnknown("record type", type) });
  }
}

function toMessageText(content: unknown): string {
  const blocks = asList(content).map(asObject);
  return asText(content) ?? joinTextBlocks(blocks.map((block) => ({ text: block.text ?? block.encrypted_content })));
}
