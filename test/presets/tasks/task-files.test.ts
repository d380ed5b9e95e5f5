import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toJsonLines } from "../../support/build.ts";
import { createTempDirectory, hasPath, readDirectoryTree, readJson, readText, runCli } from "../../support/cli.ts";
import { buildReviewRecord, buildReviewRow, checkTasks, stageRecords, UNREVIEWED_RUN } from "./support.ts";

const REVIEW = stageRecords(buildReviewRecord(buildReviewRow("APPROVED")));
const EVIDENCE = [
  { role: "test_engineer", verdict: "PASS", source: "staged", where: "dispatches/0.json", attributedBy: "verdict-row" },
  { role: "reviewer", verdict: "APPROVED", source: "staged", where: "dispatches/1.json", attributedBy: "verdict-row" },
];
const NEEDS = ["reviewer", "test_engineer"];

const buildTaskFile = (taskId) => ({ taskEvidenceVersion: 1, taskId, status: "completed", needs: NEEDS, evidence: [] });
const runTasks = (root, ...args) => runCli(["tasks", "--staging", join(root, "review"), ...args]);

describe("check", () => {
  test("writes a file only for each planned task that has evidence", async () => {
    const rows = ["../../x", "9.9", "1.1"].map((id) => buildReviewRow("APPROVED", id)).join("\n");
    const { root } = await checkTasks(stageRecords(buildReviewRecord(rows)));
    expect(readdirSync(join(root, "agent/tasks"))).toEqual(["1.1.json"]);
    expect(readJson(root, "agent/tasks/1.1.json")).toEqual({ ...buildTaskFile("1.1"), evidence: EVIDENCE });
  });

  test("replaces and removes its own files, and keeps all others", async () => {
    const { root } = await checkTasks({
      ...REVIEW,
      "agent/tasks/1.1.json": buildTaskFile("1.1"),
      "agent/tasks/1.2.json": buildTaskFile("1.2"),
      "agent/tasks/1.3.json": { notes: "by the agent" },
      "agent/tasks/1.4.json": buildTaskFile("1.1"),
      "agent/tasks/fetch.sh": "true",
    });
    expect(readdirSync(join(root, "agent/tasks")).sort()).toEqual(["1.1.json", "1.3.json", "1.4.json", "fetch.sh"]);
    expect(readJson(root, "agent/tasks/1.1.json").evidence).toEqual(EVIDENCE);
  });

  test("moves the agent's file to a backup if it needs the name", async () => {
    const { root } = await checkTasks({ ...REVIEW, "agent/tasks/1.1.json": "by the agent" });
    expect(readText(root, "agent/tasks/1.1.json.1.bak")).toBe("by the agent");
    expect(readJson(root, "agent/tasks/1.1.json").evidence).toEqual(EVIDENCE);
  });
});

describe("tasks", () => {
  test("prints each task's verdicts, and why a dispatch was ignored", async () => {
    const { exitCode, stdout } = await runTasks("fixtures/runs/attribution-fails");
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/1\.1 +completed +missing +PASS +unattributed/);
    expect(stdout).toContain(
      "dispatches/1.json (reviewer): its answer has no verdict row for a task of the plan, and the dispatch names several tasks (1.1, 1.2).",
    );
  });

  test("prints JSON with the documented keys", async () => {
    const root = createTempDirectory({
      "review/plan.json": { phases: [{ tasks: [{ id: "1.1", status: "done" }] }] },
      ...stageRecords(buildReviewRecord("Fine.", { taskId: "1.1", completed_at: 5 }), { agent: "coder" }),
    });
    const evidence = [
      {
        role: "reviewer",
        verdict: null,
        source: "staged",
        where: "dispatches/1.json#1",
        attributedBy: "single-task",
        finishedAt: 5,
      },
    ];
    expect((await runTasks(root, "--format", "json")).parseJson()).toEqual({
      tasksVersion: 1,
      tasks: [
        { id: "1.1", status: "done", isDone: true, needs: NEEDS, lacksGates: [], evidence, standing: "unattributed" },
      ],
      ignored: [
        { where: "dispatches/1.json#2", agent: "coder", reason: "the agent is neither reviewer nor test_engineer" },
      ],
      warnings: [],
      failing: ["1.1"],
    });
  });

  test.for([
    [{ "review/plan.json": undefined }, "plan.json does not exist"],
    [{ "review/dispatches/1.json": "[" }, "checked against dispatches/1.json, which is not valid JSON"],
  ] as const)("names the unreadable file in %j", async ([files, message]) => {
    const result = await runTasks(createTempDirectory({ ...UNREVIEWED_RUN, ...files }));
    expect(result).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(message) });
  });
});

describe("tasks --out", () => {
  test.for(["out", "review/out"])("creates %s, and can write to it again", async (directory) => {
    const root = createTempDirectory({ ...UNREVIEWED_RUN, ...REVIEW });
    const writeFiles = async () => (await runTasks(root, "--out", join(root, directory))).exitCode;
    expect([await writeFiles(), await writeFiles()]).toEqual([0, 0]);
    expect(readdirSync(join(root, directory))).toEqual(["1.1.json"]);
  });

  test.for([
    ["review", "contains the input"],
    ["state", "contains the input"],
    ["review/dispatches", "is inside the input directory"],
    ["review/evidence", "is inside the input directory"],
    ["review/lane-results/new", "is inside the input directory"],
    ["link", "is inside the input directory"],
  ])("rejects %s", async ([directory, message]) => {
    const root = createTempDirectory({ ...UNREVIEWED_RUN, ...REVIEW, "state/ledger.jsonl": toJsonLines([]) });
    symlinkSync("review/dispatches", join(root, "link"));
    const filesBefore = readDirectoryTree(root);
    const result = await runTasks(root, "--ledger", join(root, "state/ledger.jsonl"), "--out", join(root, directory));
    expect(result).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(message) });
    expect(readDirectoryTree(root)).toEqual(filesBefore);
    expect(hasPath(root, "review/evidence")).toBe(false);
  });

  test("changes nothing if it would overwrite a file that is not task evidence", async () => {
    const root = createTempDirectory({
      ...UNREVIEWED_RUN,
      ...REVIEW,
      "out/1.1.json": { notes: "by the user" },
      "out/1.2.json": buildTaskFile("1.2"),
    });
    const filesBefore = readDirectoryTree(root);
    expect(await runTasks(root, "--out", join(root, "out"))).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining("out/1.1.json exists and is not a task evidence file"),
    });
    expect(readDirectoryTree(root)).toEqual(filesBefore);
  });
});
