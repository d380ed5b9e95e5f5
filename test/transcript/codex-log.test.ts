import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listScriptCalls } from "../../src/transcript/engines/codex/code-mode.ts";
import { describeCalls, describeDispatches, parseTimedLogs } from "./engine-logs.ts";

const buildMeta = (id, fields = {}) => ({
  type: "session_meta",
  payload: { id, cwd: "/shop", source: "exec", ...fields },
});
const buildEvent = (type, fields = {}) => ({ type: "event_msg", payload: { type, ...fields } });
const buildItem = (type, fields) => ({ type: "response_item", payload: { type, ...fields } });
const buildCall = (id, name, input, namespace?) =>
  buildItem("function_call", { call_id: id, name, namespace, arguments: JSON.stringify(input) });
const buildOutput = (id, output) =>
  buildItem("function_call_output", {
    call_id: id,
    output: typeof output === "string" ? output : JSON.stringify(output),
  });
const buildExchange = (id, name, input, output) => [buildCall(id, name, input), buildOutput(id, output)];
const buildChildMeta = (id, fields = {}) =>
  buildMeta(id, { source: { subagent: { thread_spawn: { parent_thread_id: "p", agent_role: "logic" } } }, ...fields });
const buildWait = (status, id = "w") =>
  buildExchange(id, "wait_agent", {}, { status: { c: status }, timed_out: false });
const buildNotification = (status) => {
  const text = `<subagent_notification>\n${JSON.stringify({ agent_path: "c", status })}\n</subagent_notification>`;
  return buildItem("message", { role: "user", content: [{ text }] });
};
const buildMessage = (type, payload) =>
  buildItem("agent_message", {
    author: "/root/a",
    content: [{ text: `Message Type: ${type}\nTask name: /root\nSender: /root/a\nPayload:\n${payload}` }],
  });
const buildStatus = (status, output) => `Chunk ID: 1\nWall time: 1.0 seconds\nProcess ${status}\nOutput:\n${output}`;
const buildScript = (id, input, output) => [
  buildItem("custom_tool_call", { call_id: id, name: "exec", input }),
  buildItem("custom_tool_call_output", { call_id: id, output }),
];

const SPAWN = buildExchange("s", "spawn_agent", { agent_type: "logic", message: "Review." }, { agent_id: "c" });
const NAMED_SPAWN = [
  buildCall("s", "spawn_agent", { agent_type: "logic", task_name: "a" }, "collaboration"),
  buildEvent("sub_agent_activity", { event_id: "s", kind: "started", agent_thread_id: "c", agent_path: "/root/a" }),
  buildOutput("s", { task_name: "/root/a" }),
];
const FOLLOW_UP = buildExchange("f", "send_input", { target: "c", message: "Again." }, { submission_id: "1" });
const POST = [buildCall("post", "add_comment", { body: "Done." }, "mcp__safeoutputs"), buildOutput("post", "{}")];
const parseRollout = (...records) => parseTimedLogs(["parent", buildMeta("p"), ...records]);

describe("a parent's rollout alone", () => {
  test.for([
    ["wait_agent", [SPAWN, buildWait({ completed: "OK" })], ["logic finished OK"]],
    ["a notification", [SPAWN, buildNotification({ completed: "OK" })], ["logic finished OK"]],
    [
      "close_agent",
      [SPAWN, buildExchange("x", "close_agent", { target: "c" }, { previous_status: { completed: "OK" } })],
      ["logic finished OK"],
    ],
    ["a final message", [NAMED_SPAWN, buildMessage("FINAL_ANSWER", "OK")], ["logic finished OK"]],
    ["a progress message", [NAMED_SPAWN, buildMessage("MESSAGE", "Working.")], ["logic unfinished"]],
    ["the engine's error", [NAMED_SPAWN, buildMessage("FINAL_ANSWER", "Agent errored: 429")], ["logic failed error"]],
    ["a timeout", [SPAWN, buildExchange("w", "wait_agent", {}, { status: {}, timed_out: true })], ["logic unfinished"]],
    ["an error status", [SPAWN, buildWait({ errored: "max_output_tokens" })], ["logic failed cut-off"]],
    ["no message", [SPAWN, buildWait({ completed: null })], ["logic failed empty"]],
    [
      "closing a running agent",
      [SPAWN, buildExchange("x", "close_agent", { target: "c" }, { previous_status: "running" })],
      ["logic failed stopped"],
    ],
    ["a refused spawn", [SPAWN[0], buildOutput("s", "spawn failed: too many threads")], ["logic failed error"]],
    [
      "a follow-up",
      [SPAWN, buildWait({ completed: "OK" }), FOLLOW_UP, buildWait({ completed: "NO" }, "w2")],
      ["logic finished OK", "logic finished NO"],
    ],
    [
      "a repeated status after a follow-up",
      [SPAWN, buildWait({ completed: "OK" }), FOLLOW_UP, buildNotification({ completed: "OK" })],
      ["logic finished OK", "logic unfinished"],
    ],
  ] as const)("%s", async ([, records, expected]) => {
    const transcript = await parseRollout(...records);
    expect(describeDispatches(transcript)).toEqual(expected);
    expect([transcript.dispatches[0].location, transcript.gaps]).toEqual(["parent:2", []]);
  });

  test.for([
    ['agent status "paused"', buildWait({ paused: "OK" })],
    ["unknown agent status", buildWait("a status in private prose")],
    ['record type "subagent_result"', buildEvent("subagent_result")],
    ["wait_agent in an unknown format", buildExchange("w", "wait_agent", {}, { results: ["OK"] })],
  ] as const)("%s is a gap, not an ending", async ([expectedReason, records]) => {
    const transcript = await parseRollout(SPAWN, records);
    expect(describeDispatches(transcript)).toEqual(["logic unfinished"]);
    expect(transcript.gaps.map(({ reason }) => reason)).toEqual([expect.stringContaining(expectedReason)]);
  });
});

describe("a sub-agent's rollout", () => {
  const start = (turnId?) => buildEvent("task_started", { turn_id: turnId });
  const complete = (message) => buildEvent("task_complete", { last_agent_message: message });

  test.for([
    ["before the post", [buildWait({ completed: "O…" }), POST], true],
    ["after the post", [POST, buildWait({ completed: "O…" })], false],
    ["never", [POST], false],
  ] as const)("an answer that is fetched %s", async ([, records, expected]) => {
    const transcript = await parseTimedLogs(
      ["parent", buildMeta("p"), SPAWN[0]],
      ["child", buildChildMeta("c"), start(), complete("OK")],
      ["parent", SPAWN[1], ...records],
    );
    expect(describeDispatches(transcript)).toEqual(["logic finished OK"]);
    expect(transcript.dispatches[0].endOrder < transcript.posts[0].order).toBe(expected);
  });

  test("a repeated start record is not another turn", async () => {
    const transcript = await parseTimedLogs(["child", buildChildMeta("c"), start("a"), start("a"), complete("OK")]);
    expect(describeDispatches(transcript)).toEqual(["logic finished OK"]);
  });

  test("input that interrupts a turn starts the next one", async () => {
    const interruption = buildExchange("f", "send_input", { target: "c", interrupt: true }, {});
    const transcript = await parseTimedLogs(
      ["parent", buildMeta("p"), SPAWN, interruption],
      ["child", buildChildMeta("c"), start("a"), buildEvent("turn_aborted"), start("b"), complete("OK")],
      ["parent", buildWait({ completed: "OK" })],
    );
    expect(describeDispatches(transcript)).toEqual(["logic failed stopped", "logic finished OK"]);
  });

  const toUuid = (time) => `0190000${time}-0000-7000-8000-000000000000`;
  const replay = [buildMeta("p"), start(toUuid(1)), POST, complete("Old."), start(toUuid(2)), start(toUuid(3)), SPAWN];
  test.for([
    ["has not answered", [replay, start(toUuid(6))], "logic unfinished"],
    ["has answered", [replay, start(toUuid(6)), complete("OK")], "logic finished OK"],
    ["has ids without a time", [buildMeta("p"), start("a"), POST, start("b"), complete("OK")], "logic finished OK"],
  ] as const)("a fork that %s inherits no turn, post or spawn", async ([, records, expected]) => {
    const transcript = await parseTimedLogs(["child", buildChildMeta(toUuid(5), { forked_from_id: "p" }), ...records]);
    expect([describeDispatches(transcript), transcript.posts]).toEqual([[expected], []]);
  });
});

test("a session that the user forked counts its origin's dispatches and posts once", async () => {
  const history = [buildMeta("p"), SPAWN, buildWait({ completed: "OK" }), POST];
  const transcript = await parseTimedLogs(
    ["a", ...history],
    ["b", buildMeta("q", { forked_from_id: "p" }), ...history],
  );
  expect([describeDispatches(transcript), transcript.posts.length]).toEqual([["logic finished OK"], 1]);
});

describe("tool calls", () => {
  const run = (output) => buildExchange("1", "exec_command", { cmd: "make" }, output);
  const poll = (id, output) => buildExchange(id, "write_stdin", { session_id: 7 }, output);
  const RUNNING = buildStatus("running with session ID 7", "");
  const COMPLETED = "Script completed\nWall time 1 seconds\nOutput:\n";

  test.for([
    ["an exit code", [run(buildStatus("exited with code 2", "Process exited with code 0"))], ["make failed 2"]],
    ["an echoed command", [run(`Command: sh -c make\n${buildStatus("exited with code 0", "")}`)], ["make succeeded 0"]],
    ["a command that never exits", [run(RUNNING)], ["make background"]],
    [
      "a polled command",
      [run(RUNNING), poll("2", RUNNING), poll("3", buildStatus("exited with code 1", ""))],
      ["make failed 1", "write_stdin succeeded", "write_stdin succeeded"],
    ],
    ["an aborted command", [run("aborted by user after 3s")], ["make failed"]],
    [
      "an end event",
      [run(RUNNING), buildEvent("exec_command_end", { call_id: "1", exit_code: 0, status: "completed" })],
      ["make succeeded 0"],
    ],
    [
      "the shell tool's arguments",
      [buildExchange("1", "shell", { command: ["bash", "-lc", "make"] }, { output: "", metadata: { exit_code: 0 } })],
      ["make succeeded 0"],
    ],
    [
      "an MCP error",
      [POST[0], buildEvent("mcp_tool_call_end", { call_id: "post", result: { Err: "closed" } }), POST[1]],
      ["mcp__safeoutputs__add_comment failed"],
    ],
    [
      "a script that prints no exit code",
      [buildScript("1", 'text((await tools.exec_command({cmd: "make"})).output)', COMPLETED)],
      ["make succeeded hidden"],
    ],
    [
      "a script that prints the whole result",
      [buildScript("1", 'text(await tools.exec_command({cmd: "make"}))', `${COMPLETED}{"chunk_id":"a","exit_code":2}`)],
      ["make failed 2"],
    ],
    [
      "a script that is waited for",
      [
        buildScript(
          "1",
          'await tools.exec_command({cmd: "make"})',
          "Script running with cell ID 4\nWall time 9\nOutput:\n",
        ),
        buildExchange("2", "wait", { cell_id: "4" }, COMPLETED),
      ],
      ["make succeeded hidden"],
    ],
  ] as const)("%s", async ([, records, expected]) => {
    expect(describeCalls(await parseRollout(...records))).toEqual(expected);
  });

  test("a patch's paths are resolved against the call's working directory", async () => {
    const cmd = "apply_patch <<'END'\n*** Begin Patch\n*** Update File: a.js\n*** Move to: /b.js\n*** End Patch\nEND";
    const { content } = await parseRollout(
      buildExchange("1", "exec_command", { cmd, workdir: "app" }, "Wall time: 0\nOutput:\nExit code: 0\nOutput:\n"),
    );
    expect(content.calls).toMatchObject([
      { editedPaths: ["/shop/app/a.js", "/b.js"], workingDirectory: "/shop/app", outcome: "succeeded" },
    ]);
  });

  test.for([
    '// tools.exec_command({cmd: "make"})',
    '/* tools.exec_command({cmd: "make"}) */',
    `text('tools.exec_command({cmd: "make"})')`,
    'tools.exec_command({cmd: "make" + suffix})',
  ])("%s has no known command", (source) => {
    expect(listScriptCalls(source)).toEqual([]);
  });

  test("a script's command is its string literal, whatever that holds", () => {
    fc.assert(
      fc.property(fc.string({ minLength: 1 }), (command) => {
        const source = `await tools.exec_command({ cmd: ${JSON.stringify(command)}, workdir: 'a' });`;
        expect(listScriptCalls(source)).toEqual([{ kind: "command", command, directory: "a" }]);
      }),
    );
  });
});
