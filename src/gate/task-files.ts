// The task evidence files. Their directory may also hold files of the agent or the user, which must not be lost.
import { join } from "node:path";
import { DiskDirectory } from "../base/disk.ts";
import { validate } from "../base/json-validation.ts";
import { LIMITS } from "../base/limits.ts";
import { getPresentValue, mapResult } from "../base/read-result.ts";
import { hasEntry, moveToBackup, removeFile, writeAtomically } from "../base/write.ts";
import type { Task } from "../presets/tasks/evidence-status.ts";
import { TASK_FILE_CODEC } from "../presets/tasks/task-codec.ts";
import { toTaskId } from "../presets/tasks/task-ids.ts";
import { toJson } from "../report/escape.ts";
import { parseJsonFile, readTextFile } from "../run/text-files.ts";

/**
 * Writes a file for each task that has evidence, removes the gate's files for all other tasks, and returns the written
 * paths. A file that the gate did not write is moved to a backup if its name is needed, and otherwise left alone.
 */
export function writeTaskFiles(directory: string, tasks: readonly Task[]): string[] {
  const tasksWithEvidence = tasks.filter(hasEvidence);
  removeStaleTaskFiles(directory, new Set(tasksWithEvidence.map(({ id }) => id)));
  return tasksWithEvidence.map((task) => {
    const path = getTaskFilePath(directory, task.id);
    if (hasNameCollision(directory, task)) moveToBackup(path);
    writeAtomically(path, toJson(TASK_FILE_CODEC.encode({ ...task, formatVersion: 1 })));
    return path;
  });
}

/** Returns the first path that `writeTaskFiles` would move to a backup. */
export function findNameCollision(directory: string, tasks: readonly Task[]): string | undefined {
  const collidingTask = tasks.find((task) => hasEvidence(task) && hasNameCollision(directory, task));
  return collidingTask && getTaskFilePath(directory, collidingTask.id);
}

/** A stale file would state that its task has evidence. */
function removeStaleTaskFiles(directory: string, currentIds: ReadonlySet<string>): void {
  for (const name of new DiskDirectory(directory).entries.keys()) {
    const id = toTaskId(/^([\d.]+)\.json$/.exec(name)?.[1]);
    if (id && !currentIds.has(id) && isWrittenByGate(directory, id)) removeFile(getTaskFilePath(directory, id));
  }
}

function hasEvidence({ evidence }: Task): boolean {
  return evidence.length > 0;
}

function hasNameCollision(directory: string, { id }: Task): boolean {
  return hasEntry(getTaskFilePath(directory, id)) && !isWrittenByGate(directory, id);
}

/** Whether the task's path has a regular file in the task evidence format, for that task. */
function isWrittenByGate(directory: string, taskId: string): boolean {
  const json = parseJsonFile(readTextFile(getTaskFilePath(directory, taskId), LIMITS.savedInputsBytes));
  const taskFile = mapResult(json, (stored) => validate(() => TASK_FILE_CODEC.decode(stored, "")));
  return getPresentValue(taskFile)?.id === taskId;
}

function getTaskFilePath(directory: string, taskId: string): string {
  return join(directory, `${taskId}.json`);
}
