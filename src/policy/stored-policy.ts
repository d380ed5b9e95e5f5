import type { JsonObject } from "../base/json.ts";
import { asObject } from "../base/json.ts";
import { validate } from "../base/json-validation.ts";
import { getPresentValue } from "../base/read-result.ts";
import { OPTION_TYPES } from "../checks/option-types.ts";
import { isPresetName } from "./document.ts";
import type { ConfiguredRule, Policy } from "./policy.ts";
import { toPolicy } from "./policy.ts";
import { POLICY_CODEC } from "./policy-codec.ts";
import { getRule, isPresetRule } from "./registry.ts";
import { createPolicySchema } from "./schema.ts";

/** Version 1 of the saved inputs stored the policy's document. These were the rules that its presets had. */
const VERSION_1_PRESET_RULES: readonly string[] =
  "correctness validator roster blocking-label flip resolutions submission-plan corroboration attribution ledger".split(
    " ",
  );

/** Returns the policy in saved inputs, or `undefined` if it has a rule or an option that this release does not accept. */
export function parseStoredPolicy(stored: JsonObject): Policy | undefined {
  if (stored.document) return parseVersion1Policy(stored);
  const policy = getPresentValue(validate(() => POLICY_CODEC.decode(stored, "policy")));
  const rules = policy?.rules.map(validateOptions);
  return policy && rules?.every((rule) => rule !== undefined) ? { ...policy, rules } : undefined;
}

function parseVersion1Policy({ name, document }: JsonObject): Policy | undefined {
  const { data } = createPolicySchema([]).safeParse(document);
  const preset = data?.extends;
  if (!data || (preset !== undefined && !isPresetName(preset))) return undefined;
  const policy = toPolicy(String(name), { ...data, extends: preset });
  const isInVersion1 = (rule: ConfiguredRule): boolean =>
    !isPresetRule(rule) || VERSION_1_PRESET_RULES.includes(rule.uses);
  return { ...policy, rules: policy.rules.filter(isInVersion1) };
}

/** An option that was added after the run was saved gets its default. */
function validateOptions(rule: ConfiguredRule): ConfiguredRule | undefined {
  const { defaults, createOptionsSchema } = getRule(rule.uses);
  const options = defaults ? { ...defaults, ...asObject(rule.options) } : rule.options;
  const { data } = createOptionsSchema(OPTION_TYPES).safeParse(options);
  return data === undefined ? undefined : { ...rule, options: data };
}
