import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { getGuardedEngine, HOOK_TIMEOUT_SECONDS, quoteShellWord } from "../../gate/guard/hook-settings.ts";
import { isPresetName } from "../../policy/document.ts";
import { loadPolicy } from "../../policy/load.ts";
import { listHookToolPatterns } from "../../transcript/write-operations/call-filter.ts";

const DEFAULT_POLICY_PATH = ".github/dispatch-gate/policy.yml";

export interface LocalSettings {
  /** The JSON text. */
  readonly settings: string;
  readonly instructions: string;
}

/** Returns the settings that run the guard outside gh-aw. Without `policyName`, the policy need not exist yet. */
export async function createLocalSettings(engineId: string | undefined, policyName?: string): Promise<LocalSettings> {
  const { hookSettings } = getGuardedEngine(engineId, "--engine");
  // A hook runs in the agent's current directory, which can change.
  const path = policyName && isPresetName(policyName) ? policyName : resolve(policyName ?? DEFAULT_POLICY_PATH);
  const policy = policyName !== undefined || existsSync(path) ? await loadPolicy(path) : undefined;
  const namesOwnTools = policy?.writeOperations?.some(({ tool }) => tool !== undefined);
  const command = `dispatch-gate guard --policy ${/^[\w./-]+$/.test(path) ? path : quoteShellWord(path)}`;
  const settings = hookSettings.createSettings(
    command,
    HOOK_TIMEOUT_SECONDS,
    namesOwnTools ? [".*"] : listHookToolPatterns(),
  );

  const file = `~/${hookSettings.defaultHome}/${hookSettings.settingsFile}`;
  const policyStep = policy ? "" : ` Write the policy as ${path}: until then the guard denies every write operation.`;
  return {
    settings: `${JSON.stringify(settings, null, 2)}\n`,
    instructions: `Merge these hooks into ${file}, and put dispatch-gate on the PATH.${policyStep}`,
  };
}
