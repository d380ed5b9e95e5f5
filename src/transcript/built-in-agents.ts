import type { Dispatch } from "./model.ts";
import { normalizeRole } from "./roles.ts";

/** The agent types that the engines ship, apart from those that `Dispatch.isGeneralPurpose` marks. */
const BUILT_IN_ROLES: ReadonlySet<string> = new Set([
  // Claude Code
  ...["claude", "explore", "plan"],
  // Copilot CLI
  ...["code-review", "security-review", "research", "rubber-duck", "task"],
  // Codex
  ...["explorer", "worker"],
  // Gemini CLI
  ...["codebase-investigator"],
]);

/** Whether the engine defines the agent's type, so that only its prompt says what its job is. */
export function isBuiltInAgent({ isGeneralPurpose, role }: Dispatch): boolean {
  return isGeneralPurpose || BUILT_IN_ROLES.has(normalizeRole(role));
}
