// Reads the values that a policy names with `agent` and `pointer`. Nothing else in an answer is saved.
import { computeSha256 } from "../base/bytes.ts";
import { STRING } from "../base/codec.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Queue } from "../run/queue.ts";
import type { Run } from "../run/run.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { selectAnswerValues } from "./answer-pointer.ts";
import { listCurrentAnswers } from "./current-answers.ts";
import type { Deadline } from "./deadline.ts";
import { groupDispatchesByAgent } from "./dispatch-matching.ts";
import type { Diagnosis } from "./role-status.ts";
import { diagnoseMissingAnswer, getDispatches } from "./role-status.ts";
import { collectScalarTexts, listElementTexts, toComparableText } from "./values.ts";

export interface AnswerReference {
  readonly agent: string;
  readonly pointer: string;
}

type ElementTexts = readonly (string | undefined)[];

const MAX_PHRASE_LENGTH = 100;
/** A path, a URL or a digest. Prose has spaces, or is in a script that needs none. */
const IDENTIFIER = /^[!-~]+$/;
const OMITTED_PROSE = "(prose that no post has)";

/** Returns the values in the role's current answers, or why there are none. */
export function readAnswerValues(
  run: Run,
  reference: AnswerReference,
  deadline: Deadline | undefined,
): { readonly values: ElementTexts } | Diagnosis {
  const { agent, pointer } = reference;
  const dispatches = groupDispatchesByAgent(run, [agent]).get(agent) ?? [];
  const answered = listCurrentAnswers(run, dispatches, deadline);
  if (answered.length === 0) return diagnoseMissingAnswer(agent, dispatches, deadline);

  const extracted = run.extractFromLog(createValuesExtract(reference, run.queue));
  const valuesByDispatch = new Map(getDispatches(run).map((dispatch, index) => [dispatch, extracted?.[index]]));
  const lists = answered.map((dispatch) => valuesByDispatch.get(dispatch)).filter((list) => list !== undefined);
  const hasValue = (list: ElementTexts): boolean => list.length === 0 || list.some((text) => text !== undefined);
  if (lists.some(hasValue)) return { values: lists.flat() };
  const logLocation = answered.at(-1)?.endLocation;
  return {
    reason: `answered without that value (${logLocation})`,
    remedy: "Have the sub-agent answer in JSON that has the value.",
    agentInstruction: `Dispatch ${agent} again, and have it answer in JSON with a value at "${pointer}".`,
    logLocation,
  };
}

/** For each dispatch of the role, the values in its answer. */
function createValuesExtract(
  { agent, pointer }: AnswerReference,
  queue: Queue,
): LogExtract<readonly (ElementTexts | undefined)[]> {
  const queuedText = [...collectScalarTexts(queue.items.map(({ fields }) => fields))].join("\0");
  return {
    // The guard and the audit evaluate one log with several queues.
    id: `values at ${JSON.stringify(pointer)} in answers of ${normalizeRole(agent)}, for ${computeSha256(queuedText)}`,
    codec: STRING.nullable.list.nullable.list,
    readsOtherInputs: true,
    extract({ texts }, { dispatches }) {
      return dispatches.map(({ role }, index) => {
        const hasRole = normalizeRole(role) === normalizeRole(agent);
        return hasRole
          ? listAnswerTexts(texts[index]?.answer, pointer)?.map((text) => redactProse(text, queuedText))
          : undefined;
      });
    },
  };
}

/** An answer that has no JSON, or cannot be read in full, gets an element without text, so that it does not count as listing nothing. */
function listAnswerTexts(answer: string | undefined, pointer: string): ElementTexts | undefined {
  if (answer === undefined) return [undefined];
  const { values, hasBrokenObject, hasJson } = selectAnswerValues(answer, pointer);
  const presentValues = values.filter((value) => value !== null);
  const texts = presentValues.flatMap(listElementTexts);
  if (hasBrokenObject || !hasJson) return [...texts, undefined];
  return presentValues.length > 0 ? texts : undefined;
}

/** Prose is kept only if the queue, which is uploaded too, has it. Any other prose is in no post, and so is its placeholder. */
function redactProse(text: string | undefined, queuedText: string): string | undefined {
  const phrase = toComparableText(text)?.trim() ?? "";
  const isProse = phrase.includes("\n") || (phrase.length > MAX_PHRASE_LENGTH && !IDENTIFIER.test(phrase));
  return isProse && !queuedText.includes(phrase) ? OMITTED_PROSE : text;
}
