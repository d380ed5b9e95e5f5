import { describe, expect, test } from "vitest";
import { describeCalls, describeDispatches, parseTimedLogs } from "./engine-logs.ts";

const buildEvent = (type, data = {}, agentId?) => ({ type, data, agentId });
const buildExchange = (toolCallId, toolName, input, content, fields = {}) => [
  buildEvent("tool.execution_start", { toolCallId, toolName, arguments: input, ...fields }),
  buildEvent("tool.execution_complete", { toolCallId, success: true, result: { content } }),
];
const buildTask = (mode, content) => buildExchange("t", "task", { agent_type: "logic", mode }, content);
const buildRead = (status, body = "", fields = {}) =>
  buildExchange(
    "r",
    "read_agent",
    { agent_id: "a-0" },
    `Agent report. agent_id: a-0, status: ${status}\n\n${body}`,
    fields,
  );

const START = buildEvent("session.start", { sessionId: "s", version: 1 });
const END = buildEvent("session.shutdown");
const LAUNCH = buildTask("background", "Agent started in background with agent_id: a-0. You will be notified.");
const ANSWER = [
  buildEvent("assistant.message", { content: "OK", parentToolCallId: "t" }),
  buildEvent("subagent.completed", { toolCallId: "t" }),
];
const POST = buildExchange("p", "safeoutputs-add_comment", {}, "{}", { mcpServerName: "safeoutputs" });
const parseSession = (...records) => parseTimedLogs(["events.jsonl", START, ...records, END]);

describe("a background agent's answer", () => {
  test.for([
    ["is read before the post", [ANSWER, buildRead("idle", "[Turn 0]\nOK"), POST], true],
    ["is only in the report", [buildRead("completed", "OK"), POST], true],
    ["is read after the post", [ANSWER, POST, buildRead("idle")], false],
    ["is polled for too early", [buildRead("running"), ANSWER, POST], false],
    ["is read by another agent", [ANSWER, buildRead("idle", "OK", { parentToolCallId: "other" }), POST], false],
    ["is only announced", [ANSWER, buildEvent("system.notification", { kind: { type: "agent_idle" } }), POST], false],
  ] as const)("%s", async ([, records, expected]) => {
    const transcript = await parseSession(LAUNCH, ...records);
    expect(describeDispatches(transcript)).toEqual(["logic finished OK"]);
    expect(transcript.dispatches[0].endOrder < transcript.posts[0].order).toBe(expected);
  });
});

test.for([
  ["a failed status", [LAUNCH, buildRead("failed")], "logic failed error"],
  [
    "a task that moves to the background",
    [buildTask("sync", "Agent moved to background, agent_id: a-0")],
    "logic unfinished",
  ],
  ["the engine's error", [buildTask("sync", "Execution failed: CAPIError: 429 slow down")], "logic failed error"],
  ["the engine's notice", [buildTask("sync", "Agent completed but produced no response.")], "logic failed empty"],
  ["an answer that quotes an error", [buildTask("sync", "Catch CAPIError: x")], "logic finished Catch CAPIError: x"],
] as const)("%s", async ([, records, expected]) => {
  expect(describeDispatches(await parseSession(...records))).toEqual([expected]);
});

test.for([
  ['agent status "paused"', buildRead("paused", "OK")],
  ['record type "subagent.finished"', buildEvent("subagent.finished", { toolCallId: "t" })],
  ['log version "2"', buildEvent("session.resume", { version: 2 })],
] as const)("an unknown %s is a gap, not an ending", async ([expectedReason, records]) => {
  const transcript = await parseSession(LAUNCH, records);
  expect(describeDispatches(transcript)).toEqual(["logic unfinished"]);
  expect(transcript.gaps.map(({ reason }) => reason)).toEqual([expect.stringContaining(expectedReason)]);
});

test("the SDK driver's copy of the events is neither a gap nor a second dispatch", async () => {
  const task = buildTask("sync", "OK");
  const transcript = await parseTimedLogs(["events.jsonl", START, task, END], ["agent-stdio.log", task]);
  expect([describeDispatches(transcript), transcript.gaps]).toEqual([["logic finished OK"], []]);
});

describe.for(["bash", "powershell"])("a %s command", (shell) => {
  const run = (content) => buildExchange("1", shell, { command: "make" }, content);
  const poll = (shellId, content) => buildExchange("2", `read_${shell}`, { shellId }, content);
  const RUNNING = run("<command with shellId: 3 is still running after 30 seconds.>");
  const notification = buildEvent("system.notification", {
    kind: { type: "shell_completed", shellId: "3", exitCode: 1 },
  });

  test.for([
    ["exits at once", [run("no\n<exited with exit code 2>")], "make failed 2"],
    ["never exits", [RUNNING], "make background"],
    ["is polled to its end", [RUNNING, poll("3", "<shellId: 3 completed with exit code 0>")], "make succeeded 0"],
    ["is not the one polled", [RUNNING, poll("4", "<shellId: 4 completed with exit code 0>")], "make background"],
    ["ends in a notification", [RUNNING, notification], "make failed 1"],
  ] as const)("that %s", async ([, records, expected]) => {
    expect(describeCalls(await parseSession(...records))[0]).toBe(expected);
  });
});
