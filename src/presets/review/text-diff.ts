// Compares a planned text with the agent's copy of it, and tolerates the changes that a model makes when it retypes.
import { normalizeUnicode } from "../../base/unicode.ts";

interface TextDifference {
  /** The position in the planned text. Both count from 1. */
  readonly line: number;
  readonly column: number;
  /** Each excerpt starts shortly before the difference. It is `undefined` if that text has ended. */
  readonly plannedExcerpt: string | undefined;
  readonly queuedExcerpt: string | undefined;
}

/** A non-blank line. */
interface Line {
  readonly text: string;
  readonly number: number;
  readonly followsBlankLine: boolean;
}

const EM_DASH = "—";
/** Models mistype long base64 strings, and a wrong digest only makes the next review a full one. */
const REREVIEW_MARKER_DIGEST = /(pr-reviewer:rereview v=\d+ [^<>\n]{0,200}?\bhunks=)[\w+/=-]*/g;
const CONTEXT_LENGTH = 20;

/** Returns the first difference that is not tolerated. */
export function findFirstDifference(planned: string, queued: string): TextDifference | undefined {
  if (planned === queued) return undefined;
  const plannedLines = splitNormalizedLines(planned);
  const queuedLines = splitNormalizedLines(queued);
  let queuedIndex = 0;
  let followsOmittedComment = false;

  for (const line of plannedLines) {
    const queuedLine = queuedLines[queuedIndex];
    const offset = queuedLine ? findDifferingOffset(line.text, queuedLine.text) : 0;
    if (offset !== undefined && isHtmlCommentLine(line.text)) {
      followsOmittedComment = true;
      continue;
    }
    if (offset !== undefined) return createDifference(line.number, offset, line.text, queuedLine?.text);
    const mustMatchBlankLine = queuedIndex > 0 && !followsOmittedComment;
    if (mustMatchBlankLine && line.followsBlankLine !== queuedLine?.followsBlankLine) {
      return line.followsBlankLine
        ? createDifference(line.number - 1, 0, "", line.text)
        : createDifference(line.number, 0, line.text, "");
    }
    followsOmittedComment = false;
    queuedIndex += 1;
  }
  const extraLine = queuedLines[queuedIndex];
  return extraLine && createDifference((plannedLines.at(-1)?.number ?? 0) + 1, 0, undefined, extraLine.text);
}

/** Two texts in which `findFirstDifference` finds nothing have the same fingerprint, so pairing takes linear time. */
export function computeFingerprint(text: string): string {
  const lines = splitNormalizedLines(text).filter((line) => !isHtmlCommentLine(line.text));
  return lines.map((line) => line.text.replace(/[\u2014-]+/g, "-")).join("\n");
}

function splitNormalizedLines(text: string): Line[] {
  const normalized = normalizeUnicode(text)
    .replace(/[\u2018\u2019\u201a\u201b]/g, "'")
    .replace(/[\u201c\u201d\u201e\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, EM_DASH)
    .replaceAll("…", "...")
    .replace(REREVIEW_MARKER_DIGEST, "$1");
  const lines: Line[] = [];
  normalized.split(/\r\n?|\n/).forEach((untrimmed, index) => {
    const trimmed = untrimmed.trimEnd();
    const followsBlankLine = (lines.at(-1)?.number ?? 0) < index;
    if (trimmed !== "") lines.push({ text: trimmed, number: index + 1, followsBlankLine });
  });
  return lines;
}

function isHtmlCommentLine(line: string): boolean {
  return line.trimStart().startsWith("<!--") && line.indexOf("-->") === line.length - 3;
}

/** A typographic dash matches any sequence of hyphens, but `--force` does not match `-force`. */
function findDifferingOffset(planned: string, queued: string): number | undefined {
  if (planned === queued) return undefined;
  let plannedOffset = 0;
  let queuedOffset = 0;
  while (plannedOffset < planned.length || queuedOffset < queued.length) {
    const plannedDashes = readDashes(planned, plannedOffset);
    const queuedDashes = readDashes(queued, queuedOffset);
    const isMatch =
      plannedDashes && queuedDashes
        ? plannedDashes === queuedDashes || (plannedDashes + queuedDashes).includes(EM_DASH)
        : planned[plannedOffset] === queued[queuedOffset];
    if (!isMatch) return plannedOffset;
    plannedOffset += plannedDashes.length || 1;
    queuedOffset += queuedDashes.length || 1;
  }
  return undefined;
}

function readDashes(text: string, start: number): string {
  let end = start;
  while (text[end] === "-" || text[end] === EM_DASH) end += 1;
  return text.slice(start, end);
}

function createDifference(line: number, offset: number, planned?: string, queued?: string): TextDifference {
  const start = Math.max(0, offset - CONTEXT_LENGTH);
  const getExcerpt = (text?: string): string | undefined =>
    text && `${start > 0 ? "…" : ""}${text.slice(start, offset + 2 * CONTEXT_LENGTH)}`;
  return { line, column: offset + 1, plannedExcerpt: getExcerpt(planned), queuedExcerpt: getExcerpt(queued) };
}
