import { evaluateIfCondition, VALUES_AFTER_FAILURE } from "./expression.ts";
import type { Job, LockFile, Step } from "./lock-file.ts";
import type { LockFileProblem } from "./problems.ts";
import { formatJobConditionRemedy, MIN_JOB_CONDITION_VERSION } from "./problems.ts";
import { listStepCommands } from "./step-commands.ts";

const POSTING_STEP_IDS = ["process_safe_outputs", "upload_assets"];

/** Finds the jobs that act on the queue and can do so although the agent job has failed. */
export function findLaterJobProblems(lockFile: LockFile): LockFileProblem[] {
  const failedOrSkippedIds = findFailedOrSkippedJobIds(lockFile);
  return lockFile.jobs
    .filter((job) => !failedOrSkippedIds.has(job.id) && !doesFailBeforePosting(job, lockFile.agentJob))
    .flatMap((job): LockFileProblem[] => {
      const problem = { line: job.line, detail: `The job ${job.id} can start after the agent job has failed.` };
      const remedy = getBuiltInJobRemedy(job.id, lockFile.compilerVersion);
      if (isPostingJob(job)) return [{ ...problem, code: "posts-after-failure", remedy }];
      if (job.id === "upload_assets") return [{ ...problem, code: "custom-job-starts", remedy }];
      return isStartedByItemType(job) ? [{ ...problem, code: "custom-job-starts" }] : [];
    });
}

function getBuiltInJobRemedy(jobId: string, compilerVersion: string | undefined): string {
  const dropsCondition =
    compilerVersion && compilerVersion.localeCompare(MIN_JOB_CONDITION_VERSION, "en", { numeric: true }) < 0;
  if (!dropsCondition) return formatJobConditionRemedy(jobId);
  const failingStep = `{ if: "needs.agent.result != 'success'", run: "exit 1" }`;
  return `Upgrade gh-aw to ${MIN_JOB_CONDITION_VERSION} or later, and compile again: ${compilerVersion} drops \`jobs.${jobId}.if\`. Or add \`jobs: { ${jobId}: { pre-steps: [${failingStep}] } }\` to the frontmatter.`;
}

/** Whether a step fails the job after a failed agent job, and no step that can post runs before or despite that. */
function doesFailBeforePosting({ steps }: Job, agentJob: Job): boolean {
  const agentResult = [getResultKey(agentJob.id), "failure"] as const;
  const valuesBefore = new Map<string, string | boolean>([
    ["success()", true],
    ["failure()", false],
    ["cancelled()", false],
    agentResult,
  ]);
  const valuesAfter = new Map([...VALUES_AFTER_FAILURE, agentResult]);
  const failingStep = steps.find(
    (step) =>
      evaluateIfCondition(step.condition, valuesBefore) === true && !step.continuesOnError && doesExitWithFailure(step),
  );
  if (!failingStep) return false;
  const canRun = ({ index, condition }: Step): boolean =>
    index < failingStep.index || evaluateIfCondition(condition, valuesAfter) !== false;
  const postingSteps = steps.filter(({ id }) => POSTING_STEP_IDS.includes(id));
  // In a custom job any step can post, but only once it has the queue.
  const queueSteps =
    postingSteps.length > 0 ? postingSteps : steps.filter(({ uses }) => uses.includes("download-artifact"));
  return !queueSteps.some(canRun);
}

/** Whether the script is `exit N` or `false`, after any messages. */
function doesExitWithFailure(step: Step): boolean {
  const commands = listStepCommands(step);
  const [program, exitCode = "0"] = commands.at(-1)?.words ?? [];
  const onlyPrintsBefore = commands.slice(0, -1).every(({ words }) => words[0] === "echo" || words[0] === "printf");
  const isUnconditional = onlyPrintsBefore && !/\|\||\b(?:fi|esac|done)\s*$/.test(step.script);
  return isUnconditional && (program === "false" || (program === "exit" && Number(exitCode) > 0));
}

function isPostingJob({ id, steps }: Job): boolean {
  return id === "safe_outputs" || steps.some((step) => step.id === "process_safe_outputs");
}

function getResultKey(jobId: string): string {
  return `needs.${jobId.toLowerCase()}.result`;
}

function isStartedByItemType({ condition }: Job): boolean {
  return /contains\(\s*needs\.[\w-]+\.outputs\.output_types/.test(condition);
}

/** Returns the ids of the agent job and of every job that its failure skips. */
function findFailedOrSkippedJobIds({ jobs, agentJob }: LockFile): Set<string> {
  const knownValues = new Map([...VALUES_AFTER_FAILURE, [getResultKey(agentJob.id), "failure"]]);
  const failedOrSkippedIds = new Set([agentJob.id]);
  const isNewlySkipped = ({ id, needs, condition }: Job): boolean =>
    !failedOrSkippedIds.has(id) &&
    needs.some((neededId) => failedOrSkippedIds.has(neededId)) &&
    evaluateIfCondition(condition, knownValues) === false;
  // A skipped job can skip the jobs that need it, so repeat until nothing changes.
  for (let job = jobs.find(isNewlySkipped); job; job = jobs.find(isNewlySkipped)) {
    failedOrSkippedIds.add(job.id);
    knownValues.set(getResultKey(job.id), "skipped");
  }
  return failedOrSkippedIds;
}
