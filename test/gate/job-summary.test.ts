import { join } from "node:path";
import { expect, test } from "vitest";
import { TARBALL_PATH } from "../../src/setup/init/steps.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  claude,
  toJsonLines,
} from "../support/build.ts";
import { checkFiles, createTempDirectory, readText } from "../support/cli.ts";

const [DISPATCH, ANSWER] = claude.buildFinishedDispatch("d", "correctness-reviewer");
const POST = claude.buildPost("p", buildApproval());
const APPROVAL = buildQueue(buildApproval());

async function writeSummary(files, args: string[] = [], env = {}) {
  const path = join(createTempDirectory(), "summary.md");
  const runEnv = { GITHUB_RUN_ID: "42", GITHUB_REPOSITORY: "example/shop", ...env };
  await checkFiles(files, args, { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: path, ...runEnv });
  return readText(path);
}

test("opens with what happened to the post and what its reader can do, before the owner's advice", async () => {
  const [forReader, forOwner] = (await writeSummary(APPROVAL)).split("#### For the workflow's owner");
  expect(forReader).toMatch(/^### dispatch-gate: the agent's review was not posted\n/);
  expect(forReader).toContain("gh run rerun 42 --repo example/shop");
  expect(forReader).toContain("gh run download 42 --repo example/shop --dir run-42\ndispatch-gate replay run-42");
  expect([forReader.includes("correctness-missing"), forOwner.includes("correctness-missing")]).toEqual([false, true]);
});

test("prints the repository's own package if it has one, and no variable of another form", async () => {
  const env = { GITHUB_WORKSPACE: createTempDirectory({ [TARBALL_PATH]: "" }), GITHUB_REPOSITORY: "a b" };
  expect(await writeSummary(APPROVAL, [], env)).toContain(
    `gh run download 42 --dir run-42\nnpx --yes --package ./${TARBALL_PATH} dispatch-gate replay run-42`,
  );
});

test.for([
  ["failed: error", "evidence-uncorroborated", [DISPATCH, claude.buildFailure("d"), POST]],
  ["late", "posted-before-answer", [DISPATCH, POST, ANSWER]],
  ["skipped", "evidence-uncorroborated", [POST]],
] as const)("a sub-agent that is %s has one row, with its violation", async ([status, code, records]) => {
  const summary = await writeSummary({ ...APPROVAL, ...CORRECTNESS, ...buildClaudeLog(records) });
  expect(summary.match(/^\| correctness-reviewer \|.*/gm)).toEqual([
    expect.stringContaining(`| ${status} | ${code} |`),
  ]);
});

test("says that the mode is observe, and does not say that the post was withheld", async () => {
  const summary = await writeSummary(APPROVAL, ["--mode", "observe"]);
  expect(summary).toMatch(/review was not withheld, but failed a check\n\n.*`observe` mode/);
  expect(summary).not.toContain("replay");
});

test("names a disclosed skip and the guard's denials in a run that passes", async () => {
  const summary = await writeSummary({
    ...buildQueue(buildApproval("Note: docs not assessed this run")),
    ...CORRECTNESS,
    ...buildRouting("docs"),
    ...buildClaudeLog(DISPATCH, ANSWER, POST),
    "dispatch-gate.refusals.jsonl": toJsonLines([{ findings: [{ code: "correctness-missing" }] }]),
  });
  expect(summary).toMatch(/will be posted[\s\S]*disclosed .*: docs\.\n\n.*guard refused a call.*correctness-missing/);
  expect(summary).toContain("| docs | skipped, disclosed |");
});

test("gives set-up advice only for the run's engine", async () => {
  const summary = await writeSummary({ ...APPROVAL, ...CORRECTNESS, "aw_info.json": { engine_id: "codex" } });
  expect(summary.match(/Claude Code|Copilot|Codex|Gemini/g)).toEqual(["Codex"]);
});
