import { normalizeRole } from "../../transcript/roles.ts";

/** The names of the sub-agents that have a special function in the review protocol. */
export interface RoleNames {
  readonly correctness: string;
  readonly triage: string;
  readonly validator: string;
  readonly reconciler: string;
}

export const DEFAULT_ROLE_NAMES: RoleNames = {
  correctness: "correctness-reviewer",
  triage: "pattern-triage",
  validator: "claim-validator",
  reconciler: "thread-reconciler",
};

// The first key of each list is an extract id.
const FINDER_KEYS = ["findings", "files", "hunts", "out_of_lane_observations"];
const TRIAGE_KEYS = ["reviewFiles"];
const VALIDATOR_KEYS = ["claims", "verifications"];
const RECONCILER_KEYS = ["resolve", "keep"];

/** The order is part of an extract id. */
export function listRoleNames({ correctness, triage, validator, reconciler }: RoleNames): string[] {
  return [correctness, triage, validator, reconciler];
}

/** Returns the top-level keys that identify a JSON object as an answer of `agent`. */
export function getAnswerKeys(agent: string, roleNames: RoleNames): readonly string[] {
  const role = normalizeRole(agent);
  if (role === normalizeRole(roleNames.triage)) return TRIAGE_KEYS;
  if (role === normalizeRole(roleNames.validator)) return VALIDATOR_KEYS;
  return role === normalizeRole(roleNames.reconciler) ? RECONCILER_KEYS : FINDER_KEYS;
}

/** A finder is a reviewer that reports findings: any role but triage, the validator and the reconciler. */
export function isFinder(agent: string, roleNames: RoleNames): boolean {
  return getAnswerKeys(agent, roleNames) === FINDER_KEYS;
}

/** Returns the other name by which a disclosure can refer to a role, by role name. */
export function getDisclosureAliases(roleNames: RoleNames): ReadonlyMap<string, string> {
  return new Map([
    [roleNames.correctness, "correctness"],
    [roleNames.validator, "claim validation"],
    [roleNames.reconciler, "thread reconciliation"],
  ]);
}
