import * as z from "zod/mini";
import { BUILT_IN_CODES } from "../../checks/built-in-warnings.ts";
import { OPTION_TYPES } from "../../checks/option-types.ts";
import type { CodeDocs } from "../../checks/rule.ts";
import { CHECKS, getRule, PRESET_RULES } from "../../policy/registry.ts";
import { DOCTOR_CODES } from "../doctor/problems.ts";

/** A preset's rule, a check or a command, with the codes that it reports. */
export interface Topic {
  readonly id: string;
  readonly kind: "preset rule" | "policy check" | "command";
  readonly summary: string;
  readonly codes: Readonly<Record<string, CodeDocs>>;
  readonly defaults: object;
}

export const TOPICS: readonly Topic[] = [
  ...[...PRESET_RULES, ...CHECKS].map(
    ({ id, summary, codes, defaults }): Topic => ({
      id,
      kind: defaults ? "preset rule" : "policy check",
      summary,
      codes,
      defaults: defaults ?? {},
    }),
  ),
  {
    id: "general",
    kind: "command",
    summary: "Findings that the gate reports under any policy.",
    codes: BUILT_IN_CODES,
    defaults: {},
  },
  {
    id: "doctor",
    kind: "command",
    summary: "A compiled workflow runs the gate correctly.",
    codes: DOCTOR_CODES,
    defaults: {},
  },
];

/** Returns the options in a check's schema, and none for any other topic. */
export function listCheckOptions({ id, kind }: Topic): [name: string, description: string][] {
  const schema = kind === "policy check" ? getRule(id).createOptionsSchema(OPTION_TYPES) : undefined;
  return Object.entries(schema instanceof z.ZodMiniObject ? schema.shape : {}).map(([name, type]) => [
    name,
    type instanceof z.ZodMiniOptional
      ? (z.globalRegistry.get(type.def.innerType)?.description ?? "Optional.")
      : "Required.",
  ]);
}
