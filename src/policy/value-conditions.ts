// The conditions that compare a value of the run with `equals`, `in` or `at-least`.
import { isDeepStrictEqual } from "node:util";
import { asNumber, asScalarText } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { describeReadFailure } from "../base/read-result.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import { hasWildcard } from "../checks/pointers.ts";
import type { Reference } from "../checks/references.ts";
import { formatReference, isReference, resolveList, resolveNumber, resolveReference } from "../checks/references.ts";
import type { RuleContext } from "../checks/rule.ts";
import type { StagedValueReference } from "../checks/staged-values.ts";
import { matchesStagedValue, readStagedScalar } from "../checks/staged-values.ts";
import { getElementText, getItemField } from "../checks/values.ts";
import { selectItems } from "../run/queue.ts";
import type { Applicability } from "./applicability.ts";
import { APPLIES, applyIf } from "./applicability.ts";
import type { Condition } from "./document.ts";

/** Throws `UnresolvedReferenceError`. */
export function evaluateValueCondition(context: RuleContext, subject: Reference, when: Condition): Applicability {
  if ("type" in subject) {
    const values = selectItems(context.run.queue, subject.type).flatMap((item) => getItemField(item, subject.field));
    const expectedValues = listExpectedValues(context, when);
    const hasMatch = values.some((value) => matchesAny(getElementText(value) ?? value, expectedValues));
    return applyIf(hasMatch, `no ${subject.type} has that ${subject.field}`);
  }
  if ("file" in subject && !hasWildcard(subject.pointer)) return evaluateStagedValue(context, subject, when);
  return compareValues(context, resolveReference(context, subject), when, `${formatReference(subject)} does not fit`);
}

function evaluateStagedValue(context: RuleContext, reference: StagedValueReference, when: Condition): Applicability {
  const { file, pointer } = reference;
  const staged = readStagedScalar(context.run, reference);
  if (staged.state !== "present") return { kind: "indeterminate", reason: `${file} ${describeReadFailure(staged)}` };
  const { value } = staged;
  const reason = `${file} has ${quote(value)} at "${pointer}"`;
  return isContainer(value) && isContainer(when.equals)
    ? applyIf(matchesStagedValue(context.run, reference, when.equals), reason)
    : compareValues(context, [value], when, reason);
}

/** The condition holds if one of `values` fits. If none does and one has the wrong type, it is indeterminate. */
function compareValues(
  context: RuleContext,
  values: readonly unknown[],
  when: Condition,
  reason: string,
): Applicability {
  const minimum = when["at-least"] === undefined ? undefined : resolveNumber(context, when["at-least"]);
  const expectedValues = minimum === undefined ? listExpectedValues(context, when) : [minimum];
  const fits = (value: unknown): boolean =>
    minimum === undefined ? matchesAny(value, expectedValues) : (asNumber(value) ?? Number.NaN) >= minimum;
  if (values.some(fits)) return APPLIES;
  const hasExpectedType = (value: unknown): boolean => expectedValues.some((expected) => isComparable(value, expected));
  const isEmptyReference = isReference(when.in) && expectedValues.length === 0;
  return { kind: isEmptyReference || values.every(hasExpectedType) ? "exempt" : "indeterminate", reason };
}

function listExpectedValues(context: RuleContext, when: Condition): readonly unknown[] {
  return isReference(when.in) ? resolveList(context, when.in) : (when.in ?? [when.equals]);
}

function isContainer(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

function normalizeScalar(value: unknown): string | undefined {
  const text = asScalarText(value);
  return text && normalizeUnicode(text).trim().toLowerCase();
}

function matchesAny(value: unknown, expectedValues: readonly unknown[]): boolean {
  const text = normalizeScalar(value);
  return expectedValues.some((expected) =>
    text === undefined ? isDeepStrictEqual(value, expected) : text === normalizeScalar(expected),
  );
}

/** Whether `value` has the type of `expected`, so that a mismatch is a real difference and not a malformed input. */
function isComparable(value: unknown, expected: unknown): boolean {
  const isBoolean = (scalar: unknown): boolean => /^(?:true|false)$/.test(normalizeScalar(scalar) ?? "");
  if (isBoolean(expected)) return isBoolean(value);
  if (typeof expected === "number") return asNumber(value) !== undefined;
  if (typeof expected === "string") return Boolean(normalizeScalar(value));
  return value !== undefined && value !== null;
}
