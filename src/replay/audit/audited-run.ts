import { deduplicate } from "../../base/collections.ts";
import { truncate } from "../../base/message-format.ts";
import type { Finding, Outcome, OutcomeWithCodes } from "../../policy/verdict.ts";
import { listViolationCodes } from "../../policy/verdict.ts";
import type { RecordedVerdict } from "../../report/recorded-verdict.ts";
import type { Mode } from "../../report/report.ts";
import type { Replay } from "../replay.ts";
import { MISSING_INPUTS } from "../replay.ts";
import { hasSessionPost } from "../sessions/last-message.ts";
import type { RoleResult } from "./role-statistics.ts";
import { listRoleResults } from "./role-statistics.ts";
import type { RuleOutcome } from "./rule-statistics.ts";
import { listRuleOutcomes } from "./rule-statistics.ts";
import type { RunInfo } from "./run-info.ts";

const MAX_FINDINGS = 5;
const MAX_DETAIL_LENGTH = 500;
const MAX_ERROR_LENGTH = 1000;

export type FindingSummary = Pick<Finding, "code" | "detail" | "ruleId" | "logLocation">;

/** The fields that an audit keeps in memory for each run. */
export interface AuditedRun extends RunInfo, OutcomeWithCodes {
  readonly path: string;
  readonly isPartial: boolean;
  readonly recordedOutcome: Outcome | undefined;
  /** The mode of the run's own check. It is `undefined` if the run was never gated. */
  readonly mode: Mode | undefined;
  /** The run's own check removed posting items from the queue. */
  readonly isWithheld: boolean;
  /** It passed, and posted nothing. */
  readonly isIdle: boolean;
  /** The outcome is `error`, and was also that of the run's own check. */
  readonly isLiveError: boolean;
  /** Both are set if the outcome is `error`. */
  readonly errorCategory: string | undefined;
  readonly errorMessage: string | undefined;
  /** The first `MAX_FINDINGS` of each. */
  readonly violations: readonly FindingSummary[];
  readonly warnings: readonly FindingSummary[];
  readonly warningCodes: readonly string[];
  readonly rules: readonly RuleOutcome[];
  readonly roles: readonly RoleResult[];
  readonly denialCounts: Readonly<Record<string, number>>;
  readonly baseline: OutcomeWithCodes | undefined;
}

export function toAuditedRun(path: string, info: RunInfo, replay: Replay, baseline: Replay | undefined): AuditedRun {
  const { verdict, isPartial, recorded, errorCategory } = replay;
  const isError = verdict.outcome === "error";
  const warnings = isError ? [] : verdict.warnings;
  return {
    path,
    outcome: verdict.outcome,
    codes: listViolationCodes(verdict),
    isPartial,
    recordedOutcome: recorded?.outcome,
    mode: recorded && getRecordedMode(recorded),
    isWithheld: recorded?.report?.isWithheld ?? recorded?.isWithheld ?? false,
    isIdle: verdict.outcome === "pass" && !hasPost(replay),
    isLiveError: isError && recorded?.outcome === "error",
    errorCategory,
    errorMessage: isError ? truncate(verdict.errors.join(" "), MAX_ERROR_LENGTH) : undefined,
    violations: summarizeFindings(verdict.violations),
    warnings: summarizeFindings(warnings),
    warningCodes: deduplicate(warnings.map(({ code }) => truncate(code))),
    rules: isError ? listUndecidedRules(replay) : listRuleOutcomes(verdict),
    roles: isError ? [] : listRoleResults(verdict),
    denialCounts: verdict.summary.denialCounts,
    baseline: baseline && { outcome: baseline.verdict.outcome, codes: listViolationCodes(baseline.verdict) },
    ...info,
  };
}

/** Only an enforcing check stamps a queue, and the Khan/actions gate has no other mode. */
function getRecordedMode({ report }: RecordedVerdict): Mode {
  return report?.mode ?? "enforce";
}

function hasPost({ report, download, sessionPath, verdict }: Replay): boolean {
  if (sessionPath !== undefined) return hasSessionPost(verdict);
  if (report?.postingItemCount !== undefined) return report.postingItemCount > 0;
  return download?.original?.queue?.hasPostingItems ?? true;
}

/** An incomplete download says nothing about a rule, so it adds no undecided run. */
function listUndecidedRules({ verdict, errorCategory }: Replay): RuleOutcome[] {
  return errorCategory === MISSING_INPUTS ? [] : listRuleOutcomes(verdict).filter(({ status }) => status === "unknown");
}

function summarizeFindings(findings: readonly Finding[]): FindingSummary[] {
  return findings.slice(0, MAX_FINDINGS).map(({ code, detail, ruleId, logLocation }) => ({
    code: truncate(code),
    detail: truncate(detail, MAX_DETAIL_LENGTH),
    ruleId: ruleId && truncate(ruleId),
    logLocation: logLocation && truncate(logLocation, MAX_DETAIL_LENGTH),
  }));
}
