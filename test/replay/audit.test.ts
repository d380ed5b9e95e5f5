import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { startProgress } from "../../src/replay/audit/progress.ts";
import { computeRate, getWeekStart } from "../../src/replay/audit/statistics.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  prefixPaths,
  writeFiles,
} from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  readDirectoryTree,
  readUploadedFiles,
  runBinary,
  runCli,
} from "../support/cli.ts";
import { createZip } from "../support/zip.ts";

const DOWNLOADS = "fixtures/downloads";
const runAudit = async (...args) => (await runCli(["audit", ...args, "--format", "json"])).parseJson();
const PASSING_RUN = { ...buildQueue(buildApproval()), ...CORRECTNESS };

test("aggregates the recorded verdicts of the example downloads", async () => {
  const { totals, runs, rate, rules, weeks, workflows, subAgents, notJudged } = await runAudit(DOWNLOADS);
  expect(totals).toMatchObject({ runs: 12, pass: 7, block: 4, error: 1, partial: 1 });
  expect(runs.slice(2).map(({ outcome }) => outcome)).toEqual(runs.slice(2).map(({ recorded }) => recorded));
  expect(rate).toEqual({ percent: 36.36, low: 15.17, high: 64.62 });
  expect(rules[0]).toEqual({
    id: "correctness",
    applied: 11,
    failed: 2,
    warned: 0,
    unknown: 0,
    codes: { "correctness-missing": 2 },
    warningCodes: {},
    examples: [`${DOWNLOADS}/run-103`, `${DOWNLOADS}/run-110`],
  });
  expect(weeks.map(({ name, blocked, judged }) => `${name} ${blocked}/${judged}`)).toEqual([
    "2026-11-23 0/1",
    "2026-11-30 2/3",
    "2026-12-07 1/3",
    "2026-12-14 1/4",
  ]);
  expect(workflows.map(({ name }) => name)).toEqual(["Code review", "Docs review"]);
  expect(subAgents.find(({ role }) => role === "correctness-reviewer")).toMatchObject({
    required: 11,
    finished: 8,
    skipped: 3,
    failed: 0,
  });
  expect(notJudged).toEqual([{ reason: "inputs were not uploaded", runs: 1, examples: [`${DOWNLOADS}/run-101`] }]);
});

test("computes the Wilson score interval, and starts a week on Monday", () => {
  expect([computeRate(0, 10), computeRate(10, 10), computeRate(0, 0)]).toEqual([
    { percent: 0, lowerBound: 0, upperBound: 27.75 },
    { percent: 100, lowerBound: 72.25, upperBound: 100 },
    undefined,
  ]);
  expect(["2027-01-03T23:59:59Z", "2027-01-04T00:00:00Z"].map(getWeekStart)).toEqual(["2026-12-28", "2027-01-04"]);
});

test("finds directories and zips at any depth, counts each once, and continues after a corrupt one", async () => {
  const top = createTempDirectory({
    ...prefixPaths("a/b/one", PASSING_RUN),
    ...prefixPaths("nightly-agent", PASSING_RUN),
    "truncated/agent/agent_output.json": "{",
    "empty/activation/aw_info.json": {},
    "many.ZIP": await createZip({
      ...prefixPaths("x", PASSING_RUN),
      ...prefixPaths("y", { ...buildQueue(buildApproval()), "out/a.json": {} }),
    }),
    "bad.zip": "not a zip",
  });
  const { totals, notJudged } = await runAudit(top, join(top, "a"), `${top}/*.ZIP`);
  expect(totals).toMatchObject({ runs: 7, pass: 3, block: 1, error: 3 });
  expect(notJudged.map(({ reason }) => reason).sort()).toEqual([
    "no queue was found",
    "the queue is unreadable",
    "the zip is unreadable",
  ]);
});

test("--baseline lists the runs whose outcome a policy changes", async () => {
  const policy = join(
    createTempDirectory({
      "p.yml":
        "version: 1\nextends: review\nadjust: { roster: { severity: off } }\nrules: [{ id: quiet, count: { types: [create_pull_request_review_comment], max: 0 } }]",
    }),
    "p.yml",
  );
  const top = createTempDirectory(readDirectoryTree(DOWNLOADS, (name) => !name.endsWith(".log")));
  const args = [top, "--policy", policy, "--baseline", "review"];
  const listRunPaths = (...ids) => ids.map((id) => `${top}/run-${id}`);
  expect((await runAudit(...args)).changes).toEqual({
    newlyBlocked: listRunPaths(106, 109, 112),
    newlyAllowed: listRunPaths(107),
    notCompared: listRunPaths(101),
  });
  expect(await runCli(["audit", ...args, "--fail-on-change"])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/Newly allowed: 1\n.*run-107: shed-undisclosed/),
  });
});

test.for([
  [[DOWNLOADS], 0],
  [[DOWNLOADS, "--max-rate", "40%"], 0],
  [[DOWNLOADS, "--max-rate", "36"], 1],
  [[DOWNLOADS, "--policy", "review", "--baseline", "review", "--fail-on-change"], 0],
  [[`${DOWNLOADS}/run-101`, "--max-rate", "0"], 3],
  [[`${DOWNLOADS}/run-101`, "--baseline", "review", "--fail-on-change"], 3],
  [["fixtures/workflows"], 3],
  [["no/such/*"], 3],
  [[DOWNLOADS, "--policy", "nope.yml"], 3],
] as const)("%j exits %i", ([args, exitCode]) => {
  expect(runBinary(["audit", ...args]).exitCode).toBe(exitCode);
});

test("escapes a run's text in CSV and in Markdown", async () => {
  const info = { workflow_name: '=cmd|"x"\n<b>[a](b)```', repository: "@x", created_at: "2026-12-01" };
  const top = createTempDirectory({ ...PASSING_RUN, "aw_info.json": info });
  const csv = (await runCli(["audit", top, "--format", "csv"])).stdout.trimEnd().split("\n");
  expect(csv).toEqual([
    expect.stringMatching(/^path,outcome,codes,/),
    expect.stringContaining(`,'@x,"'=cmd|""x""\\n<b>`),
  ]);
  const markdown = (await runCli(["audit", top, "--format", "markdown"])).stdout;
  expect(markdown).toContain('| @&#8203;x: =cmd\\|"x"\\\\n&#60;b&#62;\\[a\\]\\(b\\)\\`\\`\\` |');
  expect(markdown).toMatch(/```mermaid\nxychart-beta\n[^`]*\["11-30"\][^`]*bar \[0\]\n```/);
});

test.for([44, 80])("the text fits a terminal %i columns wide", async (width) => {
  const { stdout } = await runCli(["audit", DOWNLOADS], { width });
  expect(stdout).toMatch(/validator +5 +2 +40\.0%[\s\S]*█+·+ +66\.7% +2\/3 +2026-11-30/);
  expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBeLessThanOrEqual(width);
});

test("renders a progress bar on a terminal", () => {
  const terminal = Object.assign(new PassThrough(), { isTTY: true, columns: 80 });
  startProgress(terminal, 12).stop();
  expect(String(terminal.read())).toContain("0/12");
});

test("finds runs nested in another run, and names the links that it skips", async () => {
  const top = createTempDirectory({
    ...PASSING_RUN,
    ...prefixPaths("agent", PASSING_RUN),
    ...prefixPaths("old/one", { ...buildQueue(buildApproval()), "review/out/x": "" }),
  });
  symlinkSync(join(top, "old"), join(top, "linked"));
  const run = await runCli(["audit", top, "--format", "json"]);
  expect([run.parseJson().totals, run.stderr]).toMatchObject([
    { runs: 2, pass: 1, block: 1 },
    expect.stringContaining("linked"),
  ]);
});

test("every format has the role statuses, their costs and the guard's denials", async () => {
  const top = createTempDirectory();
  for (const name of ["honest", "failed", "early", "corrected"])
    cpSync(`fixtures/captured/claude-${name}`, join(top, name), { recursive: true });
  writeFiles(join(top, "skipped"), { ...buildQueue(buildApproval()), ...buildClaudeLog(), "review/out/x": "" });
  const { subAgents, corrections } = await runAudit(top);
  expect(subAgents).toMatchObject([
    {
      required: 5,
      finished: 2,
      skipped: 1,
      failed: 1,
      failedBy: { error: 1 },
      late: 1,
      models: { "claude-sonnet-4-6": 4 },
      tokens: expect.any(Number),
      medianSeconds: expect.any(Number),
    },
  ]);
  expect(corrections).toEqual({ runs: 1, passed: 1, byCode: { "correctness-missing": 1 } });
  const formatAudit = async (format) => (await runCli(["audit", top, "--format", format])).stdout;
  expect(await formatAudit("text")).toMatch(
    /denied a call in 1 run[\s\S]*correctness-reviewer +5 +2 +1 +1 +1 .*1 error; claude-sonnet/,
  );
  expect(await formatAudit("markdown")).toMatch(/denied a call in 1 run[\s\S]*\| 5 \| 2 \| 1 \| 1 \| 1 \|/);
  expect(await formatAudit("csv")).toMatch(/correctness-missing=1,[\s\S]*,correctness-reviewer=error,/);
  expect(await formatAudit("html")).toMatch(/denied a call in 1 run, of which 1 then passed[\s\S]*1 error/);
});

test("the HTML loads no resource, links to each blocked run, and escapes a run's text", async () => {
  const markup = '"><script>alert(1)</script><img src=x>';
  const buildRun = (info) => ({
    ...buildQueue(buildApproval()),
    ...buildRouting(markup),
    "aw_info.json": { created_at: "2026-12-01", workflow_name: markup, ...info },
  });
  const top = createTempDirectory({
    ...prefixPaths("a", buildRun({ repository: "example/shop", run_id: 7 })),
    ...prefixPaths("b", buildRun({ repository: markup, run_id: markup })),
  });
  const { stdout } = await runCli(["audit", top, "--format", "html"]);
  expect(stdout.match(/<script|<img|<link|url\(|@import|href="[^"]*"/g)).toEqual([
    'href="https://github.com/example/shop/actions/runs/7"',
  ]);
  expect(stdout).toContain("&#60;script&#62;");
});

test("counts a rule id once for each run if a user's rule shares it with a preset's", async () => {
  const policy = "version: 1\nextends: review\nrules: [{ id: correctness, count: { types: [add_comment], max: 0 } }]";
  const top = createTempDirectory();
  const runs = {
    "both-pass": PASSING_RUN,
    "user-rule-fails": { ...PASSING_RUN, ...buildQueue(buildApproval(), buildComment()) },
    "both-fail": buildQueue(buildApproval(), buildComment()),
  };
  for (const [name, files] of Object.entries(runs)) {
    writeFiles(join(top, name), readUploadedFiles((await checkFiles({ ...files, "policy.yml": policy })).root));
  }
  expect((await runAudit(top)).rules[0]).toMatchObject({
    id: "correctness",
    applied: 3,
    failed: 2,
    unknown: 0,
    examples: [join(top, "both-fail"), join(top, "user-rule-fails")],
  });
});

test("the JSON keys and the CSV columns have their released spelling", async () => {
  const args = [DOWNLOADS, "--baseline", "review"];
  const audit = await runAudit(...args);
  const run = audit.runs.find(({ agents }) => agents.length > 0);
  const { subAgents, corrections, weeks, changes } = audit;
  const objects = [audit, subAgents[0], corrections, weeks[0], changes, run, run.agents[0], run.baseline];
  const releasedKeys = [
    "auditVersion totals rate notJudged rules subAgents corrections weeks workflows changes runs",
    "role required finished skipped failed failedBy late retried seenInLog onlyStaged models tokens medianSeconds",
    "runs passed byCode",
    "name judged blocked rate",
    "newlyBlocked newlyAllowed notCompared",
    "path outcome codes partial recorded reason runId repository workflow engine createdAt url findings agents corrections baseline",
    "role standing required seenInLog retried models tokens seconds",
    "outcome codes",
  ];
  expect(objects.map(Object.keys)).toEqual(releasedKeys.map((keys) => expect.arrayContaining(keys.split(" "))));
  expect((await runCli(["audit", ...args, "--format", "csv"])).stdout.split(",kind,")[0]).toBe(
    "path,outcome,codes,partial,recorded,run_id,repository,workflow,engine,created_at,reason,baseline_outcome,baseline_codes,url,required,finished,skipped,failed,late,models,tokens,seconds,corrections",
  );
});
