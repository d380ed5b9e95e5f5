// The output of `audit --format json`, which docs/formats.md describes. The string in each mapping is the JSON key.
import { BOOLEAN, defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import type { OutcomeWithCodes } from "../../policy/verdict.ts";
import { toJson } from "../../report/escape.ts";
import { OUTCOME_CODEC } from "../replay-report.ts";
import type { Audit, BaselineChanges, DenialStatistics, ErrorGroup, RunGroup, Totals } from "./aggregate.ts";
import type { AuditedRun, FindingSummary } from "./audited-run.ts";
import type { RoleResult, RoleStatistics } from "./role-statistics.ts";
import type { RuleOutcome, RuleStatistics } from "./rule-statistics.ts";
import type { Rate } from "./statistics.ts";

const TOTALS = defineObjectCodec<Totals>({
  runCount: ["runs", NUMBER],
  passCount: ["pass", NUMBER],
  blockCount: ["block", NUMBER],
  errorCount: ["error", NUMBER],
  partialCount: ["partial", NUMBER],
  withheldCount: ["withheld", NUMBER],
  observedCount: ["observed", NUMBER],
  ungatedCount: ["ungated", NUMBER],
  idleCount: ["idle", NUMBER],
  liveErrorCount: ["liveErrors", NUMBER],
  warnedCount: ["warned", NUMBER],
  duplicateCount: ["duplicates", NUMBER],
});

const RATE = defineObjectCodec<Rate>({
  percent: ["percent", NUMBER],
  lowerBound: ["low", NUMBER],
  upperBound: ["high", NUMBER],
});

const ERROR_GROUP = defineObjectCodec<ErrorGroup>({
  category: ["reason", STRING],
  runCount: ["runs", NUMBER],
  examplePaths: ["examples", STRING.list],
});

const RULE_STATISTICS = defineObjectCodec<RuleStatistics>({
  id: ["id", STRING],
  appliedCount: ["applied", NUMBER],
  failedCount: ["failed", NUMBER],
  warnedCount: ["warned", NUMBER],
  unknownCount: ["unknown", NUMBER],
  countByViolationCode: ["codes", NUMBER.record],
  countByWarningCode: ["warningCodes", NUMBER.record],
  examplePaths: ["examples", STRING.list],
});

const ROLE_STATISTICS = defineObjectCodec<RoleStatistics>({
  role: ["role", STRING],
  requiredCount: ["required", NUMBER],
  finishedCount: ["finished", NUMBER],
  skippedCount: ["skipped", NUMBER],
  disclosedCount: ["disclosed", NUMBER],
  failedCount: ["failed", NUMBER],
  failedCountByCause: ["failedBy", NUMBER.record],
  lateCount: ["late", NUMBER],
  retriedCount: ["retried", NUMBER],
  finishedInLogCount: ["seenInLog", NUMBER],
  onlyStagedCount: ["onlyStaged", NUMBER],
  countByModel: ["models", NUMBER.record],
  tokens: ["tokens", NUMBER.nullable],
  medianSeconds: ["medianSeconds", NUMBER.nullable],
});

const DENIAL_STATISTICS = defineObjectCodec<DenialStatistics>({
  runCount: ["runs", NUMBER],
  passCount: ["passed", NUMBER],
  countByCode: ["byCode", NUMBER.record],
});

const RUN_GROUP = defineObjectCodec<RunGroup>({
  name: ["name", STRING],
  repository: ["repository", STRING.optional],
  ratedCount: ["judged", NUMBER],
  blockedCount: ["blocked", NUMBER],
  rate: ["rate", RATE.nullable],
});

const BASELINE_CHANGES = defineObjectCodec<BaselineChanges>({
  newlyBlocked: ["newlyBlocked", STRING.list],
  newlyAllowed: ["newlyAllowed", STRING.list],
  notCompared: ["notCompared", STRING.list],
});

const ROLE_RESULT = defineObjectCodec<RoleResult>({
  role: ["role", STRING],
  status: ["standing", defineEnumCodec(["finished", "skipped", "failed", "late"])],
  cause: ["cause", STRING.optional],
  isDisclosed: ["disclosed", BOOLEAN.optional],
  isRequired: ["required", BOOLEAN],
  isFinishedInLog: ["seenInLog", BOOLEAN],
  isRetried: ["retried", BOOLEAN],
  models: ["models", STRING.list],
  tokens: ["tokens", NUMBER.nullable],
  durationsSeconds: ["seconds", NUMBER.list],
});

const FINDING = defineObjectCodec<FindingSummary>({
  code: ["code", STRING],
  detail: ["detail", STRING],
  ruleId: ["rule", STRING.optional],
  logLocation: ["log", STRING.optional],
});

const RULE_OUTCOME = defineObjectCodec<RuleOutcome>({
  id: ["id", STRING],
  status: ["status", defineEnumCodec(["passed", "failed", "warned", "unknown", "skipped"])],
  violationCodes: ["codes", STRING.list],
  warningCodes: ["warningCodes", STRING.list],
});

/** Most rules of most runs pass or are skipped, and listing those would triple the output. */
const NOTABLE_RULE_OUTCOMES = RULE_OUTCOME.list.convert<readonly RuleOutcome[]>(
  (outcomes) => outcomes.filter(({ status }) => status !== "passed" && status !== "skipped"),
  (outcomes) => outcomes,
);

const BASELINE_OUTCOME = defineObjectCodec<OutcomeWithCodes>({
  outcome: ["outcome", OUTCOME_CODEC],
  codes: ["codes", STRING.list],
});

const RUN = defineObjectCodec<AuditedRun>({
  path: ["path", STRING],
  outcome: ["outcome", OUTCOME_CODEC],
  codes: ["codes", STRING.list],
  isPartial: ["partial", BOOLEAN],
  recordedOutcome: ["recorded", OUTCOME_CODEC.nullable],
  errorMessage: ["reason", STRING.nullable],
  runId: ["runId", STRING.nullable],
  repository: ["repository", STRING.nullable],
  workflow: ["workflow", STRING.nullable],
  engine: ["engine", STRING.nullable],
  createdAt: ["createdAt", STRING.nullable],
  url: ["url", STRING.nullable],
  violations: ["findings", FINDING.list],
  roles: ["agents", ROLE_RESULT.list],
  denialCounts: ["corrections", NUMBER.record],
  baseline: ["baseline", BASELINE_OUTCOME.optional],
  kind: ["kind", defineEnumCodec(["run", "session"])],
  attempt: ["attempt", STRING.nullable],
  mode: ["mode", defineEnumCodec(["enforce", "observe"]).nullable],
  isWithheld: ["withheld", BOOLEAN],
  isIdle: ["idle", BOOLEAN],
  isLiveError: ["liveError", BOOLEAN],
  errorCategory: ["notJudged", STRING.nullable],
  warningCodes: ["warningCodes", STRING.list],
  warnings: ["warnings", FINDING.list],
  rules: ["rules", NOTABLE_RULE_OUTCOMES],
});

export const AUDIT_CODEC = defineObjectCodec<Audit>({
  formatVersion: ["auditVersion", defineEnumCodec([1])],
  totals: ["totals", TOTALS],
  rate: ["rate", RATE.nullable],
  failureRate: ["failureRate", RATE.nullable],
  errorGroups: ["notJudged", ERROR_GROUP.list],
  rules: ["rules", RULE_STATISTICS.list],
  warningCounts: ["warningCodes", NUMBER.record],
  roles: ["subAgents", ROLE_STATISTICS.list],
  denials: ["corrections", DENIAL_STATISTICS],
  weeks: ["weeks", RUN_GROUP.list],
  workflows: ["workflows", RUN_GROUP.list],
  changes: ["changes", BASELINE_CHANGES.optional],
  runs: ["runs", RUN.list],
});

export function formatAuditJson(audit: Audit): string {
  return toJson(AUDIT_CODEC.encode(audit));
}
