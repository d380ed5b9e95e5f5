// The wordings of a severity. Every pattern matches text in the form of `normalizeText`.
import { normalizeText } from "./verdict-lines.ts";
import type { Severity } from "./verdict-model.ts";

const WORDS: Readonly<Record<Severity, string>> = {
  blocking: "critical|(?:merge[ -])?block(?:ing|ers?)|must[ -]fix|required (?:changes|fixes)|p0",
  major: "important|major|high|medium|moderate|warnings?|should[ -]fix|fix now|p1|p2",
  minor: "minor|low|nit(?:pick)?s?|suggestions?|non[ -]?blocking|optional|nice[ -]to[ -]have|info|p3",
};
const NOUN =
  "(?:issues?|findings?|items?|bugs?|problems?|concerns?|fix(?:es)?|defects?|vulnerabilit(?:y|ies)|blockers?)";

// A line is matched in steps, because V8 takes several milliseconds to compile one pattern for all of them.
const HINT = new RegExp(Object.values(WORDS).join("|"));
const BLOCKING_HINT = new RegExp(WORDS.blocking);
const PREFIX = /^(?:(?:red|yellow|blue|new|remaining|\d+|one|two|three) (?:- )?)*\[?/;
const OPENING_WORD = new RegExp(
  `^(?:${Object.entries(WORDS)
    .map(([severity, words]) => `(?<${severity}>${words})`)
    .join("|")})(?![a-z])`,
);
/** The words that may follow a severity. With any other, it is an adjective: "Critical files". */
const SUFFIX = new RegExp(
  `^\\]?(?:[ -](?:${NOUN}|severity|priority|security|correctness|logic|performance|found|identified|(?:before|for) (?:merg(?:e|ing)|release))(?![a-z])| ?[/&] ?[a-z]+)*`,
);
const HEADING_END = /^(?: ?\(([^()]*)\))?(?:(?::| -) (?:must|should|fix|block|required)[a-z ]{0,30})?:?$/;
const LABEL_END = /^(?:[ -]?#?\d+)?(?: ?\(([^()]*)\))?(?: ?:| -) (.+)/;
/** The labels in which the severity is delimited. Each captures it, or a list that has it, and then the finding's text. */
const DELIMITED_LABELS = [
  /^(?:\S+ )?[[(]([a-z\d -]+)[\])]:? ?(.*)/,
  /^[a-z]+ \(([a-z, -]+)\) ?:(.*)/,
  /^(?=\S*[./])\S+(?: -|:) ([a-z\d -]+?)(?::| -) (.+)/,
  /^(?:finding|issue|bug) #?\d+(?: -|:) ([a-z\d -]+?)(?::| -) (.+)/,
  /^(?:finding|issue|bug) #?\d+\b.* - ([a-z\d -]+)$/,
  /[[(]([a-z\d -]+)[\])][.:]?$/,
];
/** Bold text that starts a line. It captures the text, and what follows it. */
const BOLD_OPENING = /^(?:[^\w*]|\* |\d{1,3}[.)]){0,12}\*\*([^*]{1,30})\*\* +(.+)/;
const FIELD_NAME = /(?:^|[|(,.-] ?)(?:severity|priority) ?[:=] ?/;
/** After a severity, this makes it the first of a quoted list of choices. */
const NEXT_CHOICE = /^ ?[/|] ?(?:high|major|important)/;

interface SeverityMarker {
  readonly severity: Severity;
  /** It says that there is no such finding: "Critical (0)" or "Critical: none". */
  readonly isEmpty: boolean;
}

/** After these words, "None" is Python's value, and the subject of a finding. */
const NONE_AS_VALUE =
  "(?:is |gets |can be )?(?:returned|passed|dereferenced?|stored|used|compared)|values?|checks?|reaches";
const NONE = new RegExp(
  String.raw`^[(\[]?(?:(?:none(?! (?:of(?! note| the.{0,60} (?:critical|blocking))|${NONE_AS_VALUE}))|n/a|nil(?! [a-z])|all clear|not applicable|there (?:are|were) none)\b|(?:0|no|false|nothing|zero|clean|empty|(?:0|not) found)(?=$|[.,;)|]| [-(|/])|nothing (?:found|to |critical|blocking|that (?:blocks|would|should|needs|rises|must)|rises|of note|here|new|at )|` +
    String.raw`no (?:[a-z,/-]+ ){0,7}(?:${NOUN}|regressions?) (?:w(?:as|ere) )?(?:found|identified|detected)\b|` +
    String.raw`(?:(?:i|we) (?:found|see|have|identified) |there (?:are|were|is) |found )?(?:no|0|zero) (?:(?:new|other|remaining|such|significant|security|correctness|critical|blocking|major|important|high|or|must|merge|fix|confidence|severity|priority|actionable|real)[ -]){0,4}${NOUN}\b|` +
    `(?:i|we) (?:found no(?:ne|thing)|did(?: not|n't) (?:find|identify|see) any)|-?$)`,
);
const RESOLVED =
  /(?:^|[(|:] ?|- |\. |\b(?:now|been|all|correctly|fully) )(?:fixed|resolved|addressed|withdrawn|refuted|false positive)(?=$|[.,;:)|]| [-(|]| (?:in|by|at|correctly)\b)/;
/** It says what ought to have happened. */
const EXPECTED_FIX = /\b(?:should|must|ought to|supposed to|claim\w* to) have been /;
const UNRESOLVED =
  /\b(?:not|never|still|partially|partly|incomplete(?:ly)?|but|without|unresolved|unaddressed)\b|n't\b/;

/** Parses a severity that is a whole field or table cell. */
export function parseSeverityKeyword(text: string): Severity | undefined {
  const word = parseOpeningWord(text);
  return word?.rest === "" ? word.severity : undefined;
}

/** Parses a heading such as "Critical issues (must fix)". */
export function parseSeverityHeading(text: string): SeverityMarker | undefined {
  const phrase = parseOpeningPhrase(text);
  const end = phrase && HEADING_END.exec(phrase.rest);
  if (!end) return undefined;
  const [, remark] = end;
  const isEmpty = text.startsWith("0 ") || (remark !== undefined && (isNone(remark) || isResolved(remark)));
  return { severity: applyRemark(phrase.severity, remark), isEmpty };
}

/** Parses a label such as "Critical: ..." or "[P0] ...". */
export function parseSeverityLabel(text: string): SeverityMarker | undefined {
  if (!HINT.test(text)) return undefined;
  const phrase = parseOpeningPhrase(text);
  const end = phrase && LABEL_END.exec(phrase.rest);
  if (end) {
    const [, remark, findingText = ""] = end;
    return { severity: applyRemark(phrase.severity, remark), isEmpty: text.startsWith("0 ") || isNone(findingText) };
  }
  for (const pattern of DELIMITED_LABELS) {
    const [, words = "", findingText = ""] = pattern.exec(text) ?? [];
    const severity = words.split(/, ?/).map(parseSeverityKeyword).find(Boolean);
    if (severity) return { severity, isEmpty: findingText !== "" && isNone(findingText) };
  }
  return undefined;
}

/** Parses a bold label without a separator: "**CRITICAL** a.js leaks". In "**Critical** paths" it is an adjective. */
export function parseBoldSeverityLabel(source: string): SeverityMarker | undefined {
  if (!source.includes("**")) return undefined;
  const [, label = "", findingText = ""] = BOLD_OPENING.exec(source) ?? [];
  const severity = parseSeverityKeyword(normalizeText(label));
  const startsSentence = label === label.toUpperCase() || !/^[a-z]+\b(?![./])/.test(findingText);
  return severity && startsSentence ? { severity, isEmpty: isNone(normalizeText(findingText)) } : undefined;
}

/** Parses a field such as "Severity: critical". */
export function parseSeverityField(text: string): Severity | undefined {
  const name = text.includes("rity") ? FIELD_NAME.exec(text) : null;
  const word = name && parseOpeningWord(text.slice(name.index + name[0].length));
  return word && !NEXT_CHOICE.test(word.rest) ? word.severity : undefined;
}

/** If this is false for every line of an answer, it has no blocking finding in Markdown. */
export function hasBlockingWord(text: string): boolean {
  return BLOCKING_HINT.test(text) || text.includes("blocks merge");
}

/** Whether `text` says that there is no finding. "No check of the id" does not. */
export function isNone(text: string): boolean {
  return NONE.test(text);
}

/** Whether `text` marks a finding of an earlier round as fixed. */
export function isResolved(text: string): boolean {
  if (EXPECTED_FIX.test(text)) return false;
  return RESOLVED.test(text) && !UNRESOLVED.test(text.slice(Math.max(0, text.search(RESOLVED) - "not yet ".length)));
}

/** Whether `text` is a sentence that reports fixes, without any reservation. */
export function reportsFixes(text: string): boolean {
  return (
    /\b(?:fixed|resolved|addressed)\b/.test(text) && !UNRESOLVED.test(text) && !/\b(?:must|should|be)\b/.test(text)
  );
}

/** A remark overrides its word: "Important (blocks merge)", "Critical (non-blocking)". */
function applyRemark(severity: Severity, remark = ""): Severity {
  if (/\bno[nt][ -]?block/.test(remark)) return severity === "blocking" ? "major" : severity;
  return /^(?:blocking|blocks merge|must[ -]fix)/.test(remark) ? "blocking" : severity;
}

/** `rest` is the text after the word. */
function parseOpeningWord(text: string): { severity: Severity; rest: string } | undefined {
  const match = OPENING_WORD.exec(text);
  const severity = match && (["blocking", "major", "minor"] as const).find((name) => match.groups?.[name]);
  return severity ? { severity, rest: text.slice(match[0].length) } : undefined;
}

/** Like `parseOpeningWord`, for the word with its count and its noun: "3 critical issues". */
function parseOpeningPhrase(text: string): { severity: Severity; rest: string } | undefined {
  const word = HINT.test(text) ? parseOpeningWord(text.replace(PREFIX, "")) : undefined;
  return word && { severity: word.severity, rest: word.rest.replace(SUFFIX, "") };
}
