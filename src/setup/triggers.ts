import type { JsonObject } from "../base/json.ts";
import { isObject } from "../base/json.ts";

/** Whether a lock file or a frontmatter has the trigger `workflow_call`. */
export function isReusableWorkflow({ on }: JsonObject): boolean {
  const triggers = isObject(on) ? Object.keys(on) : [on].flat();
  return triggers.includes("workflow_call");
}
