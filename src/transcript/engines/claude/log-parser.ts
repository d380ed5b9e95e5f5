import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText, isObject } from "../../../base/json.ts";
import type { Emit, LogFormat } from "../../events.ts";
import { classifyFailure } from "../../events.ts";
import { normalizeToolCall } from "../../tool-action.ts";
import { getResultStatus } from "./agent-ends.ts";
import { MessageTracker } from "./agent-messages.ts";
import { AgentTracker } from "./agents.ts";
import { CommandTracker } from "./commands.ts";
import { formatIdentifier, getContentText, selectBlocks } from "./content.ts";
import { CLAUDE } from "./engine.ts";
import { isUserPrompt, parseAgentMessages, parseNotifications } from "./messages.ts";
import { SessionTracker } from "./session.ts";
import type { Call, Result, TaskEnd } from "./tool-call.ts";
import { WorkflowTracker } from "./workflows.ts";

const FILE_TOOLS: readonly unknown[] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
const DISPATCH_TOOLS: readonly unknown[] = ["Agent", "Task"];
const OUTPUT_TOOLS: readonly unknown[] = ["TaskOutput", "BashOutput"];

const RECORD_TYPES = "system|assistant|user|result|summary|queue-operation|file-history-snapshot";
const IGNORED_LINES = [
  String.raw`\{"type":"(?:stream_event|tool_progress|file-history-snapshot)"`,
  String.raw`\{"type":"system","subtype":"task_progress"(?!.*"workflow_progress")`,
  String.raw`\{"type":"system","subtype":"background_tasks_changed"(?!.*"waiting_task_ids")`,
  String.raw`\{"parentUuid":[^{]*(?:"data":\{"type":"(?:hook|bash|mcp)_progress"|"attachment":\{"type":"(?!queued_command))`,
];

/** Claude Code's `stream-json` output, and the files of its project directory. */
export const CLAUDE_LOG: LogFormat = {
  engineId: "claude",
  engineName: "Claude Code",
  recordStart: new RegExp(
    String.raw`\{\s*"(?:type":\s*"(?:${RECORD_TYPES})"|(?:duration_api_ms|parentUuid|subtype|is_error)")`,
  ),
  sessionStart: /^\{"type":"system","subtype":"init"/,
  ignoredLine: new RegExp(`^(?:${IGNORED_LINES.join("|")})`),
  matchesRecord: ({ type, subtype, message }) =>
    (type === "system" && subtype === "init") || ((type === "assistant" || type === "user") && isObject(message)),
  createParser(emit) {
    const parser = new ClaudeParser(emit);
    return (record) => parser.consume(record);
  },
};

/** Splits records into calls, results, task events and messages, and passes each to the trackers. */
class ClaudeParser {
  readonly #emit: Emit;
  readonly #session: SessionTracker;
  readonly #agents: AgentTracker;
  readonly #commands: CommandTracker;
  readonly #messages: MessageTracker;
  readonly #workflows: WorkflowTracker;
  readonly #calls = new Map<unknown, Call>();
  readonly #lastTexts = new Map<string, { id: unknown; text: string }>();

  constructor(emit: Emit) {
    this.#session = new SessionTracker(emit);
    this.#emit = emit;
    this.#agents = new AgentTracker(this.#emit);
    this.#commands = new CommandTracker(this.#emit);
    this.#messages = new MessageTracker(this.#emit);
    this.#workflows = new WorkflowTracker(this.#emit);
  }

  consume(record: JsonObject): void {
    const { type } = record;
    this.#session.handleRecord(record);
    if (type === "assistant") this.#handleAssistantMessage(record, this.#findCaller(record));
    else if (type === "user") this.#handleUserMessage(record, this.#findCaller(record));
    else if (type === "progress") this.#handleProgress(record);
    else if (type === "queue-operation") this.#handleNotifications(asText(record.content) ?? "");
    else if (type === "attachment") this.#handleAttachment(record);
    else this.#handleSystemRecord(record);
  }

  #toKey(id: unknown): string {
    return this.#calls.get(id)?.key ?? this.#session.toKey(id);
  }

  #findCaller(record: JsonObject): string | undefined {
    const parent = record.parent_tool_use_id;
    if (typeof parent !== "string") return record.isSidechain === true ? (asText(record.agentId) ?? "") : undefined;
    const key = this.#toKey(parent);
    this.#agents.openForkedSkill(key, record.subagent_type);
    return key;
  }

  #handleSystemRecord(record: JsonObject): void {
    const { subtype, task_id: task, tool_use_id: callId } = record;
    if (subtype === "task_started") this.#agents.handleTaskStart(this.#toKey(callId ?? task), record);
    else if (subtype === "task_progress") this.#workflows.handleProgress(record, this.#calls.get(callId));
    else if (subtype === "task_updated") this.#handleTaskEnd({ ...record, ...asObject(record.patch) });
    else if (subtype === "task_notification") this.#handleTaskEnd(record);
    else if (subtype === "background_tasks_changed") {
      for (const waitingTask of asList(record.waiting_task_ids)) this.#agents.handleWait(waitingTask);
    } else this.#handleUnknownRecord(record);
  }

  /** The engine adds kinds of record with most releases. One matters only if it may start or end an agent. */
  #handleUnknownRecord(record: JsonObject): void {
    const { type, subtype, task_id: task, status, subagent_type: role } = record;
    const agent = this.#agents.findAgent(task);
    const isOfKnownDispatch = DISPATCH_TOOLS.includes(
      this.#calls.get(record.tool_use_id ?? record.parent_tool_use_id)?.toolName,
    );
    const mayStartAgent =
      agent === undefined && !isOfKnownDispatch && role !== undefined && subtype !== "init" && type !== "tool_progress";
    if (!mayStartAgent && (agent === undefined || status === undefined)) return;
    this.#emit({
      kind: "unknown",
      agent,
      subject: `a record of the unknown type ${formatIdentifier(subtype ?? type)}`,
    });
  }

  /** Without its `subagents` directory, a project file has a foreground agent's calls only in progress records. */
  #handleProgress({ data, parentToolUseID: parent }: JsonObject): void {
    const { type, message } = asObject(data);
    if (type !== "agent_progress" && type !== "skill_progress") return;
    const [record, agent] = [asObject(message), this.#findCaller({ parent_tool_use_id: parent })];
    if (record.type === "user") this.#handleUserMessage(record, agent);
    else this.#handleToolUses(record, agent);
  }

  #handleAssistantMessage(record: JsonObject, agent: string | undefined): void {
    if (agent === undefined) this.#handleOrchestratorText(record);
    else this.#handleAgentText(record, agent);
    this.#handleToolUses(record, agent);
  }

  /** A synthetic message is the engine's own, such as an API error. */
  #handleOrchestratorText({ message }: JsonObject): void {
    const { content, model } = asObject(message);
    const text = getContentText(content);
    if (text !== "" && model !== "<synthetic>") this.#emit({ kind: "message", text });
  }

  /** Each block of a message is a record of its own. */
  #handleAgentText(record: JsonObject, agent: string): void {
    const { id, content, model } = asObject(record.message);
    const [last, text] = [this.#lastTexts.get(agent), getContentText(content)];
    const message = text && id && last?.id === id ? `${last.text}\n${text}` : text || undefined;
    if (message) this.#lastTexts.set(agent, { id, text: message });
    const isError = record.isApiErrorMessage === true || record.is_api_error_message === true || Boolean(record.error);
    const failure = isError ? classifyFailure(`${text} ${asText(record.error) ?? ""}`) : undefined;
    this.#emit({
      kind: "activity",
      agent,
      message,
      failure,
      model: model === "<synthetic>" ? undefined : asText(model),
    });
  }

  #handleToolUses({ message, uuid, cwd }: JsonObject, caller: string | undefined): void {
    for (const { id, name, input: rawInput } of selectBlocks(asObject(message).content, "tool_use")) {
      const [key, input, toolName] = [this.#session.toKey(id), asObject(rawInput), asText(name) ?? ""];
      const call = { key, toolName, caller, isBackground: input.run_in_background === true };
      this.#calls.set(id, call);
      const scriptText = CLAUDE.shellTools.includes(toolName) ? asText(input.command) : undefined;
      const editedPaths = FILE_TOOLS.includes(toolName) ? [asText(input.file_path ?? input.notebook_path) ?? ""] : [];
      const action = normalizeToolCall({ toolName, input, scriptText, editedPaths });
      const globalId = typeof uuid === "string" ? `${uuid} ${asText(id)}` : undefined;
      this.#emit({ kind: "call", key, caller, action, globalId, workingDirectory: asText(cwd) });
      this.#agents.handleCall(call, input);
      this.#messages.handleCall(call, input);
      if (toolName === "Workflow") this.#workflows.handleCall(call);
    }
  }

  #handleUserMessage(record: JsonObject, agent: string | undefined): void {
    const { content } = asObject(record.message);
    // The engine sends a synthetic message to an agent whose turn had no text.
    if (agent !== undefined && record.isSynthetic === true) this.#emit({ kind: "activity", agent, message: "" });
    if (agent === undefined && isUserPrompt(record)) this.#agents.handleUserPrompt();
    this.#handleIncomingText(getContentText(content), agent);
    const blocks = selectBlocks(content, "tool_result");
    // `tool_use_result` is ambiguous in a record that holds the results of several calls.
    const details = asObject(blocks.length === 1 ? (record.tool_use_result ?? record.toolUseResult) : undefined);
    blocks.forEach((block, index) => {
      const meta = asObject(asList(record.tool_result_meta)[index]);
      const result = { text: getContentText(block.content), isError: block.is_error === true, details, meta };
      this.#handleResult(block.tool_use_id, result);
    });
  }

  #handleResult(callId: unknown, result: Result): void {
    const { details } = result;
    const isAgentResult = details.agentId !== undefined || details.status === "teammate_spawned";
    const call = this.#calls.get(callId) ?? {
      key: this.#toKey(callId),
      toolName: "",
      caller: undefined,
      isBackground: false,
    };
    this.#commands.handleResult(call, result);
    this.#messages.handleResult(call, result);
    if (call.toolName === "Workflow") this.#workflows.handleResult(call, result);
    else if (OUTPUT_TOOLS.includes(call.toolName)) this.#handleTaskOutput(details);
    else if (this.#agents.handleResult(call, this.#session.requireStatus(result))) {
      if (getResultStatus(call, result) === "teammate_spawned") this.#messages.addTeammate(call.key, result);
    } else if (isAgentResult && call.toolName !== "SendMessage") {
      this.#emit({ kind: "unknown", subject: "the result of an agent whose dispatch is not in the log" });
    }
  }

  #handleTaskOutput({ task, shellId, status, exitCode, stdout }: JsonObject): void {
    this.#handleTaskEnd(isObject(task) ? task : { task_id: shellId, status, exitCode, output: stdout });
  }

  #handleAttachment(record: JsonObject): void {
    const { type, prompt } = asObject(record.attachment);
    if (type === "queued_command") this.#handleIncomingText(getContentText(prompt), this.#findCaller(record));
  }

  #handleIncomingText(text: string, recipient: string | undefined): void {
    this.#handleNotifications(text);
    if (recipient !== undefined) return;
    for (const message of parseAgentMessages(text)) this.#messages.handleMessage(message);
  }

  /** A project file has no system records: the end of a background task is a message to the orchestrator. */
  #handleNotifications(text: string): void {
    for (const notification of parseNotifications(text)) {
      // A stream reports the same end in a system record, which has the engine's own run id.
      this.#handleTaskEnd(this.#session.isStream ? { ...notification, run_id: undefined } : notification);
    }
  }

  #handleTaskEnd(end: TaskEnd): void {
    const call = this.#calls.get(end.tool_use_id);
    const isHandled = this.#commands.handleTaskEnd(end, call) || this.#workflows.handleTaskEnd(end, call);
    if (!isHandled) this.#agents.handleTaskEnd(end, call);
  }
}
