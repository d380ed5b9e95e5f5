// What `answer` and `matches-answers` share: each of `agents` must have answered, and its current answers are tested.
import type * as z from "zod/mini";
import { pluralize } from "../base/message-format.ts";
import type { Dispatch } from "../transcript/model.ts";
import { groupDispatchesByOwner } from "./agent-ownership.ts";
import { listCurrentAnswers } from "./current-answers.ts";
import { findRuleDeadline, hasAnsweredInTime } from "./deadline.ts";
import { findDisclosedAgents, getDisclosureAction, markDisclosedRoles } from "./disclosures.ts";
import type { MatchField } from "./dispatch-matching.ts";
import type { EditRequirement } from "./dispatch-requirements.ts";
import { createDispatchFilter } from "./dispatch-requirements.ts";
import { checkDispatchGap, checkMissingDispatch } from "./log-evidence.ts";
import type { OptionTypes } from "./option-types.ts";
import type { OrReference } from "./references.ts";
import { isReference, resolveList } from "./references.ts";
import { diagnoseMissingAnswer, getRoleStatus } from "./role-status.ts";
import type { NamedAgent, RuleContext, RuleFinding, RuleResult } from "./rule.ts";
import { skipRule } from "./rule.ts";

export interface AgentOptions {
  readonly agents: OrReference<readonly string[]>;
  readonly by?: MatchField | undefined;
}

export interface AgentAnswers {
  readonly agent: string;
  /** Every dispatch that answered before the post. */
  readonly answered: readonly Dispatch[];
  /** Returns those of `answered` that are not superseded. */
  listCurrent(): readonly Dispatch[];
}

export function createAgentShape(types: OptionTypes): {
  agents: z.ZodMiniType<AgentOptions["agents"]>;
  by: z.ZodMiniOptional<z.ZodMiniType<MatchField>>;
} {
  return {
    agents: types.orReference(types.names()),
    by: types.describeOptional(
      "The field of a dispatch that must have the agent's name. The default is `role`.",
      types.enum(["role", "description", "prompt"]),
    ),
  };
}

/** The names of a reference are not known before its rule is evaluated, so it gives none. */
export function listNamedAgents({ agents, by = "role" }: AgentOptions, requiredCount = 1): NamedAgent[] {
  return isReference(agents) ? [] : agents.map((name) => ({ name, by, requiredCount }));
}

/** Reports each agent that has no answer that counts, and the violations that `checkAnswers` finds in the answers. */
export function evaluateAnswers(
  context: RuleContext,
  options: AgentOptions & EditRequirement,
  checkAnswers: (answers: readonly AgentAnswers[]) => RuleFinding<never>[],
): RuleResult<never> {
  const { run, scope } = context;
  const { by = "role" } = options;
  const agents = resolveList(context, options.agents);
  if (agents.length === 0) return skipRule("the reference in agents lists nothing");
  const deadline = findRuleDeadline(context);
  const findDisqualification = createDispatchFilter(context, options);
  const disclosedAgents = findDisclosedAgents(context, agents);
  const groups = Array.from(groupDispatchesByOwner(context, agents, by), ([agent, all]) => ({
    agent,
    all,
    answered: all.filter((dispatch) => hasAnsweredInTime(dispatch, deadline)),
    listCurrent: () => listCurrentAnswers(run, all, deadline),
  }));

  const missingAnswers = groups.flatMap(({ agent, all, answered }): RuleFinding<never>[] => {
    const disqualifications = answered.map((dispatch) => findDisqualification(dispatch, agent));
    if (disqualifications.includes(undefined) || disclosedAgents.has(agent)) return [];
    const { reason, remedy, agentInstruction, logLocation } =
      disqualifications.at(-1) ?? diagnoseMissingAnswer(agent, all, deadline);
    const detail = `The policy requires an answer from ${agent}, but the engine's log shows that it ${reason}.`;
    return [
      { subject: agent, detail, remedy, agentInstruction, logLocation, resolvableBy: getDisclosureAction(scope) },
    ];
  });
  // A gap in the log can hide a later answer, so it also invalidates a pass.
  const checkLog = missingAnswers.length > 0 ? checkMissingDispatch : checkDispatchGap;
  return (
    checkLog(run, deadline, by === "role" ? agents : undefined) ?? {
      reason: `the answers of ${pluralize(agents.length, "sub-agent")} checked`,
      violations: [...missingAnswers, ...checkAnswers(groups)],
      requiredRoles: markDisclosedRoles(
        groups.map(({ agent, all }) => getRoleStatus(agent, all, deadline)),
        disclosedAgents,
      ),
    }
  );
}
