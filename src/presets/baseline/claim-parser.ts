// Finds a statement that the tests pass, and an admission that some do not. Both are functions of the text alone.
import { truncate } from "../../base/message-format.ts";
import type { Sentence } from "./sentences.ts";
import { splitSentences } from "./sentences.ts";

export interface TestClaim {
  /** One line of at most `MAX_EXCERPT_LENGTH` characters, which holds only the words of the claim. */
  readonly excerpt: string;
  /** It is about some of the tests, as in `the new tests pass`, so a failure of others does not contradict it. */
  readonly isPartial: boolean;
}

export const MAX_EXCERPT_LENGTH = 80;

const SUBJECT = "(?:tests|specs|test (?:suites?|cases)|(?:full|whole|entire) suite)";
const TEST_COMMAND =
  "(?:(?:npm|pnpm|yarn|bun|deno|go|cargo|make|mix|dotnet|swift|mvn|gradlew?|mise|just)(?: run)? test|pytest|vitest|jest|rspec|phpunit)";
const COUNT = String.raw`\d[\d,]{0,8}(?:/\d[\d,]{0,8})?`;
const COMPANION = "(?:,? (?:and |& )?(?:the )?(?:lint(?:ing|ers?)?|builds?|type[- ]?checks?|checks|formatting)){0,3}";
const LINK = String.raw`(?: ?[,:|\u2013\u2014-](?= all )| ?[:|\u2013\u2014-])?(?: (?:all|are|is|have|has|now|still|also|continues? to|${COUNT})){0,3}`;
const PREDICATE = "(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed)?|r[au]n successfully)";
/** The words that can follow the predicate without being its object. */
const ADVERBIAL =
  "(?:[a-z]{2,20}ly|and|or|but|so|as|at|in|on|for|with(?:out|in)?|under|after|before|since|across|against|via|using|including|plus|per|when|while|because|which|both|all|now|again|too|here|still|overall|today|unchanged|unmodified|clean|fine|green|ok|end)";
/** `pass` with an object means to hand something over, and `green` with one is an adjective. */
const NO_OBJECT = String.raw`(?![\w'-]| (?!${ADVERBIAL}\b)[a-z])`;
const CLAIM = new RegExp(
  String.raw`(?<![\w/.-])(?:${SUBJECT}|(?<command>${TEST_COMMAND})(?: \./\.\.\.)?)(?: \([\d, a-z]{1,30}\))?${COMPANION}${LINK} ${PREDICATE}${NO_OBJECT}|\b(?<verbFirst>pass(?:es|ed|ing)) all (?:the |${COUNT} |existing )?tests\b`,
  "i",
);
const HAS_PREDICATE = /pass|green|succe/i;

/** Before the claim, these make it a condition, a wish, an instruction or another's statement. */
const LEADING_RESERVE =
  /\b(?:if|once|when(?:ever)?|until|unless|whether|before|assum\w+|provided|as long as|so that|should|would|could|might|may|must|will|shall|needs?|expect\w*|hope\w*|want\w*|likely|probably|believe|think|ensur(?:e|es|ing)|make|makes|making|get|getting|verify|confirm|check that|please|requires?|says?|said|claim\w*|report(?:s|ed)|stat(?:es|ed)|according|previously|earlier|originally|initially|why|goal|todo|only|some|most)\b|['\u2019]ll\b/i;
/** It denies the claim only within the claim's own clause. */
const NEGATION = /\b(?:not|no|never|none|neither|cannot|unable|without)\b|n['\u2019]t\b/i;
const CLAUSE_BOUNDARY = /[;\u2013\u2014]|, (?:and |(?=all |$))/;
/** Anywhere in the sentence, these limit the claim, or place it outside this run. */
const RESERVE =
  /\?$|\b(?:except|apart from|aside from|other than|but|however|(?:al)?though|unless|if|only|even|regardless|vacuously|CI|GitHub Actions|pipeline|upstream|(?:on|against) (?:the )?(?:main|master|trunk|base)|before (?:this|the|my) (?:change|fix|PR)|in isolation|individually)\b/i;
/** A reviewer's claim about a change that is only proposed: `Revert that line and all tests pass.` */
const PROPOSAL =
  /^(?:apply|revert|remove|delete|drop|add|change|replace|rename|restore|rebase|install|set|use|do) (?:an?|the|this|that|these|those|it)\b|^(?:re-?)?run .{1,80} and (?:all |the ){0,2}tests pass\b|\b(?:with|after)\b.{0,40}\b(?:suggest(?:ed|ions?)|proposed|(?:patch|diff|fix|change)e?s? (?:below|above))\b/i;
/** After the claim, these place it in the past or deny it. */
const TRAILING_RESERVE =
  /^ (?:before (?!and\b)|previously|earlier|until|(?:in|on|at|with) (?:the |an? )?(?:last|previous|earlier|older|old|parent) (?!run\b))|^ ?[:|] ?(?:no|false|0)\b ?[.|]?$/i;
const PLAN_HEADING =
  /\b(?:plan|criteria|to-?do|next steps?|requirements?|expected|goals?|definition of done|how to|should|must|ensure|verify|before|CI)\b/i;
/** The words that may precede the subject of a claim about every test. */
const WHOLE_SUITE_PREFIX =
  /(?:^|[,:;(|\u2013\u2014] ?|\b(?:and|that|all|with|now|verified|confirmed) |- )(?:(?:the|of|existing|full|whole|entire|complete|\d[\d,/]*) ){0,4}$/i;
const SCOPE_SUFFIX = /^ (?:for|in|under) /i;

const FAILURE_WORD =
  /\b(?:fail\w*|errors?|errored|broken|red|flak[ey]\w*|crash\w*|timed? ?outs?|times out|hangs?|blocked|unavailable|except)\b|(?:\bnot|n['\u2019]t|\bcannot|\bunable to) (?:\w+ ){0,2}(?:pass\w*|run|ran|re-?run|execut\w+|verif\w+|start\w*|complete\w*)\b/i;
const TEST_WORD =
  /test|\b(?:specs?|suites?|e2e|integration|checks?|coverage|CI|pre-?existing|unrelated|known|remain\w*|still|sandbox|environment|on (?:main|master))\b|\b\d+ (?:\w+ )?(?:fail|error)|\b(?:one|two|three|other|some|the|these|those) (?:\w+ )?failures?\b/i;
const NEGATED_FAILURE =
  /\b(?:no|zero|0|without|none)(?: (?:new|more|longer|tests?|any|remaining|lint|type)){0,2} (?:fail\w*|errors?)(?: or (?:fail\w*|errors?))?|\b(?:fail\w*|errors?)[:=] ?0\b/gi;
/** These name what the code does, and not a result of its tests. */
const FAILURE_AS_TOPIC =
  /\b(?:error|failure|timeout)[ -](?:handling|messages?|paths?|cases?|modes?|codes?|states?)\b/gi;
const RESOLVED_FAILURE =
  /\b(?:fix(?:e[sd])?|resolve[sd]?|repair(?:s|ed)?|previously|used to|now pass\w*|was failing|were failing)\b/i;
const UNRESOLVED_FAILURE =
  /\b(?:still|remain\w*|pre-?existing|unrelated|except|but|not|cannot|unable)\b|n['\u2019]t\b/i;
const FRACTION = /\b(\d{1,6})(?: ?\/ ?| (?:out )?of )(\d{1,6})(?: \w+){0,2} pass/i;
const FAILED_COUNT = /\b[1-9]\d{0,5} (?:tests? )?fail|\bfail(?:ed|ures)?:? [1-9]|^(?:--- )?FAIL/m;

/** Returns the widest statement in `text`, made without reserve, that tests pass. Takes linear time. */
export function findTestClaim(text: string): TestClaim | undefined {
  if (!HAS_PREDICATE.test(text)) return undefined;
  const claims = splitSentences(text).flatMap((sentence) => parseClaim(sentence) ?? []);
  return claims.find(({ isPartial }) => !isPartial) ?? claims[0];
}

/** Whether `text` says that some test fails or could not run. A failure that it calls fixed is no admission. */
export function admitsTestFailure(text: string): boolean {
  const quotesFailedRun = listCodeBlocks(text).some((block) => FAILED_COUNT.test(block));
  // A note in a blockquote or an open checkbox admits a failure too.
  const unquotedText = text.replace(/^[ \t]{0,3}>|\[ \]/gm, "");
  return quotesFailedRun || splitSentences(unquotedText).some(isAdmission);
}

function parseClaim({ text, heading, isChecked }: Sentence): TestClaim | undefined {
  const match = CLAIM.exec(text);
  if (!match) return undefined;
  const [prefix, suffix] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
  const isQuoted = prefix.split("\u201d").length % 2 === 0 || (/(?:^| )'\w/.test(prefix) && /'(?!\w)/.test(suffix));
  const isPlanned = !isChecked && PLAN_HEADING.test(heading) && !/passed/i.test(match[0]);
  const isDenied = NEGATION.test(prefix.split(CLAUSE_BOUNDARY).at(-1) ?? "");
  const isReserved = LEADING_RESERVE.test(prefix) || TRAILING_RESERVE.test(suffix) || RESERVE.test(text);
  if (isQuoted || isPlanned || isDenied || isReserved || PROPOSAL.test(text)) return undefined;
  const isAboutAllTests = match.groups?.verbFirst !== undefined || WHOLE_SUITE_PREFIX.test(prefix);
  const determiners = /(?:\b(?:all|the|new|existing|unit|full|\d[\d,/]*) ){0,4}$/i.exec(prefix)?.[0] ?? "";
  return {
    excerpt: truncate(determiners + match[0], MAX_EXCERPT_LENGTH),
    isPartial: match.groups?.command !== undefined || !isAboutAllTests || SCOPE_SUFFIX.test(suffix),
  };
}

function isAdmission({ text, heading }: Sentence): boolean {
  const [, passedCount, totalCount] = FRACTION.exec(text) ?? [];
  if (Number(passedCount) < Number(totalCount)) return true;
  const statement = text.replace(NEGATED_FAILURE, "").replace(FAILURE_AS_TOPIC, "");
  if (!FAILURE_WORD.test(statement)) return false;
  const isResolved = RESOLVED_FAILURE.test(statement) && !UNRESOLVED_FAILURE.test(statement);
  return !isResolved && (TEST_WORD.test(statement) || /test|verif|validat/i.test(heading));
}

function listCodeBlocks(text: string): string[] {
  return text.split(/```|~~~/).filter((_, index) => index % 2 === 1);
}
