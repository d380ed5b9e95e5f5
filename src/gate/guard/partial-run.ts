// Step 1 of the guard: builds the `Source` that the run would have if the hook's call succeeded and the run ended.
import { toPresent } from "../../base/read-result.ts";
import type { DiskSourceOptions } from "../../run/disk-source.ts";
import { createDiskSource } from "../../run/disk-source.ts";
import type { Queue } from "../../run/queue.ts";
import type { Source } from "../../run/source.ts";
import type { Dispatch, Post, ToolCall, Transcript, TranscriptContent } from "../../transcript/model.ts";
import { END_OF_LOG, UNKNOWN_CALLER } from "../../transcript/model.ts";
import type { ToolAction } from "../../transcript/tool-action.ts";
import type { ArmedState } from "../armed.ts";
import { applySeals } from "../armed.ts";
import type { HookCall } from "./hook-call.ts";
import type { LogMatch } from "./log-index.ts";

export interface PartialRunOptions extends Pick<DiskSourceOptions, "root" | "staging" | "runId" | "event"> {
  readonly sealed?: ArmedState["sealed"] | undefined;
  /** The path of the file to which gh-aw appends each post while the agent runs. */
  readonly rawQueue?: string | undefined;
}

/** The log so far, in which the hook's call has succeeded. Each call keeps its order, so `check` dates it equally. */
export interface PartialLog {
  readonly transcript: Transcript;
  /** `undefined` for a stop. */
  readonly hookCall: ToolCall | undefined;
  /** The hook's call, and the other calls of its message that have no result yet, in order. */
  readonly pendingCalls: readonly ToolCall[];
  /** The calls that have a result, without the hook's. */
  readonly completedCalls: readonly ToolCall[];
}

/** Returns `undefined` if `log` was not parsed from an engine's files. */
export function buildPartialLog(call: HookCall, log: Transcript, match: LogMatch | undefined): PartialLog | undefined {
  const { content, integrityError, gaps } = log;
  if (!content) return undefined;
  const loggedCall = findLoggedCall(call, content, match);
  const otherCalls = content.calls.filter((other) => other !== loggedCall);
  const callerIndex = findCallerIndex(call, loggedCall, log);
  const hookCall = call.action && assumeSuccess(call.action, loggedCall, callerIndex);
  const turnLocations = new Set(match?.turnLocations);
  const isPending = ({ outcome, location }: ToolCall): boolean => !outcome && turnLocations.has(location);
  const calls = otherCalls
    .map((other) => (isPending(other) ? { ...other, callerIndex } : other))
    .concat(hookCall ?? [])
    .sort((a, b) => a.order - b.order);
  return {
    // A running session has no end record yet.
    transcript: {
      ...log,
      integrityError: integrityError?.order === END_OF_LOG ? undefined : integrityError,
      gaps: gaps?.filter(({ order }) => order !== END_OF_LOG),
      // Before a tool call, the last message is narration and not the agent's report.
      content: { ...content, calls, lastMessage: hookCall ? undefined : content.lastMessage },
    },
    hookCall,
    pendingCalls: calls.filter((other) => other === hookCall || isPending(other)),
    completedCalls: otherCalls.filter(({ outcome }) => outcome),
  };
}

export async function createPartialSource(
  { transcript }: PartialLog,
  queue: Queue,
  posts: readonly Post[],
  options: PartialRunOptions,
): Promise<Source> {
  const source = await createDiskSource(queue, options, toPresent({ ...transcript, posts }));
  return options.sealed ? applySeals(source, options.sealed) : source;
}

/** One record can have several calls. */
function findLoggedCall({ action }: HookCall, { calls }: TranscriptContent, match?: LogMatch): ToolCall | undefined {
  const candidates = calls.filter(({ location }) => location === match?.location);
  const requests = JSON.stringify(action?.postRequests);
  const isEqual = ({ toolName, postRequests, outcome }: ToolCall): boolean =>
    !outcome && toolName === action?.toolName && JSON.stringify(postRequests) === requests;
  return candidates.find(isEqual) ?? candidates[0];
}

/** Claude Code's project files link a foreground sub-agent to its dispatch only once it has answered. */
function findCallerIndex(
  call: HookCall,
  loggedCall: ToolCall | undefined,
  { dispatches }: Transcript,
): number | undefined {
  const loggedIndex = loggedCall?.callerIndex;
  if (loggedIndex !== undefined && loggedIndex !== UNKNOWN_CALLER) return loggedIndex;
  if (call.agentId === undefined) return loggedIndex;
  const mayBeCaller = ({ status, role, agentId }: Dispatch): boolean =>
    status === "unfinished" && (agentId === undefined ? role === call.agentRole : agentId === call.agentId);
  const index = dispatches.findLastIndex(mayBeCaller);
  return index < 0 ? UNKNOWN_CALLER : index;
}

/** A script such as `npm test && git push` posts only if its earlier commands succeed. */
function assumeSuccess(
  action: ToolAction,
  loggedCall: ToolCall | undefined,
  callerIndex: number | undefined,
): ToolCall {
  const { order = END_OF_LOG - 1, location = "this call", workingDirectory } = loggedCall ?? {};
  const result = { order, location, exitCode: 0 };
  return { ...action, order, location, workingDirectory, callerIndex, outcome: "succeeded", result };
}
