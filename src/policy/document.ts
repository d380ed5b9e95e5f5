import type { JsonObject } from "../base/json.ts";
import type { OrReference } from "../checks/references.ts";

export const SEVERITIES = ["block", "warn", "off"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** `registry.ts` defines them. The names are here, because the `start` bundle needs them and must not load any rule. */
export const PRESET_NAMES = ["review", "tasks", "baseline"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];
export const DEFAULT_POLICY: PresetName = "review";

export function isPresetName(name: string): name is PresetName {
  return PRESET_NAMES.some((presetName) => presetName === name);
}

export interface Condition {
  readonly verdict?: string | undefined;
  readonly file?: string | undefined;
  readonly pointer?: string | undefined;
  readonly equals?: unknown;
  readonly in?: OrReference<readonly unknown[]> | undefined;
  readonly "at-least"?: OrReference<number> | undefined;
  readonly type?: string | undefined;
  readonly field?: string | undefined;
  readonly event?: readonly string[] | undefined;
  readonly agent?: string | undefined;
  readonly "agent-failed"?: string | undefined;
  readonly "files-edited"?: boolean | readonly string[] | undefined;
}

/** Besides these keys it has exactly one check, under the check's id. */
export interface RuleEntry extends JsonObject {
  readonly id: string;
  readonly for?: readonly string[] | undefined;
  readonly when?: Condition | readonly Condition[] | undefined;
  readonly "unless-disclosed"?: boolean | undefined;
  readonly severity?: Severity | undefined;
  readonly message?: string | undefined;
}

/** Overrides the severity, the message and the options of an inherited rule. */
export interface Adjustment extends JsonObject {
  readonly severity?: Severity | undefined;
  readonly message?: string | undefined;
}

/** A command or a tool that the guard treats as a post. It has exactly one of `runs` and `tool`. */
export interface WriteOperationEntry {
  readonly runs?: string | undefined;
  readonly tool?: string | undefined;
  /** The item type that rules see. */
  readonly type?: string | undefined;
}

/** The content of a policy file that passed the schema. */
export interface PolicyFileContent {
  readonly version: 1;
  /** A preset's name, or a file's path. */
  readonly extends?: string | undefined;
  readonly adjust?: Readonly<Record<string, Adjustment | undefined>> | undefined;
  readonly rules?: readonly RuleEntry[] | undefined;
  readonly "keep-types"?: readonly string[] | undefined;
  readonly "write-operations"?: readonly WriteOperationEntry[] | undefined;
  readonly tests?: readonly PolicyTest[] | undefined;
}

/** A valid policy file, merged with the files that it extends. Its `adjust` has only rules of the preset. */
export interface PolicyDocument extends PolicyFileContent {
  readonly extends?: PresetName | undefined;
}

export interface PolicyProblem {
  readonly path: readonly PropertyKey[];
  /** Completes a sentence that starts with the path. */
  readonly message: string;
}

export interface TestDispatch {
  readonly role: string;
  readonly status?: string | undefined;
  readonly answer?: unknown;
  readonly prompt?: string | undefined;
  readonly model?: string | undefined;
  readonly tools?: number | undefined;
  /** The role that dispatched it. */
  readonly caller?: string | undefined;
}

/** It has exactly one of `TEST_CALL_KINDS`. */
export interface TestCall {
  readonly tool?: string | undefined;
  readonly runs?: string | undefined;
  readonly reads?: string | undefined;
  readonly edits?: string | undefined;
  readonly skill?: string | undefined;
  readonly dispatch?: string | TestDispatch | undefined;
  /** The role that made the call. */
  readonly caller?: string | undefined;
  readonly status?: "succeeded" | "failed" | "denied" | undefined;
  readonly output?: string | undefined;
}

export const TEST_CALL_KINDS = ["tool", "runs", "reads", "edits", "skill", "dispatch"] as const;

/** A minimal run, with its expected verdict. */
export interface PolicyTest {
  readonly name: string;
  readonly dispatches?: readonly (string | TestDispatch)[] | undefined;
  readonly calls?: readonly TestCall[] | undefined;
  readonly commands?: readonly string[] | undefined;
  readonly queue?: readonly (string | JsonObject)[] | undefined;
  readonly staged?: JsonObject | undefined;
  readonly event?: string | undefined;
  readonly expect: "pass" | readonly string[];
}
