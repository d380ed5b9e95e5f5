import type { ReadResult } from "../../base/read-result.ts";
import type { CommandPosition, Deadline } from "../../checks/deadline.ts";
import type { RuleContext } from "../../checks/rule.ts";
import type { Run } from "../../run/run.ts";
import type { ParsedAnswer, Reconciliation, ReviewFinding, Verification } from "../../transcript/answers/model.ts";
import type { Dispatch } from "../../transcript/model.ts";
import type { ReviewConfig } from "./config.ts";

export type ReviewContext = RuleContext & { readonly review: ReviewEvidence };

/**
 * What the preset's rules know about a run. Each value is computed on first access, because the reads define the saved
 * inputs. An access can therefore throw `NotUploaded` or `UnusablePathError`.
 */
export interface ReviewEvidence {
  readonly run: Run;
  readonly config: ReviewConfig;
  readonly depth: ReviewDepth;
  /** Whether `depth` includes triage and the planned reviewers. */
  readonly runsFullRoster: boolean;
  /** Triage found nothing to review, at a depth that includes it. */
  readonly hasTriageWaiver: boolean;
  /** The reviewers that routing.json plans. */
  readonly plannedAgents: ReadResult<readonly string[]>;
  /** The sub-agents that have a file in `out/`. */
  readonly stagedAgents: readonly string[];
  /** The post before which the sub-agents must answer. */
  readonly deadline: Deadline | undefined;
  /** The log's dispatches, by normalized role. A built-in agent's dispatch is under its inferred role. */
  readonly loggedAnswers: ReadonlyMap<string, readonly LoggedAnswer[]>;
  /** The commands that execute the dispatcher. */
  readonly dispatcherCalls: readonly CommandPosition[];
  /** The log is intact up to the deadline and shows no dispatcher, so it must contain every sub-agent. */
  readonly isDispatchedDirectly: boolean;
  readonly dispatcherResult: DispatcherResult | undefined;
  /** `dispatcherResult`, unless the log shows that the dispatcher did not run. */
  readonly trustedDispatcherResult: DispatcherResult | undefined;
  /** The log has an answer of every finder, so it has every review finding. */
  readonly isEveryFinderLogged: boolean;
  readonly verifications: readonly Verification[];
  /** The reconciler's decisions: from the dispatcher's result, or else from its latest usable answer. */
  readonly reconciliation: Reconciliation | undefined;
  readonly threadIdsToResolve: ReadonlySet<string>;
  /** The sub-agents on whose usable outputs the queue depends, by normalized role. */
  readonly supportingAgents: ReadonlyMap<string, string>;
  /** Returns `depth` only if a rule has read it. It is for the summary. */
  peekDepth(): ReviewDepth | undefined;
}

export type ReviewDepth = "full" | "scoped" | "flip-gated" | "fast";

export interface LoggedAnswer {
  readonly dispatch: Dispatch;
  /** `undefined` if the log does not contain the answer's text. */
  readonly parsed: ParsedAnswer | undefined;
  /** The sub-agent produced its role's file in `out/`, so that file is its answer. */
  readonly wroteOutputFile: boolean;
}

/** What the dispatcher recorded in `file`. */
export interface DispatcherResult {
  readonly file: string;
  readonly claims: readonly ReviewFinding[] | undefined;
  readonly reconciliation: Reconciliation | undefined;
  readonly unusableThreadCount: number;
}
