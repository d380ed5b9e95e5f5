// The options of `ran` and `answer` that disqualify a dispatch although it ended in time.
import type Picomatch from "picomatch";
import type * as z from "zod/mini";
import { formatList, pluralize, truncate } from "../base/message-format.ts";
import type { Dispatch } from "../transcript/model.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import { groupDispatchesByOwner } from "./agent-ownership.ts";
import type { Caller } from "./callers.ts";
import { describeCaller, matchesCaller } from "./callers.ts";
import { findRuleDeadline } from "./deadline.ts";
import { findDisclosedAgents } from "./disclosures.ts";
import type { MatchField } from "./dispatch-matching.ts";
import { createIgnoreSchema, findLastEdit } from "./edits.ts";
import type { OptionTypes } from "./option-types.ts";
import type { Diagnosis } from "./role-status.ts";
import { getDispatches } from "./role-status.ts";
import type { RuleContext } from "./rule.ts";

export interface EditRequirement {
  readonly "after-last-edit"?: boolean | undefined;
  readonly ignore?: readonly string[] | undefined;
}

export interface DispatchRequirements extends EditRequirement {
  readonly by?: MatchField | undefined;
  readonly caller?: Caller | undefined;
  readonly after?: readonly string[] | undefined;
  readonly tools?: number | undefined;
  readonly model?: readonly string[] | undefined;
}

/** Returns why `dispatch` does not count for `agent`, or `undefined` if it does. */
export type DispatchFilter = (dispatch: Dispatch, agent: string) => Diagnosis | undefined;

export function createEditRequirementShape(types: OptionTypes): {
  "after-last-edit": z.ZodMiniOptional<z.ZodMiniBoolean>;
  ignore: ReturnType<typeof createIgnoreSchema>;
} {
  return {
    "after-last-edit": types.describeOptional(
      "A dispatch counts only if it was made after the last edit.",
      types.boolean(),
    ),
    ignore: createIgnoreSchema(types),
  };
}

export function requireEditOptionForIgnore(types: OptionTypes): z.core.$ZodCheck<EditRequirement> {
  const isValid = (options: EditRequirement): boolean => !options.ignore || options["after-last-edit"] === true;
  return types.refine(isValid, "has ignore, which needs after-last-edit: true");
}

export function createDispatchFilter(context: RuleContext, requirements: DispatchRequirements): DispatchFilter {
  const { after, "after-last-edit": isAfterLastEdit, by, caller, ignore, model, tools } = requirements;
  const filters = [
    caller && createCallerFilter(getDispatches(context.run), caller),
    after && createOrderFilter(context, after, by),
    isAfterLastEdit && createEditFilter(context, ignore),
    model && createModelFilter(model),
    tools && createCallCountFilter(getDispatches(context.run), tools),
  ].filter((filter) => typeof filter === "function");
  return (dispatch, agent) => {
    const { location } = dispatch;
    const diagnosis = filters.map((findDisqualification) => findDisqualification(dispatch, agent)).find(Boolean);
    return diagnosis && { ...diagnosis, reason: `${diagnosis.reason} (${location})`, logLocation: location };
  };
}

function createCallerFilter(dispatches: readonly Dispatch[], caller: Caller): DispatchFilter {
  return ({ parentIndex }, agent) => {
    if (matchesCaller(caller, parentIndex, dispatches)) return undefined;
    const actual =
      parentIndex === undefined ? "the orchestrator" : truncate(dispatches[parentIndex]?.role ?? "a sub-agent");
    const expected = describeCaller(caller);
    return {
      reason: `was dispatched by ${actual}, not by ${expected}`,
      remedy: `Have ${expected} dispatch it.`,
      agentInstruction: `${caller === "orchestrator" ? `Dispatch ${agent} yourself` : `Have ${expected} dispatch ${agent}`}, and wait for its answer.`,
    };
  };
}

function createEditFilter(context: RuleContext, ignore: EditRequirement["ignore"]): DispatchFilter {
  const lastEdit = findLastEdit(context.run, { ignore }, findRuleDeadline(context)?.order);
  return ({ startOrder }, agent) => {
    if (!lastEdit || startOrder > lastEdit.order) return undefined;
    return {
      reason: `did not see the edit at ${lastEdit.location}: it was dispatched before that`,
      remedy: "Have the orchestrator dispatch it again after the last edit, or list the file in `ignore`.",
      agentInstruction: `Files were edited after ${agent} was dispatched. Dispatch it again, and wait for its answer.`,
    };
  };
}

function createOrderFilter(context: RuleContext, after: readonly string[], by: MatchField | undefined): DispatchFilter {
  const disclosedAgents = findDisclosedAgents(context, after);
  const requiredAgents = after.filter((agent) => !disclosedAgents.has(agent));
  const prerequisites = Array.from(groupDispatchesByOwner(context, requiredAgents, by), ([name, dispatches]) => ({
    name,
    answerOrder: findFirstAnswerOrder(dispatches),
  }));
  return ({ startOrder }, agent) => {
    const pendingNames = prerequisites.filter(({ answerOrder }) => answerOrder > startOrder).map(({ name }) => name);
    if (pendingNames.length === 0) return undefined;
    const pendingList = formatList(pendingNames);
    return {
      reason: `was dispatched before ${pendingList} had answered`,
      remedy: "Have the orchestrator wait for those answers, and pass them on.",
      agentInstruction: `Get the answers of ${pendingList} first. Then dispatch ${agent} with them, and wait for its answer.`,
    };
  };
}

function findFirstAnswerOrder(dispatches: readonly Dispatch[]): number {
  const answered = dispatches.filter(({ status }) => status === "finished");
  return answered.reduce((first, { endOrder = END_OF_LOG }) => Math.min(first, endOrder), END_OF_LOG);
}

function createModelFilter(globs: readonly string[]): DispatchFilter {
  // Loaded on demand, because few policies name a model.
  const picomatch: typeof Picomatch = require("picomatch/index.js");
  const matchesModel = picomatch([...globs], { bash: true, nocase: true });
  return ({ model }, agent) => {
    if (matchesModel(model ?? "")) return undefined;
    return {
      reason: `ran on ${truncate(model ?? "a model that it does not name")}, not on ${formatList(globs)}`,
      remedy: "Set the sub-agent's model, and check that it is available.",
      agentInstruction: `Dispatch ${agent} on ${formatList(globs)} and wait for its answer.`,
    };
  };
}

function createCallCountFilter(dispatches: readonly Dispatch[], minCallCount: number): DispatchFilter {
  // A resumed agent keeps its context, so the calls of its earlier turns count too.
  const totalCounts = new Map<Dispatch | undefined, number>();
  for (const dispatch of dispatches) {
    const earlierCount = totalCounts.get(dispatches[dispatch.previousTurnIndex ?? -1]) ?? 0;
    totalCounts.set(dispatch, earlierCount + (dispatch.succeededCallCount ?? 0));
  }
  return (dispatch, agent) => {
    const callCount = totalCounts.get(dispatch) ?? 0;
    if (callCount >= minCallCount) return undefined;
    return {
      reason: `made ${pluralize(callCount, "tool call")} that succeeded, of the ${minCallCount} needed`,
      remedy: "Check that it has permission to use its tools, and that its prompt names the files to read.",
      agentInstruction: `Dispatch ${agent} again, have it read the files that it assesses, and wait for its answer.`,
    };
  };
}
