// Decides which missing inputs make a run impossible to evaluate. The others only make its verdict partial.
import { isDeepStrictEqual } from "node:util";
import { TOOL_VERSION } from "../base/version.ts";
import type { Policy } from "../policy/policy.ts";
import { isPresetRule } from "../policy/registry.ts";
import type { MissingInput, Verdict } from "../policy/verdict.ts";
import { BASELINE_RULES } from "../presets/baseline/preset.ts";
import { REVIEW_RULES } from "../presets/review/preset.ts";
import { TASK_RULES } from "../presets/tasks/preset.ts";
import type { SavedInputs } from "../run/saved-inputs-codec.ts";
import { SAVED_INPUTS_VERSION } from "../run/saved-inputs-codec.ts";
import type { Download } from "./download.ts";
import { parseSavedPolicy } from "./saved-policy.ts";
import type { Uploads } from "./uploads.ts";

export function listRequiredMissingInputs(download: Download, verdict: Verdict, policy: Policy): MissingInput[] {
  const { savedInputs, original, uploads } = download;
  if (verdict.missingInputs.length === 0) return [];
  if (!savedInputs) return listRequiredUploads(uploads, verdict);
  // This also applies to a block: counting a run only if it blocks would bias an audit's violation rate.
  const unchangedRuleIds =
    savedInputs.queueSize === original?.size ? listUnchangedPresetRules(savedInputs, policy) : [];
  return verdict.missingInputs.filter((input) => !input.isPresetRule || !unchangedRuleIds.includes(input.ruleId));
}

function listRequiredUploads(uploads: Uploads, { outcome, rules, missingInputs }: Verdict): MissingInput[] {
  const hasStagedFiles = (uploads.stagingDirectory ?? uploads.outputDirectory) !== undefined;
  const hasDecidedRule = rules.some(({ status }) => status === "passed" || status === "skipped");
  if (outcome === "block" || (hasStagedFiles && hasDecidedRule)) return [];
  return missingInputs.filter(({ isOptional }) => !isOptional);
}

/**
 * Returns the ids of the preset rules that the check evaluated with the options that `policy` gives them, or that its
 * release did not have yet. The check saved every input that it read, so an input that such a rule lacks is one that
 * only a later release reads.
 */
function listUnchangedPresetRules(savedInputs: SavedInputs, policy: Policy): string[] {
  // After a setup error, the check may have evaluated no rule.
  const savedPolicy = savedInputs.setupErrors.length === 0 ? parseSavedPolicy(savedInputs) : undefined;
  const savedRules = savedPolicy?.rules.filter(isPresetRule) ?? [];
  // The rules of a preset share one configuration, so an option of one rule can change what another reads.
  const hasChangedOption = policy.rules
    .filter(isPresetRule)
    .some(({ id, options }) =>
      savedRules.some((savedRule) => savedRule.id === id && !isDeepStrictEqual(savedRule.options, options)),
    );
  if (hasChangedOption) return [];
  const evaluatedRuleIds = savedRules.filter(({ severity }) => severity !== "off").map(({ id }) => id);
  const isOfThisRelease = savedInputs.version === SAVED_INPUTS_VERSION && savedInputs.toolVersion === TOOL_VERSION;
  return [...evaluatedRuleIds, ...(isOfThisRelease ? [] : listLaterRuleIds(savedRules.map(({ id }) => id)))];
}

/** A saved policy lists every rule of its preset, even one that is off, so a rule that it lacks was added later. */
function listLaterRuleIds(savedRuleIds: readonly string[]): string[] {
  return [REVIEW_RULES, TASK_RULES, BASELINE_RULES]
    .map((rules) => rules.map(({ id }) => id))
    .filter((ids) => ids.some((id) => savedRuleIds.includes(id)))
    .flatMap((ids) => ids.filter((id) => !savedRuleIds.includes(id)));
}
