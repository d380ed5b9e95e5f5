import type { RoleCatalog, Rule } from "../../checks/rule.ts";
import type { Run } from "../../run/run.ts";
import type { GetRuleOptions, IsRuleEnforced } from "../preset.ts";
import { createReviewConfig } from "./config.ts";
import { LazyReviewEvidence } from "./evidence.ts";
import type { ReviewContext, ReviewEvidence } from "./evidence-types.ts";
import { getAnswerKeys, getDisclosureAliases, listRoleNames } from "./role-names.ts";
import { listPlannedAgentsIfReadable } from "./roster.ts";
import { blockingLabel } from "./rules/blocking-label.ts";
import { correctness } from "./rules/correctness.ts";
import { corroboration } from "./rules/corroboration.ts";
import { findings } from "./rules/findings.ts";
import { flip } from "./rules/flip.ts";
import { resolutions } from "./rules/resolutions.ts";
import { roster } from "./rules/roster.ts";
import { submissionPlan } from "./rules/submission-plan.ts";
import { validator } from "./rules/validator.ts";

export type { ReviewContext, ReviewEvidence } from "./evidence-types.ts";
export { summarizeReview } from "./summary.ts";

export const REVIEW_RULES: readonly Rule<unknown, string, ReviewContext>[] = [
  correctness,
  validator,
  roster,
  blockingLabel,
  flip,
  resolutions,
  submissionPlan,
  corroboration,
  findings,
];

export function createReviewEvidence(
  run: Run,
  getRuleOptions: GetRuleOptions,
  isRuleEnforced: IsRuleEnforced,
): ReviewEvidence {
  return new LazyReviewEvidence(run, createReviewConfig(getRuleOptions, isRuleEnforced));
}

export function createRoleCatalog(review: ReviewEvidence): RoleCatalog {
  const { roleNames } = review.config;
  const aliases = getDisclosureAliases(roleNames);
  return {
    listKnownNames: () => [...listPlannedAgentsIfReadable(review), ...listRoleNames(roleNames), ...aliases.values()],
    getAlias: (role) => aliases.get(role),
    getAnswerKeys: (role) => getAnswerKeys(role, roleNames),
  };
}
