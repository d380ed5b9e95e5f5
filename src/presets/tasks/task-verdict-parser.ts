import { deduplicate } from "../../base/collections.ts";
import { stripMarkdown } from "../../base/strip-markdown.ts";
import type { AnswerVerdict } from "../../transcript/answers/verdict-model.ts";
import { assessAnswer } from "../../transcript/answers/verdict-parser.ts";
import { findTaskIds } from "./task-ids.ts";

export const TASK_ROLES = ["reviewer", "test_engineer"] as const;
export type TaskRole = (typeof TASK_ROLES)[number];

/** From best to worst. */
export const TASK_VERDICTS = ["APPROVED", "PASS", "SKIPPED", "CONCERNS", "REJECTED", "FAIL", "UNREADABLE"] as const;
export type TaskVerdict = (typeof TASK_VERDICTS)[number];

/** The `taskId` of a row that has no valid id. */
export const NO_TASK_ID = "";

/** A line such as `[REVIEWED] | 1.1 | APPROVED | summary`. */
export interface VerdictRow {
  /** The role that the row's tag belongs to. */
  readonly role: TaskRole;
  readonly taskId: string;
  readonly verdict: TaskVerdict;
}

/** The verdicts in a sub-agent's answer. It holds none of the text, which may be private. */
export interface TaskAnswer {
  readonly rows: readonly VerdictRow[];
  /** The keywords of the protocol outside a row. */
  readonly proseVerdicts: readonly TaskVerdict[];
  /** The verdict of the whole answer, in any wording. */
  readonly verdict?: AnswerVerdict | undefined;
  readonly hasBlockingFinding: boolean;
  readonly isEmptyOrError: boolean;
}

export const VERDICTS_BY_ROLE: Readonly<Record<TaskRole, readonly TaskVerdict[]>> = {
  reviewer: ["APPROVED", "REJECTED", "CONCERNS"],
  test_engineer: ["PASS", "FAIL", "SKIPPED"],
};

const MAX_LINE_LENGTH = 1000;
const VERDICT_KEYWORDS = [...VERDICTS_BY_ROLE.reviewer, ...VERDICTS_BY_ROLE.test_engineer];
const INFLECTIONS: Readonly<Record<string, TaskVerdict>> = {
  APPROVE: "APPROVED",
  REJECT: "REJECTED",
  PASSED: "PASS",
  FAILED: "FAIL",
};
/** After a keyword, this makes it part of a sentence, a compound word, a copied template or a count of zero. */
const CONTINUATION = String.raw`^(?: ?[\p{L}\p{N}]|['\u2019-]\p{L}| ?[|/] ?(?:${VERDICT_KEYWORDS.join("|")})|: ?(?:0|NONE)\b)`;
const ROW_TAG = /\[[\s*_`]*(?:reviewed|tested)/i;
/** Matches a normalized line, which has lost its opening bracket. */
const ROW = /^(REVIEWED|TESTED) ?\]["')\u201d\u2019]? ?[|:]?(.*)/;
const FIELD_PUNCTUATION = /^[ "'\u201c\u2018[(]+|[ "'\u201d\u2019\]).!]+$/g;
const ONLY_CLOSING_PUNCTUATION = /^["'\u201d\u2019)\].! ]*$/;
const LETTER_OR_DIGIT = /[\w\u00c0-\u1fff\u3040-\ud7ff]/;
const CODE_FENCE = /^\s*(?:```|~~~)\w*\s*$/;
const VERDICT_LABEL = /^VERDICT["'\])]? ?(?::|$)/;
const ERROR_PREFIX = /^(?:API ERROR|ERROR:)/;

export function parseTaskAnswer(text: string): TaskAnswer {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  const rows = lines.filter((line) => ROW_TAG.test(line)).flatMap(parseRows);
  const textLines = lines.filter((line) => LETTER_OR_DIGIT.test(line) && !CODE_FENCE.test(line));
  const firstLine = textLines.find(normalizeLine);
  const lastLine = textLines.findLast(normalizeLine);
  if (firstLine === undefined || lastLine === undefined)
    return { rows, proseVerdicts: [], hasBlockingFinding: false, isEmptyOrError: true };

  const labeledVerdict = findLabeledVerdict(textLines);
  const proseVerdicts = labeledVerdict
    ? [labeledVerdict]
    : deduplicate([firstLine, lastLine]).flatMap((line) => parseLeadingVerdict(normalizeLine(line)) ?? []);
  const { verdict, findings } = assessAnswer(text);
  return {
    rows,
    proseVerdicts,
    verdict,
    hasBlockingFinding: findings.some(({ severity }) => severity === "blocking"),
    isEmptyOrError: firstLine === lastLine && ERROR_PREFIX.test(normalizeLine(firstLine)),
  };
}

/** Returns `line` in upper case, without Markdown and with single spaces. */
function normalizeLine(line: string): string {
  // Markdown would read `[REVIEWED]: ...` as a link definition, which is stripped.
  const escaped = line.slice(0, MAX_LINE_LENGTH).replace("]:", "] :");
  return stripMarkdown(escaped).replace(/\s+/g, " ").trim().toUpperCase();
}

/** A line with several task ids gives an unreadable row for each. */
function parseRows(line: string): VerdictRow[] {
  const [, tag, fields = ""] = ROW.exec(normalizeLine(line)) ?? [];
  if (!tag) return [];
  const role = tag === "REVIEWED" ? "reviewer" : "test_engineer";
  const [idField = "", verdictField, nextField] = fields
    .split("|", 3)
    .map((field) => field.replace(FIELD_PUNCTUATION, ""));
  const taskIds = findTaskIds(idField);
  const keyword = VERDICTS_BY_ROLE[role].find((candidate) => candidate === verdictField);
  const isCopiedTemplate = VERDICTS_BY_ROLE[role].some((candidate) => candidate === nextField && candidate !== keyword);
  const verdict = keyword && !isCopiedTemplate && taskIds.length === 1 ? keyword : "UNREADABLE";
  return (taskIds.length > 0 ? taskIds : [NO_TASK_ID]).map((taskId) => ({ role, taskId, verdict }));
}

/** Parses the last `VERDICT:` line. Its keyword may be on the next line, as it is under a heading. */
function findLabeledVerdict(lines: readonly string[]): TaskVerdict | undefined {
  const index = lines.findLastIndex((line) => /verdict/i.test(line) && VERDICT_LABEL.test(normalizeLine(line)));
  if (index < 0) return undefined;
  const textAfterLabel = normalizeLine(lines[index] ?? "").replace(VERDICT_LABEL, "");
  const value = normalizeLine(textAfterLabel) || normalizeLine(lines[index + 1] ?? "");
  return parseLeadingVerdict(value.replace(/^[A-Z]+/, (word) => INFLECTIONS[word] ?? word)) ?? "UNREADABLE";
}

function parseLeadingVerdict(normalizedLine: string): TaskVerdict | undefined {
  const [, firstWord = "", rest = ""] = /^([A-Z]+)(.*)/.exec(normalizedLine) ?? [];
  // Compiled on use, because Unicode property classes are slow to load and most checks have no task answer.
  if (new RegExp(CONTINUATION, "u").test(rest)) return undefined;
  const inflected = ONLY_CLOSING_PUNCTUATION.test(rest) ? INFLECTIONS[firstWord] : undefined;
  return VERDICT_KEYWORDS.find((keyword) => keyword === firstWord) ?? inflected;
}
