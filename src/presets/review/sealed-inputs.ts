import type { InputName } from "../../run/source.ts";
import { NEW_SCOPE_FILE } from "./claims.ts";
import type { ReviewContext } from "./evidence-types.ts";
import { getCacheRecordName, PRIOR_REVIEWS_FILE, PULL_REQUEST_FILE } from "./last-verdict.ts";
import { DEPTH_PLAN_FILE } from "./review-depth.ts";
import { ROUTING_FILE } from "./roster.ts";
import { HUMAN_THREADS_FILE, THREADS_FILE } from "./threads.ts";

const SEALED_FILES = [
  DEPTH_PLAN_FILE,
  `out/${DEPTH_PLAN_FILE}`,
  ROUTING_FILE,
  THREADS_FILE,
  HUMAN_THREADS_FILE,
  PRIOR_REVIEWS_FILE,
  NEW_SCOPE_FILE,
  PULL_REQUEST_FILE,
];

/** Returns the inputs that define what a review must do. */
export function listSealedInputs({ run }: ReviewContext): InputName[] {
  const cacheRecord = getCacheRecordName(run);
  return [...SEALED_FILES.map((file) => `staging/${file}` as const), ...(cacheRecord ? [cacheRecord] : [])];
}
