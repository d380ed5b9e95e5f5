import type { Engine } from "../engine.ts";

export const GEMINI: Engine = {
  id: "gemini",
  logPaths: [],
  externalLogDirectory: "$HOME/.gemini/tmp",
  shellTools: ["run_shell_command"],
};
