import { join } from "node:path";
import { addNotes, listViolationCodes } from "../policy/verdict.ts";
import { toJson } from "../report/escape.ts";
import type { Mode, Report } from "../report/report.ts";
import { toReport } from "../report/report.ts";
import { REPORT_CODEC } from "../report/report-codec.ts";
import { FILES } from "../run/file-names.ts";
import { isStampAllowed, listWithheldItems } from "../run/queue.ts";
import { computeQueueDigest, computeQueueSha256 } from "../run/queue-file.ts";
import { describeCommentMemory } from "./comment-memory.ts";
import type { EvaluationSettings, RunEvaluation } from "./evaluate-run.ts";
import { evaluateRun } from "./evaluate-run.ts";
import { sanitizeUploadPaths, writeReportFile, writeTaskEvidence } from "./report-directory.ts";
import { hasQueueChanged } from "./saved-queue.ts";
import type { Enforcement } from "./withhold.ts";
import { clearStaleFiles, releaseQueue, withholdRun } from "./withhold.ts";

const MAX_ATTEMPTS = 3;
const UNEVALUATED_ALERT = "The queue was NOT evaluated and will post unchanged, because of --on-error pass.";

export interface GateSettings extends EvaluationSettings {
  readonly mode: Mode;
  readonly onError: "block" | "pass";
  readonly runnerTemp: string | undefined;
  /** Added to the report. */
  readonly notes?: readonly string[];
}

export interface GateResult {
  readonly report: Report;
  /** The command must exit with a non-zero code. */
  readonly shouldFail: boolean;
  readonly reportPath: string | undefined;
  readonly savedQueuePath: string | undefined;
  /** The files to upload besides those in `UPLOADED`, the most important first. */
  readonly extraUploadPaths: readonly string[];
  /** Messages for standard error: failed writes, and a queue that posts without an evaluation. */
  readonly alerts: readonly string[];
}

/** Evaluates and enforces. It starts again if the queue changes meanwhile, as it does when a concurrent check blocks. */
export async function runGate(settings: GateSettings): Promise<GateResult> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt += 1) {
    const evaluation = await evaluateRun(settings);
    if (hasQueueChanged(evaluation.queueFile)) continue;
    const result = enforceAndReport(settings, evaluation);
    // If a block happened during these writes, the next attempt restores its sentinel and a blocking report.
    if (result.shouldFail || !hasQueueChanged(evaluation.queueFile)) return result;
  }
  const error = `The queue ${settings.queuePath} changed during each of ${MAX_ATTEMPTS} evaluations. Run the gate after every step that writes it.`;
  return enforceAndReport(settings, await evaluateRun({ ...settings, setupErrors: [...settings.setupErrors, error] }));
}

/** Enforcement comes first, so that on a full disk it gets the remaining space. */
function enforceAndReport(settings: GateSettings, evaluation: RunEvaluation): GateResult {
  const { verdict, queueFile, originalQueue, policy, keepTypes, serializeInputs } = evaluation;
  const { shouldFail, enforcement } = enforceVerdict(settings, evaluation);

  const alerts = [...enforcement.alerts];
  sanitizeUploadPaths(settings, alerts);
  const writeFile = (name: string, serializeContent: () => string): string | undefined =>
    writeReportFile(settings, { name, serializeContent }, shouldFail ? undefined : queueFile, alerts);
  if (serializeInputs) writeFile(FILES.savedInputs, serializeInputs);
  const taskPaths = verdict.summary.tasks ? writeTaskEvidence(settings, verdict.summary.tasks, alerts) : [];

  const notes = [...enforcement.notes, ...(settings.notes ?? []), ...describeCommentMemory(settings), ...alerts];
  const hasWithheldItems = !originalQueue?.queue || listWithheldItems(originalQueue.queue, keepTypes).length > 0;
  const report = toReport(addNotes(verdict, notes), {
    queue: originalQueue?.queue,
    policy,
    mode: settings.mode,
    isWithheld: enforcement.isQueueStripped && hasWithheldItems,
    queueDigest: computeQueueDigest(enforcement.queueBytes),
  });
  const reportPath = writeFile(FILES.report, () => toJson(REPORT_CODEC.encode(report)));

  const savedQueuePath = enforcement.savedQueuePath ?? (queueFile.stamp && originalQueue?.path);
  const isAlternate =
    savedQueuePath !== undefined && savedQueuePath !== join(settings.reportDirectory, FILES.savedQueue);
  const extraUploadPaths = [...(isAlternate ? [savedQueuePath] : []), ...enforcement.movedMemoryPaths, ...taskPaths];
  return { report, shouldFail, reportPath, savedQueuePath, extraUploadPaths, alerts };
}

function enforceVerdict(
  settings: GateSettings,
  { verdict, queueFile, originalQueue, keepTypes }: RunEvaluation,
): { shouldFail: boolean; enforcement: Enforcement } {
  const { outcome } = verdict;
  if (settings.mode === "observe") return { shouldFail: false, enforcement: releaseQueue(settings, queueFile) };
  if (outcome === "pass") return { shouldFail: false, enforcement: clearStaleFiles(settings, queueFile) };
  if (outcome === "error" && settings.onError === "pass" && !queueFile.stamp) {
    return { shouldFail: false, enforcement: releaseQueue(settings, queueFile, [UNEVALUATED_ALERT]) };
  }
  const originalSha256 = computeQueueSha256(queueFile);
  const stamp = { outcome, codes: listViolationCodes(verdict), originalSha256, keptTypes: keepTypes };
  // The agent can write a stamp too. If that would let items post and no original is saved, this file is the original.
  const isStampIgnored = queueFile.stamp && !originalQueue && !isStampAllowed(queueFile.stamp, keepTypes);
  const withheldFile = isStampIgnored ? { ...queueFile, stamp: undefined } : queueFile;
  return { shouldFail: true, enforcement: withholdRun(settings, withheldFile, stamp, settings.runnerTemp) };
}
