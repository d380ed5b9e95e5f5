import { deduplicate, getOrCreate } from "../../base/collections.ts";
import { createPhraseMatcher } from "../../base/phrase-matcher.ts";
import type { ParseOptions } from "../../transcript/answers/answer-parser.ts";
import type { ParsedAnswer } from "../../transcript/answers/model.ts";
import { getUsableAnswer } from "../../transcript/answers/model.ts";
import { isBuiltInAgent } from "../../transcript/built-in-agents.ts";
import type { Dispatch } from "../../transcript/model.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { ReviewEvidence } from "./evidence-types.ts";
import { getAnswerKeys, listRoleNames } from "./role-names.ts";
import { listPlannedAgentsIfReadable } from "./roster.ts";

/** A dispatch, with the private text from which its role can be inferred. */
export interface DispatchDetails {
  readonly dispatch: Dispatch;
  readonly description: string;
  readonly prompts: readonly string[];
  /** The normalized roles whose files in `out/` it wrote. */
  readonly writtenOutputRoles: readonly string[];
  /** Returns `undefined` if it did not finish, or if the log does not contain its answer. */
  parseAnswerWithKeys(roleKeys: readonly string[], options: ParseOptions): ParsedAnswer | undefined;
}

/**
 * Assigns at most one role to each dispatch of a built-in agent: one that it mentions, or else one whose main key its
 * answer has. Returns the normalized roles by dispatch index.
 */
export function inferDispatchRoles(review: ReviewEvidence, details: readonly DispatchDetails[]): Map<number, string> {
  const inferredRoles = new Map<number, string>();
  const dispatches = details.map(({ dispatch }) => dispatch);
  if (!dispatches.some(isBuiltInAgent)) return inferredRoles;

  const { roleNames } = review.config;
  const knownRoles = listKnownRoles(review);
  const findRolesInText = createPhraseMatcher(knownRoles);
  const filledRoles = new Set(
    dispatches.filter(({ status }) => status === "finished").map(({ role }) => normalizeRole(role)),
  );
  const listMentionedRoles = ({ writtenOutputRoles, description, prompts }: DispatchDetails): string[] => [
    ...writtenOutputRoles,
    ...findRolesInText(description),
    ...findRolesInText(prompts.join("\n")),
  ];

  // Mentions are assigned first, so that a dispatch that only has a role's keys gets a role that is still unfilled.
  for (const criterion of ["mention", "keys"] as const) {
    for (const [index, detail] of details.entries()) {
      const { role: loggedRole, status, previousTurnIndex } = detail.dispatch;
      const hasRole = inferredRoles.has(index) || knownRoles.includes(normalizeRole(loggedRole));
      if (hasRole || !isBuiltInAgent(detail.dispatch)) continue;
      const hasKeysOfRole = createKeyPredicate(detail, (role) => getAnswerKeys(role, roleNames));
      const hasMainKeyOfRole = createKeyPredicate(detail, (role) => getAnswerKeys(role, roleNames).slice(0, 1));
      const hasKeysOfAnyRole = knownRoles.some(hasKeysOfRole);
      const candidates =
        criterion === "mention"
          ? listMentionedRoles(detail).filter((role) => !hasKeysOfAnyRole || hasKeysOfRole(role))
          : knownRoles.filter(hasMainKeyOfRole);
      const previousTurnRole = previousTurnIndex === undefined ? undefined : inferredRoles.get(previousTurnIndex);
      const role = previousTurnRole ?? candidates.find((candidate) => !filledRoles.has(candidate)) ?? candidates[0];
      if (!role) continue;
      inferredRoles.set(index, role);
      if (hasKeysOfAnyRole && status === "finished") filledRoles.add(role);
    }
  }
  return inferredRoles;
}

/** Returns the normalized roles in the order in which they are filled. */
function listKnownRoles(review: ReviewEvidence): string[] {
  const { roleNames } = review.config;
  const plannedAgents = listPlannedAgentsIfReadable(review);
  const agents = [roleNames.correctness, ...plannedAgents, ...listRoleNames(roleNames), ...review.stagedAgents];
  return deduplicate(agents.map(normalizeRole));
}

/** Returns a test of whether the dispatch's answer has a role's keys. It parses once for each list of keys. */
function createKeyPredicate(
  detail: DispatchDetails,
  getKeys: (role: string) => readonly string[],
): (role: string) => boolean {
  const results = new Map<string, boolean>();
  return (role) => {
    const roleKeys = getKeys(role);
    const hasKeys = (): boolean =>
      getUsableAnswer(detail.parseAnswerWithKeys(roleKeys, { ignoresProse: true }))?.hasRoleKeys === true;
    return getOrCreate(results, roleKeys.join(), hasKeys);
  };
}
