import { findLatest } from "../../../base/collections.ts";
import { pluralize, quote, truncate } from "../../../base/message-format.ts";
import { isBeforeDeadline } from "../../../checks/deadline.ts";
import { createIgnoreSchema } from "../../../checks/edits.ts";
import { findLogErrorBeforeDeadline } from "../../../checks/log-evidence.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { BaselineContext } from "../evidence.ts";
import { reportUnknown } from "../evidence.ts";
import type { PostedClaim } from "../posted-claims.ts";
import { listPostedClaims } from "../posted-claims.ts";
import type { TestEvent, TestState } from "../test-history.ts";
import { getTestState } from "../test-history.ts";

type Code = "false-test-claim" | "stale-test-claim";

/** Each claim is compared with every event, so only the latest ones are checked. */
const MAX_CLAIM_COUNT = 200;

export const testClaim = defineRule({
  id: "test-claim",
  summary: "A post that says that the tests pass agrees with their last run.",
  codes: {
    "false-test-claim": {
      when: "a post says without reserve that the tests pass, and their last run failed, with no edit since",
      remedy: "Have the agent fix the tests and run them again, or say in its post which ones fail.",
    },
    "stale-test-claim": {
      isWarning: true,
      when: "a post says that the tests pass, and a file was edited after their last run",
      remedy:
        "Have the agent run the tests after its last edit. If such an edit needs no new run, add its path to `ignore`.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  createOptionsSchema: (z) => z.strictObject({ ignore: createIgnoreSchema(z) }),
  defaults: {},

  evaluate({ run, baseline }: BaselineContext) {
    if (!baseline.hasLog) return reportUnknown();
    const claims = listPostedClaims(run).slice(-MAX_CLAIM_COUNT);
    if (claims.length === 0) return skipRule("no post says without reserve that the tests pass");
    const getState = run.queue.isAbsent ? getStateAtPost : getStateAtPublication;
    const findings = claims.flatMap((claim) => checkTestClaim(claim, getState(claim, baseline.testEvents)) ?? []);
    const violations = findings.filter(({ code }) => code === "false-test-claim");
    // The part of the log that cannot be read may hold a later run.
    const lastClaim = findLatest(claims, ({ order }) => order);
    const logError = violations.length > 0 && findLogErrorBeforeDeadline(run, lastClaim);
    if (logError) return reportUnknown(logError);
    const warnings = findings.filter(({ code }) => code === "stale-test-claim");
    return { reason: `the log contradicts ${pluralize(violations.length, "claim")}`, violations, warnings };
  },
});

export function checkTestClaim(claim: PostedClaim, state: TestState): RuleFinding<Code> | undefined {
  const origin = truncate(claim.origin);
  const statement = `The text of ${origin} says ${quote(claim.excerpt)}`;
  const finding = { subject: origin, itemIndex: claim.itemIndex };
  if (state.kind === "stale") {
    return {
      ...finding,
      code: "stale-test-claim",
      detail: `${statement}, but a file was edited after the last test run (${state.location}).`,
      logLocation: state.location,
      agentInstruction: "You edited a file after the last test run. Run the tests again before you say that they pass.",
    };
  }
  if (state.kind !== "failed" || (claim.isPartial && state.hasPassedRun)) return undefined;
  return {
    ...finding,
    code: "false-test-claim",
    detail: `${statement}, but the last test run failed (${state.location}), and no file was edited since.`,
    logLocation: state.location,
    agentInstruction:
      "The last test run failed. Fix the cause and run the tests again, or say in the post which ones fail.",
  };
}

function getStateAtPost(claim: PostedClaim, events: readonly TestEvent[]): TestState {
  return getTestState(events.filter((event) => isBeforeDeadline(event, claim)));
}

/** A queued item is published after the run, so a later run can still confirm or contradict it. */
function getStateAtPublication(claim: PostedClaim, events: readonly TestEvent[]): TestState {
  const stateAtPost = getStateAtPost(claim, events);
  if (stateAtPost.kind === "passed") return stateAtPost;
  const finalState = getTestState(events);
  // A failure after a later edit says nothing of the code that the claim was about.
  const isEditedLater = events.some((event) => event.kind === "edit" && !isBeforeDeadline(event, claim));
  return finalState.kind === "failed" && isEditedLater ? stateAtPost : finalState;
}
