// The records in which Codex itself reports that a call ended: events up to 0.145, and items since.
import type { JsonObject } from "../../../base/json.ts";
import { asList, asNumber, asObject, asText } from "../../../base/json.ts";
import type { ResultEvent } from "../../events.ts";
import type { CallOutcome } from "../../model.ts";
import type { RawToolCall } from "../../tool-action.ts";
import { toMcpToolName, toOutputText } from "./thread.ts";

const SHELL = /(?:sh|powershell|cmd)(?:\.exe)?$/i;

export type CallResult = Omit<ResultEvent, "kind" | "key">;

export interface Completion {
  readonly call: RawToolCall;
  readonly directory?: string | undefined;
  readonly result: CallResult;
}

/** Returns `undefined` if `type` is not that of a call. */
export function parseCompletion(type: unknown, record: JsonObject): Completion | undefined {
  switch (type) {
    case "CommandExecution":
    case "exec_command_end": {
      const exitCode = asNumber(record.exit_code);
      return {
        call: { toolName: "exec_command", scriptText: toScriptText(record.command) },
        directory: toPath(asText(record.cwd)),
        result: { outcome: getOutcome(record, exitCode === 0), exitCode, output: asText(record.aggregated_output) },
      };
    }
    case "FileChange":
    case "patch_apply_end": {
      const editedPaths = Object.entries(asObject(record.changes)).flatMap(([path, change]) => [
        path,
        asText(asObject(change).move_path) ?? [],
      ]);
      return {
        call: { toolName: "apply_patch", editedPaths: editedPaths.flat() },
        result: { outcome: getOutcome(record, record.success !== false) },
      };
    }
    case "McpToolCall":
      return parseMcpCall(record, record, record.result);
    case "mcp_tool_call_end":
      return parseMcpCall(record, asObject(record.invocation), asObject(record.result).Ok);
    case "WebSearch":
    case "web_search_end":
      return { call: { toolName: "web_search" }, result: { outcome: "succeeded" } };
    case "ImageView":
      return { call: { toolName: "view_image", input: { path: record.path } }, result: { outcome: "succeeded" } };
    default:
      return undefined;
  }
}

/** `command` is a script, or the arguments of a process, which is usually a shell with a script. */
export function toScriptText(command: unknown): string | undefined {
  if (!Array.isArray(command)) return asText(command);
  const words = asList(command).map(String);
  const runsScript = /^(?:-\w*c|-Command|\/c)$/i.test(words.at(-2) ?? "") && SHELL.test(words[0] ?? "");
  return runsScript ? words.at(-1) : words.map(quoteWord).join(" ");
}

function quoteWord(word: string): string {
  return /^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

function parseMcpCall(record: JsonObject, invocation: JsonObject, response: unknown): Completion {
  const { isError, content } = asObject(response);
  return {
    call: { toolName: toMcpToolName(invocation.server, invocation.tool), input: asObject(invocation.arguments) },
    result: { outcome: getOutcome(record, Boolean(response) && isError !== true), output: toOutputText(content) },
  };
}

function getOutcome({ status = "completed" }: JsonObject, hasSucceeded: boolean): CallOutcome {
  if (status === "declined") return "denied";
  if (status === "completed") return hasSucceeded ? "succeeded" : "failed";
  return status === "failed" ? "failed" : "background";
}

function toPath(pathOrUrl: string | undefined): string | undefined {
  if (!pathOrUrl?.startsWith("file://")) return pathOrUrl;
  try {
    return decodeURIComponent(pathOrUrl.slice("file://".length));
  } catch {
    return undefined;
  }
}
