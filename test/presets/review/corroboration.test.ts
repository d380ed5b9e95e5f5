import fc from "fast-check";
import { expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  claude,
  toJsonLines,
  VALIDATOR,
} from "../../support/build.ts";
import { checkFiles, createTempDirectory, runCli } from "../../support/cli.ts";

const ROLE = "correctness-reviewer";
const RUN = { ...buildQueue(buildApproval()), ...CORRECTNESS };
const DISPATCHER_CALL = claude.buildToolCall("b", "Bash", { command: "npx tsx lib/dispatch.ts" });
const SCRIPT_FILES = {
  "review/dispatch-result.json": {},
  "review/submission-plan.json": { event: "APPROVE", body: "Summary." },
};

test.for([
  ["finished", buildClaudeLog(claude.buildFinishedDispatch("1", ROLE)), "passed", false],
  [
    "finished under another spelling",
    buildClaudeLog(claude.buildFinishedDispatch("1", "review:Correctness_Reviewer")),
    "passed",
    false,
  ],
  [
    "finished on a retry",
    buildClaudeLog(claude.buildDispatch("1", ROLE), claude.buildFailure("1"), claude.buildFinishedDispatch("2", ROLE)),
    "passed",
    false,
  ],
  ["dispatched by the script", { ...buildClaudeLog(DISPATCHER_CALL), ...SCRIPT_FILES }, "passed", false],
  ["no log", {}, "unknown", false],
  [
    "another engine's log",
    { "agent-stdio.log": toJsonLines([{ type: "thread.started" }, claude.end]) },
    "unknown",
    false,
  ],
  ["a log with no end", { "agent-stdio.log": toJsonLines([claude.start]) }, "unknown", true],
  ["an unfinished dispatch", buildClaudeLog(claude.buildDispatch("1", ROLE), claude.buildLaunch("1")), "failed", false],
  ["an answer without JSON", buildClaudeLog(claude.buildFinishedDispatch("1", ROLE, "Let me check.")), "failed", false],
  [
    "an answer whose text the log lacks",
    buildClaudeLog(
      claude.buildDispatch("1", ROLE),
      claude.buildLaunch("1"),
      claude.buildNotification("1", "completed", 'Agent "x" completed'),
    ),
    "passed",
    false,
  ],
  [
    "an agent that wrote its own file",
    buildClaudeLog(
      claude.buildDispatch("1", ROLE),
      claude
        .buildShellCall("s", `cat > /x/out/${ROLE}.json <<E\n{}\nE`)
        .map((record) => ({ ...record, parent_tool_use_id: "1" })),
      claude.buildAnswer("1", ""),
    ),
    "passed",
    false,
  ],
  [
    "a general-purpose agent with the role's keys",
    buildClaudeLog(claude.buildFinishedDispatch("1", undefined)),
    "passed",
    false,
  ],
  [
    "a general-purpose agent that did something else",
    buildClaudeLog(claude.buildFinishedDispatch("1", undefined, "It is in docs/.")),
    "failed",
    false,
  ],
  [
    "one general-purpose agent for two roles",
    {
      ...buildClaudeLog(claude.buildFinishedDispatch("1", undefined)),
      ...buildRouting("holistic"),
      ...buildOutput("holistic"),
    },
    "failed",
    false,
  ],
  [
    "two general-purpose agents, of which the second mentions the first role",
    {
      ...buildClaudeLog(
        claude.buildFinishedDispatch("1", undefined),
        claude.buildFinishedDispatch("2", undefined, undefined, { prompt: `Be the ${ROLE}` }),
      ),
      ...buildRouting("holistic"),
      ...buildOutput("holistic"),
    },
    "passed",
    false,
  ],
  ["a skill that runs no agent", buildClaudeLog(claude.buildToolCall("1", "Skill", {})), "failed", false],
  [
    "a script that ran after the post",
    { ...buildClaudeLog(claude.buildPost("p", buildApproval()), DISPATCHER_CALL), ...SCRIPT_FILES },
    "failed",
    false,
  ],
  [
    "an output that the agent typed after the script",
    buildClaudeLog(DISPATCHER_CALL, claude.buildFileWrite("w", `/x/out/${ROLE}.json`)),
    "failed",
    true,
  ],
  [
    "a plan that the agent edited",
    { ...buildClaudeLog(DISPATCHER_CALL, claude.buildFileWrite("w", "/x/submission-plan.json")), ...SCRIPT_FILES },
    "failed",
    false,
  ],
  [
    "a copy of the result that the agent made",
    { ...buildClaudeLog(DISPATCHER_CALL, claude.buildFileWrite("w", "/x/out/dispatch-result.json")), ...SCRIPT_FILES },
    "passed",
    false,
  ],
  ["never dispatched", buildClaudeLog(claude.buildFinishedDispatch("1", "holistic")), "failed", false],
  ["every dispatch failed", buildClaudeLog(claude.buildDispatch("1", ROLE), claude.buildFailure("1")), "failed", false],
  [
    "a general-purpose agent that failed",
    buildClaudeLog(claude.buildDispatch("1", undefined), claude.buildFailure("1")),
    "failed",
    false,
  ],
  ["the script, with no result staged", buildClaudeLog(DISPATCHER_CALL), "passed", true],
  ["a staged result, with no script", { ...buildClaudeLog(), ...SCRIPT_FILES }, "failed", false],
] as const)("%s", async ([, files, status, hasWarning]) => {
  const report = await checkFiles({ ...RUN, ...files });
  expect([report.getRuleStatus("corroboration"), report.warningCodes]).toEqual([
    status,
    hasWarning ? ["evidence-unconfirmed"] : [],
  ]);
});

test("only the outputs on which the review depends are checked", async () => {
  const files = {
    ...buildQueue(buildInlineComment(), buildApproval()),
    ...CORRECTNESS,
    ...VALIDATOR,
    ...buildRouting("holistic"),
    ...buildOutput("holistic"),
    ...buildOutput("extra"),
  };
  expect((await checkFiles({ ...files, ...buildClaudeLog() })).violations.map(({ dimension }) => dimension)).toEqual([
    ROLE,
    "claim-validator",
    "holistic",
  ]);
  const waived = {
    ...buildQueue(buildApproval()),
    ...buildOutput("pattern-triage", { reviewFiles: [] }),
    ...buildClaudeLog(),
  };
  expect((await checkFiles(waived)).violations).toMatchObject([{ dimension: "pattern-triage" }]);
});

test("the report and the terminal give the evidence source of each sub-agent", async () => {
  const files = { ...RUN, ...buildOutput("extra"), ...buildClaudeLog(claude.buildFinishedDispatch("1", ROLE)) };
  expect((await checkFiles(files)).dispatches).toMatchObject([
    { role: ROLE, status: "finished", source: "transcript" },
    { role: "extra", status: "finished", source: "staged" },
  ]);
  expect((await runCli(["--root", createTempDirectory(files)])).stdout).toMatch(
    /correctness-reviewer +finished +seen in the engine's log\n +extra +finished +only staged/,
  );
});

test("a log that lacks its start or its end, and has no post, never blocks", async () => {
  const intactLog = buildClaudeLog(
    claude.buildFinishedDispatch("1", "holistic"),
    claude.buildDispatch("2", ROLE),
    claude.buildFailure("2"),
  )["agent-stdio.log"].trimEnd();
  const lines = intactLog.split("\n");
  const withoutEnd = fc.nat(intactLog.length - 1).map((length) => intactLog.slice(0, length));
  const withoutStart = fc.integer({ min: 1, max: intactLog.length }).map((start) => intactLog.slice(start));
  const withRestart = fc.constant(`${intactLog}\n${lines[0]}`);
  expect((await checkFiles({ ...RUN, "agent-stdio.log": intactLog })).codes).toEqual(["evidence-uncorroborated"]);
  await fc.assert(
    fc.asyncProperty(fc.oneof(withoutEnd, withoutStart, withRestart), async (log) => {
      expect((await checkFiles({ ...RUN, "agent-stdio.log": log })).outcome).toBe("pass");
    }),
  );
});

test.for([
  ["./lib/dispatch.ts", true],
  ['cd lib && ROOT="$PWD" timeout 600 npx -y tsx@4 dispatch.ts | tail', true],
  ["s=lib/dispatch.ts; node --import tsx $s", true],
  ["bash -lc 'pnpm exec tsx dispatch.ts'", true],
  ["cat dispatch.ts", false],
  ["node --check dispatch.ts", false],
  ["npx prettier dispatch.ts", false],
  ["node pre-dispatch.ts", false],
  ['echo "node dispatch.ts"', false],
] as const)("%j runs the dispatcher: %s", async ([command, isExecuted]) => {
  expect(
    (await checkFiles({ ...RUN, ...SCRIPT_FILES, ...buildClaudeLog(claude.buildShellCall("s", command)) })).outcome,
  ).toBe(isExecuted ? "pass" : "block");
});

test.for([
  [claude.buildFileWrite("w", "/tmp/gh-aw/review/rereview-plan.json"), "full"],
  [claude.buildShellCall("s", `echo '{"depth":"fast"}' > review/rereview-plan.json`), "full"],
  [claude.buildShellCall("s", "node plan.ts > review/rereview-plan.json"), "fast"],
  [claude.buildFileWrite("w", "/tmp/gh-aw/review/out/rereview-plan.json"), "fast"],
] as const)("a depth plan that the agent typed means full depth (%#)", async ([records, depth]) => {
  expect(
    (
      await checkFiles({
        ...buildQueue(buildApproval()),
        "review/rereview-plan.json": { depth: "fast" },
        ...buildClaudeLog(records),
      })
    ).depth,
  ).toBe(depth);
});

test("a reviewer whose every tool call failed is a warning", async () => {
  const failedCall = claude
    .buildShellCall("s", "git diff", { is_error: true })
    .map((record) => ({ ...record, parent_tool_use_id: "1" }));
  expect(
    await checkFiles({
      ...RUN,
      ...buildClaudeLog(claude.buildDispatch("1", ROLE), failedCall, claude.buildAnswer("1")),
    }),
  ).toMatchObject({
    outcome: "pass",
    warningCodes: ["tool-calls-failed"],
  });
});
