// Adds one job's hooks to an engine's user-level settings, and removes them again. Jobs can share a home.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { asList, asObject, asText, isObject } from "../../base/json.ts";
import type { GuardedEngine } from "../../transcript/engines/engine.ts";
import { GUARDED_ENGINES } from "../../transcript/engines/registry.ts";
import { listHookToolPatterns } from "../../transcript/write-operations/call-filter.ts";
import type { Environment } from "./engine-homes.ts";
import { listEngineHomes } from "./engine-homes.ts";
import { editSettingsFile } from "./settings-file.ts";

export const HOOK_TIMEOUT_SECONDS = 30;
/** The end of a command that `arm` wrote. A hook that the user wrote has other quoting. */
const INSTALLED_COMMAND = /' guard --armed '(.*)' \|\| true$/s;

export function getGuardedEngine(engineId: string | undefined, option: string): GuardedEngine {
  const engine = GUARDED_ENGINES.find(({ id }) => id === engineId);
  if (engine) return engine;
  throw new UserError(`${option} must be one of ${GUARDED_ENGINES.map(({ id }) => id).join(", ")}.`);
}

/** Returns the settings files that the engine may load in this job. */
export function listSettingsFiles(engine: GuardedEngine, env: Environment): string[] {
  return listEngineHomes(engine, env).map((home) => join(home, engine.hookSettings.settingsFile));
}

/** Replaces the hooks of an earlier `arm` into `armedDirectory`, which must exist. */
export function installHooks(
  engine: GuardedEngine,
  file: string,
  gateCommand: readonly string[],
  armedDirectory: string,
): void {
  // `|| true`, because an engine may treat a hook that fails to start as a denial.
  const command = `${gateCommand.map(quoteShellWord).join(" ")} guard --armed ${quoteShellWord(armedDirectory)} || true`;
  const toolPatterns = listHookToolPatterns();
  const { hooks: guardHooks, ...defaults } = engine.hookSettings.createSettings(
    command,
    HOOK_TIMEOUT_SECONDS,
    toolPatterns,
  );
  editSettingsFile(file, removeInstalledHooks, (current) => {
    const settings = removeObsoleteHooks(current, armedDirectory);
    const hooks = { ...asObject(settings.hooks) };
    for (const [event, entries] of Object.entries(guardHooks)) hooks[event] = [...asList(hooks[event]), ...entries];
    return { ...defaults, ...settings, hooks };
  });
}

export function removeHooks(file: string, armedDirectory: string): void {
  if (!existsSync(file)) return;
  editSettingsFile(file, removeInstalledHooks, (settings) => removeObsoleteHooks(settings, armedDirectory));
}

export function quoteShellWord(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A cancelled job never runs `check`. Its hooks are obsolete once the runner has deleted its armed directory. */
function removeObsoleteHooks(settings: JsonObject, armedDirectory: string): JsonObject {
  return removeInstalledHooks(settings, (directory) => directory === armedDirectory || !existsSync(directory));
}

/** Removes the hooks that `arm` wrote for the directories that `isSelected` accepts, and each container that this empties. */
function removeInstalledHooks(
  settings: JsonObject,
  isSelected: (directory: string) => boolean = () => true,
): JsonObject {
  const isSelectedHook = ({ command, bash }: JsonObject): boolean => {
    const quotedDirectory = INSTALLED_COMMAND.exec(asText(command ?? bash) ?? "")?.[1];
    return quotedDirectory !== undefined && isSelected(quotedDirectory.replaceAll("'\\''", "'"));
  };
  // An entry of an event's list is a hook, or a group with its own `hooks`.
  const filterEntries = (entries: readonly unknown[]): unknown[] =>
    entries.flatMap((entry) => {
      if (!isObject(entry)) return [entry];
      if (asList(entry.hooks).length === 0) return isSelectedHook(entry) ? [] : [entry];
      const hooks = filterEntries(asList(entry.hooks));
      return hooks.length > 0 ? [{ ...entry, hooks }] : [];
    });
  const events = Object.entries(asObject(settings.hooks));
  const remainingEvents = events.flatMap(([event, entries]) => {
    if (asList(entries).length === 0) return [[event, entries] as const];
    const remainingEntries = filterEntries(asList(entries));
    return remainingEntries.length > 0 ? [[event, remainingEntries] as const] : [];
  });
  if (events.length === 0) return settings;
  const { hooks: _, ...otherSettings } = settings;
  return remainingEvents.length > 0 ? { ...settings, hooks: Object.fromEntries(remainingEvents) } : otherSettings;
}
