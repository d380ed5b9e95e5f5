import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readSettingsFile } from "../base/disk.ts";
import { formatErrorMessage, UserError } from "../base/errors.ts";
import { pluralize } from "../base/message-format.ts";
import type { Policy } from "../policy/policy.ts";
import { escapeLogLine, toJson } from "../report/escape.ts";
import type { Style } from "../report/terminal-output.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import { addFindings } from "../report/verdict-text.ts";
import { diagnoseLockFile, findWorkflowPolicy } from "../setup/doctor/diagnose.ts";
import { parseLockFile } from "../setup/doctor/lock-file.ts";
import type { LockFileDiagnosis, LockFileProblem } from "../setup/doctor/problems.ts";
import { DOCTOR_CODES } from "../setup/doctor/problems.ts";
import { readReferencedFile } from "../setup/init/workflow-file.ts";
import { readWorkflow } from "../setup/init/workflow-source.ts";
import { getRepositoryRoot } from "../setup/repository.ts";
import type { Format } from "./host.ts";
import { EXIT } from "./host.ts";
import { createFormatOption, createPolicyOption, formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

interface DoctorOptions {
  readonly policy?: string;
  readonly format: Format;
}

interface FileDiagnosis extends LockFileDiagnosis {
  readonly path: string;
}

export function registerDoctorCommand(cli: Cli): void {
  cli.program
    .command("doctor")
    .description("check that compiled workflows run the gate correctly")
    .argument("<lock-files...>", "each a .lock.yml, or a directory of them")
    .addOption(
      createPolicyOption("the policy to check them against (default: the one that each fetches from the repository)"),
    )
    .addOption(createFormatOption())
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate doctor .github/workflows/review.lock.yml",
        "dispatch-gate doctor .github/workflows",
      ),
    )
    .action(cli.createAction((paths: string[], options: DoctorOptions) => runDoctor(paths, options, cli)));
}

async function runDoctor(paths: readonly string[], options: DoctorOptions, cli: Cli): Promise<number> {
  const { host, loadPolicy } = cli;
  const lockFilePaths = paths.flatMap(listLockFiles);
  const isSingleFile = lockFilePaths.length === 1 && lockFilePaths[0] === paths[0];
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  const diagnoses: FileDiagnosis[] = [];
  for (const path of lockFilePaths) {
    try {
      diagnoses.push(await diagnoseFile(path, policy, cli));
    } catch (thrown) {
      if (isSingleFile) throw thrown;
      host.writeStderr(`dispatch-gate: ${escapeLogLine(formatErrorMessage(thrown))}\n`);
    }
  }

  host.writeStdout(
    options.format === "json" ? renderJson(diagnoses, isSingleFile) : renderText(diagnoses, host.getStyle()),
  );
  if (diagnoses.length < lockFilePaths.length) return EXIT.failure;
  return diagnoses.some(({ problems }) => problems.length > 0) ? EXIT.findings : EXIT.ok;
}

function listLockFiles(path: string): string[] {
  const isDirectory = existsSync(`${path}/`);
  if (!isDirectory) return [path];
  const names = readdirSync(path).filter((name) => name.endsWith(".lock.yml"));
  if (names.length === 0)
    throw new UserError(`${path} contains no .lock.yml. Run \`gh aw compile\`, and pass .github/workflows.`);
  return names.sort().map((name) => join(path, name));
}

async function diagnoseFile(
  path: string,
  policyOption: Policy | undefined,
  { loadPolicy }: Cli,
): Promise<FileDiagnosis> {
  const lockFile = parseLockFile(readSettingsFile(path, "lock file", "Run `gh aw compile` to write it."), path);
  const workflowPolicy = policyOption ? undefined : findWorkflowPolicy(lockFile, getRepositoryRoot(path));
  const policy = workflowPolicy ? await loadPolicy(workflowPolicy) : policyOption;
  // gh-aw reads the prompt when the workflow runs, so only the source has its sub-agents.
  const sourcePath = path.replace(/(?:\.lock\.yml)?$/, ".md");
  const subAgents = policy && existsSync(sourcePath) ? readWorkflow(readReferencedFile(sourcePath)).subAgents : [];
  return { path, ...diagnoseLockFile(lockFile, policy, subAgents) };
}

function getRemedy({ code, remedy }: LockFileProblem): string {
  return remedy ?? DOCTOR_CODES[code].remedy;
}

function renderJson(diagnoses: readonly FileDiagnosis[], isSingleFile: boolean): string {
  const files = diagnoses.map(({ path, problems, notes }) => ({
    file: path,
    problems: problems.map((problem) => ({
      code: problem.code,
      line: problem.line,
      detail: problem.detail,
      remedy: getRemedy(problem),
    })),
    notes,
  }));
  return toJson({ doctorVersion: 1, ...(isSingleFile ? files[0] : { files }) });
}

function renderText(diagnoses: readonly FileDiagnosis[], style: Style): string {
  const output = new TerminalOutput(style);
  for (const { path, problems, notes } of diagnoses) {
    const summary = problems.length > 0 ? pluralize(problems.length, "problem") : "no problems";
    output.addBlankLine().addText(`${path}: ${summary}`, { style: problems.length > 0 ? "red" : "green" });
    const findings = problems.map((problem) => ({
      ...problem,
      subject: `line ${problem.line}`,
      remedy: getRemedy(problem),
    }));
    addFindings(output, findings, "✖ ", "red");
    for (const note of notes) output.addBlankLine().addText(note, { prefix: "! ", style: "yellow" });
  }
  return output.toString();
}
