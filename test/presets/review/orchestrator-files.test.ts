import { describe, expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildOutput, buildQueue, CORRECTNESS, claude } from "../../support/build.ts";
import { checkFiles, replayUploadedFiles } from "../../support/cli.ts";

const ROLE = "correctness-reviewer";
const POST = claude.buildPost("post", buildApproval());

async function checkApproval(records, files = {}) {
  const report = await checkFiles({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    ...buildClaudeLog(records, POST),
    ...files,
  });
  expect((await replayUploadedFiles(report.root)).agrees).toBe(true);
  return report.codes;
}

describe("an entry of out/pre-existing.json", () => {
  const path = "src/cart.ts";
  const findings = [
    { path, line: 8, label: "issue (blocking)" },
    { path, line: 90, label: "nitpick (non-blocking)" },
  ];
  const buildProvenance = (changes, warnings = []) => ({ files: { [path]: changes }, warnings });

  test.for([
    ["excludes the blocker at its line", 8, undefined, []],
    ["excludes a blocker whose line it retyped", 9, undefined, []],
    ["excludes a blocker in its file if it has no line", undefined, undefined, []],
    ["excludes no blocker if it records a nit", 90, undefined, ["blocker-dropped"]],
    ["excludes a blocker on an unchanged line", 8, buildProvenance({ added: [40] }), []],
    ["excludes no blocker on an added line", 8, buildProvenance({ added: [8] }), ["blocker-dropped"]],
    ["excludes no blocker beside a removal", 8, buildProvenance({ removedAdjacent: [8] }), ["blocker-dropped"]],
    ["is trusted if provenance.json has warnings", 8, buildProvenance({ added: [8] }, ["No sections."]), []],
    ["is trusted if provenance.json is damaged", 8, "{", []],
  ] as const)("%s", async ([, line, provenance, expectedCodes]) => {
    const codes = await checkApproval(claude.buildFinishedDispatch("1", ROLE, JSON.stringify({ findings })), {
      ...buildOutput("pre-existing", [{ anchor: { path, line } }]),
      "review/provenance.json": provenance,
    });
    expect(codes).toEqual(expectedCodes);
  });
});

describe("an output that the orchestrator typed before the dispatch", () => {
  const file = `out/${ROLE}.json`;
  const buildRecords = (agentCommand) => [
    claude.buildFileWrite("typed", file),
    claude.buildDispatch("1", ROLE),
    claude.buildShellCall("own", agentCommand).map((record) => ({ ...record, parent_tool_use_id: "1" })),
    claude.buildAnswer("1", "That is all."),
  ];

  test.for(["git diff > /tmp/pr.diff", `cat ${file}`])(
    "is not the answer of a sub-agent that ran %s",
    async (command) => {
      expect(await checkApproval(buildRecords(command))).toEqual(["evidence-uncorroborated"]);
    },
  );

  test("is replaced by the sub-agent's program", async () => {
    expect(await checkApproval(buildRecords(`python report.py ${file}`))).toEqual([]);
  });

  test("is replaced by a copy of the sub-agent's file", async () => {
    const copy = claude.buildShellCall("copy", `cp /tmp/result.json ${file}`);
    expect(await checkApproval([...buildRecords("python report.py > /tmp/result.json"), copy])).toEqual([]);
  });
});
