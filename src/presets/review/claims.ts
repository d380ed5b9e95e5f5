import { BOOLEAN } from "../../base/codec.ts";
import { groupBy } from "../../base/collections.ts";
import { asObject } from "../../base/json.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { REVIEW_FINDING_CODEC } from "../../checks/answer-codec.ts";
import type { FileExtract } from "../../run/extract.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { parseJsonFile } from "../../run/text-files.ts";
import type { CodeLocation, ReviewFinding, Verification } from "../../transcript/answers/model.ts";
import { getUsableAnswer, listAnswerFindings } from "../../transcript/answers/model.ts";
import { parseFindings } from "../../transcript/answers/review-findings.ts";
import { defineAbsentAsFalseCodec } from "./absent-codec.ts";
import { createFileMatcher, formatCodeLocation } from "./code-locations.ts";
import { checkDisputes } from "./disputes.ts";
import type { ReviewEvidence } from "./evidence-types.ts";
import { getLoggedAnswers } from "./logged-answers.ts";
import { getOutputAnswer, getStagedOutput } from "./outputs.ts";
import { dropPreExistingFindings } from "./pre-existing.ts";
import { isFinder } from "./role-names.ts";

export const NEW_SCOPE_FILE = "new-scope.json";
const CLAIMS_FILE = "claims.json";
/** In a file with more findings than this, a claim is not matched by line, which would take quadratic time. */
const MAX_FINDINGS_FOR_LINE_MATCH = 100;

/** A review finding, with the role that reported it and the file or log record that has it. */
export interface FindingWithRole extends ReviewFinding {
  readonly role: string;
  readonly file: string | undefined;
  readonly logLocation: string | undefined;
}

/** The review findings that were neither refuted nor excluded. */
export interface ActiveClaims {
  readonly claims: readonly FindingWithRole[];
  /** Findings that may have been excluded in a way that the run does not record. */
  readonly uncertainFindings: readonly FindingWithRole[];
  /** Blockers that only an entry of out/pre-existing.json excludes. */
  readonly unverifiedPreExisting: readonly FindingWithRole[];
  /** Blockers that only an `author_dispute` makes non-blocking. */
  readonly unverifiedDisputes: readonly FindingWithRole[];
  /** Whether a comment comes from an active claim. `undefined` if no evidence source has every finding. */
  readonly matchesActiveClaim: ((comment: CodeLocation) => boolean) | undefined;
  /** Completes "A comment on LOCATION is queued, but ...". */
  readonly noClaimReason: string;
}

type FindingsByPath = ReadonlyMap<string, readonly FindingWithRole[]>;

const CLAIM_LIST: FileExtract<readonly ReviewFinding[] | undefined> = {
  id: "places",
  codec: defineAbsentAsFalseCodec(REVIEW_FINDING_CODEC.list),
  extract(file) {
    const json = getPresentValue(parseJsonFile(file));
    const list = Array.isArray(json) ? json : asObject(json).claims;
    return Array.isArray(list) ? parseFindings(list) : undefined;
  },
};

const HAS_PRIOR_REVIEW = defineJsonExtract("has prior review", BOOLEAN, (json) => asObject(json).priorReview === true);

/** Whether the dispatcher's result or the log has every review finding. */
export function hasCompleteFindings(review: ReviewEvidence): boolean {
  return review.trustedDispatcherResult?.claims !== undefined || review.isEveryFinderLogged;
}

export function isEveryFinderLogged(review: ReviewEvidence): boolean {
  if (!review.isDispatchedDirectly) return false;
  const isFinderRole = (role: string): boolean => isFinder(role, review.config.roleNames);
  const hasLoggedAnswer = (role: string): boolean =>
    getLoggedAnswers(review, role).some(
      ({ parsed, wroteOutputFile }) => getUsableAnswer(parsed)?.hasRoleKeys || wroteOutputFile,
    );
  const isOnlyStaged = (role: string): boolean =>
    !hasLoggedAnswer(role) && getOutputAnswer(getStagedOutput(review, role))?.hasRoleKeys === true;
  const isAnyFinderLogged = [...review.loggedAnswers.keys()].filter(isFinderRole).some(hasLoggedAnswer);
  return isAnyFinderLogged && !review.stagedAgents.filter(isFinderRole).some(isOnlyStaged);
}

export function collectActiveClaims(review: ReviewEvidence): ActiveClaims {
  const findings = collectLoggedFindings(review).concat(collectStagedFindings(review));
  const findingsByPath = groupBy(findings, ({ path }) => path);
  const result = review.trustedDispatcherResult;
  if (!result?.claims) return deriveActiveClaims(review, findings, findingsByPath);

  const claimLocations = new Set(result.claims.map(formatCodeLocation));
  return {
    claims: result.claims.map((claim) => addClaimRole(claim, result.file, findingsByPath)),
    uncertainFindings: [],
    unverifiedPreExisting: [],
    unverifiedDisputes: [],
    matchesActiveClaim: (comment) => claimLocations.has(formatCodeLocation(comment)),
    noClaimReason: `${result.file} has no claim at that location`,
  };
}

/** For a run without the dispatcher's claims: the orchestrator's verified claims, and the findings that it left out. */
function deriveActiveClaims(
  review: ReviewEvidence,
  findings: readonly FindingWithRole[],
  findingsByPath: FindingsByPath,
): ActiveClaims {
  const { run } = review;
  const listedClaims = readClaimList(run, CLAIMS_FILE) ?? readClaimList(run, `out/${CLAIMS_FILE}`);
  const verificationsById = new Map(review.verifications.map((verification) => [verification.id, verification]));
  const verifiedClaims = (listedClaims ?? []).flatMap((claim) =>
    applyVerification(claim, verificationsById.get(claim.id ?? "")),
  );
  const disputes = checkDisputes(
    run,
    verifiedClaims.filter(({ isDisputedBlocker }) => isDisputedBlocker),
  );
  const undisputedClaims = new Set(disputes.contradicted);
  const claims = verifiedClaims.map((claim) => (undisputedClaims.has(claim) ? { ...claim, isBlocking: true } : claim));

  const hasClaim = createFileMatcher(listedClaims);
  const blockingClaims = listedClaims?.filter(({ isBlocking, isDisputedBlocker }) => isBlocking || isDisputedBlocker);
  const hasBlockingClaim = createFileMatcher(blockingClaims);
  // Only a claim that was blocking before validation accounts for a blocker.
  const isClaimed = ({ path, isBlocking }: ReviewFinding): boolean =>
    isBlocking ? hasBlockingClaim(path) : hasClaim(path);
  const findingsWithoutClaim = findings.filter((finding) => !isClaimed(finding));
  const entries = readClaimList(run, "out/pre-existing.json") ?? [];
  const preExisting = dropPreExistingFindings(run, findingsWithoutClaim, { entries, findings });
  const unclaimedFindings = preExisting.remaining;
  const hasUnmatchedRejection =
    !listedClaims && [...verificationsById.values()].some(({ isConfirmed }) => !isConfirmed);
  const mayBeExcluded = hasUnmatchedRejection || (unclaimedFindings.length > 0 && mayBeRereview(run));

  // The orchestrator writes the claims, so a claim is a source only if a sub-agent reported or verified it.
  const supportedClaims = claims.filter(({ path, id = "" }) => findingsByPath.has(path) || verificationsById.has(id));
  const supportedPaths = new Set(supportedClaims.map(({ path }) => path));
  const unclaimedPaths = new Set(findingsWithoutClaim.map(({ path }) => path));
  const matchesActiveClaim = ({ path }: CodeLocation): boolean => supportedPaths.has(path) || unclaimedPaths.has(path);

  const claimsWithRoles = claims.map((claim) => addClaimRole(claim, CLAIMS_FILE, findingsByPath));
  return {
    claims: mayBeExcluded ? claimsWithRoles : claimsWithRoles.concat(unclaimedFindings),
    uncertainFindings: mayBeExcluded ? unclaimedFindings : [],
    unverifiedPreExisting: preExisting.unverified,
    unverifiedDisputes: disputes.unverified.map((claim) =>
      addClaimRole({ ...claim, isBlocking: true }, CLAIMS_FILE, findingsByPath),
    ),
    matchesActiveClaim: review.isEveryFinderLogged ? matchesActiveClaim : undefined,
    noClaimReason: "the answers in the engine's log leave no active claim in that file",
  };
}

/** Returns the corrected claim, or no claim if it is refuted. */
function applyVerification(claim: ReviewFinding, verification: Verification | undefined): ReviewFinding[] {
  if (!verification) return [claim];
  const { isRefuted, line = claim.line, isBlocking = claim.isBlocking } = verification;
  // If the validator decided whether the claim blocks, the dispute has no effect.
  const isDisputedBlocker = claim.isDisputedBlocker && verification.isBlocking === undefined;
  return isRefuted ? [] : [{ id: claim.id, path: claim.path, line, isBlocking, isDisputedBlocker }];
}

/** Gives `claim` the role that reported a finding on its line, or else in its file. */
function addClaimRole(claim: ReviewFinding, file: string, findingsByPath: FindingsByPath): FindingWithRole {
  const candidates = findingsByPath.get(claim.path) ?? [];
  const canMatchLine = candidates.length <= MAX_FINDINGS_FOR_LINE_MATCH;
  const finding = (canMatchLine && candidates.find(({ line }) => line === claim.line)) || candidates[0];
  return addFindingRole(claim, finding?.role ?? "a sub-agent", file, finding?.logLocation);
}

/** It copies each property, because a spread would take a fifth of a large run's time. */
function addFindingRole(
  { id, path, line, isBlocking }: ReviewFinding,
  role: string,
  file: string | undefined,
  logLocation?: string,
): FindingWithRole {
  return { id, path, line, isBlocking, role, file, logLocation };
}

/** Every answer of a role counts, so that dispatching it again removes no finding. */
function collectLoggedFindings(review: ReviewEvidence): FindingWithRole[] {
  return Array.from(review.loggedAnswers).flatMap(([role, answers]) =>
    answers.flatMap(({ parsed, dispatch }) => {
      const findings = listAnswerFindings(parsed);
      return findings.map((finding) => addFindingRole(finding, role, undefined, dispatch.endLocation));
    }),
  );
}

/** A staged file counts only if the log does not contain all of its role's answers. */
function collectStagedFindings(review: ReviewEvidence): FindingWithRole[] {
  return review.stagedAgents.flatMap((role) => {
    const answers = getLoggedAnswers(review, role).filter(({ dispatch }) => dispatch.status === "finished");
    const hasUsableAnswer = answers.some(({ parsed }) => parsed?.kind === "usable");
    const hasEveryAnswerText = answers.every(({ parsed, wroteOutputFile }) => parsed && !wroteOutputFile);
    if (hasUsableAnswer && hasEveryAnswerText) return [];
    const output = getStagedOutput(review, role);
    return getOutputAnswer(output)?.findings.map((finding) => addFindingRole(finding, role, output.file)) ?? [];
  });
}

function readClaimList(run: Run, file: string): readonly ReviewFinding[] | undefined {
  return readIfUploaded(() => run.extractFromFile(`staging/${file}`, CLAIM_LIST));
}

/** A re-review excludes findings outside the new changes. A replay without new-scope.json may be of a re-review. */
function mayBeRereview(run: Run): boolean {
  const hasPriorReview = readIfUploaded(() => run.extractFromFile(`staging/${NEW_SCOPE_FILE}`, HAS_PRIOR_REVIEW));
  return hasPriorReview === undefined || getPresentValue(hasPriorReview) === true;
}
