// Maps the findings of an answer to the review protocol, in which a finding has one location and blocks or does not.
import type { JsonObject } from "../../base/json.ts";
import { asList, asNumber, asObject, asScalarText, asText, isObject, parseJson } from "../../base/json.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { isBlockingLabel } from "./labels.ts";
import type { CodeLocation, ReviewFinding } from "./model.ts";
import { assessJsonValues } from "./verdict-json.ts";
import type { AnswerFinding } from "./verdict-model.ts";
import { assessAnswer } from "./verdict-parser.ts";
import { parseSeverityKeyword } from "./verdict-severity.ts";

const MAX_IDENTIFIER_LENGTH = 300;
const FINDING_KEYS = ["path", "file", "anchor", "label", "severity"];
/** Any other label, such as `bug` or a bare `issue`, does not say whether the finding blocks. */
const NON_BLOCKING_LABEL = /non[- ]?blocking|^\W*(?:nit|suggestion|question|thought|note|praise)/i;
/** Sub-agents read files by their absolute path on the runner, and some report them that way. */
const WORKSPACE_PREFIX = /^(?:\.\/|\/home\/runner\/work\/[^/]+\/[^/]+\/)/;

/** Returns the findings in the protocol's own lists. Each element is one, with or without a severity. */
export function listProtocolFindings({ findings, out_of_lane_observations }: JsonObject): ReviewFinding[] {
  return parseProtocolList(findings).concat(parseProtocolList(out_of_lane_observations));
}

/** Models also encode the list as a string, group it by severity, or write each element as a sentence. */
function parseProtocolList(value: unknown): ReviewFinding[] {
  const list = typeof value === "string" ? (getPresentValue(parseJson(value)) ?? [value]) : value;
  if (isGroupedFindings(list)) return assessJsonValues([list]).findings.map(toReviewFinding);
  const lines = asList(list).flatMap((element) => (typeof element === "string" ? `- ${element}` : []));
  const textFindings = lines.length > 0 ? assessAnswer(lines.join("\n")).findings : [];
  return parseFindings(list).concat(textFindings.map(toReviewFinding));
}

function isGroupedFindings(value: unknown): boolean {
  return isObject(value) && !hasFindingKey(value) && Object.values(value).some(Array.isArray);
}

export function hasFindingKey(fields: JsonObject): boolean {
  return FINDING_KEYS.some((key) => key in fields);
}

/** Whether a top-level field of `fields`, such as `"verdict": "REQUEST_CHANGES"`, rejects the change. */
export function hasBlockingVerdict(fields: JsonObject): boolean {
  const scalarFields = Object.entries(fields).filter(([, value]) => typeof value !== "object");
  const { statements } = assessJsonValues([Object.fromEntries(scalarFields)]);
  return statements.some(({ kind, verdict }) => kind === "explicit" && verdict === "block");
}

/** Returns the findings of `values` that are outside the protocol's lists, as in a bare list or under another key. */
export function listOtherJsonFindings(values: readonly unknown[]): ReviewFinding[] {
  const otherValues = values.map((value) =>
    isObject(value) ? { ...value, findings: undefined, out_of_lane_observations: undefined } : value,
  );
  return assessJsonValues(otherValues).findings.map(toReviewFinding);
}

export function toReviewFinding({ severity, files: [file] }: AnswerFinding): ReviewFinding {
  const { path, line } = parseLocation({ ...file });
  return { path, line, id: undefined, isBlocking: severity === "blocking" };
}

/** Parses a list of findings or claims. A single object counts as a list of one. */
export function parseFindings(value: unknown): ReviewFinding[] {
  return (isObject(value) ? [value] : asList(value)).filter(isObject).map((fields) => {
    const isMarked = isMarkedBlocking(fields);
    const isDisputed = Boolean(fields.author_dispute);
    const { path, line } = parseLocation(fields);
    const id = asIdentifier(fields.id);
    return { path, line, id, isBlocking: isMarked && !isDisputed, isDisputedBlocker: isMarked && isDisputed };
  });
}

function isMarkedBlocking({ label, severity, blocking }: JsonObject): boolean {
  if (typeof label === "string" && isBlockingLabel(label)) return true;
  if (typeof label === "string" && NON_BLOCKING_LABEL.test(label)) return false;
  return typeof blocking === "boolean" ? blocking : parseSeverityKeyword(asKeyword(severity) ?? "") === "blocking";
}

export function parseLocation({ path, file, line, anchor }: JsonObject): CodeLocation {
  const reportedPath = asIdentifier(path ?? asObject(anchor).path ?? file) ?? "";
  return { path: reportedPath.trim().replace(WORKSPACE_PREFIX, ""), line: asNumber(line ?? asObject(anchor).line) };
}

export function asKeyword(value: unknown): string | undefined {
  return asText(value)?.trim().toLowerCase();
}

export function asIdentifier(value: unknown): string | undefined {
  return asScalarText(value)?.slice(0, MAX_IDENTIFIER_LENGTH);
}
