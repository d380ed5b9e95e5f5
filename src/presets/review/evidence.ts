import { DerivedValues } from "../../base/derived-values.ts";
import type { ReadResult } from "../../base/read-result.ts";
import type { CommandPosition, Deadline } from "../../checks/deadline.ts";
import type { Run } from "../../run/run.ts";
import type { Reconciliation, Verification } from "../../transcript/answers/model.ts";
import { isEveryFinderLogged } from "./claims.ts";
import type { ReviewConfig } from "./config.ts";
import {
  getTrustedDispatcherResult,
  isDispatchedDirectly,
  listDispatcherCalls,
  readDispatcherResult,
} from "./dispatcher-script.ts";
import type { DispatcherResult, LoggedAnswer, ReviewDepth, ReviewEvidence } from "./evidence-types.ts";
import { findReviewDeadline, groupLoggedAnswersByRole } from "./logged-answers.ts";
import { collectThreadIdsToResolve, getReconciliation, getVerifications, hasTriageWaiver } from "./outputs.ts";
import { readReviewDepth } from "./review-depth.ts";
import { listStagedAgents, readPlannedAgents } from "./roster.ts";
import { collectSupportingAgents } from "./supporting-agents.ts";

export class LazyReviewEvidence implements ReviewEvidence {
  readonly run: Run;
  readonly config: ReviewConfig;
  readonly #values = new DerivedValues<ReviewEvidence>(this);

  constructor(run: Run, config: ReviewConfig) {
    this.run = run;
    this.config = config;
  }

  get depth(): ReviewDepth {
    return this.#values.get(readReviewDepth);
  }

  get runsFullRoster(): boolean {
    return this.depth === "full" || this.depth === "scoped";
  }

  get hasTriageWaiver(): boolean {
    return this.#values.get(hasTriageWaiver);
  }

  get plannedAgents(): ReadResult<readonly string[]> {
    return readPlannedAgents(this.run);
  }

  get stagedAgents(): readonly string[] {
    return this.#values.get(listStagedAgents);
  }

  get deadline(): Deadline | undefined {
    return this.#values.get(findReviewDeadline);
  }

  get loggedAnswers(): ReadonlyMap<string, readonly LoggedAnswer[]> {
    return this.#values.get(groupLoggedAnswersByRole);
  }

  get dispatcherCalls(): readonly CommandPosition[] {
    return this.#values.get(listDispatcherCalls);
  }

  get isDispatchedDirectly(): boolean {
    return this.#values.get(isDispatchedDirectly);
  }

  get dispatcherResult(): DispatcherResult | undefined {
    return this.#values.get(readDispatcherResult);
  }

  get trustedDispatcherResult(): DispatcherResult | undefined {
    return this.#values.get(getTrustedDispatcherResult);
  }

  get isEveryFinderLogged(): boolean {
    return this.#values.get(isEveryFinderLogged);
  }

  get verifications(): readonly Verification[] {
    return this.#values.get(getVerifications);
  }

  get reconciliation(): Reconciliation | undefined {
    return this.#values.get(getReconciliation);
  }

  get threadIdsToResolve(): ReadonlySet<string> {
    return this.#values.get(collectThreadIdsToResolve);
  }

  get supportingAgents(): ReadonlyMap<string, string> {
    return this.#values.get(collectSupportingAgents);
  }

  peekDepth(): ReviewDepth | undefined {
    return this.#values.peek(readReviewDepth);
  }
}
