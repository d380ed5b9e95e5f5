import { getOrCreate } from "../base/collections.ts";
import type { SummarizedResultEvent } from "./call-results.ts";
import { applyResult } from "./call-results.ts";
import type { CallEvent, DeliveryEvent, DispatchEvent, WorkflowEvent } from "./events.ts";
import { GapCollector } from "./gap-collector.ts";
import type { LocatedEvent, Position, TornEvent } from "./located-event.ts";
import { formatLocation } from "./located-event.ts";
import type { LogGap, Message, Post, ToolCall, Transcript, Workflow } from "./model.ts";
import { UNKNOWN_CALLER } from "./model.ts";
import type { PostRequest } from "./posts.ts";
import { UNIDENTIFIED_TYPE } from "./posts.ts";
import { SessionGroups } from "./sessions.ts";
import { Turn } from "./turn.ts";
import { inferWorkingDirectory } from "./working-directory.ts";

/** Builds the transcript from the events of all logs, in chronological order. */
export function reduceEvents(events: readonly LocatedEvent[], boundaryGaps: readonly LogGap[] = []): Transcript {
  const reducer = new EventReducer(events, boundaryGaps);
  events.forEach((located, order) => {
    reducer.apply({ located, order });
  });
  return reducer.toTranscript();
}

interface CallState {
  readonly call: ToolCall;
  readonly position: Position;
  /** What the call posted, as far as its results show. */
  postRequests: readonly PostRequest[];
}

class EventReducer {
  readonly #sessions: SessionGroups;
  readonly #sessionIndexes = new Map<string, number>();
  readonly #gaps: GapCollector;
  readonly #turns = new Map<string, Turn>();
  /** Each agent's latest turn, by its first turn. */
  readonly #latestTurns = new Map<Turn, Turn>();
  readonly #keysByAgentId = new Map<string, string>();
  readonly #calls = new Map<string, CallState>();
  readonly #tornPosts: Post[] = [];
  readonly #workflows = new Map<string, Workflow>();
  #workingDirectory: string | undefined;
  #lastMessage: Message | undefined;

  constructor(events: readonly LocatedEvent[], boundaryGaps: readonly LogGap[]) {
    this.#sessions = new SessionGroups(events);
    this.#gaps = new GapCollector(boundaryGaps);
    const lastStart = events.findLast(({ event }) => event.kind === "start");
    this.#sessionIndexes.set(this.#sessions.findRootId(lastStart?.sessionId ?? ""), 0);
    // Some engines log an agent's id only with its result, after the agent's own records have used the id.
    for (const { event } of events) {
      if (event.kind === "dispatch" && event.agentId) getOrCreate(this.#keysByAgentId, event.agentId, () => event.key);
    }
  }

  apply(position: Position): void {
    const { event } = position.located;
    if (event.kind === "call") this.#applyCall(event, position);
    else if (event.kind === "result") this.#applyResult(event, position);
    else if (event.kind === "start") this.#workingDirectory ??= event.workingDirectory;
    else if (event.kind === "dispatch") this.#applyDispatch(event, position);
    else if (event.kind === "activity") this.#requireLatestTurn(event.agent, position)?.addActivity(event);
    else if (event.kind === "message") this.#applyMessage(event.text, position);
    else if (event.kind === "report") this.#findLatestTurn(event.agent)?.addReport(event, position);
    else if (event.kind === "end") this.#findTurn(event.key)?.end(event, position);
    else if (event.kind === "wake") this.#findTurn(event.key)?.wake();
    else if (event.kind === "pause") this.#findTurn(event.key)?.pause(position);
    else if (event.kind === "delivery") this.#applyDelivery(event, position);
    else if (event.kind === "workflow") this.#applyWorkflow(event, position);
    else if (event.kind === "torn") this.#applyTornRecord(event, position);
    else if (event.kind === "unknown")
      this.#gaps.addUnknownRecord(event, position, this.#findLatestTurn(event.agent)?.index);
  }

  toTranscript(): Transcript {
    const turns = [...this.#turns.values()];
    const dispatches = turns.map((turn) => turn.toDispatch((position) => this.#getSessionIndex(position)));
    const callStates = [...this.#calls.values()];
    const posts = callStates.flatMap((state) => this.#listPosts(state)).concat(this.#tornPosts);
    const workflows = [...this.#workflows.values()];
    const calls = callStates.map(({ call }) => call);
    return {
      dispatches,
      posts: posts.sort((a, b) => a.order - b.order),
      ...this.#gaps.toIntegrity(dispatches),
      workflows,
      mayHideAgents: workflows.some(({ status, hasAgentRecords }) => status === "completed" && !hasAgentRecords),
      content: {
        texts: turns.map((turn) => turn.toText()),
        calls,
        workingDirectory: this.#workingDirectory ?? inferWorkingDirectory(calls),
        lastMessage: this.#lastMessage,
      },
    };
  }

  #listPosts({ call: { order, location, callerIndex }, position, postRequests }: CallState): Post[] {
    return postRequests.map(({ type, commandIndex }) => ({
      type,
      order,
      location,
      isBySubAgent: callerIndex !== undefined,
      callerIndex,
      commandIndex,
      sessionIndex: this.#getSessionIndex(position),
    }));
  }

  #getSessionIndex({ located: { sessionId } }: Position): number | undefined {
    if (!sessionId) return undefined;
    const indexes = this.#sessionIndexes;
    return getOrCreate(indexes, this.#sessions.findRootId(sessionId), () => indexes.size) || undefined;
  }

  #resolveKey(key: string): string {
    return this.#sessions.originalKeys.get(key) ?? key;
  }

  #findTurn(key: string): Turn | undefined {
    return this.#turns.get(this.#resolveKey(key));
  }

  #findLatestTurn(agent: string | undefined): Turn | undefined {
    const turn = agent === undefined ? undefined : this.#findTurn(this.#keysByAgentId.get(agent) ?? agent);
    return turn && this.#latestTurns.get(turn.firstTurn);
  }

  #requireLatestTurn(agent: string, position: Position): Turn | undefined {
    const turn = this.#findLatestTurn(agent);
    if (!turn) this.#gaps.addOrphanRecord(position);
    return turn;
  }

  #applyDispatch(event: DispatchEvent, position: Position): void {
    const turn = getOrCreate(this.#turns, this.#resolveKey(event.key), () => {
      const created = new Turn(this.#turns.size, position, this.#findLatestTurn(event.resumedAgent));
      this.#latestTurns.set(created.firstTurn, created);
      return created;
    });
    turn.addDetails(event);
    const parent = this.#findLatestTurn(event.caller);
    if (parent !== turn) turn.parentIndex ??= parent?.index;
  }

  #applyDelivery({ agent, answer }: DeliveryEvent, position: Position): void {
    const latestTurn = this.#findLatestTurn(agent);
    let endedTurn = latestTurn;
    while (endedTurn && !endedTurn.hasEnded) endedTurn = endedTurn.previousTurn;
    (endedTurn ?? latestTurn)?.deliver(answer, position);
  }

  #applyCall({ key, caller, action, workingDirectory }: CallEvent, position: Position): void {
    if (this.#calls.has(this.#resolveKey(key))) return;
    const turn = caller === undefined ? undefined : this.#requireLatestTurn(caller, position);
    const call: ToolCall = {
      order: position.order,
      location: formatLocation(position.located),
      callerIndex: caller === undefined ? undefined : (turn?.index ?? UNKNOWN_CALLER),
      workingDirectory,
      outcome: undefined,
      result: undefined,
      ...action,
    };
    this.#calls.set(this.#resolveKey(key), { call, position, postRequests: action.postRequests });
    turn?.addCall(call);
  }

  #applyResult(event: SummarizedResultEvent, { order, located }: Position): void {
    const state = this.#calls.get(this.#resolveKey(event.key));
    if (!state || !applyResult(state.call, event, order, formatLocation(located))) return;
    state.postRequests = event.postRequests ?? state.postRequests;
  }

  #applyMessage(text: string, { order, located }: Position): void {
    this.#lastMessage = { text, order, location: formatLocation(located) };
  }

  /** Without a post, the deadline would be the end of the log, and a late answer would count. */
  #applyTornRecord(event: TornEvent, position: Position): void {
    this.#gaps.addTornRecord(event, position);
    if (!event.mayBePost) return;
    this.#tornPosts.push({
      type: UNIDENTIFIED_TYPE,
      order: position.order,
      location: formatLocation(position.located),
      isBySubAgent: false,
      sessionIndex: this.#getSessionIndex(position),
    });
  }

  #applyWorkflow({ key, status, hasAgentRecords }: WorkflowEvent, { order, located }: Position): void {
    const known = this.#workflows.get(this.#resolveKey(key));
    const nextStatus = known && known.status !== "running" ? known.status : (status ?? "running");
    this.#workflows.set(this.#resolveKey(key), {
      status: nextStatus,
      location: known?.location ?? formatLocation(located),
      endOrder: nextStatus === "running" ? undefined : (known?.endOrder ?? order),
      hasAgentRecords: Boolean(known?.hasAgentRecords || hasAgentRecords),
    });
  }
}
