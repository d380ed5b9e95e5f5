import type { KeyMapping } from "../../base/codec.ts";
import { BOOLEAN, defineObjectCodec, STRING } from "../../base/codec.ts";
import type { JsonObject } from "../../base/json.ts";
import { asObject, asScalarText } from "../../base/json.ts";
import { requireList, requireMaxLength, requireObject, requireSpelling } from "../../base/json-validation.ts";
import { quote } from "../../base/message-format.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { mapResult, toDamaged, toPresent } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { TASK_ID_CODEC, toTaskId } from "./task-ids.ts";

export const TASK_PLAN = "plan.json";

/** Any other status may mean done, so it needs evidence. */
const NOT_DONE_STATUS = /^(?:|pending|to ?do|not started|in progress|blocked|closed|cancell?ed|skipped)$/;

export interface PlannedTask {
  readonly id: string;
  readonly status: string;
  /** Only a task that is done needs evidence. */
  readonly isDone: boolean;
}

export interface TaskPlan {
  /** One for each id, in the plan's order. */
  readonly tasks: readonly PlannedTask[];
  /** The ids of done tasks that `toTaskId` rejects, formatted for a message. */
  readonly invalidIds: readonly string[];
}

export const PLANNED_TASK_KEYS: KeyMapping<PlannedTask> = {
  id: ["id", TASK_ID_CODEC],
  status: ["status", STRING],
  isDone: ["isDone", BOOLEAN],
};

const TASK_PLAN_CODEC = defineObjectCodec<TaskPlan>({
  tasks: ["tasks", defineObjectCodec(PLANNED_TASK_KEYS).list],
  invalidIds: ["invalidIds", STRING.list],
});

const TASK_PLAN_EXTRACT = defineJsonExtract("task plan", TASK_PLAN_CODEC.nullable, toTaskPlan);

export function hasTaskPlan(run: Run): boolean {
  const plan = run.extractFromFile(`staging/${TASK_PLAN}`, TASK_PLAN_EXTRACT);
  return plan.state === "present" ? plan.value !== undefined : plan.state === "damaged";
}

export function readTaskPlan(run: Run): ReadResult<TaskPlan> {
  return mapResult(run.extractFromFile(`staging/${TASK_PLAN}`, TASK_PLAN_EXTRACT), (plan) =>
    plan ? toPresent(plan) : toDamaged({ kind: "wrong-shape", path: "phases", expected: "a list" }),
  );
}

/** Returns `undefined` if `json` has no `phases`. Throws a `ValidationError` if it is malformed. */
export function toTaskPlan(json: unknown): TaskPlan | undefined {
  const { phases } = requireSpelling(asObject(json), ["phases"]);
  if (phases === undefined) return undefined;
  const tasksById = new Map<string, PlannedTask>();
  const invalidIds: string[] = [];
  for (const fields of requireTasks(phases)) {
    const id = toTaskId(fields.id);
    const status = (asScalarText(fields.status ?? "") ?? "unreadable").trim().toLowerCase();
    const isDone = !NOT_DONE_STATUS.test(status.replace(/[_-]/g, " "));
    if (!id && isDone) invalidIds.push(quote(fields.id));
    // A duplicate entry must not revert a done task.
    if (id && !tasksById.get(id)?.isDone) tasksById.set(id, { id, status: status || "unknown", isDone });
  }
  return { tasks: [...tasksById.values()], invalidIds };
}

function requireTasks(phases: unknown): JsonObject[] {
  let taskCount = 0;
  const requireTask = (task: unknown, path: string): JsonObject => {
    taskCount += 1;
    requireMaxLength(taskCount, "phases[*].tasks");
    return requireSpelling(requireObject(task, path), ["id", "status"], path);
  };
  const requirePhase = (phase: unknown, path: string): JsonObject[] => {
    const { tasks } = requireSpelling(requireObject(phase, path), ["tasks"], path);
    return requireList(tasks ?? [], `${path}.tasks`, requireTask);
  };
  return requireList(phases, "phases", requirePhase).flat();
}
