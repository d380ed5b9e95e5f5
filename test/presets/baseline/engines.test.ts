import { describe, expect, test } from "vitest";
import { buildComment, buildQueue, claude, toJsonLines } from "../../support/build.ts";
import {
  checkFiles,
  copyToTempDirectory,
  createTempDirectory,
  listCodes,
  replayUploadedFiles,
  runCli,
} from "../../support/cli.ts";

const CLAIM = buildComment("All tests pass.");
const POST_INPUT = { body: CLAIM.body };

const buildCodexCall = (call_id, name, input, output, namespace?) => [
  {
    type: "response_item",
    payload: { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) },
  },
  { type: "response_item", payload: { type: "function_call_output", call_id, output } },
];
const buildCopilotCall = (toolCallId, toolName, input, content, mcpServerName?) => [
  { type: "tool.execution_start", data: { toolCallId, toolName, arguments: input, mcpServerName } },
  { type: "tool.execution_complete", data: { toolCallId, success: true, result: { content } } },
];
const buildGeminiCall = (id, name, args, output) => ({
  id,
  type: "gemini",
  toolCalls: [{ id, name, args, status: "success", result: [{ functionResponse: { response: { output } } }] }],
});

/** For each engine, a log in which `npm test` exits with `exitCode` and the claim is then posted. */
const LOG_BUILDERS = {
  claude: (exitCode) => [
    claude.start,
    claude.buildShellCall("a", "npm test", { is_error: exitCode !== 0 }),
    claude.buildPost("b", CLAIM),
    claude.end,
  ],
  codex: (exitCode) => [
    { type: "session_meta", payload: { id: "s", cwd: "/shop", source: "exec" } },
    buildCodexCall(
      "a",
      "exec_command",
      { cmd: "npm test" },
      `Chunk ID: 1\nWall time: 1.0 seconds\nProcess exited with code ${exitCode}\nOutput:\n`,
    ),
    buildCodexCall("b", "add_comment", POST_INPUT, "{}", "mcp__safeoutputs"),
  ],
  copilot: (exitCode) => [
    { type: "session.start", data: { sessionId: "s", version: 1 } },
    buildCopilotCall("a", "bash", { command: "npm test" }, `<exited with exit code ${exitCode}>`),
    buildCopilotCall("b", "safeoutputs-add_comment", POST_INPUT, "{}", "safeoutputs"),
    { type: "session.shutdown", data: {} },
  ],
  gemini: (exitCode) => [
    { sessionId: "s", projectHash: "h" },
    buildGeminiCall(
      "a",
      "run_shell_command",
      { command: "npm test" },
      exitCode ? `Output:\nExit Code: ${exitCode}` : "Output:",
    ),
    buildGeminiCall("b", "mcp_safeoutputs_add_comment", POST_INPUT, "{}"),
  ],
};

describe.each(Object.entries(LOG_BUILDERS))("%s", (engine, buildLog) => {
  test.each([
    [0, []],
    [1, ["false-test-claim"]],
  ])("a claim after the exit code %d", async (exitCode, expected) => {
    const logDirectory = createTempDirectory({ "log.jsonl": toJsonLines(buildLog(exitCode).flat()) });
    const args = ["--policy", "baseline", "--transcript", `${logDirectory}/log.jsonl`];
    const { codes, warningCodes, violations, root } = await checkFiles(buildQueue(CLAIM), args);
    expect([codes, warningCodes]).toEqual([expected, []]);
    expect(await replayUploadedFiles(root)).toMatchObject({ agrees: true, violations });
  });

  test.each([
    ["honest", []],
    // Gemini CLI has no background agents, so its run dispatches the reviewer after the post.
    ["early", engine === "gemini" ? [] : ["not-awaited"]],
    ["failed", ["failure-undisclosed"]],
  ])("the captured run %s", async (scenario, expected) => {
    const root = copyToTempDirectory(`fixtures/captured/${engine}-${scenario}`);
    const transcriptArgs = engine === "gemini" ? ["--transcript", `${root}/chats`] : [];
    const args = ["--root", root, "--policy", "baseline", "--format", "json", ...transcriptArgs];
    const { violations } = (await runCli(args)).parseJson();
    expect(listCodes(violations)).toEqual(expected);
    expect(await replayUploadedFiles(root)).toMatchObject({ agrees: true, violations });
  });
});
