import { BOOLEAN, defineObjectCodec, STRING } from "../../base/codec.ts";
import { findLatest } from "../../base/collections.ts";
import { asList, asObject, asScalarText, asText, asTime } from "../../base/json.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import type { InputName } from "../../run/source.ts";

export const PRIOR_REVIEWS_FILE = "prior-reviews.json";
export const PULL_REQUEST_FILE = "pr-context.json";

/** The verdict of the review before this one. */
interface LastVerdict {
  readonly requestsChanges: boolean;
  /** The input that records it, as a noun phrase. */
  readonly origin: string;
}

interface PriorReview {
  /** `undefined` if its body has no re-review marker with a verdict. */
  readonly markerRequestsChanges: boolean | undefined;
  readonly startsWithChangesRequested: boolean;
}

interface PullRequest {
  readonly number: string | undefined;
  readonly headSha: string | undefined;
}

interface CacheRecord {
  /** `undefined` if it has no verdict. */
  readonly requestsChanges: boolean | undefined;
  readonly commitSha: string | undefined;
}

const REREVIEW_MARKER = /(?:<!--|<sub>)\s*pr-reviewer:rereview\b[^<>]*/g;

const NEWEST_PRIOR_REVIEW = defineJsonExtract(
  "newest review",
  defineObjectCodec<PriorReview>({
    markerRequestsChanges: ["markerRequestsChanges", BOOLEAN.optional],
    startsWithChangesRequested: ["startsWithChangesRequested", BOOLEAN],
  }),
  parseNewestReview,
);

const PULL_REQUEST = defineJsonExtract(
  "pull request",
  defineObjectCodec<PullRequest>({ number: ["number", STRING.optional], headSha: ["headSha", STRING.optional] }),
  (json) => {
    const { number, headSha } = asObject(json);
    return { number: /^\d{1,15}$/.exec(asScalarText(number)?.trim() ?? "")?.[0], headSha: asScalarText(headSha) };
  },
);

const CACHE_RECORD = defineJsonExtract(
  "cached verdict",
  defineObjectCodec<CacheRecord>({
    requestsChanges: ["requestsChanges", BOOLEAN.optional],
    commitSha: ["commitSha", STRING.optional],
  }),
  (json) => {
    const { verdict, commitSha } = asObject(json);
    return { requestsChanges: isRequestForChanges(asText(verdict)?.trim()), commitSha: asScalarText(commitSha) };
  },
);

export function findLastVerdict(run: Run): LastVerdict | undefined {
  const priorReview = getPresentValue(readNewestPriorReview(run));
  if (priorReview?.markerRequestsChanges !== undefined) {
    return { requestsChanges: priorReview.markerRequestsChanges, origin: "the marker in the newest prior review" };
  }
  const cachedVerdict = findCachedVerdict(run);
  if (cachedVerdict || !priorReview?.startsWithChangesRequested) return cachedVerdict;
  return { requestsChanges: true, origin: "the newest prior review" };
}

/** Returns each input that can record the last verdict, with its read result. */
export function readLastVerdictInputs(run: Run): [InputName, ReadResult<unknown>][] {
  const inputs: [InputName, ReadResult<unknown>][] = [
    [`staging/${PRIOR_REVIEWS_FILE}`, readNewestPriorReview(run)],
    [`staging/${PULL_REQUEST_FILE}`, readPullRequest(run)],
  ];
  const recordName = getCacheRecordName(run);
  return recordName ? [...inputs, [recordName, run.extractFromFile(recordName, CACHE_RECORD)]] : inputs;
}

export function getCacheRecordName(run: Run): InputName | undefined {
  const number = getPresentValue(readPullRequest(run))?.number;
  return number === undefined ? undefined : `root/cache-memory/pr-${number}.json`;
}

function findCachedVerdict(run: Run): LastVerdict | undefined {
  const recordName = getCacheRecordName(run);
  const record = recordName && getPresentValue(run.extractFromFile(recordName, CACHE_RECORD));
  if (record?.requestsChanges === undefined) return undefined;
  // A run overwrites the record with its own verdict before the gate reads it.
  const headSha = getPresentValue(readPullRequest(run))?.headSha;
  const isFromThisRun = Boolean(headSha) && record.commitSha === headSha;
  return isFromThisRun ? undefined : { requestsChanges: record.requestsChanges, origin: "the cache record" };
}

function readNewestPriorReview(run: Run): ReadResult<PriorReview> {
  return run.extractFromFile(`staging/${PRIOR_REVIEWS_FILE}`, NEWEST_PRIOR_REVIEW);
}

function readPullRequest(run: Run): ReadResult<PullRequest> {
  return run.extractFromFile(`staging/${PULL_REQUEST_FILE}`, PULL_REQUEST);
}

function parseNewestReview(json: unknown): PriorReview {
  const reviews = asList(json)
    .map(asObject)
    .flatMap(({ body, submittedAt }) => (typeof body === "string" ? [{ body, time: asTime(submittedAt) }] : []));
  const body = findLatest(reviews, ({ time }) => time)?.body ?? "";
  const lastMarker = body.match(REREVIEW_MARKER)?.at(-1) ?? "";
  return {
    markerRequestsChanges: isRequestForChanges(/\sverdict=(\w+)/.exec(lastMarker)?.[1]),
    startsWithChangesRequested: /^[\s*_#]*changes requested/i.test(body),
  };
}

/** Returns `undefined` if `verdict` is missing or empty. */
function isRequestForChanges(verdict: string | undefined): boolean | undefined {
  return verdict ? verdict.toUpperCase() === "REQUEST_CHANGES" : undefined;
}
