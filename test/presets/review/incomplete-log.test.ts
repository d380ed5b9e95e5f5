import { join } from "node:path";
import { expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildDepthPlan,
  buildQueue,
  CORRECTNESS,
  claude,
  toJsonLines,
} from "../../support/build.ts";
import { checkFiles, createTempDirectory, replayUploadedFiles, runCli } from "../../support/cli.ts";

const ROLE = "correctness-reviewer";
const RUN = { ...buildQueue(buildApproval()), ...CORRECTNESS };
const SCRIPT_FILES = { "review/dispatch-result.json": {}, "review/submission-plan.json": buildApproval() };
const POST = claude.buildPost("post", buildApproval());
const TORN_DISPATCH = JSON.stringify(claude.buildDispatch("1", ROLE)).slice(0, -12);
const TORN_READ = JSON.stringify(claude.buildToolCall("r", "Read", { file_path: "src/cart.js" })).slice(0, -12);

const buildTornLog = (tornLine) => ({
  "agent-stdio.log": `${toJsonLines([claude.start])}${tornLine}\n${toJsonLines([...POST, claude.end])}`,
});

async function checkArmedRun(files) {
  const root = createTempDirectory(files);
  const armedDirectory = join(createTempDirectory(), "armed");
  await runCli(["arm", "--into", armedDirectory, "--root", root]);
  const report = (await runCli(["check", "--armed", armedDirectory, "--format", "json"])).parseJson();
  expect((await replayUploadedFiles(root)).agrees).toBe(true);
  return report;
}

const UNDECIDABLE_LOGS = [
  ["no log", {}],
  ["an empty log", { "agent-stdio.log": "" }],
  ["a log that ends before the post", { "agent-stdio.log": toJsonLines([claude.start]) }],
  ["a torn dispatch", buildTornLog(TORN_DISPATCH)],
  ["a torn call and the dispatcher's result", { ...buildTornLog(TORN_READ), ...SCRIPT_FILES }],
] as const;

test.for(UNDECIDABLE_LOGS)("an armed run with %s is an error", async ([, log]) => {
  const { outcome, errors } = await checkArmedRun({ ...RUN, ...log });
  expect(outcome).toBe("error");
  expect(errors).toEqual([expect.stringContaining("severity: warn")]);
});

test.for(UNDECIDABLE_LOGS)("an unarmed run with %s passes on staged files, and says so first", async ([, log]) => {
  const { exitCode, stdout } = await runCli(["--root", createTempDirectory({ ...RUN, ...log })]);
  expect(exitCode).toBe(0);
  expect(stdout.split("\n")[0]).toContain("on staged files alone");
});

test("torn text without a trace of the dispatch excuses nothing", async () => {
  const files = { ...RUN, ...buildTornLog(TORN_READ) };
  expect((await checkFiles(files)).codes).toEqual(["evidence-uncorroborated"]);
  expect((await checkArmedRun(files)).outcome).toBe("block");
});

test("the error names the cause for the run's engine only", async () => {
  const { errors } = await checkArmedRun({ ...RUN, "aw_info.json": { engine_id: "copilot" } });
  expect(errors[0]).toContain("AWF_SESSION_STATE_DIR");
  expect(errors[0]).not.toContain("Gemini");
});

test.for([
  ["a comment", buildQueue(buildComment())],
  ["a review at fast depth", { ...buildQueue(buildApproval()), ...buildDepthPlan("fast") }],
] as const)("an armed run needs no log for %s", async ([, files]) => {
  expect((await checkArmedRun(files)).outcome).toBe("pass");
});

const WORKFLOW_CALL = claude.buildToolCall("w", "Workflow", { script: "review()" });
const WORKFLOW_LAUNCH = claude.buildToolResult("w", "Launched.", { status: "async_launched", taskId: "a-w" });
const buildWorkflowEnd = (status) => ({ ...claude.buildNotification("w", status), tool_use_id: "w" });
const RAN_POLICY = { "policy.yml": `version: 1\nrules:\n  - { id: reviewed, ran: { agents: [${ROLE}] } }\n` };

test.for([
  ["completed without agent records", [buildWorkflowEnd("completed"), POST], "pass", "error"],
  ["failed", [buildWorkflowEnd("failed"), POST], "block", "block"],
  ["completed after the post", [POST, buildWorkflowEnd("completed")], "block", "block"],
  ["still runs", [POST], "block", "block"],
] as const)("a workflow that %s", async ([, records, presetOutcome, ruleOutcome]) => {
  const files = { ...RUN, ...buildClaudeLog(WORKFLOW_CALL, WORKFLOW_LAUNCH, records) };
  const { outcome, warningCodes } = await checkFiles(files);
  expect([outcome, warningCodes]).toEqual([presetOutcome, presetOutcome === "pass" ? ["evidence-unconfirmed"] : []]);
  expect((await checkFiles({ ...files, ...RAN_POLICY })).outcome).toBe(ruleOutcome);
});

test("an unknown Copilot sub-agent record is an error if armed, and otherwise named in the first line", async () => {
  const task = { toolCallId: "t", toolName: "task", arguments: { agent_type: ROLE, mode: "background" } };
  const events = [
    { type: "session.start", data: { sessionId: "s", version: 1 } },
    { type: "tool.execution_start", data: task },
    { type: "subagent.abandoned", data: { toolCallId: "t" } },
    { type: "session.shutdown", data: {} },
  ];
  const files = { ...RUN, "sandbox/agent/session-state/s/events.jsonl": toJsonLines(events) };
  const { stdout } = await runCli(["--root", createTempDirectory(files)]);
  expect(stdout.split("\n")[0]).toBe("PASS: no rule is violated, with 1 warning (on staged files alone)");
  expect(stdout).toContain("subagent.abandoned");
  expect((await checkArmedRun(files)).outcome).toBe("error");
});
