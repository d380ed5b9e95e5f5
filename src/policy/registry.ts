import { deduplicate } from "../base/collections.ts";
import { UserError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { answer } from "../checks/answer.ts";
import { command } from "../checks/command.ts";
import { count } from "../checks/count.ts";
import { errors } from "../checks/errors.ts";
import { field } from "../checks/field.ts";
import { inDiff } from "../checks/in-diff.ts";
import { matchesAnswers } from "../checks/matches-answers.ts";
import { ran } from "../checks/ran.ts";
import type { Rule } from "../checks/rule.ts";
import { staged } from "../checks/staged.ts";
import { toolCalls } from "../checks/tool-calls.ts";
import { types } from "../checks/types.ts";
import { within } from "../checks/within.ts";
import type { BaselineContext } from "../presets/baseline/preset.ts";
import { BASELINE_RULES } from "../presets/baseline/preset.ts";
import type { ReviewContext } from "../presets/review/preset.ts";
import { REVIEW_RULES } from "../presets/review/preset.ts";
import type { TasksContext } from "../presets/tasks/preset.ts";
import { TASK_RULES } from "../presets/tasks/preset.ts";
import type { PresetName } from "./document.ts";

/** A context that every rule accepts. */
export type EvaluationContext = ReviewContext & TasksContext & BaselineContext;
export type AnyRule = Rule<unknown, string, EvaluationContext>;

interface Preset {
  readonly rules: readonly AnyRule[];
  /** The options that override a rule's defaults in this preset, by the rule's id. */
  readonly options?: Readonly<Record<string, JsonObject>>;
}

export const PRESETS: Readonly<Record<PresetName, Preset>> = {
  review: { rules: [...REVIEW_RULES, ...TASK_RULES] },
  tasks: { rules: TASK_RULES, options: { attribution: { "require-plan": true } } },
  baseline: {
    // A getter, so that a policy under another preset does not load these rules.
    get rules() {
      return BASELINE_RULES;
    },
  },
};

export const PRESET_RULES: readonly AnyRule[] = deduplicate(Object.values(PRESETS).flatMap(({ rules }) => rules));

export const CHECKS: readonly AnyRule[] = [
  count,
  types,
  errors,
  ran,
  staged,
  within,
  field,
  answer,
  matchesAnswers,
  command,
  toolCalls,
  inDiff,
];

export function listPresetRuleIds(preset: PresetName | undefined): string[] {
  return preset ? PRESETS[preset].rules.map(({ id }) => id) : [];
}

export function findRule(id: string): AnyRule | undefined {
  return findPresetRule(id) ?? CHECKS.find((rule) => rule.id === id);
}

export function getRule(id: string): AnyRule {
  const rule = findRule(id);
  if (!rule) throw new UserError(`This release has no rule ${quote(id)}.`);
  return rule;
}

/** Whether a policy's rule comes from a preset. Its `id` does not say: a user's rule may have the same one. */
export function isPresetRule({ uses }: { readonly uses: string }): boolean {
  return findPresetRule(uses) !== undefined;
}

/** Unlike a search of `PRESET_RULES`, this loads no preset after the one that has the rule. */
function findPresetRule(id: string): AnyRule | undefined {
  const hasId = (rule: AnyRule): boolean => rule.id === id;
  return Object.values(PRESETS)
    .find(({ rules }) => rules.some(hasId))
    ?.rules.find(hasId);
}
