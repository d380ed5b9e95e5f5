// The dispatches that the orchestrator recorded as JSON files in the staging directory.
import { defineObjectCodec } from "../../base/codec.ts";
import { sortNaturally } from "../../base/collections.ts";
import type { JsonObject } from "../../base/json.ts";
import { asObject, asText, asTime } from "../../base/json.ts";
import { requireMaxLength, validate } from "../../base/json-validation.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { describeReadFailure, mapResult } from "../../base/read-result.ts";
import type { Run } from "../../run/run.ts";
import { parseJsonFile } from "../../run/text-files.ts";
import type { TaskDispatch, UnusedInput } from "./task-dispatch.ts";
import { TASK_DISPATCH_CODEC, UNUSED_INPUT_CODEC } from "./task-dispatch.ts";
import { findNamedTasks } from "./task-ids.ts";
import { parseTaskAnswer } from "./task-verdict-parser.ts";

export const RECORD_DIRECTORIES = ["dispatches", "lane-results"];

export interface StagedRecords {
  readonly dispatches: readonly TaskDispatch[];
  readonly ignored: readonly UnusedInput[];
  readonly unreadable: readonly UnusedInput[];
}

const STAGED_RECORDS_CODEC = defineObjectCodec<StagedRecords>({
  dispatches: ["dispatches", TASK_DISPATCH_CODEC.list.setDefault([])],
  ignored: ["ignored", UNUSED_INPUT_CODEC.list.setDefault([])],
  unreadable: ["unreadable", UNUSED_INPUT_CODEC.list.setDefault([])],
});

export function readStagedRecords(run: Run): StagedRecords {
  const files = listRecordFiles(run).map((path) =>
    run.extractFromFile(`staging/${path}`, {
      id: "records",
      codec: STAGED_RECORDS_CODEC,
      extract: (file) => parseRecordFile(path, file),
    }),
  );
  return {
    dispatches: files.flatMap(({ dispatches }) => dispatches),
    ignored: files.flatMap(({ ignored }) => ignored),
    unreadable: files.flatMap(({ unreadable }) => unreadable),
  };
}

/** A link or special file (`@`) of any name is included, so that reading it reports an error. */
function listRecordFiles(run: Run): string[] {
  return RECORD_DIRECTORIES.flatMap((directory) => sortNaturally(listFilesRecursively(run, directory)))
    .filter((path) => /(?:\.json|@)$/i.test(path))
    .map((path) => path.replace(/@$/, ""));
}

function listFilesRecursively(run: Run, directory: string): string[] {
  return run.listDirectory(directory).flatMap((name) => {
    const path = `${directory}/${name}`;
    return name.endsWith("/") ? listFilesRecursively(run, path.slice(0, -1)) : path;
  });
}

function parseRecordFile(path: string, file: ReadResult<string>): StagedRecords {
  const parsed = mapResult(parseJsonFile(file), (json) => validate(() => requireRecords(json)));
  if (parsed.state !== "present") {
    return { dispatches: [], ignored: [], unreadable: [{ location: path, reason: describeReadFailure(parsed) }] };
  }
  const records = parsed.value;
  const dispatches = records.flatMap(
    (record, index) => toDispatch(asObject(record), records.length > 1 ? `${path}#${index + 1}` : path) ?? [],
  );
  const ignored = dispatches.length < records.length ? [{ location: path, reason: "a record has no agent" }] : [];
  return { dispatches, ignored, unreadable: [] };
}

/** A file has one record, a list of them, or that list under `lane_results`. */
function requireRecords(json: unknown): readonly unknown[] {
  const content = asObject(json).lane_results ?? json;
  const records = Array.isArray(content) ? content : [content];
  requireMaxLength(records.length, "");
  return records;
}

function toDispatch(record: JsonObject, location: string): TaskDispatch | undefined {
  const role = asText(record.agent)?.trim();
  if (!role) return undefined;
  const answerText = asText(record.output) ?? asText(record.text);
  const idFields = [record.plan_task_id, record.planTaskId, record.task_id, record.taskId];
  return {
    role,
    status: toDispatchStatus(record.status, answerText !== undefined),
    source: "staged",
    location,
    finishedAt: asTime(record.completed_at ?? record.createdAt),
    taskIdGroups: findNamedTasks(idFields, asText(record.prompt)),
    answer: parseTaskAnswer(answerText ?? ""),
  };
}

function toDispatchStatus(recordStatus: unknown, hasAnswer: boolean): TaskDispatch["status"] {
  const status = asText(recordStatus ?? "completed")?.trim() ?? "";
  if (/^(?:completed|consumed)$/i.test(status)) return hasAnswer ? "finished" : "unfinished";
  return /^(?:pending|running)$/i.test(status) ? "unfinished" : "failed";
}
