import type { GetRuleOptions } from "../preset.ts";
import type { TaskRole } from "./task-verdict-parser.ts";
import { TASK_ROLES } from "./task-verdict-parser.ts";

export const ATTRIBUTION_RULE_ID = "attribution";

/** The options of the `attribution` rule, under their policy keys. */
export const DEFAULT_ATTRIBUTION_OPTIONS = {
  roles: [...TASK_ROLES],
  "reviewer-agent": "reviewer",
  "test-agent": "test_engineer",
  "require-plan": false,
};

export interface TasksConfig {
  /** The roles that a task needs, unless its swarm evidence file names others. */
  readonly requiredRoles: readonly TaskRole[];
  /** The name of the sub-agent that has each role. */
  readonly agentNames: Readonly<Record<TaskRole, string>>;
  readonly isPlanRequired: boolean;
}

export function createTasksConfig(getRuleOptions: GetRuleOptions): TasksConfig {
  const options = { ...DEFAULT_ATTRIBUTION_OPTIONS, ...getRuleOptions(ATTRIBUTION_RULE_ID) };
  return {
    requiredRoles: options.roles,
    agentNames: { reviewer: options["reviewer-agent"], test_engineer: options["test-agent"] },
    isPlanRequired: options["require-plan"],
  };
}
