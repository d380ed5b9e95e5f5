import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildQueue, writeFiles } from "../../support/build.ts";
import { createTempDirectory, readDirectoryTree, readJson, readText, runCli } from "../../support/cli.ts";

const SETTINGS = "home/.claude/settings.json";
const USER_HOOKS = [{ command: "notify" }, { command: "dispatch-gate guard --armed ./mine" }];

function createRunner(files = {}) {
  const directory = createTempDirectory({ "home/.keep": "", ...files });
  const env = { HOME: join(directory, "home"), RUNNER_TEMP: join(directory, "temp") };
  const getArmedDirectory = (job) => join(directory, `${job}'s armed`);
  return {
    directory,
    getArmedDirectory,
    readHome: () => readDirectoryTree(env.HOME),
    armJob(job, engine = "claude") {
      const root = writeFiles(join(directory, job), buildQueue());
      return runCli(["arm", "--into", getArmedDirectory(job), "--root", root, "--guard", engine], { env });
    },
    checkJob: (job) =>
      runCli(["--armed", getArmedDirectory(job), "--root", join(directory, job), "--format", "json"], { env }),
  };
}

test.for([
  ["no file", undefined],
  ["an empty file", ""],
  ["an empty object", "{}"],
  ["tabs, CRLF and empty containers", '{\r\n\t"n": 1.0,\r\n\t"hooks": { "Stop": [], "Other": [{ "hooks": [] }] }\r\n}'],
  ["the user's own hooks", JSON.stringify({ hooks: { Stop: [{ hooks: USER_HOOKS }] }, model: "m" })],
])("two overlapping jobs restore %s byte for byte", async ([, text]) => {
  for (const [firstJob, lastJob] of ["ab", "ba"]) {
    const { directory, armJob, checkJob, readHome } = createRunner({ [SETTINGS]: text });
    const originalFiles = readHome();
    for (const job of "aba") expect((await armJob(job)).exitCode).toBe(0);
    expect(readJson(directory, SETTINGS).hooks.PreToolUse).toHaveLength(2);
    await checkJob(firstJob);
    expect(readJson(directory, SETTINGS).hooks.PreToolUse).toMatchObject([
      { hooks: [{ command: expect.stringContaining(`/${lastJob}'`) }] },
    ]);
    await checkJob(lastJob);
    expect(readHome()).toEqual(originalFiles);
  }
});

test("a linked file keeps its link, its target and its mode", async () => {
  const { directory, armJob, checkJob } = createRunner({ "dotfiles/settings.json": "{ }" });
  mkdirSync(join(directory, "home/.claude"));
  symlinkSync(join(directory, "dotfiles/settings.json"), join(directory, SETTINGS));
  chmodSync(join(directory, SETTINGS), 0o660);
  await armJob("a");
  await checkJob("a");
  expect(lstatSync(join(directory, SETTINGS)).isSymbolicLink()).toBe(true);
  expect([readText(directory, SETTINGS), statSync(join(directory, SETTINGS)).mode & 0o777]).toEqual(["{ }", 0o660]);
});

test("a change during the job is kept, also in the guard's own group", async () => {
  const { directory, armJob, checkJob } = createRunner();
  await armJob("a");
  const settings = readJson(directory, SETTINGS);
  settings.hooks.Stop[0].hooks.push(...USER_HOOKS);
  writeFiles(directory, { [SETTINGS]: { ...settings, model: "m" } });
  await checkJob("a");
  expect(readJson(directory, SETTINGS)).toEqual({ hooks: { Stop: [{ hooks: USER_HOOKS }] }, model: "m" });
});

test.for([
  [
    "is cancelled, and its directory is deleted",
    ({ getArmedDirectory }) => rmSync(getArmedDirectory("a"), { recursive: true }),
  ],
  [
    "has an unreadable armed state",
    ({ getArmedDirectory, checkJob }) => writeFiles(getArmedDirectory("a"), { "armed.json": "{" }) && checkJob("a"),
  ],
] as const)("no hook remains of a job that %s", async ([, endJob]) => {
  const runner = createRunner();
  await runner.armJob("a", "copilot");
  await endJob(runner);
  await runner.armJob("b", "copilot");
  await runner.checkJob("b");
  expect(readdirSync(join(runner.directory, "home"))).toEqual([".keep"]);
});

test("the hooks are also in the home of an ARC runner, and an arm that fails there leaves none", async () => {
  const { directory, armJob, checkJob, readHome } = createRunner({ "temp/gh-aw/file": "" });
  await armJob("a");
  expect(readText(directory, "temp/gh-aw", SETTINGS)).toContain(" guard --armed ");
  await checkJob("a");
  expect(readdirSync(join(directory, "temp/gh-aw"))).toEqual(["file"]);
  writeFiles(directory, { [`temp/gh-aw/${SETTINGS}`]: "{" });
  expect((await armJob("a")).stderr).toContain("It was not changed");
  expect(Object.keys(readHome())).toEqual([".keep"]);
});

test("the report says when the guard never ran", async () => {
  const { armJob, checkJob, getArmedDirectory } = createRunner();
  const getNotes = async () => (await checkJob("a")).parseJson().notes.join();
  await armJob("a");
  expect(await getNotes()).toContain("The guard was armed, but it never ran.");
  await runCli(["guard", "--armed", getArmedDirectory("a")], { input: { hook_event_name: "Stop" } });
  expect(await getNotes()).not.toContain("never ran");
});
