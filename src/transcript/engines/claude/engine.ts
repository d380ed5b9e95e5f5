import type { Engine } from "../engine.ts";
import { CLAUDE_HOOKS } from "./hook-protocol.ts";

const SHELL_TOOLS = ["Bash", "PowerShell"];

export const CLAUDE = {
  id: "claude",
  logPaths: [{ directory: "", fileName: /^agent-stdio\.log$/, isRecursive: false }],
  loadsInlineAgents: true,
  shellTools: SHELL_TOOLS,
  hookKeys: {
    toolName: "tool_name",
    toolInput: "tool_input",
    sessionId: "session_id",
    agentId: "agent_id",
    agentRole: "agent_type",
    answer: "last_assistant_message",
    logPath: "transcript_path",
  },
  hookSettings: {
    homeVariable: "CLAUDE_CONFIG_DIR",
    defaultHome: ".claude",
    settingsFile: "settings.json",
    createSettings(command, timeout, toolPatterns) {
      const matcher = [...SHELL_TOOLS, ...toolPatterns].join("|");
      const hooks = [{ type: "command", command, timeout }];
      return { hooks: { PreToolUse: [{ matcher, hooks }], Stop: [{ hooks }] } };
    },
  },
  hookProtocol: CLAUDE_HOOKS,
} satisfies Engine;
