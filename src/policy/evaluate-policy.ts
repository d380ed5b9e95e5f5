import { deduplicate, groupBy } from "../base/collections.ts";
import { BUILT_IN_CODES, findBuiltInWarnings } from "../checks/built-in-warnings.ts";
import type { RoleStatus } from "../checks/rule.ts";
import { summarizeReview } from "../presets/review/preset.ts";
import { summarizeTasks } from "../presets/tasks/preset.ts";
import type { Source } from "../run/source.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { evaluateRule } from "./evaluate-rule.ts";
import { findIgnoredDenials } from "./ignored-denials.ts";
import type { Policy } from "./policy.ts";
import { createSharedContext } from "./rule-context.ts";
import { summarizeRun } from "./summary.ts";
import type { Finding, Outcome, Verdict } from "./verdict.ts";

/** Evaluates each rule of `policy` independently, and combines the results. Every command gets its verdict here. */
export function evaluatePolicy(source: Source, policy: Policy): Verdict {
  return evaluateRules(source, policy, evaluateRule);
}

/** Returns only the violations, without the summary, which parses every answer. */
export function listViolations(source: Source, policy: Policy): Finding[] {
  const shared = createSharedContext(source, policy);
  const results = policy.rules.map((rule) => evaluateRule(rule, shared));
  return [...results, findIgnoredDenials(source, shared.run, policy)].flatMap((result) => result.violations ?? []);
}

/** Like `evaluatePolicy`, with the function that evaluates one rule. */
export function evaluateRules(source: Source, policy: Policy, evaluate: typeof evaluateRule): Verdict {
  const shared = createSharedContext(source, policy);
  const { run } = shared;
  const results = policy.rules.map((rule) => evaluate(rule, shared));
  const ignoredDenials = findIgnoredDenials(source, run, policy);

  const violations = deduplicateFindings([...results, ignoredDenials].flatMap((result) => result.violations ?? []));
  const errors = deduplicate(results.flatMap((result) => result.error ?? []));
  const outcome = selectOutcome(violations, errors);
  const notes = [...results, ignoredDenials].flatMap((result) => result.notes ?? []);
  if (outcome === "pass" && !run.queue.hasPostingItems)
    notes.push("Nothing to gate: the queue holds nothing that posts.");
  const requiredRoles = results.flatMap((result) => result.requiredRoles ?? []);
  const presetSummaries = [summarizeReview(shared.review, requiredRoles), summarizeTasks(shared.tasks)];
  return {
    outcome,
    violations,
    warnings: [
      ...deduplicateFindings(results.flatMap((result) => result.warnings ?? [])),
      ...findBuiltInWarnings(run).map((warning) => ({ ...warning, remedy: BUILT_IN_CODES[warning.code].remedy })),
    ],
    errors,
    notes,
    rules: results.map(({ id, status, reason }) => ({ id, status, reason })),
    missingInputs: results.flatMap((result) => result.missingInput ?? []),
    requiredRoles: mergeRoleStatuses(requiredRoles),
    summary: summarizeRun(run, presetSummaries, source.omitsSummaryVerdicts),
    reads: run.reads,
  };
}

function selectOutcome(violations: readonly Finding[], errors: readonly string[]): Outcome {
  if (violations.length > 0) return "block";
  return errors.length > 0 ? "error" : "pass";
}

/** Several rules can report the same unreadable input. */
function deduplicateFindings(findings: readonly Finding[]): Finding[] {
  const seenDetails = new Set<string>();
  return findings.filter(({ code, detail }) => {
    if (code !== "input-unreadable") return true;
    const isFirst = !seenDetails.has(detail);
    seenDetails.add(detail);
    return isFirst;
  });
}

/** Returns one status for each role, which is finished, or disclosed, only if every rule found it so. */
function mergeRoleStatuses(statuses: readonly RoleStatus[]): RoleStatus[] {
  const statusesByRole = groupBy(statuses, ({ role }) => normalizeRole(role));
  return Array.from(statusesByRole, ([role, group]) => {
    const unfinished = group.filter(({ status }) => status !== "finished");
    const {
      status = "finished",
      cause,
      isDisclosed,
    } = unfinished.find((other) => !other.isDisclosed) ?? unfinished[0] ?? {};
    return { role, status, cause, isDisclosed };
  });
}
