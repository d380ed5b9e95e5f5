import { groupBy } from "../../base/collections.ts";
import { formatList } from "../../base/message-format.ts";
import type { AnswerVerdict } from "../../transcript/answers/verdict-model.ts";
import type { TaskEvidence } from "./evidence-status.ts";
import { isFailingVerdict } from "./evidence-status.ts";
import type { TaskDispatch } from "./task-dispatch.ts";
import type { TaskAnswer, TaskRole, TaskVerdict } from "./task-verdict-parser.ts";
import { NO_TASK_ID, TASK_VERDICTS, VERDICTS_BY_ROLE } from "./task-verdict-parser.ts";

type ItemsByTask = ReadonlyMap<string, TaskEvidence>;

interface DispatchEvidence {
  readonly items: ItemsByTask;
  /** An unreadable row does not show that its task was covered, but it overrides an earlier verdict. */
  readonly unreadableRows: ItemsByTask;
  /** Set if the dispatch counts for no task. */
  readonly ignoreReason?: string;
}

const NO_ITEMS: ItemsByTask = new Map();
const KEYWORDS_BY_ROLE: Readonly<Record<TaskRole, Readonly<Record<AnswerVerdict, TaskVerdict>>>> = {
  reviewer: { approve: "APPROVED", conditional: "CONCERNS", block: "REJECTED" },
  test_engineer: { approve: "PASS", conditional: "UNREADABLE", block: "FAIL" },
};

/** Attributes a dispatch by its verdict rows or, if none is readable, to the only task that it names. */
export function attributeDispatch(
  dispatch: TaskDispatch,
  role: TaskRole,
  plannedIds: ReadonlySet<string>,
): DispatchEvidence {
  const { status, answer } = dispatch;
  if (status === "failed") return ignoreDispatch("the dispatch failed");
  if (status !== "finished") return ignoreDispatch("the dispatch did not finish");
  if (answer?.isEmptyOrError) return ignoreDispatch("its answer is empty, or only an error");

  const ownRows = (answer?.rows ?? []).filter((row) => row.role === role && plannedIds.has(row.taskId));
  // A blocking finding names no task. If no row accounts for it, it applies to every row.
  const isBlockerUnaccounted =
    answer?.hasBlockingFinding && !answer.rows.some(({ verdict }) => isFailingVerdict(verdict));
  const blockerVerdicts = isBlockerUnaccounted ? [KEYWORDS_BY_ROLE[role].block] : [];
  const items = new Map<string, TaskEvidence>();
  const unreadableRows = new Map<string, TaskEvidence>();
  for (const [taskId, rows] of groupBy(ownRows, (row) => row.taskId)) {
    const verdicts = [...rows.map(({ verdict }) => verdict), ...blockerVerdicts];
    const hasReadableRow = verdicts.some((verdict) => verdict !== "UNREADABLE");
    (hasReadableRow ? items : unreadableRows).set(taskId, createItem(dispatch, role, "verdict-row", verdicts));
  }
  if (items.size > 0) return { items, unreadableRows };

  const namedIds = findNamedPlannedIds(dispatch, plannedIds);
  const [taskId] = namedIds;
  if (taskId && namedIds.length === 1) {
    const item = createItem(dispatch, role, "single-task", listSingleTaskVerdicts(dispatch, role, taskId));
    return { items: new Map([[taskId, item]]), unreadableRows: NO_ITEMS };
  }
  const rowsReason =
    unreadableRows.size > 0
      ? `no row of its answer has ${VERDICTS_BY_ROLE[role].join(" or ")} as its whole verdict`
      : "its answer has no verdict row for a task of the plan";
  const namedTasks = taskId ? `several tasks (${formatList(namedIds)})` : "none of them";
  return ignoreDispatch(`${rowsReason}, and the dispatch names ${namedTasks}`, unreadableRows);
}

function ignoreDispatch(ignoreReason: string, unreadableRows = NO_ITEMS): DispatchEvidence {
  return { items: NO_ITEMS, unreadableRows, ignoreReason };
}

/** The most explicit group that has a task of the plan decides. */
function findNamedPlannedIds({ taskIdGroups }: TaskDispatch, plannedIds: ReadonlySet<string>): string[] {
  const plannedGroups = taskIdGroups.map((ids) => ids.filter((id) => plannedIds.has(id)));
  return plannedGroups.find((ids) => ids.length > 0) ?? [];
}

/** Returns every verdict of an answer that is about `taskId` alone. */
function listSingleTaskVerdicts({ answer }: TaskDispatch, role: TaskRole, taskId: string): TaskVerdict[] {
  const rows = answer?.rows ?? [];
  const proseVerdicts = answer ? listProseVerdicts(answer, role) : [];
  const ownRows = rows.filter((row) => row.role === role && (row.taskId === taskId || row.taskId === NO_TASK_ID));
  const mistaggedRows = rows.filter((row) => row.role !== role && row.taskId === taskId);
  const otherVerdicts = [...proseVerdicts, ...mistaggedRows.map(({ verdict }) => verdict)].flatMap((verdict) => {
    if (VERDICTS_BY_ROLE[role].includes(verdict)) return verdict;
    // A failing verdict of the other role is not valid for this role, but it must not count as a pass.
    return isFailingVerdict(verdict) ? "UNREADABLE" : [];
  });
  return [...ownRows.map(({ verdict }) => verdict), ...otherVerdicts];
}

/** The verdict of the whole answer adds to its keywords, and replaces a `VERDICT:` line whose wording is no keyword. */
function listProseVerdicts({ proseVerdicts, verdict }: TaskAnswer, role: TaskRole): readonly TaskVerdict[] {
  if (!verdict) return proseVerdicts;
  return [...proseVerdicts.filter((keyword) => keyword !== "UNREADABLE"), KEYWORDS_BY_ROLE[role][verdict]];
}

function createItem(
  { source, location, finishedAt }: TaskDispatch,
  role: TaskRole,
  attributedBy: TaskEvidence["attributedBy"],
  verdicts: readonly TaskVerdict[],
): TaskEvidence {
  const worstVerdict = TASK_VERDICTS.findLast((verdict) => verdicts.includes(verdict));
  return { role, verdict: worstVerdict, source, location, attributedBy, finishedAt };
}
