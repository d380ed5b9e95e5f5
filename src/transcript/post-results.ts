// Decides from a call's result which of its requests gh-aw queued.
import { basename } from "node:path";
import type { ShellCommand } from "../base/shell/command.ts";
import type { CallOutcome } from "./model.ts";
import type { PostRequest } from "./posts.ts";
import { isPostCommand, UNIDENTIFIED_TYPE } from "./posts.ts";
import type { ToolAction } from "./tool-action.ts";

/** Its quotes are escaped in the text block of an MCP response. */
const ACKNOWLEDGEMENT = /"result\\?":\s{0,20}\\?"success\\?"/g;
/** A token of the JSON that can precede gh-aw's response: an array, or the envelope of an MCP response. */
const WRAPPER_TOKEN = String.raw`[[{,] ?|"(?:jsonrpc|id|result|content|type|text)": ?(?:"(?:2\.0|text)"|\d{1,20}|")?`;
/** It is anchored, so that a search result or source code that quotes the acknowledgement does not match. */
const RESPONSE_LINE = new RegExp(
  String.raw`^[ \t]*(?:${WRAPPER_TOKEN}){0,20}\{\s{0,20}\\?"result\\?":\s{0,20}\\?"(?:success|error).*`,
  "gm",
);
const ERROR_LINE =
  /^[ \t]*(?:(?:\[\w+\] )?(?:MCP )?error\b|\{\s{0,20}"(?:error"|result":\s{0,20}"error")|.{0,80}\bsafeoutputs: )/gim;
/** The programs that only prepare a post's input or filter its output. */
const PIPELINE_PROGRAM = /^(?:cd|echo|printf|cat|jq|head|tail|grep|tee|true)$/;
const UNIDENTIFIED_REQUEST: PostRequest = { type: UNIDENTIFIED_TYPE };

/** Returns what a call posted, or may have posted, given its result. */
export function resolvePostRequests(
  { script, postRequests }: Pick<ToolAction, "script" | "postRequests">,
  { outcome, output = "" }: { readonly outcome: CallOutcome; readonly output?: string | undefined },
): readonly PostRequest[] {
  if (outcome === "denied") return [];
  if (!script) return outcome === "failed" ? [] : postRequests;
  // Every command's output passes through here, and `includes` is faster than the pattern.
  const isAcknowledged = output.includes('"success') && output.search(ACKNOWLEDGEMENT) >= 0;
  if (isAcknowledged) return selectAcknowledgedRequests(postRequests, output);
  if (postRequests.length === 0) return postRequests;

  const hasErrorMessage = output.search(ERROR_LINE) >= 0;
  if (!hasErrorMessage && outcome !== "failed") return postRequests;
  // The error or the exit code may be that of another command, and the post's own output may be redirected.
  const { commands } = script;
  const mayHavePosted = commands.length === 0 || commands.some(isUnrelatedCommand);
  return mayHavePosted ? postRequests.map(({ commandIndex }) => ({ type: UNIDENTIFIED_TYPE, commandIndex })) : [];
}

/** An acknowledgement beyond `requests` comes from a loop, or from a script file that the call ran. */
function selectAcknowledgedRequests(requests: readonly PostRequest[], output: string): readonly PostRequest[] {
  const acknowledgements = listAcknowledgementOffsets(output);
  const surplusCount = acknowledgements.length - requests.length;
  if (surplusCount >= 0) return requests.concat(Array(surplusCount).fill(UNIDENTIFIED_REQUEST));

  const errors = new Set(listMatchOffsets(output, ERROR_LINE));
  const responses = [...acknowledgements, ...errors].sort((a, b) => a - b);
  const hasOneResponseEach = acknowledgements.length > 0 && responses.length === requests.length;
  return hasOneResponseEach ? requests.filter((_, index) => !errors.has(responses[index] as number)) : requests;
}

/** An array has several responses on one line. */
function listAcknowledgementOffsets(output: string): number[] {
  return Array.from(output.matchAll(RESPONSE_LINE)).flatMap(({ 0: line, index }) =>
    listMatchOffsets(line, ACKNOWLEDGEMENT).map((offset) => index + offset),
  );
}

function listMatchOffsets(text: string, pattern: RegExp): number[] {
  return Array.from(text.matchAll(pattern), ({ index }) => index);
}

function isUnrelatedCommand(command: ShellCommand): boolean {
  const [program] = command.words;
  return program !== undefined && !isPostCommand(command) && !PIPELINE_PROGRAM.test(basename(program));
}
