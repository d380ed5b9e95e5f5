// A preset expects one review in a queue, but a session without a queue can submit several.
import { SUBMISSION } from "../run/queue.ts";
import type { Dispatch } from "../transcript/model.ts";
import type { Write } from "../transcript/write-operations/writes.ts";
import type { EvaluatedRule } from "./evaluate-rule.ts";
import type { Finding } from "./verdict.ts";

export interface SessionReview {
  readonly writes: readonly Write[];
  /** The index of its first write among the session's. */
  readonly startIndex: number;
  /** Whether the answer at `logLocation` was requested after this review, and a later review follows it. */
  belongsToLaterReview(logLocation: string): boolean;
}

/** Each submission ends a review. The writes after the last submission are a review of their own. */
export function splitReviews(writes: readonly Write[], dispatches: readonly Dispatch[]): SessionReview[] {
  const lastSubmissionOrder = writes.findLast(({ post }) => post.type === SUBMISSION)?.post.order ?? 0;
  const startIndexes = [...writes.keys()].filter((index) => index === 0 || writes[index - 1]?.post.type === SUBMISSION);
  return startIndexes.map((startIndex, index) => {
    const reviewWrites = writes.slice(startIndex, startIndexes[index + 1]);
    const endOrder = reviewWrites.at(-1)?.post.order ?? 0;
    const isLater = ({ startOrder }: Dispatch): boolean => startOrder > endOrder && startOrder < lastSubmissionOrder;
    return {
      writes: reviewWrites,
      startIndex,
      belongsToLaterReview: (logLocation) =>
        dispatches.some((dispatch) => dispatch.endLocation === logLocation && isLater(dispatch)),
    };
  });
}

/** Converts the `result` of a rule on `review`, so that each `itemIndex` refers to the session's writes. */
export function toSessionResult(result: EvaluatedRule, review: SessionReview): EvaluatedRule {
  const convertFindings = (findings: readonly Finding[] = []): Finding[] =>
    findings
      .filter(({ logLocation }) => logLocation === undefined || !review.belongsToLaterReview(logLocation))
      .map(({ itemIndex, ...finding }) =>
        itemIndex === undefined ? finding : { ...finding, itemIndex: itemIndex + review.startIndex },
      );
  const [violations, warnings] = [convertFindings(result.violations), convertFindings(result.warnings)];
  const hasLostCause = result.status === "failed" && violations.length + warnings.length === 0;
  return { ...result, violations, warnings, status: hasLostCause ? "passed" : result.status };
}
