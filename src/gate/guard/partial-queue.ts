// The queue of a gh-aw run at the time of a hook's call, with the items that the call's message would add.
import { createKeyedQueue, groupBy } from "../../base/collections.ts";
import { asText } from "../../base/json.ts";
import { forEachJsonLine } from "../../base/json-lines.ts";
import { LIMITS } from "../../base/limits.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { getProgramName } from "../../base/shell/launchers.ts";
import type { Queue } from "../../run/queue.ts";
import { NON_POSTING_TYPES } from "../../run/queue.ts";
import { toRequestQueue } from "../../run/request-queue.ts";
import { readTextFile } from "../../run/text-files.ts";
import type { Post, ToolCall } from "../../transcript/model.ts";
import type { PostRequest } from "../../transcript/posts.ts";
import { isPostCommand, normalizeItemType, UNIDENTIFIED_TYPE } from "../../transcript/posts.ts";
import type { ToolAction } from "../../transcript/tool-action.ts";
import type { PartialLog } from "./partial-run.ts";
import { readRequestFiles } from "./request-files.ts";
import type { PartialItem } from "./select-denials.ts";

export interface PartialQueue {
  readonly queue: Queue;
  readonly items: readonly PartialItem[];
  readonly earlierPosts: readonly Post[];
  readonly newPosts: readonly Post[];
}

interface PendingPost {
  readonly request: PostRequest;
  readonly post: Post;
}

/** Programs that neither dispatch a sub-agent nor stage its output. A command that only assigns variables has none. */
const NON_DISPATCHING_PROGRAM =
  /^(?:|:|\[\[?|test|true|false|cd|pushd|popd|pwd|set|export|read|seq|sleep|date|echo|printf|cat|jq|tail|head|grep|sed|awk|cut|tr|sort|uniq|wc|ls|mkdir|mktemp|rm|git|gh)$/;

/** Whether the guard can evaluate the posts of `action`. A program that runs first may perform the required step. */
export function isGuardedPost({ script, postRequests }: ToolAction): boolean {
  if (postRequests.length === 0) return false;
  const commands = script?.commands ?? [];
  const earlierCommands = commands.slice(0, Math.max(commands.findLastIndex(isPostCommand), 0));
  return earlierCommands.every(
    (command) => isPostCommand(command) || NON_DISPATCHING_PROGRAM.test(getProgramName(command.words[0] ?? "")),
  );
}

function hasPostingRequest({ postRequests }: ToolAction): boolean {
  return postRequests.some(({ type }) => !NON_POSTING_TYPES.has(type));
}

/** All posts of a message are evaluated together, because an engine may run all their hooks before any of them. */
export function buildPartialQueue(log: PartialLog, workingDirectory: string, rawQueuePath?: string): PartialQueue {
  const { transcript, hookCall, completedCalls } = log;
  const callsByOrder = new Map(completedCalls.map((call) => [call.order, call]));
  const completedPosts = transcript.posts.filter(({ order }) => callsByOrder.has(order));
  const queuedRequests = readRawQueue(rawQueuePath) ?? listLoggedRequests(completedPosts, callsByOrder);

  // An earlier call of the message may be in the raw queue before its result is in the log.
  const takeQueuedRequest = createKeyedQueue(queuedRequests, ({ type }) => type);
  for (const { type } of completedPosts) takeQueuedRequest(type);
  const isQueued = ({ post }: PendingPost): boolean =>
    post.order < (hookCall?.order ?? 0) && takeQueuedRequest(post.type) !== undefined;
  const pendingPosts = groupBy(listPendingPosts(log, workingDirectory), isQueued);
  const [unconfirmedPosts, newPosts] = [pendingPosts.get(true) ?? [], pendingPosts.get(false) ?? []];

  const requests = [...queuedRequests, ...newPosts.map(({ request }) => request)];
  const queue = toRequestQueue(requests);
  return {
    queue,
    items: queue.items.map(({ type, isPosting }, index) => ({
      type,
      isPosting,
      isNew: index >= queuedRequests.length,
      hasKnownFields: requests[index]?.fields !== undefined,
    })),
    earlierPosts: [...completedPosts, ...unconfirmedPosts.map(({ post }) => post)],
    newPosts: newPosts.map(({ post }) => post),
  };
}

/** A call such as `noop` is evaluated alone, so that the other posts of its message cannot get it denied. */
function listPendingPosts({ transcript, hookCall, pendingCalls }: PartialLog, workingDirectory: string): PendingPost[] {
  if (!hookCall) return [];
  const calls = hasPostingRequest(hookCall) ? pendingCalls.filter(isGuardedPost) : [hookCall];
  const sessionIndex = transcript.posts.find(({ order }) => order === hookCall.order)?.sessionIndex;
  return calls.flatMap((call) => {
    const { order, location, callerIndex } = call;
    const position = { order, location, callerIndex, sessionIndex, isBySubAgent: callerIndex !== undefined };
    return call.postRequests.map((request) => ({
      request: readRequestFiles(request, call, workingDirectory),
      post: { ...position, type: request.type, commandIndex: request.commandIndex },
    }));
  });
}

function listLoggedRequests(posts: readonly Post[], callsByOrder: ReadonlyMap<number, ToolCall>): PostRequest[] {
  return posts.flatMap(({ order, type, commandIndex }) => {
    const request = callsByOrder.get(order)?.postRequests.find((candidate) => candidate.commandIndex === commandIndex);
    return type === UNIDENTIFIED_TYPE ? [] : (request ?? { type });
  });
}

/** Returns `undefined` if the file is empty or unreadable. */
function readRawQueue(path: string | undefined): PostRequest[] | undefined {
  const text = path && getPresentValue(readTextFile(path, LIMITS.queueBytes));
  if (!text) return undefined;
  const requests: PostRequest[] = [];
  forEachJsonLine(text, (fields) => {
    if (fields) requests.push({ type: normalizeItemType(asText(fields.type) ?? ""), fields });
  });
  return requests;
}
