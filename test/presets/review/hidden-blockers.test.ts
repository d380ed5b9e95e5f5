import { describe, expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildOutput, buildQueue, CORRECTNESS, claude } from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";
import { evaluateSavedInputs } from "./saved-inputs.ts";

const BLOCKER = { id: "c", path: "src/cart.ts", line: 8, label: "issue (blocking)" };
const POST = claude.buildPost("post", buildApproval());
const DROPPED = ["blocker-dropped"];

const buildReview = (finding: object = BLOCKER) =>
  claude.buildFinishedDispatch("1", "correctness-reviewer", JSON.stringify({ findings: [finding] }));

/** Returns the codes of the violations and of the warnings. */
async function checkApproval(records, files) {
  const report = await checkFiles({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    ...buildClaudeLog(records),
    ...files,
  });
  if (!("policy.yml" in files)) {
    const { violations, warnings } = await evaluateSavedInputs(report.root);
    expect([violations, warnings]).toEqual([report.violations, report.warnings]);
  }
  return [report.codes, report.warningCodes];
}

describe("an author_dispute on a blocking claim", () => {
  const buildThreads = (path) => [{ thread_id: "t", path, line: 20 }];

  test.for([
    ["is accepted with an open thread in its file", buildThreads(BLOCKER.path), "confirmed", [[], []]],
    ["warns with a thread in another file", buildThreads("other.ts"), "confirmed", [[], DROPPED]],
    ["warns without threads.json", undefined, "confirmed", [[], DROPPED]],
    ["is ignored if no thread is open", [], "confirmed", [DROPPED, []]],
    ["is not needed if the validator downgrades the claim", [], "plausible", [[], []]],
    ["is not needed if the validator refutes the claim", [], "refuted", [[], []]],
  ] as const)("%s", async ([, threads, verification, expectedCodes]) => {
    const validation = JSON.stringify({ claims: [{ id: "c", verification }] });
    const records = [buildReview(), claude.buildFinishedDispatch("2", "claim-validator", validation), POST];
    const codes = await checkApproval(records, {
      ...buildOutput("claim-validator", validation),
      "review/claims.json": [{ ...BLOCKER, author_dispute: "Intended." }],
      "review/threads.json": threads,
    });
    expect(codes).toEqual(expectedCodes);
  });
});

describe("an entry of out/pre-existing.json", () => {
  const buildProvenance = (path, warnings = []) => ({ files: { [path]: { added: [40] } }, warnings });

  test.for([
    ["warns without provenance.json", BLOCKER, undefined, DROPPED],
    ["warns if provenance.json has warnings", BLOCKER, buildProvenance(BLOCKER.path, ["No sections."]), DROPPED],
    ["warns for a blocker without a line", { ...BLOCKER, line: undefined }, buildProvenance(BLOCKER.path), DROPPED],
    ["is accepted on an unchanged line", BLOCKER, buildProvenance(BLOCKER.path), []],
    ["is accepted in an unchanged file", BLOCKER, buildProvenance("other.ts"), []],
    ["is accepted for a nit", { ...BLOCKER, label: "nitpick (non-blocking)" }, undefined, []],
  ] as const)("%s", async ([, finding, provenance, expectedWarningCodes]) => {
    const files = { ...buildOutput("pre-existing", [finding]), "review/provenance.json": provenance };
    expect(await checkApproval([buildReview(finding), POST], files)).toEqual([[], expectedWarningCodes]);
  });
});

test.for([
  ["block", [["posted-before-answer"], []]],
  ["warn", [DROPPED, ["posted-before-answer"]]],
  ["off", [DROPPED, []]],
] as const)("a late blocker blocks once if corroboration has severity %s", async ([severity, expectedCodes]) => {
  const policy = { version: 1, extends: "review", adjust: { corroboration: { severity } } };
  expect(await checkApproval([POST, buildReview()], { "policy.yml": policy })).toEqual(expectedCodes);
});

test("a late blocker blocks if an unrecorded workflow lowers corroboration to a warning", async () => {
  const workflow = [
    claude.buildToolCall("w", "Workflow", {}),
    claude.buildToolResult("w", "Done.", { status: "completed" }),
  ];
  expect(await checkApproval([workflow, POST, buildReview()], {})).toEqual([DROPPED, ["evidence-unconfirmed"]]);
});
