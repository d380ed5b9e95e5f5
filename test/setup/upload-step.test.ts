import { dirname, join, relative } from "node:path";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { buildComment, buildQueue, prefixPaths } from "../support/build.ts";
import { createTempDirectory, readText, runCli } from "../support/cli.ts";

const POLICY =
  "version: 1\nextends: tasks\nadjust: { attribution: { severity: warn } }\nrules: [{ id: no-comments, types: { deny: [add_comment] } }]";
const RUN_FILES = {
  ...buildQueue(buildComment()),
  "policy.yml": POLICY,
  "review/plan.json": { phases: [{ tasks: [{ id: "1.1", status: "completed" }] }] },
  "review/dispatches/1.json": { agent: "reviewer", output: "[REVIEWED] | 1.1 | APPROVED | ok" },
  "comment-memory/notes.md": "remembered",
};

/** Checks a run, and returns the files that the generated upload step publishes, by their path in the artifact. */
async function checkAndUpload(extraFiles) {
  const repository = createTempDirectory({ "w.md": readText("fixtures/workflows/review.md") });
  const [checkStep, uploadStep] = parse((await runCli(["init", join(repository, "w.md")])).stdout)["post-steps"];
  const root = createTempDirectory({ ...RUN_FILES, ...extraFiles });
  const env = { GITHUB_ACTIONS: "true", GITHUB_OUTPUT: join(createTempDirectory({ outputs: "" }), "outputs") };
  await runCli(["--root", root, "--policy", join(root, "policy.yml")], { env });

  const [, , filesOutput] = /^files<<(\w+)\n([\s\S]*?)^\1$/m.exec(readText(env.GITHUB_OUTPUT));
  const patterns = uploadStep.with.path
    .replaceAll("/tmp/gh-aw", root)
    .replace(`\${{ steps.${checkStep.id}.outputs.files }}`, filesOutput)
    .split("\n")
    .filter(Boolean);
  // Like actions/upload-artifact: a directory includes its descendants, and the root is the patterns' common ancestor.
  let artifactRoot = patterns[0];
  while (!patterns.every((pattern) => pattern.startsWith(`${artifactRoot}/`))) artifactRoot = dirname(artifactRoot);
  const paths = glob.sync([...patterns, ...patterns.map((pattern) => `${pattern}/**`)], { suppressErrors: true });
  const artifact = Object.fromEntries(paths.sort().map((path) => [relative(artifactRoot, path), readText(path)]));
  return { artifact, strippedQueue: readText(root, "agent_output.json") };
}

async function replayArtifact({ artifact, strippedQueue }, policy) {
  const download = createTempDirectory({
    "agent/agent_output.json": strippedQueue,
    ...prefixPaths("dispatch-gate-1", artifact),
  });
  const policyArgs = policy ? ["--policy", join(createTempDirectory({ "p.yml": policy }), "p.yml")] : [];
  const { outcome, violations } = (await runCli(["replay", download, "--format", "json", ...policyArgs])).parseJson();
  return [outcome, violations.map(({ code }) => code)];
}

test("the artifact has the gate's files at their released paths, and none of the agent's", async () => {
  const upload = await checkAndUpload({
    "agent/scratch.sh": "secret",
    "agent/tasks/fetch.sh": "secret",
    "agent/tasks/own.json": { token: "secret" },
    "agent/comment-memory/env.sh": "secret",
  });
  expect(Object.keys(upload.artifact)).toEqual([
    "agent_output.pre-gate.json",
    "comment-memory/notes.md",
    "dispatch-gate.inputs.json",
    "dispatch-gate.json",
    "tasks/1.1.json",
  ]);
  expect(await replayArtifact(upload, undefined)).toEqual(["block", ["no-comments"]]);
});

test("replay finds an original queue that was saved outside the report directory", async () => {
  const upload = await checkAndUpload({ agent: "a file, so that the report directory cannot be created" });
  expect(Object.keys(upload.artifact)).toContain("agent_output.pre-gate.json");
  const otherPolicy = "version: 1\nrules: [{ id: other, types: { deny: [add_comment] } }]";
  expect(await replayArtifact(upload, otherPolicy)).toEqual(["block", ["other"]]);
});
