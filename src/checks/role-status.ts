import { truncate } from "../base/message-format.ts";
import { getPresentValue } from "../base/read-result.ts";
import type { Run } from "../run/run.ts";
import type { Dispatch, FailureCause, Post } from "../transcript/model.ts";
import { hasAnsweredInTime } from "./deadline.ts";
import type { RoleStatus } from "./rule.ts";

/** Why no dispatch of a role counts, and what to do about it. */
export interface Diagnosis {
  /** Completes "The engine's log shows that ROLE ...". */
  readonly reason: string;
  readonly remedy: string;
  readonly agentInstruction: string;
  readonly logLocation?: string | undefined;
}

export interface MissingAnswer extends RoleStatus, Diagnosis {
  /** Another dispatch is unlikely to answer. */
  readonly isPermanent?: boolean | undefined;
}

/** After this many failures of a role, the guard stops asking for another dispatch. */
const MAX_FAILURE_COUNT = 2;

const FAILURE_MESSAGES: Readonly<Record<FailureCause, Pick<Diagnosis, "reason" | "remedy">>> = {
  error: { reason: "failed with an error", remedy: "Have the orchestrator dispatch it again when it fails." },
  "cut-off": { reason: "was cut off by a limit on tokens or turns", remedy: "Raise that limit, or reduce its task." },
  empty: {
    reason: "answered nothing",
    remedy: "Have it end with its answer, and have the orchestrator dispatch it again when it does not.",
  },
  stopped: { reason: "was stopped", remedy: "Have the orchestrator let it finish." },
  "unknown-role": {
    reason: "is not a sub-agent that the engine has",
    remedy: "Define this sub-agent in the workflow, or correct its name in the policy. The agent cannot resolve this.",
  },
};

export function getDispatches(run: Run): readonly Dispatch[] {
  return getPresentValue(run.getTimeline())?.dispatches ?? [];
}

export function getRoleStatus(role: string, dispatches: readonly Dispatch[], deadline: Post | undefined): RoleStatus {
  return dispatches.some((dispatch) => hasAnsweredInTime(dispatch, deadline))
    ? { role, status: "finished" }
    : diagnoseMissingAnswer(role, dispatches, deadline);
}

/** `dispatches` are those of `role`, of which none answered before `deadline`. */
export function diagnoseMissingAnswer(
  role: string,
  dispatches: readonly Dispatch[],
  deadline: Post | undefined,
): MissingAnswer {
  const lateDispatch =
    dispatches.find(({ status }) => status === "finished") ?? dispatches.find(({ status }) => status === "unfinished");
  if (lateDispatch) return diagnoseLateDispatch(role, lateDispatch, dispatches, deadline);
  const failedDispatch = dispatches.at(-1);
  if (failedDispatch) return diagnoseFailedDispatch(role, failedDispatch, dispatches.length);
  return {
    role,
    status: "skipped",
    reason: "was never dispatched",
    remedy: "Have the orchestrator dispatch it, and wait for its answer before it posts.",
    agentInstruction: `Dispatch ${truncate(role)} and wait for its answer.`,
  };
}

function diagnoseLateDispatch(
  role: string,
  dispatch: Dispatch,
  dispatches: readonly Dispatch[],
  deadline: Post | undefined,
): MissingAnswer {
  const { location, endLocation } = dispatch;
  return {
    role,
    status: "late",
    reason: describeLateDispatch(dispatch, deadline),
    remedy: "Have the orchestrator wait for the answer before it posts, also for a background agent.",
    agentInstruction: getLateInstruction(truncate(role), dispatches, deadline),
    logLocation: endLocation ?? location,
  };
}

/** A dispatch of another session never answers in this one. */
function getLateInstruction(role: string, dispatches: readonly Dispatch[], deadline: Post | undefined): string {
  const ownDispatches = dispatches.filter(({ sessionIndex }) => sessionIndex === deadline?.sessionIndex);
  const dispatch = ownDispatches.findLast(({ status }) => status !== "failed");
  if (!dispatch) return `This session has no answer of ${role}. Dispatch it again and wait for its answer.`;
  if (dispatch.status === "unfinished") return `Wait for the answer of ${role}.`;
  return dispatch.endOrder === undefined
    ? `${role} has finished. Fetch its answer and read it.`
    : `${role} answered only after you wrote the post. Read its answer, and post only what it supports.`;
}

function describeLateDispatch(dispatch: Dispatch, deadline: Post | undefined): string {
  const { status, location, endOrder, endLocation = location } = dispatch;
  if (status === "unfinished") return `never answered (${location})`;
  if (endOrder === undefined) return `finished (${endLocation}), but the orchestrator never read its answer`;
  const post = `${deadline?.type} was queued (${deadline?.location})`;
  return endOrder < (deadline?.order ?? 0)
    ? `answered (${endLocation}) in another session than the one in which ${post}`
    : `answered (${endLocation}) only after ${post}`;
}

function diagnoseFailedDispatch(role: string, dispatch: Dispatch, failureCount: number): MissingAnswer {
  const { cause = "error", httpStatus, endLocation: logLocation = dispatch.location } = dispatch;
  const { reason, remedy } = FAILURE_MESSAGES[cause];
  return {
    role,
    status: "failed",
    cause,
    reason: `${reason} (${httpStatus ? `HTTP ${httpStatus}, ` : ""}${logLocation})`,
    remedy,
    agentInstruction: `${truncate(role)} ${reason}. ${getRetryInstruction(cause, failureCount)}`,
    isPermanent: isPermanentFailure(cause, failureCount),
    logLocation,
  };
}

export function isPermanentFailure(cause: string, failureCount: number): boolean {
  return cause === "unknown-role" || failureCount >= MAX_FAILURE_COUNT;
}

export function getRetryInstruction(cause: string, failureCount: number): string {
  if (!isPermanentFailure(cause, failureCount)) return "Dispatch it again and wait for its answer.";
  const explanation =
    cause === "unknown-role" ? "That is a fault of the workflow" : `It has failed ${failureCount} times`;
  return `${explanation}. Instead of posting, report that you cannot finish, with report_incomplete if you have it.`;
}
