// Tells the verdicts of earlier review rounds, which a re-review recounts, from the current verdict.
import type { Line } from "./verdict-lines.ts";
import { IMPLICIT_HEADING_LEVEL } from "./verdict-lines.ts";
import type { Statement } from "./verdict-model.ts";

/** The round of a section such as "Previous review", which precedes every numbered round. */
const UNNUMBERED_EARLIER_ROUND = 0;
const ORDINALS = ["first", "second", "third"];
/** "Pass 2" and "Phase 2" are not rounds: they can review another aspect of the same code. */
const ROUND = /\b(?:(?:review )?(?:round|iteration)[ #-]{1,2}(\d{1,3})|(first|second|third)[ -](?:round|iteration))\b/;
const ROUND_HEADING_REST = /^(?:\W|re-?review|review|verdict|previous|current)*$/;
const HISTORY_HEADING = /^(?:(?:previous|prior|earlier) (?:review|round)s?|(?:review |verdict )?history):?$/;
/** A label, without its round, that judges the whole change and not one aspect of it. */
const OVERALL_LABEL =
  /^\W*(?:(?:my|new|current|final|overall|updated|revised|re-?review|review)\W+)*(?:verdict|assessment|decision|recommendation|conclusion|ready to merge)(?: (?:for|on|is))?\W*$/;

/** A heading that has only these words is about the whole change. */
const OVERALL_HEADING =
  /^(?:[^a-z]|\b(?:this|current|new|now|final|overall|re|review|round|iteration|first|second|third|status|update|findings|fixes|summary|verdict|assessment|decision|recommendation|conclusion)\b)*$/;
const VERDICT_WORD = /verdict|ready to merge|approve|lgtm/;

interface Section {
  /** The round that an enclosing heading names. */
  readonly round: number | undefined;
  /** Its heading names one aspect of the change, such as "Tests". */
  readonly isAspect: boolean;
}

export function parseRound(label: string): number | undefined {
  const [, digits, ordinal] = ROUND.exec(label) ?? [];
  if (ordinal) return ORDINALS.indexOf(ordinal) + 1;
  return digits ? Number(digits) : undefined;
}

export function isOverallLabel(label: string): boolean {
  return OVERALL_LABEL.test(label.replace(ROUND, ""));
}

/** Returns the section of each of `lines`. */
export function listSections(lines: readonly Line[]): Section[] {
  let section: Section = { round: undefined, isAspect: false };
  let roundHeadingLevel = 0;
  return lines.map(({ text, headingLevel }, index) => {
    if (headingLevel === undefined) return section;
    const ownRound = HISTORY_HEADING.test(text) ? UNNUMBERED_EARLIER_ROUND : parseHeadingRound(text);
    const inheritedRound = headingLevel > roundHeadingLevel ? section.round : undefined;
    if (ownRound !== undefined) roundHeadingLevel = headingLevel;
    // A bold line can be the verdict itself, and the first line is the title.
    const keepsSubject = headingLevel === IMPLICIT_HEADING_LEVEL && VERDICT_WORD.test(text);
    const isAspect = keepsSubject ? section.isAspect : index > 0 && !OVERALL_HEADING.test(text);
    section = { round: ownRound ?? inheritedRound, isAspect };
    return section;
  });
}

/** A heading such as "Round 1 fixes" only mentions a round, and its section belongs to a later one. */
function parseHeadingRound(text: string): number | undefined {
  return ROUND.test(text) && ROUND_HEADING_REST.test(text.replace(ROUND, "")) ? parseRound(text) : undefined;
}

/**
 * Omits each statement of a round that an overall verdict supersedes: one of a higher round, or a later one of no round.
 * A heading that has a number can be the current review's title, so only a higher round supersedes its section.
 */
export function omitEarlierRounds(statements: readonly Statement[]): readonly Statement[] {
  let highestRound = UNNUMBERED_EARLIER_ROUND;
  let lastUnnumberedIndex = -1;
  statements.forEach(({ verdict, isOverall, labelRound, sectionRound }, index) => {
    const round = labelRound ?? sectionRound;
    if (!isOverall || verdict === undefined) return;
    if (round === undefined) lastUnnumberedIndex = index;
    else highestRound = Math.max(highestRound, round);
  });
  return statements.filter(({ labelRound, sectionRound }, index) => {
    const round = labelRound ?? sectionRound;
    if (round === undefined) return true;
    const mayBeHistory = labelRound !== undefined || round === UNNUMBERED_EARLIER_ROUND;
    return round >= highestRound && !(mayBeHistory && index < lastUnnumberedIndex);
  });
}
