// The guard and the later evaluation of the same log must reach one verdict.
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildSubmission, claude, toJsonLines, writeFiles } from "../../support/build.ts";
import { createTempDirectory, listCodes, runCli } from "../../support/cli.ts";
import { armRun, readDenialReason, setMessageId } from "./support.ts";

const POLICY = `version: 1
rules:
  - { id: reviewed, ran: { agents: [a] } }
  - { id: approved, when: { verdict: APPROVE }, answer: { agents: [a], verdict: [approve] } }
  - { id: tested, command: { runs: npm test } }`;

const STEPS = {
  approve: (id) => claude.buildFinishedDispatch(id, "a", "Verdict: APPROVE"),
  reject: (id) => claude.buildFinishedDispatch(id, "a", "Verdict: REJECT"),
  fail: (id) => [claude.buildDispatch(id, "a"), claude.buildFailure(id)],
  launch: (id) => [claude.buildDispatch(id, "a"), claude.buildLaunch(id)],
  passTests: (id) => claude.buildShellCall(id, "npm test"),
  failTests: (id) => claude.buildShellCall(id, "npm test", { is_error: true }),
  edit: (id) => claude.buildFileWrite(id, "src/cart.ts"),
};

const arbitraryStep = fc.constantFrom(...Object.keys(STEPS), "approve", "passTests");
const arbitraryRun = fc
  .record({
    earlierSteps: fc.array(arbitraryStep, { maxLength: 5 }),
    /** These are in the post's own message, so their results follow its record. */
    sameTurnSteps: fc.array(arbitraryStep, { maxLength: 2 }),
    /** Whether the engine runs those steps before the post's hook. */
    isSequential: fc.boolean(),
    event: fc.constantFrom("APPROVE", "COMMENT"),
  })
  // The hook cannot know that a command which has not run yet will fail.
  .filter(({ isSequential, sameTurnSteps }) => isSequential || !sameTurnSteps.includes("failTests"));
const EXAMPLES = [[], ["approve"]].map((sameTurnSteps) => [
  {
    earlierSteps: sameTurnSteps.length > 0 ? ["passTests"] : ["approve", "passTests"],
    sameTurnSteps,
    isSequential: true,
    event: "APPROVE",
  },
]);
const PARAMETERS = { numRuns: Number(process.env.RUNS ?? 60), examples: EXAMPLES };

function buildLogs({ earlierSteps, sameTurnSteps, isSequential }, toolName, toolInput) {
  const earlierRecords = earlierSteps.flatMap((name, index) => STEPS[name](`earlier-${index}`));
  const turnSteps = sameTurnSteps.map((name, index) => STEPS[name](`turn-${index}`));
  const calls = [...turnSteps.map(([call]) => call), claude.buildToolCall("post", toolName, toolInput)];
  const records = [...earlierRecords, ...calls.map((call) => setMessageId("turn", call))];
  const results = turnSteps.map(([, result]) => result);
  return {
    payload: { hook_event_name: "PreToolUse", tool_use_id: "post", tool_name: toolName, tool_input: toolInput },
    recordsAtHook: isSequential ? [...records, ...results] : records,
    finalRecords: [...records, ...results, claude.buildToolResult("post", "Done.")],
  };
}

test("the guard denies a post exactly if check would block it", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(arbitraryRun, async (run) => {
    const { type, ...fields } = buildSubmission(run.event);
    const { payload, recordsAtHook, finalRecords } = buildLogs(run, `mcp__safeoutputs__${type}`, fields);
    const { writeLog, runHook, checkRun } = await armRun({ policy: POLICY });
    writeLog(recordsAtHook);
    const reason = await runHook(payload);
    const report = await checkRun(finalRecords, { type, ...fields });
    outcomes.add(report.outcome);
    expect(reason !== "").toBe(report.outcome === "block");
    if (run.isSequential) expect(Object.keys(report.corrections).sort()).toEqual(listCodes(report.violations));
  });
  await fc.assert(property, PARAMETERS);
  expect(outcomes).toEqual(new Set(["pass", "block"]));
});

test("the guard denies a write operation exactly if inspect would report it", async () => {
  const property = fc.asyncProperty(arbitraryRun, async (run) => {
    const command = `gh pr review 7 --${run.event.toLowerCase()} --body Summary.`;
    const { payload, recordsAtHook, finalRecords } = buildLogs(run, "Bash", { command });
    const directory = createTempDirectory({
      "policy.yml": POLICY,
      "log.jsonl": toJsonLines([claude.start, ...recordsAtHook]),
    });
    const [logPath, policyArgs] = [join(directory, "log.jsonl"), ["--policy", join(directory, "policy.yml")]];
    const input = { ...payload, transcript_path: logPath };
    const reason = readDenialReason(await runCli(["guard", ...policyArgs], { input, env: { TMPDIR: directory } }));
    writeFiles(directory, { "log.jsonl": toJsonLines([claude.start, ...finalRecords, claude.end]) });
    expect((await runCli(["inspect", logPath, ...policyArgs])).exitCode).toBe(reason === "" ? 0 : 1);
  });
  await fc.assert(property, PARAMETERS);
});
