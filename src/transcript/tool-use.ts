// What a call of an engine's tool or of an MCP tool reads or loads, and the names by which a policy knows it.
import type { JsonObject } from "../base/json.ts";
import { asText } from "../base/json.ts";

export interface ToolUse {
  /** The files that a file tool reads. `file-reads.ts` adds those of the shell. */
  readonly readPaths?: readonly string[];
  /** The skill that the call loads. */
  readonly skill?: string | undefined;
}

const READ_TOOL =
  /^(?:Read|NotebookRead|view)$|(?:^|[-_.])(?:read_(?:text_)?file|read_(?:many|multiple)_files|get_file_contents)$/;
const EDITOR_TOOL = /^str_replace_(?:editor|based_edit_tool)$/;
const SKILL_TOOL = /^(?:[Ss]kill|activate_skill)$/;
const PATH_KEYS = ["file_path", "absolute_path", "notebook_path", "path", "paths", "include"];
/** The providers' limit is 128. The limit here bounds the number of ways to split a name. */
const MAX_NAME_LENGTH = 256;

export function describeToolUse(toolName: string, input: JsonObject = {}): ToolUse {
  if (SKILL_TOOL.test(toolName)) return { skill: asText(input.skill ?? input.name ?? input.command) };
  const isRead = READ_TOOL.test(toolName) || (input.command === "view" && EDITOR_TOOL.test(toolName));
  if (!isRead) return {};
  const values = PATH_KEYS.filter((key) => key in input).flatMap((key) => input[key]);
  return { readPaths: values.filter((path) => typeof path === "string") };
}

/**
 * Returns `toolName`, and each `SERVER.TOOL` that it can stand for. Gemini CLI writes `mcp_SERVER_TOOL` and Copilot CLI
 * `SERVER-TOOL`, and both parts can contain the separator.
 */
export function listToolNames(toolName: string): string[] {
  const name = toolName.slice(0, MAX_NAME_LENGTH);
  const unprefixed = name.replace(/^mcp__?/, "");
  const singleSeparator = unprefixed === name ? /-/g : /_/g;
  const separators = unprefixed.matchAll(unprefixed.includes("__") ? /__/g : singleSeparator);
  const joinParts = ({ 0: separator, index }: RegExpExecArray): string =>
    `${unprefixed.slice(0, index)}.${unprefixed.slice(index + separator.length)}`;
  return [name, ...Array.from(separators, joinParts)];
}
