// The options of `ran` that concern an agent's dispatches together: `each` and `at-most`.
import { formatList, pluralize } from "../base/message-format.ts";
import type { Run } from "../run/run.ts";
import type { Dispatch } from "../transcript/model.ts";
import { groupDispatchesByOwner } from "./agent-ownership.ts";
import type { MatchField } from "./dispatch-matching.ts";
import { findElementsInPrompts, listDispatchIndexes } from "./dispatch-matching.ts";
import type { RuleContext, RuleFinding } from "./rule.ts";

/** Reports the `elements` that the prompt of none of `dispatches` names. */
export function checkCoverage(
  run: Run,
  elements: readonly (string | undefined)[],
  agents: readonly string[],
  dispatches: readonly Dispatch[],
): RuleFinding<never>[] {
  const phrases = elements.map((element) => element ?? "");
  const phrasesByIndex = findElementsInPrompts(run, phrases);
  const coveredPhrases = new Set(listDispatchIndexes(run, dispatches).flatMap((index) => phrasesByIndex[index] ?? []));
  const uncovered = phrases.filter((phrase) => !coveredPhrases.has(phrase));
  if (uncovered.length === 0) return [];
  const names = uncovered.map((phrase) => phrase || "an element that is not a string");
  return [
    {
      subject: formatList(names),
      detail: `The policy requires a dispatch for each of ${pluralize(phrases.length, "element")}, but no prompt of one that counts names ${formatList(names)}.`,
      agentInstruction: `Dispatch ${formatList(agents)} for each of ${formatList(names, 50)}, and wait for the answers.`,
      remedy: "Have the orchestrator dispatch it for each element, and name the element in the prompt.",
    },
  ];
}

/** Counts every dispatch in the log. A finding has no agent instruction, because no later step can undo a dispatch. */
export function checkDispatchLimit(
  context: RuleContext,
  agents: readonly string[],
  by: MatchField,
  maxCount: number,
): RuleFinding<never>[] {
  return Array.from(groupDispatchesByOwner(context, agents, by))
    .filter(([, dispatches]) => dispatches.length > maxCount)
    .map(([agent, dispatches]) => ({
      subject: agent,
      detail: `The policy allows at most ${pluralize(maxCount, "dispatch", "dispatches")} of ${agent}, but the engine's log shows ${dispatches.length}.`,
      remedy: "State the limit in the orchestrator's prompt, or raise `at-most`.",
      logLocation: dispatches[maxCount]?.location,
    }));
}
