import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  buildApproval,
  buildOpenRecord,
  buildQueue,
  buildSettleRecord,
  buildTaskPlan,
  toJsonLines,
} from "../../support/build.ts";
import { BINARY, createTempDirectory, hasPath, readText, runCli } from "../../support/cli.ts";

const RECORDS = [
  buildOpenRecord("D0", "programmer", { run: "earlier" }),
  buildOpenRecord("D1", "test-reviewer"),
  buildSettleRecord("D1"),
  buildOpenRecord("D2", "programmer", { agentId: "a2" }),
  buildOpenRecord("D3", "programmer"),
  buildOpenRecord("D4", "architect"),
  buildOpenRecord("D5", "designer", { agentId: "a5" }),
];
const PROCESS_COUNT = 12;
/** The processes get their payload only after this delay, so that they have all started and their writes overlap. */
const STDIN_DELAY_MS = 600;

function createLedger(records?) {
  const path = join(createTempDirectory(records ? { "ledger.jsonl": toJsonLines(records) } : {}), "ledger.jsonl");
  const runLedger = (args, input?, env?) => runCli(["ledger", ...args, "--ledger", path], { input, env });
  const getResponse = async (args, input?) => (await runLedger(args, input)).parseJson();
  const showLedger = () => getResponse(["show", "--format", "json"]);
  const getStates = async () =>
    Object.fromEntries((await showLedger()).dispatches.map(({ dispatch_id, state }) => [dispatch_id, state]));
  return { path, runLedger, getResponse, showLedger, getStates };
}

function runConcurrently(path, args, input = {}) {
  const startProcess = () =>
    new Promise<Record<string, string>>((resolve) => {
      const commandLine = [BINARY, "ledger", ...args, "--ledger", path];
      const child = execFile(process.execPath, commandLine, { env: {} }, (_, stdout) => resolve(JSON.parse(stdout)));
      setTimeout(() => child.stdin?.end(JSON.stringify(input)), STDIN_DELAY_MS);
      child.stdin?.on("error", () => {});
    });
  return Promise.all(Array.from({ length: PROCESS_COUNT }, startProcess));
}

describe("settle", () => {
  test("the first call settles and prints no id, and a repeated call writes nothing", async () => {
    const { path, runLedger, getStates } = createLedger(RECORDS);
    const payload = { dispatch_id: "D2", agent_type: "programmer" };
    const first = await runLedger(["settle"], payload);
    expect([first.exitCode, first.parseJson().status, (await getStates()).D2]).toEqual([0, "settled", "settled"]);
    expect(first.stdout).not.toMatch(/D\d/);
    const textBefore = readText(path);
    const second = await runLedger(["settle"], payload);
    expect([second.exitCode, second.parseJson().status, readText(path)]).toEqual([0, "replayed", textBefore]);
    expect(second.stdout).not.toContain("settled");
  });

  test.for([
    ["the agent id's open dispatch", { agent_type: "programmer", agent_id: "a2" }, "D2"],
    ["the role's only open dispatch", { agent_type: "architect" }, "D4"],
  ] as const)("without dispatch_id, it settles %s", async ([, payload, id]) => {
    const { getResponse, getStates } = createLedger(RECORDS);
    const statesBefore = await getStates();
    expect((await getResponse(["settle"], payload)).status).toBe("settled");
    expect(await getStates()).toEqual({ ...statesBefore, [id]: "settled" });
  });

  test.for([
    ["another role's settled id", { dispatch_id: "D1", agent_type: "programmer" }, "role-mismatch", ["D2", "D3"]],
    ["an id without agent_type", { dispatch_id: "D2", agent_id: "a2" }, "role-missing", ["D2"]],
    ["another role's open id", { dispatch_id: "D2", agent_type: "architect" }, "role-mismatch", ["D4"]],
    ["the role in another case", { dispatch_id: "D2", agent_type: "Programmer" }, "role-mismatch", []],
    ["an unknown id, with one candidate", { dispatch_id: "D9", agent_type: "architect" }, "unknown-dispatch", ["D4"]],
    ["another run's id", { dispatch_id: "D0", agent_type: "programmer" }, "other-run", []],
    ["another session", { dispatch_id: "D2", agent_type: "programmer", session_id: "s2" }, "other-run", []],
    ["another agent's id", { dispatch_id: "D2", agent_type: "programmer", agent_id: "a9" }, "agent-mismatch", ["D3"]],
    ["no id, with several open", { agent_type: "programmer" }, "ambiguous", ["D2", "D3"]],
    ["no id, with none open", { agent_type: "test-reviewer" }, "no-open-dispatch", []],
    ["no id, with only another agent's open", { agent_type: "designer", agent_id: "a9" }, "no-open-dispatch", []],
    ["a truncated payload", '{"dispatch_id', "malformed-payload", []],
    ["a list", [], "malformed-payload", []],
    ["a numeric id", { dispatch_id: 2, agent_type: "architect" }, "malformed-payload", []],
  ] as const)("rejects %s, and writes nothing", async ([, payload, reason, open]) => {
    const { path, runLedger } = createLedger(RECORDS);
    const { exitCode, parseJson, stdout } = await runLedger(["settle"], payload);
    expect(exitCode).toBe(1);
    expect(parseJson()).toEqual({ status: "refused", reason, message: expect.any(String), open });
    expect(readText(path)).toBe(toJsonLines(RECORDS));
    if (reason === "other-run") expect(stdout).not.toMatch(/D\d/);
  });

  test("a repeated call by agent id does not settle the role's other dispatch", async () => {
    const { getResponse, getStates } = createLedger(RECORDS);
    const settle = async () => (await getResponse(["settle"], { agent_type: "programmer", agent_id: "a2" })).status;
    expect([await settle(), await settle(), (await getStates()).D3]).toEqual(["settled", "refused", "open"]);
  });

  test("an error names the dispatch's role and state, and lists the caller's open dispatches", async () => {
    const payload = { dispatch_id: "D1", agent_type: "programmer" };
    expect((await createLedger(RECORDS).getResponse(["settle"], payload)).message).toMatch(
      /^Dispatch D1 belongs to the role "test-reviewer" and is settled;.*\n {2}D2 \(programmer\)\n {2}D3 \(programmer\)$/,
    );
  });

  test("a rejected call creates no ledger", async () => {
    const { path, runLedger } = createLedger();
    expect([(await runLedger(["settle"], { agent_type: "coder" })).exitCode, hasPath(path)]).toEqual([1, false]);
  });

  test("exactly one of several concurrent processes settles the dispatch", async () => {
    const { path, showLedger } = createLedger(RECORDS);
    const responses = await runConcurrently(path, ["settle"], { dispatch_id: "D3", agent_type: "programmer" });
    expect(responses.map(({ status }) => status).sort()).toEqual([...Array(11).fill("replayed"), "settled"]);
    expect((await showLedger()).rejected).toEqual([]);
  });

  test("stores an answer's verdict rows for the gate, and not its text", async () => {
    const root = createTempDirectory({ ...buildQueue(buildApproval()), ...buildTaskPlan(["1.1"]) });
    for (const [role, row] of [
      ["reviewer", "[REVIEWED] | 1.1 | APPROVED"],
      ["test_engineer", "[TESTED] | 1.1 | FAIL"],
    ]) {
      const input = { agent_type: role, content: `secret\n${row} | secret` };
      await runCli(["ledger", "open", "--root", root, "--role", role]);
      await runCli(["ledger", "settle", "--root", root], { input });
    }
    expect(readText(root, "review/ledger.jsonl")).not.toContain("secret");
    const report = (await runCli(["--root", root, "--policy", "tasks", "--format", "json"])).parseJson();
    expect(report.violations).toMatchObject([{ code: "task-not-passed" }]);
  });
});

describe("open", () => {
  test("concurrent processes lose no record, and one agent id gets one dispatch", async () => {
    const { path, getStates } = createLedger();
    const countDistinctIds = async (...args) => {
      const responses = await runConcurrently(path, ["open", "--role", "coder", ...args]);
      return new Set(responses.map(({ dispatch_id }) => dispatch_id)).size;
    };
    expect([await countDistinctIds(), await countDistinctIds("--agent-id", "a")]).toEqual([12, 1]);
    expect(Object.keys(await getStates())).toHaveLength(13);
  });

  test("a record after a truncated line starts a new line", async () => {
    const { path, runLedger, getResponse, getStates } = createLedger(RECORDS);
    appendFileSync(path, '{"ledgerVersion":1,"event":"se');
    const { dispatch_id: id } = await getResponse(["open", "--role", "coder"]);
    expect((await getStates())[id]).toBe("open");
    expect((await runLedger(["show"])).stdout).toMatch(/7 dispatches, 6 open\.\nLine 8 is truncated/);
  });

  test("the run is --run, else GitHub's, else the latest", async () => {
    const { runLedger, showLedger } = createLedger();
    const githubEnv = { GITHUB_RUN_ID: "9", GITHUB_RUN_ATTEMPT: "2" };
    const openDispatch = (env, ...args) => runLedger(["open", "--role", "coder", ...args], "", env);
    await openDispatch({});
    await openDispatch(githubEnv, "--run", "mine");
    await openDispatch(githubEnv);
    await openDispatch({});
    expect((await showLedger()).dispatches.map(({ run }) => run)).toEqual(["local", "mine", "9-2", "9-2"]);
  });

  test("does not write through a link", async () => {
    const { path, getResponse } = createLedger();
    symlinkSync(`${path}.target`, path);
    expect((await getResponse(["open", "--role", "coder"])).reason).toBe("ledger-unusable");
    expect(hasPath(`${path}.target`)).toBe(false);
  });

  test.for([
    ["is not UTF-8", () => Buffer.from(`\ufeff${toJsonLines(RECORDS)}`, "utf16le")],
    ["would exceed its limit of 15 MiB", () => Buffer.alloc(16 * 1024 * 1024 - 20, " ")],
  ] as const)("does not change a ledger that %s", async ([message, createContent]) => {
    const { path, getResponse } = createLedger();
    const content = createContent();
    writeFileSync(path, content);
    const response = await getResponse(["open", "--role", "coder"]);
    expect(response).toMatchObject({ reason: "ledger-unusable", message: expect.stringContaining(message) });
    expect(readFileSync(path).equals(content)).toBe(true);
  });
});

test("gate records a step only on an open dispatch", async () => {
  const { path, runLedger, getResponse } = createLedger(RECORDS);
  const recordStep = (id) => getResponse(["gate", id, "--step", "lint", "--result", "fail"]);
  expect((await recordStep("D1")).reason).toBe("already-settled");
  expect((await recordStep("D9")).reason).toBe("unknown-dispatch");
  expect(readText(path)).toBe(toJsonLines(RECORDS));
  expect(await recordStep("D2")).toEqual({ status: "recorded", step: "lint", result: "fail" });
  expect((await runLedger(["show"])).stdout).toMatch(/D2 +programmer +open .* lint: fail/);
});

test("the records and the output of show have the documented keys", async () => {
  const { path, getResponse, showLedger } = createLedger();
  const { dispatch_id: id } = await getResponse(["open", "--role", "reviewer", "--agent-id", "a", "--task", "1.1"]);
  await getResponse(["gate", id, "--step", "lint", "--result", "pass"]);
  await getResponse(["settle"], { agent_type: "reviewer", content: "[REVIEWED] | 1.1 | APPROVED\nAPPROVED" });
  const lines = readText(path).trimEnd().split("\n");
  const header = { ledgerVersion: 1, id, at: expect.any(String), nonce: expect.any(String) };
  const reply = {
    rows: [{ role: "reviewer", task: "1.1", verdict: "APPROVED" }],
    words: ["APPROVED"],
    verdict: "approve",
  };
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { ...header, event: "open", run: "local", role: "reviewer", agentId: "a", task: "1.1", byHook: false },
    { ...header, event: "gate", step: "lint", result: "pass" },
    { ...header, event: "settle", replySha256: expect.stringMatching(/^[0-9a-f]{64}$/), reply },
  ]);

  appendFileSync(path, toJsonLines([buildSettleRecord("D9")]));
  expect(await showLedger()).toEqual({
    dispatches: [
      {
        dispatch_id: id,
        run: "local",
        role: "reviewer",
        state: "settled",
        agent_id: "a",
        task: "1.1",
        opened_at: expect.any(String),
        settled_at: expect.any(String),
        age_seconds: expect.any(Number),
        steps: [{ step: "lint", result: "pass" }],
      },
    ],
    rejected: [{ line: 4, reason: "names a dispatch that was never opened" }],
  });
});

describe("hook", () => {
  const START = { hook_event_name: "SubagentStart", session_id: "s", agent_id: "a", agent_type: "coder" };
  const STOP = { ...START, hook_event_name: "SubagentStop", last_assistant_message: "Done." };
  const NO_OUTPUT = { exitCode: 0, stdout: "", stderr: "" };

  test("a start prints the dispatch id, and a repeated start prints the same id", async () => {
    const { getResponse, getStates } = createLedger();
    const response = await getResponse(["hook"], START);
    const [id] = Object.keys(await getStates());
    expect(response).toEqual({
      hookSpecificOutput: { hookEventName: "SubagentStart", additionalContext: expect.stringContaining(id) },
    });
    expect(await getResponse(["hook"], START)).toEqual(response);
  });

  test("a stop settles without output, and a resumed agent gets a new dispatch", async () => {
    const { runLedger, getStates } = createLedger();
    await runLedger(["hook"], START);
    expect([await runLedger(["hook"], STOP), await runLedger(["hook"], STOP)]).toMatchObject([NO_OUTPUT, NO_OUTPUT]);
    await runLedger(["hook"], START);
    expect(Object.values(await getStates())).toEqual(["settled", "open"]);
  });

  test("accepts Copilot CLI's payloads, which have no event name", async () => {
    const { runLedger, getResponse, showLedger } = createLedger();
    const start = { sessionId: "s", agentName: "coder" };
    expect(await getResponse(["hook"], start)).toEqual({ additionalContext: expect.any(String) });
    expect(await runLedger(["hook"], { ...start, stopReason: "end_turn", response: "Done." })).toMatchObject(NO_OUTPUT);
    expect((await showLedger()).dispatches).toMatchObject([{ run: "s", role: "coder", state: "settled" }]);
  });

  test.for([{ agent_id: "internal" }, { agent_type: "" }, { session_id: "other" }, { hook_event_name: "Stop" }])(
    "ignores a stop with %j",
    async (overrides) => {
      const { runLedger, getStates } = createLedger();
      await runLedger(["hook"], START);
      expect(await runLedger(["hook"], { ...STOP, ...overrides })).toMatchObject(NO_OUTPUT);
      expect(Object.values(await getStates())).toEqual(["open"]);
    },
  );

  test.for([
    [[], "not json"],
    [[], {}],
    [["--unknown"], START],
    [["extra"], START],
  ] as const)("the arguments %j with the payload %j exit 1, not 2", async ([args, input]) => {
    expect(await createLedger().runLedger(["hook", ...args], input)).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringMatching(/payload|error/),
    });
  });
});
