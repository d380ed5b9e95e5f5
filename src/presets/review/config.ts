import { asText } from "../../base/json.ts";
import type { GetRuleOptions, IsRuleEnforced } from "../preset.ts";
import type { RoleNames } from "./role-names.ts";
import { DEFAULT_ROLE_NAMES } from "./role-names.ts";

export const DEFAULT_DISPATCHER = "dispatch.ts";

/** The options that a policy sets on one rule, and that apply to every rule of the preset. */
export interface ReviewConfig {
  readonly roleNames: RoleNames;
  /** The name of the script that dispatches sub-agents for the orchestrator. */
  readonly dispatcher: string;
  /** A violation of `corroboration` always blocks. */
  readonly requiresCorroboration: boolean;
}

export function createReviewConfig(getRuleOptions: GetRuleOptions, isRuleEnforced: IsRuleEnforced): ReviewConfig {
  const getOption = (ruleId: string, key: string): string | undefined => asText(getRuleOptions(ruleId)[key]);
  return {
    roleNames: {
      correctness: getOption("correctness", "agent") ?? DEFAULT_ROLE_NAMES.correctness,
      triage: getOption("correctness", "triage-agent") ?? DEFAULT_ROLE_NAMES.triage,
      validator: getOption("validator", "agent") ?? DEFAULT_ROLE_NAMES.validator,
      reconciler: getOption("resolutions", "agent") ?? DEFAULT_ROLE_NAMES.reconciler,
    },
    dispatcher: getOption("corroboration", "dispatcher") ?? DEFAULT_DISPATCHER,
    requiresCorroboration: isRuleEnforced("corroboration"),
  };
}
