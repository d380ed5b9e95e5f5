import { expect, test } from "vitest";
import { describeCalls, describeDispatches, parseTimedLogs } from "./engine-logs.ts";

const parseCall = (call, output = "") => {
  const toolCall = { id: "1", status: "success", result: [{ functionResponse: { response: { output } } }], ...call };
  return parseTimedLogs(["chat", { sessionId: "s", projectHash: "h" }, { type: "gemini", toolCalls: [toolCall] }]);
};

test.for([
  [{ resultDisplay: { state: "completed", terminateReason: "GOAL", result: "OK" } }, "logic finished OK", 0],
  [{ resultDisplay: { state: "completed", terminateReason: "MAX_TURNS" } }, "logic failed cut-off", 0],
  [{ status: "executing" }, "logic unfinished", 0],
  [{ status: "deferred" }, "logic unfinished", 1],
  [{ resultDisplay: { state: "running", result: "Started." } }, "logic unfinished", 1],
  [{ resultDisplay: { state: "completed", terminateReason: "HANDOFF" } }, "logic unfinished", 1],
  [{ resultDisplay: "Started." }, "logic unfinished", 1],
] as const)("%j is %s, with %d gaps", async ([fields, expected, gapCount]) => {
  const transcript = await parseCall({ name: "invoke_agent", args: { agent_name: "logic" }, ...fields });
  expect([describeDispatches(transcript), transcript.gaps.length]).toEqual([[expected], gapCount]);
});

test("a sub-agent that an unknown tool ran is a gap", async () => {
  const { gaps } = await parseCall({ name: "ask_agent", agentId: "a" });
  expect(gaps).toMatchObject([{ reason: expect.stringContaining('sub-agent tool "ask_agent"') }]);
});

test.for([
  ["Output: ok", "make succeeded 0"],
  ["Output: no\nExit Code: 2", "make failed 2"],
  ["Command moved to background (PID: 9).", "make background"],
])("a command that prints %j", async ([output, expected]) => {
  expect(describeCalls(await parseCall({ name: "run_shell_command", args: { command: "make" } }, output))).toEqual([
    expected,
  ]);
});

test("an MCP tool's server is taken from its display name", async () => {
  const call = { name: "mcp_my_docs_find_page", displayName: "find_page (my_docs MCP Server)" };
  expect(describeCalls(await parseCall(call))).toEqual(["mcp__my_docs__find_page succeeded"]);
});
