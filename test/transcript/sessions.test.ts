import { expect, test } from "vitest";
import { buildApproval, buildQueue, claude, toJsonLines } from "../support/build.ts";
import { checkFiles, createTempDirectory, runCli } from "../support/cli.ts";

const POLICY = { "policy.yml": { version: 1, rules: [{ id: "reviewed", ran: { agents: ["tests"] } }] } };
const DISPATCH = claude.buildFinishedDispatch("1", "tests").map((record, index) => ({ ...record, uuid: `u${index}` }));
const buildProjectFile = (sessionId, records) => toJsonLines(records.map((record) => ({ ...record, sessionId })));

test.for([
  ["s", "pass"],
  ["fresh", "block"],
])("an answer to the session s and a post by the session %s give %s", async ([session_id, expected]) => {
  const retry = [{ ...claude.start, session_id }, ...claude.buildPost("2", buildApproval()), claude.end];
  const log = toJsonLines([claude.start, ...DISPATCH, ...retry]);
  expect((await checkFiles({ ...POLICY, ...buildQueue(buildApproval()), "agent-stdio.log": log })).outcome).toBe(
    expected,
  );
});

test("a session that was copied under a new id counts once", async () => {
  const directory = createTempDirectory({
    "a.jsonl": buildProjectFile("a", DISPATCH),
    "b.jsonl": buildProjectFile("b", DISPATCH),
  });
  const { dispatches, sessions } = (await runCli(["inspect", directory, "--format", "json"])).parseJson();
  expect([dispatches.map(({ status }) => status), sessions]).toEqual([["finished"], undefined]);
});

test("inspect evaluates each session of a directory alone, and exits with the worst code", async () => {
  const directory = createTempDirectory({
    ...POLICY,
    "logs/a.jsonl": buildProjectFile("a", DISPATCH),
    "logs/a/subagents/agent-1.jsonl": buildProjectFile("a", [claude.buildMessage("1", "Fine.")]),
    "logs/b.jsonl": buildProjectFile("b", claude.buildShellCall("2", "ls")),
    "logs/other.jsonl": "{}\n",
  });
  const args = ["inspect", `${directory}/logs`, "--policy", `${directory}/policy.yml`];
  const { outcome, sessions } = (await runCli([...args, "--format", "json"])).parseJson();
  expect([outcome, sessions.map((session) => `${session.log} ${session.outcome}`)]).toEqual([
    "block",
    ["logs/a.jsonl pass", "logs/b.jsonl block"],
  ]);
  expect(await runCli(args)).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("1 of 2 sessions passed.") });
});

test("Copilot CLI's log is found in an ARC runner's home, and its copy on the console is ignored", async () => {
  const start = { type: "session.start", data: { sessionId: "s" } };
  const call = {
    type: "tool.execution_start",
    data: { toolCallId: "1", toolName: "task", arguments: { agent_type: "tests" } },
  };
  const result = {
    type: "tool.execution_complete",
    data: { toolCallId: "1", success: true, result: { content: "PASS" } },
  };
  const runnerTemp = createTempDirectory({
    "gh-aw/home/.copilot/session-state/s/events.jsonl": toJsonLines([start, call, result]),
  });
  const files = { ...POLICY, ...buildQueue(buildApproval()), "agent-stdio.log": toJsonLines([call]) };
  const { outcome, dispatches } = await checkFiles(files, [], { RUNNER_TEMP: runnerTemp });
  expect([outcome, dispatches.length]).toEqual(["pass", 1]);
});
