// The first event of opencode-swarm's `plan-ledger.jsonl`. That file is unrelated to the gate's dispatch ledger.
import { Codec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { asObject, asTime, parseJson } from "../../base/json.ts";
import { validate } from "../../base/json-validation.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue, mapResult } from "../../base/read-result.ts";
import type { FileExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { toTaskPlan } from "./plan.ts";

export interface PlanStart {
  /** When the plan was created, in milliseconds since the epoch. */
  readonly time: number;
  /** The tasks that were already done then. */
  readonly doneTaskIds: ReadonlySet<string>;
}

/** If the plan's time is unreadable, any dated gate entry may be from an earlier plan. */
const LATEST_TIME = Number.MAX_SAFE_INTEGER;

const PLAN_START_CODEC = defineObjectCodec<PlanStart>({
  time: ["time", NUMBER],
  doneTaskIds: [
    "done",
    STRING.list.convert<ReadonlySet<string>>(
      (ids) => [...ids],
      (ids) => new Set(ids),
    ),
  ],
});

const PLAN_START_EXTRACT: FileExtract<PlanStart | undefined> = {
  id: "start",
  codec: new Codec(
    (start) => (start ? PLAN_START_CODEC.encode(start) : false),
    (stored, path) => (stored === false ? undefined : PLAN_START_CODEC.decode(stored, path)),
  ),
  extract: parsePlanStart,
};

/** Returns `undefined` if the run does not record when its plan was created. */
export function readPlanStart(run: Run): PlanStart | undefined {
  return readIfUploaded(() => run.extractFromFile("staging/plan-ledger.jsonl", PLAN_START_EXTRACT));
}

function parsePlanStart(file: ReadResult<string>): PlanStart | undefined {
  if (file.state === "absent") return undefined;
  const firstEvent = mapResult(file, (text) => parseJson(text.trimStart().split("\n", 1)[0] || "{}"));
  if (firstEvent.state !== "present") return { time: LATEST_TIME, doneTaskIds: new Set() };
  const { event_type: eventType, timestamp, payload } = asObject(firstEvent.value);
  if (eventType !== "plan_created") return undefined;
  const tasks = getPresentValue(validate(() => toTaskPlan(asObject(payload).plan)))?.tasks ?? [];
  return {
    time: asTime(timestamp) ?? LATEST_TIME,
    doneTaskIds: new Set(tasks.filter(({ isDone }) => isDone).map(({ id }) => id)),
  };
}
