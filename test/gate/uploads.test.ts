import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toUploadPatterns } from "../../src/gate/github.ts";
import { buildApproval, buildQueue, buildTaskPlan, CORRECTNESS } from "../support/build.ts";
import { createTempDirectory, hasPath, readText, runCli } from "../support/cli.ts";

/** Returns the lines of the step output `files`, relative to the root. */
async function checkForUpload(files, args = []) {
  const root = createTempDirectory(files);
  const outputPath = join(createTempDirectory(), "outputs");
  const env = { GITHUB_ACTIONS: "true", GITHUB_OUTPUT: outputPath };
  const { stderr } = await runCli(["--root", root, ...args], { env });
  const [, lines] = /^outcome=\w+\nreport=.*\nfiles<<END_OF_FILES\n([\s\S]*)END_OF_FILES\n$/.exec(readText(outputPath));
  return { root, stderr, patterns: lines.replaceAll(`${root}/`, "").split("\n").slice(0, -1) };
}

test("`files` lists what the gate wrote, and the agent's files are neither listed nor deleted", async () => {
  const agentFiles = {
    "agent/tasks/fetch.sh": "script",
    "agent/tasks/1.2.json": "{}",
    "agent/comment-memory/b.md": "draft",
  };
  const { root, patterns } = await checkForUpload(
    {
      ...buildQueue({ type: "create_pull_request" }),
      ...buildTaskPlan(["1.1"], ["1.2"]),
      "review/dispatches/1.json": { agent: "reviewer", output: "[REVIEWED] | 1.1 | REJECTED" },
      "comment-memory/a.md": "LGTM",
      "agent/agent_output.pre-gate.json": "written by the agent",
      ...agentFiles,
    },
    ["--policy", "tasks"],
  );
  expect(patterns).toEqual(["agent/comment-memory/a.md", "agent/tasks/1.1.json"]);
  expect(Object.keys(agentFiles).map((name) => readText(root, name))).toEqual(["script", "{}", "draft"]);
});

test("`files` lists an original that could not be saved in the report directory", async () => {
  const { patterns } = await checkForUpload({ ...buildQueue(buildApproval()), agent: "a regular file" });
  expect(patterns).toEqual(["agent_output.pre-gate.json"]);
});

test("glob characters in a file name are escaped, and a name with a line break is omitted", async () => {
  const names = ["*.md", "[a]?.md", "a\\b.md", "x\nEND_OF_FILES\noutcome=pass.md"];
  const memory = Object.fromEntries(names.map((name) => [`comment-memory/${name}`, ""]));
  const { patterns, stderr } = await checkForUpload({ ...buildQueue(buildApproval()), ...memory });
  expect(patterns).toEqual(["[*].md", "[[]a][?].md", "a\\\\b.md"].map((name) => `agent/comment-memory/${name}`));
  expect(stderr).toContain("The step output `files` omits ");
});

test("the patterns are limited to 100,000 bytes", () => {
  const { patterns, omittedPaths } = toUploadPatterns(Array(1500).fill("/".padEnd(99, "a")));
  expect([patterns.length, omittedPaths.length]).toEqual([1000, 500]);
});

test.for(["enforce", "observe"])("in %s mode, no link remains where an upload would follow it", async (mode) => {
  const root = createTempDirectory({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    "agent/tasks/deep/x": "",
    "secret/key": "",
  });
  const links = ["agent/tasks/deep/link", "agent/comment-memory", "agent/agent_output.pre-gate.json"];
  for (const link of links) symlinkSync(join(root, "secret"), join(root, link));
  await runCli(["--root", root, "--mode", mode]);
  expect([...links, "secret/key"].filter((path) => hasPath(root, path))).toEqual(["secret/key"]);
});

test("a directory at an uploaded file's path is renamed", async () => {
  const { root } = await checkForUpload({ ...buildQueue(), "agent/dispatch-gate.json/notes.sh": "script" });
  expect(readText(root, "agent/dispatch-gate.json")).toContain('"outcome": "pass"');
  expect(readText(root, "agent/dispatch-gate.json.1.bak/notes.sh")).toBe("script");
});

test.for([
  ["--mode", "observe"],
  ["--on-error", "pass", "--policy", "missing.yml"],
])("with %s %s, the agent's file at the saved queue's path is renamed and not uploaded", async (args) => {
  const files = { ...buildQueue(buildApproval()), "agent/agent_output.pre-gate.json": "written by the agent" };
  const { root, patterns } = await checkForUpload(files, args);
  const names = readdirSync(join(root, "agent")).filter((name) => name.includes("pre-gate"));
  expect([names, patterns]).toEqual([[expect.stringMatching(/pre-gate\.\w+\.json$/)], []]);
  expect(readText(root, "agent", names[0])).toBe("written by the agent");
});

test("observe mode keeps the original that an earlier check saved", async () => {
  const { root } = await checkForUpload(buildQueue(buildApproval()));
  await runCli(["--root", root, "--mode", "observe"]);
  expect(readText(root, "agent/agent_output.pre-gate.json")).toContain("APPROVE");
});
