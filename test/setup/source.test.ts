import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { TARBALL_PATH } from "../../src/setup/init/steps.ts";
import { buildComment, buildQueue } from "../support/build.ts";
import { createTempDirectory, readDirectoryTree, readJson, readText, runBinary } from "../support/cli.ts";
import { startJob } from "./github-api.ts";
import { buildWorkflow, POLICY_PATH, WORKFLOW_PATH } from "./support.ts";

const OPTIONS = { timeout: 60_000 };
const SHARED_POLICY_PATH = "policies/l'été $1.yml";
const BASE_POLICY = "version: 1\nrules: [{ id: no-comments, types: { deny: [add_comment] } }]";

/** Wires a new repository to `acme/ci@v1`. It runs the binary, because that is what `init` packs. */
function createWiredRepository(...args) {
  const repository = createTempDirectory({ [WORKFLOW_PATH]: buildWorkflow("") });
  const { exitCode } = runBinary([
    "init",
    join(repository, WORKFLOW_PATH),
    "--write",
    "--source",
    "acme/ci@v1",
    ...args,
  ]);
  expect([exitCode, Object.keys(readDirectoryTree(repository))]).toEqual([0, [WORKFLOW_PATH]]);
  return parse(readText(repository, WORKFLOW_PATH).split("---\n")[1]);
}

function createSource(sharedPolicy, otherFiles = {}) {
  const directory = createTempDirectory({ ".git/HEAD": "", [SHARED_POLICY_PATH]: sharedPolicy, ...otherFiles });
  return { directory, steps: createWiredRepository("--out", join(directory, SHARED_POLICY_PATH)) };
}

async function runSteps(steps, sourceDirectory, source = "acme/ci@v1") {
  const { runScript } = await startJob({ [source]: sourceDirectory });
  const root = createTempDirectory(buildQueue(buildComment()));
  const arm = await runScript(`${steps["pre-agent-steps"][0].run.trimEnd()} --root "${root}"`);
  return { arm, check: await runScript(steps["post-steps"][0].run), queue: readJson(root, "agent_output.json") };
}

test("two repositories get the gate, a shared policy and the files that it extends from a third", OPTIONS, async () => {
  const { directory, steps } = createSource("version: 1\nextends: ../team.json", {
    "team.json": { version: 1, extends: "./base/policy.yml" },
    "base/policy.yml": BASE_POLICY,
  });
  expect(createWiredRepository("--policy", SHARED_POLICY_PATH)).toEqual(steps);
  expect(await runSteps(steps, directory)).toMatchObject({
    arm: { exitCode: 0 },
    check: { exitCode: 1 },
    queue: { items: [], dispatchGate: { codes: ["no-comments"] } },
  });
});

test.for([
  ["a missing file", "./missing.yml", "Cannot fetch policies/missing.yml. Merge it to v1 of acme/ci"],
  ["a file outside the repository", "../../base.yml", "is outside the repository"],
  ["the repository's parent directory", "../..", "is outside the repository"],
  ["a misspelled preset", "reveiw", "For a file, write ./reveiw"],
  ["itself", "./l'été $1.yml", "forms a cycle"],
])("a policy that extends %s fails the arm step", OPTIONS, async ([, parentPath, message]) => {
  const { directory, steps } = createSource(`version: 1\nextends: ${parentPath}`);
  expect((await runSteps(steps, directory)).arm).toEqual({ exitCode: 3, output: expect.stringContaining(message) });
});

test("the second release's steps still install and run this gate", OPTIONS, async () => {
  const steps = readText("fixtures/workflows/second-release.yml");
  const repository = createTempDirectory({ [WORKFLOW_PATH]: buildWorkflow(""), [POLICY_PATH]: BASE_POLICY });
  runBinary(["init", join(repository, WORKFLOW_PATH), "--write"]);
  renameSync(join(repository, TARBALL_PATH), join(repository, ".github/dispatch-gate/dispatch-gate-0.1.0.tgz"));
  expect(await runSteps(parse(steps), repository, "acme/shop")).toMatchObject({
    arm: { exitCode: 0 },
    queue: { items: [] },
  });
});

test("if the gate is not merged, the steps say what to merge and print no stack trace", OPTIONS, async () => {
  const { directory, steps } = createSource(BASE_POLICY);
  rmSync(join(directory, TARBALL_PATH));
  expect(await runSteps(steps, directory)).toMatchObject({
    arm: {
      exitCode: 1,
      output: expect.stringContaining(`::error::Cannot fetch ${TARBALL_PATH}. Merge it to v1 of acme/ci`),
    },
    check: { exitCode: 1, output: "::error::dispatch-gate is not installed, because an earlier step failed.\n" },
  });
});
