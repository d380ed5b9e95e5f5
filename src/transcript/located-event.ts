import type { SummarizedResultEvent } from "./call-results.ts";
import type { LogEvent, ResultEvent } from "./events.ts";

/** Part of a record that does not parse. */
export interface TornEvent {
  readonly kind: "torn";
  /** Completes "line 7 of FILE ...". */
  readonly verbPhrase: string;
  /** See `listTracedRoles`. */
  readonly tracedRoles: readonly (string | undefined)[];
  /** The record may be the call that queued an item. */
  readonly mayBePost?: boolean;
}

/** An event, with its file, line, time and session. */
export interface LocatedEvent {
  readonly event: Exclude<LogEvent, ResultEvent> | SummarizedResultEvent | TornEvent;
  readonly logName: string;
  readonly line: number;
  readonly time: number;
  readonly sessionId?: string | undefined;
}

/** An event's index in the sequence of all events, with the event. */
export interface Position {
  readonly order: number;
  readonly located: LocatedEvent;
}

export function formatLocation({ logName, line }: LocatedEvent): string {
  return `${logName}:${line}`;
}
