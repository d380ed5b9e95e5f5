import { join } from "node:path";
import { Command } from "commander";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { COMMANDS as COMMAND_LOADERS } from "../../src/cli/entries/rest.ts";
import { readPolicyFile } from "../../src/policy/validate.ts";
import { writeFiles } from "../support/build.ts";
import { copyToTempDirectory, createTempDirectory, readText, runCli } from "../support/cli.ts";
import { findBrokenLinks } from "../support/links.ts";
import { runBash } from "./run-bash.ts";

const PAGES = ["README.md", ...glob.sync("docs/*.md")];
const README = readText("README.md");
const listCodeBlocks = (text, language) =>
  Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm")), ([, body]) => body);

function* walkCommands(command, path = []) {
  yield { command, path };
  for (const child of command.commands) yield* walkCommands(child, [...path, child.name()]);
}
const program = new Command();
for (const load of Object.values(COMMAND_LOADERS)) (await load())({ program, createAction: (handler) => handler });
const COMMANDS = [...walkCommands(program)];

test("the steps in the docs are what init prints", async () => {
  const repository = createTempDirectory({ ".github/workflows/review.md": readText("fixtures/workflows/review.md") });
  const { stdout } = await runCli(["init", join(repository, ".github/workflows/review.md")]);
  expect(listCodeBlocks(readText("docs/adopting.md"), "yaml")).toContain(stdout);
});

test("the README's first command exits 1, and prints the output that follows it", () => {
  const [, command] = /^npm ci && (.*dispatch-gate.*)/m.exec(README);
  const { exitCode, stdout } = runBash(command);
  expect(exitCode).toBe(1);
  expect(stdout).toContain(listCodeBlocks(README, "text")[0]);
});

test("the README shows the denial of a run that then passed", async () => {
  const root = copyToTempDirectory("fixtures/captured/claude-corrected");
  const [, denial] = listCodeBlocks(README, "text");
  expect(readText(root, "agent-stdio.log")).toContain(JSON.stringify(denial.trim()).slice(1));
  expect((await runCli(["--root", root])).exitCode).toBe(0);
});

test("the README's table lists every page", () => {
  const listedPages = Array.from(README.split("## Docs")[1].matchAll(/\]\((docs\/.*?)\)/g), ([, path]) => path);
  expect(listedPages.sort()).toEqual(glob.sync("docs/*.md").sort());
});

test("the glossary defines each term once", () => {
  const terms = Array.from(readText("docs/glossary.md").matchAll(/\*\*(.+?)\*\*/g), ([, term]) => term);
  expect(terms).toContain("safe output");
  expect(terms).toEqual([...new Set(terms)]);
});

test("the timeline in the docs is what inspect prints", async () => {
  const { stdout } = await runCli(["inspect", "fixtures/captured/claude-early/agent-stdio.log"], { width: 100 });
  expect(listCodeBlocks(readText("docs/engines.md"), "text")).toContain(stdout);
});

test.for(glob.sync("fixtures/policies/*.yml"))("%s is an example in the docs", (path) => {
  expect(listCodeBlocks(readText("docs/policy.md"), "yaml")).toContain(readText(path));
});

test("every policy in the docs is valid", () => {
  const policies = PAGES.flatMap((page) => listCodeBlocks(readText(page), "yaml")).filter((block) =>
    /^version: /m.test(block),
  );
  expect(policies.length).toBeGreaterThan(4);
  for (const text of policies) {
    expect(
      readPolicyFile(join(writeFiles(copyToTempDirectory("fixtures/policies"), { "p.yml": text }), "p.yml")).version,
    ).toBe(1);
  }
});

test("every link's file and heading exist", () => {
  expect(findBrokenLinks(".")).toEqual([]);
});

test.for(COMMANDS)(
  "$path has an example in its help, and each of its options in the reference",
  async ({ command, path }) => {
    expect((await runCli([...path, "--help"])).stdout).toMatch(/\nExamples?:\n.*dispatch-gate/);
    const reference = readText("docs/commands.md");
    expect(command.options.map(({ long }) => long).filter((option) => !reference.includes(option))).toEqual([]);
  },
);
