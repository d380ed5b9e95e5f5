// One dispatch counts for one name in the whole policy. A prompt can mention several, so each dispatch gets an owner.
import { defineObjectCodec, STRING } from "../base/codec.ts";
import { deduplicate, groupBy } from "../base/collections.ts";
import type { PhraseMatcher } from "../base/phrase-matcher.ts";
import { createLongestPhraseMatcher } from "../base/phrase-matcher.ts";
import type { LogExtract } from "../run/extract.ts";
import { readIfUploaded } from "../run/run-errors.ts";
import type { Dispatch, DispatchText } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { assignDispatches } from "./bipartite-matching.ts";
import type { MatchField } from "./dispatch-matching.ts";
import { groupDispatchesByAgent } from "./dispatch-matching.ts";
import { getDispatches } from "./role-status.ts";
import type { NamedAgent, RuleContext } from "./rule.ts";

/** The names in the description and the prompts of one dispatch. */
interface Mentions {
  /** In the order of their first occurrence. */
  readonly names: readonly string[];
  /** The name that the text gives to the agent itself. */
  readonly identity: string | undefined;
}

const MENTIONS_CODEC = defineObjectCodec<Mentions>({
  names: ["names", STRING.list],
  identity: ["identity", STRING.optional],
});
/** Captures the words of the job's title in "You are the security reviewer". */
const SELF_INTRODUCTION = /\b(?:you are|you're|act as|your role is) (?:the|an?|our) ((?:[\w*`-]{1,40} ?){1,3})/i;

/** Like `groupDispatchesByAgent`, without the dispatches whose owner is not one of `agents`. */
export function groupAvailableDispatches(
  context: RuleContext,
  agents: readonly string[],
  by: MatchField = "role",
): Map<string, Dispatch[]> {
  const names = new Set(agents.map(normalizeRole));
  return groupByOwnership(context, agents, by, (owner) => names.has(owner));
}

/** Like `groupDispatchesByAgent`, but each dispatch is only in the group of its owner. */
export function groupDispatchesByOwner(
  context: RuleContext,
  agents: readonly string[],
  by: MatchField = "role",
): Map<string, Dispatch[]> {
  return groupByOwnership(context, agents, by, (owner, agent) => owner === normalizeRole(agent));
}

function groupByOwnership(
  context: RuleContext,
  agents: readonly string[],
  by: MatchField,
  isIncluded: (owner: string, agent: string) => boolean,
): Map<string, Dispatch[]> {
  const groups = groupDispatchesByAgent(context.run, agents, by);
  if (by === "role") return groups;
  const namedAgents = [...context.namedAgents, ...agents.map((name) => ({ name, by, requiredCount: 0 }))];
  // Inputs that an earlier release saved have no mentions, and its rules counted a dispatch for every name in it.
  const owners = readIfUploaded(() => findOwners(context, namedAgents));
  const filterGroup = (agent: string, dispatches: readonly Dispatch[]): Dispatch[] =>
    dispatches.filter((dispatch) => !owners || isIncluded(owners.get(dispatch) ?? "", agent));
  return new Map(Array.from(groups, ([agent, dispatches]) => [agent, filterGroup(agent, dispatches)]));
}

/** Returns each dispatch's owner, in the form of `normalizeRole`. */
function findOwners({ run }: RuleContext, namedAgents: readonly NamedAgent[]): Map<Dispatch, string> {
  const listNames = (field: MatchField): string[] =>
    deduplicate(namedAgents.filter(({ by }) => by === field).map(({ name }) => name)).sort();
  const mentions = run.extractFromLog(createMentionsExtract(listNames("description"), listNames("prompt"))) ?? [];
  const namedRoles = new Set(listNames("role").map(normalizeRole));
  const candidates = getDispatches(run).map((dispatch, index): [Dispatch, string[]] => {
    const { names = [], identity } = mentions[index] ?? {};
    const soleName = identity ?? (namedRoles.has(normalizeRole(dispatch.role)) ? dispatch.role : undefined);
    return [dispatch, deduplicate((soleName ? [soleName] : names).map(normalizeRole))];
  });

  const owners = new Map(candidates.flatMap(([dispatch, [name]]) => (name ? [[dispatch, name]] : [])));
  const finished = candidates.filter(([{ status }]) => status === "finished");
  const demands = listDemands(namedAgents, new Set(owners.values()));
  for (const [dispatch, name] of assignDispatches(new Map(finished), demands)) owners.set(dispatch, name);
  return owners;
}

/** The names that rules require are served first, and among those, the ones that some dispatch mentions first. */
function listDemands(namedAgents: readonly NamedAgent[], firstNames: ReadonlySet<string>): Map<string, number> {
  const demands = Array.from(
    groupBy(namedAgents, ({ name }) => normalizeRole(name)),
    ([name, group]) => {
      const requiredCount = Math.max(...group.map((agent) => agent.requiredCount));
      const priority = (requiredCount > 0 ? 2 : 0) + (firstNames.has(name) ? 1 : 0);
      return { name, count: Math.max(requiredCount, 1), priority };
    },
  );
  return new Map(demands.sort((a, b) => b.priority - a.priority).map(({ name, count }) => [name, count]));
}

function createMentionsExtract(
  descriptionNames: readonly string[],
  promptNames: readonly string[],
): LogExtract<readonly Mentions[]> {
  return {
    id: `mentions of ${JSON.stringify(descriptionNames)} in descriptions and ${JSON.stringify(promptNames)} in prompts`,
    codec: MENTIONS_CODEC.list,
    extract({ texts }) {
      const findInDescription = createLongestPhraseMatcher(deduplicate([...descriptionNames, ...promptNames]));
      const findInPrompt = createLongestPhraseMatcher(promptNames);
      return texts.map((text) => findMentions(text, findInDescription, findInPrompt));
    },
  };
}

function findMentions(
  { description, prompts }: DispatchText,
  findInDescription: PhraseMatcher,
  findInPrompt: PhraseMatcher,
): Mentions {
  const describedNames = findInDescription(description);
  // A resumed agent keeps the job of its first prompt, which is the last of `prompts`.
  const introducedNames = findInPrompt(SELF_INTRODUCTION.exec(prompts.at(-1) ?? "")?.[1] ?? "");
  return {
    names: deduplicate([...describedNames, ...prompts.toReversed().flatMap(findInPrompt)]),
    identity: [introducedNames, describedNames].find((names) => names.length === 1)?.[0],
  };
}
