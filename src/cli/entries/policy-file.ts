// `check` and `guard` with a policy file. It needs zod and the YAML parser, but not the other commands in `rest`.
import { loadPolicy } from "../../policy/load.ts";
import { registerCheckCommand } from "../check.ts";
import { registerGuardCommand } from "../guard.ts";
import type { Main } from "../program.ts";
import { createMain } from "../program.ts";

export const run: Main = createMain(
  { check: async () => registerCheckCommand, guard: async () => registerGuardCommand },
  loadPolicy,
);
