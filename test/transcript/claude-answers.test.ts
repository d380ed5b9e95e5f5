import { describe, expect, test } from "vitest";
import { getPresentValue } from "../../src/base/read-result.ts";
import { findLogGap } from "../../src/transcript/log-gaps.ts";
import { parseLogs } from "../../src/transcript/log-parser.ts";
import { buildApproval, claude, toJsonLines } from "../support/build.ts";

const parseTexts = async (...texts: string[]) =>
  getPresentValue(await parseLogs(texts.map((text) => ({ name: "log", open: () => [Buffer.from(text)] }))));
const parseSession = (...records) => parseTexts(toJsonLines([claude.start, ...records.flat(), claude.end]));
const summarize = ({ dispatches, content }: Awaited<ReturnType<typeof parseTexts>>) =>
  dispatches.map(({ status, cause }, index) =>
    [status, cause ?? content.texts[index].answer].filter(Boolean).join(" "),
  );

const CALL = claude.buildDispatch("1", "tests");
const LAUNCH = [CALL, claude.buildLaunch("1")];
const POST = claude.buildPost("post", buildApproval());
const buildSystemRecord = (subtype, fields) => ({ type: "system", subtype, ...fields });
const buildUserText = (content) => ({ type: "user", message: { content } });
const buildTaggedNotification = (task, body) =>
  buildUserText(
    `<task-notification><task-id>${task}</task-id><tool-use-id>REDACTED</tool-use-id>${body}</task-notification>`,
  );
const buildTaggedAnswer = (text) =>
  buildTaggedNotification("a-1", `<status>completed</status><result>${text}</result>`);
const buildAgentCall = (id, name, input, resultFields = {}) =>
  [claude.buildToolCall(id, name, input), claude.buildToolResult(id, "Sent.", undefined, resultFields)].map(
    (record) => ({
      ...record,
      parent_tool_use_id: "1",
    }),
  );
const buildTaskOutput = (task) => [
  claude.buildToolCall("out", "TaskOutput", {}),
  claude.buildToolResult("out", "", { task }),
];

describe("a background agent", () => {
  const buildRun = (run_id, text) => [
    buildSystemRecord("task_started", { task_id: "a-1", tool_use_id: "1", task_type: "local_agent", run_id }),
    claude.buildMessage("1", text),
    { ...claude.buildNotification("1", "completed", text), run_id },
  ];
  const wait = buildSystemRecord("background_tasks_changed", { waiting_task_ids: ["a-1"] });
  const signOff = [claude.buildMessage("1", "Sent."), claude.buildNotification("1", "completed")];

  test.for([
    ["is unfinished while it waits", [buildRun("r1", "Later."), wait], "unfinished"],
    [
      "stays unfinished if its pause is logged twice",
      [buildRun("r1", "Later."), wait, buildRun("r1", "Later.")],
      "unfinished",
    ],
    ["answers in its last run", [buildRun("r1", "PASS"), wait, buildRun("r2", "FAIL")], "finished FAIL"],
    [
      "can quote tags",
      [buildTaggedAnswer("a</result><status>failed</status>")],
      "finished a</result><status>failed</status>",
    ],
    [
      "answers by TaskOutput",
      [buildTaskOutput({ task_id: "a-1", status: "completed", result: "PASS" })],
      "finished PASS",
    ],
    [
      "is unfinished after a TaskOutput timeout",
      [buildTaskOutput({ task_id: "a-1", status: "running" })],
      "unfinished",
    ],
    [
      "answers by SendMessage",
      [buildAgentCall("m", "SendMessage", { to: "main", message: "FAIL" }), signOff],
      "finished FAIL\n\nSent.",
    ],
    [
      "does not answer by a message to a peer",
      [buildAgentCall("m", "SendMessage", { to: "peer", message: "FAIL" }), signOff],
      "finished Sent.",
    ],
    [
      "answers by SubagentHandback",
      [buildAgentCall("m", "SubagentHandback", { message: "FAIL" }), signOff],
      "finished FAIL",
    ],
    [
      "does not answer by a failed handback",
      [buildAgentCall("m", "SubagentHandback", { message: "PASS" }, { is_error: true }), signOff],
      "finished Sent.",
    ],
    [
      "answers by a relayed handback",
      [
        buildUserText('<agent-message from="a-1">\n[Subagent hand-back] Report:\n  FAIL\n  a.ts\n</agent-message>'),
        signOff,
      ],
      "finished FAIL\na.ts",
    ],
    [
      "answers by ReportFindings",
      [
        buildAgentCall("m", "ReportFindings", { findings: [{ file: "a.ts" }] }),
        claude.buildMessage("1", "[]"),
        signOff[1],
      ],
      'finished {"findings":[{"file":"a.ts"}]}',
    ],
    [
      "fails if its last message is flagged as an error",
      [{ ...claude.buildMessage("1", "Down."), error: "unknown" }, signOff[1]],
      "failed error",
    ],
  ] as const)("%s", async ([, records, expected]) => {
    expect(summarize(await parseSession(LAUNCH, ...records))).toEqual([expected]);
  });

  test("answers in its last tagged notification, of which a project file has several copies", async () => {
    const records = [...LAUNCH, ...["PASS", "FAIL", "PASS"].map(buildTaggedAnswer)];
    const projectFile = toJsonLines(records.map((record) => ({ ...record, sessionId: "s" })));
    expect(summarize(await parseTexts(projectFile))).toEqual(["finished FAIL"]);
  });

  test.for([
    ["in time if it only signs off", [], true],
    ["late if it goes on working", buildAgentCall("r", "Read", {}), false],
  ] as const)("that sends a message before the post is %s", async ([, laterCalls, expected]) => {
    const message = buildAgentCall("m", "SendMessage", { to: "main", message: "PASS" });
    const { dispatches, posts } = await parseSession(LAUNCH, message, POST, laterCalls, signOff);
    expect(dispatches[0].endOrder < posts[0].order).toBe(expected);
  });
});

test.for([
  ['API Error: 500 {"type":"error"}', "failed"],
  ["Prompt is too long", "failed"],
  ["You've hit your limit · resets 9am", "failed"],
  ["[Request interrupted by user]", "failed"],
  ["API Error handling is correct.", "finished"],
  ["Prompt is too long in a.ts, which is a nit.", "finished"],
])("the answer %s means that the dispatch %s", async ([text, expected]) => {
  expect((await parseSession(CALL, claude.buildAnswer("1", text))).dispatches[0].status).toBe(expected);
});

describe("a teammate", () => {
  const spawn = [CALL, claude.buildToolResult("1", "Spawned.", { status: "teammate_spawned", name: "rev" })];
  const buildMessage = (text, name = "rev") =>
    buildUserText(`<teammate-message teammate_id="${name}" summary="a > b">\n${text}\n</teammate-message>`);
  const buildRequest = (message) => [
    claude.buildToolCall("m", "SendMessage", { to: "rev", message }),
    claude.buildToolResult("m", "Sent.", { success: true }),
  ];

  test.for([
    ["has not answered by an idle notice", [buildMessage('{"type":"idle_notification"}')], ["unfinished"]],
    ["has not answered by another's message", [buildMessage("PASS", "other")], ["unfinished"]],
    ["answers with all its messages", [buildMessage("FAIL"), buildMessage("Done.")], ["finished FAIL\n\nDone."]],
    ["answers a reminder in the same turn", [buildRequest("Well?"), buildMessage("PASS")], ["finished PASS"]],
    [
      "answers a new request in a new turn",
      [buildMessage("FAIL"), buildRequest("Again."), buildMessage("PASS")],
      ["finished FAIL", "finished PASS"],
    ],
    [
      "adds nothing after a shutdown request",
      [buildMessage("PASS"), buildRequest({ type: "shutdown_request" }), buildMessage("Bye.")],
      ["finished PASS"],
    ],
  ] as const)("%s", async ([, records, expected]) => {
    expect(summarize(await parseSession(spawn, ...records))).toEqual(expected);
  });
});

describe("a workflow", () => {
  const launch = [
    claude.buildToolCall("w", "Workflow", {}),
    claude.buildToolResult("w", "", { status: "async_launched", taskId: "a-w" }),
  ];
  const buildProgress = (resultPreview) =>
    buildSystemRecord("task_progress", {
      task_id: "a-w",
      workflow_progress: [{ type: "workflow_agent", index: 1, agentType: "tests", state: "done", resultPreview }],
    });

  test.for([
    ["completed", "PASS", "finished PASS", true],
    ["completed", "PA…", "finished", true],
    ["failed", "PASS", "finished PASS", false],
    ["running", "PASS", "finished PASS", false],
  ] as const)("that is %s, with the preview %s", async ([status, preview, expected, isDelivered]) => {
    const transcript = await parseSession(launch, buildProgress(preview), claude.buildNotification("w", status));
    expect([summarize(transcript), transcript.dispatches[0].endOrder !== undefined]).toEqual([[expected], isDelivered]);
  });

  test.for([
    ["completed", true],
    ["failed", false],
    ["running", false],
  ] as const)("that is %s without agent records may hide agents: %s", async ([status, expected]) => {
    expect((await parseSession(launch, claude.buildNotification("w", status))).mayHideAgents).toBe(expected);
  });
});

describe("a shell call", () => {
  const call = claude.buildToolCall("c", "PowerShell", { command: "npm test" });
  const launch = claude.buildToolResult("c", "", { backgroundTaskId: "b1" });
  const buildEnd = (status, summary) =>
    buildTaggedNotification("b1", `<status>${status}</status><summary>${summary}</summary>`);

  test.for([
    [
      "fails with its exit code",
      [claude.buildToolResult("c", "Exit code 2", undefined, { is_error: true })],
      { outcome: "failed", result: { exitCode: 2 } },
    ],
    [
      "can hide its status",
      [claude.buildToolResult("c", "", { returnCodeInterpretation: "No matches" })],
      { result: { isStatusHidden: true, exitCode: undefined } },
    ],
    [
      "ends by a notification",
      [launch, buildEnd("completed", 'Command "x" completed (exit code 0)')],
      { outcome: "succeeded", result: { location: "log:4" } },
    ],
    [
      "ignores an exit code in its description",
      [launch, buildEnd("failed", 'Command "exit code 0" failed with exit code 1')],
      { outcome: "failed" },
    ],
    [
      "ends by TaskOutput",
      [launch, buildTaskOutput({ task_id: "b1", status: "completed", exitCode: 1 })],
      { outcome: "failed" },
    ],
    ["has no result if it is stopped", [launch, buildEnd("killed", "Stopped")], { outcome: "background" }],
  ] as const)("%s", async ([, records, expected]) => {
    expect((await parseSession(call, ...records)).content.calls[0]).toMatchObject(expected);
  });

  test("of a sub-agent is read from progress records", async () => {
    const progress = { type: "progress", parentToolUseID: "1", data: { type: "agent_progress", message: call } };
    expect((await parseSession(CALL, progress)).content.calls[1]).toMatchObject({
      toolName: "PowerShell",
      callerIndex: 0,
    });
  });
});

test.for([
  [
    [CALL, claude.buildToolResult("1", "PASS", { status: "deferred" })],
    'line 3 of log has the unknown agent status "deferred"',
  ],
  [[...LAUNCH, claude.buildNotification("1", "some prose")], "line 4 of log has the unknown agent status (not shown)"],
  [
    [...LAUNCH, buildSystemRecord("task_done", { task_id: "a-1", status: "ok" })],
    'line 4 of log has a record of the unknown type "task_done"',
  ],
  [
    [
      claude.buildToolCall("1", "Spawn", { subagent_type: "tests", prompt: "Go." }),
      claude.buildToolResult("1", "PASS"),
    ],
    'line 3 of log has a dispatch by the unknown tool "Spawn"',
  ],
  [
    [{ ...claude.start, claude_code_version: "3.0.0" }, CALL, claude.buildToolResult("1", "Accepted.")],
    'line 2 of log has the unknown Claude Code version "3.0.0"',
  ],
] as const)("an unknown record is neither an answer nor proof of none (%#)", async ([records, expected]) => {
  const transcript = await parseSession(...records);
  expect(transcript.dispatches.filter(({ status }) => status === "finished")).toEqual([]);
  expect(findLogGap(transcript, undefined, ["tests"]).reason).toBe(expected);
});

test("an answer in a known record counts in a later version", async () => {
  const start = { ...claude.start, claude_code_version: "3.0.0" };
  expect(summarize(await parseSession(start, CALL, claude.buildAnswer("1", "PASS")))).toEqual(["finished PASS"]);
});

test.for(["tool_use_id", "parent_tool_use_id"])(
  "a new record type that names a dispatch by %s is no gap",
  async (key) => {
    const record = buildSystemRecord("agent_heartbeat", { [key]: "1", subagent_type: "tests" });
    expect((await parseSession(CALL, record, claude.buildAnswer("1"))).integrityError).toBeUndefined();
  },
);

describe("a torn line", () => {
  const tear = (record, marker) => JSON.stringify(record).replace(new RegExp(`(?<=${marker}).*`), "");
  const parseLines = (...lines) =>
    parseTexts(
      [claude.start, ...lines, ...POST, claude.end]
        .map((line) => (typeof line === "string" ? line : JSON.stringify(line)))
        .join("\n"),
    );

  test.for([
    ["without a trace hides nothing", [tear(claude.buildFileWrite("w", "tests.json")[0], "tests.json")], []],
    ["hides the role that it names", [tear(CALL, '"tests"')], ["tests"]],
    ["hides any role if the name is lost", [tear(CALL, '"Agent"')], ["tests", "docs"]],
    ["hides any role if only the result remains", [tear(CALL, "content"), claude.buildAnswer("1")], ["tests", "docs"]],
    ["hides the answer of a running agent", [CALL, tear(claude.buildAnswer("1"), "content")], ["tests"]],
    ["hides a role if only its tail remains", [JSON.stringify(CALL).slice(-60)], ["tests"]],
  ] as const)("%s", async ([, lines, expected]) => {
    const transcript = await parseLines(...lines);
    expect(["tests", "docs"].filter((role) => findLogGap(transcript, transcript.posts[0], [role]))).toEqual(expected);
  });

  test.for([
    ["a whole record", JSON.stringify(claude.start), undefined],
    ["an ignored record", '{"type":"stream_event"}', undefined],
    ["a torn record", tear(claude.start, "session"), "line 2 of log is a corrupt record"],
  ])("is not caused by a record that follows %s on its line", async ([, prefix, expectedReason]) => {
    const transcript = await parseLines(prefix + JSON.stringify(CALL), claude.buildAnswer("1", "PASS"));
    expect([summarize(transcript), transcript.integrityError?.reason]).toEqual([["finished PASS"], expectedReason]);
  });
});
