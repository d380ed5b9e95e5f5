// What the way in which gh-aw runs an engine prevents. `init` reads it from a workflow, and `doctor` from a lock file.
import { CLAUDE } from "../transcript/engines/claude/engine.ts";
import { COPILOT } from "../transcript/engines/copilot/engine.ts";
import { ENGINES } from "../transcript/engines/registry.ts";

export interface EngineRuntime {
  readonly engineId: string;
  /** `engine.bare` is set. It disables hooks and agent files only in Claude Code. */
  readonly isBare: boolean;
  readonly isInMicroVm: boolean;
}

export const MICRO_VM_RUNTIME = "cloud-hypervisor";

/** Returns why the engine will not run the hooks that `arm` installs, or `undefined` if it will. */
export function describeGuardObstacle(runtime: EngineRuntime): string | undefined {
  if (isBareClaude(runtime)) return "Claude Code runs no hooks with `bare: true`";
  return runtime.isInMicroVm ? "the engine has another home directory under Cloud Hypervisor" : undefined;
}

/** Returns why no option gets the engine's log to the gate, or `undefined` if one does. */
export function describeLogObstacle({ engineId, isInMicroVm }: EngineRuntime): string | undefined {
  const engine = ENGINES.find(({ id }) => id === engineId);
  if (!engine) return `the gate cannot read the log of ${engineId}`;
  // The guest shares /tmp/gh-aw with the host, but not its home directory.
  const logsInHome = engine === COPILOT || engine.externalLogDirectory !== undefined;
  return isInMicroVm && logsInHome ? `the log of ${engineId} stays inside the Cloud Hypervisor guest` : undefined;
}

/** Returns why the engine will not load a sub-agent's definition, and the remedy; or `undefined` if it will. */
export function describeLoadObstacle(runtime: EngineRuntime, { hasName }: { hasName: boolean }): string | undefined {
  if (isBareClaude(runtime)) return "Claude Code loads no agent file with `bare: true`. Remove that setting";
  if (runtime.engineId !== CLAUDE.id || hasName) return undefined;
  return "Claude Code loads no agent without `name:`, which only the newest gh-aw adds. Add it to the agent's frontmatter";
}

function isBareClaude({ engineId, isBare }: EngineRuntime): boolean {
  return isBare && engineId === CLAUDE.id;
}
