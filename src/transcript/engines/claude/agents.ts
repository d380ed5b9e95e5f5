import { getOrCreate } from "../../../base/collections.ts";
import type { JsonObject } from "../../../base/json.ts";
import { asText } from "../../../base/json.ts";
import type { DispatchEvent, Emit } from "../../events.ts";
import { classifyFailure } from "../../events.ts";
import { getResultStatus, readResultEnd, readTaskEnd } from "./agent-ends.ts";
import { formatIdentifier } from "./content.ts";
import type { Call, Result, TaskEnd } from "./tool-call.ts";

const STOP_TOOLS: readonly unknown[] = ["TaskStop", "KillShell"];
const LAUNCH_STATUSES: readonly unknown[] = ["async_launched", "remote_launched", "teammate_spawned"];
const ANSWER_STATUSES: readonly unknown[] = ["completed", "forked"];
const RUNNING_STATUSES: readonly unknown[] = [undefined, "pending", "running", "paused"];
const END_STATUSES: readonly unknown[] = ["completed", "failed", "stopped", "killed"];

interface AgentTurn {
  readonly description: string | undefined;
  /** The ids of its runs, in order. A background agent runs again each time that one of its commands ends. */
  readonly runIds: Set<unknown>;
  /** The run whose end is the turn's end. It is `undefined` while the agent waits. */
  currentRunId?: unknown;
}

/** Follows the dispatches of sub-agents, from their calls to their ends. */
export class AgentTracker {
  readonly #emit: Emit;
  readonly #turns = new Map<string, AgentTurn>();
  /** A skill becomes a dispatch if it turns out to fork. */
  readonly #skills = new Map<string, DispatchEvent>();
  /** The pending calls of other tools that have a dispatch's input. */
  readonly #unknownDispatchKeys = new Set<string>();
  /** The key of each agent's latest turn. */
  readonly #keysByTask = new Map<unknown, string>();
  /** A quick background agent can end before its launch is acknowledged. */
  readonly #earlyEnds = new Map<unknown, TaskEnd>();
  /** The dispatches since the user's last prompt. */
  readonly #recentKeys = new Set<string>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  findAgent(task: unknown): string | undefined {
    return this.#keysByTask.get(task);
  }

  handleCall({ key, toolName, caller }: Call, input: JsonObject): void {
    if (toolName === "Skill") {
      const [description, prompt] = [`/${asText(input.skill) ?? ""}`, asText(input.args)];
      this.#skills.set(key, { kind: "dispatch", key, caller, description, prompt, isGeneralPurpose: true });
    } else if (toolName === "Task" || toolName === "Agent") {
      const description = [input.description, input.name].flatMap((text) => asText(text) ?? []).join(" ");
      const [role, prompt] = [asText(input.subagent_type) || undefined, asText(input.prompt)];
      this.#openDispatch({ kind: "dispatch", key, caller, role, description, prompt });
    } else if (input.subagent_type && input.prompt && !toolName.startsWith("mcp__")) {
      this.#unknownDispatchKeys.add(key);
    }
  }

  openForkedSkill(key: string, role: unknown): void {
    const skill = this.#skills.get(key);
    if (skill && this.#skills.delete(key)) this.#openDispatch({ ...skill, role: asText(role) });
  }

  handleTaskStart(key: string, record: JsonObject): void {
    if (record.subagent_type === undefined && record.task_type !== "local_agent") return;
    this.openForkedSkill(key, record.subagent_type);
    const [role, prompt, caller] = [record.subagent_type, record.prompt, record.parent_task_id].map(asText);
    const description = this.#turns.has(key) ? undefined : asText(record.description);
    this.#linkAgentId(key, record.task_id, { role, prompt, caller, description });
    this.#enterRun(key, record.run_id);
  }

  /** The agent's last message was not its answer: it waits for a command, and runs again when that ends. */
  handleWait(task: unknown): void {
    const key = this.#keysByTask.get(task);
    const turn = this.#turns.get(key ?? "");
    if (key === undefined || turn?.currentRunId === undefined) return;
    turn.currentRunId = undefined;
    this.#emit({ kind: "wake", key });
  }

  /** A user who interrupts a call, or exits and resumes the session, ends its agents, and no record says so. */
  handleUserPrompt(): void {
    for (const key of this.#recentKeys) this.#emit({ kind: "pause", key });
    this.#recentKeys.clear();
  }

  /** Returns whether `call` is a dispatch. */
  handleResult(call: Call, result: Result): boolean {
    const { status, resumedAgentId } = result.details;
    if (this.#unknownDispatchKeys.delete(call.key) && !result.isError && !this.#turns.has(call.key)) {
      this.#emit({ kind: "unknown", subject: `a dispatch by the unknown tool ${formatIdentifier(call.toolName)}` });
    }
    // Some versions send no notification for an agent that the orchestrator stopped.
    const stoppedKey = STOP_TOOLS.includes(call.toolName) && !result.isError && this.findAgent(result.details.task_id);
    if (stoppedKey) this.#emit({ kind: "end", key: stoppedKey, cause: "stopped" });
    if (status === "forked") this.openForkedSkill(call.key, undefined);
    if (resumedAgentId) this.#linkAgentId(call.key, resumedAgentId);
    else if (this.#turns.has(call.key)) this.#handleDispatchResult(call, result);
    return this.#turns.has(call.key);
  }

  #handleDispatchResult(call: Call, result: Result): void {
    const { key } = call;
    const { text, isError, details } = result;
    const status = getResultStatus(call, result);
    const isLaunch = LAUNCH_STATUSES.includes(status) || details.background === true;
    const task = details.agentId ?? details.taskId ?? (isLaunch ? /^agentId: (\w+)/m.exec(text)?.[1] : undefined);
    this.#linkAgentId(key, task, { model: asText(details.resolvedModel) });
    const earlyEnd = isLaunch ? this.#earlyEnds.get(task) : undefined;
    if (isError) this.#emit({ kind: "end", key, ...classifyFailure(text) });
    else if (earlyEnd) this.handleTaskEnd(earlyEnd, undefined);
    else if (isLaunch) return;
    else if (ANSWER_STATUSES.includes(status)) this.#emit({ kind: "end", key, ...readResultEnd(result) });
    else if (END_STATUSES.includes(status))
      this.#emit({ kind: "end", key, ...readTaskEnd({ status, error: text }, "") });
    else this.#reportUnknownStatus(key, status);
  }

  /** `call` is the call that `end` names, if the log has it. Some logs lose that id, so the task's id also matches. */
  handleTaskEnd(end: TaskEnd, call: Call | undefined): void {
    const { task_id: task, status } = end;
    if (RUNNING_STATUSES.includes(status)) return;
    const isResumption = call?.toolName === "SendMessage" && this.#keysByTask.has(task) && !this.#turns.has(call.key);
    if (isResumption) this.#linkAgentId(call.key, task);
    const key = call && this.#turns.has(call.key) ? call.key : this.#keysByTask.get(task);
    if (key === undefined) this.#earlyEnds.set(task, end);
    else if (!this.#enterRun(key, end.run_id)) return;
    else if (!END_STATUSES.includes(status)) this.#reportUnknownStatus(key, status);
    else this.#emit({ kind: "end", key, ...readTaskEnd(end, this.#turns.get(key)?.description) });
  }

  /** Wakes the turn if `runId` is new. Returns `false` if that run has been superseded. */
  #enterRun(key: string, runId: unknown): boolean {
    const turn = this.#turns.get(key);
    if (!turn || runId === undefined) return true;
    if (turn.runIds.has(runId)) return runId === turn.currentRunId;
    if (turn.runIds.size > 0) this.#emit({ kind: "wake", key });
    turn.runIds.add(runId);
    turn.currentRunId = runId;
    return true;
  }

  #openDispatch(event: DispatchEvent): void {
    getOrCreate(this.#turns, event.key, () => ({ description: event.description, runIds: new Set() }));
    this.#recentKeys.add(event.key);
    this.#emit(event);
  }

  /** An agent that is already known under another call has been resumed. */
  #linkAgentId(key: string, task: unknown, details: Partial<DispatchEvent> = {}): void {
    const agentId = asText(task);
    const previousKey = this.#turns.has(key) ? undefined : this.#keysByTask.get(agentId);
    const resumption = previousKey && {
      resumedAgent: previousKey,
      description: this.#turns.get(previousKey)?.description,
    };
    this.#openDispatch({ kind: "dispatch", key, agentId, ...details, ...resumption });
    if (agentId) this.#keysByTask.set(agentId, key);
  }

  #reportUnknownStatus(agent: string, status: unknown): void {
    this.#emit({ kind: "unknown", agent, subject: `the unknown agent status ${formatIdentifier(status)}` });
  }
}
