import { pluralize } from "../base/message-format.ts";
import type { Dispatch } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { groupAvailableDispatches } from "./agent-ownership.ts";
import { findFullyMatchedAgents } from "./bipartite-matching.ts";
import { createCallerSchema } from "./callers.ts";
import type { Deadline } from "./deadline.ts";
import { findRuleDeadline, hasEndedInTime } from "./deadline.ts";
import { findDisclosedAgents, getDisclosureAction, markDisclosedRoles } from "./disclosures.ts";
import { checkCoverage, checkDispatchLimit } from "./dispatch-counts.ts";
import type { DispatchFilter, DispatchRequirements } from "./dispatch-requirements.ts";
import {
  createDispatchFilter,
  createEditRequirementShape,
  requireEditOptionForIgnore,
} from "./dispatch-requirements.ts";
import { checkDispatchGap, checkMissingDispatch } from "./log-evidence.ts";
import type { OrReference, Reference } from "./references.ts";
import { formatReference, isReference, resolveList, resolveNumber, resolveReference } from "./references.ts";
import type { AgentOptions } from "./required-answers.ts";
import { createAgentShape, listNamedAgents } from "./required-answers.ts";
import type { Diagnosis } from "./role-status.ts";
import { getRoleStatus } from "./role-status.ts";
import type { NamedAgent, RuleContext, RuleFinding } from "./rule.ts";
import { defineRule, skipRule } from "./rule.ts";
import type { AgentDispatches, Requirement } from "./unmatched-agents.ts";
import { diagnoseAgent, reportUnmatchedAgents } from "./unmatched-agents.ts";

interface RanOptions extends AgentOptions, DispatchRequirements {
  readonly "at-least"?: OrReference<number> | undefined;
  readonly calls?: OrReference<number> | undefined;
  readonly "at-most"?: OrReference<number> | undefined;
  readonly each?: Reference | undefined;
  readonly attempted?: boolean | undefined;
}

export const ran = defineRule<RanOptions, "ran">({
  id: "ran",
  summary: "The engine's log shows that some sub-agents answered before the post.",
  codes: {
    ran: {
      when: "fewer of those `agents` have a dispatch that counts than the rule requires, an element of `each` has none, or an agent has more than `at-most`",
      remedy: "Have the orchestrator dispatch those sub-agents and wait for them before it posts.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  needsLog: true,
  supportsDisclosure: true,
  createOptionsSchema: (z) =>
    z
      .strictObject({
        ...createAgentShape(z),
        "at-least": z.describeOptional(
          "How many of the agents are needed. The default is all.",
          z.orReference(z.integer(1)),
        ),
        calls: z.describeOptional("How many dispatches each needs. The default is 1.", z.orReference(z.integer(1))),
        "at-most": z.describeOptional(
          "How many dispatches each may have, failed ones included.",
          z.orReference(z.integer(1)),
        ),
        each: z.describeOptional(
          "A reference to a list, of which every element must be a whole word in a prompt or a description.",
          z.reference(),
        ),
        caller: createCallerSchema(z),
        ...createEditRequirementShape(z),
        after: z.describeOptional("A dispatch counts only if it was made after each of these had answered.", z.names()),
        tools: z.describeOptional(
          "A dispatch counts only if this many of the agent's tool calls succeeded.",
          z.integer(1),
        ),
        model: z.describeOptional("A dispatch counts only if its model matches one of these globs.", z.names()),
        attempted: z.describeOptional("A dispatch that failed counts too, unless it was stopped.", z.boolean()),
      })
      .check(
        z.refine(
          ({ agents }) => isReference(agents) || new Set(agents.map(normalizeRole)).size === agents.length,
          "names an agent twice",
        ),
        z.refine(
          ({ agents, "at-least": count }) => isReference(agents) || !isAbove(count, agents.length),
          "has at-least above its number of agents",
        ),
        z.refine(({ calls, "at-most": maxCount }) => !isAbove(calls, maxCount), "has calls above at-most"),
        requireEditOptionForIgnore(z),
      ),
  listNamedAgents: listRanAgents,

  evaluate(context, options) {
    const { run, scope } = context;
    const { each, "at-most": maxCount, by = "role" } = options;
    const requirement = resolveRequirement(context, options);
    const { agents, agentCount, dispatchCount } = requirement;
    if (agents.length === 0) return skipRule("the reference in agents lists nothing");
    const elements = each && resolveReference(context, each);
    if (each && elements?.length === 0)
      return skipRule(`${"file" in each ? each.file : formatReference(each)} lists nothing`);

    const deadline = findRuleDeadline(context);
    const findDisqualification = createDispatchFilter(context, options);
    const groups = selectDispatches(context, requirement, deadline, findDisqualification);
    const matchedAgents = findFullyMatchedAgents(
      new Map(groups.map(({ agent, valid }) => [agent, valid])),
      dispatchCount,
    );
    const disclosedAgents = findDisclosedAgents(context, agents);
    const unmatched = groups.filter(({ agent }) => !matchedAgents.has(agent) && !disclosedAgents.has(agent));

    const missing: RuleFinding<never>[] = [];
    if (agents.length - unmatched.length < agentCount) {
      const diagnose = (group: AgentDispatches): Diagnosis =>
        diagnoseAgent(group, dispatchCount, deadline, findDisqualification);
      missing.push(reportUnmatchedAgents(run, requirement, unmatched, diagnose));
    }
    if (elements && disclosedAgents.size < agents.length) {
      missing.push(
        ...checkCoverage(
          run,
          elements,
          agents,
          groups.flatMap(({ valid }) => valid),
        ),
      );
    }
    const excess = maxCount ? checkDispatchLimit(context, agents, by, resolveNumber(context, maxCount)) : [];

    // A gap in the log can hide a dispatch that is missing or one too many, but it cannot undo an excess.
    const checkLog = missing.length > 0 ? checkMissingDispatch : maxCount && checkDispatchGap;
    const undecidable = checkLog && excess.length === 0 && checkLog(run, deadline, by === "role" ? agents : undefined);
    return (
      undecidable || {
        reason: `the log shows ${matchedAgents.size} of ${pluralize(agents.length, "sub-agent")} finished`,
        violations: [
          ...missing.map((finding) => ({ ...finding, resolvableBy: getDisclosureAction(scope) })),
          ...excess,
        ],
        requiredRoles: markDisclosedRoles(
          groups.map(({ agent, all }) => getRoleStatus(agent, all, deadline)),
          disclosedAgents,
        ),
      }
    );
  },
});

function isAbove(count: OrReference<number> | undefined, limit: OrReference<number> | undefined): boolean {
  return typeof count === "number" && typeof limit === "number" && count > limit;
}

function listRanAgents(options: RanOptions): NamedAgent[] {
  const { after = [], by, calls, "at-least": agentCount } = options;
  const dispatchCount = typeof calls === "number" ? calls : 1;
  return [...listNamedAgents(options, agentCount ? 0 : dispatchCount), ...listNamedAgents({ agents: after, by })];
}

function resolveRequirement(context: RuleContext, options: RanOptions): Requirement {
  const { by, attempted, calls = 1 } = options;
  const agents = resolveList(context, options.agents);
  const agentCount = resolveNumber(context, options["at-least"] ?? agents.length);
  return { by, attempted, agents, agentCount, dispatchCount: resolveNumber(context, calls) };
}

function selectDispatches(
  context: RuleContext,
  { agents, by, attempted }: Requirement,
  deadline: Deadline | undefined,
  findDisqualification: DispatchFilter,
): AgentDispatches[] {
  const hasAcceptedStatus = ({ status, cause }: Dispatch): boolean =>
    attempted ? cause !== "stopped" : status === "finished";
  return Array.from(groupAvailableDispatches(context, agents, by), ([agent, all]) => {
    const endedInTime = all.filter((dispatch) => hasEndedInTime(dispatch, deadline) && hasAcceptedStatus(dispatch));
    return { agent, all, endedInTime, valid: endedInTime.filter((dispatch) => !findDisqualification(dispatch, agent)) };
  });
}
