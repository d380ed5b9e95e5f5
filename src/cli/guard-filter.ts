// The guard runs before every shell command, so `start` exits without loading an entry if the call cannot post.
import { readFileSync } from "node:fs";
import { isPresetName } from "../policy/document.ts";
import { mayQueueItem, mayWrite } from "../transcript/write-operations/call-filter.ts";

/** These keys can replace the built-in write operations. Only the name of a preset has neither `.` nor `/`. */
const OWN_WRITE_OPERATIONS = /write-operations|\bextends["']?\s*:(?!\s*["']?[\w-]+["']?\s*(?:[,}#]|$))/m;

/** Whether the guard is certain to allow the call of `payload`. `policy` is the value of `--policy`. */
export function canSkipGuard(payload: Uint8Array, policy: string | undefined): boolean {
  try {
    const fields = JSON.parse(Buffer.from(payload).toString());
    const toolName: unknown = fields.tool_name ?? fields.toolName;
    if (typeof toolName !== "string") return false;
    const rawInput = fields.tool_input ?? fields.toolArgs ?? {};
    const input =
      typeof rawInput === "string" && rawInput.trimStart().startsWith("{") ? JSON.parse(rawInput) : rawInput;
    const scriptText = String(input.command ?? input.cmd ?? "");
    if (mayQueueItem(toolName, scriptText)) return false;
    return policy === undefined || !(mayWrite(toolName, scriptText) || mayListWriteOperations(policy));
  } catch {
    // The entry reports a malformed payload or an unreadable policy.
    return false;
  }
}

function mayListWriteOperations(policy: string): boolean {
  return !isPresetName(policy) && OWN_WRITE_OPERATIONS.test(readFileSync(policy, "utf8"));
}
