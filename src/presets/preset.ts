import type { JsonObject } from "../base/json.ts";

/** Returns the validated options of a preset's rule, or no options if the policy does not have that rule. */
export type GetRuleOptions = (ruleId: string) => JsonObject;

/** Whether the policy has a preset's rule with `severity: block`, and with no condition or exemption. */
export type IsRuleEnforced = (ruleId: string) => boolean;
