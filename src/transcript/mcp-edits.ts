import type { JsonObject } from "../base/json.ts";
import { isObject } from "../base/json.ts";

const MCP_TOOL = /^mcp_|[\w][-.]\w/;
const WRITE_VERB =
  /(?:^|[-_.])(?:write|edit|replace|insert|create|update|delete|remove|move|rename|append|patch|apply)(?:[-_]|$)/;
/** Such a tool names a file, but writes something about it. */
const OTHER_OBJECT = /comment|review|issue|directory|breakpoint/;
/** Matches the name of a server or of a tool that writes no file of the project. */
const OTHER_STORE = /memory|safe_?outputs/;
const PATH_KEY =
  /^(?:(?:(?:relative|absolute|file|target|source|destination|new|old)_)?(?:paths?|files?|filename|filepath)|path_in_project|source|destination)$/;

/** Returns the files that an MCP tool with a write verb in its name is given. One with a `repo` writes to a server. */
export function listMcpEditedPaths(toolName: string, input: JsonObject | undefined): string[] {
  if (!input || !MCP_TOOL.test(toolName) || "repo" in input) return [];
  const name = toSnakeCase(toolName);
  const nameWithoutServer = name.split("__").at(-1) ?? name;
  const writesFiles = WRITE_VERB.test(nameWithoutServer) && !OTHER_OBJECT.test(nameWithoutServer);
  if (!writesFiles || OTHER_STORE.test(name) || input.dryRun === true) return [];
  // A tool that edits several files takes a list of objects, each with a path.
  const objects = [input, ...Object.values(input).flat().filter(isObject)];
  const values = objects
    .flatMap(Object.entries)
    .flatMap(([key, value]) => (PATH_KEY.test(toSnakeCase(key)) ? value : []));
  return values.filter((value): value is string => typeof value === "string" && !/\n|:\/\//.test(value));
}

function toSnakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
}
