// Reads how a sub-agent ended from the records that report it.
import { asList, asNumber, asObject, asText } from "../../../base/json.ts";
import type { EndEvent, Failure } from "../../events.ts";
import { classifyFailure, toSeconds } from "../../events.ts";
import { getContentText } from "./content.ts";
import { findEngineError } from "./engine-errors.ts";
import type { Call, Result, TaskEnd } from "./tool-call.ts";

type EndDetails = Omit<EndEvent, "kind" | "key">;

const FIXED_SUMMARY = /^Agent ".*" (?:completed|finished)$/;

/** Returns the status of a dispatch's result. Only its text shows that if the record has no structured result. */
export function getResultStatus({ isBackground, toolName }: Call, { text, details }: Result): unknown {
  if (details.status !== undefined) return details.status;
  if (text.startsWith("Spawned successfully")) return "teammate_spawned";
  const isLaunch =
    isBackground || toolName === "SendMessage" || details.isAsync === true || text.startsWith("Async agent launched");
  return isLaunch ? "async_launched" : "completed";
}

export function readResultEnd({ text, details }: Result): EndDetails {
  const blocks = asList(details.content);
  const blockCount = blocks.length - (asNumber(details.harnessTailCount) ?? 0);
  const answerBlocks = blocks.slice(asNumber(details.harnessNoteCount), blockCount);
  const answer = Array.isArray(details.content) ? getContentText(answerBlocks) : asText(details.result);
  return {
    answer,
    summary: text,
    tokens: asNumber(details.totalTokens),
    seconds: toSeconds(details.totalDurationMs),
    callCount: asNumber(details.totalToolUseCount),
    ...(details.turnLimit ? { cause: "cut-off" } : findEngineError(answer ?? text)),
  };
}

/** `description` is that of the dispatch, which the engine substitutes for an empty answer. */
export function readTaskEnd(end: TaskEnd, description: string | undefined): EndDetails {
  const text = asText(end.result ?? end.summary ?? end.output) || undefined;
  const usage = asObject(end.usage);
  // Old versions always send a fixed sentence in place of the answer.
  const answer = FIXED_SUMMARY.test(text ?? "") ? undefined : text;
  return {
    summary: text !== undefined && text === description ? "" : answer,
    tokens: asNumber(usage.total_tokens),
    seconds: toSeconds(usage.duration_ms),
    callCount: asNumber(usage.tool_uses),
    ...findTaskFailure(end, text),
  };
}

function findTaskFailure(end: TaskEnd, text: string | undefined): Failure | undefined {
  if (end.status === "failed") {
    return classifyFailure(asText(end.error ?? asObject(end.failure).details ?? end.description) ?? text ?? "");
  }
  if (end.turn_limit) return { cause: "cut-off" };
  return end.status === "completed" ? findEngineError(text) : { cause: "stopped" };
}
