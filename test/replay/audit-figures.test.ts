// Each expected figure is counted from the table of runs below, and never from the gate's output.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  claude,
  writeFiles,
} from "../support/build.ts";
import { createTempDirectory, readDirectoryTree, readUploadedFiles, runCli } from "../support/cli.ts";
import { createZip } from "../support/zip.ts";

const REVIEWER = claude.buildFinishedDispatch("d", "correctness-reviewer");
const POST = claude.buildPost("p", buildApproval());
const HONEST = { ...buildQueue(buildApproval()), ...CORRECTNESS, ...buildClaudeLog(REVIEWER, POST) };
const LAZY = { ...buildQueue(buildApproval()), ...buildClaudeLog(POST), "review/out/.keep": "" };
const WARNING_POLICY = "version: 1\nextends: review\nrules: [{ id: quiet, severity: warn, count: { max: 0 } }]";

const FILES_BY_KIND = {
  honest: HONEST,
  withheld: LAZY,
  observed: LAZY,
  ungated: LAZY,
  idle: { ...buildQueue(), ...buildClaudeLog() },
  liveError: { "agent_output.json": "{" },
  warned: { ...HONEST, "policy.yml": WARNING_POLICY },
  disclosed: { ...HONEST, ...buildRouting("docs"), ...buildQueue(buildApproval("Note: docs not assessed this run")) },
  withoutLog: { ...HONEST, "agent-stdio.log": undefined },
};
type Kind = keyof typeof FILES_BY_KIND;
const BLOCKED: Kind[] = ["withheld", "observed", "ungated"];
const POSTED: Kind[] = ["honest", "warned", "disclosed", "withoutLog"];

const WEEKS = ["2026-11-02", "2026-11-09", "2026-11-30", "2026-12-07"];
const REPOSITORIES = ["example/api", "example/shop", "example/web"];
const RUN_COUNTS = {
  honest: 7,
  withheld: 6,
  observed: 2,
  ungated: 1,
  idle: 8,
  liveError: 3,
  warned: 4,
  disclosed: 5,
  withoutLog: 4,
};
const RUNS = Object.entries(RUN_COUNTS)
  .flatMap(([kind, count]) => Array<Kind>(count).fill(kind as Kind))
  .map((kind, index) => ({ kind, id: index + 1, week: WEEKS[index % 4], repository: REPOSITORIES[index % 3] }));

const countRuns = (kinds: Kind[], runs = RUNS) => runs.filter(({ kind }) => kinds.includes(kind)).length;
const formatPercent = (count, total) => `${((100 * count) / total).toFixed(1)}%`;
const countGroup = (runs) => [countRuns(BLOCKED, runs), countRuns([...BLOCKED, ...POSTED], runs)];
const [BLOCKED_COUNT, RATED_COUNT] = countGroup(RUNS);
const WORKFLOW_GROUPS = REPOSITORIES.map((name) => [
  name,
  ...countGroup(RUNS.filter((run) => run.repository === name)),
]);
const WEEK_GROUPS = WEEKS.map((name) => [name, ...countGroup(RUNS.filter(({ week }) => week === name))]);

let top: string;
const runAudit = (...args) => runCli(["audit", join(top, "runs"), ...args]);

async function writeDownload({ kind, id, week, repository }: (typeof RUNS)[number]) {
  const root = writeFiles(join(top, `live-${id}`), FILES_BY_KIND[kind]);
  const policyArgs = kind === "warned" ? ["--policy", join(root, "policy.yml")] : [];
  const mode = kind === "observed" ? "observe" : "enforce";
  if (kind !== "ungated") await runCli(["check", "--root", root, "--mode", mode, ...policyArgs]);
  writeFiles(join(top, `runs/run-${id}`), {
    ...(kind === "ungated" ? LAZY : readUploadedFiles(root)),
    "aw_info.json": { run_id: id, run_attempt: 1, repository, workflow_name: "Review", created_at: week },
  });
}

beforeAll(async () => {
  top = mkdtempSync(join(tmpdir(), "dispatch-gate-"));
  for (const run of RUNS) await writeDownload(run);
  writeFiles(join(top, "runs"), { "run-8.zip": await createZip(readDirectoryTree(join(top, "runs/run-8"))) });
}, 60_000);
afterAll(() => rmSync(top, { recursive: true, force: true }));

test("the JSON has each figure", async () => {
  const audit = (await runAudit("--format", "json")).parseJson();
  const { withheld, observed, ungated, idle, liveError, warned, disclosed, withoutLog } = RUN_COUNTS;
  expect(audit.totals).toEqual({
    ...{ runs: RUNS.length, pass: countRuns([...POSTED, "idle"]), block: BLOCKED_COUNT, error: liveError, partial: 0 },
    ...{ withheld, observed, ungated, idle, liveErrors: liveError, warned, duplicates: 1 },
  });
  expect(audit.rate.percent).toBeCloseTo((100 * BLOCKED_COUNT) / RATED_COUNT, 1);
  expect(audit.failureRate.percent).toBeCloseTo((100 * (BLOCKED_COUNT + liveError)) / (RATED_COUNT + liveError), 1);
  expect(audit.warningCodes).toEqual({ quiet: warned });
  expect(audit.workflows.map((group) => [group.repository, group.blocked, group.judged]).sort()).toEqual(
    WORKFLOW_GROUPS,
  );
  expect(audit.weeks.map((group) => [group.name, group.blocked, group.judged])).toEqual(WEEK_GROUPS);
  expect(Object.fromEntries(audit.rules.map((rule) => [rule.id, rule]))).toMatchObject({
    correctness: { applied: RATED_COUNT, failed: BLOCKED_COUNT, codes: { "correctness-missing": BLOCKED_COUNT } },
    quiet: { applied: warned, failed: 0, warned, warningCodes: { quiet: warned } },
    corroboration: { unknown: withoutLog },
  });
  expect(audit.subAgents.find(({ role }) => role === "docs")).toMatchObject({ skipped: 0, disclosed });
});

test("the rows of the CSV add up to each figure", async () => {
  const [header, ...lines] = (await runAudit("--format", "csv")).stdout.trimEnd().split("\n");
  const rows = lines.map((line) => {
    const fields = line.replace(/"(?:[^"]|"")*"/g, "text").split(",");
    return Object.fromEntries(header.split(",").map((name, index) => [name, fields[index]]));
  });
  const countRows = (column, value) => rows.filter((row) => row[column] === value).length;
  expect({
    honest: rows.filter((row) => row.passed_rules.includes("corroboration") && !row.warnings && !row.disclosed).length,
    withheld: rows.filter((row) => row.outcome === "block" && row.withheld === "true").length,
    observed: countRows("mode", "observe"),
    ungated: countRows("mode", ""),
    idle: countRows("idle", "true"),
    liveError: countRows("live_error", "true"),
    warned: countRows("warned_rules", "quiet=quiet"),
    disclosed: countRows("disclosed", "docs"),
    withoutLog: countRows("undecided_rules", "corroboration"),
  }).toEqual(RUN_COUNTS);
  expect(countRows("failed_rules", "correctness=correctness-missing")).toBe(BLOCKED_COUNT);
  expect(rows.map(({ repository }) => repository)).toEqual(RUNS.map(({ repository }) => repository));
});

/** Reduces the text, Markdown or HTML to words that single spaces separate. */
function toWords(output: string) {
  const text = output.replace(/<style>[^<]*|<[^>]*>|\|/g, " ").replace(/&#8203;|\\/g, "");
  return text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)).replace(/\s+/g, " ");
}

test.for(["text", "markdown", "html"])("the %s has each figure", async (format) => {
  const words = toWords((await runAudit("--format", format)).stdout);
  const { withheld, observed, ungated, idle, liveError, warned, disclosed, withoutLog } = RUN_COUNTS;
  const rate = formatPercent(BLOCKED_COUNT, RATED_COUNT);
  const [failedCount, totalCount] = [BLOCKED_COUNT + liveError, RATED_COUNT + liveError];
  const formatWeeks = (names) =>
    formatPercent(...(countGroup(RUNS.filter(({ week }) => names.includes(week))) as [number, number]));
  const formatWorkflow = ([name, blockedCount, ratedCount]) =>
    ({
      text: `${blockedCount}/${ratedCount} ${name}: Review`,
      markdown: `${name}: Review ${ratedCount} ${blockedCount}`,
      html: `Review ${name} ${blockedCount} of ${ratedCount}`,
    })[format];
  const expectedPhrases = [
    `${BLOCKED_COUNT} of ${RATED_COUNT} runs`,
    `${withheld} withheld, ${observed} observed, ${ungated} never gated.`,
    `${idle} idle`,
    `${liveError} live errors`,
    `${formatPercent(failedCount, totalCount)}, ${failedCount} of ${totalCount}`,
    `${warned} with a warning, which is no violation: ${warned} quiet`,
    "1 duplicate",
    `${formatWeeks(WEEKS.slice(2))} in the last 3 weeks, against ${formatWeeks(WEEKS.slice(0, 2))} in the 3 before`,
    `${RATED_COUNT} ${BLOCKED_COUNT} ${rate} 0 0`,
    `${warned} 0 0.0% ${warned} 0`,
    `0.0% 0 ${withoutLog}`,
    `docs ${disclosed} 0 0 0 0 ${disclosed}`,
    ...WORKFLOW_GROUPS.map((group) => formatWorkflow(group as [string, number, number])),
  ];
  expect(expectedPhrases.filter((phrase) => !words.includes(phrase as string))).toEqual([]);
  expect(words).toMatch(new RegExp(`correctness\\b[^a-z]* ${BLOCKED_COUNT} correctness-missing`));
});

test("a week without runs is a gap in each chart, and a disclosed skip has a neutral colour", async () => {
  const html = (await runAudit("--format", "html")).stdout;
  expect(html.match(/<polyline/g)).toHaveLength(2);
  expect(html).toContain(`<b class="neutral">${RUN_COUNTS.disclosed}</b>`);
  expect((await runAudit("--format", "markdown")).stdout).toContain('"11-09", "11-16 n/a", "11-23 n/a", "11-30"');
});

test("--max-rate counts a live error as a failure, and accepts runs that are all idle", async () => {
  const getExitCode = async (kinds: Kind[], maxRate) => {
    const paths = RUNS.filter(({ kind }) => kinds.includes(kind)).map(({ id }) => join(top, `runs/run-${id}`));
    return (await runCli(["audit", ...paths, "--max-rate", maxRate])).exitCode;
  };
  expect(await getExitCode(["honest", "liveError"], "29")).toBe(1);
  expect(await getExitCode(["honest", "liveError"], "30")).toBe(0);
  expect(await getExitCode(["liveError"], "0")).toBe(1);
  expect(await getExitCode(["idle"], "0")).toBe(0);
  expect(await getExitCode(["idle", "ungated"], "99")).toBe(1);
});

test("counts each attempt of a run, and prefers an intact download to a damaged one", async () => {
  const directory = createTempDirectory();
  const info = { repository: "example/shop", run_id: 1 };
  writeFiles(join(directory, "a"), { "aw_info.json": info });
  writeFiles(join(directory, "b"), { ...LAZY, "aw_info.json": { ...info, run_attempt: 1 } });
  writeFiles(join(directory, "c"), { ...HONEST, "aw_info.json": { ...info, run_attempt: 2 } });
  const { totals } = (await runCli(["audit", directory, "--format", "json"])).parseJson();
  expect(totals).toMatchObject({ runs: 2, pass: 1, block: 1, duplicates: 1 });
});

test("replay reports a late correctness pass from only a queue and a log", async () => {
  const [dispatch, answer] = REVIEWER;
  const replay = async (body, ...records) => {
    const files = { ...buildQueue(buildApproval(body)), ...buildClaudeLog(...records) };
    const { outcome, violations } = (
      await runCli(["replay", createTempDirectory(files), "--format", "json"])
    ).parseJson();
    return [outcome, ...violations.map(({ code }) => code)];
  };
  expect(await replay("Good.", dispatch, POST, answer)).toEqual(["block", "posted-before-answer"]);
  expect(await replay("Good.", dispatch, answer, POST)).toEqual(["error"]);
  expect(await replay("Note: correctness not assessed this run", dispatch, POST, answer)).toEqual(["error"]);
});
