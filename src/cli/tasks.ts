import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { captureErrorMessage, UserError } from "../base/errors.ts";
import { pluralize } from "../base/message-format.ts";
import { isInsideDirectory, resolveLinks } from "../base/paths.ts";
import { ABSENT, describeReadFailure } from "../base/read-result.ts";
import { findNameCollision, writeTaskFiles } from "../gate/task-files.ts";
import { createSharedContext } from "../policy/rule-context.ts";
import type { Attribution } from "../presets/tasks/context.ts";
import { EVIDENCE_DIRECTORY } from "../presets/tasks/evidence-files.ts";
import type { EvidenceStatus, Task } from "../presets/tasks/evidence-status.ts";
import { findDecidingEvidence, getEvidenceStatus, getTaskEvidenceStatus } from "../presets/tasks/evidence-status.ts";
import { TASK_PLAN } from "../presets/tasks/plan.ts";
import { findWeakEvidence } from "../presets/tasks/rules/attribution.ts";
import { RECORD_DIRECTORIES } from "../presets/tasks/staged-records.ts";
import type { EvaluatedTask, TasksReport } from "../presets/tasks/task-codec.ts";
import { TASKS_REPORT_CODEC } from "../presets/tasks/task-codec.ts";
import type { TaskRole } from "../presets/tasks/task-verdict-parser.ts";
import { TASK_ROLES } from "../presets/tasks/task-verdict-parser.ts";
import { toJson } from "../report/escape.ts";
import type { Cell, Style, TextStyle } from "../report/terminal-output.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import { createDiskSource } from "../run/disk-source.ts";
import { toQueue } from "../run/queue.ts";
import type { Context, Format } from "./host.ts";
import { EXIT, getRunId } from "./host.ts";
import {
  addLedgerOptions,
  createFormatOption,
  createPolicyOption,
  createTranscriptOption,
  formatExamples,
} from "./options.ts";
import type { Cli } from "./program.ts";

interface TasksOptions {
  readonly staging: string;
  readonly out?: string;
  readonly policy: string;
  readonly transcript?: readonly string[];
  readonly ledger?: string;
  readonly run?: string;
  readonly format: Format;
}

const OUT_REMEDY = "Pass another directory as --out.";

const STATUS_STYLES: Readonly<Record<EvidenceStatus, TextStyle>> = {
  passed: "green",
  skipped: "yellow",
  "not passed": "red",
  unattributed: "red",
};

export function registerTasksCommand(cli: Cli): void {
  addLedgerOptions(
    cli.program
      .command("tasks")
      .description("show which tasks of a plan have a review and a test run")
      .option("--staging <dir>", "the directory with plan.json", ".swarm")
      .option("--out <dir>", "write a file there for each task that has evidence")
      .addOption(createPolicyOption("take the roles and agent names from this policy").default("tasks"))
      .addOption(createTranscriptOption("also count the dispatches in this log; repeatable")),
  )
    .addOption(createFormatOption())
    .addHelpText("after", formatExamples("dispatch-gate tasks --staging .swarm"))
    .action(cli.createAction((options: TasksOptions) => runTasksCommand(options, cli)));
}

async function runTasksCommand(options: TasksOptions, context: Context): Promise<number> {
  const { host } = context;
  if (options.out) rejectInputDirectory(options.out, options);
  const report = buildReport(await readAttribution(options, context));
  if (options.out) writeOutputDirectory(options.out, report.tasks);
  host.writeStdout(
    options.format === "json" ? toJson(TASKS_REPORT_CODEC.encode(report)) : renderReport(report, host.getStyle()),
  );
  return report.failingTaskIds.length > 0 ? EXIT.findings : EXIT.ok;
}

/** Throws a `UserError` if the plan, or a file that may hold a verdict, is unreadable. */
async function readAttribution(options: TasksOptions, { host, loadPolicy }: Context): Promise<Attribution> {
  const { staging, ledger, transcript: transcripts } = options;
  const policy = await loadPolicy(options.policy);
  const sourceOptions = { staging, ledger, transcripts, runId: getRunId(options.run, host) };
  const source = await createDiskSource(toQueue({}), sourceOptions, transcripts ? undefined : ABSENT);
  const { attribution } = createSharedContext(source, policy).tasks;
  if (attribution.state !== "present") {
    const remedy = attribution.state === "absent" ? "Pass the plan's directory as --staging." : "Fix that file.";
    throw new UserError(`The plan ${join(staging, TASK_PLAN)} ${describeReadFailure(attribution)}. ${remedy}`);
  }
  const [unreadableFile] = attribution.value.unreadable;
  if (unreadableFile) {
    const { location, reason } = unreadableFile;
    throw new UserError(`The tasks cannot be checked against ${location}, which ${reason}. Fix that file.`);
  }
  return attribution.value;
}

function buildReport(attribution: Attribution): TasksReport {
  const tasks = attribution.tasks.map((task) => ({ ...task, evidenceStatus: getTaskEvidenceStatus(task) }));
  return {
    formatVersion: 1,
    tasks,
    ignored: attribution.ignored,
    warnings: findWeakEvidence(attribution).map(({ detail }) => detail),
    failingTaskIds: tasks.filter(isFailingTask).map(({ id }) => id),
  };
}

function isFailingTask({ isDone, evidenceStatus }: EvaluatedTask): boolean {
  return isDone && (evidenceStatus === "unattributed" || evidenceStatus === "not passed");
}

/** A file in an input directory would be read as input, and opencode-swarm reads any file in `evidence/` as a pass. */
function rejectInputDirectory(outputDirectory: string, { staging, ledger, transcript = [] }: TasksOptions): void {
  const stagedDirectories = [EVIDENCE_DIRECTORY, ...RECORD_DIRECTORIES].map((name) => join(staging, name));
  const inputDirectory = [...stagedDirectories, ...transcript].find((path) => isInsideDirectory(path, outputDirectory));
  if (inputDirectory) {
    throw new UserError(`--out ${outputDirectory} is inside the input directory ${inputDirectory}. ${OUT_REMEDY}`);
  }
  const inputFiles = [join(staging, TASK_PLAN), ...(ledger ? [ledger] : []), ...transcript];
  const inputFile = inputFiles.find((path) => dirname(resolveLinks(path)) === resolveLinks(outputDirectory));
  if (inputFile) throw new UserError(`--out ${outputDirectory} contains the input ${inputFile}. ${OUT_REMEDY}`);
}

function writeOutputDirectory(directory: string, tasks: readonly Task[]): void {
  const cause = captureErrorMessage(() => {
    mkdirSync(directory, { recursive: true });
    const collidingPath = findNameCollision(directory, tasks);
    if (collidingPath) throw new Error(`${collidingPath} exists and is not a task evidence file`);
    writeTaskFiles(directory, tasks);
  });
  if (cause) throw new UserError(`Cannot write the task evidence to --out ${directory}: ${cause}. ${OUT_REMEDY}`);
}

function renderReport({ tasks, ignored, warnings, failingTaskIds }: TasksReport, style: Style): string {
  const header = ["task", "status", ...TASK_ROLES, "result"].map((title): Cell => [title, "bold"]);
  const output = new TerminalOutput(style).addTable([header, ...tasks.map(formatTaskRow)]);
  if (ignored.length > 0) output.addHeading("Ignored");
  for (const { location, role, reason } of ignored) {
    output.addText(`${location}${role ? ` (${role})` : ""}: ${reason}.`, { prefix: "  " });
  }
  if (warnings.length > 0) output.addHeading("Warnings");
  for (const warning of warnings) output.addText(warning, { prefix: "  ", style: "yellow" });

  output.addBlankLine();
  const completed = pluralize(tasks.filter(({ isDone }) => isDone).length, "completed task");
  if (failingTaskIds.length === 0) {
    output.addText(`${completed}; none is unattributed or not passed.`, { style: "green" });
  } else {
    const remedy = "Dispatch the missing or failing role again, and have it answer with a verdict row.";
    output.addText(`${failingTaskIds.length} of ${completed} unattributed or not passed. ${remedy}`, { style: "red" });
  }
  return output.toString();
}

function formatTaskRow(task: EvaluatedTask): Cell[] {
  const { id, status, isDone, evidenceStatus } = task;
  const roleCells = TASK_ROLES.map((role) => formatRoleCell(task, role));
  return [id, status, ...roleCells, isDone ? [evidenceStatus, STATUS_STYLES[evidenceStatus]] : ""];
}

function formatRoleCell(task: Task, role: TaskRole): Cell {
  const item = findDecidingEvidence(task, role);
  if (!item) return task.isDone && task.requiredRoles.includes(role) ? ["missing", "red"] : ["-", "dim"];
  const fallbackText = item.attributedBy === "evidence-file" ? "evidence file" : "no verdict";
  return [item.verdict ?? fallbackText, STATUS_STYLES[getEvidenceStatus(item)]];
}
