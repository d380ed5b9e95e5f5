import { afterEach, describe, expect, test, vi } from "vitest";
import { buildApproval, buildInlineComment, claude, toJsonLines, writeFiles } from "../../support/build.ts";
import { createTempDirectory } from "../../support/cli.ts";
import { armRun, RAN_POLICY, setMessageId } from "./support.ts";

const TOOL = "safeoutputs-add_comment";
const COPILOT_POST = { sessionId: "s", toolName: TOOL, toolArgs: { body: "b" } };
const DISPATCH = [
  { type: "subagent.started", agentId: "agent", data: { toolCallId: "d", agentName: "a" } },
  { type: "subagent.completed", agentId: "agent", data: { toolCallId: "d" } },
];
const buildStart = (sessionId, timestamp?) => ({ type: "session.start", data: { sessionId }, timestamp });
const buildCall = (toolCallId, toolName = TOOL, args: object = { body: "b" }) => ({
  type: "tool.execution_start",
  data: { toolCallId, toolName, arguments: args },
});
const buildDeniedResult = (toolCallId) => ({
  type: "tool.execution_complete",
  data: { toolCallId, success: false, error: { code: "denied" } },
});

async function armCopilotRun() {
  const run = await armRun({ policy: RAN_POLICY });
  const writeSession = (start, ...records) =>
    writeFiles(run.root, {
      [`sandbox/agent/session-state/${start.data.sessionId}/events.jsonl`]: toJsonLines([start, ...records.flat()]),
    });
  return { ...run, writeSession };
}

/** Replaces each wait of the guard with `onWait`, and advances the clock by its duration. */
function interceptWaits(onWait = () => {}) {
  vi.useFakeTimers({ toFake: ["Date"] });
  return vi.spyOn(globalThis, "setTimeout").mockImplementation((resume, milliseconds) => {
    vi.setSystemTime(Date.now() + milliseconds);
    onWait();
    resume();
  });
}

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

describe("a log that is behind", () => {
  test("does not make the guard take an earlier denied call for the current one", async () => {
    const { runHook, writeSession } = await armCopilotRun();
    writeSession(buildStart("s"), buildCall("1"));
    expect(await runHook(COPILOT_POST)).toContain("Dispatch a");
    const wait = interceptWaits(() =>
      writeSession(buildStart("s"), buildCall("1"), buildDeniedResult("1"), DISPATCH, buildCall("2")),
    );
    expect(await runHook(COPILOT_POST)).toBe("");
    expect(wait).toHaveBeenCalledOnce();
  });

  test("gets a violating post denied once it has the call", async () => {
    const { runHook, writeSession } = await armCopilotRun();
    writeSession(buildStart("s"));
    interceptWaits(() => writeSession(buildStart("s"), buildCall("1")));
    expect(await runHook({ ...COPILOT_POST, toolArgs: '{"body":"b"}' })).toContain("Dispatch a");
  });

  test("leaves the post to the check if it never has the call", async () => {
    const { runHook, writeLog } = await armRun({ policy: RAN_POLICY });
    writeLog();
    interceptWaits();
    expect(await runHook({ tool_use_id: "1", tool_name: "mcp__safeoutputs__add_comment" })).toBe("");
  });

  test("delays a stop, and a current log does not", async () => {
    const { getDenialReason, runHook, writeLog } = await armRun({ policy: RAN_POLICY });
    await getDenialReason([], buildApproval());
    const writeFinalMessage = (id) => writeLog(setMessageId(id, claude.buildMessage(null, "Done.")));
    const wait = interceptWaits(() => writeFinalMessage("2"));
    writeFinalMessage("1");
    for (const expectedWaitCount of [0, 1]) {
      expect(await runHook({ hook_event_name: "Stop", last_assistant_message: "Done." })).toContain("denied this stop");
      expect(wait).toHaveBeenCalledTimes(expectedWaitCount);
    }
  });
});

test("the posts of one turn are evaluated together, before any of them has run", async () => {
  const policy = "version: 1\nrules: [{ id: r, when: { verdict: APPROVE }, ran: { agents: [a] } }]";
  const { runHook, writeLog, checkRun } = await armRun({ policy });
  const items = [buildInlineComment(), buildInlineComment(), buildInlineComment(), buildApproval()];
  writeLog(items.map((item, index) => setMessageId("m", claude.buildPost(`${index}`, item)[0])));
  for (const [index, { type, ...fields }] of items.entries()) {
    const payload = { tool_use_id: `${index}`, tool_name: `mcp__safeoutputs__${type}`, tool_input: fields };
    expect(await runHook(payload)).toContain("Dispatch a");
  }
  expect((await checkRun([])).corrections).toEqual({ r: 4 });
});

test("a post of the same turn that is already in the raw queue counts once", async () => {
  const policy = "version: 1\nrules: [{ id: r, count: { types: [add_comment], max: 2 } }]";
  const directory = createTempDirectory();
  const { runHook, writeLog } = await armRun({ policy, env: { GH_AW_SAFE_OUTPUTS: `${directory}/raw.jsonl` } });
  writeFiles(directory, { "raw.jsonl": toJsonLines([{ type: "add_comment" }]) });
  writeLog(["1", "2"].map((id) => setMessageId("m", claude.buildPost(id, { type: "add_comment" })[0])));
  expect(await runHook({ tool_use_id: "2", tool_name: "mcp__safeoutputs__add_comment", tool_input: {} })).toBe("");
});

describe("only the armed run is guarded", () => {
  test("a session that is not in the root's log is ignored", async () => {
    const { getDenialReason } = await armRun({ policy: RAN_POLICY });
    expect(await getDenialReason([], buildApproval(), { session_id: "nested" })).toBe("");
    expect(await getDenialReason([], buildApproval(), { session_id: "s" })).toContain("Dispatch a");
  });

  test("a session that started during a command of the run is ignored", async () => {
    const { runHook, writeSession } = await armCopilotRun();
    writeSession(buildStart("outer", "2027-01-01T10:00:00Z"), buildCall("1", "bash", { command: "node script.js" }));
    writeSession(buildStart("s", "2027-01-01T10:01:00Z"), buildCall("2"));
    expect(await runHook(COPILOT_POST)).toBe("");
    writeSession(buildStart("outer", "2027-01-01T10:00:00Z"), { type: "session.shutdown", data: {} });
    expect(await runHook(COPILOT_POST)).toContain("Dispatch a");
  });

  test("while the root has no log, the payload's session is the run's", async () => {
    const { runHook, directory } = await armRun({ policy: RAN_POLICY });
    writeFiles(directory, { ".copilot/session-state/s/events.jsonl": toJsonLines([buildStart("s"), buildCall("1")]) });
    expect(await runHook(COPILOT_POST)).toContain("Dispatch a");
  });

  test("a hook in another job does nothing", async () => {
    const { runHook, writeLog } = await armRun({ policy: RAN_POLICY, env: { GITHUB_RUN_ID: "1" } });
    writeLog();
    const payload = { tool_name: "mcp__safeoutputs__add_comment" };
    expect(await runHook(payload, { GITHUB_RUN_ID: "2" })).toBe("");
    expect(await runHook(payload, { GITHUB_RUN_ID: "1" })).toContain("Dispatch a");
  });
});
