import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildQueue, prefixPaths } from "../support/build.ts";
import { createTempDirectory, readDirectoryTree, readText, runBinary } from "../support/cli.ts";

const RUN_FILES = { ...buildQueue(buildApproval()), ...buildClaudeLog() };

/** Preloaded with `--require`. It records for each bundle whether V8 received a cache, and whether it accepted it. */
const CACHE_PROBE = `
const vm = require("node:vm");
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    const state = options.cachedData ? (this.cachedDataRejected ? "rejected" : "used") : "unused";
    const fileName = require("node:path").basename(options.filename);
    require("node:fs").appendFileSync(__dirname + "/loaded-files", fileName + " " + state + "\\n");
    if (options.filename.endsWith("fast.cjs")) require("node:fs").writeFileSync(__dirname + "/cache-state", state);
  }
};`;

function armRun() {
  const directory = createTempDirectory({ ...prefixPaths("run", RUN_FILES), "probe.cjs": CACHE_PROBE, output: "" });
  const [root, armedDirectory] = [join(directory, "run"), join(directory, "armed")];
  const armArgs = ["arm", "--into", armedDirectory, "--root", root, "--guard", "claude"];
  const outputPath = join(directory, "output");
  const armEnv = {
    HOME: directory,
    GITHUB_ACTIONS: "true",
    GITHUB_OUTPUT: outputPath,
    GITHUB_STEP_SUMMARY: outputPath,
  };
  const runArm = () => runBinary(armArgs, { env: armEnv });
  expect(runArm()).toMatchObject({ exitCode: 0, stderr: "" });
  const cachePath = join(
    armedDirectory,
    readdirSync(armedDirectory).find((name) => /^fast-[0-9a-f]{16}/.test(name)),
  );

  const runProbed = (args, input = {}) => {
    const env = { NODE_OPTIONS: `--require ${join(directory, "probe.cjs")}` };
    const { exitCode, stdout, stderr } = runBinary(args, { env, input });
    return { exitCode, stdout, stderr, cacheState: readText(directory, "cache-state") };
  };
  const runCheck = () => runProbed(["--armed", armedDirectory, "--mode", "observe"]);
  return { directory, root, armedDirectory, cachePath, runArm, runProbed, runCheck };
}

test("writing the cache changes neither the run, the hooks nor the step's outputs", () => {
  const { directory, root, armedDirectory } = armRun();
  const cacheName = /^(?:fast[a-z-]*|shell-parser)-[0-9a-f]{16}-v[\d.]+-\w+\.v8-cache$/;
  expect(readdirSync(armedDirectory).filter((name) => !cacheName.test(name))).toEqual(["armed.json"]);
  expect(Object.keys(readDirectoryTree(root))).toEqual(["agent-stdio.log", "agent_output.json"]);
  expect(readText(root, "agent_output.json")).toBe(JSON.stringify(RUN_FILES["agent_output.json"]));
  expect(readText(directory, ".claude/settings.json")).toContain(" guard --armed ");
  expect(readText(directory, "output")).toBe("");
});

test("check and guard use the cache only with --armed", () => {
  const { root, armedDirectory, runProbed, runCheck } = armRun();
  const results = [runCheck(), runProbed(["guard", `--armed=${armedDirectory}`]), runProbed(["--root", root])];
  expect(results.map(({ cacheState }) => cacheState)).toEqual(["used", "used", "unused"]);
});

test("check loads only the chunks that the run needs, each with its cache", () => {
  const { directory, runCheck } = armRun();
  runCheck();
  expect(readText(directory, "loaded-files")).toBe("fast.cjs used\nfast-log.cjs used\n");
});

const createByteEditor = (edit) => (path) => writeFileSync(path, edit(readFileSync(path)));
const createByteFlipper = (fraction) =>
  createByteEditor((bytes) => {
    bytes[Math.floor((bytes.length - 1) * fraction)] ^= 0xff;
    return bytes;
  });
const createReplacer = (create) => (path) => {
  rmSync(path);
  create(path);
};

test.for([
  ["is missing", rmSync, "unused"],
  ["is of another build", (path) => renameSync(path, path.replace(/fast-\w{16}/, "fast-0123456789abcdef")), "unused"],
  ["is empty", createByteEditor(() => ""), "unused"],
  ["lacks its last byte", createByteEditor((bytes) => bytes.subarray(0, -1)), "unused"],
  ["is truncated to half", createByteEditor((bytes) => bytes.subarray(0, bytes.length / 2)), "unused"],
  ...[0, 0.01, 0.3, 0.7, 1].map((fraction) => [
    `has a flipped byte at ${fraction * 100}%`,
    createByteFlipper(fraction),
    "unused",
  ]),
  ["is zeroed after its header", createByteEditor((bytes) => bytes.fill(0, 64)), "unused"],
  ["is all zeros", createByteEditor((bytes) => bytes.fill(0)), "rejected"],
  ["is a directory", createReplacer(mkdirSync), "unused"],
  ["is a FIFO", createReplacer((path) => execFileSync("mkfifo", [path])), "unused"],
])("the output is the same if the cache %s", ([, corruptCache, cacheState]) => {
  const { cachePath, runCheck } = armRun();
  const expected = runCheck();
  expect(expected).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("correctness-missing") });
  corruptCache(cachePath);
  expect(runCheck()).toEqual({ ...expected, cacheState });
});

test("arm succeeds if the cache cannot be written", () => {
  const { cachePath, runArm } = armRun();
  createReplacer(mkdirSync)(cachePath);
  expect(runArm()).toMatchObject({ exitCode: 0, stderr: "" });
});

test("the guard parses a shell post with and without the shell parser's cache", () => {
  const { armedDirectory, runProbed } = armRun();
  const command = "safeoutputs submit_pull_request_review --event APPROVE";
  const payload = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } };
  const runGuard = () => runProbed(["guard", "--armed", armedDirectory], payload);
  const expected = runGuard();
  expect(expected.stdout).toContain('"permissionDecision":"deny"');
  const cacheName = readdirSync(armedDirectory).find((name) => name.startsWith("shell-parser-"));
  createByteFlipper(0.3)(join(armedDirectory, cacheName));
  expect(runGuard()).toEqual(expected);
});
