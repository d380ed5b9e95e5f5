// `check` and `guard` with `--armed` or a preset. This bundle must contain neither zod nor the YAML parser.
import { getPresetPolicy } from "../../policy/policy.ts";
import { registerCheckCommand } from "../check.ts";
import { registerGuardCommand } from "../guard.ts";
import type { Main } from "../program.ts";
import { createMain } from "../program.ts";
import { runSampleCommands } from "../warm-up.ts";

// `code-cache.ts` imports it from here, which keeps it out of the uncached `start` bundle.
export { writeAtomically } from "../../base/write.ts";

export const run: Main = createMain(
  { check: async () => registerCheckCommand, guard: async () => registerGuardCommand },
  getPresetPolicy,
);

export function runWarmUp(armedDirectory: string): Promise<void> {
  return runSampleCommands(run, armedDirectory);
}
