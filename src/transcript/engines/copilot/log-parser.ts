import type { JsonObject } from "../../../base/json.ts";
import { asObject, asText, isObject } from "../../../base/json.ts";
import type { Emit, LogFormat } from "../../events.ts";
import { normalizeToolCall } from "../../tool-action.ts";
import { listPatchPaths } from "../patch-paths.ts";
import { describeUnknown } from "../unknown-values.ts";
import { AgentTracker } from "./agent-tracker.ts";
import { ShellTracker } from "./shell-tracker.ts";

const FILE_TOOLS = ["create", "edit", "str_replace", "insert", "str_replace_editor", "apply_patch"];
const LOG_VERSION = 1;

/** Copilot CLI's `events.jsonl`. */
export const COPILOT_LOG: LogFormat = {
  engineId: "copilot",
  engineName: "Copilot CLI",
  recordStart: /\{\s*"type":\s*"(?:session|tool|subagent|assistant|user)\.\w+"/,
  ignoredLine: /^\{"type":"(?:assistant\.(?:turn_|reasoning)|system\.message|hook\.|session\.(?:model_change|info))/,
  matchesRecord: ({ type, data }) => /^(?:session|tool|subagent)\./.test(asText(type) ?? "") && isObject(data),
  createParser(emit) {
    const parser = new CopilotParser(emit);
    return (record) => parser.consume(record, asObject(record.data));
  },
};

class CopilotParser {
  readonly #emit: Emit;
  readonly #agents: AgentTracker;
  readonly #shells: ShellTracker;
  #session = "";

  constructor(emit: Emit) {
    this.#emit = emit;
    this.#agents = new AgentTracker(emit, (callId) => this.#toKey(callId));
    this.#shells = new ShellTracker(emit);
  }

  consume({ type, agentId }: JsonObject, data: JsonObject): void {
    if (type === "session.start" || type === "session.resume") this.#handleStart(data);
    else if (type === "session.shutdown") this.#emit({ kind: "close" });
    else if (type === "tool.execution_start") this.#handleToolStart(data, this.#agents.findCaller(agentId, data));
    else if (type === "tool.execution_complete") this.#handleToolEnd(data);
    else if (type === "system.notification") {
      this.#shells.handleNotification(asObject(data.kind), this.#agents.findCaller(agentId, data));
    } else if (type === "assistant.message" && this.#agents.findCaller(agentId, data) === undefined) {
      const text = asText(data.content);
      if (text) this.#emit({ kind: "message", text });
    } else this.#agents.handleRecord(asText(type) ?? "", agentId, data);
  }

  #toKey(callId: unknown): string {
    return `${this.#session} ${asText(callId)}`;
  }

  #handleStart({ sessionId, context, version = LOG_VERSION }: JsonObject): void {
    this.#session = asText(sessionId) ?? this.#session;
    const workingDirectory = asText(asObject(context).cwd);
    this.#emit({ kind: "start", sessionId: this.#session || undefined, workingDirectory, expectsClose: true });
    if (version !== LOG_VERSION) this.#emit({ kind: "unknown", subject: describeUnknown("log version", version) });
  }

  #handleToolStart(data: JsonObject, caller: string | undefined): void {
    // gh-aw's SDK driver prints the arguments as `input`.
    const rawInput = data.arguments ?? data.input;
    const [key, input, toolName] = [this.#toKey(data.toolCallId), asObject(rawInput), getToolName(data)];
    if (toolName === "report_intent") return;
    const scriptText = toolName === "bash" || toolName === "powershell" ? asText(input.command) : undefined;
    const editedPaths = FILE_TOOLS.includes(toolName) && input.command !== "view" ? listEditedPaths(rawInput) : [];
    this.#emit({ kind: "call", key, caller, action: normalizeToolCall({ toolName, input, scriptText, editedPaths }) });
    this.#shells.handleCall(key, toolName, input, caller);
    this.#agents.handleCall(data.toolCallId, toolName, input, caller);
  }

  #handleToolEnd(data: JsonObject): void {
    const key = this.#toKey(data.toolCallId);
    const { code, message } = asObject(data.error);
    const output = asText(asObject(data.result).content ?? message);
    if (data.success === false) {
      this.#emit({
        kind: "result",
        key,
        outcome: code === "denied" || code === "rejected" ? "denied" : "failed",
        output,
      });
    } else if (!this.#shells.tryHandleResult(key, output ?? "", asObject(data.shellExecution))) {
      this.#emit({ kind: "result", key, outcome: "succeeded", output });
    }
    this.#agents.handleResult(data);
  }
}

function getToolName({ toolName, mcpServerName, mcpToolName }: JsonObject): string {
  const [name, server] = [asText(toolName) ?? "", asText(mcpServerName)];
  if (!server) return name;
  const unprefixedName = name.startsWith(`${server}-`) ? name.slice(server.length + 1) : name;
  return `mcp__${server}__${asText(mcpToolName) ?? unprefixedName}`;
}

function listEditedPaths(input: unknown): string[] {
  const { path, input: patch = input } = asObject(input);
  return typeof path === "string" ? [path] : listPatchPaths(asText(patch) ?? "");
}
