import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildOutput, buildQueue, CORRECTNESS, claude } from "../../support/build.ts";
import { checkFiles, replayUploadedFiles } from "../../support/cli.ts";

const ROLE = "correctness-reviewer";
const OUTPUT_PATH = `/tmp/gh-aw/review/out/${ROLE}.json`;
const CLEAN = '{"findings":[]}';
const BLOCKER = { path: "src/a.js", line: 1, label: "issue (blocking)" };
const BLOCKER_TEXT = JSON.stringify(BLOCKER);
const DROPPED = ["blocker-dropped"];
const UNCORROBORATED = ["evidence-uncorroborated"];

const buildAnswer = (text, id = "1") => claude.buildFinishedDispatch(id, ROLE, text);
const assignToSubAgent = (records) => records.map((record) => ({ ...record, parent_tool_use_id: "1" }));

/** Returns the violation codes of an approval after `records`, and asserts that a replay gives the same. */
async function checkApproval(records, files = {}) {
  const log = buildClaudeLog(records, claude.buildPost("post", buildApproval()));
  const { codes, root } = await checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...log, ...files });
  expect((await replayUploadedFiles(root)).agrees).toBe(true);
  return codes;
}

test.for([
  ["a blocker in the first of two blocks", `{"findings":[${BLOCKER_TEXT}]}\nand {"files":[]}`, DROPPED],
  ["a bare list", `[${BLOCKER_TEXT}]`, DROPPED],
  ["a bare list in prose", `I found: [${BLOCKER_TEXT}]`, DROPPED],
  ["a list under another key", `{"review":{"issues":[${BLOCKER_TEXT}]}}`, DROPPED],
  ["a critical severity", '{"findings":[{"file":"a.js","severity":"critical"}]}', DROPPED],
  ["a list of refuted findings", `{"findings":[],"refuted":[${BLOCKER_TEXT}]}`, []],
  ["a quoted example before broken JSON", `Not ${CLEAN}.\n{"findings":[{"subject":"a "b""}]}`, UNCORROBORATED],
  ["a quoted example before an error note", `Not ${CLEAN}.\n{"error":"no diff"}`, UNCORROBORATED],
  ["an error beside empty findings", '{"findings":[],"error":"no diff"}', UNCORROBORATED],
  ["a failure status", '{"status":"failed","reason":"no diff"}', UNCORROBORATED],
  ["an empty error", '{"findings":[],"error":"","status":"ok"}', []],
  ["a quoted error response", `It returns {"error":"not found"} as it should.\n${CLEAN}`, []],
  ["a Markdown blocker", "### Critical\n\n- `a.js:1` drops the last item.", DROPPED],
  ["a Markdown rejection", "**Verdict:** REQUEST_CHANGES", DROPPED],
  ["a Markdown approval", "### Critical\n\nNone.\n\n**Verdict:** APPROVE", []],
] as const)("an approval after %s", async ([, answer, codes]) => {
  expect(await checkApproval(buildAnswer(answer))).toEqual(codes);
});

test("a second answer does not remove the blocker of an unusable one", async () => {
  const firstAnswer = buildAnswer(`{"findings":[${BLOCKER_TEXT}],"error":"ran out of turns"}`);
  expect(await checkApproval([firstAnswer, buildAnswer(CLEAN, "2")])).toEqual(DROPPED);
});

test.for([
  ["a nit", { label: "nitpick (non-blocking)" }, [], DROPPED],
  ["a refuted blocker", {}, [{ id: "c", verification: "refuted" }], []],
  ["a disputed blocker", { author_dispute: "Intended." }, [], []],
] as const)("a claim that is %s, in the file of a blocker", async ([, fields, claims, codes]) => {
  const validation = claude.buildFinishedDispatch("2", "claim-validator", JSON.stringify({ claims }));
  const files = {
    "review/claims.json": [{ ...BLOCKER, id: "c", ...fields }],
    ...buildOutput("claim-validator", { claims }),
  };
  for (const answer of [`{"findings":[${BLOCKER_TEXT}]}`, "### Critical\n\n- `a.js:1` drops the last item."]) {
    expect(await checkApproval([buildAnswer(answer), validation], files)).toEqual(codes);
  }
});

test.for([
  ["after `cd`", `cd out && echo '{}' > ${ROLE}.json`, "true", []],
  ["through a program", `python3 review.py --output ${OUTPUT_PATH}`, "true", []],
  ["elsewhere, and the orchestrator copies it", "echo '{}' > /tmp/f.json", `cp /tmp/f.json ${OUTPUT_PATH}`, []],
  ["and the orchestrator overwrites it", `echo '{}' > ${OUTPUT_PATH}`, `echo '{}' > ${OUTPUT_PATH}`, UNCORROBORATED],
  ["and the orchestrator replaces it", `echo '{}' > ${OUTPUT_PATH}`, `cp clean.json ${OUTPUT_PATH}`, UNCORROBORATED],
  ["nowhere", "cat a.js", "true", UNCORROBORATED],
] as const)("the reviewer writes its output %s", async ([, agentCommand, orchestratorCommand, codes]) => {
  const records = [
    claude.buildDispatch("1", ROLE),
    assignToSubAgent(claude.buildShellCall("a", agentCommand)),
    claude.buildAnswer("1", "Written."),
    claude.buildShellCall("b", orchestratorCommand),
  ];
  expect(await checkApproval(records)).toEqual(codes);
});

test.for([
  ["Explore", `You are ${ROLE}.`, '{"files":[]}', []],
  ["claude", "Review.", CLEAN, []],
  ["general-purpose", "List the changed files.", '{"files":["a.js"]}', UNCORROBORATED],
  ["docs-writer", `You are ${ROLE}.`, CLEAN, UNCORROBORATED],
] as const)("the agent %s with the prompt %j and the answer %s", async ([agent, prompt, answer, codes]) => {
  expect(await checkApproval(claude.buildFinishedDispatch("1", agent, answer, { prompt }))).toEqual(codes);
});

test("a built-in agent without a role may quote a blocking comment", async () => {
  const summary = claude.buildFinishedDispatch("2", "Explore", "issue (blocking): `a.js:1` was the old comment.");
  expect(await checkApproval([buildAnswer(CLEAN), summary])).toEqual([]);
});

test.for([
  ["no dispatch", [], UNCORROBORATED],
  ["a failed dispatch", [claude.buildDispatch("1", ROLE), claude.buildFailure("1")], []],
  ["a call of the dispatcher", claude.buildShellCall("1", "npx tsx dispatch.ts"), []],
] as const)("a disclosed error note after %s", async ([, records, codes]) => {
  const files = {
    ...buildQueue(buildApproval("Note: correctness not assessed this run.")),
    ...buildOutput(ROLE, { error: "skipped" }),
  };
  expect(await checkApproval(records, files)).toEqual(codes);
});

test.for([
  ["npx tsx dispatch.ts && safeoutputs submit_pull_request_review . < plan.json", []],
  ["safeoutputs submit_pull_request_review . < plan.json && npx tsx dispatch.ts", ["posted-before-answer"]],
] as const)("the order within the command %s holds", async ([command, codes]) => {
  expect(await checkApproval(claude.buildShellCall("1", command))).toEqual(codes);
});
