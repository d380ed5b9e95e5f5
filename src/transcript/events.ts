import type { JsonObject } from "../base/json.ts";
import { asNumber, asText } from "../base/json.ts";
import type { CallOutcome, FailureCause, Workflow } from "./model.ts";
import type { ToolAction } from "./tool-action.ts";

/**
 * The meaning of a log record, in no engine's terms. A `key` is the same in every copy of a log. An `agent`, `caller` or
 * `resumedAgent` is the key of that agent's first dispatch, or its `agentId`. A dispatch and its end may be emitted
 * several times, each time with more detail.
 */
export type LogEvent =
  | StartEvent
  | { readonly kind: "close" }
  | DispatchEvent
  | EndEvent
  | DeliveryEvent
  | WakeEvent
  | PauseEvent
  | ReportEvent
  | ActivityEvent
  | MessageEvent
  | CallEvent
  | ResultEvent
  | WorkflowEvent
  | UnknownEvent;

/** The events that follow in the same file belong to this session. */
export interface StartEvent {
  readonly kind: "start";
  readonly sessionId?: string | undefined;
  /** The session that this one continues, or of which it is a sub-agent. The two count as one session. */
  readonly parentSessionId?: string | undefined;
  readonly workingDirectory?: string | undefined;
  /** A complete log of this format has a record that gives a `close` event. */
  readonly expectsClose?: boolean | undefined;
}

export interface DispatchEvent {
  readonly kind: "dispatch";
  readonly key: string;
  readonly caller?: string | undefined;
  /** The key, and the session id, under which the agent's own log reports this dispatch. */
  readonly alias?: string | undefined;
  /** The agent of which this dispatch is another turn. */
  readonly resumedAgent?: string | undefined;
  readonly role?: string | undefined;
  readonly description?: string | undefined;
  readonly prompt?: string | undefined;
  readonly agentId?: string | undefined;
  readonly model?: string | undefined;
  readonly isGeneralPurpose?: boolean | undefined;
}

export interface EndEvent {
  readonly kind: "end";
  readonly key: string;
  readonly cause?: FailureCause | undefined;
  readonly httpStatus?: number | undefined;
  /** The text that the engine returned. Without it, the answer is the agent's last message, and then `summary`. */
  readonly answer?: string | undefined;
  readonly summary?: string | undefined;
  readonly tokens?: number | undefined;
  readonly seconds?: number | undefined;
  /** The engine's own count, for a log that does not record the calls. */
  readonly callCount?: number | undefined;
  /** The caller does not have the answer until a `delivery` event. By default the end is also the delivery. */
  readonly awaitsDelivery?: boolean | undefined;
}

/** The caller received the answer of the agent's latest ended turn. If no turn has ended, this ends the latest. */
export interface DeliveryEvent {
  readonly kind: "delivery";
  readonly agent: string;
  /** The text that was delivered. It is the answer only if the agent's own records give none. */
  readonly answer?: string | undefined;
}

/** The dispatch's last end was only a pause: the agent runs again, or waits for a command of its own. */
export interface WakeEvent {
  readonly kind: "wake";
  readonly key: string;
}

/** The log no longer shows that the dispatch is running: the agent is idle, or its process may have exited. */
export interface PauseEvent {
  readonly kind: "pause";
  readonly key: string;
}

/** Part of an answer, which the agent sent with a tool instead of as its last message. */
export interface ReportEvent {
  readonly kind: "report";
  readonly agent: string;
  readonly text: string;
  /** It replaces the agent's last message, and any earlier final report. */
  readonly isFinal?: boolean | undefined;
  /** The caller has it at once, without waiting for the agent's end. */
  readonly isDelivered?: boolean | undefined;
}

export interface WorkflowEvent {
  readonly kind: "workflow";
  readonly key: string;
  readonly status?: Workflow["status"] | undefined;
  readonly hasAgentRecords?: boolean | undefined;
}

/** A record, status or version that the parser does not know, and that may hide a dispatch or its answer. */
export interface UnknownEvent {
  readonly kind: "unknown";
  /** Completes "line 7 of FILE has ...". It is saved and printed, so it must hold no prose from the log. */
  readonly subject: string;
  /** The only agent that it concerns. */
  readonly agent?: string | undefined;
}

export interface ActivityEvent {
  readonly kind: "activity";
  readonly agent: string;
  readonly message?: string | undefined;
  /** Set if `message` is the engine's own error. */
  readonly failure?: Failure | undefined;
  readonly model?: string | undefined;
  readonly addedTokens?: number | undefined;
}

/** The orchestrator's text for its user. Only the last of a file is kept. */
export interface MessageEvent {
  readonly kind: "message";
  readonly text: string;
}

export interface CallEvent {
  readonly kind: "call";
  readonly key: string;
  readonly caller: string | undefined;
  readonly action: ToolAction;
  /** An id that stays the same when the session is copied under a new id, which changes `key`. */
  readonly globalId?: string | undefined;
  readonly workingDirectory?: string | undefined;
}

/** A background command has a second result under the same key, when the log gives its exit code. */
export interface ResultEvent {
  readonly kind: "result";
  readonly key: string;
  readonly outcome: CallOutcome;
  /** The output of a shell command or a post, whatever its outcome. It is summarized at once, and not kept. */
  readonly output?: string | undefined;
  readonly exitCode?: number | undefined;
  readonly isStatusHidden?: boolean | undefined;
}

/** Emits an event of the current record. `time` defaults to the record's timestamp. */
export type Emit = (event: LogEvent, time?: unknown) => void;

/** The parser of one engine's log. */
export interface LogFormat {
  /** See `Engine.id`. */
  readonly engineId: string;
  readonly engineName: string;
  /** Matches the start of a record. A line that has a match and does not parse is an integrity error. */
  readonly recordStart: RegExp;
  /** Matches a session's first record. If that is torn, the log still has its start. */
  readonly sessionStart?: RegExp;
  /** Matches the lines that need not be parsed. */
  readonly ignoredLine: RegExp;
  /** Whether `record` can only be of this format. */
  matchesRecord(record: JsonObject): boolean;
  /** Returns the function that consumes the records of one file. */
  createParser(emit: Emit): (record: JsonObject) => void;
}

export type Failure = Pick<EndEvent, "cause" | "httpStatus">;

const UNKNOWN_ROLE_ERROR = /^(?:Error: )?(?:Agent type '[^'\n]{0,200}' not found|[Uu]nknown agent_type\b)/;

/** Classifies the text of an engine's own error field. */
export function classifyFailure(error: string): Failure {
  if (UNKNOWN_ROLE_ERROR.test(error)) return { cause: "unknown-role" };
  const status = /(?:^|HTTP |API Error: |status:? |"code": ?)([45]\d\d)\b/.exec(error)?.[1];
  return { cause: error.includes("max_output_tokens") ? "cut-off" : "error", httpStatus: asNumber(status) };
}

export function toSeconds(milliseconds: unknown): number | undefined {
  const number = asNumber(milliseconds);
  return number === undefined ? undefined : number / 1000;
}

export function joinTextBlocks(blocks: readonly JsonObject[]): string {
  return blocks.map(({ text }) => asText(text) ?? "").join("\n");
}
