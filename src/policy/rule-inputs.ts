// What a policy's rule depends on, through its check, its conditions and its references.
import type { Reference } from "../checks/references.ts";
import { listReferences } from "../checks/references.ts";
import type { RuleScope } from "../checks/rule.ts";
import type { Condition } from "./document.ts";
import type { ConfiguredRule } from "./policy.ts";
import { getRule } from "./registry.ts";

export function listConditions({ when = [] }: Pick<ConfiguredRule, "when">): Condition[] {
  return [when].flat();
}

export function getRuleScope(rule: ConfiguredRule): RuleScope {
  const verdict = listConditions(rule).find((condition) => condition.verdict)?.verdict;
  return { for: rule.for, when: { verdict }, unlessDisclosed: rule.unlessDisclosed };
}

/** Returns the value that `condition` tests, if it tests one. */
export function getConditionSubject({ file, agent, pointer = "", type, field = "" }: Condition): Reference | undefined {
  if (file) return { file, pointer };
  if (agent) return { agent, pointer };
  return type ? { type, field } : undefined;
}

export function listRuleReferences(rule: ConfiguredRule): Reference[] {
  // `equals` takes any JSON, so a mapping there is a literal.
  const conditionReferences = listConditions(rule).flatMap((condition) =>
    listReferences({ ...condition, equals: getConditionSubject(condition) }),
  );
  return [...listReferences(rule.options), ...conditionReferences];
}

export function needsLog(rule: ConfiguredRule): boolean {
  const isAboutLog = (condition: Condition): boolean =>
    (condition["agent-failed"] ?? condition["files-edited"]) !== undefined;
  const refersToAnswer = listRuleReferences(rule).some((reference) => "agent" in reference);
  return getRule(rule.uses).needsLog ?? (refersToAnswer || listConditions(rule).some(isAboutLog));
}

export function listItemTypes(rule: ConfiguredRule): string[] {
  const referencedTypes = listRuleReferences(rule).flatMap((reference) => ("type" in reference ? reference.type : []));
  return [...(rule.for ?? []), ...(getRule(rule.uses).listItemTypes?.(rule.options) ?? []), ...referencedTypes];
}
