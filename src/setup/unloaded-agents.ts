import { deduplicate, groupBy } from "../base/collections.ts";
import { formatList } from "../base/message-format.ts";
import type { Policy } from "../policy/policy.ts";
import { getRule } from "../policy/registry.ts";
import { DEFAULT_ROLE_NAMES, listRoleNames } from "../presets/review/role-names.ts";
import { normalizeRole } from "../transcript/roles.ts";
import type { EngineRuntime } from "./engine-runtime.ts";
import { describeLoadObstacle } from "./engine-runtime.ts";
import type { SubAgent } from "./init/sub-agents.ts";

/** Returns a sentence for each reason why the engine will not load a role that a rule of `severity` needs. */
export function describeUnloadedAgents(
  policy: Policy,
  severity: "block" | "warn",
  subAgents: readonly SubAgent[],
  runtime: EngineRuntime,
): string[] {
  const neededRoles = listNeededRoles(policy, severity);
  const neededAgents = subAgents.filter(({ role }) => neededRoles.includes(role));
  const agentsByObstacle = groupBy(neededAgents, (agent) => describeLoadObstacle(runtime, agent) ?? "");
  agentsByObstacle.delete("");
  return Array.from(agentsByObstacle, ([obstacle, agents]) => {
    const roles = formatList(deduplicate(agents.map(({ role }) => role)));
    return `A rule that ${severity}s needs ${roles}, but ${obstacle}.`;
  });
}

export function listNeededRoles(policy: Policy, severity: "block" | "warn"): string[] {
  const ruleRoles = policy.rules
    .filter((rule) => rule.severity === severity)
    .flatMap(({ uses, options }) => getRule(uses).listNamedAgents?.(options) ?? [])
    .flatMap(({ name, by }) => (by === "role" ? name : []));
  const presetRoles = policy.extends === "review" && severity === "block" ? listRoleNames(DEFAULT_ROLE_NAMES) : [];
  return [...ruleRoles, ...presetRoles].map(normalizeRole);
}
