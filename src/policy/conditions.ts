import { formatList, quote } from "../base/message-format.ts";
import { findRuleDeadline } from "../checks/deadline.ts";
import { groupDispatchesByAgent } from "../checks/dispatch-matching.ts";
import { listEdits } from "../checks/edits.ts";
import { findDispatchGap, findLogErrorBeforeDeadline } from "../checks/log-evidence.ts";
import { UnresolvedReferenceError } from "../checks/references.ts";
import type { RuleContext } from "../checks/rule.ts";
import type { Queue } from "../run/queue.ts";
import { getReviewEvent, hasReview, selectItems } from "../run/queue.ts";
import type { Applicability } from "./applicability.ts";
import { APPLIES, applyIf } from "./applicability.ts";
import type { Condition } from "./document.ts";
import { normalizeEventName } from "./github-events.ts";
import type { ConfiguredRule } from "./policy.ts";
import type { AnyRule } from "./registry.ts";
import { getConditionSubject, listConditions } from "./rule-inputs.ts";
import { evaluateValueCondition } from "./value-conditions.ts";

/** Evaluates the `for` and `when` of a policy's rule. It reads no input after the first condition that does not hold. */
export function evaluateApplicability(context: RuleContext, configured: ConfiguredRule, rule: AnyRule): Applicability {
  let applicability = evaluateQueueScope(context.run.queue, configured, rule);
  for (const condition of listConditions(configured)) {
    if (applicability.kind === "exempt") break;
    const result = evaluateCondition(context, condition);
    if (result.kind !== "applies") applicability = result;
  }
  return applicability;
}

function evaluateQueueScope(queue: Queue, configured: ConfiguredRule, rule: AnyRule): Applicability {
  const { for: types } = configured;
  if (queue.isAbsent && queue.items.length === 0) {
    const needsQueue = !rule.supportsNoQueue || listConditions(configured).some(({ verdict, type }) => verdict ?? type);
    return applyIf(!needsQueue, "it is about the queue, and there is none");
  }
  if (types) return applyIf(selectItems(queue, ...types).length > 0, `no ${formatList(types)} is queued`);
  return applyIf(queue.hasPostingItems || !rule.appliesOnlyToPosts, "no posting item is queued");
}

function evaluateCondition(context: RuleContext, when: Condition): Applicability {
  const { queue, event } = context.run;
  if (when.verdict) return applyIf(listReviewEvents(queue).includes(when.verdict), `${when.verdict} is not queued`);
  if (when.event) {
    const mayMatch = !event || when.event.map(normalizeEventName).includes(normalizeEventName(event));
    return applyIf(mayMatch, `the event is ${quote(event)}`);
  }
  if (when["agent-failed"]) return evaluateAgentFailed(context, when["agent-failed"]);
  if (when["files-edited"] !== undefined) return evaluateFilesEdited(context, when["files-edited"]);
  const subject = getConditionSubject(when);
  try {
    return subject ? evaluateValueCondition(context, subject, when) : APPLIES;
  } catch (thrown) {
    if (thrown instanceof UnresolvedReferenceError) return { kind: "indeterminate", reason: thrown.message };
    throw thrown;
  }
}

function evaluateAgentFailed(context: RuleContext, role: string): Applicability {
  const dispatches = groupDispatchesByAgent(context.run, [role]).get(role) ?? [];
  const hasAnswered = dispatches.some(({ status, endOrder }) => status === "finished" && endOrder !== undefined);
  if (dispatches.length > 0) return applyIf(!hasAnswered, `${role} answered`);
  const logError = findDispatchGap(context.run, findRuleDeadline(context), [role]);
  return logError ? reportLogError(logError) : { kind: "exempt", reason: `${role} was not dispatched` };
}

/** `expected` is whether any file was edited, or globs of which an edited file must match one. */
function evaluateFilesEdited(context: RuleContext, expected: boolean | readonly string[]): Applicability {
  const only = typeof expected === "boolean" ? undefined : expected;
  const [edit] = listEdits(context.run, { only, ignore: [] });
  if (edit) return applyIf(expected !== false, `a file was edited (${edit.location})`);
  const logError = findLogErrorBeforeDeadline(context.run, findRuleDeadline(context));
  return logError ? reportLogError(logError) : applyIf(expected === false, `no ${only ? "such " : ""}file was edited`);
}

function reportLogError(logError: string): Applicability {
  return { kind: "indeterminate", reason: `the engine's log ${logError}` };
}

/** gh-aw posts inline comments without a submission as a `COMMENT` review. */
function listReviewEvents(queue: Queue): string[] {
  return queue.submissions.length === 0 && hasReview(queue) ? ["COMMENT"] : queue.submissions.map(getReviewEvent);
}
