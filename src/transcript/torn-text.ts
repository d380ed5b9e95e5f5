// Finds the traces of dispatches and posts in text that does not parse. The patterns match keys and values with unescaped
// quotes, so a prompt or an output that quotes a dispatch has no trace.
import { deduplicate } from "../base/collections.ts";
import { normalizeRole } from "./roles.ts";

const ROLE_KEY = "subagent_type|agent_?[tT]ype|agent_?[nN]ame|agent_role";
const ROLE = new RegExp(String.raw`"(?:${ROLE_KEY})":\s?"([\p{L}\p{N}_:. -]{1,100})"`, "gu");
const DISPATCH_TRACE = new RegExp(
  [
    `"(?:${ROLE_KEY}|thread_spawn|workflow_progress)":`,
    String.raw`"(?:name|toolName|tool)":\s?"(?:Agent|Task|Workflow|task|spawn_agent|invoke_agent)"`,
    String.raw`"type":\s?"subagent\.`,
    String.raw`"task_type":\s?"local_agent"`,
  ].join("|"),
);

const POST_TOOL_TRACE =
  /"(?:name|toolName)":\s?"(?:mcp_{1,2})?safe_?outputs[-_.]|"(?:namespace|server)":\s?"(?:mcp__)?safe_?outputs/;
/** Codex escapes a call's arguments, so a backslash may precede the quote. */
const COMMAND_KEY = /"(?:command|cmd)\\?":/;
const POST_COMMAND = /\bsafeoutputs [a-z]/;

export function hasPostTrace(text: string): boolean {
  return POST_TOOL_TRACE.test(text) || (COMMAND_KEY.test(text) && POST_COMMAND.test(text));
}

export function hasDispatchTrace(text: string): boolean {
  return DISPATCH_TRACE.test(text);
}

/** Returns the normalized roles that left a trace in `text`. `undefined` stands for a dispatch whose role is not legible. */
export function listTracedRoles(text: string): (string | undefined)[] {
  if (!hasDispatchTrace(text)) return [];
  const roles = Array.from(text.matchAll(ROLE), ([, role = ""]) => normalizeRole(role));
  return roles.length > 0 ? deduplicate(roles) : [undefined];
}
