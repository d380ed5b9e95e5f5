// The format of the report, which docs/formats.md describes. The string in each mapping is the stored key.
import { BOOLEAN, defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import { VERDICT_CODEC } from "../checks/answer-verdicts.ts";
import type { RoleStatus } from "../checks/rule.ts";
import type { RuleSummary } from "../policy/verdict.ts";
import { FAILURE_CAUSE_CODEC } from "../run/saved-inputs-codec.ts";
import type { PolicyIdentity, Report, ReportDispatch, ReportFinding } from "./report.ts";

export const POLICY_IDENTITY_CODEC = defineObjectCodec<PolicyIdentity>({
  name: ["name", STRING],
  sha256: ["sha256", STRING.nullable],
});

/** The defaults are for the reports of the Khan/actions gate, whose findings have fewer keys. */
export const FINDING_CODEC = defineObjectCodec<ReportFinding>({
  code: ["code", STRING],
  subject: ["dimension", STRING.setDefault("")],
  detail: ["detail", STRING.setDefault("")],
  remedy: ["remedy", STRING.setDefault("")],
  ruleId: ["rule", STRING.optional],
  file: ["file", STRING.optional],
  itemIndex: ["item", NUMBER.optional],
  logLocation: ["log", STRING.optional],
});

export const DISPATCH_CODEC = defineObjectCodec<ReportDispatch>({
  role: ["role", STRING],
  status: ["status", defineEnumCodec(["finished", "failed", "unfinished", "unread"])],
  source: ["source", defineEnumCodec(["transcript", "ledger", "staged"])],
  location: ["where", STRING],
  cause: ["cause", FAILURE_CAUSE_CODEC.optional],
  verdict: ["verdict", VERDICT_CODEC.optional],
  model: ["model", STRING.optional],
  succeededCallCount: ["toolCalls", NUMBER.optional],
  tokens: ["tokens", NUMBER.optional],
  seconds: ["seconds", NUMBER.optional],
});

const RULE_SUMMARY = defineObjectCodec<RuleSummary>({
  id: ["id", STRING],
  status: ["status", defineEnumCodec(["passed", "failed", "skipped", "unknown", "errored"])],
  reason: ["reason", STRING],
});

const ROLE_STATUS = defineObjectCodec<RoleStatus>({
  role: ["role", STRING],
  status: ["standing", defineEnumCodec(["finished", "skipped", "failed", "late"])],
  cause: ["cause", STRING.optional],
  isDisclosed: ["disclosed", BOOLEAN.optional],
});

export const REPORT_CODEC = defineObjectCodec<Report>({
  formatVersion: ["gateVersion", defineEnumCodec([1])],
  toolVersion: ["toolVersion", STRING],
  policy: ["policy", POLICY_IDENTITY_CODEC],
  outcome: ["outcome", defineEnumCodec(["pass", "block", "error"])],
  mode: ["mode", defineEnumCodec(["enforce", "observe"])],
  isConformant: ["conformant", BOOLEAN],
  isWithheld: ["blocked", BOOLEAN],
  violations: ["violations", FINDING_CODEC.list],
  warnings: ["warnings", FINDING_CODEC.list],
  errors: ["errors", STRING.list],
  rules: ["rules", RULE_SUMMARY.list],
  dispatches: ["dispatches", DISPATCH_CODEC.list],
  requiredRoles: ["required", ROLE_STATUS.list.setDefault([])],
  denialCounts: ["corrections", NUMBER.record.setDefault({})],
  reviewEvent: ["verdictEvent", STRING.nullable],
  inlineCommentCount: ["commentCount", NUMBER],
  postingItemCount: ["postingItems", NUMBER.nullable],
  reviewDepth: ["depth", STRING.nullable],
  outputFiles: ["outFilesSeen", STRING.list],
  strippedItemCounts: ["strippedItemTypes", NUMBER.record],
  notes: ["notes", STRING.list],
  queueDigest: ["queueDigest", STRING.optional],
});
