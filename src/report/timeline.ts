import { pluralize } from "../base/message-format.ts";
import type { AssessedDispatch, AssessedTimeline } from "../checks/answer-verdicts.ts";
import { hasEndedInTime } from "../checks/deadline.ts";
import type { Dispatch, Post } from "../transcript/model.ts";
import type { Cell, TerminalOutput } from "./terminal-output.ts";

const STATUS_STYLES = { finished: "green", failed: "red", unfinished: "yellow" } as const;
const MAX_TIMELINE_ROWS = 200;

/** A dispatch, or consecutive posts of one type. */
type Entry =
  { readonly kind: "dispatch"; readonly dispatch: AssessedDispatch } | { kind: "posts"; post: Post; count: number };

/** Adds the dispatches and posts of `timeline` in log order. */
export function addTimeline(output: TerminalOutput, timeline: AssessedTimeline): void {
  const { dispatches, posts, integrityError } = timeline;
  const findNextPost = ({ startOrder }: Dispatch): Post | undefined =>
    posts.find(({ isBySubAgent, order }) => !isBySubAgent && order > startOrder);
  const entries = listEntries(timeline);
  const rows = entries
    .slice(0, MAX_TIMELINE_ROWS)
    .map((entry) =>
      entry.kind === "dispatch"
        ? formatDispatchRow(entry.dispatch, findNextPost(entry.dispatch))
        : formatPostRow(entry.post, entry.count),
    );
  output.addHeading("Timeline").addTable(rows);
  if (dispatches.length === 0) output.addText("No sub-agent was dispatched.", { prefix: "  " });
  if (entries.length > MAX_TIMELINE_ROWS) output.addText("The rest is in the JSON.", { prefix: "  " });
  if (integrityError) {
    output.addText(`The log is not intact: ${integrityError.reason}.`, { prefix: "  ", style: "yellow" });
  }
}

function listEntries({ dispatches, posts }: AssessedTimeline): Entry[] {
  const getOrder = (event: Dispatch | Post): number => ("startOrder" in event ? event.startOrder : event.order);
  const entries: Entry[] = [];
  for (const event of [...dispatches, ...posts].sort((a, b) => getOrder(a) - getOrder(b))) {
    const previous = entries.at(-1);
    if ("startOrder" in event) entries.push({ kind: "dispatch", dispatch: event });
    else if (previous?.kind === "posts" && isSameKindOfPost(previous.post, event)) {
      previous.post = event;
      previous.count += 1;
    } else entries.push({ kind: "posts", post: event, count: 1 });
  }
  return entries;
}

function isSameKindOfPost(a: Post, b: Post): boolean {
  return a.type === b.type && a.isBySubAgent === b.isBySubAgent;
}

function formatPostRow({ type, isBySubAgent, location }: Post, count: number): Cell[] {
  return [
    [`→ ${type}${count > 1 ? ` ×${count}` : ""}`, "cyan"],
    [isBySubAgent ? "by a sub-agent" : "queued", "cyan"],
    [location, "dim"],
  ];
}

function formatDispatchRow(dispatch: AssessedDispatch, nextPost: Post | undefined): Cell[] {
  const { role, status, verdict, cause, httpStatus, model, succeededCallCount, tokens, seconds } = dispatch;
  const wasRunningAtPost = nextPost !== undefined && !hasEndedInTime(dispatch, nextPost);
  const details = [
    wasRunningAtPost && `still running when ${nextPost.type} was queued`,
    verdict && `verdict: ${verdict}`,
    model,
    succeededCallCount !== undefined && pluralize(succeededCallCount, "tool call"),
    tokens !== undefined && pluralize(tokens, "token"),
    seconds !== undefined && `${seconds.toFixed(1)} s`,
    dispatch.location,
  ];
  const namePrefix = dispatch.parentIndex === undefined ? "" : "└ ";
  const nameSuffix = dispatch.previousTurnIndex === undefined ? "" : " (resumed)";
  const statusText = `${status}${cause ? `: ${cause}` : ""}${httpStatus ? ` ${httpStatus}` : ""}`;
  return [
    namePrefix + role + nameSuffix,
    [statusText, wasRunningAtPost ? "yellow" : STATUS_STYLES[status]],
    [details.filter(Boolean).join(", "), "dim"],
  ];
}
