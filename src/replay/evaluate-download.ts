import { deduplicate } from "../base/collections.ts";
import { formatList } from "../base/message-format.ts";
import { UNKNOWN } from "../base/read-result.ts";
import { evaluatePolicy } from "../policy/evaluate-policy.ts";
import type { Policy } from "../policy/policy.ts";
import type { MissingInput, Verdict } from "../policy/verdict.ts";
import { addErrors, addNotes } from "../policy/verdict.ts";
import type { Queue } from "../run/queue.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { createSavedSource } from "../run/saved-inputs-source.ts";
import type { Download } from "./download.ts";
import { DownloadError } from "./download-error.ts";
import { listRequiredMissingInputs } from "./missing-inputs.ts";
import { requireSavedPolicy } from "./saved-policy.ts";

const LOG_REMEDY =
  "gh-aw uploads only Claude Code's log. For Copilot CLI or Codex, add the upload step in " +
  "docs/adopting.md#upload-the-engines-log.";

/** The result of this release's rules for a download, regardless of its recorded verdict. */
export interface DownloadEvaluation {
  readonly verdict: Verdict;
  readonly policy: Policy;
  /** An input is missing, or the saved inputs are for another queue. */
  readonly isPartial: boolean;
  /** The outcome is `error` because the policy needs an input that the download does not have. */
  readonly lacksRequiredInput: boolean;
}

/** Evaluates `original` with `policyOverride`, or else with the saved policy. Throws a `DownloadError`. */
export async function evaluateDownload(
  download: Download,
  original: QueueFile,
  policyOverride: Policy | undefined,
): Promise<DownloadEvaluation> {
  const { savedInputs, savedInputsError } = download;
  if (savedInputsError) {
    const message = `${savedInputsError}. Download the run again, or upgrade dispatch-gate.`;
    throw new DownloadError("the saved inputs are unreadable", message);
  }
  const policy = policyOverride ?? requireSavedPolicy(savedInputs);
  if (!original.queue) {
    throw new DownloadError("the queue is unreadable", `${original.errorMessage} See the run's ingest step.`);
  }

  let verdict = await evaluateQueue(download, original.queue, policy, policyOverride !== undefined);
  const isSavedForOtherQueue = savedInputs !== undefined && savedInputs.queueSize !== original.size;
  if (isSavedForOtherQueue) verdict = addNotes(verdict, ["The saved inputs were recorded for another queue."]);
  if (savedInputs && !policyOverride) verdict = addErrors(verdict, savedInputs.setupErrors);

  const isUndecidedWithoutLog = !savedInputs && verdict.outcome === "error" && !verdict.summary.timeline;
  if (isUndecidedWithoutLog && verdict.missingInputs.length === 0) verdict = addNotes(verdict, [LOG_REMEDY]);

  const requiredInputs = listRequiredMissingInputs(download, verdict, policy);
  const lacksRequiredInput = requiredInputs.length > 0;
  if (lacksRequiredInput) {
    const error = describeMissingInputs(requiredInputs, savedInputs !== undefined, policyOverride !== undefined);
    const message = verdict.reads.isLogMissing ? `${error} ${LOG_REMEDY}` : error;
    verdict = { ...addErrors(verdict, [message]), outcome: "error" };
  }
  return { verdict, policy, isPartial: isSavedForOtherQueue || verdict.missingInputs.length > 0, lacksRequiredInput };
}

async function evaluateQueue(download: Download, queue: Queue, policy: Policy, isOverride: boolean): Promise<Verdict> {
  const { savedInputs, uploads } = download;
  if (!savedInputs) return evaluatePolicy(uploads.createSource(queue, await uploads.readTranscript()), policy);
  const source = createSavedSource(savedInputs, uploads.createSource(queue, UNKNOWN));
  const verdict = evaluatePolicy(source, policy);
  // Parsing the log is slow, so it is done only if another policy needs a log extract that was not saved.
  const transcript = isOverride && verdict.reads.isLogMissing ? await uploads.readTranscript() : UNKNOWN;
  return transcript.state === "present" ? evaluatePolicy({ ...source, transcript }, policy) : verdict;
}

function describeMissingInputs(inputs: readonly MissingInput[], hasSavedInputs: boolean, isOverride: boolean): string {
  const labels = formatList(deduplicate(inputs.map(({ inputLabel }) => inputLabel)));
  if (!hasSavedInputs) {
    const remedy = "Download all of its artifacts. A run with this gate saves the inputs that a replay needs.";
    return `The policy needs ${labels}, which the run did not upload. ${remedy}`;
  }
  const remedy = isOverride ? "Replay it without --policy." : "Replay it with the release that checked it.";
  return `The policy needs data from ${labels}, which the run did not save. ${remedy}`;
}
