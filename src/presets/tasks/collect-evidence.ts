import { getOrCreate } from "../../base/collections.ts";
import { formatList } from "../../base/message-format.ts";
import { describeReadFailure, getPresentValue } from "../../base/read-result.ts";
import type { Run } from "../../run/run.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { TasksConfig } from "./config.ts";
import type { Attribution, TasksEvidence } from "./context.ts";
import { attributeDispatch } from "./dispatch-evidence.ts";
import type { FileEvidence } from "./evidence-files.ts";
import { getEvidencePath, listEvidenceFiles, readFileEvidence } from "./evidence-files.ts";
import type { Task, TaskEvidence } from "./evidence-status.ts";
import { isFailingVerdict } from "./evidence-status.ts";
import { readLoggedDispatches } from "./logged-dispatches.ts";
import type { PlannedTask, TaskPlan } from "./plan.ts";
import { TASK_PLAN } from "./plan.ts";
import type { TaskDispatch, UnusedInput } from "./task-dispatch.ts";
import { TASK_ROLES } from "./task-verdict-parser.ts";

/** Attributes the staged records, the ledger, the log and the swarm evidence files to the tasks of `plan`, in that order. */
export function collectEvidence(run: Run, evidence: TasksEvidence, plan: TaskPlan): Attribution {
  const { config, stagedRecords, ledger } = evidence;
  const collector = new EvidenceCollector(config, plan);
  for (const dispatch of stagedRecords.dispatches) collector.addDispatch(dispatch);
  for (const dispatch of getPresentValue(ledger)?.dispatches ?? []) collector.addDispatch(dispatch);
  for (const dispatch of readLoggedDispatches(run)) collector.addDispatch(dispatch, dispatch.isLate);

  const evidenceFiles = listEvidenceFiles(run);
  const tasks = plan.tasks.map((task) => {
    const hasFile = evidenceFiles.has(getEvidencePath(task.id));
    return collector.buildTask(task, hasFile ? collector.readFile(run, task) : undefined);
  });
  return {
    tasks,
    ignored: [...stagedRecords.ignored, ...collector.ignored],
    unreadable: [...stagedRecords.unreadable, ...collector.unreadable, ...reportInvalidIds(plan)],
    mistagged: collector.mistagged,
  };
}

class EvidenceCollector {
  readonly ignored: UnusedInput[] = [];
  readonly unreadable: UnusedInput[] = [];
  readonly mistagged: TaskDispatch[] = [];
  readonly #config: TasksConfig;
  readonly #plannedIds: ReadonlySet<string>;
  readonly #itemsByTask = new Map<string, TaskEvidence[]>();
  /** These count only if the task has other evidence from the same role. */
  readonly #unreadableRows = new Set<TaskEvidence>();

  constructor(config: TasksConfig, plan: TaskPlan) {
    this.#config = config;
    this.#plannedIds = new Set(plan.tasks.map(({ id }) => id));
  }

  /** A late dispatch counts only with a failing verdict. */
  addDispatch(dispatch: TaskDispatch, isLate = false): void {
    const { agentNames } = this.#config;
    const role = TASK_ROLES.find((candidate) => matchesAgentName(dispatch, agentNames[candidate]));
    const rows = dispatch.answer?.rows ?? [];
    if (!role) {
      const isMeantAsEvidence = rows.length > 0 || dispatch.source === "staged";
      const reason = `the agent is neither ${agentNames.reviewer} nor ${agentNames.test_engineer}`;
      if (isMeantAsEvidence) this.#ignoreDispatch(dispatch, reason);
      return;
    }
    const { items, unreadableRows, ignoreReason } = attributeDispatch(dispatch, role, this.#plannedIds);
    if (ignoreReason || isLate) this.#ignoreDispatch(dispatch, ignoreReason ?? "it answered after the post");
    for (const [taskId, item] of [...items, ...unreadableRows]) {
      if (!isLate || isFailingVerdict(item.verdict)) getOrCreate(this.#itemsByTask, taskId, () => []).push(item);
    }
    for (const item of unreadableRows.values()) this.#unreadableRows.add(item);
    if (rows.some((row) => row.role !== role)) this.mistagged.push(dispatch);
  }

  /** Returns the evidence in the task's swarm evidence file, or records why it has none. */
  readFile(run: Run, { id, isDone }: PlannedTask): FileEvidence | undefined {
    const location = getEvidencePath(id);
    const file = readFileEvidence(run, id, this.#config.requiredRoles);
    if (file.state === "damaged" && isDone) this.unreadable.push({ location, reason: describeReadFailure(file) });
    if (file.state !== "present") return undefined;
    if (!file.value) this.ignored.push({ location, reason: `its taskId is not the string ${id}` });
    return file.value;
  }

  buildTask(task: PlannedTask, file: FileEvidence | undefined): Task {
    const items = [...(this.#itemsByTask.get(task.id) ?? []), ...(file?.items ?? [])];
    const coveredRoles = new Set(items.filter((item) => !this.#unreadableRows.has(item)).map(({ role }) => role));
    return {
      ...task,
      requiredRoles: file?.requiredRoles ?? this.#config.requiredRoles,
      missingSwarmGates: file?.missingSwarmGates ?? [],
      evidence: items.filter(({ role }) => coveredRoles.has(role)),
    };
  }

  #ignoreDispatch({ location, role }: TaskDispatch, reason: string): void {
    this.ignored.push({ location, role, reason });
  }
}

/** opencode-swarm prefixes its agents' names, as in `mega_reviewer`. In other sources, `test-reviewer` is another agent. */
function matchesAgentName({ role, source }: TaskDispatch, agentName: string): boolean {
  if (source !== "staged") return normalizeRole(role) === normalizeRole(agentName);
  const [actual, expected] = [role.toLowerCase(), agentName.toLowerCase()];
  const precedingCharacter = actual.charAt(actual.length - expected.length - 1);
  return actual.endsWith(expected) && /^[_ -]?$/.test(precedingCharacter);
}

function reportInvalidIds({ invalidIds }: TaskPlan): UnusedInput[] {
  if (invalidIds.length === 0) return [];
  const reason = `has completed tasks whose id is not a string of digits joined by dots: ${formatList(invalidIds)}`;
  return [{ location: TASK_PLAN, reason }];
}
