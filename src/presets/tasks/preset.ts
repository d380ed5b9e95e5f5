import { DerivedValues } from "../../base/derived-values.ts";
import { getPresentValue, mapResult, toPresent } from "../../base/read-result.ts";
import type { Rule } from "../../checks/rule.ts";
import type { Run } from "../../run/run.ts";
import type { DispatchRecord } from "../../transcript/model.ts";
import type { GetRuleOptions } from "../preset.ts";
import { collectEvidence } from "./collect-evidence.ts";
import { createTasksConfig } from "./config.ts";
import type { TasksContext, TasksEvidence } from "./context.ts";
import type { Task } from "./evidence-status.ts";
import { readLedger } from "./ledger/extract.ts";
import { hasTaskPlan, readTaskPlan } from "./plan.ts";
import { ATTRIBUTION_RULE } from "./rules/attribution.ts";
import { LEDGER_RULE } from "./rules/ledger.ts";
import { readStagedRecords } from "./staged-records.ts";

export type { TasksContext, TasksEvidence };

export const TASK_RULES: readonly Rule<unknown, string, TasksContext>[] = [ATTRIBUTION_RULE, LEDGER_RULE];

export function createTasksEvidence(run: Run, getRuleOptions: GetRuleOptions): TasksEvidence {
  const derived = new DerivedValues(run);
  const computeAttribution = (): TasksEvidence["attribution"] =>
    mapResult(readTaskPlan(run), (plan) => toPresent(collectEvidence(run, evidence, plan)));
  const evidence: TasksEvidence = {
    config: createTasksConfig(getRuleOptions),
    get hasPlan() {
      return hasTaskPlan(run);
    },
    get ledger() {
      return derived.get(readLedger);
    },
    get stagedRecords() {
      return derived.get(readStagedRecords);
    },
    get attribution() {
      return derived.get(computeAttribution);
    },
    peekLoaded: () => ({
      ledger: derived.peek(readLedger),
      stagedRecords: derived.peek(readStagedRecords),
      attribution: derived.peek(computeAttribution),
    }),
  };
  return evidence;
}

interface TasksSummary {
  /** Those of the ledger, and then the staged records. */
  readonly dispatches: readonly DispatchRecord[];
  /** `undefined` if no rule read a usable plan. */
  readonly tasks: readonly Task[] | undefined;
}

/** Summarizes what the rules have read. It reads nothing itself, so it adds nothing to the saved inputs. */
export function summarizeTasks(tasks: TasksEvidence): TasksSummary {
  const { ledger, stagedRecords, attribution } = tasks.peekLoaded();
  return {
    dispatches: [...(getPresentValue(ledger)?.dispatches ?? []), ...(stagedRecords?.dispatches ?? [])],
    tasks: getPresentValue(attribution)?.tasks,
  };
}
