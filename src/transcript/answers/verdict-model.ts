/** From best to worst. */
export const ANSWER_VERDICTS = ["approve", "conditional", "block"] as const;
export type AnswerVerdict = (typeof ANSWER_VERDICTS)[number];

export interface Statement {
  /** `undefined` if an explicit label has a value that is no known wording. */
  readonly verdict: AnswerVerdict | undefined;
  /**
   * A `final` statement replaces those before it. An `implicit` one, such as `Result: PASS`, may be about one test, so
   * it counts only in an answer that has no other kind.
   */
  readonly kind: "final" | "explicit" | "implicit";
  /** Its label names what it is about, as `Verdict on a.js:` does. No other statement stands in for it. */
  readonly hasSubject?: boolean;
  /** It judges the whole change, so it can supersede the verdict of an earlier round. */
  readonly isOverall?: boolean;
  /** The review round that its label names, and the one that its heading names. */
  readonly labelRound?: number | undefined;
  readonly sectionRound?: number | undefined;
}

export type Severity = "blocking" | "major" | "minor";

export interface FileReference {
  /** As the answer spells it, so it may be absolute or only a basename. */
  readonly path: string;
  readonly line: number | undefined;
}

/** A defect that an answer reports. It holds no prose. */
export interface AnswerFinding {
  readonly format: "json" | "markdown";
  /** `undefined` for a JSON finding without a known severity. */
  readonly severity: Severity | undefined;
  /** The files that it names, in order. */
  readonly files: readonly FileReference[];
}

/** Stands for blocking findings whose text was not parsed. */
export const UNLOCATED_BLOCKER: AnswerFinding = { format: "markdown", severity: "blocking", files: [] };

/** The verdict and the findings of one answer. */
export interface Assessment {
  /** `block` if a finding is blocking, and otherwise the verdict that the answer states. */
  readonly verdict: AnswerVerdict | undefined;
  readonly findings: readonly AnswerFinding[];
}

export function selectWorstVerdict(verdicts: readonly (AnswerVerdict | undefined)[]): AnswerVerdict | undefined {
  return ANSWER_VERDICTS.findLast((verdict) => verdicts.includes(verdict));
}
