import { getDispatches } from "../../checks/role-status.ts";
import type { RoleStatus } from "../../checks/rule.ts";
import { getOutputFile, peekStagedAnswer } from "../../checks/staged-output.ts";
import { readIfUsable } from "../../run/run-errors.ts";
import type { DispatchRecord } from "../../transcript/model.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { ReviewDepth, ReviewEvidence } from "./evidence-types.ts";
import { getAnswerKeys } from "./role-names.ts";
import { listOutputFiles } from "./roster.ts";

interface ReviewSummary {
  /** One for each staged output whose role has no finished dispatch in the log. */
  readonly dispatches: readonly DispatchRecord[];
  /** `undefined` if no rule needed it. */
  readonly reviewDepth: ReviewDepth | undefined;
  readonly outputFiles: readonly string[];
}

/** Call it after the rules. It lists `out/`, and reads no file. */
export function summarizeReview(review: ReviewEvidence, requiredRoles: readonly RoleStatus[]): ReviewSummary {
  const finishedRoles = collectFinishedRoles(requiredRoles);
  const getStatus = (agent: string): DispatchRecord["status"] => {
    const staged = peekStagedAnswer(review.run, agent, getAnswerKeys(agent, review.config.roleNames));
    if (!staged) return "unread";
    // Only the `staged` check accepts an object with any key, and it then reports the role as finished.
    const isAcceptedWithAnyKey = staged.parsedWithAnyKey?.kind === "usable" && finishedRoles.has(normalizeRole(agent));
    return staged.parsed.kind === "usable" || isAcceptedWithAnyKey ? "finished" : "failed";
  };
  const loggedRoles = collectFinishedRoles(readIfUsable(() => getDispatches(review.run)) ?? []);
  const stagedAgents = readIfUsable(() => review.stagedAgents) ?? [];
  const agents = stagedAgents.filter((agent) => !loggedRoles.has(normalizeRole(agent)));
  return {
    dispatches: agents.map((role) => ({
      role,
      status: getStatus(role),
      source: "staged",
      location: getOutputFile(role),
    })),
    reviewDepth: review.peekDepth(),
    outputFiles: readIfUsable(() => listOutputFiles(review.run)) ?? [],
  };
}

function collectFinishedRoles(records: readonly (RoleStatus | DispatchRecord)[]): Set<string> {
  return new Set(records.filter(({ status }) => status === "finished").map(({ role }) => normalizeRole(role)));
}
