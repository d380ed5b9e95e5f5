// Finds the places in which a Markdown answer states a verdict, and decides between them.
import type { Line } from "./verdict-lines.ts";
import type { AnswerVerdict, Statement } from "./verdict-model.ts";
import { selectWorstVerdict } from "./verdict-model.ts";
import {
  hasNegativePhrase,
  isTemplate,
  parseClosingApproval,
  parseVerdictPhrase,
  parseVerdictValue,
  startsWithCondition,
} from "./verdict-phrases.ts";
import { isOverallLabel, listSections, omitEarlierRounds, parseRound } from "./verdict-rounds.ts";
import { isNone, reportsFixes } from "./verdict-severity.ts";

const QUALIFIERS = String.raw`(?<qualifiers>(?:[a-z\d#/&'-]+ ){0,4}?)`;
const SEPARATOR = String.raw`(?: \([^()]{0,60}\))?(?: ?[:?=|]+| -| is\b:?|$) ?`;
const READINESS =
  "(?:ready|safe|ok|good) (?:to|for) (?:merge|ship|proceed|production|release)|(?:merge|production) readiness";
const VERDICT_LABEL = new RegExp(
  String.raw`(?:^|[.!] |^\| )${QUALIFIERS}(?:verdict(?: (?:on|for) [^:]{1,60}(?=:))?${SEPARATOR}|(?:${READINESS}|spec compliant)(?: ?[:?|]+) ?|spec compliance${SEPARATOR})`,
);
/** As a heading, these words are a label. In a sentence they are a verdict. */
const READINESS_HEADING = new RegExp(`^(?:${READINESS})$`);
const BOOLEAN_LABEL = /^(?:approved?|lgtm|mergeable) ?[:?] ?(?=(?:yes|no|true|false)\b)/;
const GENERAL_WORDS =
  "assessment|recommendation|decision|conclusion|result|status|outcome|approval|review|overall|quality|summary|bottom line";
const GENERAL_LABEL = new RegExp(String.raw`^(?:\| )?${QUALIFIERS}(?:${GENERAL_WORDS})${SEPARATOR}`);
const EARLIER_ROUND =
  /\b(?:previous|prior|earlier|original|initial|last|old|expected|example|their|author's|says|said|claims)\b/;
/** After these labels, an objection is about the change. After `Result:` or `Status:` it may be about one test. */
const JUDGMENT_LABEL = /assessment|recommendation|decision|conclusion|approval|overall|quality|bottom line/;
/** A severity heading, or a remark on the findings of one section. */
const ABOUT_FINDINGS = /^(?:no |block(?:ing|er)|(?:must|should)[ -]fix|concerns:)/;
/** These words also acknowledge a request, so they approve only after a label that asks for a verdict. */
const ACKNOWLEDGEMENT = /^(?:ok|correct|ready|go)\b(?! (?:to|for) )/;
const FINAL = /\b(?:final|overall|updated|revised)\b/;
/** Words that are about a review, and not about a test or a step. */
const REVIEW_PHRASE =
  /^\W*(?:(?:not |do not |i )?approv|lgtm|request(?:ing)? changes|changes re|needs (?:fixes|changes|work)|rejected|do not merge|(?:not )?ready (?:to|for) merge)/;
/** Most lines have none of the words of a label or of `REVIEW_PHRASE`, and skip the slower patterns. */
const STATEMENT_HINT = new RegExp(
  `verdict|merg|sign off|${READINESS}|spec compl|approv|lgtm|changes|needs|rejected|${GENERAL_WORDS}`,
);
const TITLE_PREFIX = /^(?:verification |review |.* - )/;
const CROSS_MARK = /[\u274c\u26d4\u2717\u2718]|\ud83d\udeab/;
const CHECK_MARK = /[\u2705\u2713\u2714]|\ud83d\udc4d/;

/** Returns the statements of `lines`, in order. */
export function findStatements(lines: readonly Line[]): Statement[] {
  const sections = listSections(lines);
  const statements: Statement[] = [];
  lines.forEach((_, index) => {
    const statement = parseStatement(lines, index);
    if (!statement) return;
    const { round: sectionRound, isAspect } = sections[index] ?? {};
    const isOverall = statement.isOverall === true && (!isAspect || statement.labelRound !== undefined);
    statements.push({ ...statement, sectionRound, isOverall });
  });
  return omitEarlierRounds(statements).concat(parseCheckboxes(lines));
}

function parseStatement(lines: readonly Line[], index: number): Statement | undefined {
  const line = lines[index] as Line;
  const isLastLine = index === lines.length - 1;
  const isOuterLine = index === 0 || isLastLine;
  if (line.isBlockquote || line.checkbox || !(isOuterLine || STATEMENT_HINT.test(line.text))) return undefined;
  const labeled = parseLabeledStatement(line, lines[index + 1], lines[index + 2]);
  if (labeled) return labeled;
  const unlabeled = parseUnlabeledStatement(line, lines[index + 1], isOuterLine);
  if (!unlabeled) return hasNegativePhrase(line.text) ? { verdict: "block", kind: "explicit" } : undefined;
  // A closing "LGTM" can be about the last section only, unless it follows a report of the fixes.
  return isLastLine && reportsFixes(lines[index - 1]?.text ?? "") ? { ...unlabeled, isOverall: true } : unlabeled;
}

/** The worst of the statements that count decides, so an approval of one part hides no objection to another. */
export function selectStatedVerdict(statements: readonly Statement[]): AnswerVerdict | undefined {
  const finalIndex = statements.findLastIndex(({ kind, verdict }) => kind === "final" && verdict !== undefined);
  const current = statements.slice(Math.max(finalIndex, 0));
  const explicit = current.filter(({ kind }) => kind !== "implicit");
  const verdict = selectWorstVerdict((explicit.length > 0 ? explicit : current).map((statement) => statement.verdict));
  const last = explicit.at(-1);
  const hasUnreadableConclusion = last && last.verdict === undefined && (last.kind === "final" || last.hasSubject);
  return verdict === "approve" && hasUnreadableConclusion ? undefined : verdict;
}

/** Whether `line` has a label that can only introduce a verdict. */
export function hasVerdictLabel({ text }: Line): boolean {
  return STATEMENT_HINT.test(text) && VERDICT_LABEL.test(text);
}

function parseLabeledStatement(
  line: Line,
  nextLine: Line | undefined,
  secondNextLine: Line | undefined,
): Statement | undefined {
  const { text, headingLevel } = line;
  const asksReadiness = headingLevel !== undefined && /^(?:yes|no|with)\b/.test(nextLine?.text ?? "");
  const verdictLabel = hasVerdictLabel(line)
    ? VERDICT_LABEL.exec(text)
    : (BOOLEAN_LABEL.exec(text) ?? (asksReadiness ? READINESS_HEADING.exec(text) : null));
  const label = verdictLabel ?? GENERAL_LABEL.exec(text);
  if (!label) return undefined;

  const qualifiers = label.groups?.qualifiers ?? "";
  const inlineValue = text.slice(label.index + label[0].length);
  const isMarkValue = hasMark(line) && !parseVerdictValue(nextLine?.text ?? "");
  const valueLine = inlineValue !== "" || isMarkValue ? line : nextLine;
  if (!valueLine || valueLine.checkbox || EARLIER_ROUND.test(qualifiers)) return undefined;
  const value = valueLine === line ? inlineValue : valueLine.text;
  if (isTemplate(value)) return undefined;

  const history = { isOverall: isOverallLabel(label[0]), labelRound: parseRound(label[0]) };
  if (verdictLabel) {
    const statedVerdict = parseVerdictValue(value) ?? parseMark(valueLine, value);
    const verdict = limitApproval(statedVerdict, valueLine, valueLine === line ? nextLine : secondNextLine);
    const isTableHeader = verdict === undefined && text.startsWith("|");
    const hasSubject = history.labelRound !== undefined || /verdict (?:on |for |\()/.test(label[0]);
    return isTableHeader
      ? undefined
      : { verdict, kind: FINAL.test(qualifiers) ? "final" : "explicit", hasSubject, ...history };
  }
  const phrase = parseVerdictPhrase(value);
  const isJudgment = JUDGMENT_LABEL.test(label[0]);
  const statedVerdict = phrase?.isStandalone ? phrase.verdict : isJudgment ? parseClosingApproval(value) : undefined;
  if (!statedVerdict || (!isJudgment && ACKNOWLEDGEMENT.test(value))) return undefined;
  const verdict = limitApproval(statedVerdict, valueLine, valueLine === line ? nextLine : secondNextLine);
  const isNegativeVerdict = isJudgment && verdict !== "approve" && !ABOUT_FINDINGS.test(value);
  return { verdict, kind: isNegativeVerdict || REVIEW_PHRASE.test(value) ? "explicit" : "implicit", ...history };
}

/** An approval is void if its `line` has only a cross mark, and conditional if `nextLine` starts with a condition. */
function limitApproval(
  verdict: AnswerVerdict | undefined,
  line: Line,
  nextLine: Line | undefined,
): AnswerVerdict | undefined {
  if (verdict !== "approve") return verdict;
  if (CROSS_MARK.test(line.source) && !CHECK_MARK.test(line.source)) return undefined;
  return nextLine && nextLine.itemIndent === undefined && startsWithCondition(nextLine.text) ? "conditional" : verdict;
}

/** A mark before the label is only decoration. */
function hasMark({ source }: Line): boolean {
  const suffix = source.slice(source.search(/[a-z]/i));
  return CROSS_MARK.test(suffix) || CHECK_MARK.test(suffix);
}

/** A check mark approves only without words, which could say something else. */
function parseMark({ source }: Line, value: string): AnswerVerdict | undefined {
  if (CROSS_MARK.test(source)) return "block";
  return value === "" && CHECK_MARK.test(source) ? "approve" : undefined;
}

/** A wording without a label counts in the first or last line. In other lines, only the wording of a review does. */
function parseUnlabeledStatement(line: Line, nextLine: Line | undefined, isOuterLine: boolean): Statement | undefined {
  const { text, headingLevel, itemIndent } = line;
  if (itemIndent !== undefined) return undefined;
  const value = headingLevel && isOuterLine ? text.replace(TITLE_PREFIX, "") : text;
  const isReviewPhrase = REVIEW_PHRASE.test(value) && !value.endsWith(":");
  const phrase = isOuterLine || isReviewPhrase ? parseVerdictPhrase(value) : undefined;
  const isOwnStatement = phrase?.isStandalone && !ABOUT_FINDINGS.test(value) && !ACKNOWLEDGEMENT.test(value);
  const statedVerdict = isOwnStatement ? phrase.verdict : nextLine ? undefined : parseClosingApproval(value);
  const isEmptySection = headingLevel && statedVerdict !== "approve" && nextLine?.text && isNone(nextLine.text);
  if (!statedVerdict || isEmptySection) return undefined;
  const verdict = limitApproval(statedVerdict, line, nextLine);
  return { verdict, kind: isReviewPhrase && verdict !== "approve" ? "explicit" : "implicit" };
}

/** Of the checkboxes whose text is a verdict, a single checked one counts. Any other number makes the verdict unknown. */
function parseCheckboxes(lines: readonly Line[]): Statement[] {
  if (!lines.some(({ checkbox }) => checkbox)) return [];
  const choices: { readonly verdict: AnswerVerdict; readonly isChecked: boolean }[] = [];
  let followsLabel = false;
  for (const line of lines) {
    if (!line.checkbox) followsLabel = hasVerdictLabel(line);
    else if (!line.isBlockquote && (followsLabel || REVIEW_PHRASE.test(line.text))) {
      const verdict = parseVerdictValue(line.text);
      if (verdict) choices.push({ verdict, isChecked: line.checkbox === "checked" });
    }
  }
  if (choices.length === 0) return [];
  const checked = choices.filter(({ isChecked }) => isChecked);
  return [{ verdict: checked.length === 1 ? checked[0]?.verdict : undefined, kind: "explicit" }];
}
