import type { JsonObject } from "../../../base/json.ts";
import { asList, asNumber, asObject, asText } from "../../../base/json.ts";
import type { Emit, EndEvent } from "../../events.ts";
import { classifyFailure, toSeconds } from "../../events.ts";
import type { FailureCause } from "../../model.ts";
import { describeUnknown } from "../unknown-values.ts";
import { classifyEngineText, findBackgroundAgentId, parseAgentReport } from "./agent-results.ts";

const CAUSE_BY_FINISH_REASON: Readonly<Record<string, FailureCause>> = { length: "cut-off", content_filter: "error" };
const SETTINGS_RECORD = /^subagent\.(?:selected|deselected|configured)$/;

interface Agent {
  readonly firstKey: string;
  /** The key of its latest turn. */
  key: string;
  turnCount: number;
  caller?: string | undefined;
  /** Its caller gets the latest turn's answer only from `read_agent`. */
  isBackground: boolean;
  /** Its `task` call has returned. */
  hasReturned?: boolean;
  /** Its latest turn has ended. */
  hasEnded?: boolean;
  /** Its last message, if that called no tool. */
  finalText?: string | undefined;
  /** The failure that its last model request reports. */
  cause?: FailureCause | undefined;
}

/** Follows the sub-agents of a session, from their `task` calls to the delivery of their answers. */
export class AgentTracker {
  readonly #emit: Emit;
  readonly #toKey: (callId: unknown) => string;
  /** Each agent, by the id of its `task` call and by its agent ids. */
  readonly #agents = new Map<unknown, Agent>();
  /** The agent that each pending `read_agent` call reads. */
  readonly #pendingReads = new Map<unknown, Agent>();

  constructor(emit: Emit, toKey: (callId: unknown) => string) {
    this.#emit = emit;
    this.#toKey = toKey;
  }

  /** Returns `undefined` if the record is the orchestrator's. */
  findCaller(agentId: unknown, data: JsonObject): string | undefined {
    return this.#findAgent(agentId, data)?.firstKey ?? asText(agentId ?? data.parentToolCallId);
  }

  handleCall(callId: unknown, toolName: string, input: JsonObject, caller: string | undefined): void {
    if (toolName === "read_agent") {
      const agent = this.#agents.get(input.agent_id);
      const isReadByCaller = caller === undefined || caller === agent?.caller;
      if (agent && isReadByCaller) this.#pendingReads.set(callId, agent);
    } else if (toolName === "task") {
      const agent = Object.assign(this.#getOrCreateAgent(callId), {
        caller,
        isBackground: input.mode === "background",
      });
      const description = [input.description, input.name].flatMap((text) => asText(text) ?? []).join(" ");
      const [role, prompt] = [asText(input.agent_type), asText(input.prompt)];
      this.#emit({ kind: "dispatch", key: agent.firstKey, caller, role, description, prompt });
    }
  }

  handleResult({ toolCallId, success, result, error }: JsonObject): void {
    const readAgent = this.#pendingReads.get(toolCallId);
    this.#pendingReads.delete(toolCallId);
    if (readAgent && success !== false) this.#handleReport(readAgent, asObject(result));

    const agent = this.#agents.get(toolCallId);
    if (!agent || agent.firstKey !== this.#toKey(toolCallId)) return;
    agent.hasReturned = true;
    const text = asText(asObject(result).content);
    const isAnswer = !agent.isBackground && agent.finalText !== undefined;
    const backgroundId = isAnswer ? undefined : findBackgroundAgentId(text ?? "");
    if (backgroundId) {
      agent.isBackground = true;
      this.#agents.set(backgroundId, agent);
    }
    if (success === false) {
      // An empty answer fails the call, although the agent may have written its result to a file.
      const failure = agent.finalText !== "" && classifyFailure(asText(asObject(error).message) ?? "");
      this.#endTurn(agent, { summary: text, ...failure });
    } else if (agent.isBackground) return;
    else if (success === true) this.#endTurn(agent, toSummary(agent, text));
    else this.#emit({ kind: "unknown", subject: "a result of task without a status", agent: agent.firstKey });
  }

  handleRecord(type: string, agentId: unknown, data: JsonObject): void {
    const agent = this.#findAgent(agentId, data);
    if (type === "subagent.started") this.#handleStart(data, agentId);
    else if (type === "subagent.completed" || type === "subagent.failed") this.#handleEnd(data, type);
    else if (type.startsWith("subagent.") && !SETTINGS_RECORD.test(type)) {
      const subject = describeUnknown("record type", type);
      this.#emit({ kind: "unknown", subject, agent: (agent ?? this.#agents.get(data.toolCallId))?.firstKey });
    } else if (agent) this.#handleOwnRecord(agent, type, data);
  }

  #findAgent(agentId: unknown, { parentToolCallId }: JsonObject): Agent | undefined {
    return this.#agents.get(agentId) ?? this.#agents.get(parentToolCallId);
  }

  #getOrCreateAgent(callId: unknown): Agent {
    const key = this.#toKey(callId);
    const known = this.#agents.get(callId);
    if (known?.firstKey === key) return known;
    const agent = { firstKey: key, key, turnCount: 1, isBackground: false };
    if (callId !== undefined) this.#agents.set(callId, agent);
    return agent;
  }

  #handleStart({ toolCallId, agentName, model, executionMode }: JsonObject, agentId: unknown): void {
    const agent = this.#getOrCreateAgent(toolCallId);
    agent.isBackground ||= executionMode === "background";
    if (agentId) this.#agents.set(agentId, agent);
    const [role, key] = [asText(agentName), agent.firstKey];
    this.#emit({ kind: "dispatch", key, role, agentId: asText(agentId), model: asText(model) });
  }

  #handleEnd(data: JsonObject, type: string): void {
    const agent = this.#getOrCreateAgent(data.toolCallId);
    this.#emit({ kind: "dispatch", key: agent.key, model: asText(data.model) });
    this.#endTurn(agent, {
      ...(data.cancelled === true && { cause: "stopped" }),
      ...(type === "subagent.failed" && classifyFailure(asText(data.error) ?? "")),
      tokens: asNumber(data.totalTokens),
      seconds: toSeconds(data.durationMs),
      callCount: asNumber(data.totalToolCalls),
    });
  }

  /** A follow-up has no start or end of its own: it runs from a message to the agent until the agent's final message. */
  #handleOwnRecord(agent: Agent, type: string, data: JsonObject): void {
    if (type === "session.usage_record") {
      agent.cause = CAUSE_BY_FINISH_REASON[String(asObject(data.usage).finishReason)];
    } else if (type === "assistant.message") {
      agent.finalText = asList(data.toolRequests).length > 0 ? undefined : (asText(data.content) ?? "");
      const [message, model] = [agent.finalText ?? "", asText(data.model)];
      this.#emit({ kind: "activity", agent: agent.firstKey, message, model });
      if (agent.turnCount > 1 && agent.finalText !== undefined) this.#endTurn(agent);
    } else if (type === "user.message" && (agent.finalText !== undefined || agent.hasEnded)) {
      this.#endTurn(agent);
      agent.turnCount += 1;
      agent.isBackground ||= agent.hasReturned === true;
      const key = `${agent.firstKey} ${agent.turnCount}`;
      Object.assign(agent, { key, hasEnded: false, finalText: undefined, cause: undefined });
      this.#emit({ kind: "dispatch", key, resumedAgent: agent.firstKey, prompt: asText(data.content) });
    } else if (type === "session.error")
      this.#endTurn(agent, { cause: "error", httpStatus: asNumber(data.statusCode) });
  }

  #handleReport(agent: Agent, result: JsonObject): void {
    const { status, answer } = parseAgentReport(result);
    if (status === "failed") this.#endTurn(agent, { cause: "error" });
    else if (status === "cancelled") this.#endTurn(agent, { cause: "stopped" });
    else if (status === "running") {
      // The report lists the turns that have ended, of which the latest is the previous one.
      const hasPreviousAnswer = answer !== undefined && agent.turnCount > 1 && !agent.hasEnded;
      if (hasPreviousAnswer) this.#emit({ kind: "delivery", agent: agent.firstKey });
    } else if (status === "idle" || status === "completed" || (status === undefined && agent.hasEnded)) {
      this.#endTurn(agent, toSummary(agent, answer));
      this.#emit({ kind: "delivery", agent: agent.firstKey, answer });
    } else this.#emit({ kind: "unknown", subject: describeUnknown("agent status", status), agent: agent.firstKey });
  }

  #endTurn(agent: Agent, details: Partial<EndEvent> = {}): void {
    agent.hasEnded = true;
    const { key, isBackground: awaitsDelivery, finalText } = agent;
    const failure = agent.cause ? { cause: agent.cause } : classifyEngineText(finalText ?? "");
    this.#emit({ kind: "end", key, awaitsDelivery, ...failure, ...details });
  }
}

/** `text` is what the caller received. It can be the engine's own text only if the agent's last message is not known. */
function toSummary({ finalText }: Agent, text: string | undefined): Partial<EndEvent> {
  return { summary: text, ...(finalText === undefined && classifyEngineText(text ?? "")) };
}
