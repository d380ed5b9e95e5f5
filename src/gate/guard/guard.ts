// The guard has three steps: `buildPartialLog`, `evaluateCall` and `selectDenials`.
import { captureErrorMessage } from "../../base/errors.ts";
import { truncate } from "../../base/message-format.ts";
import { createPolicyWriteFinder } from "../../policy/evaluate-writes.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Finding } from "../../policy/verdict.ts";
import type { Denial, DeniedPost } from "../../run/denials.ts";
import { countReplacements } from "../../run/denials.ts";
import { getReviewEvent, INLINE_COMMENT, SUBMISSION } from "../../run/queue.ts";
import { normalizeItemType } from "../../transcript/posts.ts";
import type { SessionLog } from "./call-log.ts";
import { readCallLog } from "./call-log.ts";
import { formatDenialReason, toErrorFinding } from "./denial-reason.ts";
import type { CallEvaluation, EvaluationOptions } from "./evaluate-call.ts";
import { evaluateCall } from "./evaluate-call.ts";
import type { GuardHistory } from "./history.ts";
import type { HookCall } from "./hook-call.ts";
import type { LogMatch } from "./log-index.ts";
import { isGuardedPost } from "./partial-queue.ts";
import { buildPartialLog } from "./partial-run.ts";
import type { CallKind } from "./select-denials.ts";
import { getFindingKey, selectDenials } from "./select-denials.ts";

export interface GuardSettings extends EvaluationOptions {
  readonly history: GuardHistory;
}

interface Decision {
  readonly match?: LogMatch | undefined;
  /** The call is allowed if there are none. */
  readonly findings: readonly Finding[];
  readonly posts?: readonly DeniedPost[];
}

/** Engines write their logs up to 400 ms late on an idle machine. */
const LOG_TIMEOUT_MILLISECONDS: Readonly<Record<CallKind, number>> = { post: 5000, write: 5000, stop: 1000 };
const POLL_INTERVAL_MILLISECONDS = 40;

/**
 * Returns `undefined` for a call that the guard ignores. `policy` is `undefined` in an armed run, in which the agent can
 * write only through its queue.
 */
export function classifyCall(
  { action }: HookCall,
  policy: Pick<Policy, "writeOperations"> | undefined,
): CallKind | undefined {
  if (!action) return "stop";
  const writes = policy ? createPolicyWriteFinder(policy)(action) : [];
  if (writes.some(({ isRevisable }) => !isRevisable)) return "write";
  return isGuardedPost(action) ? "post" : undefined;
}

/** Returns the reason for denying `call`, or `undefined` to allow it. */
export async function runGuard(
  call: HookCall,
  callKind: CallKind,
  settings: GuardSettings,
): Promise<string | undefined> {
  const { history } = settings;
  const allDenials = history.readDenials();
  // An armed run is one task. A session outside gh-aw has a new one with each of the user's prompts.
  const userTurnId = settings.root === undefined ? getUserTurnId(call, allDenials) : undefined;
  const earlierDenials = allDenials.filter((denial) => denial.userTurnId === userTurnId);
  const decision = await pollDecision(call, callKind, settings, earlierDenials);
  if (!decision) return undefined;

  const { match, findings, posts = [] } = decision;
  const recordAnswer = (): void => {
    history.addAnswer(call.sessionId, match?.id);
    if (findings.length === 0) return;
    const uniqueFindings = [...new Map(findings.map((finding) => [getFindingKey(finding), finding])).values()];
    history.addDenial({ findings: uniqueFindings, posts, turnId: getTurnId(call, match), userTurnId });
  };
  // A denial that cannot be recorded could repeat forever, so a failed write throws. A write operation has no limit.
  if (callKind === "write") captureErrorMessage(recordAnswer);
  else recordAnswer();
  return findings.length > 0 ? formatDenialReason(callKind, findings) : undefined;
}

/** Waits until the log has the call, and then decides. Returns `undefined` for another run's session. */
async function pollDecision(
  call: HookCall,
  callKind: CallKind,
  settings: GuardSettings,
  earlierDenials: readonly Denial[],
): Promise<Decision | undefined> {
  const answeredIds = settings.history.readAnsweredIds(call.sessionId);
  const timeoutTime = Date.now() + LOG_TIMEOUT_MILLISECONDS[callKind];
  // A post that has an id need not be found to be allowed: `check` evaluates it again on the complete log.
  let mayAllowEarly = callKind === "post" && call.callId !== undefined;
  for (;;) {
    const callLog = await readCallLog(call, settings.root, answeredIds);
    if (callLog.state === "foreign") return undefined;
    const decide = (): Promise<Decision> => decideOnLog(call, callKind, callLog, settings, earlierDenials);
    if (callLog.state === "current") return decide();
    // The missing events may resolve every violation, so only a call that nothing else can stop is still evaluated.
    if (Date.now() >= timeoutTime) return callKind === "post" ? { findings: [] } : decide();
    if (mayAllowEarly && (await decide()).findings.length === 0) return { findings: [] };
    mayAllowEarly = false;
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MILLISECONDS));
  }
}

async function decideOnLog(
  call: HookCall,
  callKind: CallKind,
  { match, parseTranscript }: SessionLog,
  settings: GuardSettings,
  earlierDenials: readonly Denial[],
): Promise<Decision> {
  const transcript = await parseTranscript();
  const log = transcript && buildPartialLog(call, transcript, match);
  if (!log) return { match, findings: callKind === "write" ? [reportUnreadableLog(call)] : [] };
  // A damaged log may lack the required step. For a write, which has no later check, the rules decide whether it can.
  if (log.transcript.integrityError && callKind !== "write") return { match, findings: [] };
  const evaluation = await evaluateCall(call, callKind, log, settings);
  const findings = selectDenials(evaluation.violations, evaluation.progress, earlierDenials, getTurnId(call, match));
  return { match, findings, posts: listDeniedPosts(call, findings, evaluation) };
}

function getTurnId({ sessionId }: HookCall, match: LogMatch | undefined): string | undefined {
  return match && `${sessionId} ${match.turnId}`;
}

/** Without an id from the engine, a user's turn is named by the number of denials before it. */
function getUserTurnId({ userTurnId, startsUserTurn }: HookCall, denials: readonly Denial[]): string | undefined {
  return userTurnId ?? (startsUserTurn ? String(denials.length) : denials.at(-1)?.userTurnId);
}

/** Omits an item that the agent is told to leave out. */
function listDeniedPosts({ action }: HookCall, findings: readonly Finding[], evaluation: CallEvaluation): DeniedPost[] {
  if (!action) return [];
  const { queue, progress } = evaluation;
  const queuedItems = progress.items.filter(({ isNew }) => !isNew);
  // A review that is already queued can do without an inline comment that is itself invalid.
  const canOmitInlineComment =
    countReplacements(queuedItems, INLINE_COMMENT) > 0 &&
    findings.every(({ itemIndex = -1 }) => queue.items[itemIndex]?.type === INLINE_COMMENT);
  const forbiddenItems = findings
    .filter(({ forbidsItem }) => forbidsItem || canOmitInlineComment)
    .map(({ itemIndex = -1 }) => queue.items[itemIndex]);
  const isOwed = (type: string): boolean =>
    action.postRequests.some((request) => normalizeItemType(request.type) === type) &&
    !forbiddenItems.some((item) => item?.type === type);
  const newItems = queue.items.filter(({ index }) => progress.items[index]?.isNew);
  const lastItemsByType = new Map(newItems.filter(({ type }) => isOwed(type)).map((item) => [item.type, item]));
  return Array.from(lastItemsByType, ([type, item]) => ({
    type,
    event: type === SUBMISSION ? truncate(getReviewEvent(item)) : undefined,
    replacementCount: countReplacements(queuedItems, type),
  }));
}

function reportUnreadableLog({ logPath = "of this session" }: HookCall): Finding {
  return toErrorFinding(`The engine's log ${logPath} is missing or unreadable, so this call cannot be evaluated.`);
}
