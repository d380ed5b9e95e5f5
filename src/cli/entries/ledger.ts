import { registerLedgerCommand } from "../ledger.ts";
import type { Main } from "../program.ts";
import { createMain } from "../program.ts";

export const run: Main = createMain({ ledger: async () => registerLedgerCommand }, undefined);
