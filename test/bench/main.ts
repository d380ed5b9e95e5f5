// Prints each speed target as the ratio of two whole processes' times.
// Usage: npm run bench -- [--rounds N] [FILTER...]. A filter selects the rows whose `group: label` contains it.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildApproval, buildOutput, buildQueue, writeFiles } from "../support/build.ts";
import { buildFindings, buildLedgerRun, buildPolicyRun, buildReviewRun, buildTaskRun, createRange } from "./inputs.ts";
import { buildLogPolicy, writeCapturedRun, writeSessionRun } from "./logs.ts";
import {
  BARE_NODE,
  createBaselineJob,
  createGateJob,
  type Job,
  measureMedianTimes,
  measurePeakMegabytes,
  runJob,
} from "./measure.ts";
import { writeTeamRuns } from "./team.ts";

/** One line of the table. `measure` writes the row's inputs, so an unselected row costs nothing. */
interface Row {
  label: string;
  target: number;
  unit: "×" | " MB";
  measure(): Promise<{ value: number; detail?: string }>;
}

const MB = 1_000_000;
const CAPTURED_POLICY = "fixtures/captured/claude-honest/policy.yml";
const { values: options, positionals: filters } = parseArgs({
  options: { rounds: { type: "string" } },
  allowPositionals: true,
});
const tempDirectory = mkdtempSync(join(tmpdir(), "dispatch-gate-bench-"));

const writeRun = (files = {}) => writeFiles(mkdtempSync(join(tempDirectory, "run-")), files);
const createCheckJob = (root, ...args) => createGateJob("--root", root, ...args);
const createHookJob = (payload, ...args) => ({
  ...createGateJob(...args),
  input: JSON.stringify({ session_id: "s", ...payload }),
});

/** `createJobs` returns the baseline, followed by the jobs of which the slowest is compared with it. */
function defineRatioRow(label, target, roundCount, createJobs: () => Job[] | Promise<Job[]>): Row {
  const measure = async () => {
    const [baselineTime, ...times] = measureMedianTimes(await createJobs(), Number(options.rounds ?? roundCount));
    const time = Math.max(...times);
    return { value: time / baselineTime, detail: `${time.toFixed(0)} / ${baselineTime.toFixed(0)} ms` };
  };
  return { label, target, unit: "×", measure };
}

function defineMemoryRow(label, target, createJobs: () => Job[] | Promise<Job[]>): Row {
  const measure = async () => ({ value: Math.max(...(await createJobs()).map(measurePeakMegabytes)) });
  return { label: `${label}, peak memory`, target, unit: " MB", measure };
}

function listStartUpRows(): Row[] {
  const defineRow = (label, target, createJob: () => Job) =>
    defineRatioRow(`${label} / \`node -e 0\``, target, 401, () => [BARE_NODE, createJob()]);
  const writeTypicalRun = () => writeRun({ ...buildReviewRun(6), "policy.yml": "version: 1\nextends: review\n" });
  const armRun = (root, policy) => {
    runJob(createGateJob("arm", "--into", `${root}-armed`, "--root", root, "--policy", policy));
    return ["--armed", `${root}-armed`];
  };
  const armCapturedRun = () => {
    const root = writeRun();
    return { logPath: writeCapturedRun(root, "claude", 100_000), armedArgs: armRun(root, CAPTURED_POLICY) };
  };
  const createGuardJob = (payload, armedArgs) =>
    createHookJob({ hook_event_name: "PreToolUse", ...payload }, "guard", ...armedArgs);

  return [
    defineRow("`check --armed`, 100 KB log", 1.6, () => createGateJob("check", ...armCapturedRun().armedArgs)),
    defineRow("`guard --armed`, a post, 100 KB log", 1.6, () => {
      const { logPath, armedArgs } = armCapturedRun();
      const log = readFileSync(logPath, "utf8");
      const [toolUse] = log.match(/"id":"\w+","name":"mcp__safeoutputs__[^}]*\}/);
      const { id, name, input } = JSON.parse(`{${toolUse}}`);
      // The guard evaluates nothing for another session's call.
      const [, sessionId] = log.match(/"session_id":"([\w-]+)"/);
      return createGuardJob({ session_id: sessionId, tool_use_id: id, tool_name: name, tool_input: input }, armedArgs);
    }),
    defineRow("`guard --armed`, no post", 1.2, () =>
      createGuardJob({ tool_name: "Bash", tool_input: { command: "git status" } }, armCapturedRun().armedArgs),
    ),
    defineRow("`check`, by a preset", 2.2, () => createCheckJob(writeTypicalRun())),
    defineRow("`check --policy FILE`", 3, () => {
      const root = writeTypicalRun();
      return createCheckJob(root, "--policy", join(root, "policy.yml"));
    }),
    defineRow("`ledger hook`", 1.6, () => {
      const ledgerPath = join(writeRun(), "ledger.jsonl");
      const payload = { hook_event_name: "SubagentStart", agent_id: "a", agent_type: "coder" };
      const prepare = () => rmSync(ledgerPath, { force: true });
      return { ...createHookJob(payload, "ledger", "hook", "--ledger", ledgerPath), prepare };
    }),
  ];
}

function listLargeRunRows(): Row[] {
  const createOutputJob = (output) =>
    createCheckJob(
      writeRun({ ...buildQueue(buildApproval()), ...buildOutput("correctness-reviewer", output) }),
      "--mode",
      "observe",
    );
  const unclosedPrefixes = ["{", '"', "`", "<!--", '{"', '{"a":', '{"a":x', '{"a":"{'];
  return [
    defineRatioRow("`check`, 10 MB run / reading and parsing it", 2, 51, () => {
      const root = writeRun(buildReviewRun(2850));
      const prepare = () => rmSync(join(root, "agent"), { recursive: true, force: true });
      return [createBaselineJob("read-and-parse.cjs", root, "agent"), { ...createCheckJob(root), prepare }];
    }),
    defineRatioRow("`check`, the slowest of 8 hostile 10 MB outputs / a valid one", 4, 5, () => [
      createOutputJob(buildFindings(39_000)),
      ...unclosedPrefixes.map((prefix) =>
        createOutputJob(`${prefix.repeat((10 * MB) / prefix.length)}\n{"findings": []}`),
      ),
    ]),
  ];
}

function createLogJobs(engine: string, logBytes: number, writeLog = writeSessionRun): Job[] {
  const root = writeRun(buildLogPolicy());
  const logPath = writeLog(root, engine, logBytes);
  const transcriptArgs = engine === "gemini" ? ["--transcript", join(root, "chats")] : [];
  const checkJob = createCheckJob(root, "--policy", join(root, "policy.json"), ...transcriptArgs);
  return [createBaselineJob("parse-lines.cjs", logPath), checkJob];
}

function listLogRows(): Row[] {
  return ["claude", "copilot", "codex", "gemini"].flatMap((engine) => {
    const label = `\`check\`, 200 MB ${engine} log`;
    const defineRow = (content, writeLog) =>
      defineRatioRow(`${label} of ${content} / \`JSON.parse\` on each line`, 1, 5, () =>
        createLogJobs(engine, 200 * MB, writeLog),
      );
    return [
      defineRow("file reads", writeCapturedRun),
      defineRow("mixed commands", writeSessionRun),
      defineMemoryRow(`${label} of mixed commands`, 200, () => createLogJobs(engine, 200 * MB).slice(1)),
    ];
  });
}

/** Writes copies of a captured log that is grown to 1 MB. Each has its own ids, or they would be one session. */
function writeSessions(directory: string, count: number) {
  const log = readFileSync(writeCapturedRun(writeRun(), "claude", MB), "utf8");
  for (const index of createRange(count)) {
    writeFiles(directory, {
      [`project-${index % 10}/${index}.jsonl`]: log.replace(/"(?:session_id|uuid)":"/g, `$&${index}-`),
    });
  }
  return directory;
}

function listAuditRows(): Row[] {
  const createJobs = async (logBytes?: number) => {
    const directory = writeRun();
    await writeTeamRuns(directory, 5000);
    if (logBytes) {
      const logPath = writeCapturedRun(writeRun(), "claude", logBytes);
      for (const name of readdirSync(directory)) cpSync(logPath, join(directory, name, "agent/agent-stdio.log"));
    }
    const formats = ["text", "json", "csv", "markdown", "html"];
    return [
      createBaselineJob("read-and-parse.cjs", directory),
      ...formats.map((format) => createGateJob("audit", directory, "--format", format)),
    ];
  };
  const createSessionJobs = () => {
    const directory = writeSessions(writeRun(), 300);
    return [createBaselineJob("read-and-parse.cjs", directory), createGateJob("audit", directory)];
  };
  const label = "`audit` in its slowest format, 5,000 runs";
  return [
    defineRatioRow(`${label} of 13 KB / reading and parsing them`, 1.5, 3, () => createJobs()),
    defineRatioRow(`${label} with a 100 KB log each / reading and parsing them`, 1.5, 3, () => createJobs(100_000)),
    defineMemoryRow("`audit`, 5,000 runs with a 100 KB log each", 250, async () =>
      (await createJobs(100_000)).slice(1),
    ),
    defineRatioRow("`audit`, 300 sessions of 1 MB / reading and parsing them", 1.5, 3, createSessionJobs),
    defineMemoryRow("`audit`, 300 sessions of 1 MB", 250, () => createSessionJobs().slice(1)),
  ];
}

function listGrowthRows(): Row[] {
  const defineRow = (label, count, createJob: (count: number) => Job) =>
    defineRatioRow(`${label}, ${count * 10} / ${count}`, 12, 3, () => [createJob(count), createJob(count * 10)]);
  return [
    defineRow("`check`, dispatches, elements and commands", 1000, (count) => {
      const root = writeRun(buildPolicyRun(count));
      return createCheckJob(root, "--policy", join(root, "policy.json"));
    }),
    defineRow("`check`, megabytes of log", 20, (count) => createLogJobs("claude", count * MB)[1]),
    defineRow("`check`, tasks", 1000, (count) => createCheckJob(writeRun(buildTaskRun(count, 1)), "--policy", "tasks")),
    defineRow("`check`, ledger lines", 1000, (count) => createCheckJob(writeRun(buildLedgerRun(count)))),
    defineRow("`doctor`, shell assignments", 500, (count) => {
      const assignments = createRange(count).map((index) => `          V${index}="$V${index - 1}/a"\n`);
      const lockFile = readFileSync("fixtures/workflows/ungated.lock.yml", "utf8");
      const text = lockFile.replace("      # post-steps\n", `      - run: |\n${assignments.join("")}`);
      return { ...createGateJob("doctor", writeRun({ "a.lock.yml": text })), exitCode: 1 };
    }),
  ];
}

function selectRows(): Row[] {
  const groups = {
    start: listStartUpRows(),
    large: listLargeRunRows(),
    log: listLogRows(),
    audit: listAuditRows(),
    growth: listGrowthRows(),
  };
  const isSelected = (name) => filters.length === 0 || filters.some((filter) => name.includes(filter));
  return Object.entries(groups).flatMap(([group, rows]) =>
    rows.filter(({ label }) => isSelected(`${group}: ${label}`)),
  );
}

async function runBenchmark() {
  const rows = selectRows();
  if (rows.length === 0) throw new Error(`No row's "group: label" contains any of ${JSON.stringify(filters)}.`);
  console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n`);
  console.log("| command / baseline | measured | target | medians |\n|---|---|---|---|");
  for (const { label, target, unit, measure } of rows) {
    const { value, detail = "" } = await measure();
    const status = value <= target ? "" : ", missed";
    console.log(`| ${label} | ${value.toFixed(unit === "×" ? 2 : 0)}${unit} | ${target}${unit}${status} | ${detail} |`);
    for (const name of readdirSync(tempDirectory)) rmSync(join(tempDirectory, name), { recursive: true });
  }
}

runBenchmark().finally(() => rmSync(tempDirectory, { recursive: true, force: true }));
