import { getOrCreate } from "../../../base/collections.ts";
import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText, isObject } from "../../../base/json.ts";
import type { Emit } from "../../events.ts";
import { describeUnknown } from "../unknown-values.ts";
import type { AgentStatus } from "./agent-status.ts";
import { parseAgentMessage, parseAgentStatus } from "./agent-status.ts";
import type { FunctionCall, Thread } from "./thread.ts";
import { parseObject, toCallKey, toOutputText, toTurnKey } from "./thread.ts";

const AGENT_TOOL = /^(?:spawn_agent|wait(?:_agent)?|close_agent|resume_agent|send_input|(?:followup|assign)_task)$/;
const FOLLOW_UP_TOOL = /^(?:send_input|(?:followup|assign)_task)$/;
const NOTIFICATION_START = "<subagent_notification>";

/** A sub-agent, as far as the thread that spawned it knows. */
interface SpawnedAgent {
  readonly firstKey: string;
  threadId: string | undefined;
  turnCount: number;
  isRunning: boolean;
  lastAnswer: string | undefined;
}

/**
 * Follows the agents that one thread spawns. Their own rollouts say more, but may be missing, and only this one shows
 * when an answer reached the thread.
 */
export class SpawnTracker {
  readonly #emit: Emit;
  readonly #thread: Thread;
  readonly #pendingCalls = new Map<string, FunctionCall>();
  readonly #agentsByCallId = new Map<unknown, SpawnedAgent>();
  /** By thread id, path and task name. */
  readonly #agentsByName = new Map<unknown, SpawnedAgent>();

  constructor(emit: Emit, thread: Thread) {
    this.#emit = emit;
    this.#thread = thread;
  }

  handleCall(call: FunctionCall): void {
    const { id, name, input } = call;
    if (!AGENT_TOOL.test(name) || input.cell_id !== undefined) return;
    this.#pendingCalls.set(id, call);
    if (name !== "spawn_agent") return;
    this.#emit({
      kind: "dispatch",
      key: this.#getOrCreateAgent(id).firstKey,
      caller: this.#thread.agent,
      role: asText(input.agent_type),
      description: asText(input.task_name),
      prompt: getPrompt(input),
    });
  }

  handleOutput(callId: string, output: string): void {
    const call = this.#pendingCalls.get(callId);
    if (!call) return;
    this.#pendingCalls.delete(callId);
    const { name, input } = call;
    const result = parseObject(output);
    const target = input.target ?? input.id;
    if (name === "spawn_agent") this.#handleSpawnResult(call, result, output);
    else if (FOLLOW_UP_TOOL.test(name)) {
      // A call that was refused returns its error as plain text.
      if (output === "" || output.startsWith("{")) this.#startFollowUp(target, input);
    } else if (name === "close_agent") this.#closeAgent(target, result.previous_status ?? result.status);
    else if (name === "resume_agent") return;
    else if (isObject(result.status)) this.handleStatuses(result.status);
    else if (output.startsWith("{") && result.timed_out === undefined) {
      this.#emit({ kind: "unknown", subject: `a result of ${name} in an unknown format` });
    }
  }

  /** A call that a script makes has an item, but no `function_call` record. */
  handleItem(item: JsonObject, startedAt: unknown): void {
    const { id, tool, prompt } = item;
    if (tool === "send_input" && this.#pendingCalls.has(String(id))) return;
    if (tool === "wait") this.handleStatuses(item.agents_states);
    for (const { thread_id: threadId, agent_role: role } of asList(item.receiver_agents).map(asObject)) {
      if (tool === "spawn_agent") this.#identifyAgent(id, threadId, { role, startedAt });
      else if (tool === "close_agent") this.#closeAgent(threadId, asObject(item.agents_states)[String(threadId)]);
      else if (tool === "send_input" && item.status === "completed") this.#startFollowUp(threadId, { message: prompt });
    }
  }

  handleActivity(callId: unknown, { kind, agent_thread_id: threadId, agent_path: path }: JsonObject): void {
    if (kind === "started") this.#addName(path, this.#identifyAgent(callId, threadId));
  }

  handleStatuses(statusesByName: unknown): void {
    for (const [name, status] of Object.entries(asObject(statusesByName))) {
      this.#applyStatus(name, parseAgentStatus(status));
    }
  }

  /** Codex gives the thread each notification as a user's message. `text` may be any such message. */
  handleNotification(text: string): void {
    if (!text.startsWith(NOTIFICATION_START)) return;
    const notification = parseObject(text.slice(NOTIFICATION_START.length, text.lastIndexOf("}") + 1));
    const name = asText(notification.agent_path ?? notification.agent_id);
    if (name === undefined) this.#emit({ kind: "unknown", subject: "a notification in an unknown format" });
    else this.#applyStatus(name, parseAgentStatus(notification.status));
  }

  /** Returns whether `author` is an agent that this thread spawned. */
  tryHandleMessage(author: string, text: string): boolean {
    if (!this.#agentsByName.has(author)) return false;
    if (text.startsWith(NOTIFICATION_START)) this.handleNotification(text);
    else this.#applyStatus(author, parseAgentMessage(text));
    return true;
  }

  #getOrCreateAgent(callId: unknown): SpawnedAgent {
    return getOrCreate(this.#agentsByCallId, callId, () => ({
      firstKey: toCallKey(this.#thread, callId),
      threadId: undefined,
      turnCount: 1,
      isRunning: true,
      lastAnswer: undefined,
    }));
  }

  #addName(name: unknown, agent: SpawnedAgent): void {
    if (typeof name === "string") this.#agentsByName.set(name, agent);
  }

  #identifyAgent(callId: unknown, threadId: unknown, item?: { role: unknown; startedAt: unknown }): SpawnedAgent {
    const agent = this.#getOrCreateAgent(callId);
    const agentId = asText(threadId) ?? agent.threadId;
    agent.threadId = agentId;
    this.#addName(agentId, agent);
    const [key, caller, role] = [agent.firstKey, this.#thread.agent, asText(item?.role)];
    this.#emit({ kind: "dispatch", key, alias: agentId, agentId, caller, role }, item?.startedAt);
    return agent;
  }

  #handleSpawnResult({ id, input }: FunctionCall, result: JsonObject, output: string): void {
    const agent = this.#identifyAgent(id, result.agent_id);
    if (agent.threadId !== undefined || result.task_name !== undefined) {
      for (const name of [result.task_name, input.task_name]) this.#addName(name, agent);
    } else if (output.startsWith("{")) {
      this.#emit({ kind: "unknown", subject: "a result of spawn_agent in an unknown format", agent: agent.firstKey });
    } else this.#emit({ kind: "end", key: agent.firstKey, cause: "error" });
  }

  /** Input to an agent that is still running joins its current turn, unless it interrupts that. */
  #startFollowUp(name: unknown, input: JsonObject): void {
    const agent = this.#agentsByName.get(name);
    if (!agent || (agent.isRunning && input.interrupt !== true)) return;
    agent.turnCount += 1;
    agent.isRunning = true;
    const [key, caller] = [getCurrentKey(agent), this.#thread.agent];
    this.#emit({ kind: "dispatch", key, resumedAgent: agent.firstKey, caller, prompt: getPrompt(input) });
  }

  /** Closing an agent returns its last status, and so its answer. */
  #closeAgent(name: unknown, previousStatus: unknown): void {
    if (typeof name !== "string" || previousStatus === undefined) return;
    const status = parseAgentStatus(previousStatus);
    this.#applyStatus(name, status.kind === "running" ? parseAgentStatus("shutdown") : status);
  }

  #applyStatus(name: string, status: AgentStatus): void {
    const agent = this.#agentsByName.get(name);
    if (status.kind === "running") return;
    if (status.kind === "unknown") {
      this.#emit({ kind: "unknown", subject: describeUnknown("agent status", status.name), agent: agent?.firstKey });
      return;
    }
    const answer = status.kind === "completed" ? status.answer : undefined;
    // Codex repeats the previous turn's answer until the next turn has started, so the same text does not end a turn.
    if (agent?.isRunning && (answer === undefined || answer !== agent.lastAnswer)) {
      Object.assign(agent, { isRunning: false, lastAnswer: answer });
      const failure = status.kind === "failed" ? status.failure : undefined;
      this.#emit({ kind: "end", key: getCurrentKey(agent), summary: answer, awaitsDelivery: true, ...failure });
    }
    if (answer !== undefined) this.#emit({ kind: "delivery", agent: agent?.firstKey ?? name, answer });
  }
}

function getCurrentKey({ firstKey, threadId, turnCount }: SpawnedAgent): string {
  return turnCount > 1 ? toTurnKey(threadId ?? firstKey, turnCount) : firstKey;
}

function getPrompt({ message, items }: JsonObject): string {
  return toOutputText(message ?? items);
}
