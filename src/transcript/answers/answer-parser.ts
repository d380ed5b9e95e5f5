import type { JsonObject } from "../../base/json.ts";
import { asList, asNumber, asObject, isObject } from "../../base/json.ts";
import { describeFailure, hasFailureStatement, hasNullResult, hasOnlyErrorNotes } from "./failure-reports.ts";
import { findJsonValues } from "./json-values.ts";
import { isBlockingLabel } from "./labels.ts";
import type { ParsedAnswer, Reconciliation, ReviewFinding, Verification } from "./model.ts";
import {
  asIdentifier,
  asKeyword,
  hasBlockingVerdict,
  listOtherJsonFindings,
  listProtocolFindings,
  parseLocation,
  toReviewFinding,
} from "./review-findings.ts";
import type { Assessment } from "./verdict-model.ts";
import { assessAnswer } from "./verdict-parser.ts";

/** The end of an answer whose last JSON value is not followed by prose. */
const TRAILING_OBJECT = /\}\s*`{0,3}$/;

/** It stands for a blocking verdict without any finding. */
const WHOLE_CHANGE_BLOCKER: ReviewFinding = { path: "", line: undefined, id: undefined, isBlocking: true };

export interface ParseOptions {
  /** In prose, an object with any key counts as an answer. */
  readonly acceptsAnyKey?: boolean;
  /** Only the JSON values are read. */
  readonly ignoresProse?: boolean;
}

/**
 * Parses a sub-agent's final text. Findings come from all of it. Every other field comes from the last JSON object that
 * has one of `roleKeys`, of which the first is the role's main key.
 */
export function parseAnswer(text: string, roleKeys: readonly string[], options: ParseOptions = {}): ParsedAnswer {
  if (text.trim() === "") return { kind: "unusable", reason: "is empty" };
  const { values, isWholeAnswer, hasBrokenObject } = findJsonValues(text, roleKeys);
  const objects = values.filter(isObject);
  const roleObjects = objects.filter((fields) => roleKeys.some((key) => Object.hasOwn(fields, key)));
  const reportsFindings = roleKeys.includes("findings");
  // The other lists and the prose of a role that is not a reviewer quote the findings of others.
  const prose = reportsFindings && !isWholeAnswer && !options.ignoresProse ? assessAnswer(text) : undefined;
  const findings = [
    roleObjects.flatMap(listProtocolFindings),
    reportsFindings ? listOtherJsonFindings(values) : [],
    prose ? listProseFindings(prose) : [],
  ].flat();
  const rejectAnswer = (reason: string): ParsedAnswer => ({ kind: "unusable", reason, findings });

  if (hasBrokenObject) return rejectAnswer("is truncated or malformed");
  // An object without the role's keys in the middle of prose is a quotation, such as an API's error response.
  const trailingObjects = TRAILING_OBJECT.test(text.trimEnd().slice(-100)) ? objects.slice(-1) : [];
  const failureReason = describeFailure([...roleObjects, ...trailingObjects], findings);
  if (failureReason) return rejectAnswer(failureReason);

  const isJsonDocument = isWholeAnswer && (objects.length > 0 || Array.isArray(values[0]));
  const hasAcceptedObject = (options.acceptsAnyKey ? objects : roleObjects).length > 0;
  const hasJsonFinding = prose?.findings.some(({ format }) => format === "json");
  const hasResult = hasAcceptedObject || hasJsonFinding || prose?.verdict !== undefined;
  if (!isJsonDocument && !hasResult) return rejectAnswer(`holds no JSON object with ${roleKeys.join(" or ")}`);

  const fields = roleObjects.at(-1) ?? objects.at(-1) ?? {};
  const hasLocatedFinding = findings.some(({ path, isBlocking }) => path !== "" || isBlocking);
  const isOnlyError = !hasLocatedFinding && hasOnlyErrorNotes(isWholeAnswer ? values : roleObjects);
  const isNull =
    findings.length === 0 && roleObjects.length > 0 && roleObjects.every((object) => hasNullResult(object, roleKeys));
  // A verdict is a result, even if the JSON beside it is not.
  if ((isOnlyError || isNull) && (prose ?? assessAnswer(text)).verdict === undefined) {
    return rejectAnswer(isOnlyError ? "is an error note" : `has null for ${roleKeys[0]}`);
  }

  const hasNoFinding = reportsFindings && findings.length === 0;
  const hasVerdictOnly = hasNoFinding && isWholeAnswer && hasBlockingVerdict(fields);
  const answer = {
    hasRoleKeys: roleObjects.length > 0,
    findings: hasVerdictOnly ? [WHOLE_CHANGE_BLOCKER] : findings,
    verifications: asList(fields.claims).concat(asList(fields.verifications)).flatMap(parseVerification),
    // Every object must grant the waiver, so that a quoted example cannot.
    waivesReview: roleObjects.length > 0 && roleObjects.every(hasNoReviewFiles),
    hasFailureStatement: (hasNoFinding && hasFailureStatement(text)) || undefined,
    ...parseReconciliation(fields),
  };
  return { kind: "usable", answer };
}

function listProseFindings({ verdict, findings }: Assessment): ReviewFinding[] {
  if (verdict === "block" && findings.length === 0) return [WHOLE_CHANGE_BLOCKER];
  return findings.filter(({ format }) => format === "markdown").map(toReviewFinding);
}

function hasNoReviewFiles({ reviewFiles }: JsonObject): boolean {
  return Array.isArray(reviewFiles) && reviewFiles.length === 0;
}

export function parseReconciliation({ resolve, skipLines }: JsonObject): Reconciliation {
  return {
    threadIdsToResolve: asList(resolve).flatMap((id) => asIdentifier(id) ?? []),
    coveredLocations: asList(skipLines).map(asObject).map(parseLocation),
  };
}

function parseVerification(value: unknown): Verification[] {
  const { id, verification, corrected, author_dispute: dispute } = asObject(value);
  const claimId = asIdentifier(id);
  if (claimId === undefined) return [];
  const { line, label } = asObject(corrected);
  const decision = asKeyword(verification);
  const isRefuted = decision === "refuted";
  const isDowngraded = decision === "plausible" || Boolean(dispute);
  const hasBlockingLabel = typeof label === "string" ? isBlockingLabel(label) : undefined;
  const isBlocking = isDowngraded ? false : hasBlockingLabel;
  return [
    { id: claimId, isRefuted, isConfirmed: !isRefuted && isBlocking !== false, line: asNumber(line), isBlocking },
  ];
}
