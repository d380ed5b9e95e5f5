// Only types, so that the rules and the evidence object that they receive do not import each other.
import type { ReadResult } from "../../base/read-result.ts";
import type { RuleContext } from "../../checks/rule.ts";
import type { DispatchRecord } from "../../transcript/model.ts";
import type { TasksConfig } from "./config.ts";
import type { Task } from "./evidence-status.ts";
import type { RunLedger } from "./ledger/extract.ts";
import type { StagedRecords } from "./staged-records.ts";
import type { UnusedInput } from "./task-dispatch.ts";

export type TasksContext = RuleContext & { readonly tasks: TasksEvidence };

interface MemoizedValues {
  readonly ledger: ReadResult<RunLedger>;
  readonly stagedRecords: StagedRecords;
  /** It is absent or damaged if the plan is. */
  readonly attribution: ReadResult<Attribution>;
}

/** Each getter reads its inputs on first use, because the reads define the saved inputs. */
export interface TasksEvidence extends MemoizedValues {
  readonly config: TasksConfig;
  /** A `plan.json` is staged that has `phases` or cannot be parsed. Other tools use that file name too. */
  readonly hasPlan: boolean;
  /** Returns the values that are already computed. Rules must not call this, or their order would matter. */
  peekLoaded(): { readonly [Name in keyof MemoizedValues]: MemoizedValues[Name] | undefined };
}

/** The tasks of the plan with their evidence, and the inputs that gave none. */
export interface Attribution {
  readonly tasks: readonly Task[];
  /** The dispatches and files that count for no task. */
  readonly ignored: readonly UnusedInput[];
  /** The files that may hold a verdict or a completed task, and cannot be read. */
  readonly unreadable: readonly UnusedInput[];
  /** The dispatches whose answer has a row with the other role's tag. */
  readonly mistagged: readonly DispatchRecord[];
}
