import type { CallEvent, ResultEvent } from "./events.ts";
import type { CallResult, ToolCall } from "./model.ts";
import { resolvePostRequests } from "./post-results.ts";
import type { PostRequest } from "./posts.ts";
import { summarizeCommandOutput } from "./test-output/summarize.ts";

/** A result without its output, which can be most of a log. */
export interface SummarizedResultEvent extends Omit<ResultEvent, "output">, Pick<CallResult, "summary"> {
  /** What the call posted. It is `undefined` if the result does not show that. */
  readonly postRequests?: readonly PostRequest[] | undefined;
}

export function summarizeResult(event: ResultEvent, call: CallEvent | undefined): SummarizedResultEvent {
  const { kind, key, outcome, output, exitCode, isStatusHidden } = event;
  const action = call?.action;
  const summary = action?.script && output !== undefined ? summarizeCommandOutput(action.script, output) : undefined;
  const postRequests = action && resolvePostRequests(action, { outcome, output });
  return { kind, key, outcome, exitCode, isStatusHidden, summary, postRequests };
}

/**
 * A background command has several results: its launch, its end and a fetch of its output. The first that ends it gives
 * the order, and later ones add details. Returns whether `event` was applied.
 */
export function applyResult(call: ToolCall, event: SummarizedResultEvent, order: number, location: string): boolean {
  const endResult = call.outcome === "background" ? undefined : call.result;
  if (endResult && event.outcome === "background") return false;
  call.outcome = event.outcome;
  call.result = {
    order: endResult?.order ?? order,
    location: endResult?.location ?? location,
    exitCode: event.exitCode ?? endResult?.exitCode,
    isStatusHidden: event.isStatusHidden ?? endResult?.isStatusHidden,
    summary: event.summary ?? endResult?.summary,
  };
  return true;
}
