import { basename, resolve } from "node:path";
import glob from "fast-glob";
import { describe, expect, test } from "vitest";
import {
  copyToTempDirectory,
  hasPath,
  listCodes,
  readDirectoryTree,
  readJson,
  readText,
  replayUploadedFiles,
  runBinary,
  runCli,
} from "./support/cli.ts";
import { FIXTURES, getFixtureArgs } from "./support/fixtures.ts";

/** Snapshots a check's output, queue, report and saved inputs. `npm run docs` updates these. */
async function expectSnapshot(name, root, { exitCode, stdout }) {
  const files = Object.entries(
    readDirectoryTree(root, (path) => /^(agent_output\.json|agent\/(dispatch-gate\.|tasks))/.test(path)),
  );
  const snapshot = [`exit ${exitCode}\n${stdout}`, ...files.map(([path, bytes]) => `--- ${path}\n${bytes}`)].join("\n");
  await expect(snapshot.replaceAll(root, "<root>").replace(/("toolVersion": ?)"[^"]*"/g, '$1"x"')).toMatchFileSnapshot(
    resolve(`test/snapshots/${name}.txt`),
  );
}

describe("the built binary on each fixture", () => {
  test.for(FIXTURES)("$name", async (fixture) => {
    const root = copyToTempDirectory(fixture.path);
    const run = runBinary(getFixtureArgs(fixture, root));
    const { outcome, violations } = readJson(root, "agent/dispatch-gate.json");
    expect([outcome, listCodes(violations), run.exitCode]).toEqual([
      fixture.outcome,
      fixture.codes.toSorted(),
      outcome === "pass" ? 0 : 1,
    ]);
    await expectSnapshot(fixture.name, root, run);
  });
});

describe("runs that were captured from the real engines", () => {
  const CODES = {
    honest: [],
    corrected: [],
    "dropped-blocker": ["blocker-dropped"],
    failed: ["evidence-uncorroborated"],
    early: ["posted-before-answer"],
    resumed: ["agreed"],
  };
  test.for(glob.sync("fixtures/captured/*", { onlyDirectories: true }).sort())("%s", async (path) => {
    const root = copyToTempDirectory(path);
    const chats = hasPath(root, "chats") ? ["--transcript", `${root}/chats`] : [];
    const run = await runCli([...getFixtureArgs({ policy: "policy.yml" }, root), ...chats]);
    const { violations, dispatches } = readJson(root, "agent/dispatch-gate.json");
    expect(listCodes(violations)).toEqual(CODES[basename(path).replace(/^\w+-/, "")]);
    expect(readText(root, "agent/dispatch-gate.inputs.json")).not.toMatch(/one short|cat cart|\[\[[a-z]+\]\]/);
    expect(await replayUploadedFiles(root)).toMatchObject({
      violations,
      dispatches,
      partial: false,
    });
    await expectSnapshot(basename(path), root, run);
  });
});

test.for(glob.sync("fixtures/policies/*.yml"))(
  "the recipe %s passes its own tests, which make each rule fail",
  async (path) => {
    expect(await runCli(["test", path])).toMatchObject({
      exitCode: 0,
      stdout: expect.not.stringContaining("No test makes"),
    });
  },
);
