import { parseCommandPattern } from "../transcript/command-matching.ts";
import type { Post } from "../transcript/model.ts";
import type { CommandEvent, CommandEventKind } from "./command-events.ts";
import { createCommandEventsExtract } from "./command-events.ts";
import { findRuleDeadline, isBeforeDeadline } from "./deadline.ts";
import { createIgnoreSchema } from "./edits.ts";
import { checkLogIntegrity } from "./log-evidence.ts";
import { defineRule } from "./rule.ts";

interface Explanation {
  readonly reason: string;
  readonly instruction: string;
  readonly remedy?: string;
}

const NEVER_RAN: Explanation = { reason: "it never ran", instruction: "Run it" };

const EXPLANATIONS: Readonly<Record<Exclude<CommandEventKind, "passed">, Explanation>> = {
  edit: {
    reason: "a file was edited after its last run",
    instruction: "Run it again",
    remedy: "Have the agent run it after its last edit. If such an edit needs no new run, add its path to `ignore`.",
  },
  failed: { reason: "it failed", instruction: "Fix the cause and run it again" },
  hidden: {
    reason: "its status was hidden",
    instruction: "Run it on its own, in the foreground and with no pipe",
    remedy:
      "Have the agent run it on its own, or after `set -o pipefail`, or keep the runner's summary with `2>&1 | tail -30`.",
  },
  empty: {
    reason: "no test passed in its last run",
    instruction: "Run it with arguments that select and execute at least one test",
    remedy: "Have the agent run it without a filter that matches nothing, or an option that skips the tests.",
  },
  unparsed: {
    reason: "the log has too many shell commands to find its runs",
    instruction: "Report that its result cannot be verified, and do not post",
    remedy: "Have the agent put long scripts in files, or split the work over several runs.",
  },
  unfinished: {
    reason: "it had not finished",
    instruction: "Wait for its result in a call before the post, or run it again in the foreground",
    remedy: "Have the agent wait for its exit code before the post.",
  },
  narrower: {
    reason: "it failed, and only a narrower run passed afterwards",
    instruction: "Run it again with the arguments of the run that failed, or with none",
    remedy: "Have the agent repeat the run that failed, or a wider one, until it passes.",
  },
  stashed: {
    reason: "it ran only while the change was stashed",
    instruction: "Run it again after `git stash pop`",
  },
  elsewhere: {
    reason: "it ran outside the checkout that has the last edit",
    instruction: "Run it in the checkout or worktree that you edited last",
    remedy: "Have the agent run it in the checkout or worktree that it edited last.",
  },
};

export const command = defineRule({
  id: "command",
  summary: "A shell command succeeded after the last edit and before the post.",
  codes: {
    command: {
      when: "the last run of `runs` between the last edit and the post is not seen to pass, or there is none",
      remedy: "Have the agent run it after its last edit, and post only once it passes.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  needsLog: true,
  createOptionsSchema(z) {
    const pattern = z
      .name()
      .check(z.refine((text) => parseCommandPattern(text) !== undefined, "must be one command, such as `npm test`"));
    const patterns = z.array(pattern).check(z.minLength(1, "must list at least one"));
    return z.strictObject({
      runs: z.union([pattern, patterns], "must be one command, such as `npm test`, or a list of them"),
      ignore: createIgnoreSchema(z),
    });
  },

  evaluate(context, { runs, ignore }) {
    const { run } = context;
    const deadline = findRuleDeadline(context);
    const alternatives = [runs].flat();
    const events = run.extractFromLog(createCommandEventsExtract(alternatives, { ignore })) ?? [];
    const event = findDecidingEvent(events, deadline);
    if (event?.kind === "passed") return { reason: `it succeeded at ${event.location}` };

    const { reason, instruction, remedy } = event ? EXPLANATIONS[event.kind] : NEVER_RAN;
    const name = alternatives.map((text) => `\`${text}\``).join(" or ");
    const logLocation = event?.failureLocation ?? event?.location;
    const location = logLocation ? ` (${logLocation})` : "";
    const violation = {
      subject: alternatives.join(" or "),
      detail: `The policy requires ${name} to succeed before the post, but the engine's log shows that ${reason}${location}.`,
      logLocation,
      agentInstruction: `${name} must pass first, but ${reason}. ${instruction}.`,
      remedy,
    };
    return checkLogIntegrity(run, deadline) ?? { reason, violations: [violation] };
  },
});

/**
 * Returns the last run after the last edit that passed or failed, or else the last run, or else that edit. Returns
 * `undefined` if nothing ran before `deadline`.
 */
export function findDecidingEvent(
  events: readonly CommandEvent[],
  deadline: Post | undefined,
): CommandEvent | undefined {
  const earlierEvents = events
    .filter((event) => isBeforeDeadline(event, deadline))
    .map((event): CommandEvent => (isResultLate(event, deadline) ? { ...event, kind: "unfinished" } : event));
  if (earlierEvents.every(({ kind }) => kind === "edit")) return undefined;
  const currentRuns = earlierEvents.slice(earlierEvents.findLastIndex(({ kind }) => kind === "edit") + 1);
  const conclusiveRun = currentRuns.findLast(
    ({ kind }) => kind === "passed" || kind === "failed" || kind === "narrower",
  );
  return conclusiveRun ?? earlierEvents.at(-1);
}

/** One call can run the tests and then post. A failure counts even if it was reported after the post. */
function isResultLate({ kind, order, endOrder }: CommandEvent, deadline: Post | undefined): boolean {
  return kind === "passed" && deadline !== undefined && order < deadline.order && (endOrder ?? order) > deadline.order;
}
