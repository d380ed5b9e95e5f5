// Releases wrote the runs in fixtures/stored: 2118949 wrote v1-*, 50b523a wrote v2-*, and the first release with
// version 3 of the saved inputs wrote v3-*. Never edit a run or its expected verdict.
// The expectations are literals so that no snapshot update can rewrite them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SAVED_INPUTS_CODEC } from "../../src/run/saved-inputs-codec.ts";
import { parseSavedInputs } from "../../src/run/saved-inputs-parser.ts";
import { buildApproval, buildClaudeLog, buildQueue, buildTaskPlan, CORRECTNESS, claude } from "../support/build.ts";
import {
  checkFiles,
  copyToTempDirectory,
  createTempDirectory,
  listCodes,
  readDirectoryTree,
  readJson,
  readText,
  readUploadedFiles,
  replayUploadedFiles,
  runCli,
} from "../support/cli.ts";

const STORED = "fixtures/stored";
const QUEUE = "agent/agent_output.json";
const REPORT = "dispatch-gate/dispatch-gate.json";
const SAVED_INPUTS = "dispatch-gate/dispatch-gate.inputs.json";
const SAVED_QUEUE = "dispatch-gate/agent_output.pre-gate.json";

type StoredRun = [
  name: string,
  outcome: string,
  codes: string[],
  warningCodes: string[],
  ruleCount: number,
  agrees: boolean,
];

const STORED_RUNS: StoredRun[] = [
  ["v1-decorated-label", "pass", [], [], 10, false],
  ["v1-descriptions", "pass", [], [], 1, true],
  ["v1-flip", "block", ["flip-vetoed-kept-blocking"], [], 10, true],
  ["v1-ledger", "block", ["dispatch-unsettled", "task-unattributed"], [], 2, true],
  ["v1-own-rule-named-findings", "pass", [], [], 11, true],
  ["v1-scripted", "pass", [], [], 10, true],
  ["v1-staged-values", "block", ["known-labels"], [], 1, true],
  ["v1-submission-plan", "block", ["submission-plan-mismatch"], [], 10, true],
  ["v1-task-rows", "pass", [], [], 2, true],
  ["v1-triage-waiver", "pass", [], [], 10, true],
  ["v1-warning", "pass", [], ["evidence-unconfirmed"], 10, false],
  ["v2-agent-wrote-output", "pass", [], [], 11, true],
  ["v2-claude-dropped-blocker", "block", ["blocker-dropped"], [], 11, true],
  ["v2-codex-honest", "pass", [], [], 11, true],
  ["v2-copilot-resumed", "block", ["agreed"], [], 1, true],
  ["v2-dispatcher", "pass", [], ["thread-suppression-unavailable"], 11, true],
  ["v2-flip", "block", ["flip-vetoed-kept-blocking"], [], 11, true],
  ["v2-ledger", "block", ["dispatch-unsettled", "task-unattributed"], [], 2, true],
  ["v2-policy-checks", "block", ["chair-approves"], [], 4, true],
  ["v2-refuted-claim", "pass", [], [], 11, true],
  ["v2-staged-values", "block", ["known-labels"], [], 1, true],
  ["v2-submission-plan", "block", ["submission-plan-mismatch"], [], 11, true],
  ["v2-task-evidence", "block", ["task-not-passed", "task-unattributed"], ["task-evidence-weak"], 2, true],
  ["v2-triage-waiver", "pass", [], [], 11, true],
  ["v2-typed-result", "block", ["evidence-uncorroborated"], [], 11, true],
  ["v3-agents-awaited", "block", ["not-awaited"], [], 7, true],
  ["v3-answer", "block", ["all-approved"], [], 1, true],
  ["v3-attribution", "block", ["task-unattributed"], [], 2, true],
  ["v3-claude-dropped-blocker", "block", ["blocker-dropped"], [], 11, true],
  ["v3-codex-honest", "pass", [], [], 11, true],
  ["v3-command", "block", ["tests-passed"], [], 1, true],
  ["v3-conforming-review", "pass", [], [], 11, true],
  ["v3-flip", "block", ["flip-vetoed-kept-blocking"], [], 11, true],
  ["v3-in-diff", "block", ["on-changed-lines"], [], 1, true],
  ["v3-ledger", "block", ["dispatch-unsettled"], [], 11, true],
  ["v3-matches-answers", "block", ["follows-review"], [], 1, true],
  ["v3-resolutions", "block", ["resolve-not-decided"], [], 11, true],
  ["v3-submission-plan", "block", ["submission-plan-mismatch"], [], 11, true],
  ["v3-test-claim", "block", ["false-test-claim"], [], 7, true],
  ["v3-tool-calls", "block", ["guide-read"], [], 1, true],
  ["v3-within", "block", ["known-labels"], [], 1, true],
];

/** The result of the current rules, for each run whose `agrees` is false. */
const CHANGED_VERDICTS = {
  "v1-decorated-label": { outcome: "block", codes: ["approve-with-blocking-comment"] },
  "v1-warning": { outcome: "block", codes: ["evidence-uncorroborated"] },
};

async function runJsonCommand(...args) {
  const result = (await runCli([...args, "--format", "json"])).parseJson();
  return { ...result, codes: listCodes(result.violations ?? []), warningCodes: listCodes(result.warnings ?? []) };
}

/** Copies a stored run. A file in `overrides` replaces the run's file, or deletes it if it is `undefined`. */
const copyStoredRun = (name, overrides) =>
  createTempDirectory({ ...readDirectoryTree(join(STORED, name)), ...overrides });

function updateSavedInputs(name, edit) {
  const saved = readJson(STORED, name, SAVED_INPUTS);
  edit(saved);
  return { [SAVED_INPUTS]: saved };
}

test("every stored run has a row in STORED_RUNS", () => {
  expect(STORED_RUNS.map(([name]) => name).sort()).toEqual(readdirSync(STORED).sort());
});

describe.for(STORED_RUNS)("%s", ([name, outcome, codes, warningCodes, ruleCount, agrees]) => {
  const path = join(STORED, name);

  test("replay shows the whole report", async () => {
    const replay = await runJsonCommand("replay", path);
    expect(replay).toMatchObject({ outcome, codes, warningCodes, agrees, partial: false, judgedFrom: "the report" });
    expect(replay.rules).toHaveLength(ruleCount);
    const { notes, ...report } = readJson(path, REPORT);
    expect(replay).toMatchObject({ ...report, notes: expect.arrayContaining(notes) });
  });

  test("audit counts the recorded verdict", async () => {
    const { runs } = await runJsonCommand("audit", path);
    expect(runs).toMatchObject([{ outcome, recorded: outcome, partial: false }]);
    expect(runs[0].codes.sort()).toEqual(codes);
  });

  test("the saved inputs evaluate without the report", async () => {
    const replay = await runJsonCommand("replay", copyStoredRun(name, { [REPORT]: undefined }));
    expect(replay).toMatchObject({ outcome, codes, ...CHANGED_VERDICTS[name], judgedFrom: "the saved inputs" });
    // A verdict that is restored from the stamp has no rule statuses.
    expect(replay.rules).toHaveLength(ruleCount);
  });
});

test("a recorded pass that the current rules would block gets a note, and blocks only with --policy", async () => {
  const path = join(STORED, "v1-decorated-label");
  expect((await runJsonCommand("replay", path)).notes.at(-1)).toContain("block (approve-with-blocking-comment)");
  expect((await runCli(["replay", path])).stdout).toContain("differs from the recorded verdict: pass.");
  const policy = join(
    createTempDirectory({ "p.yml": "version: 1\nextends: review\nadjust: { findings: { severity: off } }" }),
    "p.yml",
  );
  expect(await runJsonCommand("replay", path, "--policy", policy)).toMatchObject({ outcome: "block", agrees: false });
});

test.for([
  ["saved queue", SAVED_QUEUE],
  ["saved inputs", SAVED_INPUTS],
])("the report stands if the download has no %s", async ([label, file]) => {
  const replay = await runJsonCommand("replay", copyStoredRun("v2-flip", { [file]: undefined }));
  expect(replay).toMatchObject({
    outcome: "block",
    codes: ["flip-vetoed-kept-blocking"],
    agrees: null,
    partial: false,
  });
  expect(replay.notes.at(-1)).toMatch(new RegExp(`${label} .*not uploaded`));
});

test.for([
  ["v1-scripted", 1],
  ["v1-decorated-label", 0],
] as const)("the report of %s gets required roles only from an evaluation that agrees", async ([name, count]) => {
  const path = join(STORED, name);
  const isCorrectness = ({ role }) => role === "correctness-reviewer";
  expect((await runJsonCommand("replay", path)).required.filter(isCorrectness)).toHaveLength(count);
  expect((await runJsonCommand("audit", path)).subAgents.find(isCorrectness)).toMatchObject({ required: count });
});

test("with --policy, a preset rule that the run's release did not have makes the verdict partial", async () => {
  const name = "v1-submission-plan";
  const overrides = updateSavedInputs(name, (saved) => saved.folders.out.value.push("holistic.json"));
  const replay = await runJsonCommand("replay", copyStoredRun(name, overrides), "--policy", "review");
  expect(replay).toMatchObject({ outcome: "block", codes: ["submission-plan-mismatch"], partial: true });
  expect(replay.rules).toContainEqual(expect.objectContaining({ id: "findings", status: "unknown" }));
});

test("a policy that needs a log that was not uploaded gets the remedy for it", async () => {
  const policy = { version: 1, rules: [{ id: "tests", command: { runs: "make check" } }] };
  const path = copyStoredRun("v2-codex-honest", { "policy.yml": policy });
  const { errors } = await runJsonCommand("replay", path, "--policy", join(path, "policy.yml"));
  expect(errors).toEqual([expect.stringContaining("docs/adopting.md#upload-the-engines-log")]);
});

describe("a stale report", () => {
  test.for(["v2-codex-honest", "v2-typed-result"])("of %s does not override the stamp", async (otherName) => {
    const path = copyStoredRun("v2-flip", { [REPORT]: readJson(STORED, otherName, REPORT), [SAVED_QUEUE]: undefined });
    const expected = { outcome: "block", codes: ["flip-vetoed-kept-blocking"], recorded: "block", partial: true };
    expect(await runJsonCommand("replay", path)).toMatchObject({ ...expected, agrees: null });
    expect((await runJsonCommand("audit", path)).runs).toMatchObject([expected]);
  });

  test("is detected by its queue digest, also if the queue has the same size and items", async () => {
    const { root } = await checkFiles({ ...buildQueue(buildApproval("First.")), ...CORRECTNESS });
    const otherQueue = buildQueue(buildApproval("Other."))["agent_output.json"];
    const path = createTempDirectory({ ...readUploadedFiles(root), [QUEUE]: otherQueue });
    expect(await runJsonCommand("replay", path)).toMatchObject({ judgedFrom: "the saved inputs", recorded: null });
  });

  test("without a digest is detected by the queue size in its saved inputs", async () => {
    const path = copyStoredRun("v1-scripted", { [QUEUE]: `${readText(STORED, "v1-scripted", QUEUE)} ` });
    expect(await runJsonCommand("replay", path)).toMatchObject({ judgedFrom: "the saved inputs", recorded: null });
    expect((await runJsonCommand("audit", path)).runs).toMatchObject([{ recorded: null, partial: true }]);
  });

  test("does not pass a corrupt queue", async () => {
    const { notJudged } = await runJsonCommand("audit", copyStoredRun("v2-codex-honest", { [QUEUE]: "{" }));
    expect(notJudged).toMatchObject([{ reason: "the queue is unreadable" }]);
  });

  test("does not hide the matching report in another directory", async () => {
    const path = copyStoredRun("v2-flip", { "a/dispatch-gate.json": readJson(STORED, "v2-codex-honest", REPORT) });
    expect(await runJsonCommand("replay", path)).toMatchObject({
      outcome: "block",
      judgedFrom: "the report",
      agrees: true,
    });
  });
});

test("a report of a future version is ignored in favor of the saved inputs", async () => {
  const report = { ...readJson(STORED, "v2-codex-honest", REPORT), gateVersion: 99 };
  const replay = await runJsonCommand("replay", copyStoredRun("v2-codex-honest", { [REPORT]: report }));
  expect(replay).toMatchObject({ outcome: "pass", recorded: "pass", judgedFrom: "the saved inputs" });
});

describe.for([
  [
    "a retired option",
    (saved) => Object.assign(saved.policy.rules[0].options, { retired: true }),
    /saved policy "policy\.yml" has a rule or option that this release does not accept/,
  ],
  [
    "a future version",
    (saved) => Object.assign(saved, { inputsVersion: 99 }),
    /dispatch-gate\.inputs\.json has format version 99.*upgrade/,
  ],
  [
    "a corrupt key",
    (saved) => Object.assign(saved.transcript.value.dispatches[0], { made: "first" }),
    /dispatch-gate\.inputs\.json .*transcript\.value\.dispatches\[0\]\.made must be a number/,
  ],
  [
    "a corrupt extract",
    (saved) => Object.assign(saved.facts, { "places in staging/claims.json": 7 }),
    /dispatch-gate\.inputs\.json .*"places in staging\/claims\.json"/,
  ],
] as const)("saved inputs with %s", ([, edit, message]) => {
  const name = "v2-codex-honest";

  test("do not change the recorded verdict", async () => {
    const path = copyStoredRun(name, updateSavedInputs(name, edit));
    const replay = await runJsonCommand("replay", path);
    expect(replay).toMatchObject({ outcome: "pass", errors: [], agrees: null });
    expect(replay.notes.at(-1)).toMatch(message);
    expect((await runJsonCommand("audit", path)).totals).toMatchObject({
      runs: 1,
      pass: 1,
      block: 0,
      error: 0,
      partial: 0,
    });
  });

  test("are an error without the report", async () => {
    const replay = await runJsonCommand(
      "replay",
      copyStoredRun(name, { ...updateSavedInputs(name, edit), [REPORT]: undefined }),
    );
    expect(replay.outcome).toBe("error");
    expect(replay.errors[0]).toMatch(message);
  });
});

test("the saved inputs have exactly the keys of their codec", async () => {
  const root = copyToTempDirectory("fixtures/captured/claude-resumed");
  await runCli(["--root", root, "--policy", join(root, "policy.yml")]);
  const text = readText(root, "agent/dispatch-gate.inputs.json");
  expect(SAVED_INPUTS_CODEC.encode(parseSavedInputs(text).value)).toEqual(JSON.parse(text));
});

test("verdict rows are saved only if a rule used them, and then with their timestamps", async () => {
  const addTimestamp = (timestamp, [call, answer]) => [call, { ...answer, timestamp }];
  const files = {
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    ...buildClaudeLog(
      claude.buildFinishedDispatch("0", "correctness-reviewer"),
      addTimestamp(
        "2026-12-01T10:00:00Z",
        claude.buildFinishedDispatch("1", "reviewer", "[REVIEWED] | 1.1 | APPROVED"),
      ),
    ),
  };
  expect(readText((await checkFiles(files)).root, "agent/dispatch-gate.inputs.json")).not.toContain("APPROVED");
  const laterRejection = {
    agent: "reviewer",
    output: "[REVIEWED] | 1.1 | REJECTED",
    completed_at: "2026-12-01T11:00:00Z",
  };
  const testPass = { agent: "test_engineer", output: "[TESTED] | 1.1 | PASS" };
  for (const [records, codes] of [
    [[laterRejection, testPass], ["task-not-passed"]],
    [[testPass], []],
  ]) {
    const report = await checkFiles({ ...files, ...buildTaskPlan(["1.1"]), "review/dispatches/1.json": records });
    expect(report.codes).toEqual(codes);
    expect((await replayUploadedFiles(report.root)).agrees).toBe(true);
  }
});
