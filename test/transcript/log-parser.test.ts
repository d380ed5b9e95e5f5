import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { forEachLine } from "../../src/transcript/lines.ts";
import { listLogsAtPath } from "../../src/transcript/log-discovery.ts";
import { parseLogs } from "../../src/transcript/log-parser.ts";
import { buildApproval, buildQueue, CORRECTNESS, claude, toJsonLines } from "../support/build.ts";
import { checkFiles, createTempDirectory } from "../support/cli.ts";

const parseChunks = (...logs) => parseLogs(logs.map((chunks) => ({ name: "log", open: () => chunks })));
const parseRecords = async (...logs) =>
  (await parseChunks(...logs.map((records) => [Buffer.from(toJsonLines(records.flat()))]))).value;
const summarize = ({ dispatches, content }) =>
  dispatches.map(({ role, status, cause }, index) =>
    [role, status, cause ?? content.texts[index].answer].filter(Boolean).join(" "),
  );

const buildEvent = (type, data = {}, extraFields = {}) => ({ type, data, ...extraFields });
const copilot = {
  buildStart: (sessionId = "s") => buildEvent("session.start", { sessionId }),
  end: buildEvent("session.shutdown"),
  buildDispatch: (mode?) => [
    buildEvent("tool.execution_start", { toolCallId: "1", toolName: "task", arguments: { agent_type: "t", mode } }),
    buildEvent("subagent.started", { toolCallId: "1", agentName: "tests" }, { agentId: "ag" }),
  ],
  buildResult: (content, success = true) =>
    buildEvent("tool.execution_complete", { toolCallId: "1", success, result: { content } }),
  buildCompletion: (extraFields = {}) =>
    buildEvent("subagent.completed", { toolCallId: "1", agentName: "tests", ...extraFields }),
};

describe("Claude Code", () => {
  const call = claude.buildDispatch("1", "tests");
  test.for([
    [
      "the answer comes from tool_use_result, not from the result block",
      [call, claude.buildAnswer("1", "FAIL")],
      ["tests finished FAIL"],
    ],
    [
      "Task, with the default role",
      [claude.buildToolCall("1", "Task", {}), claude.buildToolResult("1", "PASS")],
      ["general-purpose finished PASS"],
    ],
    ["TaskCreate is not a dispatch", [claude.buildToolCall("1", "TaskCreate", { subagent_type: "tests" })], []],
    ["an error", [call, claude.buildFailure("1")], ["tests failed error"]],
    ["a repeated record", [call, call, claude.buildAnswer("1", "x")], ["tests finished x"]],
    [
      "a retry that reuses an id",
      [
        call,
        claude.buildFailure("1"),
        claude.end,
        { ...claude.start, session_id: "t" },
        call,
        claude.buildAnswer("1", "x"),
      ],
      ["tests failed error", "tests finished x"],
    ],
    ["a launch without an end", [call, claude.buildLaunch("1")], ["tests unfinished"]],
    [
      "a remote launch",
      [call, claude.buildToolResult("1", "", { status: "remote_launched", taskId: "a-1" })],
      ["tests unfinished"],
    ],
    [
      "the summary of a background agent",
      [call, claude.buildLaunch("1"), claude.buildNotification("1", "completed", "PASS")],
      ["tests finished PASS"],
    ],
    [
      "the last message takes precedence over the summary",
      [
        call,
        claude.buildLaunch("1"),
        claude.buildMessage("1", "PASS"),
        claude.buildMessage("1", "FAIL"),
        claude.buildNotification("1", "completed", "PASS"),
      ],
      ["tests finished FAIL"],
    ],
    [
      "an end before its launch",
      [call, claude.buildNotification("1", "completed"), claude.buildLaunch("1")],
      ["tests finished"],
    ],
    [
      "an error that a later record calls completed",
      [call, claude.buildLaunch("1"), claude.buildNotification("1", "failed"), claude.buildAnswer("1")],
      ["tests failed error"],
    ],
    [
      "the turn limit",
      [call, claude.buildToolResult("1", "", { status: "completed", turnLimit: {}, content: [] })],
      ["tests failed cut-off"],
    ],
    [
      "only the engine's own note",
      [
        call,
        claude.buildToolResult("1", "", {
          status: "completed",
          harnessNoteCount: 1,
          content: [{ type: "text", text: "Note" }],
        }),
      ],
      ["tests failed empty"],
    ],
    [
      "narration before a tool call",
      [
        call,
        claude.buildLaunch("1"),
        claude.buildMessage("1", "Reading."),
        { ...claude.buildToolCall("r", "Read", {}), parent_tool_use_id: "1" },
        claude.buildNotification("1", "completed", "Reading."),
      ],
      ["tests failed empty"],
    ],
    [
      "a forked skill of an old version",
      [
        claude.buildToolCall("1", "Skill", { skill: "s" }),
        claude.buildToolResult("1", "", { status: "forked", result: "x" }),
      ],
      ["general-purpose finished x"],
    ],
    [
      "a stopped agent",
      [call, claude.buildLaunch("1"), claude.buildNotification("1", "stopped")],
      ["tests failed stopped"],
    ],
    [
      "a shell command's notification",
      [call, claude.buildLaunch("1"), claude.buildNotification("shell", "completed")],
      ["tests unfinished"],
    ],
    [
      "events quoted in a result",
      [
        claude.buildToolCall("r", "Read", {}),
        claude.buildToolResult("r", toJsonLines(claude.buildFinishedDispatch("1", "tests"))),
      ],
      [],
    ],
  ] as const)("%s", async ([, records, expected]) => {
    const transcript = await parseRecords([claude.start, ...records, claude.end]);
    expect([summarize(transcript), transcript.integrityError]).toEqual([expected, undefined]);
  });
});

describe("Copilot CLI", () => {
  const buildMessage = (content, data, extraFields?) =>
    buildEvent("assistant.message", { content, ...data }, extraFields);
  test.for([
    [
      "a foreground dispatch",
      [copilot.buildDispatch(), copilot.buildCompletion(), copilot.buildResult("PASS")],
      "tests finished PASS",
    ],
    [
      "a background dispatch",
      [
        copilot.buildDispatch("background"),
        copilot.buildResult("PASS"),
        buildMessage("FAIL", { parentToolCallId: "1" }),
        copilot.buildCompletion(),
      ],
      "tests finished FAIL",
    ],
    [
      "a message identified by its agent id",
      [
        copilot.buildDispatch("background"),
        buildMessage("FAIL", {}, { agentId: "ag" }),
        buildMessage("PASS"),
        copilot.buildCompletion(),
      ],
      "tests finished FAIL",
    ],
    [
      "a launch without an end",
      [copilot.buildDispatch("background"), copilot.buildResult("Started.")],
      "tests unfinished",
    ],
    ["a cancellation", [copilot.buildDispatch(), copilot.buildCompletion({ cancelled: true })], "tests failed stopped"],
    ["a failure", [copilot.buildDispatch(), buildEvent("subagent.failed", { toolCallId: "1" })], "tests failed error"],
    ["a failed task call", [copilot.buildDispatch()[0], copilot.buildResult("", false)], "t failed error"],
  ] as const)("%s", async ([, records, expected]) => {
    expect(summarize(await parseRecords([copilot.buildStart(), ...records, copilot.end]))).toEqual([expected]);
  });

  test("copies of a session count once, and a retry counts again", async () => {
    const buildSession = (id) => [
      copilot.buildStart(id),
      copilot.buildDispatch(),
      copilot.buildCompletion(),
      copilot.end,
    ];
    expect(summarize(await parseRecords(buildSession("a"), buildSession("a"), buildSession("b")))).toHaveLength(2);
  });

  test("a resumed session needs its own end record", async () => {
    expect(
      (await parseRecords([copilot.buildStart(), copilot.end, buildEvent("session.resume")])).integrityError.reason,
    ).toBe("log has no end");
  });

  test("its events are found below the sandbox, beside a plain-text log", async () => {
    const log = {
      "sandbox/agent/logs/s/events.jsonl": toJsonLines([copilot.buildStart(), copilot.end]),
      "agent-stdio.log": "plain\n",
    };
    expect((await checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...log })).codes).toEqual([
      "evidence-uncorroborated",
    ]);
  });
});

test("an unreadable log is an integrity error of the whole transcript", async () => {
  const missing = {
    name: "b",
    open() {
      throw new Error("gone");
    },
  };
  const complete = { name: "a", open: () => [Buffer.from(toJsonLines([claude.start, claude.end]))] };
  expect((await parseLogs([complete, missing])).value.integrityError.reason).toBe("b cannot be read: gone");
});

test("a line over the limit is dropped, and the next is read", async () => {
  const lines = [];
  await forEachLine(
    ["short\nlo", "oooo", "ong\nlast"].map((text) => Buffer.from(text)),
    5,
    (line) => lines.push(line?.toString()),
  );
  expect(lines).toEqual(["short", undefined, "last"]);
});

test("other output, ANSI colors, CRLF, the encoding and the chunk sizes do not change the transcript", async () => {
  const records = [
    claude.start,
    ...claude.buildFinishedDispatch("1", "révision ✓ 🙂", "PASS"),
    claude.buildDispatch("2", "b"),
    claude.buildLaunch("2"),
    claude.buildToolCall("3", "Bash", { command: "dispatch.ts" }),
    claude.end,
  ];
  const omitLocations = ({ dispatches, content: { texts }, ...rest }) => ({
    ...rest,
    texts,
    dispatches: dispatches.map(({ location, endLocation, ...dispatch }) => dispatch),
  });
  const expected = omitLocations(await parseRecords(records));
  const noise = fc.oneof(
    fc.constantFrom("", "{", "{ a: 1 }", '{"level":"info"}'),
    fc.string({ unit: "grapheme" }).map((text) => `[INFO] ${text}`),
  );
  const lineFormat = fc.record({
    before: fc.array(noise, { maxLength: 2 }),
    color: fc.constantFrom("", "\u001b[32m"),
    prefix: fc.constantFrom("", "Warning: slow... ", '{"level":"info"}'),
    end: fc.constantFrom("\n", "\r\n"),
  });
  const encoding = fc.constantFrom(["", "utf8"], ["\ufeff", "utf8"], ["\ufeff", "utf16le"]);
  const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });

  await fc.assert(
    fc.asyncProperty(
      fc.tuple(...records.map(() => lineFormat)),
      encoding,
      sizes,
      async (lineFormats, [byteOrderMark, encodingName], lengths) => {
        const text = lineFormats
          .map(({ before, color, prefix, end }, index) =>
            [...before, prefix + color + JSON.stringify(records[index]) + color, ""].join(end),
          )
          .join("");
        const bytes = Buffer.from(byteOrderMark + text, encodingName);
        const chunks = [];
        for (let offset = 0; offset < bytes.length; offset += chunks.at(-1).length)
          chunks.push(bytes.subarray(offset, offset + lengths[chunks.length % lengths.length]));
        expect(omitLocations((await parseChunks(chunks)).value)).toEqual(expected);
      },
    ),
  );
});

const RECORDS = [claude.start, ...claude.buildFinishedDispatch("1", "a", 'x, "]}\\ y\n'), claude.end];
const parseTexts = async (...chunks) => (await parseChunks(chunks.map((text) => Buffer.from(text)))).value;

test("a JSON array parses like JSON Lines, with any indentation and chunk size", async () => {
  const expected = await parseRecords(RECORDS);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(0, 2, "\t"), fc.integer({ min: 1, max: 80 }), async (indent, size) => {
      expect(
        await parseTexts(...`\n${JSON.stringify(RECORDS, null, indent)}\n`.match(new RegExp(`[^]{1,${size}}`, "g"))),
      ).toEqual(expected);
    }),
  );
});

test("a record that debug lines split is joined", async () => {
  const lines = toJsonLines(RECORDS).split("\n");
  const debug = "2027-01-04T14:29:36.694Z [DEBUG] Hooks: none\n";
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 15, max: lines[2].length }),
      fc.integer({ min: 1, max: 2 }),
      async (offset, count) => {
        const transcript = await parseTexts(
          lines.with(2, lines[2].slice(0, offset) + debug.repeat(count) + lines[2].slice(offset)).join("\n"),
        );
        expect([summarize(transcript), transcript.integrityError]).toEqual([
          summarize(await parseRecords(RECORDS)),
          undefined,
        ]);
      },
    ),
  );
});

test("a project file is read with its sub-agents' files, in timestamp order", async () => {
  const buildRecord = (second, record, extraFields = {}) => ({
    ...record,
    sessionId: "s",
    timestamp: `2027-01-04T10:00:0${second}Z`,
    ...extraFields,
  });
  const buildSubAgentRecord = (second, record) =>
    buildRecord(second, record, { isSidechain: true, agentId: "a-1", parent_tool_use_id: undefined });
  const { tool_use_result: toolUseResult, ...launch } = claude.buildLaunch("1");
  const notification = {
    type: "user",
    message: { content: "<task-notification><task-id>a-1</task-id><status>completed</status></task-notification>" },
  };
  const directory = createTempDirectory({
    "s.jsonl": toJsonLines([
      buildRecord(1, claude.buildDispatch("1", "a")),
      buildRecord(2, launch, { toolUseResult }),
      buildRecord(6, notification),
    ]),
    "s/subagents/agent-a-1.jsonl": toJsonLines([
      ...claude.buildShellCall("r", "ls").map((record) => buildSubAgentRecord(3, record)),
      buildSubAgentRecord(5, claude.buildMessage("1", "Fine.")),
    ]),
  });
  const transcript = (await parseLogs(listLogsAtPath(`${directory}/s.jsonl`))).value;
  expect([summarize(transcript), transcript.dispatches, transcript.integrityError]).toMatchObject([
    ["a finished Fine."],
    [{ succeededCallCount: 1, seconds: 5 }],
    undefined,
  ]);
});

test("a notification in a project file is matched by its tool-use-id", async () => {
  const content =
    "<task-notification><tool-use-id>1</tool-use-id><status>completed</status><result>PASS</result></task-notification>";
  const dispatch = claude.buildDispatch("1", "tests", { run_in_background: true });
  const transcript = await parseRecords([claude.start, dispatch, { type: "user", message: { content } }, claude.end]);
  expect(summarize(transcript)).toEqual(["tests finished PASS"]);
});

describe("a log that the user names", () => {
  const createLogs = () => {
    const directory = createTempDirectory({ "logs/s.jsonl": toJsonLines(RECORDS), "logs/s/subagents/a.jsonl": "" });
    symlinkSync("logs/s.jsonl", `${directory}/file-link`);
    symlinkSync("logs", `${directory}/directory-link`);
    symlinkSync("missing.jsonl", `${directory}/dangling-link`);
    symlinkSync("s.jsonl", `${directory}/logs/inner-link.jsonl`);
    return directory;
  };

  test.for([
    ["file-link", ["file-link", "s/subagents/a.jsonl"]],
    ["directory-link", ["directory-link/s.jsonl", "directory-link/s/subagents/a.jsonl"]],
  ] as const)("may be a %s, but links below it are not followed", async ([name, expectedNames]) => {
    const logs = listLogsAtPath(`${createLogs()}/${name}`);
    expect(logs.map((log) => log.name)).toEqual(expectedNames);
    expect((await parseLogs(logs)).value.dispatches).toMatchObject([{ role: "a", status: "finished" }]);
  });

  test("is unreadable if it is a dangling link", async () => {
    expect((await parseLogs(listLogsAtPath(`${createLogs()}/dangling-link`))).error).toEqual({
      kind: "unreadable-log",
      cause: "dangling-link cannot be read: no such file or directory",
    });
  });
});
