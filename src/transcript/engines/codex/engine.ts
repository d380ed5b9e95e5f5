import type { Engine } from "../engine.ts";

/** Its hook payloads have Claude Code's keys. */
export const CODEX: Engine = {
  id: "codex",
  logPaths: [
    { directory: "mcp-config/sessions", fileName: /\.jsonl$/, isRecursive: true },
    // gh-aw's `engine.durable` moves `$CODEX_HOME` here.
    { directory: "agent/durable-sessions/codex/sessions", fileName: /\.jsonl$/, isRecursive: true },
  ],
  shellTools: ["shell", "exec_command"],
};
