import { pluralize } from "../base/message-format.ts";
import { readIfUsable } from "../run/run-errors.ts";
import { findDisclosedAgents, getDisclosureAction, markDisclosedRoles } from "./disclosures.ts";
import { groupDispatchesByAgent } from "./dispatch-matching.ts";
import { resolveList } from "./references.ts";
import { diagnoseMissingAnswer } from "./role-status.ts";
import type { RuleContext } from "./rule.ts";
import { defineRule } from "./rule.ts";
import type { GuardAdvice } from "./staged-output.ts";
import { getAnsweredAgentAdvice, getStagedRoleStatus, readStagedOutput } from "./staged-output.ts";

export const staged = defineRule({
  id: "staged",
  summary: "Each listed sub-agent has a usable output in `out/`.",
  codes: {
    staged: {
      when: "the output of one of `agents` is missing, holds no JSON object, or is an error note",
      remedy: "Have the orchestrator dispatch that sub-agent and stage its answer as out/NAME.json.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  supportsDisclosure: true,
  createOptionsSchema: (z) => z.strictObject({ agents: z.orReference(z.names()) }),

  evaluate(context, options) {
    const agents = resolveList(context, options.agents);
    const { run, roles } = context;
    const outputs = agents.map((agent) =>
      readStagedOutput(run, agent, roles.getAnswerKeys(agent), { acceptsAnyKey: true }),
    );
    const unusableOutputs = outputs.filter((output) => output.status !== "usable");
    const disclosedAgents = findDisclosedAgents(context, agents);
    const violations = unusableOutputs
      .filter(({ agent }) => !disclosedAgents.has(agent))
      .map(({ agent, file, problem }) => ({
        subject: agent,
        detail: `The policy requires a usable output from ${agent}, but ${problem}.`,
        file,
        ...getStagedGuardAdvice(context, agent),
      }));
    return {
      reason: `${agents.length - unusableOutputs.length} of ${pluralize(agents.length, "output")} usable`,
      violations,
      requiredRoles: markDisclosedRoles(outputs.map(getStagedRoleStatus), disclosedAgents),
    };
  },
});

/** The log is optional, because this check is for engines whose log may be unreadable. */
function getStagedGuardAdvice({ run, scope }: RuleContext, agent: string): GuardAdvice {
  const dispatches = readIfUsable(() => groupDispatchesByAgent(run, [agent]).get(agent)) ?? [];
  if (dispatches.some(({ status }) => status === "finished")) return getAnsweredAgentAdvice(agent);
  const { agentInstruction } = diagnoseMissingAnswer(agent, dispatches, undefined);
  return { agentInstruction, resolvableBy: getDisclosureAction(scope) };
}
