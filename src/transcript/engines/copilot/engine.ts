import type { Engine } from "../engine.ts";
import { COPILOT_HOOKS } from "./hook-protocol.ts";

export const COPILOT = {
  id: "copilot",
  logPaths: [{ directory: "sandbox/agent", fileName: /^events\.jsonl$/, isRecursive: true }],
  loadsInlineAgents: true,
  shellTools: ["bash", "powershell"],
  hookKeys: {
    toolName: "toolName",
    toolInput: "toolArgs",
    sessionId: "sessionId",
    agentId: "agentId",
    agentRole: "agentName",
    answer: "response",
    logPath: "transcriptPath",
  },
  hookSettings: {
    homeVariable: "COPILOT_HOME",
    defaultHome: ".copilot",
    settingsFile: "hooks/dispatch-gate.json",
    createSettings(command, timeoutSec) {
      const hook = { type: "command", bash: command, timeoutSec };
      return { version: 1, hooks: { preToolUse: [hook], agentStop: [hook] } };
    },
  },
  hookProtocol: COPILOT_HOOKS,
} satisfies Engine;

/** Where the firewall must put the sessions for `logPaths` to find them, relative to the run's root. */
export const COPILOT_SESSION_DIRECTORY = "sandbox/agent/session-state";
