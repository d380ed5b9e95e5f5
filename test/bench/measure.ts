import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

/** One Node process to measure. */
export interface Job {
  args: string[];
  input?: string;
  exitCode?: number;
  /** Runs before each measurement, and is not timed. */
  prepare?: () => void;
}

// NODE_EXTRA_CA_CERTS nearly triples Node's own start-up time, which would lower every ratio.
const ENV = { PATH: process.env.PATH };

export const BARE_NODE: Job = { args: ["-e", "0"] };

export const createGateJob = (...args: string[]): Job => ({ args: [resolve("bin/dispatch-gate.cjs"), ...args] });
export const createBaselineJob = (scriptName: string, ...args: string[]): Job => ({
  args: [resolve("test/bench/baselines", scriptName), ...args],
});

export function runJob({ args, input, exitCode = 0, prepare }: Job, nodeOptions: string[] = []) {
  prepare?.();
  const startTime = performance.now();
  const result = spawnSync(process.execPath, [...nodeOptions, ...args], { env: ENV, input, maxBuffer: 2 ** 30 });
  const milliseconds = performance.now() - startTime;
  if (result.status !== exitCode) {
    const message = `${args.join(" ")} exited ${result.status}, expected ${exitCode}: ${result.stderr}${result.stdout}`;
    throw new Error(message.slice(0, 2000));
  }
  return { milliseconds, stdout: String(result.stdout), stderr: String(result.stderr) };
}

/** Returns each job's median time in milliseconds. The jobs are interleaved, so that other load affects all alike. */
export function measureMedianTimes(jobs: Job[], roundCount: number) {
  const runRound = () => jobs.map((job) => runJob(job).milliseconds);
  // The first round only fills the file system's cache.
  runRound();
  const rounds = Array.from({ length: roundCount }, runRound);
  return jobs.map((_, index) => rounds.map((times) => times[index]).sort((a, b) => a - b)[Math.floor(roundCount / 2)]);
}

export function measurePeakMegabytes(job: Job) {
  const { stderr } = runJob(job, ["--require", ...createBaselineJob("report-memory.cjs").args]);
  return Number(/peak (\d+)/.exec(stderr)?.[1]) / 1000;
}
