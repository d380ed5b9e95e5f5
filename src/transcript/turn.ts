import type { ActivityEvent, DispatchEvent, EndEvent, Failure, ReportEvent } from "./events.ts";
import { listWrittenFiles } from "./file-writes.ts";
import type { Position } from "./located-event.ts";
import { formatLocation } from "./located-event.ts";
import type { Dispatch, DispatchText, ToolCall } from "./model.ts";
import { END_OF_LOG, isNotFailedOrDenied } from "./model.ts";
import { GENERAL_PURPOSE_ROLE, normalizeRole } from "./roles.ts";

type Details<Event> = { -readonly [Key in keyof Event]?: Event[Key] };

/** A role is saved and printed, and a model can pass a prompt in its place. */
const ROLE_NAME = /^(?=.{0,200}$) *(?:\S+(?: +|$)){0,8}$/;
const INVALID_ROLE = "(invalid role)";
const GENERAL_PURPOSE_ROLES = [GENERAL_PURPOSE_ROLE, "fork", "default", "generalist"];

/** A dispatch whose events are still being applied. */
export class Turn {
  readonly index: number;
  readonly start: Position;
  readonly previousTurn: Turn | undefined;
  readonly firstTurn: Turn;
  readonly details: Details<DispatchEvent> = {};
  parentIndex: number | undefined;
  readonly #calls: ToolCall[] = [];
  #end: (Position & { readonly details: Details<EndEvent> }) | undefined;
  #delivery: Position | undefined;
  #pause: Position | undefined;
  #deliveredAnswer: string | undefined;
  #lastMessage: Pick<ActivityEvent, "message" | "failure"> | undefined;
  /** The texts that the agent sent its caller with a tool. A log can record each several times. */
  readonly #reports = new Set<string>();
  #finalReport: string | undefined;
  /** The agent's last report, if it has called no tool since. */
  #closingReport: Position | undefined;
  #model: string | undefined;
  #tokens: number | undefined;

  constructor(index: number, start: Position, previousTurn: Turn | undefined) {
    this.index = index;
    this.start = start;
    this.previousTurn = previousTurn;
    this.firstTurn = previousTurn?.firstTurn ?? this;
  }

  get hasEnded(): boolean {
    return this.#end !== undefined;
  }

  addDetails(event: DispatchEvent): void {
    Object.assign(this.details, dropUndefined(event));
  }

  addActivity({ message, failure, model, addedTokens }: ActivityEvent): void {
    if (this.#end) return;
    if (message !== undefined) this.#lastMessage = { message, failure };
    this.#model = model ?? this.#model;
    if (addedTokens) this.#tokens = (this.#tokens ?? 0) + addedTokens;
  }

  addCall(call: ToolCall): void {
    this.#calls.push(call);
    if (this.#end) return;
    this.#closingReport = undefined;
    // A message before a tool call is narration, not the agent's answer.
    if (this.#lastMessage) this.#lastMessage = { message: "" };
  }

  addReport({ text, isFinal, isDelivered }: ReportEvent, position: Position): void {
    if (isFinal) this.#finalReport = text;
    else this.#reports.add(text);
    if (isDelivered && !this.#end) this.#closingReport ??= position;
  }

  /** Earlier details win over later ones, because a later record may call a failed agent completed. */
  end(event: EndEvent, position: Position): void {
    this.#end ??= { ...position, details: {} };
    Object.assign(this.#end.details, { ...dropUndefined(event), ...this.#end.details });
    if (!event.awaitsDelivery) this.#delivery ??= position;
  }

  deliver(answer: string | undefined, position: Position): void {
    this.#end ??= { ...position, details: {} };
    this.#delivery ??= position;
    this.#deliveredAnswer ??= answer;
  }

  pause(position: Position): void {
    this.#pause ??= position;
  }

  /** Discards an end after which the agent ran again. */
  wake(): void {
    if (!this.#end) return;
    this.#end = this.#delivery = this.#deliveredAnswer = this.#lastMessage = this.#closingReport = undefined;
  }

  toText(): DispatchText {
    const turns = this.firstTurn === this ? [this] : [this, this.firstTurn];
    return {
      description: this.firstTurn.details.description ?? "",
      prompts: turns.map(({ details }) => details.prompt ?? ""),
      answer: this.#getAnswer(),
    };
  }

  toDispatch(getSessionIndex: (position: Position) => number | undefined): Dispatch {
    const {
      role = GENERAL_PURPOSE_ROLE,
      agentId,
      isGeneralPurpose,
      model,
    } = { ...this.details, ...this.firstTurn.details };
    const [start, end, calls] = [this.start, this.#end, this.#calls];
    const { cause, httpStatus } = this.#getFailure() ?? {};
    const arrival = cause ? end : end && (this.#closingReport ?? this.#delivery);
    const stop = arrival ? this.#pause : findEarlier(end, this.#pause);
    const succeededCalls = calls.filter((call) => call.outcome && isNotFailedOrDenied(call));
    const elapsedSeconds = end && start.located.time ? (end.located.time - start.located.time) / 1000 : undefined;
    return {
      role: ROLE_NAME.test(role) ? role : INVALID_ROLE,
      status: cause ? "failed" : end ? "finished" : "unfinished",
      source: "transcript",
      location: formatLocation(start.located),
      agentId,
      finishedAt: end?.located.time || undefined,
      cause,
      model: this.#model ?? model,
      succeededCallCount: calls.length > 0 ? succeededCalls.length : (end?.details.callCount ?? 0),
      tokens: end?.details.tokens ?? this.#tokens,
      seconds: end?.details.seconds ?? elapsedSeconds,
      startOrder: start.order,
      endOrder: arrival?.order,
      endLocation: arrival && formatLocation(arrival.located),
      stopOrder: stop && stop.order < (arrival?.order ?? END_OF_LOG) ? stop.order : undefined,
      parentIndex: this.parentIndex,
      previousTurnIndex: this.previousTurn?.index,
      isGeneralPurpose: isGeneralPurpose || GENERAL_PURPOSE_ROLES.includes(normalizeRole(role)),
      httpStatus,
      failedCallCount: calls.filter((call) => !isNotFailedOrDenied(call)).length || undefined,
      sessionIndex: getSessionIndex(arrival ?? start),
    };
  }

  #getAnswer(): string | undefined {
    if (!this.#end) return undefined;
    const { answer, summary } = this.#end.details;
    const finalText = this.#finalReport ?? answer ?? this.#lastMessage?.message ?? this.#deliveredAnswer ?? summary;
    if (this.#reports.size === 0) return finalText;
    // An empty list after a report means that nothing is left to report, not that nothing was found.
    const addsNothing = finalText === undefined || /^(?:\[\])?$/.test(finalText.trim()) || this.#reports.has(finalText);
    return [...this.#reports, ...(addsNothing ? [] : [finalText])].join("\n\n");
  }

  #getFailure(): Failure | undefined {
    if (!this.#end) return undefined;
    if (this.#end.details.cause) return this.#end.details;
    const isEmpty = this.#getAnswer()?.trim() === "" && !this.#calls.some(hasSideEffect);
    return this.#lastMessage?.failure ?? (isEmpty ? { cause: "empty" } : undefined);
  }
}

function findEarlier(a: Position | undefined, b: Position | undefined): Position | undefined {
  return a && b && b.order < a.order ? b : (a ?? b);
}

function dropUndefined<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** An agent that posted or wrote a file has done its work, even if its answer is empty. */
function hasSideEffect(call: ToolCall): boolean {
  return (isNotFailedOrDenied(call) && call.postRequests.length > 0) || listWrittenFiles(call).length > 0;
}
