import { deduplicate } from "../base/collections.ts";
import type { RoleStatus, RuleFinding } from "../checks/rule.ts";
import { Reads } from "../run/run.ts";
import type { Summary } from "./summary.ts";
import { EMPTY_SUMMARY } from "./summary.ts";

export type Outcome = "pass" | "block" | "error";

export interface Finding extends RuleFinding {
  readonly code: string;
  readonly remedy: string;
  /** The id of the rule that reported it. It is `undefined` for a built-in warning, or if only a stamp records it. */
  readonly ruleId?: string | undefined;
}

export interface RuleSummary {
  readonly id: string;
  readonly status: "passed" | "failed" | "skipped" | "unknown" | "errored";
  readonly reason: string;
}

/** An input that a rule needs and a replay does not have. */
export interface MissingInput {
  readonly ruleId: string;
  readonly isPresetRule: boolean;
  readonly inputLabel: string;
  /** The rule is skipped in a run that does not stage this input. */
  readonly isOptional: boolean;
}

export interface Verdict {
  readonly outcome: Outcome;
  readonly violations: readonly Finding[];
  readonly warnings: readonly Finding[];
  /** Why the gate cannot evaluate the run, each with a remedy. */
  readonly errors: readonly string[];
  readonly notes: readonly string[];
  readonly rules: readonly RuleSummary[];
  readonly missingInputs: readonly MissingInput[];
  readonly requiredRoles: readonly RoleStatus[];
  readonly summary: Summary;
  readonly reads: Reads;
}

export function createErrorVerdict(...errors: readonly string[]): Verdict {
  return {
    outcome: "error",
    violations: [],
    warnings: [],
    errors,
    notes: [],
    rules: [],
    missingInputs: [],
    requiredRoles: [],
    summary: EMPTY_SUMMARY,
    reads: new Reads(),
  };
}

/** A `block` outcome stays, because an error elsewhere does not make a violation uncertain. */
export function addErrors(verdict: Verdict, errors: readonly string[]): Verdict {
  if (errors.length === 0) return verdict;
  return {
    ...verdict,
    outcome: verdict.outcome === "block" ? "block" : "error",
    errors: [...errors, ...verdict.errors],
  };
}

export function addNotes(verdict: Verdict, notes: readonly string[]): Verdict {
  return { ...verdict, notes: [...verdict.notes, ...notes] };
}

export function listViolationCodes({ violations }: Pick<Verdict, "violations">): string[] {
  return deduplicate(violations.map((violation) => violation.code));
}

/** An outcome with its violation codes, as a stamp records it or a policy test expects it. */
export interface OutcomeWithCodes {
  readonly outcome: Outcome;
  readonly codes: readonly string[];
}

export function matchesOutcome(verdict: Pick<Verdict, "outcome" | "violations">, expected: OutcomeWithCodes): boolean {
  const hasSameCodes = listViolationCodes(verdict).sort().join() === expected.codes.toSorted().join();
  return verdict.outcome === expected.outcome && hasSameCodes;
}
