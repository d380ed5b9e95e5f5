import { deduplicate, groupBy } from "../base/collections.ts";
import { asNumber, asText } from "../base/json.ts";
import { formatList, pluralize, quote, truncate } from "../base/message-format.ts";
import { describeReadFailure } from "../base/read-result.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import type { Item } from "../run/queue.ts";
import { INLINE_COMMENT } from "../run/queue.ts";
import type { Hunk } from "./diff-hunks.ts";
import { createHunksExtract } from "./diff-hunks.ts";
import { defineRule, skipRule } from "./rule.ts";
import { toStagedInputName } from "./staged-values.ts";

export const inDiff = defineRule({
  id: "in-diff",
  summary: "Each inline comment is on a line of a staged unified diff.",
  codes: {
    "in-diff": {
      when: "an inline comment's lines are not in one hunk of that diff, on the comment's side, or the diff is missing",
      remedy: "Have the agent comment on lines of the diff, numbered as in the file. GitHub rejects the others.",
    },
  },
  createOptionsSchema: (z) => z.stagedValue().file,
  listItemTypes: () => [INLINE_COMMENT],
  listSealedInputs: (_, file) => [toStagedInputName(file)],

  evaluate({ run }, file) {
    const comments = run.queue.inlineComments;
    if (comments.length === 0) return skipRule("no inline comment is queued");
    const diff = run.extractFromFile(toStagedInputName(file), createHunksExtract(deduplicate(comments.map(getPath))));
    if (diff.state !== "present") {
      const reason = `${file} ${describeReadFailure(diff)}`;
      const remedy = "Stage the diff before the agent starts.";
      return {
        reason,
        violations: [{ subject: file, detail: `An inline comment is queued, but ${reason}.`, file, remedy }],
      };
    }

    const diffsByPath = groupBy(diff.value, ({ path }) => path);
    const violations = comments.flatMap((comment) => {
      const path = getPath(comment);
      const hunks = diffsByPath.get(path)?.flatMap((fileDiff) => fileDiff.hunks);
      const problem = hunks ? checkLines(comment, hunks) : "does not have that file";
      if (!problem) return [];
      const subject = `${truncate(path)}:${quote(comment.fields.line)}`;
      const detail = `An inline comment is at ${subject}, but ${file} ${problem}.`;
      const agentInstruction = `${detail} Comment on a line of the diff, or put the finding in the review's body.`;
      return { subject, detail, file, itemIndex: comment.index, agentInstruction };
    });
    const reason = `${comments.length - violations.length} of ${pluralize(comments.length, "comment")} in the diff`;
    return { reason, violations };
  },
});

function getPath({ fields }: Item): string {
  return normalizeUnicode(asText(fields.path) ?? "");
}

/** Returns a verb phrase about the diff, unless one of `hunks` has both ends of the comment. */
function checkLines({ fields }: Item, hunks: readonly Hunk[]): string | undefined {
  const { line, side, start_line: startLine, start_side: startSide } = fields;
  if (fields.subject_type === "file" && line === undefined) return undefined;
  const isReversed =
    isOldSide(startSide ?? side) === isOldSide(side) && Number(asNumber(startLine)) > Number(asNumber(line));
  if (isReversed) return `has no range that starts at ${quote(startLine)} and ends there`;
  const hasLine = (hunk: Hunk, lineValue: unknown, sideValue: unknown): boolean => {
    const [first, last] = getLineRange(hunk, sideValue);
    const number = asNumber(lineValue) ?? Number.NaN;
    return Number.isInteger(number) && first <= number && number <= last;
  };
  const hasBothEnds = (hunk: Hunk): boolean =>
    hasLine(hunk, line, side) && hasLine(hunk, startLine ?? line, startSide ?? side);
  if (hunks.some(hasBothEnds)) return undefined;
  const ranges = hunks.map((hunk) => getLineRange(hunk, side)).filter(([first, last]) => first <= last);
  const rangeList = formatList(ranges.map((range) => range.join("-")));
  return `has ${rangeList ? `only the lines ${rangeList}` : "no line"} on that side of the file`;
}

function isOldSide(side: unknown): boolean {
  return asText(side)?.toUpperCase() === "LEFT";
}

function getLineRange(hunk: Hunk, side: unknown): [first: number, last: number] {
  const [start, count] = isOldSide(side) ? [hunk.oldStart, hunk.oldLines] : [hunk.newStart, hunk.newLines];
  return [start, start + count - 1];
}
