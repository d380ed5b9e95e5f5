import { expect, test } from "vitest";
import { parse } from "yaml";
import { TARBALL_PATH } from "../../src/setup/init/steps.ts";
import { hasPath, readDirectoryTree, readText } from "../support/cli.ts";
import { buildWorkflow, formatExpression, POLICY_PATH, runInit, WORKFLOW_PATH } from "./support.ts";

const FIRST_RELEASE = readText("fixtures/workflows/first-release.yml");
const SECOND_RELEASE = readText("fixtures/workflows/second-release.yml");
const RELEASED_TARBALL_PATH = ".github/dispatch-gate/dispatch-gate-0.1.0.tgz";
const EXISTING_POLICY = "version: 1\nextends: review # mine\n";

async function upgradeSteps(steps, ...args) {
  const run = await runInit(
    buildWorkflow("", `engine: claude\n${steps}`),
    { [POLICY_PATH]: EXISTING_POLICY },
    "--write",
    ...args,
  );
  const files = readDirectoryTree(run.repository);
  await run.runAgain("--write");
  expect([readDirectoryTree(run.repository), run.policy]).toEqual([files, EXISTING_POLICY]);
  return { ...run, text: readText(run.repository, WORKFLOW_PATH), frontmatter: run.readFrontmatter() };
}

test("the second release's steps become those of a new workflow", async () => {
  expect((await upgradeSteps(SECOND_RELEASE)).frontmatter).toEqual((await upgradeSteps("")).frontmatter);
});

test("so do the first release's, except for the artifact's name", async () => {
  const expected = (await upgradeSteps("")).frontmatter;
  expected["post-steps"][1].with.name = "dispatch-gate";
  expect((await upgradeSteps(FIRST_RELEASE)).frontmatter).toEqual(expected);
});

test("options, ids, variables, comments and the order of steps stay as typed", async () => {
  const options = ` --run ${formatExpression("github.run_id")} --transcript ~/logs --report-dir "$(pwd)/out"`;
  const { text, frontmatter } = await upgradeSteps(
    SECOND_RELEASE.replace("--guard claude", '--staging "$(pwd)/.swarm" # no guard')
      .replace('dispatch-gate/armed"', () => `dispatch-gate/armed"${options} # typed`)
      .replace("    if: always()", "    id: gate # ours\n$&")
      .replaceAll(`DISPATCH_GATE_MODE: ${formatExpression("vars.DISPATCH_GATE_MODE")}`, "DISPATCH_GATE_MODE: observe")
      .replace("permissions:", "  - { name: Notify, run: ./notify }\n$&"),
  );
  for (const typedText of [options, '--staging "$(pwd)/.swarm" # no guard', "id: gate # ours", "# typed"]) {
    expect(text).toContain(typedText);
  }
  expect(frontmatter).toMatchObject({
    "pre-agent-steps": [{ env: { DISPATCH_GATE_MODE: "observe" }, run: expect.stringContaining(TARBALL_PATH) }],
    "post-steps": [
      { env: { DISPATCH_GATE_MODE: "observe" } },
      { with: { path: expect.stringContaining("steps.gate.outputs.files") } },
      { name: "Notify" },
    ],
  });
});

test.for([
  ["an edited download", SECOND_RELEASE.replace("--retry 3", "--retry 9")],
  ["another call of its `fetch`", SECOND_RELEASE.replace("--guard claude", "$&\n      fetch a.json a.json")],
  ["another use of its policy", SECOND_RELEASE.replace("--guard claude", '$&\n      cat "$gate/policy.yml"')],
  [
    "another step that reads its policy",
    `${SECOND_RELEASE}steps: [{ run: cat $RUNNER_TEMP/gh-aw/dispatch-gate/policy.yml }]\n`,
  ],
  ["a first release's check with options", FIRST_RELEASE.replace('--policy "', '--mode observe --policy "')],
])("with %s the install step stays, and the tarball that it names is upgraded", async ([, steps]) => {
  const { frontmatter, repository } = await upgradeSteps(steps);
  expect(frontmatter["pre-agent-steps"]).toEqual(parse(steps)["pre-agent-steps"]);
  expect([hasPath(repository, RELEASED_TARBALL_PATH), hasPath(repository, TARBALL_PATH)]).toEqual([true, false]);
});

test("renamed steps are not added again", async () => {
  const { frontmatter } = await upgradeSteps(SECOND_RELEASE.replace(/- name: .*/g, "- name: Ours"));
  expect([...frontmatter["pre-agent-steps"], ...frontmatter["post-steps"]].map(({ name }) => name)).toEqual([
    "Ours",
    "Ours",
    "Ours",
  ]);
});

test("the check step gets an id that no other step has", async () => {
  const { frontmatter } = await upgradeSteps(`${SECOND_RELEASE}steps: [{ id: dispatch_gate, run: a }]\n`);
  expect(frontmatter["post-steps"]).toMatchObject([
    { id: "dispatch_gate_2" },
    { with: { path: expect.stringContaining("steps.dispatch_gate_2.outputs.files") } },
  ]);
});

test("--source moves generated steps to that repository, and is an error for edited ones", async () => {
  const expected = (await upgradeSteps("", "--source", "acme/ci@v2")).frontmatter;
  expect((await upgradeSteps(SECOND_RELEASE, "--source", "acme/ci@v2")).frontmatter).toEqual(expected);
  expect(
    await upgradeSteps(SECOND_RELEASE).then(({ runAgain }) => runAgain("--write", "--source", "acme/ci@v3")),
  ).toMatchObject({ exitCode: 0 });

  const editedSteps = SECOND_RELEASE.replace("--retry 3", "--retry 9");
  expect(await runInit(buildWorkflow("", editedSteps), {}, "--write", "--source", "acme/ci")).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("was edited"),
  });
});
