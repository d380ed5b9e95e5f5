import type { PolicyLoader } from "../../policy/policy.ts";
import type { Commands, Main } from "../program.ts";
import { createMain } from "../program.ts";

export const COMMANDS: Commands<PolicyLoader> = {
  check: async () => (await import("../check.ts")).registerCheckCommand,
  "fetch-policy": async () => (await import("../fetch-policy.ts")).registerFetchPolicyCommand,
  arm: async () => (await import("../arm.ts")).registerArmCommand,
  guard: async () => (await import("../guard.ts")).registerGuardCommand,
  inspect: async () => (await import("../inspect.ts")).registerInspectCommand,
  test: async () => (await import("../test.ts")).registerTestCommand,
  tasks: async () => (await import("../tasks.ts")).registerTasksCommand,
  replay: async () => (await import("../replay.ts")).registerReplayCommand,
  audit: async () => (await import("../audit.ts")).registerAuditCommand,
  ledger: async () => (await import("../ledger.ts")).registerLedgerCommand,
  init: async () => (await import("../init.ts")).registerInitCommand,
  doctor: async () => (await import("../doctor.ts")).registerDoctorCommand,
  explain: async () => (await import("../explain.ts")).registerExplainCommand,
};

export const run: Main = createMain(COMMANDS, async (name) => (await import("../../policy/load.ts")).loadPolicy(name));
