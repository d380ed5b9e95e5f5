import { rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildDepthPlan,
  buildOutput,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  claude,
  prefixPaths,
  writeFiles,
} from "../support/build.ts";
import {
  createTempDirectory,
  hasPath,
  listCodes,
  readJson,
  readText,
  replayUploadedFiles,
  runCli,
} from "../support/cli.ts";

async function armRun({ files = {}, home = {}, policy = "version: 1\nextends: review" as unknown, args = [] } = {}) {
  const top = createTempDirectory({
    ...prefixPaths("run", files),
    ...prefixPaths("home", home),
    "policy.yml": policy,
    env: "",
  });
  const [root, armed] = [join(top, "run"), join(top, "armed")];
  const result = await runCli(["arm", "--into", armed, "--root", root, "--policy", join(top, "policy.yml"), ...args], {
    env: { HOME: join(top, "home"), GITHUB_ENV: join(top, "env") },
  });
  const checkRun = async (agentFiles, ...extraArgs) => {
    writeFiles(root, agentFiles);
    const report = (await runCli(["--armed", armed, "--format", "json", ...extraArgs])).parseJson();
    return { ...report, codes: listCodes(report.violations) };
  };
  return { ...result, top, root, armed, checkRun };
}

test("an invalid policy exits 3 before the agent runs, and the check then withholds", async () => {
  const { exitCode, stderr, checkRun, root } = await armRun({ policy: "version: 1\nextend: review" });
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('Did you mean "extends"?')]);
  expect(await checkRun(buildQueue(buildApproval()), "--root", root)).toMatchObject({
    outcome: "error",
    blocked: true,
    errors: [expect.stringContaining("not armed")],
  });
});

test("changing or deleting a sealed input does not lower the requirements, and a replay agrees", async () => {
  const { checkRun, root } = await armRun({ files: { ...buildDepthPlan("full"), ...buildRouting("holistic") } });
  rmSync(join(root, "review/routing.json"));
  const report = await checkRun({ ...buildQueue(buildApproval()), ...buildDepthPlan("fast") });
  expect([report.codes, report.warnings.map(({ detail }) => detail)]).toEqual([
    ["correctness-missing", "shed-undisclosed"],
    [expect.stringMatching(/^rereview-plan\.json was changed/), expect.stringMatching(/^routing\.json was deleted/)],
  ]);
  expect(await replayUploadedFiles(root)).toMatchObject({ violations: report.violations, warnings: report.warnings });
});

test("arm seals the files that a policy names, except those that the run writes", async () => {
  const buildRule = (id, file) => ({ id, when: { file, pointer: "/on", equals: true }, count: { max: 0 } });
  const policy = { version: 1, rules: [buildRule("input", "f.json"), buildRule("output", "out/a.json")] };
  const buildFiles = (on) => ({ "review/f.json": { on }, ...buildOutput("a", { on }) });
  const { checkRun } = await armRun({ policy, files: buildFiles(true) });
  expect((await checkRun({ ...buildQueue(buildComment()), ...buildFiles(false) })).codes).toEqual(["input"]);
});

test.for([
  ["is over the limit of 16 MiB", (path) => truncateSync(path, 17 * 2 ** 20)],
  ["is a link", (path) => [rmSync(path), symlinkSync("other.json", path)]],
] as const)("an input to seal that %s is an error that names it", async ([cause, damageFile]) => {
  const top = createTempDirectory(prefixPaths("run", buildRouting("holistic")));
  const path = join(top, "run/review/routing.json");
  damageFile(path);
  const { exitCode, stderr } = await runCli(["arm", "--root", join(top, "run"), "--into", join(top, "armed")]);
  expect([exitCode, hasPath(top, "armed")]).toEqual([3, false]);
  expect(stderr).toContain(`Cannot seal ${path}: it ${cause}`);
});

test("arm creates the staging directory, and sets the directory of Copilot CLI's log", async () => {
  const { top, root } = await armRun();
  expect(hasPath(root, "review")).toBe(true);
  expect(readText(top, "env")).toBe(`AWF_SESSION_STATE_DIR=${root}/sandbox/agent/session-state\n`);
});

test.for([
  ["run/armed", "--root"],
  ["run-link/armed", "--root"],
  ["staging/armed", "--staging"],
  ["staging-link/armed", "--staging"],
])("--into %s is rejected, because it is inside %s", async ([into, option]) => {
  const top = createTempDirectory({ "run/x": "", "staging/x": "" });
  for (const name of ["run", "staging"]) symlinkSync(name, join(top, `${name}-link`));
  const pathArgs = ["--root", join(top, "run"), "--staging", join(top, "staging"), "--into", join(top, into)];
  const { exitCode, stderr } = await runCli(["arm", ...pathArgs]);
  expect([exitCode, hasPath(top, into)]).toEqual([3, false]);
  expect(stderr).toContain(`--into ${join(top, into)} is inside ${option} `);
});

test.for([
  [{ toolVersion: "0.0.0-other" }, "toolVersion must be"],
  [{ mode: "off" }, "mode must be one of enforce, observe"],
  [{ sealed: { "staging/routing.json": 1 } }, "sealed.staging/routing.json must be a string"],
  [{ policy: { name: "p", sha256: "0", rules: [] } }, "policy.rules must be"],
  [
    { policy: { name: "p", sha256: "0", rules: [{ id: "r", uses: "x", severity: "block" }] } },
    "policy.rules[0].uses must be",
  ],
] as const)("an armed state with %j is an error that names the key", async ([fields, message]) => {
  const { armed, root, checkRun } = await armRun();
  writeFiles(armed, { "armed.json": { ...readJson(armed, "armed.json"), ...fields } });
  expect(await checkRun({ ...buildQueue(buildApproval()), ...CORRECTNESS }, "--root", root)).toMatchObject({
    blocked: true,
    errors: [expect.stringContaining(message)],
  });
});

test("a passing check does not load node:crypto, even to rename a stale saved queue", async () => {
  const { checkRun } = await armRun();
  const getBuiltinModule = vi.spyOn(process, "getBuiltinModule");
  onTestFinished(() => getBuiltinModule.mockRestore());
  const log = buildClaudeLog(claude.buildFinishedDispatch("1", "correctness-reviewer"));
  const files = { ...buildQueue(buildApproval()), ...CORRECTNESS, ...log, "agent/agent_output.pre-gate.json": "{}" };
  expect((await checkRun(files)).outcome).toBe("pass");
  expect(getBuiltinModule).not.toHaveBeenCalledWith("node:crypto");
});

test("hooks are added once beside the existing ones, and the check removes them", async () => {
  const settings = { model: "m", hooks: { Stop: [{ hooks: [{ type: "command", command: "existing" }] }] } };
  const home = { ".claude/settings.json": settings };
  const { top, root, armed, checkRun } = await armRun({ home, args: ["--guard", "claude"] });
  const path = join(top, "home/.claude/settings.json");
  const { mode } = statSync(path);
  await runCli(["arm", "--into", armed, "--root", root, "--guard", "claude"], { env: { HOME: join(top, "home") } });
  expect([readJson(path).hooks.Stop.length, readJson(path).hooks.PreToolUse.length]).toEqual([2, 1]);
  await checkRun(buildQueue());
  expect([readJson(path), statSync(path).mode]).toEqual([settings, mode]);
});

test("a malformed settings file is not changed", async () => {
  const { exitCode, top } = await armRun({ home: { ".claude/settings.json": "{" }, args: ["--guard", "claude"] });
  expect([exitCode, readText(top, "home/.claude/settings.json")]).toEqual([3, "{"]);
});
