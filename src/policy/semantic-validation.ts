// The conditions on a policy that involve several keys, and that the schema therefore does not check.
import { deduplicate } from "../base/collections.ts";
import { quote } from "../base/message-format.ts";
import { suggestSpelling } from "../base/spelling.ts";
import type { Condition, PolicyDocument, PolicyFileContent, PolicyProblem, RuleEntry } from "./document.ts";
import { GITHUB_EVENTS, normalizeEventName } from "./github-events.ts";
import { listChecks } from "./policy.ts";
import { CHECKS, getRule, listPresetRuleIds } from "./registry.ts";
import { listConditions } from "./rule-inputs.ts";
import { listUnknownCallers } from "./test-events.ts";

/** `when` must have exactly the keys of one of these forms. */
const CONDITION_FORMS: readonly (readonly (keyof Condition)[])[] = [
  ["verdict"],
  ["event"],
  ["type", "field", "equals"],
  ["type", "field", "in"],
  ["file", "pointer", "equals"],
  ["file", "pointer", "in"],
  ["file", "pointer", "at-least"],
  ["agent", "pointer", "equals"],
  ["agent", "pointer", "in"],
  ["agent", "pointer", "at-least"],
  ["agent-failed"],
  ["files-edited"],
];

/** `base` is what `content` extends. */
export function findSemanticProblems(content: PolicyFileContent, base: PolicyDocument): PolicyProblem[] {
  const presetRuleIds = listPresetRuleIds(base.extends);
  const inheritedIds = (base.rules ?? []).map(({ id }) => id);
  const presetCodes = presetRuleIds.flatMap((id) => Object.keys(getRule(id).codes));
  return [
    ...checkAdjustments(content, base, [...presetRuleIds, ...inheritedIds]),
    ...checkRules(content.rules ?? [], inheritedIds),
    ...checkTests(content, [...inheritedIds, ...presetCodes]),
  ];
}

function checkAdjustments(
  { adjust = {} }: PolicyFileContent,
  base: PolicyDocument,
  ruleIds: string[],
): PolicyProblem[] {
  const message = base.extends
    ? `is not a rule of the ${base.extends} preset`
    : "has nothing to adjust: add `extends: review`";
  return Object.keys(adjust)
    .filter((id) => !ruleIds.includes(id))
    .map((id) => ({ path: ["adjust", id], message }));
}

/** A rule may have the id of a preset's rule. Otherwise adding a rule to a preset could invalidate a policy. */
function* checkRules(rules: readonly RuleEntry[], inheritedIds: readonly string[]): Generator<PolicyProblem> {
  const seenIds = new Set(inheritedIds);
  for (const [index, entry] of rules.entries()) {
    if (seenIds.has(entry.id)) {
      yield { path: ["rules", index, "id"], message: `"${entry.id}" is used twice; give each rule an id of its own` };
    }
    seenIds.add(entry.id);
    for (const { path, message } of checkRule(entry)) yield { path: ["rules", index, ...path], message };
  }
}

function* checkRule(entry: RuleEntry): Generator<PolicyProblem> {
  const [check, secondCheck] = listChecks(entry);
  if (!check) yield { path: [], message: `has no check; add one of ${CHECKS.map(({ id }) => id).join(", ")}` };
  if (secondCheck) {
    yield { path: [secondCheck.id], message: `is a second check beside ${check?.id}; give it a rule of its own` };
  }
  if (check && !check.supportsDisclosure && entry["unless-disclosed"]) {
    yield { path: ["unless-disclosed"], message: "is valid only with ran, staged and answer" };
  }
  for (const [index, condition] of listConditions(entry).entries()) {
    const prefix = Array.isArray(entry.when) ? ["when", index] : ["when"];
    for (const { path, message } of checkCondition(condition)) yield { path: [...prefix, ...path], message };
  }
}

function* checkCondition(when: Condition): Generator<PolicyProblem> {
  if (!hasValidForm(when)) {
    const message =
      "needs verdict alone, event alone, agent-failed alone, files-edited alone, type and field with equals or in, " +
      "or pointer and file or agent with one of equals, in and at-least. To combine conditions, list them";
    yield { path: [], message };
  }
  for (const [index, event] of (when.event ?? []).entries()) {
    if (GITHUB_EVENTS.includes(normalizeEventName(event))) continue;
    const message = `is ${quote(event)}, which is not a GitHub event. ${suggestSpelling(event, GITHUB_EVENTS)}`;
    yield { path: ["event", index], message };
  }
}

function hasValidForm(when: Condition): boolean {
  const keyCount = Object.keys(when).length;
  return CONDITION_FORMS.some((keys) => keys.length === keyCount && keys.every((key) => key in when));
}

function* checkTests(
  { rules = [], tests = [] }: PolicyFileContent,
  inheritedCodes: string[],
): Generator<PolicyProblem> {
  const codes = deduplicate([...rules.map(({ id }) => id), ...inheritedCodes]);
  for (const [index, test] of tests.entries()) {
    const { expect } = test;
    for (const role of listUnknownCallers(test)) {
      yield { path: ["tests", index], message: `has the caller ${quote(role)}, but no earlier dispatch of that role` };
    }
    const unknownCodes = expect === "pass" ? [] : expect.filter((code) => !codes.includes(code));
    for (const code of unknownCodes) {
      const message = `has ${quote(code)}, which no rule reports. ${suggestSpelling(code, codes)}`;
      yield { path: ["tests", index, "expect"], message };
    }
  }
}

export function checkHasEnabledRule({ extends: preset, adjust = {}, rules = [] }: PolicyDocument): PolicyProblem[] {
  const presetRuleIds = listPresetRuleIds(preset);
  const severities = [...presetRuleIds.map((id) => adjust[id]?.severity), ...rules.map(({ severity }) => severity)];
  if (severities.some((severity) => severity !== "off")) return [];
  return [{ path: [], message: "has nothing to run: add a rule under `rules`, or `extends: review`" }];
}
