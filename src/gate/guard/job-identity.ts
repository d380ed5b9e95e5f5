// Jobs that share a home also share its hooks, so a hook must recognize the job that installed it.
import type { Environment } from "./engine-homes.ts";

export type JobVariables = Readonly<Record<string, string>>;

/** `RUNNER_NAME` distinguishes the jobs of a matrix. */
const JOB_VARIABLES = ["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "RUNNER_NAME"];

export function readJobVariables(env: Environment): JobVariables {
  return Object.fromEntries(JOB_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

/** A sandbox may not pass a variable on, so only one with another value shows another job. */
export function isOtherJob(armedVariables: JobVariables, env: Environment): boolean {
  return Object.entries(armedVariables).some(([name, value]) => env[name] && env[name] !== value);
}
