import type { Failure } from "../../events.ts";
import { classifyFailure } from "../../events.ts";

/** The messages that the engine writes in place of a model's reply. Old versions return them as a completed answer. */
const ERROR_MESSAGES = [
  String.raw`API Error(?: \([^)\n]{1,100}\))?`,
  "Prompt is too long",
  "Request timed out",
  "Request too large",
  "Credit balance is too low",
  "Invalid API key",
  "Not logged in",
  "Please run /login",
  "Repeated 529 Overloaded errors",
  "Claude AI usage limit reached",
  "You're out of extra usage",
  String.raw`You've hit your (?:[\w-]{1,20} ){0,2}limit`,
];
/** A separator must follow, because an answer can start with the same words. */
const ENGINE_ERROR = new RegExp(String.raw`^(?:${ERROR_MESSAGES.join("|")})(?:\.?$|[:|]| [·(])`);
const INTERRUPTION = /^\[Request interrupted by user[^\]]{0,40}\]$/;
const NO_OUTPUT = /^\(Subagent completed but returned no output\.\)$/;
/** The lines that old versions append to an answer. */
const TRAILER = /\nagentId: \w+ \(/;

/** Returns the failure if `answer` is nothing but one of the engine's own messages. */
export function findEngineError(answer: string | undefined): Failure | undefined {
  const text = answer?.split(TRAILER, 1)[0]?.trim() ?? "";
  if (INTERRUPTION.test(text)) return { cause: "stopped" };
  if (NO_OUTPUT.test(text)) return { cause: "empty" };
  const isOneParagraph = !text.includes("\n\n");
  return isOneParagraph && ENGINE_ERROR.test(text) ? classifyFailure(text) : undefined;
}
