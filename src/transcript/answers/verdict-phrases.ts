// The wordings of a verdict. Every pattern matches text in the form of `normalizeText`.
import type { AnswerVerdict } from "./verdict-model.ts";

/** Joins alternatives, each of which must end at a word boundary. */
function joinPhrases(...phrases: string[]): string {
  return `(?:${phrases.join("|")})(?![a-z]|-[a-z])`;
}

const MERGE = "(?:merg(?:e|ed|ing)|ship(?:ped)?|land|release|proceed|production|go)";
const READY = `(?:ready|safe|good|ok|okay|fine) (?:to|for) (?:be )?${MERGE}`;
const FIXES = "(?:changes?|fix(?:es)?|revisions?|rework|work|corrections?|modifications?)";
const NEGATION = "(?:not|never|cannot|unable to|[a-z]+n't)";

/**
 * These reject wherever they are in a statement, unless they are negated. They are separate patterns, because V8 takes
 * several milliseconds to compile their union.
 */
const REJECTIONS = [
  "request(?:s|ing|ed)?[ -]changes|changes[ -]requested|blocks? (?:the )?merg(?:e|ing)",
  `${FIXES} (?:is |are )?(?:required|needed)`,
  `(?:needs?|requires?)[ -](?:more |some |further |major |significant )?(?=${FIXES}|attention|improvement)[a-z]+`,
  `${NEGATION} (?:yet |quite |be |fully )*(?=approve|accept|ready|merge|lgtm|pass|(?:spec.)?compliant|ship\\b|(?:safe|good|ok) (?:to|for) )[a-z-]+`,
  "(?:must|should) be (?:fixed|addressed|resolved) (?:before|first|prior)",
  "approval (?:is )?(?:withheld|denied|refused|not [a-z]+)",
].map((phrases) => new RegExp(`(?<![a-z])${joinPhrases(phrases)}`));
const REJECTION_HINT = /request|requir|need|block|not |never |n't |unable|must|should|approval/;
/** These reject only at the start of a statement. */
const OPENING_REJECTION = joinPhrases(
  "reject(?:ed|ing)?|block(?:ed|ing|er)?|fail(?:ed|s|ure)?|denied|deny|declined?|disapproved?|unapproved|nack|no[ -]go",
  "revise|rework|non-?compliant|unsafe|incorrect|(?:must|should)[ -]fix|(?:issues|gaps) found",
  "(?:[1-9]\\d*|one|two|three) (?:hard )?(?:blocking|blockers?|critical)",
);
const OPENING_CONDITION = joinPhrases(
  `with (?:[a-z]+ )?${FIXES}|after (?:[a-z]+ )?${FIXES}|conditional(?:ly)?|concerns|partial(?:ly)?|almost|nearly`,
);
const OPENING_APPROVAL = joinPhrases(
  "approv(?:e|ed|es|ing)|approval (?:is )?(?:granted|recommended)|lgtm|pass(?:ed|es)?|accept(?:ed)?",
  "(?:spec[ -])?compliant|mergeable|can be merged|looks good(?: to me)?|all good|no objections?",
  `${READY}|ship(?: it| as[ -]is)|(?:ship|merge|production)[ -]ready`,
  "no (?:blockers|(?:blocking|critical) (?:issues?|findings?|concerns?|problems?))(?: found)?",
  `no ${FIXES} (?:is |are )?(?:required|needed|requested)`,
);
/** These approve only if no word follows: "Clean up the imports" is no approval. */
const BARE_APPROVAL =
  "(?:approval|clean|go|ok|ready|ship|merge|correct|no (?:issues|findings)(?: found)?)(?=$|[.,;:!]| [-(])";

const SUBJECT =
  /^(?:overall,? )?(?:(?:i|we)(?: would| am| recommend)? |(?:it|this|(?:the |this )?(?:pr|patch|change|code|fix|implementation|plan))(?: is|'s|(?= looks)) )?/;
const OPENINGS: readonly (readonly [AnswerVerdict, RegExp])[] = [
  ["block", new RegExp(`^${OPENING_REJECTION}`)],
  ["conditional", new RegExp(`^${OPENING_CONDITION}`)],
  ["approve", new RegExp(`^(?:${OPENING_APPROVAL}|${BARE_APPROVAL})`)],
];
const REJECTION_OPENINGS = REJECTIONS.map((pattern) => ["block", pattern] as const);
const NEGATED_CLAUSE = new RegExp(
  `\\b(?:no|none|nothing|neither|without|zero|0|non-blocking|optional|${NEGATION}(?= (?:be )?(?:block|request|requir|need)))\\b(?:(?! but | - )[^.,;:()]){0,80}`,
  "g",
);
const CONDITION = new RegExp(
  `\\b${joinPhrases(
    `with (?:[a-z\\d-]+ ){0,3}(?:${FIXES}|conditions?|reservations?|concerns?|caveats?|blockers?)`,
    "once(?! per)|after (?:[a-z\\d-]+ ){0,4}(?:fix(?:es|ing|ed)?|address(?:ing|ed)|resolv(?:ing|ed))",
    "after (?:you|adding|removing|updating|(?:[a-z\\d-]+ ){1,4}(?:is|are))|(?<=^ |, |(?:merge|only) )when",
    "if|unless|until|pending|provided|assuming|subject to|contingent|conditional(?:ly)?|on condition|as long as",
    "required|must|except|but (?:please )?(?:fix|address|only)|before merg(?:e|ing)",
  )}`,
);
/** A condition that follows the approval as a sentence of its own. */
const CONDITION_SENTENCE = /^(?:only (?:if|after|once|when)|once|provided|pending|subject to|assuming|as long as)\b/;
/** A clause that limits the approval, unless `OPTIONAL_REMARK` matches it. */
const CONTRAST = /\b(?:but|however)\b.*/;
const OPTIONAL_REMARK =
  /\b(?:consider|optional|minor|nits?|suggest\w*|not(?:e|es|hing)|none|non-?block\w*|no[tn]? (?:a )?block\w*|follow-?up|could|might|worth|cosmetic|pre-?existing|unrelated|fine|acceptable|harmless)\b|n't block/;
/** A second verdict after the approval: "PASS on style, FAIL on logic", "yes and no", "PASS, 2 failed". */
const REVERSAL =
  /(?:[,;>]|\band) (?:(?:reject(?:ed)?|fail|block)(?=$|[.,;]| \(| (?:on|for|the)\b)|(?:no|[1-9]\d* failed)\.?$)/;
/** These clauses have a word of a condition, but describe the code or a request that was met. */
const DESCRIPTIVE_CLAUSE =
  /\b(?:required|requested) [a-z -]{1,30}? (?:is|are|was|were|ha(?:s|ve) been) (?:all |now )?(?:made|addressed|applied|implemented|resolved|present|in place)|(?<=(?: -|:) [a-z ]{0,60})\b(?:returns|throws|skips|exits|fails) [a-z ]{0,30}\bif\b/g;
/** A sentence in which the reviewer objects, wherever it is in the answer. */
const NEGATIVE_PHRASE = new RegExp(
  [
    String.raw`\b(?:i|we) (?:cannot|can't|do not|don't|will not|won't|(?:am|are) unable to) (?:approve|sign off|recommend (?:merging|approv))`,
    String.raw`(?:^|[.,;] |\b(?:but|please|so) )(?:do not|don't) merge(?=$|[.!]| (?:this|it|until|yet|as[ -]is|before)\b)`,
    String.raw`\b(?:this|it|pr|change|patch)(?: is not| isn't|'s not) (?:yet )?(?:ready|safe) (?:to|for) merg`,
  ].join("|"),
);
const CLOSING_APPROVAL =
  /(?:[.!] |(?<=\bis (?:correct|sound|complete|solid|clean),?) and )(?:lgtm|approved|(?:ready|safe|good) to merge|no issues found)[.!]?$/;
/** A reviewer that could not read the change finds no issue either. */
const INCOMPLETE_REVIEW = /\b(?:could(?: not|n't)|cannot|can't|unable|did(?: not|n't) (?:review|read)|no access)\b/;
const KEYWORD = "(?:approved?|reject(?:ed)?|pass|fail|yes|no|block|request changes|changes requested|concerns)";
const TEMPLATE = new RegExp(
  `^${KEYWORD} ?(?:[|/]|,? or |, (?=${KEYWORD},? or )) ?(?:verdict: )?${KEYWORD}(?=$| ?[|/\\]>).,]| or )`,
);
const ZERO_COUNT = /^ ?[:=] ?(?:0|none|no|false)\b/;
/** After this, an approving word is the label of a count or of a denial: "Passed: 10", "LGTM: not really". */
const OTHER_VALUE = /^ ?[:=] ?(?:\d+(?:$|[,/]| [|/])|not\b|i (?:cannot|can't))/;
const PHRASE_END =
  /^(?:$|[.,;:!)\]]| [-(|]| (?:with|from|for (?:merge|now)|and merge|th(?:is|e) (?:change|pr|patch)|once|after|pending|as[ -]is|before)\b)/;

export interface VerdictPhrase {
  readonly verdict: AnswerVerdict;
  /** The wording is not the start of a longer clause, as it is in "Pass the id" or "Reject empty input". */
  readonly isStandalone: boolean;
}

/** Parses the wording with which `text` starts. An approval is lowered by a condition or a rejection after it. */
export function parseVerdictPhrase(text: string): VerdictPhrase | undefined {
  const value = text
    .replace(/^[^a-z\d]+/, "")
    .replace(SUBJECT, "")
    .replace(/-with-/, " with ");
  if (isTemplate(value)) return undefined;
  const mayReject = REJECTION_HINT.test(value);
  for (const [verdict, pattern] of mayReject ? [...OPENINGS, ...REJECTION_OPENINGS] : OPENINGS) {
    const match = pattern.exec(value);
    if (match?.index !== 0) continue;
    const [opening] = match;
    const rest = value.slice(opening.length);
    if (ZERO_COUNT.test(rest) || rest.startsWith("?")) return undefined;
    if (verdict === "approve" && OTHER_VALUE.test(rest)) return undefined;
    return { verdict: verdict === "approve" ? classifyApproval(rest) : verdict, isStandalone: PHRASE_END.test(rest) };
  }
  return undefined;
}

/** Parses the value of a label that can only introduce a verdict, such as `Verdict:` or `Ready to merge?`. */
export function parseVerdictValue(text: string): AnswerVerdict | undefined {
  const value = text.replace(/^[^a-z\d]+/, "");
  if (isTemplate(value)) return undefined;
  const yes = /^(?:yes|true)\b/.exec(value)?.[0];
  if (yes) return classifyApproval(value.slice(yes.length));
  if (/^(?:no|false|not yet)(?=$|[.,;:!]| [-(])/.test(value)) return "block";
  return parseVerdictPhrase(value)?.verdict ?? (hasRejection(value) ? "block" : parseClosingApproval(value));
}

/** Parses a paragraph that gives its reasons first: "The fix is small. Ready to merge." */
export function parseClosingApproval(text: string): AnswerVerdict | undefined {
  const index = text.search(CLOSING_APPROVAL);
  const isKnown = index >= 0 && !hasRejection(text) && !INCOMPLETE_REVIEW.test(text);
  return isKnown ? classifyApproval(text.slice(0, index)) : undefined;
}

export function hasNegativePhrase(text: string): boolean {
  return REJECTION_HINT.test(text) && NEGATIVE_PHRASE.test(text);
}

/** Whether `text`, which follows an approval, makes it conditional. */
export function startsWithCondition(text: string): boolean {
  return CONDITION_SENTENCE.test(text) || (text.search(CONTRAST) === 0 && !OPTIONAL_REMARK.test(text));
}

/** Whether `value` lists the choices, as a prompt does: "APPROVE or REJECT". */
export function isTemplate(value: string): boolean {
  return TEMPLATE.test(value.replace(/^[^a-z\d]+/, ""));
}

/** `rest` is the text after the approving words. */
function classifyApproval(rest: string): AnswerVerdict {
  const [sentence = "", nextSentence = ""] = rest.split(/[.!] /, 2);
  const affirmedSentence = sentence.replace(NEGATED_CLAUSE, "").replace(DESCRIPTIVE_CLAUSE, "");
  const isLimited =
    CONDITION.test(affirmedSentence) ||
    REVERSAL.test(sentence) ||
    startsWithCondition(CONTRAST.exec(sentence)?.[0] ?? "") ||
    startsWithCondition(nextSentence);
  return isLimited || hasRejection(rest.replace(DESCRIPTIVE_CLAUSE, "")) ? "conditional" : "approve";
}

function hasRejection(text: string): boolean {
  if (!REJECTION_HINT.test(text)) return false;
  const affirmedText = text.replace(NEGATED_CLAUSE, "");
  return REJECTIONS.some((pattern) => pattern.test(affirmedText));
}
