import { getOrCreate } from "../../../base/collections.ts";
import type { JsonObject } from "../../../base/json.ts";
import { asNumber, asText } from "../../../base/json.ts";
import type { Emit } from "../../events.ts";
import { classifyFailure, toSeconds } from "../../events.ts";
import { formatIdentifier, selectBlocks } from "./content.ts";
import { findEngineError } from "./engine-errors.ts";
import type { Call, Result, TaskEnd } from "./tool-call.ts";

const RUNNING_STATES: readonly unknown[] = ["queued", "start", "progress", "pending", "running"];
const FAILED_STATES: readonly unknown[] = ["error", "failed", "killed", "stopped", "skipped"];
const TRUNCATED_PREVIEW = /(?:…|\.\.\.)$/;

interface WorkflowState {
  readonly call: Call;
  /** The latest `state` of each agent, by the key of its dispatch. */
  readonly agentStates: Map<string, unknown>;
}

/** Follows `Workflow` calls. The answers of a workflow's agents reach the orchestrator when the workflow completes. */
export class WorkflowTracker {
  readonly #emit: Emit;
  readonly #workflows = new Map<string, WorkflowState>();
  readonly #workflowsByTask = new Map<unknown, WorkflowState>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  handleCall({ key }: Call): void {
    this.#emit({ kind: "workflow", key, status: "running" });
  }

  handleResult(call: Call, { text, isError, details }: Result): void {
    const workflow = this.#findWorkflow(details.taskId ?? /Task ID: (\w+)/.exec(text)?.[1], call);
    const isLaunch = details.status === "async_launched" || details.status === "remote_launched";
    if (workflow && !isLaunch) this.#endWorkflow(workflow, isError ? "failed" : (details.status ?? "running"));
  }

  handleProgress({ task_id: task, workflow_progress: entries }: JsonObject, call: Call | undefined): void {
    const workflow = this.#findWorkflow(task, call);
    if (!workflow) return;
    for (const entry of selectBlocks(entries, "workflow_agent")) this.#handleAgent(workflow, entry);
  }

  /** Returns whether `end` is that of a workflow. */
  handleTaskEnd(end: TaskEnd, call: Call | undefined): boolean {
    const workflow = this.#findWorkflow(end.task_id, call);
    if (workflow) this.#endWorkflow(workflow, end.status);
    return workflow !== undefined;
  }

  #findWorkflow(task: unknown, call: Call | undefined): WorkflowState | undefined {
    if (call?.toolName !== "Workflow") return this.#workflowsByTask.get(task);
    const workflow = getOrCreate(this.#workflows, call.key, () => ({ call, agentStates: new Map() }));
    if (task) this.#workflowsByTask.set(task, workflow);
    return workflow;
  }

  #endWorkflow({ call: { key }, agentStates }: WorkflowState, status: unknown): void {
    if (RUNNING_STATES.includes(status) || status === "paused") return;
    if (FAILED_STATES.includes(status)) {
      this.#emit({ kind: "workflow", key, status: "failed" });
    } else if (status === "completed") {
      this.#emit({ kind: "workflow", key, status });
      for (const [agent, state] of agentStates) if (state === "done") this.#emit({ kind: "delivery", agent });
    } else {
      this.#emit({ kind: "unknown", subject: `the unknown workflow status ${formatIdentifier(status)}` });
    }
  }

  /** Each progress record repeats the entries of all agents, and a retry reuses its agent's index. */
  #handleAgent({ call, agentStates }: WorkflowState, entry: JsonObject): void {
    const { state } = entry;
    const key = `${call.key} ${asNumber(entry.index) ?? asText(entry.agentId)}`;
    if (agentStates.has(key) && agentStates.get(key) === state) return;
    agentStates.set(key, state);
    const [role, description, prompt] = [entry.agentType, entry.label, entry.promptPreview].map(asText);
    const [agentId, model] = [entry.agentId, entry.model].map(asText);
    this.#emit({ kind: "workflow", key: call.key, hasAgentRecords: true });
    this.#emit({ kind: "dispatch", key, caller: call.caller, role, description, prompt, agentId, model });
    this.#emit({ kind: "wake", key });
    if (state === "done") this.#endAgent(key, entry);
    else if (FAILED_STATES.includes(state))
      this.#emit({ kind: "end", key, ...classifyFailure(asText(entry.error) ?? "") });
    else if (!RUNNING_STATES.includes(state)) {
      this.#emit({ kind: "unknown", agent: key, subject: `the unknown agent state ${formatIdentifier(state)}` });
    }
  }

  #endAgent(key: string, { resultPreview, tokens, durationMs, toolCalls }: JsonObject): void {
    const preview = asText(resultPreview);
    this.#emit({
      kind: "end",
      key,
      awaitsDelivery: true,
      answer: TRUNCATED_PREVIEW.test(preview ?? "") ? undefined : preview,
      tokens: asNumber(tokens),
      seconds: toSeconds(durationMs),
      callCount: asNumber(toolCalls),
      ...findEngineError(preview),
    });
  }
}
