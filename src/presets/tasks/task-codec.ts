// The JSON that users see for a task, which docs/formats.md describes. The string in each mapping is the stored key.
import { defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import type { EvidenceStatus, Task, TaskEvidence } from "./evidence-status.ts";
import { PLANNED_TASK_KEYS } from "./plan.ts";
import type { UnusedInput } from "./task-dispatch.ts";
import { EVIDENCE_SOURCE_CODEC, TASK_ROLE_CODEC, TASK_VERDICT_CODEC, UNUSED_INPUT_CODEC } from "./task-dispatch.ts";

/** A task evidence file, which the gate writes. */
export interface TaskFile extends Pick<Task, "id" | "status" | "requiredRoles" | "evidence"> {
  readonly formatVersion: 1;
}

export interface EvaluatedTask extends Task {
  readonly evidenceStatus: EvidenceStatus;
}

/** The output of `dispatch-gate tasks`. */
export interface TasksReport {
  readonly formatVersion: 1;
  readonly tasks: readonly EvaluatedTask[];
  readonly ignored: readonly UnusedInput[];
  readonly warnings: readonly string[];
  /** The completed tasks that are unattributed or not passed. */
  readonly failingTaskIds: readonly string[];
}

const EVIDENCE_ITEM_CODEC = defineObjectCodec<TaskEvidence>({
  role: ["role", TASK_ROLE_CODEC],
  verdict: ["verdict", TASK_VERDICT_CODEC.nullable],
  source: ["source", EVIDENCE_SOURCE_CODEC],
  location: ["where", STRING],
  attributedBy: ["attributedBy", defineEnumCodec(["verdict-row", "single-task", "evidence-file"])],
  finishedAt: ["finishedAt", NUMBER.optional],
});

export const TASK_FILE_CODEC = defineObjectCodec<TaskFile>({
  formatVersion: ["taskEvidenceVersion", defineEnumCodec([1])],
  id: ["taskId", STRING],
  status: ["status", STRING],
  requiredRoles: ["needs", TASK_ROLE_CODEC.list],
  evidence: ["evidence", EVIDENCE_ITEM_CODEC.list],
});

const EVALUATED_TASK_CODEC = defineObjectCodec<EvaluatedTask>({
  ...PLANNED_TASK_KEYS,
  requiredRoles: ["needs", TASK_ROLE_CODEC.list],
  missingSwarmGates: ["lacksGates", STRING.list],
  evidence: ["evidence", EVIDENCE_ITEM_CODEC.list],
  evidenceStatus: ["standing", defineEnumCodec(["unattributed", "not passed", "skipped", "passed"])],
});

export const TASKS_REPORT_CODEC = defineObjectCodec<TasksReport>({
  formatVersion: ["tasksVersion", defineEnumCodec([1])],
  tasks: ["tasks", EVALUATED_TASK_CODEC.list],
  ignored: ["ignored", UNUSED_INPUT_CODEC.list],
  warnings: ["warnings", STRING.list],
  failingTaskIds: ["failing", STRING.list],
});
