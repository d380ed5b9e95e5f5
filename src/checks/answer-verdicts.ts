import { defineEnumCodec, NUMBER } from "../base/codec.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { readIfUsable } from "../run/run-errors.ts";
import type { AnswerVerdict } from "../transcript/answers/verdict-model.ts";
import { MAX_ANSWER_LENGTH, parseVerdict } from "../transcript/answers/verdict-parser.ts";
import type { Dispatch, Timeline, TranscriptContent } from "../transcript/model.ts";
import { getDispatches } from "./role-status.ts";

export interface WithVerdict {
  readonly verdict?: AnswerVerdict | undefined;
}

export type AssessedDispatch = Dispatch & WithVerdict;

export interface AssessedTimeline extends Timeline {
  readonly dispatches: readonly AssessedDispatch[];
}

/** The total for one log, so that many answers below `MAX_ANSWER_LENGTH` cannot add up to a long parse. */
const MAX_TOTAL_ANSWER_LENGTH = 2 * 1024 * 1024;

export const VERDICT_CODEC = defineEnumCodec(["approve", "conditional", "block"]);

/** One value for each dispatch, with the same index. */
const VERDICTS: LogExtract<readonly (AnswerVerdict | undefined)[]> = {
  id: "verdicts",
  codec: VERDICT_CODEC.nullable.list,
  extract: (content, { dispatches }) => {
    const unparsedIndexes = findUnparsedAnswers(content);
    return content.texts.map(({ answer }, index) =>
      answer && dispatches[index]?.status === "finished" && !unparsedIndexes.has(index)
        ? parseVerdict(answer)
        : undefined,
    );
  },
};

/** The dispatch indexes of the answers that exceed a length limit. */
export const UNPARSED_ANSWERS: LogExtract<readonly number[]> = {
  id: "answers over the length limit",
  codec: NUMBER.list,
  extract: (content) => [...findUnparsedAnswers(content)],
};

/** The latest answers are parsed first, because they supersede earlier ones. */
export function findUnparsedAnswers({ texts }: TranscriptContent): Set<number> {
  const indexes = new Set<number>();
  let remainingLength = MAX_TOTAL_ANSWER_LENGTH;
  for (let index = texts.length - 1; index >= 0; index -= 1) {
    const length = texts[index]?.answer?.length ?? 0;
    if (length > Math.min(remainingLength, MAX_ANSWER_LENGTH)) indexes.add(index);
    else remainingLength -= length;
  }
  return indexes;
}

/** Returns the verdict of each finished dispatch whose answer has one. */
export function readAnswerVerdicts(run: Run): Map<Dispatch, AnswerVerdict> {
  const dispatches = getDispatches(run);
  const verdicts = dispatches.length > 0 ? run.extractFromLog(VERDICTS) : undefined;
  return new Map(dispatches.flatMap((dispatch, index) => (verdicts?.[index] ? [[dispatch, verdicts[index]]] : [])));
}

/** For display only: inputs that an earlier release saved have no verdicts, and `timeline` is then unchanged. */
export function addVerdicts(run: Run, timeline: Timeline): AssessedTimeline {
  const verdicts = readIfUsable(() => readAnswerVerdicts(run));
  if (!verdicts?.size) return timeline;
  const dispatches = timeline.dispatches.map((dispatch) => ({ ...dispatch, verdict: verdicts.get(dispatch) }));
  return { ...timeline, dispatches };
}
