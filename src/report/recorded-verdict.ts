import type { Directory } from "../base/directory.ts";
import type { JsonObject } from "../base/json.ts";
import { asList } from "../base/json.ts";
import { validate } from "../base/json-validation.ts";
import { getPresentValue } from "../base/read-result.ts";
import type { Finding, Outcome, OutcomeWithCodes, Verdict } from "../policy/verdict.ts";
import { createErrorVerdict, listViolationCodes, matchesOutcome } from "../policy/verdict.ts";
import { FILES } from "../run/file-names.ts";
import { getReviewEvent } from "../run/queue.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { computeQueueDigest } from "../run/queue-file.ts";
import { readOptionalObject } from "../run/text-files.ts";
import type { Report } from "./report.ts";
import { FINDING_CODEC, REPORT_CODEC } from "./report-codec.ts";

/** What an earlier check decided, according to the queue's stamp and the report. */
export interface RecordedVerdict extends OutcomeWithCodes {
  readonly isWithheld: boolean;
  readonly violations: readonly Finding[];
  /** Set if this gate wrote the report, and wrote it for this queue. */
  readonly report: Report | undefined;
  /** The report has no `required` key, which the first release did not write. */
  readonly lacksRequiredRoles: boolean;
}

/** The stamp of `queueFile` takes precedence, because the report may be of another check. */
export function readRecordedVerdict(
  reportDirectory: Directory | undefined,
  queueFile: QueueFile | undefined,
): RecordedVerdict | undefined {
  const stored = readOptionalObject(reportDirectory, FILES.report);
  const decoded = getPresentValue(validate(() => REPORT_CODEC.decode(stored, "")));
  const report = decoded && isReportOfQueue(decoded, queueFile, reportDirectory) ? decoded : undefined;
  const violations = decoded?.violations ?? decodeFindings(stored.violations);
  const details = { violations, report, lacksRequiredRoles: stored.required === undefined };
  const stamp = queueFile?.stamp;
  if (stamp) return { outcome: stamp.outcome, codes: stamp.codes, isWithheld: true, ...details };
  // A stale report of a withheld queue still counts: the stamp may be lost, or the original queue restored.
  if (decoded && !report && !decoded.isWithheld) return undefined;
  const outcome = decoded?.outcome ?? inferOutcome(stored);
  const isWithheld = stored.blocked === true;
  return outcome && { outcome, codes: listViolationCodes({ violations }), isWithheld, ...details };
}

function isReportOfQueue(report: Report, queueFile: QueueFile | undefined, directory: Directory | undefined): boolean {
  if (!queueFile || queueFile.bytes.state === "absent") return true;
  const { stamp, queue, bytes } = queueFile;
  if (stamp && !matchesOutcome(report, stamp)) return false;
  if (report.queueDigest !== undefined) return report.queueDigest === computeQueueDigest(bytes);
  // The reports of earlier releases have no digest.
  if (stamp) return true;
  if (!queue) return report.outcome === "error";
  const submission = queue.submissions.at(-1);
  const hasSameEvent = report.reviewEvent === (submission && getReviewEvent(submission));
  if (report.isWithheld || !hasSameEvent || report.inlineCommentCount !== queue.inlineComments.length) return false;
  // Most queues have the same event and count, so the size that the check saved next to its report decides.
  const { queueSize } = readOptionalObject(directory, FILES.savedInputs);
  return queueSize === undefined || queueSize === queueFile.size;
}

function decodeFindings(stored: unknown): Finding[] {
  return asList(stored).flatMap((entry) => getPresentValue(validate(() => FINDING_CODEC.decode(entry, ""))) ?? []);
}

/** For a report that is incomplete, or is of the Khan/actions gate and has no `outcome`. */
function inferOutcome({ outcome, blocked, conformant }: JsonObject): Outcome | undefined {
  if (outcome === "pass" || outcome === "block" || outcome === "error") return outcome;
  if (blocked === true || conformant === false) return "block";
  return conformant === true ? "pass" : undefined;
}

/** Whether using `verdict` for a withheld run would replace the recorded outcome with a weaker one. */
export function isWeakerThanRecorded(verdict: Verdict, { outcome }: OutcomeWithCodes): boolean {
  return verdict.outcome !== "block" && verdict.outcome !== outcome;
}

/** Converts `report` to the verdict from which it was written. */
export function restoreReportVerdict(report: Report): Verdict {
  const { outcome, violations, warnings, errors, notes, rules, requiredRoles } = report;
  const { dispatches, denialCounts, reviewDepth, outputFiles } = report;
  const summary = { dispatches, denialCounts, reviewDepth, outputFiles };
  return { ...createErrorVerdict(), outcome, violations, warnings, errors, notes, rules, requiredRoles, summary };
}

/** Converts `recorded` to a verdict. `explanation` says why the run is not evaluated again. */
export function restoreRecordedVerdict({ outcome, codes, violations }: RecordedVerdict, explanation: string): Verdict {
  if (outcome === "error") {
    return createErrorVerdict(`The gate could not evaluate this run when it checked it. ${explanation}`);
  }
  const listFindings = (code: string): Finding[] => {
    const findings = violations.filter((violation) => violation.code === code);
    if (findings.length > 0) return findings;
    const detail = "The gate withheld this queue for this violation.";
    return [{ code, subject: "verdict", detail, remedy: "Read the log of that check's step." }];
  };
  return { ...createErrorVerdict(), outcome, violations: codes.flatMap(listFindings), notes: [explanation] };
}
