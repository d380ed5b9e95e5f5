import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findFullyMatchedAgents } from "../../src/checks/bipartite-matching.ts";
import { buildApproval, buildClaudeLog, buildComment, buildQueue, claude, toJsonLines } from "../support/build.ts";
import { checkFiles, createTempDirectory, readText, replayUploadedFiles, runCli } from "../support/cli.ts";

const buildPolicy = (rule) => ({ "policy.yml": { version: 1, rules: [{ id: "r", ...rule }] } });
const POST = claude.buildPost("post", buildComment());

/** Every verdict here must also be reached from the saved inputs alone, which hold no text of the log. */
async function checkAndReplay(rule, records, files = {}, env = {}) {
  const report = await checkFiles(
    { ...buildQueue(buildComment()), ...buildPolicy(rule), ...buildClaudeLog(records), ...files },
    [],
    env,
  );
  expect(await replayUploadedFiles(report.root)).toMatchObject({
    outcome: report.outcome,
    violations: report.violations,
    partial: false,
  });
  expect(readText(report.root, "agent/dispatch-gate.inputs.json")).not.toContain("PRIVATE");
  return report.violations.map(({ detail }) => detail).join(" ") || report.outcome;
}
const assignCaller = (id, records) => records.map((record) => ({ ...record, parent_tool_use_id: id }));
const buildDispatchWithCalls = (id, role, ...inner) => [
  claude.buildDispatch(id, role),
  ...assignCaller(id, inner.flat()),
  claude.buildAnswer(id),
];
const buildResumedTurn = (id, agent, text) => [
  claude.buildToolCall(id, "SendMessage", {}),
  claude.buildToolResult(id, "", { resumedAgentId: `a-${agent}` }),
  claude.buildMessage(agent, text),
  claude.buildNotification(agent, "completed"),
];

describe("ran", () => {
  const A = { agents: ["a"] };
  const failed = [
    claude.buildDispatch("1", "a"),
    claude.buildToolResult("1", "API Error: 529 Overloaded", { agentId: "a-1" }, { is_error: true }),
  ];
  test.for([
    ["in time", A, [claude.buildFinishedDispatch("1", "a"), POST], "pass"],
    ["after the post", A, [POST, claude.buildFinishedDispatch("1", "a")], /answered \(.*:5\) only after add_comment/],
    [
      "before a second post that gh-aw drops",
      A,
      [POST, claude.buildFinishedDispatch("1", "a"), claude.buildPost("again", buildComment())],
      /only after/,
    ],
    [
      "after a post that failed",
      A,
      [
        POST[0],
        claude.buildFailure("post"),
        claude.buildFinishedDispatch("1", "a"),
        claude.buildPost("again", buildComment()),
      ],
      "pass",
    ],
    [
      "after a sub-agent's post",
      A,
      [buildDispatchWithCalls("0", "b", POST), claude.buildFinishedDispatch("1", "a")],
      /only after/,
    ],
    [
      "after a command that posted and then failed",
      A,
      [
        claude.buildToolCall("s", "Bash", { command: "safeoutputs add_comment --body x; false" }),
        claude.buildToolResult("s", 'Exit code 1\n{"result":"success"}', undefined, { is_error: true }),
        claude.buildFinishedDispatch("1", "a"),
      ],
      /only after/,
    ],
    ["failed", A, failed, /failed with an error \(HTTP 529/],
    ["attempted", { ...A, attempted: true }, failed, "pass"],
    [
      "stopped is not attempted",
      { ...A, attempted: true },
      [claude.buildDispatch("1", "a"), claude.buildLaunch("1"), claude.buildNotification("1", "stopped")],
      /was stopped/,
    ],
    [
      "tools that failed",
      { ...A, tools: 1 },
      buildDispatchWithCalls("1", "a", claude.buildShellCall("s", "cat PRIVATE", { is_error: true })),
      /0 tool calls that succeeded/,
    ],
    [
      "tools of an earlier turn",
      { ...A, tools: 1 },
      [failed[0], assignCaller("1", claude.buildShellCall("s", "ls")), failed[1], buildResumedTurn("2", "1", "Fine.")],
      "pass",
    ],
    [
      "a model",
      { ...A, model: ["*opus*"] },
      [claude.buildDispatch("1", "a"), claude.buildToolResult("1", "Fine.", { resolvedModel: "vendor/Opus-4" })],
      "pass",
    ],
    ["no model", { ...A, model: ["*opus*"] }, claude.buildFinishedDispatch("1", "a"), /a model that it does not name/],
    [
      "after",
      { ...A, after: ["b"] },
      [claude.buildFinishedDispatch("1", "b"), claude.buildFinishedDispatch("2", "a")],
      "pass",
    ],
    [
      "alongside",
      { ...A, after: ["b"] },
      [
        claude.buildDispatch("1", "b"),
        claude.buildDispatch("2", "a"),
        claude.buildAnswer("1"),
        claude.buildAnswer("2"),
      ],
      /before b had answered/,
    ],
    [
      "by prompt",
      { agents: ["logic", "docs"], by: "prompt" },
      claude.buildFinishedDispatch("1", undefined, "Fine.", { description: "All", prompt: "PRIVATE logic and docs" }),
      /docs shares .* described as: "All"/,
    ],
  ] as const)("%s", async ([, ran, records, expected]) => {
    expect(await checkAndReplay({ ran }, records)).toMatch(expected);
  });

  test.for([
    [[12, "src/a.ts"], "pass"],
    [[12, 40, 1], /names 40, 1\./],
    [[], "pass"],
    [undefined, /list.json does not exist/],
  ] as const)("each of %j", async ([list, expected]) => {
    const records =
      list?.length === 0
        ? []
        : [
            claude.buildFinishedDispatch("1", "a", "Fine.", { prompt: "PRIVATE #12, 1.40" }),
            claude.buildFinishedDispatch("2", "a", "Fine.", { prompt: "See src/a.ts." }),
          ];
    expect(
      await checkAndReplay({ ran: { ...A, each: { file: "list.json", pointer: "" } } }, records, {
        "review/list.json": list,
      }),
    ).toMatch(expected);
  });

  test("a torn dispatch matters only before the post", async () => {
    const truncatedRecord = `${JSON.stringify(claude.buildDispatch("1", "a")).slice(0, -12)}\n`;
    const buildRawLog = (...parts) => ({ "agent-stdio.log": toJsonLines([claude.start]) + parts.join("") });
    expect([
      await checkAndReplay({ ran: A }, [], buildRawLog(truncatedRecord, toJsonLines(POST))),
      await checkAndReplay({ ran: A }, [], buildRawLog(toJsonLines(POST), truncatedRecord)),
    ]).toEqual(["error", expect.stringContaining("never dispatched")]);
  });

  test("a missing log is an error that says how to get it", async () => {
    expect((await checkFiles({ ...buildQueue(buildComment()), ...buildPolicy({ ran: A }) })).errors).toEqual([
      expect.stringContaining("AWF_SESSION_STATE_DIR"),
    ]);
  });

  test("bipartite matching agrees with an exhaustive search", () => {
    const names = ["a", "b", "c"];
    const hasMatching = (requiredNames, prompts) =>
      requiredNames.length === 0 ||
      prompts.some(
        (prompt, index) =>
          prompt.includes(requiredNames[0]) && hasMatching(requiredNames.slice(1), prompts.toSpliced(index, 1)),
      );
    fc.assert(
      fc.property(fc.array(fc.subarray(names), { maxLength: 7 }), fc.integer({ min: 1, max: 2 }), (prompts, calls) => {
        const matchedNames = [];
        for (const name of names) {
          const requiredNames = [...matchedNames, name].flatMap((one) => Array(calls).fill(one));
          if (hasMatching(requiredNames, prompts)) matchedNames.push(name);
        }
        expect([
          ...findFullyMatchedAgents(
            new Map(names.map((name) => [name, prompts.filter((prompt) => prompt.includes(name))])),
            calls,
          ),
        ]).toEqual(matchedNames);
      }),
    );
  });
});

test.for([
  [
    { pointer: "/v", "one-of": ["YES"] },
    claude.buildFinishedDispatch("1", "a", 'PRIVATE {"v": "YES"} and {"other": 1}'),
    "pass",
  ],
  [
    { pointer: "/v", "one-of": ["YES"] },
    [claude.buildFinishedDispatch("1", "a", '{"v": "YES"}'), buildResumedTurn("2", "1", '{"v": "NO"}')],
    /has "NO"/,
  ],
  [
    { pointer: "/v", "one-of": ["YES"] },
    claude.buildFinishedDispatch("1", "a", '{"v": "it is PRIVATE"}'),
    /has another value/,
  ],
  [{ pointer: "/v", lacks: "NO" }, claude.buildFinishedDispatch("1", "a", "PRIVATE"), /has no value/],
  [{ pointer: "/v", lacks: "NO" }, claude.buildFinishedDispatch("1", "a", '{"v": {"w": "NO"}}'), /must not contain/],
  [{ pointer: "/v", "max-length": 1 }, claude.buildFinishedDispatch("1", "a", '{"v": [1, 2]}'), /length 2/],
  [{ contains: "x" }, [], /never dispatched/],
] as const)("answer %j", async ([tests, records, expected]) => {
  expect(await checkAndReplay({ answer: { agents: ["a"], ...tests } }, records)).toMatch(expected);
});

const TESTS = claude.buildShellCall("t", "cd web && npm test PRIVATE");
test.for([
  ["after the edit", [claude.buildFileWrite("w", "a.ts"), TESTS], "pass"],
  ["before an edit elsewhere", [TESTS, claude.buildFileWrite("w", "/tmp/gh-aw/notes.md")], "pass"],
  ["in the command that posts", claude.buildShellCall("t", "npm test && safeoutputs add_comment --body x"), "pass"],
  [
    "before a sub-agent's edit",
    [TESTS, buildDispatchWithCalls("1", "a", claude.buildFileWrite("w", "a.ts"))],
    /edited after/,
  ],
  ["after the post", [POST, TESTS], /never ran/],
  ["as another script", claude.buildShellCall("t", "npm test:lint"), /never ran/],
  ["in the background", [TESTS[0], claude.buildToolResult("t", "", { backgroundTaskId: "b" })], /had not finished/],
] as const)("a command that succeeds %s", async ([, records, expected]) => {
  expect(await checkAndReplay({ command: { runs: "npm test" } }, records)).toMatch(expected);
});

test.for([
  [{ equals: true }, " TRUE ", true],
  [{ equals: true }, "False", false],
  [{ equals: true }, "no", true],
  [{ equals: false }, 0, true],
  [{ in: ["draft"] }, "ready", false],
  [{ in: ["draft"] }, "", true],
  [{ in: ["draft"] }, ["draft"], true],
  [{ "at-least": 3 }, "2", false],
] as const)("when %j, the value %j makes the rule apply: %s", async ([condition, value, applies]) => {
  expect(
    (await checkAndReplay({ when: { file: "f.json", pointer: "/v", ...condition }, count: { max: 0 } }, [], {
      "review/f.json": { v: value },
    })) !== "pass",
  ).toBe(applies);
});

test.for([
  [{ event: ["push"] }, { GITHUB_EVENT_NAME: "schedule" }, false],
  [{ event: ["push"] }, {}, true],
  [{ event: ["Pull-Request"] }, { GITHUB_EVENT_NAME: "pull_request" }, true],
  [{ type: "add-comment", field: "body", in: ["triage done."] }, {}, true],
  [{ type: "add_comment", field: "body", equals: "other" }, {}, false],
] as const)("when %j with %j applies: %s", async ([when, env, applies]) => {
  expect((await checkAndReplay({ when, count: { max: 0 } }, [], {}, env)) !== "pass").toBe(applies);
});

describe("a policy's own tests", () => {
  const RULES = "version: 1\nrules:\n  - { id: panel, ran: { agents: [a] } }\n  - { id: quiet, count: { max: 1 } }\n";
  const runPolicyTests = (tests) => runCli(["test", join(createTempDirectory({ "p.yml": RULES + tests }), "p.yml")]);

  test("a failure says what was found, and a rule that no test makes fail is named", async () => {
    const run = await runPolicyTests(
      "tests: [{ name: wrong, dispatches: [{ role: a, status: failed }], queue: [add_comment], expect: pass }]",
    );
    expect([run.exitCode, run.stdout]).toEqual([
      1,
      expect.stringMatching(/✖ wrong\n.*got panel.*\n.*failed with an error[\s\S]*fail: quiet\./),
    ]);
  });

  test.for([
    ["", "has no tests"],
    [
      "tests:\n  - { name: n, expect: [panle] }",
      'line 6: tests[0].expect has "panle", which no rule reports. Did you mean "panel"?',
    ],
    ["tests:\n  - { name: n, dispatches: [{ role: a, stauts: failed }], expect: pass }", 'Did you mean "status"?'],
    [
      "  - { id: c, ran: { agents: [a], atempted: true } }",
      'line 5: rules[2].ran.atempted is not a known key. Did you mean "attempted"?',
    ],
  ])("%j exits 3", async ([tests, message]) => {
    expect(await runPolicyTests(tests)).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(message) });
  });

  test("they are not part of its digest", async () => {
    const getDigest = async (text) => (await checkFiles({ ...buildQueue(), "policy.yml": text })).policy.sha256;
    expect(await getDigest(`${RULES}tests: [{ name: n, expect: pass }]`)).toBe(await getDigest(RULES));
  });

  test("explain shows one of its rules with its check's options", async () => {
    expect(
      (await runCli(["explain", "--policy", join(createTempDirectory({ "p.yml": RULES }), "p.yml"), "panel"])).stdout,
    ).toMatch(/"agents":\["a"\][\s\S]*attempted +A dispatch that failed/);
  });
});

describe("inspect", () => {
  const runInspect = (files, ...args) => {
    const directory = createTempDirectory(files);
    return runCli([
      "inspect",
      join(directory, "agent-stdio.log"),
      ...args.map((arg) => (arg in files ? join(directory, arg) : arg)),
    ]);
  };

  test("shows the dispatches with the posts between them", async () => {
    const { stdout } = await runInspect(
      buildClaudeLog(
        claude.buildDispatch("1", "a"),
        claude.buildPost("p", buildApproval()),
        claude.buildAnswer("1"),
        claude.buildFinishedDispatch("2", "b"),
      ),
    );
    expect(stdout).toMatch(
      /a +finished +still running when submit.*\n +→ submit_pull_request_review +queued.*\n +b +finished/,
    );
  });

  test("applies the rules about the log, and says that it skips those about the queue", async () => {
    const rules = [
      { id: "r", for: ["add_labels"], ran: { agents: ["a"] } },
      { id: "q", count: { min: 1 } },
    ];
    const run = await runInspect(
      { ...buildClaudeLog(), "p.yml": { version: 1, rules } },
      "--policy",
      "p.yml",
      "--format",
      "json",
    );
    expect([run.exitCode, run.parseJson().rules]).toMatchObject([
      1,
      [{ status: "failed" }, { status: "skipped", reason: expect.stringContaining("about the queue") }],
    ]);
  });

  test("rejects a file that is not a log", async () => {
    expect(await runInspect({ "agent-stdio.log": "text" })).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining("not readable"),
    });
  });
});
