import type { OutputSummary } from "./test-output/summarize.ts";
import type { ToolAction } from "./tool-action.ts";

export const FAILURE_CAUSES = ["error", "cut-off", "empty", "stopped", "unknown-role"] as const;
export type FailureCause = (typeof FAILURE_CAUSES)[number];

export type EvidenceSource = "transcript" | "ledger" | "staged";

/** One invocation of a sub-agent, from any evidence source. */
export interface DispatchRecord {
  readonly role: string;
  /** `unread` is a staged output that no rule needed. */
  readonly status: "finished" | "failed" | "unfinished" | "unread";
  readonly source: EvidenceSource;
  /** The file, and the line or record in it. */
  readonly location: string;
  readonly agentId?: string | undefined;
  /** Milliseconds since the epoch. */
  readonly finishedAt?: number | undefined;
  readonly cause?: FailureCause | undefined;
  readonly model?: string | undefined;
  readonly succeededCallCount?: number | undefined;
  readonly tokens?: number | undefined;
  readonly seconds?: number | undefined;
}

/** One turn of a sub-agent in the engine's log. An "order" is an index into the sequence of all events of the log. */
export interface Dispatch extends DispatchRecord {
  readonly status: "finished" | "failed" | "unfinished";
  readonly source: "transcript";
  readonly startOrder: number;
  /** When it failed, or when its answer reached its caller. It is `undefined` for an answer that was never delivered. */
  readonly endOrder?: number | undefined;
  readonly endLocation?: string | undefined;
  /** When it stopped running without an answer for its caller: it paused, or its answer was never delivered. */
  readonly stopOrder?: number | undefined;
  /** The index of the dispatch that made this one. It is `undefined` if the orchestrator did. */
  readonly parentIndex?: number | undefined;
  /** The index of the same agent's previous turn, if this dispatch resumes the agent. */
  readonly previousTurnIndex?: number | undefined;
  /** Its role does not identify its job: it is a general-purpose agent, a fork or a forked skill. */
  readonly isGeneralPurpose: boolean;
  readonly httpStatus?: number | undefined;
  readonly failedCallCount?: number | undefined;
  /** The session that received the answer. See `Post.sessionIndex`. */
  readonly sessionIndex?: number | undefined;
}

/** A call of a safe output that is not known to have failed. */
export interface Post {
  readonly type: string;
  readonly order: number;
  readonly location: string;
  readonly isBySubAgent: boolean;
  /** The index of the dispatch that posted, or `UNKNOWN_CALLER`. It is `undefined` for the orchestrator. */
  readonly callerIndex?: number | undefined;
  /** The index of the posting command among the commands of its shell call. */
  readonly commandIndex?: number | undefined;
  /** A session shares its index with those that continue it. It is `undefined` for the last session of a log. */
  readonly sessionIndex?: number | undefined;
}

/** A script that the engine runs, and that dispatches agents of its own. */
export interface Workflow {
  readonly status: "running" | "completed" | "failed";
  readonly location: string;
  readonly endOrder?: number | undefined;
  /** The log records its agents, which are then among the dispatches. */
  readonly hasAgentRecords: boolean;
}

/** A part of the log that could not be read, and that may hold a dispatch or its answer. */
export interface LogGap extends IntegrityError {
  /** The normalized role that left a trace in it. It is `undefined` if the gap may hide any role. */
  readonly role?: string | undefined;
}

/** The log is truncated, corrupt or unreadable from the event at `order` on. */
export interface IntegrityError {
  /** `END_OF_LOG` if only the log's end record is missing. */
  readonly order: number;
  readonly reason: string;
}

/** The part of a transcript that holds no private text, and is saved for replay. */
export interface Timeline {
  readonly dispatches: readonly Dispatch[];
  readonly posts: readonly Post[];
  readonly integrityError?: IntegrityError | undefined;
  /** Use `findLogGap`. It is `undefined` in inputs that were saved before gaps were recorded. */
  readonly gaps?: readonly LogGap[] | undefined;
  readonly workflows?: readonly Workflow[] | undefined;
  /** A workflow completed, and the log does not record its agents. */
  readonly mayHideAgents: boolean;
}

/** An order after that of every event. */
export const END_OF_LOG = Number.MAX_SAFE_INTEGER;

export interface DispatchText {
  readonly description: string;
  /** This turn's prompt, followed by the agent's first prompt if this turn resumes it. */
  readonly prompts: readonly string[];
  /** `undefined` if the log does not contain the text. */
  readonly answer: string | undefined;
}

/** A `denied` call never ran. A `background` call was still running when it returned. */
export type CallOutcome = "succeeded" | "failed" | "denied" | "background";

/** The `callerIndex` of a call by a sub-agent whose dispatch is not in the log. */
export const UNKNOWN_CALLER = -1;

export interface ToolCall extends ToolAction {
  readonly order: number;
  readonly location: string;
  /** The index of the dispatch that made the call. It is `undefined` for the orchestrator. */
  readonly callerIndex: number | undefined;
  /** `undefined` until the call has a result. */
  outcome: CallOutcome | undefined;
  /** The call's own working directory, if the log has it. */
  readonly workingDirectory?: string | undefined;
  /** The latest result. That of a background command replaces the result that reported its launch, as does `outcome`. */
  result?: CallResult | undefined;
}

export interface CallResult {
  readonly order: number;
  readonly location: string;
  readonly exitCode?: number | undefined;
  /** The engine reported no error for an exit code that may not be zero. */
  readonly isStatusHidden?: boolean | undefined;
  readonly summary?: OutputSummary | undefined;
}

/** The part of a transcript that may be private, and is never saved. */
export interface TranscriptContent {
  /** One for each dispatch, with the same index. */
  readonly texts: readonly DispatchText[];
  readonly calls: readonly ToolCall[];
  readonly workingDirectory: string | undefined;
  /** The orchestrator's last text for its user. */
  readonly lastMessage?: Message | undefined;
}

export interface Message {
  readonly text: string;
  readonly order: number;
  readonly location: string;
}

/** A transcript that was parsed from logs has `content`. One that was restored from saved inputs has none. */
export interface Transcript extends Timeline {
  readonly content?: TranscriptContent | undefined;
}

export function isNotFailedOrDenied({ outcome }: ToolCall): boolean {
  return outcome !== "failed" && outcome !== "denied";
}
