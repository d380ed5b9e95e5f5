// Supersession: a later dispatch replaces an earlier one's answer only if it was asked about the same thing.
import { NUMBER } from "../base/codec.ts";
import { removeStepNumbers } from "../base/phrase-matcher.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { findFileReferences, isSameFile, mentionsFile } from "../transcript/answers/file-references.ts";
import type { FileEdit } from "../transcript/edits.ts";
import { listFileEdits } from "../transcript/edits.ts";
import type { Dispatch, DispatchText } from "../transcript/model.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import type { Deadline } from "./deadline.ts";
import { hasAnsweredInTime } from "./deadline.ts";
import { listDispatchIndexes } from "./dispatch-matching.ts";
import { createEditPredicate } from "./edits.ts";
import { getDispatches } from "./role-status.ts";

/** What one dispatch was asked. It holds private text, and is never saved. */
interface Request {
  readonly index: number;
  readonly startOrder: number;
  readonly endOrder: number;
  /** The index of the agent's first turn. */
  readonly firstTurnIndex: number;
  readonly prompt: string;
  readonly files: readonly string[];
  readonly numbers: ReadonlySet<string>;
  /** The order of the first edit after its answer. */
  readonly nextEditOrder: number;
}

/** Bounds the comparison of two prompts that each quote a large diff. */
const MAX_FILE_COUNT = 200;
/** A number that is no part of a word, a path or a file's location. */
const NUMBER_TOKEN = /(?<![\w./]|\w:)\d+(?:\.\d+){0,5}(?!\w|\.\w)/g;

/** Returns those of one agent's `dispatches` that answered before `deadline`, and that no other such one supersedes. */
export function listCurrentAnswers(
  run: Run,
  dispatches: readonly Dispatch[],
  deadline: Deadline | undefined,
): Dispatch[] {
  const answered = dispatches.filter((dispatch) => hasAnsweredInTime(dispatch, deadline));
  const lastStartOrder = answered.reduce((last, { startOrder }) => Math.max(last, startOrder), 0);
  if (answered.every(({ endOrder = END_OF_LOG }) => endOrder > lastStartOrder)) return answered;

  const allDispatches = getDispatches(run);
  const currentIndexes = run.extractFromLog(createCurrentIndexesExtract(listDispatchIndexes(run, answered))) ?? [];
  return currentIndexes.flatMap((index) => allDispatches[index] ?? []);
}

function createCurrentIndexesExtract(indexes: readonly number[]): LogExtract<readonly number[]> {
  return {
    id: `current answers among ${JSON.stringify(indexes)}`,
    codec: NUMBER.list,
    extract(content, { dispatches }) {
      const edits = listFileEdits(content);
      const firstTurnIndexes = listFirstTurnIndexes(dispatches);
      const requests = indexes.flatMap((index): Request[] => {
        const { [index]: dispatch } = dispatches;
        const { [index]: text } = content.texts;
        if (!dispatch || !text) return [];
        const { startOrder, endOrder = END_OF_LOG } = dispatch;
        const nextEditOrder = findNextEditOrder(edits, endOrder, text);
        const firstTurnIndex = firstTurnIndexes[index] ?? index;
        return [{ index, startOrder, endOrder, firstTurnIndex, nextEditOrder, ...parsePrompts(text) }];
      });
      const current = requests.filter((earlier) => !requests.some((later) => isSupersededBy(earlier, later)));
      return current.map(({ index }) => index);
    },
  };
}

function isSupersededBy(earlier: Request, later: Request): boolean {
  if (later.startOrder <= earlier.endOrder) return false;
  const resumesAgent = later.firstTurnIndex === earlier.firstTurnIndex;
  const repeatsPrompt = earlier.prompt !== "" && later.prompt === earlier.prompt;
  if (resumesAgent || repeatsPrompt) return true;

  const isNamedLater = (file: string): boolean => later.files.some((other) => isSameFile(file, other));
  const followsEdit = earlier.nextEditOrder < later.startOrder;
  const isAboutOtherFiles = earlier.files.length > 0 && later.files.length > 0 && !earlier.files.some(isNamedLater);
  if (followsEdit && !isAboutOtherFiles) return true;

  const hasSubjects = earlier.files.length + earlier.numbers.size > 0;
  return hasSubjects && earlier.files.every(isNamedLater) && isSubset(earlier.numbers, later.numbers);
}

function isSubset(subset: ReadonlySet<string>, superset: ReadonlySet<string>): boolean {
  for (const element of subset) if (!superset.has(element)) return false;
  return true;
}

function parsePrompts({ prompts }: DispatchText): Pick<Request, "prompt" | "files" | "numbers"> {
  const text = removeStepNumbers(prompts.join("\n"));
  const files = new Set(findFileReferences(text).map(({ path }) => path));
  return {
    prompt: prompts.join(" ").replace(/\s+/g, " ").trim(),
    files: [...files].slice(0, MAX_FILE_COUNT),
    numbers: new Set(text.match(NUMBER_TOKEN)),
  };
}

/** An edit of documentation counts only if the dispatch names the file, so that writing notes supersedes nothing. */
function findNextEditOrder(edits: readonly FileEdit[], endOrder: number, { prompts, answer }: DispatchText): number {
  const isCodeEdit = createEditPredicate({});
  const isNamed = ({ path = "" }: FileEdit): boolean =>
    [answer ?? "", ...prompts].some((text) => mentionsFile(text, path));
  return (
    edits.find((edit) => edit.call.order > endOrder && (isCodeEdit(edit) || isNamed(edit)))?.call.order ?? END_OF_LOG
  );
}

function listFirstTurnIndexes(dispatches: readonly Dispatch[]): number[] {
  const firstTurnIndexes: number[] = [];
  for (const [index, { previousTurnIndex = -1 }] of dispatches.entries()) {
    firstTurnIndexes.push(firstTurnIndexes[previousTurnIndex] ?? index);
  }
  return firstTurnIndexes;
}
