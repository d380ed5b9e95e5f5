import { countOccurrences, deduplicate, getOrCreate } from "../../base/collections.ts";
import { truncate } from "../../base/message-format.ts";
import type { Finding, RuleSummary, Verdict } from "../../policy/verdict.ts";

export const MAX_EXAMPLES = 3;

/** In ascending priority: if several rules of a run have the same id, the last of their statuses is counted. */
const STATUSES = ["skipped", "passed", "unknown", "warned", "failed"] as const;

/** The result of one rule id in one run. A rule `failed` only if it blocks the run. */
export interface RuleOutcome {
  readonly id: string;
  readonly status: (typeof STATUSES)[number];
  readonly violationCodes: readonly string[];
  readonly warningCodes: readonly string[];
}

/** Every count is a number of runs. */
export interface RuleStatistics {
  readonly id: string;
  readonly appliedCount: number;
  readonly failedCount: number;
  /** The rule reported a warning and no violation. */
  readonly warnedCount: number;
  readonly unknownCount: number;
  readonly countByViolationCode: Readonly<Record<string, number>>;
  readonly countByWarningCode: Readonly<Record<string, number>>;
  /** Runs in which the rule failed. */
  readonly examplePaths: readonly string[];
}

interface RunWithRules {
  readonly path: string;
  readonly rules: readonly RuleOutcome[];
}

/** Most runs have no finding and one of a few lists of statuses, and an audit keeps the outcomes of every run. */
const outcomesWithoutFindings = new Map<string, readonly RuleOutcome[]>();

export function listRuleOutcomes(verdict: Verdict): readonly RuleOutcome[] {
  if (verdict.violations.length + verdict.warnings.length > 0) return mergeRuleOutcomes(verdict);
  let key = "";
  for (const { id, status } of verdict.rules) key += `${id.length} ${id}${status}`;
  return getOrCreate(outcomesWithoutFindings, key, () => mergeRuleOutcomes(verdict));
}

/** A user's rule may have the id of a preset's rule, and an id must count once for each run. */
function mergeRuleOutcomes(verdict: Verdict): RuleOutcome[] {
  const outcomesById = new Map<string, RuleOutcome>();
  for (const rule of verdict.rules) {
    const outcome = toRuleOutcome(rule, verdict);
    const previousStatus = outcomesById.get(rule.id)?.status ?? "skipped";
    if (STATUSES.indexOf(outcome.status) >= STATUSES.indexOf(previousStatus)) outcomesById.set(rule.id, outcome);
  }
  return [...outcomesById.values()];
}

function toRuleOutcome({ id, status }: RuleSummary, verdict: Verdict): RuleOutcome {
  const violationCodes = listRuleCodes(verdict.violations, id);
  const warningCodes = listRuleCodes(verdict.warnings, id);
  const getStatus = (): RuleOutcome["status"] => {
    if (status === "unknown" || status === "errored") return "unknown";
    // A failed rule has no finding of its own if another rule reported the same unreadable input.
    const isBlocking = verdict.outcome === "block" && (violationCodes.length > 0 || warningCodes.length === 0);
    if (status === "failed") return isBlocking ? "failed" : "warned";
    return warningCodes.length > 0 ? "warned" : status;
  };
  return { id, status: getStatus(), violationCodes, warningCodes };
}

function listRuleCodes(findings: readonly Finding[], id: string): readonly string[] {
  return deduplicate(findings.filter(({ ruleId }) => ruleId === id).map(({ code }) => truncate(code)));
}

/** Sorts the rules by the number of runs that they block, descending. */
export function aggregateRuleOutcomes(runs: readonly RunWithRules[]): RuleStatistics[] {
  const counters = new Map<string, RuleCounter>();
  for (const { path, rules } of runs) {
    for (const outcome of rules) getOrCreate(counters, outcome.id, () => new RuleCounter()).add(path, outcome);
  }
  return Array.from(counters, ([id, counter]) => counter.toStatistics(id)).sort(
    (a, b) => b.failedCount - a.failedCount || b.warnedCount - a.warnedCount,
  );
}

class RuleCounter {
  readonly #countByStatus = { skipped: 0, passed: 0, unknown: 0, warned: 0, failed: 0 };
  readonly #violationCodes: string[] = [];
  readonly #warningCodes: string[] = [];
  readonly #examplePaths: string[] = [];

  add(path: string, { status, violationCodes, warningCodes }: RuleOutcome): void {
    this.#countByStatus[status] += 1;
    for (const code of violationCodes) this.#violationCodes.push(code);
    for (const code of warningCodes) this.#warningCodes.push(code);
    if (status === "failed" && this.#examplePaths.length < MAX_EXAMPLES) this.#examplePaths.push(path);
  }

  toStatistics(id: string): RuleStatistics {
    const { passed, unknown, warned, failed } = this.#countByStatus;
    return {
      id,
      appliedCount: passed + warned + failed,
      failedCount: failed,
      warnedCount: warned,
      unknownCount: unknown,
      countByViolationCode: countOccurrences(this.#violationCodes),
      countByWarningCode: countOccurrences(this.#warningCodes),
      examplePaths: this.#examplePaths,
    };
  }
}
