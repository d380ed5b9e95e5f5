import type { Item } from "../run/queue.ts";
import { COMMENT, getItemBody, INLINE_COMMENT, SUBMISSION, selectItems } from "../run/queue.ts";
import { findDisclosedNames, normalizeName } from "../transcript/answers/disclosure-parser.ts";
import type { LaterAction, RoleStatus, RuleContext, RuleScope } from "./rule.ts";

/** Returns those of `agents` that a review or a comment discloses as not assessed, if the rule has `unless-disclosed`. */
export function findDisclosedAgents(context: RuleContext, agents: readonly string[]): Set<string> {
  if (!context.scope.unlessDisclosed) return new Set();
  return searchItems(context, agents, selectItems(context.run.queue, SUBMISSION, INLINE_COMMENT, COMMENT));
}

/** Returns those of `agents` that the review's body discloses as not assessed. */
export function findAgentsDisclosedInReview(context: RuleContext, agents: readonly string[]): Set<string> {
  return searchItems(context, agents, context.run.queue.submissions);
}

/** Returns the later posts that can still carry a disclosure, if the rule has `unless-disclosed`. */
export function getDisclosureAction({ unlessDisclosed }: RuleScope): LaterAction | undefined {
  return unlessDisclosed ? { kind: "post", types: [SUBMISSION, COMMENT] } : undefined;
}

/** Sets `isDisclosed` for each of `disclosedAgents` that did not finish. */
export function markDisclosedRoles(
  statuses: readonly RoleStatus[],
  disclosedAgents: ReadonlySet<string>,
): RoleStatus[] {
  return statuses.map((status) =>
    status.status !== "finished" && disclosedAgents.has(status.role) ? { ...status, isDisclosed: true } : status,
  );
}

function searchItems({ roles }: RuleContext, agents: readonly string[], items: readonly Item[]): Set<string> {
  if (agents.length === 0 || !items.some((item) => /assessed/i.test(getItemBody(item)))) return new Set();
  // With every name known, `docs-reviewer` is parsed as one name, and not as `docs` and a filler word.
  const knownNames = new Set([...agents, ...roles.listKnownNames()].map(normalizeName));
  const disclosedNames = new Set(items.flatMap((item) => findDisclosedNames(getItemBody(item), knownNames)));
  if (disclosedNames.size === 0) return disclosedNames;
  const isDisclosed = (name: string | undefined): boolean =>
    name !== undefined && disclosedNames.has(normalizeName(name));
  return new Set(agents.filter((agent) => isDisclosed(agent) || isDisclosed(roles.getAlias(agent))));
}
