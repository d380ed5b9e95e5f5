import { spawnSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { selectEntry } from "../../src/cli/select-entry.ts";
import { createTempDirectory, readText, runBinary } from "../support/cli.ts";

test.for([
  ["", "fast"],
  ["--armed a", "fast"],
  ["check --root r --policy tasks", "fast"],
  ["guard --policy=review", "fast"],
  ["check --policy policy.yml", "policy-file"],
  ["--policy=policy.yml", "policy-file"],
  ["--policy review --policy policy.yml", "policy-file"],
  ["--help", "rest"],
  ["--root r -h", "rest"],
  ["-- replay r", "rest"],
  ["chekc", "rest"],
  ["arm --into a", "rest"],
  ["ledger hook", "ledger"],
])("the command line %j loads the %s entry", ([commandLine, expectedEntry]) => {
  expect(selectEntry(commandLine.split(" ").filter(Boolean))).toBe(expectedEntry);
});

test("the fast and ledger entries bundle neither zod nor the YAML parser", () => {
  const listLibraries = (entry) =>
    ["ZodError", "YAMLParseError"].filter((name) => readText("dist", entry).includes(name));
  expect(["start.cjs", "fast.cjs", "ledger.cjs", "rest.cjs"].map(listLibraries)).toEqual([
    [],
    [],
    [],
    ["ZodError", "YAMLParseError"],
  ]);
});

test("the fast entry reports usage errors", () => {
  expect(runBinary(["--mode", "of"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("'of' is invalid"),
  });
  expect(runBinary(["--armed", ""])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("must not be empty"),
  });
});

test("an import of node:child_process fails the build", () => {
  const directory = createTempDirectory({ "src/cli/entries/fast.ts": 'export { spawn } from "node:child_process";' });
  cpSync("esbuild.config.mjs", join(directory, "esbuild.config.mjs"));
  cpSync("build", join(directory, "build"), { recursive: true });
  symlinkSync(resolve("node_modules"), join(directory, "node_modules"));
  const { status, stderr } = spawnSync(process.execPath, ["esbuild.config.mjs"], { cwd: directory, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("fast.ts imports node:child_process")]);
});

test("the binary exits 3 if dist/ is missing", () => {
  const directory = createTempDirectory();
  cpSync("bin", join(directory, "bin"), { recursive: true });
  expect(runBinary([], { program: join(directory, "bin/dispatch-gate.cjs") })).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("the bundle in dist/ is missing"),
  });
});
