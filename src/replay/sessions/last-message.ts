// The orchestrator's last message is not a write operation, but its claims reach the user as those of a post do.
import { evaluatePolicy } from "../../policy/evaluate-policy.ts";
import { evaluateSession } from "../../policy/evaluate-writes.ts";
import type { Policy } from "../../policy/policy.ts";
import type { RuleSummary, Verdict } from "../../policy/verdict.ts";
import { testClaim } from "../../presets/baseline/rules/test-claim.ts";
import { NON_POSTING_TYPES } from "../../run/queue.ts";
import type { Source } from "../../run/source.ts";

/** `evaluateSession` skips the claim rule if the session's writes carry no verdict, so it is then evaluated at the end. */
export function evaluateWithLastMessage(source: Source, policy: Policy): Verdict {
  const verdict = evaluateSession(source, policy);
  const claimRule = policy.rules.find(({ uses }) => uses === testClaim.id);
  if (!claimRule || hasCheckedClaim(verdict) || !hasWrite(verdict)) return verdict;
  const { violations, warnings, rules } = evaluatePolicy(source, { ...policy, rules: [claimRule] });
  const replaceStatus = (rule: RuleSummary): RuleSummary => rules.find(({ id }) => id === rule.id) ?? rule;
  return {
    ...verdict,
    outcome: violations.length > 0 ? "block" : verdict.outcome,
    violations: [...verdict.violations, ...violations],
    warnings: [...verdict.warnings, ...warnings.filter(({ ruleId }) => ruleId === claimRule.id)],
    rules: verdict.rules.map(replaceStatus),
  };
}

/** A checked claim counts as a post. Otherwise a false one would be in an audit's rate, and a true one outside it. */
export function hasSessionPost(verdict: Verdict): boolean {
  return hasWrite(verdict) || hasCheckedClaim(verdict);
}

function hasWrite({ summary }: Verdict): boolean {
  return (summary.timeline?.posts ?? []).some(({ type }) => !NON_POSTING_TYPES.has(type));
}

function hasCheckedClaim({ rules }: Verdict): boolean {
  return rules.some(({ id, status }) => id === testClaim.id && status !== "skipped");
}
