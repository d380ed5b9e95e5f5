// Merges a policy file into what it extends, so that nothing later depends on a second file.
import { deduplicate } from "../base/collections.ts";
import { isObject } from "../base/json.ts";
import { OPTION_TYPES } from "../checks/option-types.ts";
import type { Adjustment, PolicyDocument, PolicyFileContent, PolicyProblem, RuleEntry } from "./document.ts";
import { listChecks } from "./policy.ts";
import { listPresetRuleIds } from "./registry.ts";
import { parseWithSchema } from "./schema-problems.ts";

/** Returns the rules of `base` that `adjust` reaches. If a rule has the id of a preset's rule, it reaches the preset's. */
export function listInheritedRules({ extends: preset, rules = [] }: PolicyDocument): RuleEntry[] {
  const presetRuleIds = listPresetRuleIds(preset);
  return rules.filter(({ id }) => !presetRuleIds.includes(id));
}

/** The tests of `base` are left out, because they expect its rules alone. `problems` are about `content`. */
export function mergeDocuments(
  base: PolicyDocument,
  content: PolicyFileContent,
): { document: PolicyDocument; problems: PolicyProblem[] } {
  const adjustments = new Map(Object.entries(content.adjust ?? {}));
  const inheritedRules = listInheritedRules(base);
  const baseResults = (base.rules ?? []).map((entry) =>
    adjustRule(entry, inheritedRules.includes(entry) ? adjustments.get(entry.id) : undefined),
  );
  for (const { id } of inheritedRules) adjustments.delete(id);
  const presetAdjustments = Array.from(adjustments, ([id, adjustment]) => [
    id,
    { ...base.adjust?.[id], ...adjustment },
  ]);

  // A key that neither has stays absent, so that a policy keeps the digest that earlier releases gave it.
  const keepTypes = deduplicate([...(base["keep-types"] ?? []), ...(content["keep-types"] ?? [])]);
  const document: PolicyDocument = {
    ...content,
    extends: base.extends,
    ...((base.adjust ?? content.adjust) && { adjust: { ...base.adjust, ...Object.fromEntries(presetAdjustments) } }),
    ...(base.rules && { rules: [...baseResults.map(({ entry }) => entry), ...(content.rules ?? [])] }),
    ...(keepTypes.length > 0 && { "keep-types": keepTypes }),
    "write-operations": content["write-operations"] ?? base["write-operations"],
  };
  return { document, problems: baseResults.flatMap(({ problems }) => problems) };
}

function adjustRule(entry: RuleEntry, adjustment: Adjustment = {}): { entry: RuleEntry; problems: PolicyProblem[] } {
  const { severity = entry.severity, message = entry.message, ...overrides } = adjustment;
  const adjusted = { ...entry, severity, message };
  const [check] = listChecks(entry);
  if (!check || Object.keys(overrides).length === 0) return { entry: adjusted, problems: [] };

  const path = ["adjust", entry.id];
  const options = entry[check.id];
  if (!isObject(options)) return { entry, problems: [{ path, message: "takes only severity and message" }] };
  const { data, problems } = parseWithSchema(check.createOptionsSchema(OPTION_TYPES), { ...options, ...overrides });
  return {
    entry: { ...adjusted, [check.id]: data },
    problems: problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] })),
  };
}
