import { BOOLEAN, defineEnumCodec, defineObjectCodec, STRING } from "../base/codec.ts";
import { asObject } from "../base/json.ts";
import type { Outcome } from "../policy/verdict.ts";
import type { Report } from "../report/report.ts";
import { toReport } from "../report/report.ts";
import { REPORT_CODEC } from "../report/report-codec.ts";
import { NO_QUEUE } from "../run/queue.ts";
import type { Replay } from "./replay.ts";

/** The fields that `replay` prints in addition to those of a report. */
export interface ReplayDetails {
  readonly recordedOutcome: Outcome | undefined;
  readonly recordedCodes: readonly string[];
  readonly matchesRecorded: boolean | undefined;
  readonly isPartial: boolean;
  readonly queuePath: string | undefined;
  /** Completes "The verdict is from ...". */
  readonly verdictOrigin: string | undefined;
}

export interface ReplayReport extends Report, ReplayDetails {}

export const OUTCOME_CODEC = defineEnumCodec(["pass", "block", "error"]);

const DETAILS_CODEC = defineObjectCodec<ReplayDetails>({
  recordedOutcome: ["recorded", OUTCOME_CODEC.nullable],
  recordedCodes: ["recordedCodes", STRING.list],
  matchesRecorded: ["agrees", BOOLEAN.nullable],
  isPartial: ["partial", BOOLEAN],
  queuePath: ["queue", STRING.nullable],
  verdictOrigin: ["judgedFrom", STRING.nullable],
});

export function encodeReplayReport(report: ReplayReport): unknown {
  return { ...asObject(REPORT_CODEC.encode(report)), ...asObject(DETAILS_CODEC.encode(report)) };
}

export function toReplayReport(replay: Replay): ReplayReport {
  const { recorded, matchesRecorded, isPartial, download } = replay;
  return {
    ...buildReport(replay),
    recordedOutcome: recorded?.outcome,
    recordedCodes: recorded?.codes ?? [],
    matchesRecorded,
    isPartial,
    queuePath: (download?.original ?? download?.uploadedQueue)?.path,
    verdictOrigin: describeVerdictOrigin(replay),
  };
}

function buildReport({ verdict, policy, recorded, report, download, sessionPath }: Replay): Report {
  const queue = sessionPath === undefined ? download?.original?.queue : NO_QUEUE;
  const current = toReport(verdict, { queue, policy, mode: "observe", isWithheld: recorded?.isWithheld ?? false });
  if (!report) return current;
  // The reports of the first release have no required roles and no count of posting items.
  const postingItemCount = report.postingItemCount ?? current.postingItemCount;
  return { ...report, notes: verdict.notes, requiredRoles: verdict.requiredRoles, postingItemCount };
}

function describeVerdictOrigin({ report, download, sessionPath }: Replay): string | undefined {
  if (sessionPath !== undefined) return "the session's log";
  if (report) return "the report";
  if (!download) return undefined;
  const { original, savedInputs, savedInputsError, uploads } = download;
  if (!original) return "the recorded outcome";
  if (savedInputs || savedInputsError) return "the saved inputs";
  if (uploads.stagingDirectory) return "the staging directory";
  return uploads.outputDirectory ? "the sub-agent outputs" : "the queue and the log";
}
