import { defineObjectCodec } from "../../base/codec.ts";
import { findDeadline, hasEndedInTime } from "../../checks/deadline.ts";
import { getDispatches } from "../../checks/role-status.ts";
import type { LogExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { END_OF_LOG } from "../../transcript/model.ts";
import type { TaskContent, TaskDispatch } from "./task-dispatch.ts";
import { TASK_CONTENT_KEYS } from "./task-dispatch.ts";
import { findNamedTasks } from "./task-ids.ts";
import { parseTaskAnswer } from "./task-verdict-parser.ts";

export interface LoggedDispatch extends TaskDispatch {
  /** It answered after the deadline. */
  readonly isLate: boolean;
}

/** One value for each dispatch of the log, with the same index. */
const TASK_CONTENT_EXTRACT: LogExtract<readonly TaskContent[]> = {
  id: "task replies",
  codec: defineObjectCodec<TaskContent>(TASK_CONTENT_KEYS).list,
  extract: ({ texts }) =>
    texts.map(({ prompts, answer }) => ({
      taskIdGroups: prompts.flatMap((prompt) => findNamedTasks([], prompt)),
      answer: parseTaskAnswer(answer ?? ""),
    })),
};

/** Returns the dispatches of the engine's log, in the order in which they ended. */
export function readLoggedDispatches(run: Run): LoggedDispatch[] {
  const contents = run.extractFromLog(TASK_CONTENT_EXTRACT);
  const deadline = findDeadline(run);
  return getDispatches(run)
    .map((dispatch, index) => ({
      ...dispatch,
      taskIdGroups: contents?.[index]?.taskIdGroups ?? [],
      answer: contents?.[index]?.answer,
      isLate: dispatch.status === "finished" && !hasEndedInTime(dispatch, deadline),
    }))
    .sort((a, b) => (a.endOrder ?? END_OF_LOG) - (b.endOrder ?? END_OF_LOG));
}
