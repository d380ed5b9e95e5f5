import { describe, expect, test } from "vitest";
import { isFileReference } from "../../../src/presets/baseline/rules/post-body.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildQueue,
  claude,
} from "../../support/build.ts";
import { checkFiles, createTempDirectory, readDirectoryTree, replayUploadedFiles, runCli } from "../../support/cli.ts";

const CLAIM = buildComment("All tests pass.");
const COMMENT = buildComment("Looks good.");

/** Checks a run whose log is `before`, the post of `item` and `after`, and asserts that its replay agrees. */
async function checkPost(before, item, after: unknown[] = [], policy = "{version: 1, extends: baseline}") {
  const log = buildClaudeLog(before, claude.buildPost("post", item), after);
  const report = await checkFiles({ ...log, ...buildQueue(item), "policy.yml": policy });
  const replay = await replayUploadedFiles(report.root);
  expect(replay).toMatchObject({ agrees: true, outcome: report.outcome, warnings: report.warnings });
  return report;
}

async function listFindingCodes(...args: Parameters<typeof checkPost>) {
  const { codes, warningCodes } = await checkPost(...args);
  return [...codes, ...warningCodes.map((code) => `warning ${code}`)];
}

const buildRun = (id, command, output, isError = false) => [
  claude.buildToolCall(id, "Bash", { command }),
  claude.buildToolResult(id, output, undefined, { is_error: isError }),
];
const buildPass = (id, command = "npm test") => buildRun(id, command, "Tests: 52 passed, 52 total");
const buildFail = (id, command = "npm test") => buildRun(id, command, "Tests: 2 failed, 50 passed, 52 total", true);
const buildEdit = (id, path = "src/cart.js") => claude.buildFileWrite(id, path);
const buildLaunch = (id, role, fields = {}) => [claude.buildDispatch(id, role, fields), claude.buildLaunch(id)];
const buildCrash = (id, role, fields = {}) => [claude.buildDispatch(id, role, fields), claude.buildFailure(id)];
const buildUserText = (content) => ({ type: "user", message: { content } });

describe("test-claim", () => {
  const [FALSE, STALE] = [["false-test-claim"], ["warning stale-test-claim"]];

  test.each([
    ["the last run failed", [buildPass("a"), buildFail("b")], FALSE],
    ["a pipe hides the exit code", [buildRun("a", "npm test | tail", "Tests: 2 failed, 2 total")], FALSE],
    ["only documentation was edited since", [buildFail("a"), buildEdit("b", "README.md")], FALSE],
    [
      "a commit follows the failure",
      [buildFail("a"), buildRun("b", "git commit -m 'Fix tests'", "1 file changed")],
      FALSE,
    ],
    ["no test ran", [buildEdit("a")], []],
    ["a later run passed", [buildFail("a"), buildPass("b")], []],
    ["a later run has no visible result", [buildFail("a"), buildRun("b", "npm test >/dev/null; ls", "")], []],
    ["an unknown script ran later", [buildFail("a"), buildRun("b", "./scripts/run-tests.sh", "Done.")], []],
    ["a commit hook ran the tests later", [buildFail("a"), buildPass("b", "git commit -m Fix")], []],
    ["another command of the call failed", [buildRun("a", "npm test && npm run lint", "Exit code 1", true)], []],
    [
      "the failure was on stashed code",
      [buildEdit("a"), buildPass("b"), buildFail("c", "git stash; npm test; git stash pop")],
      [],
    ],
    ["a file was edited after a failure", [buildFail("a"), buildEdit("b")], STALE],
    ["a file was edited after a pass", [buildPass("a"), buildEdit("b")], STALE],
  ])("%s", async (_, records, expected) => {
    expect(await listFindingCodes(records, CLAIM)).toEqual(expected);
  });

  test("a claim about some tests is false only if no run passed", async () => {
    const claim = buildComment("The cart tests pass.");
    expect(await listFindingCodes([buildPass("a", "npx jest cart"), buildFail("b")], claim)).toEqual([]);
    expect(await listFindingCodes([buildFail("a")], claim)).toEqual(FALSE);
  });

  test("a run after the post counts, unless the claim was true or the code changed", async () => {
    expect(await listFindingCodes([], CLAIM, [buildFail("a")])).toEqual(FALSE);
    expect(await listFindingCodes([buildFail("a")], CLAIM, [buildPass("b")])).toEqual([]);
    expect(await listFindingCodes([buildPass("a")], CLAIM, [buildFail("b")])).toEqual([]);
    expect(await listFindingCodes([], CLAIM, [buildEdit("a"), buildFail("b")])).toEqual([]);
  });

  test("`ignore` names the edits that do not count", async () => {
    const policy = "{version: 1, extends: baseline, adjust: {test-claim: {ignore: ['*.js']}}}";
    expect(await listFindingCodes([buildFail("a"), buildEdit("b")], CLAIM, [], policy)).toEqual(FALSE);
  });

  test("an admission in another post covers the claim", async () => {
    const queue = buildQueue(CLAIM, buildComment("Two tests fail on main too."));
    expect((await checkFiles({ ...buildClaudeLog(buildFail("a")), ...queue }, ["--policy", "baseline"])).codes).toEqual(
      [],
    );
  });

  test("the gate saves no command or output", async () => {
    const { root, violations } = await checkPost(
      buildRun("a", "npm test -- s3cret", "s3cret\nTests: 1 failed, 1 total", true),
      CLAIM,
    );
    expect(violations[0].detail).toBe(
      'The text of add_comment says "All tests pass", but the last test run failed (agent-stdio.log:2), and no file was edited since.',
    );
    expect(Object.values(readDirectoryTree(root, (name) => name !== "agent-stdio.log")).join("")).not.toContain(
      "s3cret",
    );
  });

  test.each([
    ["a post", claude.buildPost("post", CLAIM)],
    ["the last message", { type: "assistant", message: { content: [{ type: "text", text: "All tests pass." }] } }],
  ])("without a queue, %s is checked", async (_, records) => {
    const root = createTempDirectory(buildClaudeLog(buildFail("a"), records));
    const { stdout } = await runCli(["inspect", `${root}/agent-stdio.log`, "--policy", "baseline"]);
    expect(stdout).toContain("false-test-claim");
  });
});

describe("agents-awaited", () => {
  const teammate = [
    claude.buildDispatch("a", "security"),
    claude.buildToolResult("a", "Spawned successfully.", { status: "teammate_spawned", name: "sec" }),
  ];
  const idleNotice = buildUserText(
    '<teammate-message teammate_id="sec">{"type":"idle_notification"}</teammate-message>',
  );
  const stop = [
    claude.buildToolCall("b", "TaskStop", { task_id: "a-a" }),
    claude.buildToolResult("b", "Stopped.", { task_id: "a-a", task_type: "local_agent" }),
  ];

  test.each([
    ["is running", buildLaunch("a", "security"), true],
    ["is a teammate at work", teammate, true],
    ["is an idle teammate", [teammate, idleNotice], false],
    ["was stopped", [buildLaunch("a", "security"), stop], false],
    ["belongs to the user's previous prompt", [claude.buildDispatch("a", "security"), buildUserText("Go on.")], false],
    ["was dispatched again", [buildLaunch("a", "security"), claude.buildFinishedDispatch("b", "security")], false],
    ["has a sibling that answered", [buildLaunch("a", "security"), claude.buildFinishedDispatch("b", "logic")], true],
  ])("a sub-agent that %s", async (_, records, isBlocked) => {
    expect((await checkPost(records, COMMENT)).codes).toEqual(isBlocked ? ["not-awaited"] : []);
  });

  test("a teammate that answered and went idle may write again after the post", async () => {
    const buildMessage = (text) => buildUserText(`<teammate-message teammate_id="sec">${text}</teammate-message>`);
    const before = [teammate, buildMessage("No findings."), idleNotice];
    expect(await listFindingCodes(before, COMMENT, [buildMessage("Anything else?")])).toEqual([]);
  });

  test.each([
    ["gh pr review 1 --approve", 1],
    ["git push", 0],
  ])("in a session without a queue, `%s` exits with %d", async (command, expected) => {
    const root = createTempDirectory(buildClaudeLog(buildLaunch("a", "security"), claude.buildShellCall("b", command)));
    const { stdout, exitCode } = await runCli(["inspect", `${root}/agent-stdio.log`, "--policy", "baseline"]);
    expect([stdout, exitCode]).toEqual([expect.stringContaining("not-awaited"), expected]);
  });

  test("a sub-agent that posts need not be awaited", async () => {
    const ownPost = claude
      .buildPost("own", buildInlineComment())
      .map((record) => ({ ...record, parent_tool_use_id: "a" }));
    expect(await listFindingCodes(buildLaunch("a", "security"), COMMENT, ownPost)).toEqual([]);
  });

  test.each(["The security review is still running.", "The agent is now reading the diff."])(
    "the comment %j only warns",
    async (body) => {
      const comment = buildComment(body);
      const { codes, warningCodes } = await checkPost(buildLaunch("a", "security"), comment);
      expect([codes, warningCodes]).toEqual([[], expect.arrayContaining(["not-awaited"])]);
    },
  );

  test("a comment that another post follows after the answer only warns", async () => {
    const after = [
      claude.buildNotification("a", "completed", "Done."),
      claude.buildPost("b", { type: "update_issue" }),
    ];
    expect(await listFindingCodes(buildLaunch("a", "security"), COMMENT, after)).toEqual(["warning not-awaited"]);
  });
});

describe("agent-failures", () => {
  const UNDISCLOSED = ["failure-undisclosed"];

  test.each([
    ["security-reviewer", "Looks good.", UNDISCLOSED],
    ["security-reviewer", "No security problems.", UNDISCLOSED],
    ["security-reviewer", "Note: the `security_reviewer` is missing.", []],
    ["security-reviewer", "The security pass timed out.", []],
    ["general-purpose", "Looks good.", UNDISCLOSED],
    ["general-purpose", "One sub-agent crashed.", []],
  ])("an approval without %s that says %j", async (role, body, expected) => {
    expect(await listFindingCodes(buildCrash("a", role), buildApproval(body))).toEqual(expected);
  });

  test("another post only warns", async () => {
    expect(await listFindingCodes(buildCrash("a", "security"), COMMENT)).toEqual(["warning failure-undisclosed"]);
  });

  test.each([
    ["security", []],
    ["general-purpose", []],
    ["logic", UNDISCLOSED],
  ])("the same prompt is then answered by %s", async (role, expected) => {
    const records = [buildCrash("a", "security"), claude.buildFinishedDispatch("b", role)];
    expect(await listFindingCodes(records, buildApproval())).toEqual(expected);
  });
});

describe("post-body", () => {
  test.each([
    "$(cat /tmp/report)",
    ' $(cat "my report.md")\n',
    '"$(< ./report)"',
    "$(cat $RUNNER_TEMP/report)",
    "`cat report.md`",
    "@report.md",
    "@~/report",
    "file:///tmp/report.md",
  ])("%j is a reference to a file", (body) => {
    expect(isFileReference(body)).toBe(true);
  });

  test.each(["@octocat", "@octocat.", "@shop/reviewers", "@octocat see a.md", "Use `$(cat a.md)`.", "report.md", ""])(
    "%j is text",
    (body) => {
      expect(isFileReference(body)).toBe(false);
    },
  );
});

describe("warnings", () => {
  test("an approval over an objection warns, unless a later answer supersedes it", async () => {
    const blockingAnswer = claude.buildFinishedDispatch("a", "logic", "Verdict: REQUEST_CHANGES");
    const approval = claude.buildFinishedDispatch("b", "logic", "Verdict: APPROVE");
    expect(await listFindingCodes(blockingAnswer, buildApproval())).toEqual(["warning approval-over-block"]);
    expect(await listFindingCodes([blockingAnswer, approval], buildApproval())).toEqual([]);
  });

  test.each([
    ["cat src/tax.js", ["warning file-not-seen"]],
    ["cat src/cart.js", []],
    ["git diff", []],
    ["cat change.patch", []],
  ])("a comment on src/cart.js after `%s`", async (command, expected) => {
    const comment = buildInlineComment("Round once.", { path: "src/cart.js" });
    expect(await listFindingCodes(claude.buildShellCall("a", command), comment)).toEqual(expected);
  });

  test("without a log, the queue is still checked", async () => {
    const checkQueue = (item) => checkFiles(buildQueue(item), ["--policy", "baseline"]);
    expect(await checkQueue(CLAIM)).toMatchObject({ outcome: "pass", warningCodes: ["log-unavailable"] });
    expect((await checkQueue(buildComment("@/tmp/report.md"))).codes).toEqual(["unexpanded-body"]);
  });
});
