import { STRING } from "../base/codec.ts";
import { deduplicate, groupBy } from "../base/collections.ts";
import { truncate } from "../base/message-format.ts";
import { createLongestPhraseMatcher, createPhraseMatcher, removeStepNumbers } from "../base/phrase-matcher.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { readIfUploaded } from "../run/run-errors.ts";
import type { Dispatch } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { getDispatches } from "./role-status.ts";

export type MatchField = "role" | "description" | "prompt";

const MAX_DESCRIPTION_LENGTH = 500;

const DESCRIPTIONS: LogExtract<readonly string[]> = {
  id: "descriptions",
  codec: STRING.list,
  extract: ({ texts }) => texts.map(({ description }) => truncate(description, MAX_DESCRIPTION_LENGTH)),
};

/** Returns, for each of `agents`, the dispatches that have it as their role, or name it in the field `by`. */
export function groupDispatchesByAgent(
  run: Run,
  agents: readonly string[],
  by: MatchField = "role",
): Map<string, Dispatch[]> {
  const dispatches = getDispatches(run);
  if (by === "role") {
    const dispatchesByRole = groupBy(dispatches, ({ role }) => normalizeRole(role));
    return new Map(agents.map((agent) => [agent, dispatchesByRole.get(normalizeRole(agent)) ?? []]));
  }
  const dispatchesByAgent = new Map(agents.map((agent): [string, Dispatch[]] => [agent, []]));
  const namedAgents =
    by === "prompt" ? findPhrasesInPrompts(run, agents) : getDescriptions(run).map(createPhraseMatcher(agents));
  dispatches.forEach((dispatch, index) => {
    for (const agent of namedAgents[index] ?? []) dispatchesByAgent.get(agent)?.push(dispatch);
  });
  return dispatchesByAgent;
}

export function getDescriptions(run: Run): readonly string[] {
  return run.extractFromLog(DESCRIPTIONS) ?? [];
}

/** Returns the index in the log of each of `dispatches`, in the log's order. */
export function listDispatchIndexes(run: Run, dispatches: readonly Dispatch[]): number[] {
  const selected = new Set(dispatches);
  return getDispatches(run).flatMap((dispatch, index) => (selected.has(dispatch) ? index : []));
}

/** Like `findPhrasesInPrompts`, but the longest element wins, and the number of a list's step is none. */
export function findElementsInPrompts(run: Run, elements: readonly string[]): readonly (readonly string[])[] {
  const extract: LogExtract<readonly (readonly string[])[]> = {
    id: `prompts with elements ${JSON.stringify(elements)}`,
    codec: STRING.list.list,
    extract({ texts }) {
      const findElements = createLongestPhraseMatcher(elements);
      return texts.map(({ description, prompts }) =>
        deduplicate([description, ...prompts.map(removeStepNumbers)].flatMap(findElements)),
      );
    },
  };
  // Inputs that an earlier release saved have only the other extract.
  return readIfUploaded(() => run.extractFromLog(extract)) ?? findPhrasesInPrompts(run, elements);
}

/** Returns, for each dispatch, those of `phrases` that its description or its prompt contains. */
function findPhrasesInPrompts(run: Run, phrases: readonly string[]): readonly (readonly string[])[] {
  const matches = run.extractFromLog({
    id: `briefs with ${JSON.stringify(phrases)}`,
    codec: STRING.list.list,
    extract({ texts }) {
      const findPhrases = createPhraseMatcher(phrases);
      return texts.map(({ description, prompts }) => deduplicate([description, ...prompts].flatMap(findPhrases)));
    },
  });
  return matches ?? [];
}
