// The gate writes after gh-aw has redacted secrets, so nothing that it writes or prints may copy an unused field.
import { join } from "node:path";
import glob from "fast-glob";
import { describe, expect, test } from "vitest";
import { isObject } from "../../src/base/json.ts";
import type { Files } from "../support/build.ts";
import {
  BLOCKING,
  buildApproval,
  buildClaudeLog,
  buildInlineComment,
  buildLedger,
  buildOpenRecord,
  buildQueue,
  buildResolution,
  buildSettleRecord,
  claude,
  toJsonLines,
} from "../support/build.ts";
import {
  createTempDirectory,
  hasPath,
  readDirectoryTree,
  readJson,
  readUploadedFiles,
  runCli,
} from "../support/cli.ts";
import { FIXTURES } from "../support/fixtures.ts";

const TOKEN = "ghp_DUMMY0token0DUMMY0token0DUMMY0token0";
const PROSE = `The key is ${TOKEN}.`;

/** Checks `files`, armed or not, and returns the report and the text of every output of the gate. */
async function collectOutputs(files: Files, policyName: string, isArmed: boolean) {
  const root = createTempDirectory(files);
  const work = createTempDirectory();
  const policy = policyName.endsWith(".yml") ? join(root, policyName) : policyName;
  const env = {
    GITHUB_ACTIONS: "true",
    GITHUB_STEP_SUMMARY: join(work, "summary"),
    GITHUB_OUTPUT: join(work, "output"),
  };
  const armed = join(createTempDirectory(), "armed");
  const chats = hasPath(root, "chats") ? ["--transcript", join(root, "chats")] : [];
  const results = isArmed
    ? [
        await runCli(["arm", "--into", armed, "--root", root, "--policy", policy]),
        await runCli(["--armed", armed, ...chats], { env }),
      ]
    : [await runCli(["--root", root, "--policy", policy, ...chats], { env })];
  results.push(await runCli(["inspect", root, "--format", "json"]));
  const tasksArguments = ["--staging", join(root, "review"), "--out", join(work, "tasks"), "--format", "json"];
  results.push(await runCli(["tasks", ...tasksArguments]));
  const download = createTempDirectory({ ...readUploadedFiles(root), "agent/agent-stdio.log": undefined });
  for (const format of ["text", "json"]) results.push(await runCli(["replay", download, "--format", format]));
  results.push(await runCli(["audit", download, "--format", "json"]));
  const writtenFiles = { ...readDirectoryTree(join(root, "agent")), ...readDirectoryTree(work) };
  const texts = [...results.flatMap(({ stdout, stderr }) => [stdout, stderr]), ...Object.values(writtenFiles)];
  return { report: readJson(root, "agent/dispatch-gate.json"), text: texts.join("\n") };
}

/** Adds an unused field with the token to every object in `value`, except to those whose keys are data. */
function addToken(value, key = "") {
  if (Array.isArray(value)) return value.map((element) => addToken(element));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([name, field]) => [name, addToken(field, name)]);
  return {
    ...Object.fromEntries(entries),
    ...(!/^(?:gates|agents_states|input|arguments)$/.test(key) && { unused: PROSE }),
  };
}

function addTokenToFile(name: string, bytes: Buffer) {
  const isQueueOrPolicy = /^(?:agent_output\.json|policy\.yml|expected\.json)$/.test(name);
  if (isQueueOrPolicy) return bytes;
  const addToJson = (text) => JSON.stringify(addToken(JSON.parse(text)));
  const text = bytes.toString();
  if (/\.(?:jsonl|log)$/.test(name)) return text.replace(/^\{.*\}$/gm, addToJson);
  return /^\s*[[{][\s\S]*[\]}]\s*$/.test(text) ? addToJson(text) : `${PROSE}\n${text}`;
}

const CAPTURED = glob
  .sync("fixtures/captured/*", { onlyDirectories: true })
  .map((path) => ({ path, policy: "policy.yml" }));

test.for([...FIXTURES, ...CAPTURED])(
  "a token in every object of $path reaches no output",
  async ({ path, policy = "review" }) => {
    const files = readDirectoryTree(path);
    const filesWithToken = Object.entries(files).map(([name, bytes]) => [name, addTokenToFile(name, bytes)]);
    const original = await collectOutputs(files, policy, false);
    const { report, text } = await collectOutputs(Object.fromEntries(filesWithToken), policy, false);
    expect(report.rules.map(({ status }) => status)).toEqual(original.report.rules.map(({ status }) => status));
    expect(text).not.toContain(TOKEN);
  },
);

describe("a token in the prose of every kind of input reaches no output", () => {
  const finding = { id: "c1", path: "src/cart.ts", line: 12, label: "issue (blocking)", message: PROSE };
  const taskAnswer = `${PROSE}\n[REVIEWED] | 1.1 | APPROVED | ${PROSE}`;
  const files = {
    ...buildQueue(buildApproval(), buildInlineComment(), buildResolution("T1")),
    ...buildClaudeLog(
      claude.buildFinishedDispatch("1", "correctness-reviewer", `${PROSE} ${JSON.stringify({ findings: [finding] })}`, {
        prompt: PROSE,
        description: PROSE,
      }),
      claude.buildFinishedDispatch("2", "reviewer", taskAnswer, { prompt: `TASK: 1.1 ${PROSE}` }),
      claude.buildShellCall("3", `TOKEN=${TOKEN} npm test`),
    ),
    ...buildLedger(buildOpenRecord("d", "coder", { note: PROSE }), buildSettleRecord("d", { note: PROSE })),
    "safeoutputs.jsonl": toJsonLines([
      { ...buildApproval(), note: PROSE },
      { type: "noop", message: PROSE },
    ]),
    "cache-memory/pr-7.json": { verdict: "REQUEST_CHANGES", note: PROSE },
    "review/pr-context.json": { number: 7, title: PROSE, body: PROSE },
    "review/rereview-plan.json": { depth: "scoped", reasons: [PROSE] },
    "review/rereview.json": { keptBlockingCount: 1, section: PROSE },
    "review/new-scope.json": { priorReview: true, inScope: { a: [PROSE] } },
    "review/routing.json": { enabledReviewers: ["holistic"], warnings: [PROSE] },
    "review/threads.json": [{ thread_id: "T1", path: "a", line: 1, comments: [{ body: `${BLOCKING} ${PROSE}` }] }],
    "review/human-threads.json": [{ path: "src/cart.ts", line: 12, comments: [{ body: PROSE }] }],
    "review/prior-reviews.json": [{ state: "CHANGES_REQUESTED", body: `Changes requested. ${PROSE}` }],
    "review/submission-plan.json": { event: "APPROVE", body: "Summary.", comments: [], notes: [PROSE] },
    "review/claims.json": [finding],
    "review/dispatch-result.json": { claims: [finding], log: PROSE },
    "review/out/correctness-reviewer.json": { findings: [finding] },
    "review/out/holistic.json": `{"findings": [${PROSE}`,
    "review/out/claim-validator.json": { claims: [{ id: "c1", verification: "confirmed", reason: PROSE }] },
    "review/out/pattern-triage.json": { reviewFiles: ["a"], patterns: [PROSE] },
    "review/out/thread-reconciler.json": { resolve: ["T1"], keep: [], reason: PROSE },
    "review/plan.json": { title: PROSE, phases: [{ tasks: [{ id: "1.1", status: "completed", description: PROSE }] }] },
    "review/dispatches/1.json": { agent: "reviewer", prompt: PROSE, output: taskAnswer },
    "review/dispatches/2.json": `${TOKEN} is not JSON`,
    "review/evidence/1.1.json": { taskId: "1.1", gates: { test_engineer: { agent: "test_engineer", summary: PROSE } } },
    "review/values.json": { labels: [{ name: "bug", description: PROSE }], nested: { key: PROSE }, notes: PROSE },
    "policy.yml": {
      version: 1,
      extends: "review",
      rules: [
        { id: "each", ran: { agents: ["reviewer"], each: { file: "values.json", pointer: "/labels" } } },
        { id: "object", when: { file: "values.json", pointer: "/nested", equals: { key: 1 } }, count: { max: 0 } },
        { id: "root", when: { file: "values.json", pointer: "", equals: true }, count: { max: 0 } },
        { id: "answer", answer: { agents: ["reviewer"], "one-of": ["ok"] } },
        {
          id: "pointer",
          answer: { agents: ["correctness-reviewer"], pointer: "/findings/0/message", "one-of": ["ok"] },
        },
        { id: "command", command: { runs: "npm test" } },
        { id: "staged", staged: { agents: ["holistic"] } },
      ],
    },
  };

  test.for([
    ["unarmed", files, false],
    ["armed", files, true],
    ["without a log", { ...files, "agent-stdio.log": undefined }, true],
  ] as const)("%s", async ([, inputs, isArmed]) => {
    const { report, text } = await collectOutputs(inputs, "policy.yml", isArmed);
    expect(report.outcome).toBe("block");
    expect(report.rules.filter(({ status }) => status === "errored")).toEqual([]);
    expect(text).not.toContain("DUMMY");
  });
});
