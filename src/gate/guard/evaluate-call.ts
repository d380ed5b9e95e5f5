// Step 2 of the guard: evaluates the policy on the partial run, by its queue or, without one, by its write operations.
import { listViolations } from "../../policy/evaluate-policy.ts";
import { createPolicyWriteFinder, evaluateWrites } from "../../policy/evaluate-writes.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Finding } from "../../policy/verdict.ts";
import type { Queue } from "../../run/queue.ts";
import { NO_QUEUE } from "../../run/queue.ts";
import type { Timeline } from "../../transcript/model.ts";
import type { Write } from "../../transcript/write-operations/writes.ts";
import { listWrites } from "../../transcript/write-operations/writes.ts";
import { toErrorFinding } from "./denial-reason.ts";
import type { HookCall } from "./hook-call.ts";
import { buildPartialQueue } from "./partial-queue.ts";
import type { PartialLog, PartialRunOptions } from "./partial-run.ts";
import { createPartialSource } from "./partial-run.ts";
import { readRequestFiles } from "./request-files.ts";
import type { CallKind, RunProgress } from "./select-denials.ts";

export interface EvaluationOptions extends PartialRunOptions {
  readonly policy: Policy;
}

export interface CallEvaluation {
  readonly violations: readonly Finding[];
  readonly progress: RunProgress;
  readonly queue: Queue;
}

/** Only gh-aw has a root. Outside it, a run has a queue only if the agent calls a safe output. */
export function evaluateCall(
  call: HookCall,
  callKind: CallKind,
  log: PartialLog,
  options: EvaluationOptions,
): Promise<CallEvaluation> {
  const hasQueue = options.root !== undefined || log.completedCalls.some(({ postRequests }) => postRequests.length > 0);
  const evaluate = callKind === "post" || (callKind === "stop" && hasQueue) ? evaluateQueue : evaluateWriteOperations;
  return evaluate(call, callKind, log, options);
}

async function evaluateQueue(
  { workingDirectory }: HookCall,
  callKind: CallKind,
  log: PartialLog,
  options: EvaluationOptions,
): Promise<CallEvaluation> {
  const { queue, items, earlierPosts, newPosts } = buildPartialQueue(log, workingDirectory, options.rawQueue);
  const source = await createPartialSource(log, queue, [...earlierPosts, ...newPosts], options);
  const violations = listViolations(source, options.policy);
  return { violations, queue, progress: { ...describeLog(log), callKind, items, earlierPosts } };
}

async function evaluateWriteOperations(
  { workingDirectory }: HookCall,
  callKind: CallKind,
  log: PartialLog,
  options: EvaluationOptions,
): Promise<CallEvaluation> {
  const pendingCalls = new Map(log.pendingCalls.map((call) => [call.order, call]));
  const addFileFields = (write: Write): Write => {
    const call = pendingCalls.get(write.post.order);
    return call ? { ...write, request: readRequestFiles(write.request, call, workingDirectory) } : write;
  };
  const writes = listWrites(log.transcript.content?.calls ?? [], createPolicyWriteFinder(options.policy)).map(
    addFileFields,
  );
  // At a stop, only a revisable write can still change.
  const isNew = ({ request, post }: Write): boolean =>
    request.isRevisable ? callKind === "stop" : pendingCalls.has(post.order);
  const source = await createPartialSource(assumeCallersFinish(log), NO_QUEUE, [], options);
  const { violations, errors } = evaluateWrites(source, options.policy, writes, isNew);
  const items = writes.map((write) => ({
    type: write.post.type,
    isPosting: true,
    isNew: isNew(write),
    hasKnownFields: write.request.fields !== undefined,
  }));
  const earlierPosts = writes.filter((write) => !isNew(write)).map(({ post }) => post);
  return {
    violations: callKind === "write" ? [...violations, ...errors.map(toErrorFinding)] : violations,
    queue: NO_QUEUE,
    progress: { ...describeLog(log), callKind, items, earlierPosts },
  };
}

/** A sub-agent that writes cannot have answered yet, and neither can the agents that wait for it. */
function assumeCallersFinish(log: PartialLog): PartialLog {
  const { transcript, hookCall } = log;
  const dispatches = [...transcript.dispatches];
  let index = hookCall?.callerIndex ?? -1;
  for (let caller = dispatches[index]; caller?.status === "unfinished"; caller = dispatches[index]) {
    dispatches[index] = { ...caller, status: "finished", endOrder: hookCall?.order, endLocation: hookCall?.location };
    index = caller.parentIndex ?? -1;
  }
  return { ...log, transcript: { ...transcript, dispatches } };
}

function describeLog({ transcript, hookCall }: PartialLog): Pick<RunProgress, "isBySubAgent" | "hasRunningDispatch"> {
  return { isBySubAgent: hookCall?.callerIndex !== undefined, hasRunningDispatch: hasRunningDispatch(transcript) };
}

/** A dispatch of an earlier session never answers. */
function hasRunningDispatch({ dispatches }: Timeline): boolean {
  return dispatches.some(({ status, sessionIndex }) => status === "unfinished" && sessionIndex === undefined);
}
