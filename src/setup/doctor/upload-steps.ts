// Checks which of the gate's files the workflow uploads, and that it uploads none of the agent's with them.
import { posix } from "node:path";
import picomatch from "picomatch";
import { asText } from "../../base/json.ts";
import { quote } from "../../base/message-format.ts";
import { DEFAULT_ROOT, FILES, UPLOADED } from "../../run/file-names.ts";
import { getReportDirectory } from "../gate-options.ts";
import { CHECK_STEP_ID, formatFilesOutput } from "../init/steps.ts";
import { evaluateIfCondition, VALUES_AFTER_FAILURE } from "./expression.ts";
import type { GateCall } from "./gate-call.ts";
import type { Job, Step } from "./lock-file.ts";
import type { LockFileDiagnosis, LockFileProblem } from "./problems.ts";
import { createStepProblem, INIT_REMEDY } from "./problems.ts";
import { expandInputPaths } from "./step-commands.ts";

/** The subdirectories of the report directory that both the gate and the agent can write. */
const SHARED_DIRECTORIES = [FILES.commentMemory, FILES.tasks];
/** A path pattern that matches this name selects files by wildcard or by directory, whoever wrote them. */
const PROBE_FILE_NAME = "written-by-the-agent.json";

export function diagnoseUploads(job: Job, check: GateCall, arm: GateCall | undefined): LockFileDiagnosis {
  const armOptions = check.options.get("--armed") && arm ? arm.options : [];
  const reportDirectory = getReportDirectory(new Map([...armOptions, ...check.options]));
  const laterSteps = job.steps.slice(check.step.index + 1);
  const stepsAfterBlock = laterSteps.filter(
    ({ condition }) => evaluateIfCondition(condition, VALUES_AFTER_FAILURE) !== false,
  );
  const listUploadSteps = (name: string): Step[] =>
    stepsAfterBlock.filter((step) => doesUploadFile(step, posix.join(reportDirectory, name)));

  const problems: LockFileProblem[] = [];
  const missingFiles = UPLOADED.filter((name) => listUploadSteps(name).length === 0);
  if (missingFiles.length > 0) {
    const verbPhrase = `writes ${missingFiles.join(", ")} to ${reportDirectory}, which no later step uploads after a block`;
    problems.push(createStepProblem(check.step, "report-not-uploaded", verbPhrase));
  }
  // The queue's upload is gh-aw's own step, which the user cannot edit.
  const reportUploads = listUploadSteps(FILES.report).filter((step) => !isQueueUpload(step));
  const jobFailingUpload = reportUploads.find((step) => !step.continuesOnError);
  if (jobFailingUpload) {
    const verbPhrase = "fails the job if the upload fails, and then nothing posts";
    problems.push(createStepProblem(jobFailingUpload, "upload-can-fail", verbPhrase));
  }

  const userSteps = laterSteps.filter((step) => !isQueueUpload(step));
  const notes = userSteps.flatMap((step) => describeDirectoryUpload(step, check.step, reportDirectory) ?? []);
  const [reportUpload] = reportUploads;
  if (reportUpload && notes.length === 0 && !stepsAfterBlock.some((step) => usesFilesOutput(step, check.step))) {
    notes.push(
      `${formatStepSubject(reportUpload)} does not upload task evidence, moved comment memory or a spare saved queue. ${INIT_REMEDY} Or ${describeManualEdit(check.step)} to \`path\`.`,
    );
  }
  return { problems, notes };
}

export function isQueueUpload(step: Step): boolean {
  const hasAgentArtifactName = /^agent(?:[-_](?:output|artifacts)|$)/.test(String(step.inputs.name));
  const hasQueueVariable = listPathLines(step).some((line) => line.includes("AGENT_OUTPUT"));
  return (hasAgentArtifactName && hasQueueVariable) || doesUploadFile(step, `${DEFAULT_ROOT}/${FILES.queue}`);
}

/** Returns a note if `step` uploads a directory that can hold the agent's files. The gate still works, so it is not a `LockFileProblem`. */
function describeDirectoryUpload(step: Step, checkStep: Step, reportDirectory: string): string | undefined {
  const directories = SHARED_DIRECTORIES.map((name) => posix.join(reportDirectory, name)).filter((directory) =>
    doesUploadFile(step, `${directory}/${PROBE_FILE_NAME}`),
  );
  if (directories.length === 0) return undefined;
  return `${formatStepSubject(step)} uploads all of ${directories.join(" and ")}, where the agent can leave files with unredacted secrets. ${INIT_REMEDY} Or ${describeManualEdit(checkStep)} to \`path\` instead.`;
}

function formatStepSubject({ name, line }: Step): string {
  return `The step ${quote(name)} (line ${line})`;
}

function describeManualEdit({ id, name }: Step): string {
  const addOutput = `add \`${formatFilesOutput(id || CHECK_STEP_ID)}\``;
  return id ? addOutput : `give ${quote(name)} \`id: ${CHECK_STEP_ID}\`, and ${addOutput}`;
}

function usesFilesOutput(step: Step, checkStep: Step): boolean {
  const normalize = (line: string): string => line.replaceAll(" ", "").toLowerCase();
  return listPathLines(step)
    .map(normalize)
    .includes(normalize(formatFilesOutput(checkStep.id)));
}

/** Returns the lines of an upload step's `path`, and no lines for any other step. */
function listPathLines({ uses, inputs }: Step): string[] {
  const lines = uses.includes("upload-artifact") ? (asText(inputs.path) ?? "").split("\n") : [];
  return lines.map((line) => line.trim()).filter((line) => line !== "");
}

/** The last pattern that matches `path` decides, and `!` makes it an exclusion. */
function doesUploadFile(step: Step, path: string): boolean {
  const lines = listPathLines(step);
  if (lines.length === 0) return false;
  const patterns = expandInputPaths(lines, step).filter((pattern) => pattern !== "");
  const lastMatch = patterns.findLast((pattern) => matchesPathOrAncestor(pattern.replace(/^!/, ""), path));
  return lastMatch !== undefined && !lastMatch.startsWith("!");
}

function matchesPathOrAncestor(pattern: string, path: string): boolean {
  const glob = posix.normalize(pattern).replace(/(?<=.)\/$/, "");
  return picomatch.isMatch(path, [glob, `${glob}/**`], { dot: true, nobrace: true, noextglob: true, nonegate: true });
}
