// The dispatcher is a script that dispatches sub-agents for the orchestrator. The engine's log does not show them.
import { Codec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { asNumber, asObject, isObject } from "../../base/json.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { RECONCILIATION_CODEC, REVIEW_FINDING_CODEC } from "../../checks/answer-codec.ts";
import type { CommandPosition } from "../../checks/deadline.ts";
import { findLogErrorBeforeDeadline } from "../../checks/log-evidence.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { parseJsonFile } from "../../run/text-files.ts";
import { parseReconciliation } from "../../transcript/answers/answer-parser.ts";
import { parseFindings } from "../../transcript/answers/review-findings.ts";
import { findScriptCommandIndex } from "../../transcript/command-matching.ts";
import { defineAbsentAsFalseCodec } from "./absent-codec.ts";
import type { DispatcherResult, ReviewEvidence } from "./evidence-types.ts";

export const DISPATCHER_RESULT_FILE = "dispatch-result.json";

const RESULT_CODEC = defineAbsentAsFalseCodec(
  defineObjectCodec<DispatcherResult>({
    file: ["file", STRING],
    claims: ["claims", REVIEW_FINDING_CODEC.list.optional],
    reconciliation: ["reconciliation", RECONCILIATION_CODEC.optional],
    unusableThreadCount: ["unusableThreads", NUMBER],
  }),
);

const POSITION_CODEC = defineObjectCodec<CommandPosition>({
  order: ["order", NUMBER],
  commandIndex: ["command", NUMBER.optional],
});

/** Earlier releases stored only the order. */
const DISPATCHER_CALL_CODEC = new Codec<CommandPosition>(POSITION_CODEC.encode, (stored, path) =>
  typeof stored === "number" ? { order: stored } : POSITION_CODEC.decode(stored, path),
);

export function listDispatcherCalls({ run, config: { dispatcher } }: ReviewEvidence): readonly CommandPosition[] {
  const positions = run.extractFromLog({
    id: `runs of ${dispatcher}`,
    codec: DISPATCHER_CALL_CODEC.list,
    extract: ({ calls }) =>
      calls.flatMap((call) => {
        const commandIndex = findScriptCommandIndex(call, dispatcher);
        return commandIndex === undefined ? [] : { order: call.order, commandIndex };
      }),
  });
  return positions ?? [];
}

export function isDispatchedDirectly(review: ReviewEvidence): boolean {
  const isLogIntact = (): boolean => !findLogErrorBeforeDeadline(review.run, review.deadline);
  return readIfUploaded(() => isLogIntact() && review.dispatcherCalls.length === 0) ?? false;
}

export function readDispatcherResult({ run }: ReviewEvidence): DispatcherResult | undefined {
  const readResult = (file: string): DispatcherResult | undefined =>
    run.extractFromFile(`staging/${file}`, {
      id: "result",
      codec: RESULT_CODEC,
      extract: (text) => parseDispatcherResult(file, text),
    });
  return readIfUploaded(() => readResult(DISPATCHER_RESULT_FILE)) ?? readResult(`out/${DISPATCHER_RESULT_FILE}`);
}

export function getTrustedDispatcherResult(review: ReviewEvidence): DispatcherResult | undefined {
  return review.isDispatchedDirectly ? undefined : readIfUploaded(() => review.dispatcherResult);
}

/** A damaged file gives a result without claims or decisions. */
function parseDispatcherResult(file: string, text: ReadResult<string>): DispatcherResult | undefined {
  if (text.state === "absent") return undefined;
  const { claims, reconciliation, threadSuppressionUnavailable } = asObject(getPresentValue(parseJsonFile(text)));
  return {
    file,
    claims: Array.isArray(claims) ? parseFindings(claims) : undefined,
    reconciliation: isObject(reconciliation) ? parseReconciliation(reconciliation) : undefined,
    unusableThreadCount: asNumber(asObject(threadSuppressionUnavailable).unusableThreads) ?? 0,
  };
}
