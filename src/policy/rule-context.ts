import { asObject } from "../base/json.ts";
import type { NamedAgent } from "../checks/rule.ts";
import { createBaselineEvidence } from "../presets/baseline/preset.ts";
import type { GetRuleOptions, IsRuleEnforced } from "../presets/preset.ts";
import { createReviewEvidence, createRoleCatalog } from "../presets/review/preset.ts";
import { createTasksEvidence } from "../presets/tasks/preset.ts";
import { Run } from "../run/run.ts";
import type { Source } from "../run/source.ts";
import type { ConfiguredRule, Policy } from "./policy.ts";
import type { EvaluationContext } from "./registry.ts";
import { getRule } from "./registry.ts";

/** The part of the context that all rules of one evaluation share. */
export type SharedContext = Omit<EvaluationContext, "scope">;

/** Reads nothing: each preset's evidence reads an input when a rule first needs it. */
export function createSharedContext(source: Source, policy: Policy): SharedContext {
  const run = new Run(source);
  const getRuleOptions: GetRuleOptions = (ruleId) =>
    asObject(policy.rules.find(({ uses }) => uses === ruleId)?.options);
  const isRuleEnforced: IsRuleEnforced = (ruleId) =>
    policy.rules.some((rule) => rule.uses === ruleId && isUnconditional(rule));
  const review = createReviewEvidence(run, getRuleOptions, isRuleEnforced);
  const namedAgents = policy.rules.flatMap(listNamedAgents);
  return {
    run,
    namedAgents,
    roles: createRoleCatalog(review),
    review,
    tasks: createTasksEvidence(run, getRuleOptions),
    baseline: createBaselineEvidence(run, getRuleOptions),
  };
}

/** A rule that may not apply, or that cannot block, requires no dispatch. */
function listNamedAgents(rule: ConfiguredRule): readonly NamedAgent[] {
  const { uses, options, severity } = rule;
  if (severity === "off") return [];
  const agents = getRule(uses).listNamedAgents?.(options) ?? [];
  return isUnconditional(rule) ? agents : agents.map((agent) => ({ ...agent, requiredCount: 0 }));
}

function isUnconditional({ severity, when, for: types, unlessDisclosed }: ConfiguredRule): boolean {
  return severity === "block" && !when && !types && !unlessDisclosed;
}
