// The orchestrator copies a claim's `author_dispute` from a thread of threads.json, so that file can contradict it.
import { getPresentValue } from "../../base/read-result.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import type { ReviewFinding } from "../../transcript/answers/model.ts";
import { createFileMatcher } from "./code-locations.ts";
import { readOpenThreads, THREADS_FILE } from "./threads.ts";

interface DisputedClaims {
  /** threads.json has no open thread, so the author disputed nothing. */
  readonly contradicted: readonly ReviewFinding[];
  /** threads.json is not usable, or has open threads only in other files. */
  readonly unverified: readonly ReviewFinding[];
}

/** Returns those of `disputedClaims` whose dispute no open thread in their file accounts for. */
export function checkDisputes(run: Run, disputedClaims: readonly ReviewFinding[]): DisputedClaims {
  if (disputedClaims.length === 0) return { contradicted: [], unverified: [] };
  const threads = readIfUploaded(() => getPresentValue(readOpenThreads(run, THREADS_FILE)));
  if (threads?.length === 0) return { contradicted: disputedClaims, unverified: [] };
  const hasThread = createFileMatcher(threads);
  return { contradicted: [], unverified: disputedClaims.filter(({ path }) => !hasThread(path)) };
}
