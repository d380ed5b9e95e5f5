// A reference stands for values of the run, where a check's option would otherwise have literal ones.
import { asNumber, asObject, isObject } from "../base/json.ts";
import { describeReadFailure } from "../base/read-result.ts";
import { selectItems } from "../run/queue.ts";
import type { AnswerReference } from "./answer-values.ts";
import { readAnswerValues } from "./answer-values.ts";
import { findRuleDeadline } from "./deadline.ts";
import { checkDispatchGap } from "./log-evidence.ts";
import type { Reference } from "./option-types.ts";
import type { RuleContext, RuleFinding, RuleResult } from "./rule.ts";
import type { StagedValueReference } from "./staged-values.ts";
import { readStagedList } from "./staged-values.ts";
import { getItemField, listElementTexts } from "./values.ts";

export type { Reference };
export type OrReference<T> = T | Reference;

/** Ends the evaluation of a rule, whose result is then `result`. */
export class UnresolvedReferenceError extends Error {
  readonly result: RuleResult<never>;

  constructor(result: RuleResult<never>) {
    super(result.reason);
    this.result = result;
  }
}

/** `option` has passed its schema, in which no literal is a mapping with one of these keys. */
export function isReference(option: unknown): option is Reference {
  return isObject(option) && ("pointer" in option || "field" in option);
}

/** Returns the references among the options of a check, or the keys of a condition. */
export function listReferences(options: unknown): Reference[] {
  return Object.values(asObject(options)).filter(isReference);
}

export function formatReference(reference: Reference): string {
  if ("type" in reference) return `the ${reference.field} of ${reference.type}`;
  return `${"file" in reference ? reference.file : `the answer of ${reference.agent}`} at "${reference.pointer}"`;
}

/** Returns the text of each value, or `undefined` for one that has none. Throws `UnresolvedReferenceError`. */
export function resolveReference(context: RuleContext, reference: Reference): readonly (string | undefined)[] {
  if ("file" in reference) return resolveStagedReference(context, reference);
  if ("agent" in reference) return resolveAnswerReference(context, reference);
  const values = selectItems(context.run.queue, reference.type).map((item) => getItemField(item, reference.field));
  // As with `*` in a pointer, a field that every item lacks is missing, so that a misspelled one does not select nothing.
  if (values.length > 0 && values.every((value) => value === undefined)) {
    throw createShapeError(reference, "is in none of those items");
  }
  return values.flatMap((value) => listElementTexts(value ?? []));
}

/** Returns a literal as a list, or the distinct values of a reference. Throws `UnresolvedReferenceError`. */
export function resolveList(context: RuleContext, option: OrReference<string | readonly string[]>): readonly string[] {
  if (!isReference(option)) return [option].flat();
  const texts = [...new Set(resolveReference(context, option))];
  if (texts.every((text) => text !== undefined)) return texts;
  throw createShapeError(option, "has an element that is not a string, or an answer is not valid JSON");
}

/** As `resolveList`, for texts that must occur. A step stages an unset variable as an empty text, which always would. */
export function resolveRequiredTexts(context: RuleContext, reference: Reference): readonly string[] {
  const texts = resolveList(context, reference);
  if ("file" in reference && texts.length === 1 && !texts[0]?.trim()) throw createShapeError(reference, "is empty");
  return texts;
}

/** Throws `UnresolvedReferenceError` unless `option` is a number, or a reference to exactly one. */
export function resolveNumber(context: RuleContext, option: OrReference<number>): number {
  if (!isReference(option)) return option;
  const texts = resolveReference(context, option);
  const number = texts.length === 1 ? asNumber(texts[0]) : undefined;
  if (number !== undefined && number >= 0) return number;
  throw createShapeError(option, "is not one number of 0 or more");
}

function resolveStagedReference(
  { run }: RuleContext,
  reference: StagedValueReference,
): readonly (string | undefined)[] {
  const list = readStagedList(run, reference);
  if (list.state === "present") return list.value;
  const { file } = reference;
  const remedy = "Stage the file, with that value, before the agent starts.";
  throw createError(reference, `${file} ${describeReadFailure(list)}`, { file, remedy });
}

function resolveAnswerReference(context: RuleContext, reference: AnswerReference): readonly (string | undefined)[] {
  const deadline = findRuleDeadline(context);
  // A gap in the log can hide an answer, and so change the values.
  const undecidable = checkDispatchGap(context.run, deadline, [reference.agent]);
  if (undecidable) throw new UnresolvedReferenceError(undecidable);
  const result = readAnswerValues(context.run, reference, deadline);
  if ("values" in result) return result.values;
  const { reason, remedy, agentInstruction, logLocation } = result;
  throw createError(reference, `${reference.agent} ${reason}`, { remedy, agentInstruction, logLocation });
}

function createShapeError(reference: Reference, verbPhrase: string): UnresolvedReferenceError {
  const remedy = "Correct the reference in the policy, or the value that it names.";
  return createError(reference, `that value ${verbPhrase}`, { remedy });
}

function createError(
  reference: Reference,
  reason: string,
  finding: Omit<RuleFinding<never>, "subject" | "detail">,
): UnresolvedReferenceError {
  const subject = formatReference(reference);
  const detail = `The policy refers to ${subject}, but ${reason}.`;
  return new UnresolvedReferenceError({ reason, violations: [{ ...finding, subject, detail }] });
}
