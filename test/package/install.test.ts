import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { startJob } from "../setup/github-api.ts";
import { buildApproval, buildClaudeLog, buildQueue, claude } from "../support/build.ts";
import { copyToTempDirectory, createTempDirectory, readJson, readText, runBinary } from "../support/cli.ts";
import { findBrokenLinks } from "../support/links.ts";

const TIMEOUT_MILLISECONDS = 600_000;
const tempDirectory = mkdtempSync(join(tmpdir(), "dispatch-gate-package-"));
const sourceDirectory = join(tempDirectory, "source");
const runCommand = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });
let tarball = "";
const ORIGINS = ["a tarball", "a git URL"];
const getPackageSpecifier = (origin) => (origin === "a tarball" ? tarball : `git+file://${sourceDirectory}`);

// `npm pack` rebuilds dist/, which other tests are executing, so it runs in a copy of the project.
beforeAll(() => {
  for (const name of readdirSync(".").filter((entry) => !/^(\.git|node_modules|dist|.*\.tgz)$/.test(entry))) {
    cpSync(name, join(sourceDirectory, name), { recursive: true });
  }
  runCommand(sourceDirectory, "git", "init", "--quiet");
  runCommand(sourceDirectory, "git", "add", ".");
  runCommand(
    sourceDirectory,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
    "commit",
    "--quiet",
    "--message=Copy",
  );
  symlinkSync(resolve("node_modules"), join(sourceDirectory, "node_modules"));
  tarball = join(
    tempDirectory,
    runCommand(sourceDirectory, "npm", "pack", "--silent", "--pack-destination", tempDirectory).trim(),
  );
}, TIMEOUT_MILLISECONDS);

afterAll(() => rmSync(tempDirectory, { recursive: true, force: true }), TIMEOUT_MILLISECONDS);

test.for(ORIGINS)(
  "installed from %s, it blocks one run and passes another",
  { timeout: TIMEOUT_MILLISECONDS },
  (origin) => {
    const project = createTempDirectory({ "package.json": {} });
    runCommand(project, "npm", "install", "--prefer-offline", "--no-audit", getPackageSpecifier(origin));
    expect(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
      "dispatch-gate",
    ]);
    expect(readText(project, "node_modules/dispatch-gate/dist/THIRD-PARTY-LICENSES.txt")).toMatch(/^commander \d/m);

    const getExitCode = (name) =>
      runBinary(["--root", copyToTempDirectory(`fixtures/runs/${name}`)], {
        program: join(project, "node_modules/.bin/dispatch-gate"),
        cwd: project,
      }).exitCode;
    expect([getExitCode("freelance-review"), getExitCode("conforming-review")]).toEqual([1, 0]);
  },
);

test.for(ORIGINS)(
  "npx from %s adds the gate to a workflow, whose steps then install it, guard a post, and check two runs",
  { timeout: TIMEOUT_MILLISECONDS },
  async (origin) => {
    const path = ".github/workflows/review.md";
    const repository = createTempDirectory({ [path]: readText("fixtures/workflows/review.md") });
    runCommand(
      repository,
      "npx",
      "--yes",
      "--prefer-offline",
      "--package",
      getPackageSpecifier(origin),
      "dispatch-gate",
      "init",
      path,
      "--write",
    );
    const steps = parse(readText(repository, path).split("---\n")[1]);

    const runJob = async (role) => {
      const root = createTempDirectory({
        ...buildQueue(buildApproval()),
        ...buildClaudeLog(claude.buildFinishedDispatch("1", role)),
      });
      const { env, runScript } = await startJob({ "acme/shop": repository });
      expect(await runScript(`${steps["pre-agent-steps"][0].run.trimEnd()} --root "${root}"`)).toMatchObject({
        exitCode: 0,
      });
      const [{ command }] = readJson(env.HOME, ".claude/settings.json").hooks.PreToolUse[0].hooks;
      const payload = JSON.stringify({
        hook_event_name: "PreToolUse",
        tool_name: "mcp__safeoutputs__submit_pull_request_review",
      });
      const guard = await runScript(`echo '${payload}' | ${command}`);
      const check = await runScript(steps["post-steps"][0].run);
      return { guardOutput: guard.output, exitCode: check.exitCode, queue: readJson(root, "agent_output.json") };
    };
    expect(await runJob("other")).toMatchObject({
      guardOutput: expect.stringContaining("logic"),
      exitCode: 1,
      queue: { items: [], dispatchGate: { codes: ["sub-agents-ran"] } },
    });
    expect(await runJob("logic")).toMatchObject({
      guardOutput: "",
      exitCode: 0,
      queue: { items: [{ event: "APPROVE" }] },
    });
  },
);

test("every link in the packed docs resolves to a packed file", () => {
  const directory = createTempDirectory();
  runCommand(directory, "tar", "-xzf", tarball, "--strip-components=1");
  expect(findBrokenLinks(directory)).toEqual([]);
});
