import type { HookProtocol } from "./hook-protocol.ts";

/** What the gate knows of an engine apart from its log format. */
export interface Engine {
  /** The engine's id in a gh-aw workflow, and the value of `arm --guard`. */
  readonly id: string;
  /** Where gh-aw leaves the engine's logs. */
  readonly logPaths: readonly LogPath[];
  /** Where the engine writes its logs, if gh-aw does not copy them below the run's root. */
  readonly externalLogDirectory?: string;
  /** The engine loads the sub-agents that a gh-aw workflow defines inline. */
  readonly loadsInlineAgents?: true;
  /** The names of the tools that run a shell script, as hook payloads give them. */
  readonly shellTools: readonly string[];
  /** Set if the engine sends hook payloads in a form of its own. */
  readonly hookKeys?: HookKeys;
  /** Set if `arm` can install the guard. */
  readonly hookSettings?: HookSettings;
  readonly hookProtocol?: HookProtocol;
}

export interface GuardedEngine extends Engine {
  readonly hookSettings: HookSettings;
  readonly hookProtocol: HookProtocol;
}

export interface LogPath {
  /** Relative to the run's root. */
  readonly directory: string;
  readonly fileName: RegExp;
  readonly isRecursive: boolean;
}

/** The key of each field in a hook payload. */
export interface HookKeys {
  readonly toolName: string;
  readonly toolInput: string;
  readonly sessionId: string;
  readonly agentId: string;
  readonly agentRole: string;
  readonly answer: string;
  readonly logPath: string;
}

export interface HookSettings {
  /** The environment variable that names the engine's user-level directory. */
  readonly homeVariable: string;
  /** That directory's default, relative to `$HOME`. */
  readonly defaultHome: string;
  /** The file that holds hooks, relative to that directory. */
  readonly settingsFile: string;
  /** Returns settings that run `command` at each stop, and before each shell call and each tool of `toolPatterns`. */
  createSettings(
    command: string,
    timeoutSeconds: number,
    toolPatterns: readonly string[],
  ): { readonly hooks: Readonly<Record<string, object[]>> };
}
