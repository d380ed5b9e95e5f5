import { findLatest } from "../../base/collections.ts";
import type { EvidenceSource } from "../../transcript/model.ts";
import type { PlannedTask } from "./plan.ts";
import type { TaskRole, TaskVerdict } from "./task-verdict-parser.ts";

/** A dispatch or a swarm evidence file that shows that `role` covered a task. */
export interface TaskEvidence {
  readonly role: TaskRole;
  /** An item without a verdict passes, but does not override a verdict. */
  readonly verdict: TaskVerdict | undefined;
  readonly source: EvidenceSource;
  readonly location: string;
  readonly attributedBy: "verdict-row" | "single-task" | "evidence-file";
  readonly finishedAt: number | undefined;
}

export interface Task extends PlannedTask {
  readonly requiredRoles: readonly TaskRole[];
  /** The gates that its swarm evidence file requires instead of the roles, and has no entry for. */
  readonly missingSwarmGates: readonly string[];
  readonly evidence: readonly TaskEvidence[];
}

const STATUSES_WORST_FIRST = ["unattributed", "not passed", "skipped", "passed"] as const;
export type EvidenceStatus = (typeof STATUSES_WORST_FIRST)[number];

export function isFailingVerdict(verdict: TaskVerdict | undefined): boolean {
  return verdict === "REJECTED" || verdict === "CONCERNS" || verdict === "FAIL" || verdict === "UNREADABLE";
}

/** Returns the role's latest item that has a verdict, or else its last item. */
export function findDecidingEvidence(task: Task, role: TaskRole): TaskEvidence | undefined {
  const items = task.evidence.filter((item) => item.role === role);
  const itemsWithVerdict = items.filter((item) => item.verdict !== undefined);
  return findLatest(itemsWithVerdict, (item) => item.finishedAt) ?? items.at(-1);
}

/** Returns the deciding item of each required role that has one. */
export function listDecidingEvidence(task: Task): TaskEvidence[] {
  return task.requiredRoles.flatMap((role) => findDecidingEvidence(task, role) ?? []);
}

export function getEvidenceStatus(item: TaskEvidence | undefined): EvidenceStatus {
  if (!item) return "unattributed";
  if (isFailingVerdict(item.verdict)) return "not passed";
  return item.verdict === "SKIPPED" ? "skipped" : "passed";
}

/** Returns the worst status among the task's required roles. */
export function getTaskEvidenceStatus(task: Task): EvidenceStatus {
  if (task.missingSwarmGates.length > 0) return "unattributed";
  const statuses = task.requiredRoles.map((role) => getEvidenceStatus(findDecidingEvidence(task, role)));
  return STATUSES_WORST_FIRST.find((status) => statuses.includes(status)) ?? "passed";
}
