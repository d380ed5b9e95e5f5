import { BOOLEAN, Codec, defineObjectCodec, FLAG, NUMBER, STRING } from "../base/codec.ts";
import { asObject } from "../base/json.ts";
import type {
  Answer,
  CodeLocation,
  ParsedAnswer,
  Reconciliation,
  ReviewFinding,
  UnusableAnswer,
  Verification,
} from "../transcript/answers/model.ts";

const LOCATION_KEYS = { path: ["path", STRING], line: ["line", NUMBER.optional] } as const;

const RECONCILIATION_KEYS = {
  threadIdsToResolve: ["resolve", STRING.list],
  coveredLocations: ["skipLines", defineObjectCodec<CodeLocation>(LOCATION_KEYS).list],
} as const;

export const RECONCILIATION_CODEC = defineObjectCodec<Reconciliation>(RECONCILIATION_KEYS);

/** It encodes with an object literal, because the generic encoder takes 5% of a large run's time on findings. */
export const REVIEW_FINDING_CODEC = new Codec<ReviewFinding>(
  ({ path, line, id, isBlocking, isDisputedBlocker }) => ({
    path,
    line,
    id,
    blocks: isBlocking || undefined,
    disputed: isDisputedBlocker || undefined,
  }),
  defineObjectCodec<ReviewFinding>({
    ...LOCATION_KEYS,
    id: ["id", STRING.optional],
    isBlocking: ["blocks", FLAG],
    isDisputedBlocker: ["disputed", BOOLEAN.optional],
  }).decode,
);

const VERIFICATION_CODEC = defineObjectCodec<Verification>({
  id: ["id", STRING],
  isRefuted: ["isRefuted", FLAG],
  isConfirmed: ["isPlain", BOOLEAN],
  line: ["line", NUMBER.optional],
  isBlocking: ["blocks", BOOLEAN.optional],
});

const ANSWER_CODEC = defineObjectCodec<Answer>({
  hasRoleKeys: ["hasRoleKeys", BOOLEAN],
  findings: ["findings", REVIEW_FINDING_CODEC.list],
  verifications: ["verifications", VERIFICATION_CODEC.list],
  waivesReview: ["waives", BOOLEAN],
  hasFailureStatement: ["statesFailure", BOOLEAN.optional],
  ...RECONCILIATION_KEYS,
});

const UNUSABLE_ANSWER_CODEC = defineObjectCodec<Omit<UnusableAnswer, "kind">>({
  reason: ["unusable", STRING],
  findings: ["findings", REVIEW_FINDING_CODEC.list.optional],
});

/** Stores an answer as an object, and an unusable one without findings as its reason. */
export const PARSED_ANSWER_CODEC = new Codec<ParsedAnswer>(
  (parsed) => {
    if (parsed.kind === "usable") return ANSWER_CODEC.encode(parsed.answer);
    return parsed.findings?.length ? UNUSABLE_ANSWER_CODEC.encode(parsed) : parsed.reason;
  },
  (stored, path) => {
    if (typeof stored === "string") return { kind: "unusable", reason: stored };
    return Object.hasOwn(asObject(stored), "unusable")
      ? { kind: "unusable", ...UNUSABLE_ANSWER_CODEC.decode(stored, path) }
      : { kind: "usable", answer: ANSWER_CODEC.decode(stored, path) };
  },
);
