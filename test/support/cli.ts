import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import glob from "fast-glob";
import { onTestFinished } from "vitest";
import { toPresent } from "../../src/base/read-result.ts";
import { run as runMain } from "../../src/cli/entries/rest.ts";
import { type Files, toFileContent, writeFiles } from "./build.ts";

export const BINARY = resolve("bin/dispatch-gate.cjs");

/** The directory is deleted when the test ends. */
export function createTempDirectory(files: Files = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "dispatch-gate-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return writeFiles(path, files);
}

export function copyToTempDirectory(source) {
  const path = createTempDirectory();
  cpSync(source, path, { recursive: true });
  return path;
}

function toCliResult(exitCode, stdout, stderr) {
  return { exitCode, stdout, stderr, parseJson: () => JSON.parse(stdout) };
}

/** Runs a command line in this process, which is quick. */
export async function runCli(args, { env = {}, input = "" as unknown, width = undefined as number | undefined } = {}) {
  let [stdout, stderr] = ["", ""];
  const exitCode = await runMain(args, {
    env,
    selfCommand: [process.execPath, BINARY],
    writeStdout: (text) => {
      stdout += text;
    },
    writeStderr: (text) => {
      stderr += text;
    },
    getStyle: () => ({ width }),
    readStdin: () => toPresent(Buffer.from(toFileContent(input))),
    getTerminal: () => undefined,
    writeCodeCache: async () => undefined,
  });
  return toCliResult(exitCode, stdout, stderr);
}

/** Runs the built binary. */
export function runBinary(args, { env = {}, input = "" as unknown, program = BINARY, ...options } = {}) {
  const run = spawnSync(process.execPath, [program, ...args], {
    env,
    input: toFileContent(input),
    encoding: "utf8",
    timeout: 20_000,
    ...options,
  });
  if (run.error) throw run.error;
  return toCliResult(run.status, run.stdout, run.stderr);
}

export const listCodes = (findings) => [...new Set(findings.map(({ code }) => code))].sort();

/** Checks a run, by the `policy.yml` in it if it has one, and returns the report. */
export async function checkFiles(files: Files, args: string[] = [], env = {}) {
  const root = createTempDirectory(files);
  const policy = "policy.yml" in files ? ["--policy", join(root, "policy.yml")] : [];
  const run = await runCli(["--root", root, "--format", "json", ...policy, ...args], { env });
  const report = run.parseJson();
  const getRuleStatus = (id) => report.rules.find((rule) => rule.id === id).status;
  return {
    ...report,
    root,
    exitCode: run.exitCode,
    codes: listCodes(report.violations),
    warningCodes: listCodes(report.warnings),
    getRuleStatus,
  };
}

export const readText = (...path) => readFileSync(join(...path), "utf8");
export const readJson = (...path) => JSON.parse(readText(...path));
export const hasPath = (...path) => existsSync(join(...path));

/** The files below a directory, with their bytes. */
export function readDirectoryTree(root, matchesName = (_name) => true): Record<string, Buffer> {
  const names = glob.sync("**", { cwd: root, dot: true, followSymbolicLinks: false }).filter(matchesName);
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(root, name))]));
}

/** What `gh run download` gives for a run that has been checked: never the staging directory. */
export function readUploadedFiles(root) {
  const names = /^(agent_output\.json|safeoutputs\.jsonl|agent-stdio\.log|agent\/.*)$/;
  return Object.fromEntries(
    Object.entries(readDirectoryTree(root)).flatMap(([name, bytes]) =>
      names.test(name) ? [[`agent/${name}`, bytes]] : [],
    ),
  );
}

/** Returns the result of evaluating a checked run's saved inputs, and whether it `agrees` with the run's report. */
export async function replayUploadedFiles(root) {
  const replayFiles = async (files) =>
    (await runCli(["replay", createTempDirectory(files), "--format", "json"])).parseJson();
  const files = { ...readUploadedFiles(root), "agent/agent-stdio.log": undefined };
  const { agrees } = await replayFiles(files);
  // With the report, `replay` shows the recorded findings and not the evaluated ones.
  return { ...(await replayFiles({ ...files, "agent/agent/dispatch-gate.json": undefined })), agrees };
}
