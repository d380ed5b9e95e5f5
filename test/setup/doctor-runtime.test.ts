// The problems that depend on gh-aw's version, on its own steps, and on how it runs the engine.
import { describe, expect, test } from "vitest";
import { addGate, buildWorkflow, runDoctor } from "./support.ts";

const RAN_POLICY = "version: 1\nrules: [{ id: r, ran: { agents: [logic] } }]";
const getEngineStep = (steps) => steps.find(({ id }) => id === "agentic_execution");
const setEngine =
  (name, run) =>
  ({ steps }) =>
    Object.assign(getEngineStep(steps), { name: `Execute ${name} CLI`, run });

test("a step of gh-aw that only names the staging directory does not make arm too early", async () => {
  const run = `cat > "$RUNNER_TEMP/gh-aw/safeoutputs/config.json" << 'EOF'\n{"upload_artifact":{"allowed-paths":["/tmp/gh-aw/review/out"]}}\nEOF`;
  expect((await runDoctor(({ steps }) => steps.splice(2, 0, { run }))).codes).toEqual([]);
});

describe("a posting job without the condition", () => {
  const FAILING_STEP = { if: "needs.agent.result != 'success'", run: "echo blocked\nexit 1" };
  const removeCondition = (job) => Object.assign(job, { if: "always()" });

  test.for([
    ["v0.74.4", "safe_outputs", "Upgrade gh-aw to v0.84.3"],
    ["v0.84.3", "safe_outputs", "Add `jobs: { safe_outputs: { if:"],
    ["v0.100.0", "upload_assets", "Add `jobs: { upload_assets: { if:"],
  ])("compiled by %s, %s has the remedy %s", async ([version, jobId, remedy]) => {
    const { problems } = await runDoctor(({ lock, jobs }) => {
      lock.env = { GH_AW_INFO_CLI_VERSION: version };
      jobs[jobId] = removeCondition({ ...jobs.safe_outputs, steps: [] });
    });
    expect(problems).toMatchObject([{ remedy: expect.stringContaining(remedy) }]);
  });

  test.for([
    ["a first step that fails", (post) => [FAILING_STEP, post], []],
    ["that step after the post", (post) => [post, FAILING_STEP], ["posts-after-failure"]],
    ["a post that always runs", (post) => [FAILING_STEP, { ...post, if: "always()" }], ["posts-after-failure"]],
    ["continue-on-error", (post) => [{ ...FAILING_STEP, "continue-on-error": true }, post], ["posts-after-failure"]],
    ["another condition", (post) => [{ ...FAILING_STEP, if: "inputs.strict" }, post], ["posts-after-failure"]],
    [
      "an exit that is skipped",
      (post) => [{ ...FAILING_STEP, run: "echo a || exit 1" }, post],
      ["posts-after-failure"],
    ],
  ] as const)("with %s", async ([, createSteps, codes]) => {
    const edit = ({ jobs }) =>
      Object.assign(removeCondition(jobs.safe_outputs), { steps: createSteps(jobs.safe_outputs.steps[0]) });
    expect((await runDoctor(edit)).codes).toEqual(codes);
  });
});

test.for([
  ["Claude Code", "awf -- bash -c 'claude --bare --print'", ["guard-unavailable"]],
  ["Claude Code", "awf --container-runtime cloud-hypervisor -- claude", ["guard-unavailable"]],
  ["GitHub Copilot", "awf --container-runtime cloud-hypervisor -- copilot", ["guard-unavailable", "log-unavailable"]],
  ["Codex", "awf --container-runtime cloud-hypervisor -- codex", ["guard-unavailable"]],
  ["GitHub Copilot", "awf --container-runtime gvisor -- copilot", []],
] as const)("%s run as `%s` has the problems %j", async ([name, run, codes]) => {
  expect((await runDoctor(setEngine(name, run), RAN_POLICY)).codes).toEqual(codes);
});

describe("a sub-agent that Claude Code will not load", () => {
  const UNNAMED_SOURCE = buildWorkflow("## agent: `logic`\nLook.\n## agent: `unused`");
  const NAMED_SOURCE = buildWorkflow("## agent: `logic`\n---\nname: logic\n---\nLook.\n## agent: `unused`");
  const withoutGuard = addGate("", { guardObstacle: "any" });

  test.for([
    ["Claude Code", "awf -- claude", UNNAMED_SOURCE, ["agent-not-loaded"]],
    ["Claude Code", "awf -- claude --bare", NAMED_SOURCE, ["agent-not-loaded"]],
    ["Claude Code", "awf -- claude", NAMED_SOURCE, []],
    ["GitHub Copilot", "awf -- copilot", UNNAMED_SOURCE, []],
  ] as const)("%s run as `%s`, case %#", async ([name, run, source, codes]) => {
    expect((await runDoctor(setEngine(name, run), RAN_POLICY, withoutGuard, source)).codes).toEqual(codes);
  });

  test("it is a note if the rule only warns", async () => {
    const policy = "version: 1\nrules: [{ id: r, ran: { agents: [logic] }, severity: warn }, { id: e, errors: none }]";
    expect(await runDoctor(() => {}, policy, undefined, UNNAMED_SOURCE)).toMatchObject({
      codes: [],
      notes: [expect.stringMatching(/needs logic, but .* without `name:`/)],
    });
  });
});

test("under baseline, a log that cannot arrive is a note", async () => {
  const editLockFile = setEngine("GitHub Copilot", "awf --container-runtime cloud-hypervisor -- copilot");
  const withoutGuard = addGate("", { guardObstacle: "any" });
  expect(await runDoctor(editLockFile, "version: 1\nextends: baseline", withoutGuard)).toMatchObject({
    codes: [],
    notes: [expect.stringContaining("will check only the queue, because the log of copilot stays inside")],
  });
});
