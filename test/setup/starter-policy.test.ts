import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { buildApproval, buildClaudeLog, buildComment, buildQueue, claude, prefixPaths } from "../support/build.ts";
import { checkFiles, runCli } from "../support/cli.ts";
import { buildWorkflow, POLICY_PATH, runInit, WORKFLOW } from "./support.ts";

const REVIEW_ROLES = "## agent: `correctness-reviewer`\n## agent: `claim-validator`";

/** Also expects the policy to pass its own tests. */
async function createPolicy(text, files = {}, ...args) {
  const { policy, repository, stderr } = await runInit(text, files, ...args);
  expect(await runCli(["test", join(repository, POLICY_PATH)])).toMatchObject({ exitCode: 0 });
  const getOutcome = async (item, ...records) =>
    (await checkFiles({ "policy.yml": policy, ...buildQueue(item), ...buildClaudeLog(...records) })).outcome;
  return { document: parse(policy), stderr, getOutcome };
}

const listRoles = ({ rules = [] }) => rules.flatMap(({ ran }) => ran.agents);

test("with no sub-agent it passes an ordinary post, and blocks one that was not awaited", async () => {
  const { document, getOutcome } = await createPolicy(buildWorkflow("Do not spawn a sub-agent."));
  const earlyPost = [claude.buildDispatch("1", "any"), claude.buildLaunch("1"), claude.buildPost("2", buildComment())];
  expect([document.extends, await getOutcome(buildComment()), await getOutcome(buildComment(), ...earlyPost)]).toEqual([
    "baseline",
    "pass",
    "block",
  ]);
});

test("a review needs one inline agent to have been tried, and a comment does not", async () => {
  const { getOutcome } = await createPolicy(WORKFLOW.replace("safe-outputs:", "$&\n  add-comment:"));
  expect([
    await getOutcome(buildApproval()),
    await getOutcome(buildApproval(), claude.buildFinishedDispatch("1", "logic")),
    await getOutcome(
      buildApproval("The logic review failed."),
      claude.buildDispatch("1", "logic"),
      claude.buildFailure("1"),
    ),
    await getOutcome(buildComment()),
  ]).toEqual(["block", "pass", "pass", "pass"]);
});

test("the wording of the prompt changes nothing", async () => {
  const reworded = WORKFLOW.replace("Dispatch", "NEVER skip the sub-agent, even if a dispatch fails. Dispatch");
  expect((await createPolicy(reworded)).document).toEqual((await createPolicy(WORKFLOW)).document);
});

test.for([
  [
    "inside a fence, as gh-aw does",
    buildWorkflow("1. ```sh\n## agent: `a`\n```\n##  Agent: `b`\n## agent: `C`"),
    {},
    ["a"],
  ],
  ["by its name or its heading", buildWorkflow("## agent: `a`\n---\nname: PR Checker\n---\n"), {}, ["pr-checker", "a"]],
  [
    "in an import of an import",
    buildWorkflow("", "imports: [{ uses: shared/a.md }]\n"),
    { ".github/workflows/shared/a.md": "{{#import:b.md}}", ".github/workflows/shared/b.md": "## agent: `b`" },
    ["b"],
  ],
  [
    "in an agent file that the prompt names, but not the orchestrator's or gh-aw's",
    buildWorkflow(
      "You are lead. Use agentic-workflows, and do not spawn `checker`.",
      "engine: { id: copilot, agent: lead }\n",
    ),
    prefixPaths(".github/agents", {
      "checker.agent.md": "",
      "lead.md": "",
      "agentic-workflows.agent.md": "",
      "check.md": "",
    }),
    ["checker"],
  ],
] as const)("it finds a sub-agent %s, and only warns for a comment", async ([, text, files, roles]) => {
  const { document, getOutcome } = await createPolicy(text, files);
  expect([listRoles(document), await getOutcome(buildComment())]).toEqual([roles, "pass"]);
});

test("an engine that may not load inline agents gets a rule that only warns", async () => {
  const { document } = await createPolicy(WORKFLOW.replace("engine: claude", "engine: { runtime: { id: codex } }"));
  expect(document.rules).toMatchObject([{ severity: "warn" }]);
});

test.for([
  "pi",
  "{ pi: { version: 1 } }",
  "{ runtime: { id: pi } }",
  "copilot\nsandbox: { agent: { runtime: cloud-hypervisor } }",
])("with engine: %s no rule needs the log, and init says so", async (engine) => {
  const { policy, stderr } = await runInit(WORKFLOW.replace("claude", engine));
  const { outcome, warnings } = await checkFiles({ "policy.yml": policy, ...buildQueue(buildApproval()) });
  expect([outcome, warnings, stderr]).toEqual(["pass", [], expect.stringContaining("checks only the queue, because")]);
});

test.for([[[]], [["--require", "security"]]])(
  "the review protocol's roles give the review preset, with %j",
  async ([args]) => {
    expect((await createPolicy(buildWorkflow(REVIEW_ROLES), {}, ...args)).document.extends).toBe("review");
  },
);

test.for([
  ["without a name", WORKFLOW.replace("name: logic\n", ""), /needs logic, but .* without `name:`/],
  [
    "in bare mode",
    WORKFLOW.replace("claude", "{ id: claude, bare: true }"),
    /guard cannot run.*needs logic, security, but .*`bare: true`/s,
  ],
] as const)("init says that Claude Code will not load an agent %s", async ([, text, message]) => {
  expect((await runInit(text)).stderr).toMatch(message);
});

test("workflows that share a policy but not their sub-agents get no rule for those", async () => {
  const otherPath = ".github/workflows/other.md";
  const { document } = await createPolicy(
    WORKFLOW,
    { [otherPath]: buildWorkflow("") },
    `{}/${otherPath}`,
    "--out",
    `{}/${POLICY_PATH}`,
  );
  expect([document.extends, listRoles(document)]).toEqual(["baseline", []]);
});

test.for([
  ["Do not spawn correctness-reviewer or claim-validator.", "baseline"],
  ["Stage the answers of correctness-reviewer and claim-validator in /tmp/gh-aw/review/out.", "review"],
])("with the review protocol's agent files, the prompt %j gives %s", async ([prompt, preset]) => {
  const files = prefixPaths(".claude/agents", { "correctness-reviewer.md": "", "claim-validator.md": "" });
  expect((await createPolicy(buildWorkflow(prompt), files)).document.extends).toBe(preset);
});

test("a setting of the default engine is not taken for an engine", async () => {
  const { document } = await createPolicy(buildWorkflow("", "engine: { harness: h.cjs, auth: { type: a } }\n"));
  expect(document.adjust).toBeUndefined();
});

test("one workflow whose log is not read leaves the rules of a shared policy on", async () => {
  const otherPath = ".github/workflows/other.md";
  const files = { [otherPath]: buildWorkflow("", "engine: pi\n") };
  const { document, getOutcome } = await createPolicy(WORKFLOW, files, `{}/${otherPath}`, "--out", `{}/${POLICY_PATH}`);
  expect([document.adjust, await getOutcome(buildComment())]).toEqual([undefined, "pass"]);
});

test("init says which roles a policy in a shared source needs", async () => {
  const args = ["--source", "acme/ci", "--out", "{}/ci/shared.yml"];
  const { stderr } = await runInit(WORKFLOW, { "ci/.git/HEAD": "" }, ...args);
  expect(stderr).toContain("Its policy has rules that block for logic, security.");
});

describe("required roles", () => {
  test("the same --require can be repeated, and another one does not overwrite the policy", async () => {
    const { runAgain } = await runInit(WORKFLOW, {}, "--require", "logic");
    expect([await runAgain("--require", "logic", "--write"), await runAgain("--require", "security")]).toMatchObject([
      { exitCode: 0 },
      { exitCode: 3, stderr: expect.stringContaining("does not overwrite it") },
    ]);
  });

  test.for([[["security"]], [["a", "b"]]])("--require %j blocks any post without them", async ([roles]) => {
    const { getOutcome } = await createPolicy(WORKFLOW, {}, ...roles.flatMap((role) => ["--require", role]));
    const dispatches = roles.map((role) => claude.buildFinishedDispatch(role, role));
    expect([
      await getOutcome(buildComment(), ...dispatches),
      await getOutcome(buildComment(), ...dispatches.slice(1)),
    ]).toEqual(["pass", "block"]);
  });

  test("--from-runs requires the roles of nine of ten posting runs, and lists the runs that it would block", async () => {
    const buildRun = (index) =>
      prefixPaths(`runs/${index}`, {
        ...buildQueue(buildComment()),
        ...buildClaudeLog(
          index > 0 ? claude.buildFinishedDispatch("1", "frequent") : [],
          index > 1 ? claude.buildFinishedDispatch("2", "rare") : [],
        ),
      });
    const runs = Object.assign(
      prefixPaths("runs/idle", { ...buildQueue(), ...buildClaudeLog() }),
      ...Array.from({ length: 10 }, (_, index) => buildRun(index)),
    );
    const { document, stderr } = await createPolicy(buildWorkflow(""), runs, "--from-runs", "{}/runs");
    expect([listRoles(document), stderr]).toEqual([
      ["frequent"],
      expect.stringMatching(/Of 10 posting runs, it would block 1:\n.*runs\/0\n/),
    ]);
  });
});
