// Chooses the verdict of a downloaded run: its report, its stamp, or a new evaluation.
import { formatErrorMessage } from "../base/errors.ts";
import { formatList } from "../base/message-format.ts";
import { getPresentValue } from "../base/read-result.ts";
import type { Policy } from "../policy/policy.ts";
import type { OutcomeWithCodes, Verdict } from "../policy/verdict.ts";
import { addNotes, createErrorVerdict, listViolationCodes, matchesOutcome } from "../policy/verdict.ts";
import type { RecordedVerdict } from "../report/recorded-verdict.ts";
import { isWeakerThanRecorded, restoreRecordedVerdict, restoreReportVerdict } from "../report/recorded-verdict.ts";
import type { PolicyIdentity, Report } from "../report/report.ts";
import type { Timeline } from "../transcript/model.ts";
import type { Download } from "./download.ts";
import { DownloadError } from "./download-error.ts";
import type { DownloadEvaluation } from "./evaluate-download.ts";
import { evaluateDownload } from "./evaluate-download.ts";
import { getSavedPolicyName } from "./saved-policy.ts";

export interface Replay {
  readonly verdict: Verdict;
  readonly policy: PolicyIdentity;
  /** The verdict is based on fewer inputs than a check has. */
  readonly isPartial: boolean;
  /** Set if the outcome is `error`, in the form of `DownloadError.category`. */
  readonly errorCategory: string | undefined;
  readonly recorded: RecordedVerdict | undefined;
  /** Set if `verdict` was restored from this report. */
  readonly report: Report | undefined;
  /** Whether an evaluation gives the recorded outcome and codes. It is `undefined` if there is nothing to compare. */
  readonly matchesRecorded: boolean | undefined;
  /** `undefined` if the run could not be opened, or if only its report was read. */
  readonly download: Download | undefined;
  /** Set if the run is a session that was evaluated from its logs. */
  readonly sessionPath?: string;
}

export const MISSING_INPUTS = "inputs were not uploaded";
export const UNDECIDED_RULE = "a rule could not decide";
const RECORDED_ERROR = "the check recorded an error";

/** Returns the report's verdict, unless the run has none or `policyOverride` is given. It never throws. */
export async function replayDownload(download: Download, policyOverride: Policy | undefined): Promise<Replay> {
  const { recorded } = download;
  try {
    if (recorded?.report && !policyOverride) return await verifyReport(download, recorded, recorded.report);
    return await replayInputs(download, policyOverride);
  } catch (thrown) {
    return createFailedReplay(thrown, policyOverride, download);
  }
}

export function createFailedReplay(thrown: unknown, policy: PolicyIdentity | undefined, download?: Download): Replay {
  return {
    verdict: createErrorVerdict(formatErrorMessage(thrown)),
    policy: policy ?? { name: getSavedPolicyName(download?.savedInputs), sha256: undefined },
    isPartial: false,
    errorCategory: thrown instanceof DownloadError ? thrown.category : "the gate failed",
    recorded: download?.recorded,
    report: undefined,
    matchesRecorded: undefined,
    download,
  };
}

/** Converts `report` to a replay without evaluating any rule. */
export function restoreReport(recorded: RecordedVerdict, report: Report): Replay {
  return {
    verdict: restoreReportVerdict(report),
    policy: report.policy,
    isPartial: false,
    errorCategory: report.outcome === "error" ? RECORDED_ERROR : undefined,
    recorded,
    report,
    matchesRecorded: undefined,
    download: undefined,
  };
}

export function formatOutcome({ outcome, codes }: OutcomeWithCodes): string {
  return codes.length > 0 ? `${outcome} (${formatList(codes)})` : outcome;
}

/** Restores `report`, and adds the timeline and whether this release's rules agree with it. */
async function verifyReport(download: Download, recorded: RecordedVerdict, report: Report): Promise<Replay> {
  const replay = restoreReport(recorded, report);
  const { matchesRecorded, notes, evaluatedRoles } = await compareWithReport(download, recorded);
  const requiredRoles = (recorded.lacksRequiredRoles && evaluatedRoles) || report.requiredRoles;
  const timeline = getPresentValue<Timeline>(
    download.savedInputs?.transcript ?? (await download.uploads.readTranscript()),
  );
  const summary = { ...replay.verdict.summary, timeline };
  const verdict = { ...addNotes(replay.verdict, notes), requiredRoles, summary };
  return { ...replay, verdict, matchesRecorded, download };
}

interface ReportComparison extends Pick<Replay, "matchesRecorded"> {
  readonly notes: readonly string[];
  /** The roles that this release's rules require. It is set only if they agree with the report. */
  readonly evaluatedRoles?: Verdict["requiredRoles"];
}

async function compareWithReport(download: Download, recorded: RecordedVerdict): Promise<ReportComparison> {
  const skipComparison = (cause: string): ReportComparison => ({
    matchesRecorded: undefined,
    notes: [`This release cannot evaluate the run again. ${cause}`],
  });
  const { original, savedInputs, savedInputsError } = download;
  if (!original) return skipComparison("The saved queue was not uploaded.");
  if (!savedInputsError && (!savedInputs || savedInputs.queueSize !== original.size)) {
    return skipComparison("The saved inputs of this check were not uploaded.");
  }
  try {
    const evaluation = await evaluateDownload(download, original, undefined);
    const { verdict } = evaluation;
    const matchesRecorded = compareWithRecorded(evaluation, recorded);
    if (matchesRecorded === undefined) return skipComparison(describeUndecidedRules(verdict));
    if (matchesRecorded) return { matchesRecorded, notes: [], evaluatedRoles: verdict.requiredRoles };
    const current = formatOutcome({ outcome: verdict.outcome, codes: listViolationCodes(verdict) });
    const note = `The recorded verdict stands, but the rules of this release give: ${current}.`;
    return { matchesRecorded, notes: [note] };
  } catch (thrown) {
    return skipComparison(formatErrorMessage(thrown));
  }
}

/** Returns `undefined` if a missing or corrupt input, and not a change of the rules, can explain a difference. */
function compareWithRecorded(evaluation: DownloadEvaluation, recorded: RecordedVerdict): boolean | undefined {
  const { verdict, isPartial, lacksRequiredInput } = evaluation;
  if (lacksRequiredInput) return undefined;
  if (matchesOutcome(verdict, recorded)) return true;
  const isIncomplete = isPartial || verdict.rules.some(({ status }) => status === "errored");
  const hasNewViolation = listViolationCodes(verdict).some((code) => !recorded.codes.includes(code));
  return isIncomplete && !hasNewViolation ? undefined : false;
}

function describeUndecidedRules({ errors, rules }: Verdict): string {
  if (errors.length > 0) return errors.join(" ");
  const undecidedRules = rules.filter(({ status }) => status === "unknown" || status === "errored");
  return undecidedRules.map(({ id, reason }) => `The rule ${id} cannot decide: ${reason}.`).join(" ");
}

async function replayInputs(download: Download, policyOverride: Policy | undefined): Promise<Replay> {
  const { original, uploadedQueue, recorded } = download;
  if (!original) {
    const explanation =
      "The saved queue was not uploaded, so this is the recorded outcome. Download the report directory too.";
    return restoreOutcome(download, policyOverride, explanation);
  }
  const evaluation = await evaluateDownload(download, original, policyOverride);
  const { verdict, policy, isPartial, lacksRequiredInput } = evaluation;
  const matchesRecorded = recorded && compareWithRecorded(evaluation, recorded);

  // Only `policyOverride` can pass a withheld queue, and only if it has every input that it needs.
  const mayWeakenStamp = policyOverride !== undefined && !(isPartial && verdict.outcome === "pass");
  if (uploadedQueue.stamp && isWeakerThanRecorded(verdict, uploadedQueue.stamp) && !mayWeakenStamp) {
    const explanation = "The uploaded files do not reproduce the stamp's outcome, so this is the recorded outcome.";
    return { ...restoreOutcome(download, policy, explanation), matchesRecorded };
  }
  const category = lacksRequiredInput ? MISSING_INPUTS : UNDECIDED_RULE;
  const errorCategory = verdict.outcome === "error" ? category : undefined;
  return { verdict, policy, isPartial, errorCategory, recorded, report: undefined, matchesRecorded, download };
}

/** Restores only the outcome and the violations of a withheld run. */
function restoreOutcome(download: Download, policy: PolicyIdentity | undefined, explanation: string): Replay {
  const { recorded, savedInputs } = download;
  const verdict = recorded ? restoreRecordedVerdict(recorded, explanation) : createErrorVerdict(explanation);
  return {
    verdict,
    policy: policy ?? { name: getSavedPolicyName(savedInputs), sha256: undefined },
    isPartial: true,
    errorCategory: verdict.outcome === "error" ? RECORDED_ERROR : undefined,
    recorded,
    report: undefined,
    matchesRecorded: undefined,
    download,
  };
}
