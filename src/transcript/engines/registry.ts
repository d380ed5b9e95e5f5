import type { JsonObject } from "../../base/json.ts";
import { CLAUDE } from "./claude/engine.ts";
import { CODEX } from "./codex/engine.ts";
import { COPILOT } from "./copilot/engine.ts";
import type { Engine, GuardedEngine, HookKeys } from "./engine.ts";
import { GEMINI } from "./gemini/engine.ts";

export const ENGINES: readonly Engine[] = [CLAUDE, COPILOT, CODEX, GEMINI];

/** The engines in which `arm` can install the guard. */
export const GUARDED_ENGINES: readonly GuardedEngine[] = [CLAUDE, COPILOT];

/** The last match wins, because Copilot CLI can also send Claude Code's keys. */
export function findPayloadEngine(payload: JsonObject): GuardedEngine | undefined {
  return GUARDED_ENGINES.findLast(({ hookProtocol }) => hookProtocol.matchesPayload(payload));
}

/** Returns a field of a hook payload, under any engine's key for it. */
export function getHookField(payload: JsonObject, field: keyof HookKeys): unknown {
  const values = ENGINES.map(({ hookKeys }) => hookKeys && payload[hookKeys[field]]);
  return values.find((value) => value !== undefined && value !== null);
}
