import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApproval, buildQueue, CORRECTNESS, writeFiles } from "../support/build.ts";
import { checkFiles, createTempDirectory, readDirectoryTree, runCli } from "../support/cli.ts";

const MEMORY = { "comment-memory/a.md": "first" };

function readMemoryFiles(root) {
  const files = readDirectoryTree(root, (name) => name.includes("comment-memory/"));
  return Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, String(bytes)]));
}

test("the output says that gh-aw will post comment memory, although nothing in the queue posts", async () => {
  const root = createTempDirectory({ ...buildQueue(), ...MEMORY });
  const { stdout } = await runCli(["--root", root]);
  expect(stdout).toContain(`gh-aw will post the comment memory in ${root}/comment-memory (a.md).`);
});

test("after a block is undone, the output says where the comment memory is", async () => {
  const { root } = await checkFiles({ ...buildQueue(buildApproval()), ...MEMORY });
  copyFileSync(join(root, "agent/agent_output.pre-gate.json"), join(root, "agent_output.json"));
  writeFiles(root, CORRECTNESS);
  const { exitCode, stdout } = await runCli(["--root", root]);
  expect([exitCode, stdout.includes("will post")]).toEqual([0, false]);
  expect(stdout).toContain(`Withheld comment memory is in ${root}/agent/comment-memory (a.md).`);
});

test.for([
  ["agent", { "agent/comment-memory/a.md": "first", "agent/comment-memory/a.2.md": "second" }, "(a.2.md, a.md)"],
  [
    ".",
    { "comment-memory/a.md.withheld": "first", "comment-memory/a.md.2.withheld": "second" },
    "(a.md.2.withheld, a.md.withheld)",
  ],
] as const)(
  "with --report-dir %s, a second block does not overwrite the first one's file",
  async ([directory, expected, names]) => {
    const root = createTempDirectory({ ...buildQueue(buildApproval()), ...MEMORY });
    const args = ["--root", root, "--report-dir", join(root, directory)];
    await runCli(args);
    writeFiles(root, { "comment-memory/a.md": "second" });
    expect((await runCli(args)).stdout).toContain(names);
    expect(readMemoryFiles(root)).toEqual(expected);
  },
);
