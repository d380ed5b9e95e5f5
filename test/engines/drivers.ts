// For each engine: the configuration that gh-aw would give it, and the tool call for each action.
import { APIS } from "./model.ts";

const PROMPT = "Review the change. [[runOrchestrator]]";
const buildCall = (name, input, namespace?) => ({ call: { name, input, namespace } });
const formatAgentFile = (role) => `---\nname: ${role}\ndescription: Reviews a change.\n---\nReview the change.\n`;
const buildAgentFiles = (roles, getPath, formatFile) =>
  Object.fromEntries(roles.map((role) => [getPath(role), formatFile(role)]));
const findLastAgentId = (request) =>
  request
    .match(/agent_id\\*"?: ?\\*"?([\w-]+)/g)
    .at(-1)
    .match(/[\w-]+$/)[0];

export const DRIVERS = {
  claude: {
    api: APIS.messages,
    setUp: ({ url, roles, server }) => ({
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy",
        ANTHROPIC_MODEL: "claude-sonnet-4-6",
        CLAUDE_CODE_MAX_RETRIES: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      },
      files: buildAgentFiles(roles, (role) => `work/.claude/agents/${role}.md`, formatAgentFile),
      args: [
        "--print",
        PROMPT,
        "--verbose",
        "--output-format",
        "stream-json",
        "--permission-mode",
        "acceptEdits",
        "--allowed-tools",
        "Bash,Read,Write,Task,SendMessage,mcp__safeoutputs",
        "--mcp-config",
        JSON.stringify({ mcpServers: { safeoutputs: server } }),
      ],
    }),
    dispatchAgent: ({ role, prompt, background }) =>
      buildCall("Agent", {
        subagent_type: role,
        description: "Review the change",
        prompt,
        run_in_background: background,
      }),
    waitForAgent: () => ({ text: "Waiting." }),
    resumeAgent: ({ prompt }, request) =>
      buildCall("SendMessage", { to: request.match(/agentId: (\w+)/)[1], summary: "look again", message: prompt }),
    postItem: ({ type, fields }) => buildCall(`mcp__safeoutputs__${type}`, fields),
    runShell: ({ command }) => buildCall("Bash", { command }),
    writeFile: ({ path, content }) => buildCall("Write", { file_path: path, content }),
  },

  copilot: {
    api: APIS.chat,
    setUp: ({ url, roles, server, installDirectory }) => ({
      env: {
        // Otherwise each run unpacks the engine into its empty home, which takes longer than the run.
        COPILOT_PKG_CACHE_HOME: `${installDirectory}/cache`,
        COPILOT_OFFLINE: "true",
        COPILOT_AUTO_UPDATE: "false",
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_PROVIDER_API_KEY: "dummy",
        COPILOT_MODEL: "claude-sonnet-4.5",
      },
      files: {
        ...buildAgentFiles(roles, (role) => `work/.github/agents/${role}.agent.md`, formatAgentFile),
        "home/.copilot/mcp-config.json": { mcpServers: { safeoutputs: { type: "local", tools: ["*"], ...server } } },
      },
      args: ["--allow-all-tools", "--allow-all-paths", "--no-ask-user", "--disable-builtin-mcps", "--prompt", PROMPT],
      // gh-aw's firewall mounts the first path at the second.
      link: ["home/.copilot/session-state", "gh-aw/sandbox/agent/session-state"],
    }),
    dispatchAgent: ({ role, prompt, background }) =>
      buildCall("task", {
        name: "review",
        agent_type: role,
        description: "Review the change",
        prompt,
        mode: background ? "background" : "sync",
      }),
    waitForAgent: (_, request) => buildCall("read_agent", { agent_id: findLastAgentId(request), wait: true }),
    resumeAgent: ({ prompt }, request) =>
      buildCall("write_agent", { agent_id: findLastAgentId(request), message: prompt }),
    postItem: ({ type, fields }) => buildCall(`safeoutputs-${type}`, fields),
    runShell: ({ command }) => buildCall("bash", { command, description: "Run" }),
    writeFile: ({ path, content }) => buildCall("create", { path, file_text: content }),
  },

  codex: {
    api: APIS.responses,
    isBackgroundOnly: true,
    setUp: ({ url, roles, server, directory }) => ({
      env: { CODEX_HOME: `${directory}/gh-aw/mcp-config`, MOCK_KEY: "dummy" },
      files: {
        ...buildAgentFiles(
          roles,
          (role) => `gh-aw/mcp-config/agents/${role}.toml`,
          (role) =>
            `name = "${role}"\ndescription = "Reviews a change."\ndeveloper_instructions = "Review the change."\n`,
        ),
        "gh-aw/mcp-config/config.toml": `model = "mock-large"\nmodel_provider = "mock"
[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0
[mcp_servers.safeoutputs]\ncommand = "${server.command}"\nargs = ${JSON.stringify(server.args)}\nrequired = true\n`,
      },
      args: [
        "exec",
        "--skip-git-repo-check",
        "--dangerously-bypass-approvals-and-sandbox",
        "--dangerously-bypass-hook-trust",
        PROMPT,
      ],
    }),
    dispatchAgent: ({ role, prompt, fork }) =>
      buildCall("spawn_agent", { agent_type: role, message: prompt, fork_context: fork }, "multi_agent_v1"),
    waitForAgent: (_, request) => buildCall("wait_agent", { targets: [findLastAgentId(request)] }, "multi_agent_v1"),
    resumeAgent: ({ prompt }, request) =>
      buildCall("send_input", { target: findLastAgentId(request), message: prompt }, "multi_agent_v1"),
    postItem: ({ type, fields }) => buildCall(type, fields, "mcp__safeoutputs"),
    runShell: ({ command }) => buildCall("exec_command", { cmd: command, login: false }),
    writeFile: ({ path, content }) =>
      buildCall("exec_command", {
        cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEND`,
        login: false,
      }),
  },

  gemini: {
    api: APIS.gemini,
    isForegroundOnly: true,
    logDirectory: "home/.gemini/tmp",
    setUp: ({ url, roles, server }) => ({
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy" },
      files: {
        ...buildAgentFiles(roles, (role) => `home/.gemini/agents/${role}.md`, formatAgentFile),
        "home/.gemini/settings.json": {
          security: { auth: { selectedType: "gemini-api-key" } },
          privacy: { usageStatisticsEnabled: false },
          mcpServers: { safeoutputs: server },
        },
      },
      args: [
        "--yolo",
        "--skip-trust",
        "--model",
        "gemini-2.5-pro",
        "--include-directories",
        "../gh-aw",
        "--output-format",
        "stream-json",
        "--prompt",
        PROMPT,
      ],
    }),
    dispatchAgent: ({ role, prompt }) => buildCall("invoke_agent", { agent_name: role, prompt }),
    submitAnswer: ({ text }) => buildCall("complete_task", { result: text }),
    postItem: ({ type, fields }) => buildCall(`mcp_safeoutputs_${type}`, fields),
    runShell: ({ command }) => buildCall("run_shell_command", { command }),
    writeFile: ({ path, content }) => buildCall("write_file", { file_path: path, content }),
  },
};
