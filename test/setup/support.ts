import { join } from "node:path";
import { parse, stringify } from "yaml";
import { addGateToFrontmatter } from "../../src/setup/init/edit-workflow.ts";
import { readReferencedFile } from "../../src/setup/init/workflow-file.ts";
import { readWorkflow } from "../../src/setup/init/workflow-source.ts";
import { createTempDirectory, hasPath, readText, runCli } from "../support/cli.ts";

export const WORKFLOW = readText("fixtures/workflows/review.md");
export const WORKFLOW_PATH = ".github/workflows/review.md";
export const POLICY_PATH = ".github/dispatch-gate/review.yml";
export const UNGATED_LOCK_FILE = "fixtures/workflows/ungated.lock.yml";

const PARSED_WORKFLOW = readWorkflow(readReferencedFile("fixtures/workflows/review.md"));

export const formatExpression = (text) => `\${{ ${text} }}`;

export const buildWorkflow = (body, frontmatter = "") =>
  `---\non: push\nsafe-outputs:\n  add-comment:\n  create-issue:\n${frontmatter}---\n${body}\n`;

export function addGate(yaml, overrides = {}) {
  return addGateToFrontmatter(yaml, { ...PARSED_WORKFLOW, ...overrides }, { policyPath: ".github/p.yml" }).yaml;
}

/** In `args`, `{}` stands for the repository. */
export async function runInit(text, files = {}, ...args) {
  const repository = createTempDirectory({ [WORKFLOW_PATH]: text, ...files });
  const runAgain = (...initArgs) =>
    runCli(["init", join(repository, WORKFLOW_PATH), ...initArgs.map((arg) => arg.replace("{}", repository))]);
  const run = await runAgain(...args);
  return {
    ...run,
    repository,
    runAgain,
    policy: hasPath(repository, POLICY_PATH) ? readText(repository, POLICY_PATH) : undefined,
    readFrontmatter: (path = WORKFLOW_PATH) => parse(readText(repository, path).split(/^---\s*$/m)[1]),
  };
}

/** The lock file as gh-aw would compile it with what `init` prints. */
export function compileWorkflow(yaml = addGate("")) {
  const lock = parse(readText(UNGATED_LOCK_FILE));
  const frontmatter = parse(yaml);
  const { steps } = lock.jobs.agent;
  steps.splice(-1, 0, ...frontmatter["post-steps"]);
  steps.splice(1, 0, ...frontmatter["pre-agent-steps"]);
  for (const job of ["safe_outputs", "notify"])
    lock.jobs[job].if = `(${lock.jobs[job].if}) && (${frontmatter.jobs.safe_outputs.if})`;
  const [gate, upload] = frontmatter["post-steps"];
  const moveStep = (step, index) => steps.splice(index, 0, ...steps.splice(steps.indexOf(step), 1));
  return { lock, jobs: lock.jobs, steps, gate, upload, install: steps[1], moveStep };
}

export async function runDoctor(edit, policy?, yaml?, source?) {
  const parts = compileWorkflow(yaml);
  edit(parts);
  const directory = createTempDirectory({ "w.lock.yml": stringify(parts.lock), "p.yml": policy, "w.md": source });
  const run = await runCli([
    "doctor",
    join(directory, "w.lock.yml"),
    "--format",
    "json",
    ...(policy ? ["--policy", join(directory, "p.yml")] : []),
  ]);
  return { ...run.parseJson(), exitCode: run.exitCode, codes: run.parseJson().problems.map(({ code }) => code) };
}
