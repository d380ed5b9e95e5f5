import { formatList } from "../../../base/message-format.ts";
import type { ReadResult } from "../../../base/read-result.ts";
import { getPresentValue } from "../../../base/read-result.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, INPUT_UNREADABLE, reportUnreadableInput, skipRule } from "../../../checks/rule.ts";
import { hasApproval } from "../../../run/queue.ts";
import type { Run } from "../../../run/run.ts";
import type { InputName } from "../../../run/source.ts";
import { getInputLabel } from "../../../run/source.ts";
import type { ReviewContext, ReviewEvidence } from "../evidence-types.ts";
import { findLastVerdict, readLastVerdictInputs } from "../last-verdict.ts";
import { REREVIEW_FILE, readKeptBlockingCount, readOpenThreads, THREADS_FILE } from "../threads.ts";

type NamedInput = readonly [InputName, ReadResult<unknown>];

export const flip = defineRule({
  id: "flip",
  summary: "A re-review at reduced depth does not approve while a blocking thread stays open.",
  codes: {
    "flip-vetoed-kept-blocking": {
      when: "`APPROVE` is queued at `flip-gated` or `fast` depth, the last verdict was `REQUEST_CHANGES`, and a blocking thread stays open",
      remedy:
        "Have the orchestrator keep requesting changes until the reconciler resolves the thread, or review at full depth.",
    },
    ...INPUT_UNREADABLE,
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run, review }: ReviewContext) {
    if (!hasApproval(run.queue)) return skipRule("no approval is queued");
    if (review.runsFullRoster) return skipRule(`the depth is ${review.depth}`);

    // A violation needs both conditions. A damaged input is reported only if the other condition may hold.
    const lastVerdict = findLastVerdict(run);
    const verdictErrors = lastVerdict ? [] : reportDamagedInputs(readLastVerdictInputs(run));
    const mayHaveRequestedChanges = lastVerdict?.requestsChanges || verdictErrors.length > 0;
    if (!mayHaveRequestedChanges) return skipRule("the last verdict did not request changes");

    const openThreads = describeOpenBlockingThreads(review);
    const threadErrors = openThreads ? [] : reportDamagedInputs(readThreadInputs(run));
    if (!openThreads && threadErrors.length === 0) return { reason: "no blocking thread stays open" };
    if (!openThreads || !lastVerdict) {
      return { reason: "an input is damaged", violations: [...verdictErrors, ...threadErrors] };
    }

    const violation = {
      code: "flip-vetoed-kept-blocking" as const,
      subject: "verdict",
      detail: `APPROVE is queued at ${review.depth} depth, but ${lastVerdict.origin} requested changes and blocking threads stay open: ${openThreads}.`,
      agentInstruction: "A blocking thread stays open. Request changes instead of approving.",
    };
    return { reason: "a blocking thread stays open", violations: [violation] };
  },
});

/** Returns a clause that names the blocking threads that stay open, or `undefined` if there is none. */
function describeOpenBlockingThreads(review: ReviewEvidence): string | undefined {
  const keptCount = getPresentValue(readKeptBlockingCount(review.run)) ?? 0;
  if (keptCount > 0) return `${REREVIEW_FILE} counts ${keptCount}`;

  const threadIds = (getPresentValue(readOpenThreads(review.run, THREADS_FILE)) ?? [])
    .filter(({ isBlocking }) => isBlocking)
    .map(({ id }) => id ?? "a thread with no id")
    .filter((id) => !review.threadIdsToResolve.has(id));
  return threadIds.length > 0 ? `${THREADS_FILE} has ${formatList(threadIds)}` : undefined;
}

function readThreadInputs(run: Run): NamedInput[] {
  return [
    [`staging/${REREVIEW_FILE}`, readKeptBlockingCount(run)],
    [`staging/${THREADS_FILE}`, readOpenThreads(run, THREADS_FILE)],
  ];
}

function reportDamagedInputs(inputs: readonly NamedInput[]): RuleFinding<"input-unreadable">[] {
  return inputs.flatMap(([name, input]) =>
    input.state === "damaged" ? reportUnreadableInput(getInputLabel(name), input) : [],
  );
}
