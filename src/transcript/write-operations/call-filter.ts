// The two filters that keep the guard from loading for most tool calls: the engine's matcher, and the start-up filter.
import { findWriteTool, mayRunWriteCommand, WRITE_TOOLS } from "./catalog.ts";

const SAFE_OUTPUTS = /safe_?outputs/;

/** Returns a regular expression for the name of each MCP tool that may post. */
export function listHookToolPatterns(): string[] {
  return ["mcp__safeoutputs__.*", `mcp__.*__(${WRITE_TOOLS.map(({ name }) => name).join("|")})`];
}

/** It is false only if the call is no safe output. `scriptText` is empty for an MCP tool. */
export function mayQueueItem(toolName: string, scriptText: string): boolean {
  return SAFE_OUTPUTS.test(toolName) || SAFE_OUTPUTS.test(scriptText);
}

/** It is false only if the call is none of the built-in write operations. `scriptText` is empty for an MCP tool. */
export function mayWrite(toolName: string, scriptText: string): boolean {
  return findWriteTool(toolName) !== undefined || mayRunWriteCommand(scriptText);
}
