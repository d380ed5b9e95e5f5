// The format of the saved inputs, which docs/formats.md describes. The string in each mapping is the stored key.
import { ANY_JSON, BOOLEAN, Codec, defineEnumCodec, defineObjectCodec, FLAG, NUMBER, STRING } from "../base/codec.ts";
import type { JsonObject } from "../base/json.ts";
import { requireObject } from "../base/json-validation.ts";
import type { Input } from "../base/read-result.ts";
import type { Dispatch, IntegrityError, LogGap, Post, Timeline, Workflow } from "../transcript/model.ts";
import { defineInputCodec } from "./read-result-codec.ts";
import type { SealState } from "./source.ts";

export const SAVED_INPUTS_VERSION = 3;

export interface SavedTimeline extends Timeline {
  /** The encoded log extracts, by id. */
  readonly extracts: JsonObject;
}

export interface SavedInputs {
  readonly version: number;
  readonly toolVersion: string;
  /** The size in bytes of the evaluated queue. A replay uses it to detect inputs that were saved for another queue. */
  readonly queueSize: number | undefined;
  /** The encoded policy. If it could not be loaded, this has only `name` and `sha256`. */
  readonly policy: JsonObject;
  /** The errors in the gate's settings, with which a replay fails as the check did. */
  readonly setupErrors: readonly string[];
  readonly runId: string | undefined;
  readonly event: string | undefined;
  readonly isArmed?: boolean | undefined;
  readonly sealed: Readonly<Record<string, SealState>> | undefined;
  readonly transcript: Input<SavedTimeline>;
  readonly directories: Readonly<Record<string, Input<readonly string[]>>>;
  /** The encoded file extracts, by `ID in NAME`. */
  readonly fileExtracts: JsonObject;
  /** The absent and damaged files. Only migrated inputs have present ones. */
  readonly files: Readonly<Record<string, Input<string>>>;
}

const OBJECT = new Codec<JsonObject>(ANY_JSON.encode, requireObject);

export const FAILURE_CAUSE_CODEC = defineEnumCodec(["error", "cut-off", "empty", "stopped", "unknown-role"]);

const DISPATCH = defineObjectCodec<Dispatch>({
  role: ["role", STRING],
  status: ["status", defineEnumCodec(["finished", "failed", "unfinished"])],
  source: ["source", defineEnumCodec(["transcript"])],
  location: ["where", STRING],
  agentId: ["agentId", STRING.optional],
  finishedAt: ["finishedAt", NUMBER.optional],
  cause: ["cause", FAILURE_CAUSE_CODEC.optional],
  model: ["model", STRING.optional],
  succeededCallCount: ["toolCalls", NUMBER.optional],
  tokens: ["tokens", NUMBER.optional],
  seconds: ["seconds", NUMBER.optional],
  startOrder: ["made", NUMBER],
  endOrder: ["ended", NUMBER.optional],
  stopOrder: ["stopped", NUMBER.optional],
  endLocation: ["endedWhere", STRING.optional],
  parentIndex: ["parent", NUMBER.optional],
  previousTurnIndex: ["resumes", NUMBER.optional],
  isGeneralPurpose: ["unnamed", FLAG],
  httpStatus: ["httpStatus", NUMBER.optional],
  failedCallCount: ["failedCalls", NUMBER.optional],
  sessionIndex: ["session", NUMBER.optional],
});

const POST = defineObjectCodec<Post>({
  type: ["type", STRING],
  order: ["order", NUMBER],
  location: ["where", STRING],
  isBySubAgent: ["bySubAgent", BOOLEAN],
  callerIndex: ["caller", NUMBER.optional],
  commandIndex: ["command", NUMBER.optional],
  sessionIndex: ["session", NUMBER.optional],
});

const WORKFLOW = defineObjectCodec<Workflow>({
  status: ["status", defineEnumCodec(["running", "completed", "failed"])],
  location: ["where", STRING],
  endOrder: ["ended", NUMBER.optional],
  hasAgentRecords: ["hasAgentRecords", BOOLEAN],
});

const LOG_GAP = defineObjectCodec<LogGap>({
  order: ["order", NUMBER],
  reason: ["reason", STRING],
  role: ["role", STRING.optional],
});

const INTEGRITY_ERROR = defineObjectCodec<IntegrityError>({ order: ["order", NUMBER], reason: ["reason", STRING] });

const TIMELINE = defineObjectCodec<SavedTimeline>({
  dispatches: ["dispatches", DISPATCH.list],
  posts: ["posts", POST.list],
  integrityError: ["flaw", INTEGRITY_ERROR.optional],
  gaps: ["gaps", LOG_GAP.list.optional],
  workflows: ["workflows", WORKFLOW.list.optional],
  mayHideAgents: ["hidesAgents", BOOLEAN],
  extracts: ["facts", OBJECT],
});

export const SAVED_INPUTS_CODEC = defineObjectCodec<SavedInputs>({
  version: ["inputsVersion", NUMBER],
  toolVersion: ["toolVersion", STRING],
  queueSize: ["queueSize", NUMBER.nullable],
  policy: ["policy", OBJECT],
  setupErrors: ["setupErrors", STRING.list],
  runId: ["runId", STRING.nullable],
  event: ["event", STRING.optional],
  isArmed: ["armed", BOOLEAN.optional],
  sealed: ["sealed", defineEnumCodec(["intact", "changed", "deleted"]).record.optional],
  transcript: ["transcript", defineInputCodec(TIMELINE)],
  directories: ["folders", defineInputCodec(STRING.list).record],
  fileExtracts: ["facts", OBJECT],
  files: ["files", defineInputCodec(STRING).record],
});
