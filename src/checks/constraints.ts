import type * as z from "zod/mini";
import { deduplicate } from "../base/collections.ts";
import { isObject } from "../base/json.ts";
import { formatList, quote } from "../base/message-format.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import type { OptionTypes } from "./option-types.ts";
import { compilePattern } from "./patterns.ts";
import { EMPTY_SELECTION } from "./pointers.ts";
import type { OrReference } from "./references.ts";
import { isReference, resolveList, resolveNumber, resolveReference, resolveRequiredTexts } from "./references.ts";
import type { RuleContext } from "./rule.ts";
import { collectScalarTexts, toComparableText } from "./values.ts";

type Texts = string | readonly string[];

/** The tests that `field` and `answer` apply to a value. */
export interface Constraints {
  readonly "one-of"?: readonly (string | number | boolean)[] | undefined;
  readonly contains?: Texts | undefined;
  readonly lacks?: Texts | undefined;
  readonly "min-length"?: number | undefined;
  readonly "max-length"?: number | undefined;
  readonly matches?: Texts | undefined;
  readonly "not-matches"?: Texts | undefined;
}

type PatternKey = "matches" | "not-matches";

/** The tests as a policy has them. A pattern cannot be a reference, because it must be validated with the policy. */
export type ConstraintOptions = Pick<Constraints, PatternKey> & {
  readonly [Key in Exclude<keyof Constraints, PatternKey>]?: OrReference<Constraints[Key]>;
};

type ShapeOf<Options> = { [Key in keyof Options]-?: z.ZodMiniOptional<z.ZodMiniType<NonNullable<Options[Key]>>> };
type FormatValue = (invalidValue: string | undefined) => string;

interface ChoiceIndex {
  readonly allowedTexts: ReadonlySet<string | undefined>;
  readonly description: string;
}

/** A referenced list can be as long as the queue, so indexing it for each item would take quadratic time. */
const choiceIndexes = new WeakMap<readonly unknown[], ChoiceIndex>();

export function createConstraintShape(types: OptionTypes): ShapeOf<ConstraintOptions> {
  const { describeOptional, array, string, minLength, scalar, integer, oneOrMore, orReference, pattern } = types;
  const phrase = string().check(minLength(1, "must not be empty"));
  const createPhrasesSchema = (): z.ZodMiniType<OrReference<Texts>> =>
    orReference(types.union([phrase, array(phrase)], "must be a string, or a list of strings"));
  return {
    "one-of": describeOptional("The value, or each element of it, is one of these.", orReference(array(scalar()))),
    contains: describeOptional(
      "The text contains each of these, or the list or object has each as a whole value, at any depth.",
      createPhrasesSchema(),
    ),
    lacks: describeOptional("It contains none of these.", createPhrasesSchema()),
    "min-length": describeOptional("It has at least this many characters, or elements.", orReference(integer(0))),
    "max-length": describeOptional("It has at most this many.", orReference(integer(0))),
    matches: describeOptional(
      "The text, or each element, has a match of each of these RE2 patterns. `^` and `$` anchor to the whole text.",
      oneOrMore(pattern()),
    ),
    "not-matches": describeOptional("No text in it, at any depth, has a match of any of these.", oneOrMore(pattern())),
  };
}

/** Returns `options` with the values in place of each reference among its tests. */
export function resolveConstraints<Options extends ConstraintOptions>(
  context: RuleContext,
  options: Options,
): Omit<Options, keyof Constraints> & Constraints {
  const { "one-of": choices, contains, lacks, "min-length": minLength, "max-length": maxLength } = options;
  const resolved: Constraints = {
    ...(isReference(choices) && { "one-of": resolveReference(context, choices).filter((text) => text !== undefined) }),
    ...(isReference(contains) && { contains: resolveRequiredTexts(context, contains) }),
    // Every text contains the empty one.
    ...(isReference(lacks) && { lacks: resolveList(context, lacks).filter(Boolean) }),
    ...(isReference(minLength) && { "min-length": resolveNumber(context, minLength) }),
    ...(isReference(maxLength) && { "max-length": resolveNumber(context, maxLength) }),
  };
  return { ...options, ...resolved };
}

/** Returns a verb phrase, such as `must contain "x", but does not`, for each constraint that `value` fails. */
export function listConstraintFailures(
  value: unknown,
  constraints: Constraints,
  formatValue: FormatValue = quote,
): string[] {
  return [
    ...checkChoices(value, constraints, formatValue),
    ...checkPhrases(value, constraints),
    ...checkLength(value, constraints),
    ...checkPatterns(value, constraints),
  ];
}

function checkChoices(value: unknown, { "one-of": choices }: Constraints, formatValue: FormatValue): string[] {
  if (!choices) return [];
  const { allowedTexts, description } = getChoiceIndex(choices);
  const elements = [value].flat().map(toComparableText);
  const invalidIndex = elements.findIndex((element) => !allowedTexts.has(element?.trim()));
  if (invalidIndex < 0 && !isEmptyList(value)) return [];
  const actual = invalidIndex < 0 ? "is an empty list" : `has ${formatValue(elements[invalidIndex])}`;
  return [`${actual}, but must be one of ${description}`];
}

function getChoiceIndex(choices: readonly unknown[]): ChoiceIndex {
  const index = choiceIndexes.get(choices) ?? {
    allowedTexts: new Set(choices.map((choice) => toComparableText(choice)?.trim())),
    description: formatList(choices.map(quote)) || "an empty list of values",
  };
  choiceIndexes.set(choices, index);
  return index;
}

function* checkPhrases(value: unknown, { contains = [], lacks = [] }: Constraints): Generator<string> {
  const wholeValues = Array.isArray(value) || isObject(value) ? collectScalarTexts(value) : undefined;
  const text = toComparableText(value) ?? "";
  const hasPhrase = (phrase: string): boolean =>
    wholeValues?.has(normalizeUnicode(phrase)) ?? text.includes(normalizeUnicode(phrase));
  for (const phrase of [contains].flat()) {
    if (!hasPhrase(phrase)) yield `must contain ${quote(phrase)}, but does not`;
  }
  for (const phrase of [lacks].flat()) {
    if (hasPhrase(phrase)) yield `must not contain ${quote(phrase)}, but does`;
  }
}

function* checkLength(value: unknown, constraints: Constraints): Generator<string> {
  const { "min-length": minLength = 0, "max-length": maxLength = Number.POSITIVE_INFINITY } = constraints;
  const { length } = Array.isArray(value) ? value : toText(value).trim();
  if (length < minLength) yield `has length ${length}, but must have at least ${minLength}`;
  if (length > maxLength) yield `has length ${length}, but must have at most ${maxLength}`;
}

function* checkPatterns(
  value: unknown,
  { matches = [], "not-matches": notMatches = [] }: Constraints,
): Generator<string> {
  const listTexts = (): string[] => [value].flat().map(toText);
  for (const pattern of [matches].flat()) {
    const isMatch = !isEmptyList(value) && listTexts().every(compilePattern(pattern));
    if (!isMatch) yield `must match /${pattern}/, but does not`;
  }
  for (const pattern of [notMatches].flat()) {
    const nestedTexts = [...collectScalarTexts(value)].filter((text) => text !== undefined);
    if (deduplicate([...listTexts(), ...nestedTexts]).some(compilePattern(pattern)))
      yield `must not match /${pattern}/, but does`;
  }
}

function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0 && value !== EMPTY_SELECTION;
}

function toText(value: unknown): string {
  return toComparableText(value) ?? (isObject(value) ? normalizeUnicode(JSON.stringify(value)) : "");
}
