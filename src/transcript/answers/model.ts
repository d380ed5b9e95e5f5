export interface CodeLocation {
  /** Empty for a finding on the whole change. */
  readonly path: string;
  readonly line: number | undefined;
}

/** A defect that a sub-agent reports, or a claim that is built from one. */
export interface ReviewFinding extends CodeLocation {
  readonly id: string | undefined;
  readonly isBlocking: boolean;
  /** It is marked as blocking, but `isBlocking` is false because the author disputes it. */
  readonly isDisputedBlocker?: boolean | undefined;
}

/** The validator's decision on the claim with this `id`. */
export interface Verification {
  readonly id: string;
  readonly isRefuted: boolean;
  /** The claim is neither refuted nor made non-blocking. */
  readonly isConfirmed: boolean;
  /** If set, it overrides the claim's value. */
  readonly line: number | undefined;
  /** If set, it overrides the claim's value. */
  readonly isBlocking: boolean | undefined;
}

/** The reconciler's decisions on the open review threads. */
export interface Reconciliation {
  readonly threadIdsToResolve: readonly string[];
  /** The locations that an open thread already covers, so that they need no new comment. */
  readonly coveredLocations: readonly CodeLocation[];
}

/** The fields that rules use from a sub-agent's final text. It is saved, so it holds no prose. */
export interface Answer extends Reconciliation {
  readonly hasRoleKeys: boolean;
  readonly findings: readonly ReviewFinding[];
  readonly verifications: readonly Verification[];
  /** Triage found nothing to review. */
  readonly waivesReview: boolean;
  /** A reviewer has no finding, and its text says that it could not or would not review the change. */
  readonly hasFailureStatement?: boolean | undefined;
}

export type ParsedAnswer = { readonly kind: "usable"; readonly answer: Answer } | UnusableAnswer;

export interface UnusableAnswer {
  readonly kind: "unusable";
  /** Completes a sentence whose subject is the text, such as "is empty". */
  readonly reason: string;
  /** The findings that could still be read. A later answer does not remove them. */
  readonly findings?: readonly ReviewFinding[] | undefined;
}

export function listAnswerFindings(parsed: ParsedAnswer | undefined): readonly ReviewFinding[] {
  return (parsed?.kind === "usable" ? parsed.answer : parsed)?.findings ?? [];
}

export function getUsableAnswer(parsed: ParsedAnswer | undefined): Answer | undefined {
  return parsed?.kind === "usable" ? parsed.answer : undefined;
}
