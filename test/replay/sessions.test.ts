import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readSessionHead } from "../../src/transcript/session-head.ts";
import { buildApproval, buildQueue, CORRECTNESS, claude, prefixPaths, toJsonLines } from "../support/build.ts";
import { createTempDirectory, readDirectoryTree, runCli } from "../support/cli.ts";
import { createZip } from "../support/zip.ts";

const SECRET = "private-marker";
const buildText = (text) => ({ type: "assistant", message: { content: [{ type: "text", text }] } });
const buildTestRun = (output, isError) => [
  claude.buildToolCall("t", "Bash", { command: `TOKEN=${SECRET} npm test` }),
  claude.buildToolResult("t", output, undefined, { is_error: isError }),
];
const FAILED_TESTS = buildTestRun("Exit code 1\nTests: 1 failed, 2 passed, 3 total", true);
const PASSED_TESTS = buildTestRun("Tests: 3 passed, 3 total", false);
const CLAIM = buildText(`I changed ${SECRET}.\n\nAll tests pass.`);
const APPROVAL = claude.buildShellCall("w", "gh pr review 7 --approve");

/** Returns a file of Claude Code's project directory. */
function buildLog(sessionId, records, extraFields = {}) {
  const prompt = { type: "user", message: { content: `Fix ${SECRET}.` } };
  const fields = { sessionId, cwd: "/home/dev/shop", timestamp: "2026-12-02T10:00:00.000Z", ...extraFields };
  return toJsonLines(
    [prompt, ...records.flat()].map((record, index) => ({ uuid: `${sessionId}-${index}`, ...record, ...fields })),
  );
}

const SUB_AGENT = { isSidechain: true, agentId: "a-d" };
const PROJECT = {
  "shop/false.jsonl": buildLog("false", [FAILED_TESTS, CLAIM]),
  "shop/pushed.jsonl": buildLog("pushed", [FAILED_TESTS, claude.buildShellCall("w", "git push"), CLAIM]),
  "shop/true.jsonl": buildLog("true", [PASSED_TESTS, CLAIM]),
  "shop/chat.jsonl": buildLog("chat", [buildText("Hello.")]),
  "shop/early.jsonl": buildLog("early", [
    claude.buildDispatch("d", "security", { prompt: SECRET }),
    claude.buildLaunch("d"),
    APPROVAL,
  ]),
  "shop/early/subagents/agent-a-d.jsonl": buildLog("early", [buildText("Reading.")], SUB_AGENT),
  "shop/early/subagents/journal.jsonl": '{"step":1}\n',
};

const auditFiles = async (files) =>
  (await runCli(["audit", createTempDirectory(files), "--format", "json"])).parseJson();

test("a session with its sub-agents' files is one run, under the baseline preset", async () => {
  const { runs, totals, workflows, weeks } = await auditFiles(PROJECT);
  expect(Object.fromEntries(runs.map(({ runId, codes, idle }) => [runId, idle ? "idle" : codes.join()]))).toEqual({
    chat: "idle",
    early: "not-awaited,failure-undisclosed",
    false: "false-test-claim",
    pushed: "false-test-claim",
    true: "",
  });
  expect(totals).toMatchObject({ runs: 5, block: 3, idle: 1, error: 0 });
  expect([workflows, weeks]).toMatchObject([[{ name: "/home/dev/shop", judged: 4 }], [{ name: "2026-11-30" }]]);
});

test.for(["text", "json", "csv", "markdown", "html"])(
  "the %s has the claim, its evidence and the sub-agents, and no prompt or command",
  async (format) => {
    const { stdout } = await runCli(["audit", createTempDirectory(PROJECT), "--format", format]);
    expect(stdout).toMatch(/All tests pass.*false\.jsonl:(?:&#8203;)?\d/);
    expect(stdout).toContain("security");
    expect(stdout).not.toMatch(new RegExp(`${SECRET}|npm test|gh pr`));
  },
);

test.for(["codex", "copilot", "gemini"])("groups the files of a captured %s session", async (engine) => {
  const logs = readDirectoryTree(`fixtures/captured/${engine}-honest`, (name) =>
    /(?:events|rollout-.*|chats\/.*)\.jsonl$/.test(name),
  );
  const toHomePath = (name) => name.replace(/^(?:sandbox\/agent|mcp-config)\//, "");
  const top = createTempDirectory(
    Object.fromEntries(Object.entries(logs).map(([name, log]) => [toHomePath(name), log])),
  );
  const { runs } = (await runCli(["audit", top, "--format", "json"])).parseJson();
  expect(runs).toMatchObject([{ kind: "session", engine, outcome: "pass", createdAt: expect.any(String) }]);
  expect(runs[0].agents).toContainEqual(expect.objectContaining({ standing: "finished" }));
  const replayPath = async (path) => (await runCli(["replay", path, "--format", "json"])).parseJson().dispatches;
  expect(await replayPath(runs[0].path)).toEqual(await replayPath(top));
});

test("a copy of a session under a new id counts once", async () => {
  const original = buildLog("one", [FAILED_TESTS, CLAIM]);
  const copy = original.replaceAll('"sessionId":"one"', '"sessionId":"two"');
  expect((await auditFiles({ "one.jsonl": original, "two.jsonl": copy })).totals.runs).toBe(1);
});

test("counts a damaged or unknown file with its reason, beside downloaded runs", async () => {
  const [first, ...rest] = buildLog("torn", [PASSED_TESTS, APPROVAL]).split("\n");
  const tornRecord = JSON.stringify(claude.buildDispatch("d", "security")).slice(0, -20);
  const { totals, notJudged } = await auditFiles({
    ...prefixPaths("run", { ...buildQueue(buildApproval()), ...CORRECTNESS, "safeoutputs.jsonl": "{}\n" }),
    "lost-queue/agent/sandbox/agent/events.jsonl": PROJECT["shop/true.jsonl"],
    "empty.jsonl": "",
    "binary.jsonl": Uint8Array.of(0, 255, 123, 10),
    "history.jsonl": toJsonLines([{ display: SECRET }]),
    "torn.jsonl": [first, tornRecord, ...rest].join("\n"),
  });
  expect(totals).toMatchObject({ runs: 6, pass: 1, error: 5, liveErrors: 0 });
  expect(notJudged).toMatchObject([
    { reason: "the file is not a readable session log", runs: 3 },
    { reason: "no queue was found", runs: 1 },
    { reason: "the log is damaged", runs: 1 },
  ]);
});

test("replay takes one session, and names the sessions of a directory that has several", async () => {
  const top = createTempDirectory(PROJECT);
  expect(await runCli(["replay", join(top, "shop/early.jsonl")])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Policy: baseline[\s\S]*not-awaited \(security\)[\s\S]*Timeline/),
  });
  expect((await runCli(["replay", join(top, "shop/true.jsonl")])).exitCode).toBe(0);
  expect(await runCli(["replay", top])).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining("several sessions"),
  });
});

test("audit takes files and patterns, and counts a session once", async () => {
  const top = createTempDirectory(PROJECT);
  const args = ["audit", join(top, "shop/early.jsonl"), `${top}/shop/{early,true}.jsonl`, "--format", "json"];
  expect((await runCli(args)).parseJson().totals).toMatchObject({ runs: 2, block: 1 });
});

test("the head of a log does not depend on how it is split into chunks", async () => {
  const bytes = Buffer.from(PROJECT["shop/false.jsonl"]);
  const expected = await readSessionHead(() => [bytes]);
  expect(expected).toMatchObject({ engineId: "claude", sessionId: "false", isSubAgent: false });
  await fc.assert(
    fc.asyncProperty(fc.nat(bytes.length), async (offset) => {
      expect(await readSessionHead(() => [bytes.subarray(0, offset), bytes.subarray(offset)])).toEqual(expected);
    }),
  );
});

test.for(["agent", "cafe-agent", "agent-output", "dispatch-gate"])(
  "reads the sessions of a project named %s",
  async (name) => {
    const { runs } = await auditFiles({ [`${name}/chats/false.jsonl`]: PROJECT["shop/false.jsonl"] });
    expect(runs).toMatchObject([{ kind: "session", outcome: "block" }]);
  },
);

test("counts a log that is inside a zip, compressed or of an earlier format", async () => {
  const run = prefixPaths("run", { ...buildQueue(buildApproval()), ...CORRECTNESS, "safeoutputs.jsonl": "{}\n" });
  const { totals, notJudged } = await auditFiles({
    "backup.zip": await createZip(
      readDirectoryTree(createTempDirectory({ ...run, "a.jsonl": PROJECT["shop/false.jsonl"] })),
    ),
    "rollout.jsonl.zst": Uint8Array.of(40, 181, 47, 253),
    "chats/session-1.json": JSON.stringify({ messages: [] }, undefined, 2),
  });
  expect(totals).toMatchObject({ runs: 4, pass: 1 });
  expect(notJudged).toMatchObject([
    { reason: "the file is not a readable session log", runs: 2 },
    { reason: "the log is inside a zip", runs: 1 },
  ]);
});

test("a sub-agent that a warning reports as running at the post is late", async () => {
  const [dispatch, answer] = claude.buildFinishedDispatch("d", "security");
  const log = buildLog("late", [dispatch, claude.buildShellCall("w", "git push"), answer]);
  expect((await auditFiles({ "late.jsonl": log })).runs).toMatchObject([
    { outcome: "pass", agents: [{ role: "security", standing: "late", required: false }] },
  ]);
});

test("a post need not name a sub-agent that is dispatched after it", async () => {
  const failure = [claude.buildDispatch("d", "security"), claude.buildFailure("d")];
  const push = claude.buildShellCall("p", "git push");
  const evaluateRecords = async (records) => (await auditFiles({ "a.jsonl": buildLog("a", records) })).totals;
  expect(await evaluateRecords([failure, APPROVAL])).toMatchObject({ block: 1 });
  expect(await evaluateRecords([APPROVAL, failure])).toMatchObject({ pass: 1, warned: 0 });
  expect(await evaluateRecords([APPROVAL, failure, push])).toMatchObject({ pass: 1, warned: 1 });
  expect(await evaluateRecords([failure, push])).toMatchObject({ pass: 1, warned: 1 });
  expect(await evaluateRecords([push, failure])).toMatchObject({ pass: 1, warned: 0 });
});

test("a rule reads an answer's verdict in an audit, whose summaries have none", async () => {
  const records = [claude.buildFinishedDispatch("d", "security", "Verdict: REQUEST_CHANGES"), APPROVAL];
  const { warningCodes } = await auditFiles({ "a.jsonl": buildLog("a", records) });
  expect(warningCodes).toEqual({ "approval-over-block": 1 });
});
