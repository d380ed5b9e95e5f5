import { formatList, pluralize, truncate } from "../base/message-format.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import type { CallKind, MatchedCall } from "./call-matching.ts";
import { CALL_KINDS, createCallsExtract } from "./call-matching.ts";
import { createCallerSchema, describeCaller, matchesCaller } from "./callers.ts";
import type { Deadline } from "./deadline.ts";
import { findRuleDeadline, isBeforeDeadline } from "./deadline.ts";
import { checkLogIntegrity } from "./log-evidence.ts";
import { isReference, resolveList, resolveNumber } from "./references.ts";
import { getDispatches } from "./role-status.ts";
import type { RuleFinding } from "./rule.ts";
import { defineRule, skipRule } from "./rule.ts";

/** An entry of the rule, with the calls that count for it. */
interface EntryCalls {
  readonly entry: string;
  readonly calls: readonly MatchedCall[];
}

const VERBS: Readonly<Record<CallKind, string>> = {
  tool: "call",
  runs: "run",
  reads: "read",
  edits: "edit",
  skill: "load the skill",
};

export const toolCalls = defineRule({
  id: "tool-calls",
  summary: "The number of calls of a tool, a command or a skill, or of reads or edits of a file, is in range.",
  codes: {
    "tool-calls": {
      when: "for some entry, fewer than `min` such calls succeeded before the post, or more than `max` ran",
      remedy: "State the requirement in the agent's prompt, and check that its tools and permissions fit it.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  needsLog: true,
  createOptionsSchema(z) {
    const { describeOptional, orReference, oneOrMore } = z;
    return z
      .strictObject({
        tool: describeOptional(
          "Globs of tools' names. An MCP tool is SERVER.TOOL.",
          orReference(oneOrMore(z.toolGlob())),
        ),
        runs: describeOptional("The first words of shell commands.", orReference(oneOrMore(z.command()))),
        reads: describeOptional("Globs of files that are read.", orReference(oneOrMore(z.glob()))),
        edits: describeOptional("Globs of files that are edited.", orReference(oneOrMore(z.glob()))),
        skill: describeOptional("The names of skills.", orReference(oneOrMore(z.name()))),
        caller: createCallerSchema(z),
        min: describeOptional(
          "How many must succeed before the post. The default is 1, or 0 with `max`.",
          orReference(z.integer(0)),
        ),
        max: describeOptional("How many may run, failed ones included.", orReference(z.integer(0))),
      })
      .check(
        z.refine(
          (options) => CALL_KINDS.filter((kind) => kind in options).length === 1,
          `needs exactly one of ${CALL_KINDS.join(", ")}`,
        ),
        z.refine(
          ({ min = 0, max = min }) => isReference(min) || isReference(max) || min <= max,
          "has a min above its max",
        ),
        z.refine(
          ({ min, max }) => min !== 0 || max !== undefined,
          "always holds with min: 0. To forbid the calls, write max: 0",
        ),
      );
  },

  evaluate(context, options) {
    const { run } = context;
    const kind = CALL_KINDS.find((candidate) => options[candidate] !== undefined) ?? "tool";
    const { [kind]: selection = [], caller } = options;
    const entries = resolveList(context, selection);
    if (entries.length === 0) return skipRule("its reference lists nothing");
    const min = resolveNumber(context, options.min ?? (options.max === undefined ? 1 : 0));
    const max = resolveNumber(context, options.max ?? Number.POSITIVE_INFINITY);

    const deadline = findRuleDeadline(context);
    const dispatches = getDispatches(run);
    const callsByEntry = run.extractFromLog(createCallsExtract({ kind, entries, isExact: isReference(selection) }));
    const groups = entries.map((entry, index) => ({
      entry,
      calls: callsByEntry?.[index]?.filter(({ callerIndex }) => matchesCaller(caller, callerIndex, dispatches)) ?? [],
    }));
    const tooMany = groups.filter(({ calls }) => calls.length > max);
    const tooFew = groups
      .map(({ entry, calls }) => ({ entry, calls: calls.filter((call) => hasSucceededInTime(call, deadline)) }))
      .filter(({ calls }) => calls.length < min);

    const action = `${caller ? describeCaller(caller) : "the agent"} to ${VERBS[kind]}`;
    const violations = [
      ...tooMany.map((group) => reportExcess(group, action, max, run.queue.items.length - 1)),
      ...(tooFew.length > 0 ? [reportShortage(tooFew, action, min)] : []),
    ];
    // A missing part of the log can hide a required call, and a forbidden one. It cannot undo a call that the log has.
    const isDecided = tooMany.length > 0 || (tooFew.length === 0 && options.max === undefined);
    const reason = `${pluralize(groups.flatMap(({ calls }) => calls).length, "such call")} in the log`;
    return (isDecided ? undefined : checkLogIntegrity(run, deadline)) ?? { reason, violations };
  },
});

/** A call that runs in parallel with the post returns too late to inform it. */
function hasSucceededInTime(call: MatchedCall, deadline: Deadline | undefined): boolean {
  const { order, resultOrder = order, hasSucceeded, isPendingPost } = call;
  const hasReturned = order === deadline?.order || resultOrder < (deadline?.order ?? END_OF_LOG);
  // The guard assumes that the post which it evaluates succeeds.
  return (hasSucceeded || isPendingPost) && hasReturned && isBeforeDeadline(call, deadline);
}

/** `action` completes "The policy requires ...". */
function reportShortage(groups: readonly EntryCalls[], action: string, min: number): RuleFinding<never> {
  const entries = groups.map(({ entry }) => entry);
  const repetition = min > 1 ? ` ${min} times` : "";
  const counts = groups.map(({ entry, calls }) => `${calls.length} for ${entry}`);
  const actual =
    min > 1 ? `these numbers of calls that succeeded: ${formatList(counts)}` : "no such call that succeeded";
  return {
    subject: formatList(entries),
    detail: `The policy requires ${action} ${formatList(entries)}${repetition} before the post, but the engine's log has ${actual}.`,
    agentInstruction: `The policy requires ${action} ${formatList(entries, 50)}${repetition}. Complete that, and then post.`,
  };
}

function reportExcess(
  { entry, calls }: EntryCalls,
  action: string,
  max: number,
  lastItemIndex: number,
): RuleFinding<never> {
  const { location, isPendingPost, isPossibleEdit } = calls[max] ?? {};
  const remark = isPossibleEdit ? " That command changes files that it does not name, which can include a match." : "";
  const limit = `The policy ${max === 0 ? "forbids" : "allows"} ${action} ${truncate(entry)}${max === 0 ? "" : ` at most ${pluralize(max, "time")}`}`;
  return {
    subject: entry,
    detail: `${limit}, but the engine's log has ${pluralize(calls.length, "such call")} (${location}).${remark}`,
    logLocation: location,
    // A call that ran cannot be undone, so the guard denies only the post that would itself exceed `max`.
    ...(isPendingPost && {
      itemIndex: lastItemIndex,
      forbidsItem: true,
      agentInstruction: `${limit}. Do not make this call.`,
    }),
  };
}
