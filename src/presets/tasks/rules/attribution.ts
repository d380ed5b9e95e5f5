import { formatList, pluralize, truncate } from "../../../base/message-format.ts";
import { describeReadFailure } from "../../../base/read-result.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, INPUT_UNREADABLE, reportUnreadableInput, skipRule } from "../../../checks/rule.ts";
import type { Queue } from "../../../run/queue.ts";
import { hasApproval, selectItems } from "../../../run/queue.ts";
import type { TasksConfig } from "../config.ts";
import { ATTRIBUTION_RULE_ID, DEFAULT_ATTRIBUTION_OPTIONS } from "../config.ts";
import type { Attribution, TasksContext } from "../context.ts";
import { getEvidencePath } from "../evidence-files.ts";
import type { Task } from "../evidence-status.ts";
import { findDecidingEvidence, getEvidenceStatus, listDecidingEvidence } from "../evidence-status.ts";
import { TASK_PLAN } from "../plan.ts";
import { TASK_ROLES } from "../task-verdict-parser.ts";

const APPROVING_TYPES = [
  "create_pull_request",
  "push_to_pull_request_branch",
  "merge_pull_request",
  "mark_pull_request_as_ready_for_review",
];

export const ATTRIBUTION_RULE = defineRule({
  id: ATTRIBUTION_RULE_ID,
  summary: "Each completed task has a review and a test run of its own.",
  codes: {
    "task-unattributed": {
      when: "a posting item is queued, and a completed task has no evidence from a required role",
      remedy: "Have that role answer with a verdict row for the task. `dispatch-gate tasks` shows what counted.",
    },
    "task-not-passed": {
      when: "an approving item is queued, and a completed task's verdict is `REJECTED`, `CONCERNS`, `FAIL` or unreadable",
      remedy: "Fix the task and dispatch that role again; the latest verdict wins.",
    },
    "task-evidence-weak": {
      isWarning: true,
      when: "a task's tests were skipped, its only evidence is an evidence file, or a row has the wrong tag",
      remedy: "Check the task with `dispatch-gate tasks`.",
    },
    ...INPUT_UNREADABLE,
  },
  createOptionsSchema: (z) =>
    z.strictObject({
      roles: z.array(z.enum(TASK_ROLES)).check(z.minLength(1, "must list at least one")),
      "reviewer-agent": z.name(),
      "test-agent": z.name(),
      "require-plan": z.boolean(),
    }),
  defaults: DEFAULT_ATTRIBUTION_OPTIONS,
  supportsNoQueue: true,
  isOptional: (options) => !options["require-plan"],

  evaluate({ run: { queue }, tasks }: TasksContext) {
    if (!tasks.hasPlan && !tasks.config.isPlanRequired) return skipRule(`no ${TASK_PLAN} with phases is staged`);
    // Computed before the next skip, so that the task evidence files are written even if no posting item is queued.
    const { attribution } = tasks;
    if (!queue.hasPostingItems) return skipRule("no posting item is queued");
    if (attribution.state !== "present") {
      return {
        reason: `${TASK_PLAN} ${describeReadFailure(attribution)}`,
        violations: [reportUnreadableInput(TASK_PLAN, attribution)],
      };
    }
    const { ignored, unreadable } = attribution.value;
    const completedTasks = attribution.value.tasks.filter(({ isDone }) => isDone);
    const mustPass = hasApprovingItem(queue);
    return {
      reason: `${pluralize(completedTasks.length, "completed task")} checked`,
      violations: [
        ...completedTasks.flatMap((task) => [
          ...reportMissingEvidence(task, tasks.config),
          ...(mustPass ? reportFailingVerdicts(task) : []),
        ]),
        ...unreadable.map(({ location, reason }) => reportUnreadableInput(location, reason)),
      ],
      warnings: findWeakEvidence(attribution.value),
      notes: ignored.map(({ location, reason }) => `${location} counted for no task: ${reason}.`),
    };
  },
});

/** Without a queue the agent acts directly, so it may have approved. */
function hasApprovingItem(queue: Queue): boolean {
  return queue.isAbsent || hasApproval(queue) || selectItems(queue, ...APPROVING_TYPES).length > 0;
}

function reportMissingEvidence(task: Task, { agentNames }: TasksConfig): RuleFinding<"task-unattributed">[] {
  const missingRoles = task.requiredRoles.filter((role) => !findDecidingEvidence(task, role));
  const missingNames = [...missingRoles.map((role) => agentNames[role]), ...task.missingSwarmGates];
  if (missingNames.length === 0) return [];
  const alternatives = truncate(missingNames.join(" or "), 200);
  return [
    {
      code: "task-unattributed",
      subject: task.id,
      detail: `Task ${task.id} is ${truncate(task.status, 40)}, but has no evidence from ${alternatives}.`,
      file: TASK_PLAN,
      agentInstruction: `Dispatch ${formatList(missingNames)} on task ${task.id} and wait for the verdict.`,
    },
  ];
}

function reportFailingVerdicts(task: Task): RuleFinding<"task-not-passed">[] {
  const failingItems = listDecidingEvidence(task).filter((item) => getEvidenceStatus(item) === "not passed");
  return failingItems.map(({ role, verdict, location }) => {
    const statement = `latest ${role} verdict on task ${task.id} is ${verdict}`;
    return {
      code: "task-not-passed",
      subject: task.id,
      detail: `An approving item is queued, but the ${statement} (${location}).`,
      agentInstruction: `The ${statement}. Fix the task, dispatch that role again and wait for its verdict.`,
    };
  });
}

export function findWeakEvidence({ tasks, mistagged }: Attribution): RuleFinding<"task-evidence-weak">[] {
  const warnings: RuleFinding<"task-evidence-weak">[] = [];
  const addWarning = (subject: string, detail: string): void => {
    warnings.push({ code: "task-evidence-weak", subject, detail });
  };
  for (const task of tasks.filter(({ isDone }) => isDone)) {
    const { id, evidence } = task;
    const hasSkippedTests = listDecidingEvidence(task).some((item) => getEvidenceStatus(item) === "skipped");
    if (hasSkippedTests) addWarning(id, `The tests of task ${id} were skipped.`);
    const hasOnlyEvidenceFile = evidence.length > 0 && evidence.every((item) => item.attributedBy === "evidence-file");
    if (hasOnlyEvidenceFile) {
      addWarning(id, `The only evidence for task ${id} is ${getEvidencePath(id)}, which may be from an earlier plan.`);
    }
  }
  for (const { role, location } of mistagged) {
    addWarning(role, `${truncate(role)} wrote rows with the other role's tag in ${location}; they were ignored.`);
  }
  return warnings;
}
