// Explains why the agents of a `ran` rule have too few dispatches that count.
import { deduplicate } from "../base/collections.ts";
import { formatList, pluralize, quote } from "../base/message-format.ts";
import type { Run } from "../run/run.ts";
import type { Dispatch } from "../transcript/model.ts";
import type { Deadline } from "./deadline.ts";
import type { MatchField } from "./dispatch-matching.ts";
import { getDescriptions } from "./dispatch-matching.ts";
import type { DispatchFilter } from "./dispatch-requirements.ts";
import type { Diagnosis } from "./role-status.ts";
import { diagnoseMissingAnswer } from "./role-status.ts";
import type { RuleFinding } from "./rule.ts";

/** What `ran` requires, with its references resolved. */
export interface Requirement {
  readonly by: MatchField | undefined;
  readonly attempted: boolean | undefined;
  readonly agents: readonly string[];
  readonly agentCount: number;
  readonly dispatchCount: number;
}

/** The dispatches of one agent. Each list is a subset of the one before it. */
export interface AgentDispatches {
  readonly agent: string;
  readonly all: readonly Dispatch[];
  readonly endedInTime: readonly Dispatch[];
  readonly valid: readonly Dispatch[];
}

const MAX_DIAGNOSES = 8;

export function diagnoseAgent(
  { agent, all, endedInTime, valid }: AgentDispatches,
  dispatchCount: number,
  deadline: Deadline | undefined,
  findDisqualification: DispatchFilter,
): Diagnosis {
  if (valid.length === 0) {
    const latest = endedInTime.at(-1);
    return (latest && findDisqualification(latest, agent)) ?? diagnoseMissingAnswer(agent, all, deadline);
  }
  return {
    reason:
      valid.length < dispatchCount
        ? `answered ${pluralize(valid.length, "time")}`
        : "shares its dispatches with another name",
    remedy: "Have the orchestrator give each its own dispatches.",
    agentInstruction: `Dispatch ${agent} ${dispatchCount > 1 ? `${dispatchCount} times in all` : "on its own"} and wait for the answer.`,
  };
}

export function reportUnmatchedAgents(
  run: Run,
  requirement: Requirement,
  unmatched: readonly AgentDispatches[],
  diagnose: (group: AgentDispatches) => Diagnosis,
): RuleFinding<never> {
  const diagnoses = unmatched.slice(0, MAX_DIAGNOSES).map((group) => ({ agent: group.agent, ...diagnose(group) }));
  const reasons = diagnoses.map(({ agent, reason }) => `${agent} ${reason}`).join("; ");
  const sentences = [
    `The policy requires ${describeRequirement(requirement)}, but the engine's log shows that ${reasons}.`,
  ];
  if ((requirement.by ?? "role") !== "role") {
    const descriptions = formatList(deduplicate(getDescriptions(run)).map(quote));
    sentences.push(`The dispatches were described as: ${descriptions || "none"}.`);
  }
  return {
    subject: formatList(unmatched.map(({ agent }) => agent)),
    detail: sentences.join(" "),
    remedy: deduplicate(diagnoses.map(({ remedy }) => remedy)).join(" "),
    agentInstruction: diagnoses.map(({ agentInstruction }) => agentInstruction).join(" "),
    logLocation: diagnoses.find(({ logLocation }) => logLocation)?.logLocation,
  };
}

function describeRequirement({ agents, agentCount, dispatchCount, attempted }: Requirement): string {
  const quantifier = agentCount === agents.length ? "" : `at least ${agentCount} of `;
  const repetition = dispatchCount > 1 ? ` ${dispatchCount} times each` : "";
  return `${quantifier}${formatList(agents)} to ${attempted ? "be tried" : "answer"}${repetition}`;
}
