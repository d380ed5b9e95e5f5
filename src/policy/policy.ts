import { computeSha256 } from "../base/bytes.ts";
import { UserError } from "../base/errors.ts";
import { asObject } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { normalizeItemType } from "../transcript/posts.ts";
import type { Condition, PolicyDocument, PresetName, RuleEntry, Severity, WriteOperationEntry } from "./document.ts";
import { isPresetName, PRESET_NAMES } from "./document.ts";
import type { AnyRule } from "./registry.ts";
import { CHECKS, PRESETS } from "./registry.ts";

/** A policy with its preset and defaults expanded, so that it means the same in a later release. */
export interface Policy {
  readonly name: string;
  readonly sha256: string;
  readonly extends?: PresetName | undefined;
  readonly rules: readonly ConfiguredRule[];
  /** The posting types that survive a block, in the form of `normalizeItemType`. */
  readonly keepTypes?: readonly string[] | undefined;
  readonly writeOperations?: readonly WriteOperationEntry[] | undefined;
}

export interface ConfiguredRule {
  readonly id: string;
  /** The id in the registry. */
  readonly uses: string;
  readonly severity: Severity;
  readonly options: unknown;
  readonly for?: readonly string[] | undefined;
  readonly when?: Condition | readonly Condition[] | undefined;
  readonly unlessDisclosed?: boolean | undefined;
  /** Replaces the remedy of each finding. */
  readonly message?: string | undefined;
}

export type PolicyLoader = (nameOrFile: string) => Policy | Promise<Policy>;

/** The presets' digests by their text, as JSON, computed at build time so that a check need not load `node:crypto`. */
declare const BUILT_DIGESTS: string | undefined;

export function toPolicy(name: string, document: PolicyDocument): Policy {
  const preset = document.extends && PRESETS[document.extends];
  const presetRules = (preset?.rules ?? []).map(({ id, defaults }) => {
    const { severity = "block", message, ...adjusted } = document.adjust?.[id] ?? {};
    return {
      id,
      uses: id,
      severity,
      message,
      options: { ...asObject(defaults), ...preset?.options?.[id], ...adjusted },
    };
  });
  const userRules = (document.rules ?? []).flatMap((entry) =>
    listChecks(entry).map((check) => ({
      id: entry.id,
      uses: check.id,
      severity: entry.severity ?? "block",
      options: entry[check.id],
      for: entry.for,
      when: entry.when,
      unlessDisclosed: entry["unless-disclosed"],
      message: entry.message,
    })),
  );
  const text = JSON.stringify({ ...document, tests: undefined });
  const digest = (typeof BUILT_DIGESTS === "string" && JSON.parse(BUILT_DIGESTS)[text]) || computeSha256(text);
  const keepTypes = document["keep-types"]?.map(normalizeItemType);
  return {
    name,
    sha256: digest,
    extends: document.extends,
    rules: [...presetRules, ...userRules],
    keepTypes,
    writeOperations: document["write-operations"],
  };
}

export function getPresetPolicy(name: string): Policy {
  if (!isPresetName(name))
    throw new UserError(`${quote(name)} is not a preset. The presets are ${PRESET_NAMES.join(", ")}.`);
  return toPolicy(name, { version: 1, extends: name });
}

export function listChecks(entry: RuleEntry): AnyRule[] {
  return CHECKS.filter((check) => entry[check.id] !== undefined);
}
