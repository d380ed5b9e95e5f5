import { spawnSync } from "node:child_process";
import { createTempDirectory } from "../support/cli.ts";

/** Runs `script` in the project's root, with stderr merged into stdout. Its `mktemp` directories are deleted when the test ends. */
export function runBash(script: string) {
  const { status, stdout, error } = spawnSync("bash", ["--norc", "-c", `exec 2>&1\n${script}`], {
    // Other variables, such as `GITHUB_ACTIONS` and `FORCE_COLOR`, would change the gate's output.
    env: { PATH: process.env.PATH, TMPDIR: createTempDirectory() },
    encoding: "utf8",
    timeout: 50_000,
  });
  if (error) throw error;
  return { exitCode: status, stdout };
}
