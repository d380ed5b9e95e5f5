import type { JsonObject } from "../base/json.ts";
import { listMcpEditedPaths } from "./mcp-edits.ts";
import type { PostRequest } from "./posts.ts";
import { findScriptPostRequests, findToolPostRequests } from "./posts.ts";
import { ShellScript } from "./shell-script.ts";
import type { ToolUse } from "./tool-use.ts";
import { describeToolUse } from "./tool-use.ts";
import { findToolWrite } from "./write-operations/tool-writes.ts";
import type { WriteRequest } from "./write-operations/write-request.ts";

/** What a tool call does, in no engine's terms. */
export interface ToolAction extends ToolUse {
  readonly toolName: string;
  readonly script: ShellScript | undefined;
  /** The files that one of the engine's file tools, or an MCP tool, writes. */
  readonly editedPaths: readonly string[];
  readonly postRequests: readonly PostRequest[];
  /** What an MCP tool writes to GitHub directly. */
  readonly toolWrite?: WriteRequest | undefined;
}

/** A tool call as an engine's parser or a hook's payload gives it. */
export interface RawToolCall {
  readonly toolName: string;
  readonly input?: JsonObject | undefined;
  readonly scriptText?: string | undefined;
  readonly editedPaths?: readonly string[] | undefined;
}

/** Reduces a call to what rules can query. Its input, which can be most of a log, is kept only for a post. */
export function normalizeToolCall({ toolName, input, scriptText, editedPaths = [] }: RawToolCall): ToolAction {
  const script = scriptText === undefined ? undefined : new ShellScript(scriptText);
  const postRequests = script ? findScriptPostRequests(script) : findToolPostRequests(toolName, input);
  const paths = script || editedPaths.length > 0 ? editedPaths : listMcpEditedPaths(toolName, input);
  const toolWrite = script || postRequests.length > 0 ? undefined : findToolWrite(toolName, input);
  return { toolName, script, toolWrite, editedPaths: paths, postRequests, ...describeToolUse(toolName, input) };
}
