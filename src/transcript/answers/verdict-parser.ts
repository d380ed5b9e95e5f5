// The one parser of a sub-agent's verdict and findings. docs/answers.md shows each rule by an example.
import { findJsonValues } from "./json-values.ts";
import { findMarkdownFindings } from "./verdict-findings.ts";
import { assessJsonValues } from "./verdict-json.ts";
import type { Line } from "./verdict-lines.ts";
import { splitLines } from "./verdict-lines.ts";
import type { AnswerFinding, AnswerVerdict, Assessment } from "./verdict-model.ts";
import { selectWorstVerdict, UNLOCATED_BLOCKER } from "./verdict-model.ts";
import { hasBlockingWord } from "./verdict-severity.ts";
import { findStatements, selectStatedVerdict } from "./verdict-statements.ts";

/** Several times the longest answer of the public sessions. A hostile answer costs up to a microsecond a character. */
export const MAX_ANSWER_LENGTH = 256 * 1024;

type FindingParser = (lines: readonly Line[]) => AnswerFinding[];

/** Returns the verdict and the findings of `answer`, from its JSON and its Markdown. Takes linear time. */
export function assessAnswer(answer: string): Assessment {
  return parseAssessment(answer, findMarkdownFindings);
}

/** Returns `assessAnswer(answer).verdict`. Every check calls it, so it parses findings only if one may be blocking. */
export function parseVerdict(answer: string): AnswerVerdict | undefined {
  const findFindings: FindingParser = (lines) =>
    lines.some(({ text }) => hasBlockingWord(text)) ? findMarkdownFindings(lines) : [];
  return parseAssessment(answer, findFindings).verdict;
}

function parseAssessment(answer: string, findFindings: FindingParser): Assessment {
  // An answer that is not parsed may hold a blocker, so no caller may take it for one without findings.
  if (answer.length > MAX_ANSWER_LENGTH) return { verdict: undefined, findings: [UNLOCATED_BLOCKER] };
  const { values, isWholeAnswer, hasBrokenObject } = findJsonValues(answer, ["verdict", "findings"]);
  const json = assessJsonValues(values);
  const lines = isWholeAnswer && typeof values[0] === "object" ? [] : selectOwnLines(splitLines(answer));
  const findings = json.findings.concat(findFindings(lines));
  if (findings.some(({ severity }) => severity === "blocking")) return { verdict: "block", findings };

  const statements = findStatements(lines);
  // The two formats are decided apart, so that a quoted example in one hides no objection in the other.
  const verdict = selectWorstVerdict([selectStatedVerdict(statements), selectStatedVerdict(json.statements)]);
  // JSON that does not parse may hold the objection.
  return { verdict: verdict === "approve" && hasBrokenObject ? undefined : verdict, findings };
}

/** A code fence holds a quotation or a command's output, unless it holds the whole answer or its only verdict. */
function selectOwnLines(lines: readonly Line[]): readonly Line[] {
  const unfenced = lines.filter(({ isFenced }) => !isFenced);
  if (unfenced.length === lines.length || unfenced.length === 0) return lines;
  const hasOwnVerdict = findStatements(unfenced).some(({ verdict }) => verdict !== undefined);
  const hasFencedVerdict =
    !hasOwnVerdict && findStatements(lines).some(({ verdict, kind }) => verdict && kind !== "implicit");
  return hasFencedVerdict ? lines : unfenced;
}
