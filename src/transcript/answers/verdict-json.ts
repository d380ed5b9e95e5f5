// Reads the verdict and the findings of the JSON values in an answer.
import type { JsonObject } from "../../base/json.ts";
import { asNumber, asObject, asText, isObject } from "../../base/json.ts";
import { findFileReferences } from "./file-references.ts";
import { isBlockingLabel } from "./labels.ts";
import { normalizeText } from "./verdict-lines.ts";
import type { AnswerFinding, FileReference, Severity, Statement } from "./verdict-model.ts";
import { parseVerdictPhrase, parseVerdictValue } from "./verdict-phrases.ts";
import {
  isNone,
  isResolved,
  parseSeverityHeading,
  parseSeverityKeyword,
  parseSeverityLabel,
} from "./verdict-severity.ts";

const MAX_DEPTH = 6;
const MAX_PATH_LENGTH = 300;
/** Keys are matched in the form of `normalizeKey`. */
const VERDICT_KEY =
  /^(?:(?:final|overall|review) )?verdict$|^(?:is )?approved?$|^ready to merge$|^lgtm$|^overall correctness$/;
const GENERAL_KEY =
  /^(?:(?:final|overall|review) )?(?:decision|recommendation|assessment|conclusion|result|status|outcome|event|passed)$/;
/** Under these keys, an objection is about the change. Under `result` or `status` it may be about one test. */
const JUDGMENT_KEY = /decision|recommendation|assessment|conclusion|event/;
const BLOCKER_COUNT_KEY = /^has (?:blockers|(?:blocking|critical) \w+)$|^(?:blocker|blocking|critical) count$/;
const FINDINGS_KEY = /^(?:findings|issues|comments|problems|violations|bugs|defects)$/;
/** These lists hold what the reviewer does not report as a defect of the change. */
const EXCLUDED_KEY = /\b(?:resolved|fixed|refuted|dismissed|previous|pre ?existing|examples?)\b/;

export interface JsonAssessment {
  readonly statements: Statement[];
  readonly findings: AnswerFinding[];
}

export function assessJsonValues(values: readonly unknown[]): JsonAssessment {
  const assessment: JsonAssessment = { statements: [], findings: [] };
  for (const value of values) visitValue(value, "", 0, assessment);
  return assessment;
}

/** `key` is that of the field that holds `value`, or of the list that does. */
function visitValue(value: unknown, key: string, depth: number, assessment: JsonAssessment): void {
  if (depth > MAX_DEPTH) return;
  if (Array.isArray(value)) {
    if (value.length === 0) return;
    const listSeverity = parseSeverityHeading(key)?.severity;
    for (const element of value) {
      const finding = parseFinding(element, listSeverity, FINDINGS_KEY.test(key));
      if (finding) assessment.findings.push(finding);
      else visitValue(element, "", depth + 1, assessment);
    }
  } else if (isObject(value)) {
    const finding = parseFinding(value, undefined, false);
    if (finding) assessment.findings.push(finding);
    for (const [storedKey, field] of Object.entries(value)) {
      const fieldKey = normalizeKey(storedKey);
      const statement = parseStatement(fieldKey, field, depth === 0 || VERDICT_KEY.test(key));
      if (statement) assessment.statements.push(statement);
      else if (!EXCLUDED_KEY.test(fieldKey)) visitValue(field, fieldKey, depth + 1, assessment);
    }
  }
}

function parseStatement(key: string, field: unknown, isTopLevel: boolean): Statement | undefined {
  const reportsBlockers = isTopLevel && BLOCKER_COUNT_KEY.test(key) && Number(field) > 0;
  if (reportsBlockers) return { verdict: "block", kind: "explicit" };
  if (typeof field !== "string" && typeof field !== "boolean") return undefined;
  if (VERDICT_KEY.test(key)) return { verdict: parseVerdictValue(normalizeKey(String(field))), kind: "explicit" };
  if (!isTopLevel || !GENERAL_KEY.test(key)) return undefined;
  if (key === "passed") return { verdict: parseVerdictValue(String(field)), kind: "implicit" };
  const value = normalizeKey(String(field));
  const phrase = parseVerdictPhrase(value);
  // `"status": "ok"` says that the agent finished, not that it approves.
  if (!phrase?.isStandalone || value === "ok") return undefined;
  const isNegativeVerdict = phrase.verdict !== "approve" && JUDGMENT_KEY.test(key);
  return { verdict: phrase.verdict, kind: isNegativeVerdict ? "explicit" : "implicit" };
}

function parseFinding(
  value: unknown,
  listSeverity: Severity | undefined,
  isListed: boolean,
): AnswerFinding | undefined {
  if (typeof value === "string") {
    const severity = isListed ? parseLabel(value) : listSeverity;
    const isFinding = severity !== undefined && !isNone(normalizeText(value));
    return isFinding ? { format: "json", severity, files: findFileReferences(value).slice(0, 1) } : undefined;
  }
  if (!isObject(value) || value.resolved === true) return undefined;
  const status = asText(value.status);
  if (status && isResolved(normalizeText(status))) return undefined;
  const severity =
    parseSeverity(value) ?? listSeverity ?? (isListed ? parseLabel(asText(value.title) ?? "") : undefined);
  return severity || isListed ? { format: "json", severity, files: parseFiles(value) } : undefined;
}

/** Returns the severity with which a finding's `text` starts, as in "[P0] Leak". */
function parseLabel(text: string): Severity | undefined {
  const label = parseSeverityLabel(normalizeText(text));
  return label?.isEmpty ? undefined : label?.severity;
}

/** A Conventional Comments `label` overrides `severity`, and a finding that the author disputes does not block. */
function parseSeverity({
  label,
  severity,
  priority,
  level,
  blocking,
  author_dispute: dispute,
}: JsonObject): Severity | undefined {
  const severityText = asText(severity) ?? asText(priority) ?? asText(level);
  const keyword = severityText ? parseSeverityKeyword(normalizeText(severityText)) : undefined;
  const labelText = asText(label) ?? "";
  const isLabeledNonBlocking = /non-blocking/i.test(labelText) || blocking === false;
  const isBlocking = isBlockingLabel(labelText) || blocking === true || keyword === "blocking";
  if (!isBlocking) return keyword;
  return isLabeledNonBlocking || dispute ? "major" : "blocking";
}

function parseFiles(fields: JsonObject): FileReference[] {
  const { path, file, line } = { ...asObject(fields.anchor), ...fields };
  const spelling = (asText(path) ?? asText(file))?.trim().slice(0, MAX_PATH_LENGTH);
  if (!spelling) return findFileReferences(asText(fields.location) ?? "").slice(0, 1);
  // The field is saved, so prose in it is reduced to the path that it names.
  if (/[\s:]/.test(spelling)) {
    const [reference] = findFileReferences(spelling);
    return reference ? [{ path: reference.path, line: reference.line ?? asNumber(line) }] : [];
  }
  return [{ path: spelling.replace(/^\.\//, ""), line: asNumber(line) }];
}

/** Also separates the words of camel case. */
function normalizeKey(key: string): string {
  return normalizeText(key.slice(0, MAX_PATH_LENGTH).replace(/([a-z])([A-Z])/g, "$1 $2"));
}
