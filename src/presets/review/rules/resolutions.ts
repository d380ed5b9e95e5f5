import { asScalarText } from "../../../base/json.ts";
import { formatList, pluralize, quote } from "../../../base/message-format.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { AgentOutput } from "../../../checks/staged-output.ts";
import type { Item } from "../../../run/queue.ts";
import { RESOLUTION, selectItems } from "../../../run/queue.ts";
import { readIfUploaded } from "../../../run/run-errors.ts";
import { getGuardAdvice, getOutputRoleStatus } from "../agent-status.ts";
import { DISPATCHER_RESULT_FILE } from "../dispatcher-script.ts";
import type { ReviewContext, ReviewEvidence } from "../evidence-types.ts";
import { getAgentOutput } from "../outputs.ts";
import { DEFAULT_ROLE_NAMES } from "../role-names.ts";

const SUBJECT = "thread resolutions";

export const resolutions = defineRule({
  id: "resolutions",
  summary: "Only the threads that the reconciler decided to resolve are resolved.",
  codes: {
    "resolve-not-decided": {
      when: "a queued resolution names a thread that is not in the reconciler's `resolve` list",
      remedy: "Have the orchestrator resolve only the threads that the reconciler listed.",
    },
    "thread-suppression-unavailable": {
      isWarning: true,
      when: "the dispatcher could not use some open threads, so the review may repeat them",
      remedy: "Check the step that stages threads.json.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({ agent: z.name() }),
  defaults: { agent: DEFAULT_ROLE_NAMES.reconciler },

  evaluate({ run, review }: ReviewContext, { agent }) {
    const items = selectItems(run.queue, RESOLUTION);
    // Without a queued resolution, the decisions only give a note, so a replay does not need them.
    const decidedIds = items.length > 0 ? review.threadIdsToResolve : readIfUploaded(() => review.threadIdsToResolve);
    const queuedIds = new Set(items.map(({ fields }) => asScalarText(fields.thread_id)));
    const unqueuedIds = [...(decidedIds ?? [])].filter((id) => !queuedIds.has(id));
    const unqueuedNote = `${agent} decided to resolve ${formatList(unqueuedIds)}, but that is not queued.`;
    const notes = unqueuedIds.length > 0 ? [unqueuedNote] : [];
    const warnings = readIfUploaded(() => reportUnusableThreads(review)) ?? [];
    if (items.length === 0) return { ...skipRule("no resolution is queued"), notes, warnings };

    const output = getAgentOutput(review, agent);
    const undecidedItems = items.filter(({ fields }) => !decidedIds?.has(asScalarText(fields.thread_id) ?? ""));
    return {
      reason: `${items.length - undecidedItems.length} of ${pluralize(items.length, "resolution")} decided`,
      violations: reportUndecidedResolutions(review, undecidedItems, output),
      warnings,
      notes,
      requiredRoles: [getOutputRoleStatus(review, output)],
    };
  },
});

function reportUndecidedResolutions(
  review: ReviewEvidence,
  items: readonly Item[],
  output: AgentOutput,
): RuleFinding<"resolve-not-decided">[] {
  const { agent, file } = output;
  const isUsable = output.status === "usable";
  const problem = isUsable
    ? `the answer of ${agent} (${output.logLocation ?? file}) does not list it under "resolve"`
    : output.problem;
  const advice = isUsable
    ? {
        logLocation: output.logLocation,
        agentInstruction: `Resolve only the threads that ${agent} decided to resolve.`,
      }
    : getGuardAdvice(review, agent);
  return items.map(({ fields, index }) => ({
    code: "resolve-not-decided",
    subject: SUBJECT,
    detail: `The resolution of thread ${quote(fields.thread_id)} is queued, but ${problem}.`,
    file,
    itemIndex: index,
    ...advice,
  }));
}

function reportUnusableThreads(review: ReviewEvidence): RuleFinding<"thread-suppression-unavailable">[] {
  const threadCount = review.dispatcherResult?.unusableThreadCount ?? 0;
  if (threadCount <= 0) return [];
  const detail = `The dispatcher could not use ${pluralize(threadCount, "open thread")}, so the review may repeat what they say.`;
  return [{ code: "thread-suppression-unavailable", subject: SUBJECT, detail, file: DISPATCHER_RESULT_FILE }];
}
