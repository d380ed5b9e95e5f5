// Runs `guard` and `check` on sample runs under the armed policy, so that the code cache has the functions they call.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asList, asObject, asText } from "../base/json.ts";
import { toPresent } from "../base/read-result.ts";
import { readArmedState, writeArmedState } from "../gate/armed.ts";
import { FILES } from "../run/file-names.ts";
import { INLINE_COMMENT, SUBMISSION } from "../run/queue.ts";
import type { Main } from "./program.ts";

/** What the sub-agents of a sample run answer, and what its orchestrator posts. */
interface Review {
  readonly answer: string;
  readonly submission: object;
  readonly comments: readonly object[];
}

const REJECTION: Review = {
  answer: JSON.stringify({ findings: [{ path: "a.ts", line: 1, label: "issue (blocking)" }], claims: [] }),
  submission: { event: "REQUEST_CHANGES", body: "Sample." },
  comments: [{ path: "a.ts", line: 1, body: "**issue (blocking):** Sample." }],
};
const APPROVAL: Review = {
  answer: `Sample.\n${JSON.stringify({ findings: [], claims: [] })}`,
  submission: { event: "APPROVE", body: "Sample." },
  comments: [],
};
const POST_TOOL = `mcp__safeoutputs__${SUBMISSION}`;

/** Writes only below a temporary directory in `armedDirectory`, which it removes. */
export async function runSampleCommands(main: Main, armedDirectory: string): Promise<void> {
  const directory = mkdtempSync(join(armedDirectory, "warm-up-"));
  try {
    // The first run has no dispatch, so its report names the roles that the others need to get further.
    const roles = await runSample(main, armedDirectory, join(directory, "without-dispatches"), [], REJECTION);
    await runSample(main, armedDirectory, join(directory, "rejection"), roles, REJECTION);
    await runSample(main, armedDirectory, join(directory, "approval"), roles, APPROVAL);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Returns the roles that the policy required of the sample run. */
async function runSample(
  main: Main,
  armedDirectory: string,
  directory: string,
  roles: readonly string[],
  review: Review,
): Promise<string[]> {
  const root = join(directory, "run");
  // The real state's paths are omitted on purpose: the sample must not touch the run or the installed hooks.
  const { toolVersion, policy, mode, sealed } = readArmedState(armedDirectory);
  writeArmedState(directory, { toolVersion, policy, mode, sealed, root });

  const records = createLogRecords(roles, review);
  const hookPayload = {
    hook_event_name: "PreToolUse",
    tool_use_id: "post",
    tool_name: POST_TOOL,
    tool_input: review.submission,
  };
  writeSampleFiles(root, roles, review, records);
  await runCaptured(main, ["guard", "--armed", directory], hookPayload);

  writeSampleFiles(root, roles, review, [...records, createToolResult("post"), { type: "result", subtype: "success" }]);
  const report = await runCaptured(main, ["check", "--armed", directory, "--mode", "observe", "--format", "json"]);
  await runCaptured(main, ["check", "--armed", directory]);
  return asList(JSON.parse(report).required).flatMap((required) => asText(asObject(required).role) ?? []);
}

/** Returns a Claude Code log that ends with a post that has no result yet. */
function createLogRecords(roles: readonly string[], { answer, submission, comments }: Review): object[] {
  const result = { status: "completed", content: [{ type: "text", text: answer }] };
  return [
    { type: "system", subtype: "init", session_id: "sample" },
    ...roles.flatMap((role) => [
      createToolCall(role, "Agent", { subagent_type: role, prompt: "Sample." }),
      ...createSubAgentRecords(role, answer),
      createToolResult(role, result),
    ]),
    ...createShellRecords("test", "npm test"),
    ...comments.flatMap((comment) =>
      createShellRecords("comment", `echo '${JSON.stringify(comment)}' | safeoutputs ${INLINE_COMMENT} .`),
    ),
    createToolCall("post", POST_TOOL, submission),
  ];
}

function createSubAgentRecords(dispatchId: string, answer: string): object[] {
  const task = { type: "system", task_id: dispatchId, tool_use_id: dispatchId, run_id: dispatchId };
  const messages = [
    { type: "user", message: { content: [{ type: "text", text: "Sample." }] } },
    ...createShellRecords(`${dispatchId}-read`, "cat a.ts"),
  ];
  return [
    { ...task, subtype: "task_started", task_type: "local_agent" },
    ...messages.map((message) => ({ ...message, parent_tool_use_id: dispatchId })),
    { ...task, subtype: "task_notification", status: "completed", summary: answer },
  ];
}

function createShellRecords(id: string, command: string): object[] {
  return [createToolCall(id, "Bash", { command }), createToolResult(id)];
}

function createToolCall(id: string, name: string, input: object): object {
  return { type: "assistant", message: { content: [{ type: "tool_use", id, name, input }] } };
}

function createToolResult(id: string, details?: object): object {
  const content = [{ type: "tool_result", tool_use_id: id, content: "Sample." }];
  return { type: "user", message: { content }, tool_use_result: details };
}

function writeSampleFiles(root: string, roles: readonly string[], review: Review, logRecords: readonly object[]): void {
  const items = [
    ...review.comments.map((comment) => ({ type: INLINE_COMMENT, ...comment })),
    { type: SUBMISSION, ...review.submission },
  ];
  // A role's name comes from the policy or a sealed file, so it may contain a path separator.
  const outputs = roles.filter((role) => /^[\w-]+$/.test(role)).map((role) => `${FILES.staging}/out/${role}.json`);
  const files = {
    [FILES.queue]: JSON.stringify({ items }),
    "agent-stdio.log": logRecords.map((record) => `${JSON.stringify(record)}\n`).join(""),
    ...Object.fromEntries(outputs.map((path) => [path, review.answer])),
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** Runs a command line as in GitHub Actions, but without the runner's files, and returns its standard output. */
async function runCaptured(main: Main, args: readonly string[], stdin: object = {}): Promise<string> {
  let stdout = "";
  await main(args, {
    env: { GITHUB_ACTIONS: "true" },
    selfCommand: [],
    writeStdout(text) {
      stdout += text;
    },
    writeStderr: () => undefined,
    getStyle: () => ({}),
    readStdin: () => toPresent(Buffer.from(JSON.stringify(stdin))),
    getTerminal: () => undefined,
    writeCodeCache: async () => undefined,
  });
  return stdout;
}
