// Recognizes an answer in which a sub-agent reports that it did not do its work.
import type { JsonObject } from "../../base/json.ts";
import { isObject } from "../../base/json.ts";
import type { ReviewFinding } from "./model.ts";
import { asKeyword, hasFindingKey } from "./review-findings.ts";

const FAILURE_STATUS = /^(?:fail(?:ed|ure)?|error(?:ed)?|aborted|cancell?ed|incomplete|skipped|timed?[ _-]?out)$/;
const NO_ERROR = /^(?:|none|null|n\/a)$/;
/** These keys identify a response, and are not part of its content. */
const METADATA_KEY = /^(?:agent|role|reviewer|name|model|id|type|version|jsonrpc)$/;
const MAX_NESTING_DEPTH = 5;

const INABILITY = `(?:could ?not|couldn['’]t|can ?not|can['’]t|(?:unable|not able|n['’]t able|failed|refuse|decline) to|won['’]t)`;
const REVIEW_INPUT = String.raw`(?:the|this|that|your|any)(?: (?:staged|full|provided|requested))? (?:(?:\w{1,20}\.)?diff|patch|pull request|PR|repo(?:sitory)?|changes|changed files)\b(?!['’]s)`;
/** Every `FAILURE_STATEMENT` has a match. It is tested first, because V8 takes milliseconds to compile that pattern. */
const FAILURE_HINT = /\bno |not |n['’]t |unable|failed|refuse|decline|diff/i;
/** Each alternative names the review or its input, so that "I could not find a bug" does not match. */
const FAILURE_STATEMENT = new RegExp(
  [
    `${INABILITY} (?:access|read|open|fetch|retrieve|load|obtain|get|see|view|locate|review) ${REVIEW_INPUT}`,
    String.raw`${INABILITY} (?:access|read|open|find|locate) \S{0,200}\.(?:diff|patch)\b`,
    String.raw`${INABILITY} (?:find (?:the|a) diff\b|(?:complete|perform|do|finish|conduct) (?:the|this|a|my) (?:code )?review\b)`,
    String.raw`\bI ${INABILITY} (?:help|assist) with\b`,
    String.raw`(?:\bno|n['’]t have|\bnot have) access to ${REVIEW_INPUT}`,
    String.raw`\bdiff(?: file)? (?:(?:is|was) (?:empty|missing|unavailable|unreadable|inaccessible|not (?:found|available|provided))|does not exist|could not be (?:read|found|accessed))(?=[.,;:"]|$| (?:so|and)\b)`,
    String.raw`\bno (?:diff|review) was (?:provided|available|found|performed)\b`,
  ].join("|"),
  "im",
);

/** Whether `text` says that the sub-agent could not read the change, or refuses to review it. */
export function hasFailureStatement(text: string): boolean {
  return FAILURE_HINT.test(text) && FAILURE_STATEMENT.test(text);
}

/** Beside findings, a failure status is the verdict on the code and does not say that the sub-agent failed. */
export function describeFailure(
  objects: readonly JsonObject[],
  findings: readonly ReviewFinding[],
): string | undefined {
  if (objects.some(hasError)) return "is an error note";
  return findings.length === 0 && objects.some(hasFailureStatus) ? "has a status that says it failed" : undefined;
}

/** Whether all content of `value` is error notes, at any depth up to `MAX_NESTING_DEPTH`. */
export function hasOnlyErrorNotes(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null || depth > MAX_NESTING_DEPTH) return false;
  if (isObject(value) && isNestedErrorNote(value)) return true;
  const children = Array.isArray(value)
    ? value
    : Object.entries(value).flatMap(([key, child]) => (METADATA_KEY.test(key) || isEmptyValue(child) ? [] : [child]));
  return children.length > 0 && children.every((child) => hasOnlyErrorNotes(child, depth + 1));
}

/** Whether the first of `roleKeys` is `null` in `fields`, and no other has content. */
export function hasNullResult(fields: JsonObject, roleKeys: readonly string[]): boolean {
  return fields[roleKeys[0] ?? ""] === null && roleKeys.every((key) => isEmptyValue(fields[key]));
}

/** A list or a count under `error` is a severity group, and an object with a location or a label is a finding. */
function isNestedErrorNote(fields: JsonObject): boolean {
  const { error } = fields;
  const hasErrorMessage = (typeof error === "string" || isObject(error)) && !deniesError(error);
  return hasErrorMessage && !hasFindingKey(fields);
}

function hasError(fields: JsonObject): boolean {
  return Object.hasOwn(fields, "error") && (!deniesError(fields.error) || Object.keys(fields).length === 1);
}

function deniesError(error: unknown): boolean {
  return isEmptyValue(error) || NO_ERROR.test(asKeyword(error) ?? "error");
}

function hasFailureStatus({ status, success }: JsonObject): boolean {
  return success === false || FAILURE_STATUS.test(asKeyword(status) ?? "");
}

function isEmptyValue(value: unknown): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length === 0 : !value;
}
