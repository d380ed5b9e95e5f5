import type { Deadline } from "../../checks/deadline.ts";
import { findDeadline } from "../../checks/deadline.ts";
import type { RuleContext } from "../../checks/rule.ts";
import type { Run } from "../../run/run.ts";
import type { BaselineConfig } from "./config.ts";
import type { Delegation } from "./delegations.ts";
import { listDelegations } from "./delegations.ts";
import { RoleMentions } from "./role-mentions.ts";
import type { TestEvent } from "./test-history.ts";
import { createTestEventsExtract } from "./test-history.ts";

export interface BaselineContext extends RuleContext {
  readonly baseline: BaselineEvidence;
}

/** What the preset's rules know of a run. Each value is read when a rule first needs it. */
export class BaselineEvidence {
  readonly #run: Run;
  readonly #config: BaselineConfig;
  #delegations: readonly Delegation[] | undefined;
  #roleMentions: RoleMentions | undefined;

  constructor(run: Run, config: BaselineConfig) {
    this.#run = run;
    this.#config = config;
  }

  get hasLog(): boolean {
    return this.#run.getTimeline().state === "present";
  }

  /** The post that carries the run's verdict. */
  get deadline(): Deadline | undefined {
    return findDeadline(this.#run);
  }

  get delegations(): readonly Delegation[] {
    this.#delegations ??= listDelegations(this.#run);
    return this.#delegations;
  }

  get roleMentions(): RoleMentions {
    this.#roleMentions ??= new RoleMentions(this.#run.queue);
    return this.#roleMentions;
  }

  get testEvents(): readonly TestEvent[] {
    return this.#run.extractFromLog(createTestEventsExtract(this.#config.editFilter)) ?? [];
  }
}

/** The result of a rule that the log cannot decide. It leaves the outcome as it is, and `log-readable` warns. */
export function reportUnknown(logError = "cannot be read"): { readonly status: "unknown"; readonly reason: string } {
  return { status: "unknown", reason: `the engine's log ${logError}` };
}
