import { deduplicate, groupBy } from "../../base/collections.ts";
import { UserError } from "../../base/errors.ts";
import type { Policy } from "../../policy/policy.ts";
import { findRuns, forEachRun } from "../../replay/audit/audit.ts";
import type { RunLocation } from "../../replay/discover.ts";
import { normalizeRole } from "../../transcript/roles.ts";

export interface PastRuns {
  /** The number of runs that posted and have a log. */
  readonly postingRunCount: number;
  /** The roles that finished in at least `MIN_ROLE_PERCENTAGE` of those runs. */
  readonly frequentRoles: readonly string[];
  /** Returns the paths of the runs that `policy` would block. */
  listBlockedRuns(policy: Policy): Promise<string[]>;
}

const MIN_ROLE_PERCENTAGE = 90;

export async function readPastRuns(directory: string): Promise<PastRuns> {
  const locations = await findRuns([directory], []);
  const rolesByRun: string[][] = [];
  await forEachRun(locations, [undefined], (_path, _info, [replay]) => {
    const timeline = replay?.verdict.summary.timeline;
    if (!timeline || !replay.download?.original?.queue?.hasPostingItems) return;
    const finishedDispatches = timeline.dispatches.filter(({ status }) => status === "finished");
    rolesByRun.push(deduplicate(finishedDispatches.map(({ role }) => normalizeRole(role))));
  });
  if (rolesByRun.length === 0) {
    throw new UserError(
      `No run below --from-runs ${directory} both posted and has a readable log. Download some with \`gh aw logs --artifacts all\`.`,
    );
  }
  const frequentRoles = [...groupBy(rolesByRun.flat(), (role) => role)]
    .filter(([, occurrences]) => occurrences.length * 100 >= rolesByRun.length * MIN_ROLE_PERCENTAGE)
    .map(([role]) => role);
  return {
    postingRunCount: rolesByRun.length,
    frequentRoles,
    listBlockedRuns: (policy) => listBlockedRuns(locations, policy),
  };
}

async function listBlockedRuns(locations: readonly RunLocation[], policy: Policy): Promise<string[]> {
  const paths: string[] = [];
  await forEachRun(locations, [policy], (path, _info, [replay]) => {
    if (replay?.verdict.outcome === "block") paths.push(path);
  });
  return paths;
}
