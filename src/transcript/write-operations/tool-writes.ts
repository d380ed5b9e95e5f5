// Recognizes the MCP tool calls that write to GitHub.
import type { JsonObject } from "../../base/json.ts";
import { findWriteTool } from "./catalog.ts";
import type { WriteRequest } from "./write-request.ts";

/** The names of the matching safe outputs' fields, where they are not the tools' own names in snake case. */
const FIELD_NAMES: ReadonlyMap<string, string> = new Map([
  ["pull_number", "pull_request_number"],
  ["issue_number", "item_number"],
  ["head", "branch"],
]);
/** A push's input has the content of its files, which can be most of a log. */
const OMITTED_FIELD = /^(?:files|content|method|owner|repo)$/;

export function findToolWrite(toolName: string, input: JsonObject = {}): WriteRequest | undefined {
  const tool = findWriteTool(toolName);
  if (!tool || tool.isWrite?.(input) === false) return undefined;
  // The user chooses the server's name, and other servers have a `create_issue` or a `delete_file` too.
  const isGitHubServer = /github/i.test(toolName) || ("owner" in input && "repo" in input);
  return isGitHubServer ? { type: tool.type, fields: toItemFields(input), isRevisable: tool.isRevisable } : undefined;
}

function toItemFields(input: JsonObject): JsonObject {
  const entries = Object.entries(input).filter(([name]) => !OMITTED_FIELD.test(name));
  return Object.fromEntries(entries.map(([name, value]) => [toFieldName(name), value]));
}

function toFieldName(name: string): string {
  const snakeCaseName = name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return FIELD_NAMES.get(snakeCaseName) ?? snakeCaseName;
}
