import type { LogGap, Post, Timeline } from "./model.ts";
import { END_OF_LOG } from "./model.ts";
import { normalizeRole } from "./roles.ts";

/**
 * Returns the first gap before `deadline` that may hide a dispatch of one of `roles`, or its answer. Without `roles`, a gap
 * of any role is returned. If there is none, a dispatch or an answer that the timeline lacks never happened.
 */
export function findLogGap(
  { gaps, integrityError }: Timeline,
  deadline: Post | undefined,
  roles?: readonly string[],
): LogGap | undefined {
  const normalizedRoles = roles?.map(normalizeRole);
  const mayHideRole = ({ role }: LogGap): boolean => role === undefined || (normalizedRoles?.includes(role) ?? true);
  const recordedGaps = gaps ?? (integrityError ? [integrityError] : []);
  return recordedGaps.find((gap) => gap.order <= (deadline?.order ?? END_OF_LOG) && mayHideRole(gap));
}
