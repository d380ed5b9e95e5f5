import { describeCause, UserError } from "../base/errors.ts";
import { truncate } from "../base/message-format.ts";
import { describeReadFailure } from "../base/read-result.ts";
import { listRuleDeadlines } from "../checks/deadline.ts";
import { UnresolvedReferenceError } from "../checks/references.ts";
import type { RoleStatus, Rule, RuleContext, RuleFinding, RuleResult } from "../checks/rule.ts";
import { INPUT_UNREADABLE, reportUnreadableInput, skipRule } from "../checks/rule.ts";
import type { Queue } from "../run/queue.ts";
import { NotUploaded, readIfUploaded, UnusablePathError } from "../run/run-errors.ts";
import { evaluateApplicability } from "./conditions.ts";
import type { ConfiguredRule } from "./policy.ts";
import { getRule, isPresetRule } from "./registry.ts";
import type { SharedContext } from "./rule-context.ts";
import { getRuleScope } from "./rule-inputs.ts";
import type { Finding, MissingInput, RuleSummary } from "./verdict.ts";

/** Each finding repeats a rule's `message`, and the job summary and the report have size limits. */
const MAX_MESSAGE_LENGTH = 1000;

/** A rule's result, after the policy's id and severity are applied to it. */
export interface EvaluatedRule extends RuleSummary {
  readonly violations?: readonly Finding[];
  readonly warnings?: readonly Finding[];
  readonly notes?: readonly string[] | undefined;
  /** Why the rule could not decide, if that must prevent a pass. */
  readonly error?: string | undefined;
  readonly missingInput?: MissingInput;
  readonly requiredRoles?: readonly RoleStatus[] | undefined;
}

/** Evaluates one rule of a policy. An exception in the rule becomes its result, and does not affect other rules. */
export function evaluateRule(configured: ConfiguredRule, shared: SharedContext): EvaluatedRule {
  const { id, uses, severity, options } = configured;
  if (severity === "off") return { id, ...skipRule("its severity is off") };
  const rule = getRule(uses);
  try {
    const context = { ...shared, scope: getRuleScope(configured) };
    const applicability = evaluateApplicability(context, configured, rule);
    if (applicability.kind === "exempt") return { id, ...skipRule(applicability.reason) };
    const hasDeadline = rule.needsLog && !isPresetRule(configured);
    const result = hasDeadline ? evaluateAtEachDeadline(rule, context, options) : rule.evaluate(context, options);
    const suffix = applicability.kind === "indeterminate" ? ` The rule applies because ${applicability.reason}.` : "";
    return applySeverity(result, configured, suffix);
  } catch (thrown) {
    if (thrown instanceof UnresolvedReferenceError) return applySeverity(thrown.result, configured);
    if (thrown instanceof UnusablePathError) return reportUnusablePath(thrown, configured, shared.run.queue);
    if (thrown instanceof NotUploaded) return reportMissingInput(thrown, configured);
    if (thrown instanceof UserError) return reportUndecided(configured, "errored", thrown.message);
    const reason = `it threw "${describeCause(thrown)}". Please report that, with the report directory`;
    return reportUndecided(configured, "errored", reason);
  }
}

/** Returns the result at the last deadline, unless the rule holds there and not at an earlier one. */
function evaluateAtEachDeadline<Context extends RuleContext>(
  rule: Rule<unknown, string, Context>,
  context: Context,
  options: unknown,
): RuleResult {
  const isFailure = ({ status, violations = [] }: RuleResult): boolean =>
    status === "undecidable" || violations.length > 0;
  const lastResult = rule.evaluate(context, options);
  if (isFailure(lastResult)) return lastResult;
  const earlierDeadlines = readIfUploaded(() => listRuleDeadlines(context).slice(0, -1)) ?? [];
  for (const deadline of earlierDeadlines) {
    const result = rule.evaluate({ ...context, deadline }, options);
    if (isFailure(result)) return result;
  }
  return lastResult;
}

function applySeverity(result: RuleResult, configured: ConfiguredRule, detailSuffix = ""): EvaluatedRule {
  const { status, reason, violations = [], warnings = [], notes, requiredRoles } = result;
  if (status === "undecidable") return reportUndecided(configured, "unknown", reason);
  const { id, uses, severity, message } = configured;
  const { codes } = getRule(uses);
  const ownRemedy = message && truncate(message, MAX_MESSAGE_LENGTH);
  const toFinding = (finding: RuleFinding): Finding => ({
    ...finding,
    code: finding.code ?? id,
    detail: finding.detail + detailSuffix,
    remedy: ownRemedy ?? finding.remedy ?? codes[finding.code ?? uses]?.remedy ?? "",
    ruleId: id,
  });
  return {
    id,
    status: status ?? (violations.length > 0 ? "failed" : "passed"),
    reason,
    violations: severity === "block" ? violations.map(toFinding) : [],
    warnings: (severity === "block" ? warnings : [...violations, ...warnings]).map(toFinding),
    notes,
    requiredRoles,
  };
}

/** Unless `severity` is `block`, reports `reason` as a note: an error would withhold the queue. */
function reportUndecided(
  { id, severity }: ConfiguredRule,
  status: "unknown" | "errored",
  reason: string,
): EvaluatedRule {
  const sentence = `The rule ${id} cannot decide: ${reason}.`;
  return { id, status, reason, ...(severity === "block" ? { error: sentence } : { notes: [sentence] }) };
}

/** An invalid option is the user's error. An unreadable directory is a violation, because the agent can cause it. */
function reportUnusablePath(error: UnusablePathError, configured: ConfiguredRule, queue: Queue): EvaluatedRule {
  const { kind, path, cause } = error.unusablePath;
  if (!queue.hasPostingItems) return { id: configured.id, ...skipRule("no posting item is queued") };
  if (kind === "invalid-option") {
    const undecided = reportUndecided(configured, "unknown", error.message);
    // The bare message is the same for every rule that reads the path, so the verdict lists it once.
    return { ...undecided, error: undecided.error && error.message };
  }
  const violation = { ...reportUnreadableInput(path, cause), remedy: INPUT_UNREADABLE["input-unreadable"].remedy };
  return applySeverity({ reason: `${path} ${describeReadFailure(cause)}`, violations: [violation] }, configured);
}

function reportMissingInput({ inputLabel }: NotUploaded, configured: ConfiguredRule): EvaluatedRule {
  const { id, uses, options } = configured;
  const isOptional = getRule(uses).isOptional?.(options) ?? false;
  const missingInput = { ruleId: id, isPresetRule: isPresetRule(configured), inputLabel, isOptional };
  return { id, status: "unknown", reason: `${inputLabel} was not uploaded`, missingInput };
}
