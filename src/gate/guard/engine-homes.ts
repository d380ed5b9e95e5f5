import { existsSync } from "node:fs";
import { join } from "node:path";
import { deduplicate } from "../../base/collections.ts";
import type { GuardedEngine } from "../../transcript/engines/engine.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Returns the engine's user-level directory for a process with `env`. */
export function getEngineHome({ hookSettings }: GuardedEngine, env: Environment): string {
  return env[hookSettings.homeVariable] || join(env.HOME ?? "", hookSettings.defaultHome);
}

/**
 * Returns each user-level directory that the engine may have in this job. On an ARC runner gh-aw moves `$HOME` below
 * `$RUNNER_TEMP`, and an earlier step cannot tell whether it will.
 */
export function listEngineHomes(engine: GuardedEngine, env: Environment): string[] {
  const ghAwDirectory = env.RUNNER_TEMP && join(env.RUNNER_TEMP, "gh-aw");
  const arcHomes = ghAwDirectory && existsSync(ghAwDirectory) ? [join(ghAwDirectory, "home")] : [];
  return deduplicate([getEngineHome(engine, env), ...arcHomes.map((home) => getEngineHome(engine, { HOME: home }))]);
}
