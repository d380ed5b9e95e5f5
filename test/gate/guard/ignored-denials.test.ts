import { expect, test } from "vitest";
import {
  buildApproval,
  buildComment,
  buildInlineComment,
  buildSubmission,
  claude,
  writeFiles,
} from "../../support/build.ts";
import { listCodes, readDirectoryTree, replayUploadedFiles } from "../../support/cli.ts";
import { armRun, buildDeniedResult, RAN_POLICY } from "./support.ts";

const APPROVAL_POLICY = "version: 1\nrules: [{ id: r, when: { verdict: APPROVE }, ran: { agents: [a] } }]";
const DISPATCH = claude.buildFinishedDispatch("1", "a");
const buildDeniedPost = (item) => [claude.buildPost("denied", item)[0], buildDeniedResult("denied")];

test.for([
  ["stops", [], [], ["refusal-ignored"]],
  ["calls noop", [], [{ type: "noop" }], ["refusal-ignored"]],
  ["posts a comment instead", [], [buildComment("LGTM")], ["refusal-ignored"]],
  ["reports that it is incomplete", [], [{ type: "report_incomplete" }], []],
  ["reports a missing tool", [], [{ type: "missing_tool" }], []],
  ["submits another review", [], [buildSubmission("COMMENT")], []],
  ["does the required step", DISPATCH, [], []],
] as const)("after a denied approval the agent %s", async ([, laterRecords, items, expectedCodes]) => {
  const { getDenialReason, checkRun, root } = await armRun({ policy: APPROVAL_POLICY });
  expect(await getDenialReason([], buildApproval("Private text."))).toContain("Dispatch a");
  const posts = items.map((item) => claude.buildPost("p", item));
  const records = [buildDeniedPost(buildApproval("Private text.")), laterRecords, posts];

  expect((await getDenialReason(records)).includes("Dispatch a")).toBe(expectedCodes.length > 0);
  expect(listCodes((await checkRun(records, ...items)).violations)).toEqual(expectedCodes);
  const replayed = await replayUploadedFiles(root);
  expect([replayed.agrees, listCodes(replayed.violations)]).toEqual([true, expectedCodes]);
  const writtenFiles = readDirectoryTree(root, (name) => name.includes("dispatch-gate"));
  expect(Object.values(writtenFiles).join()).not.toContain("Private text");
});

test("an item that was queued before the denial does not resolve it", async () => {
  const { getDenialReason, checkRun } = await armRun({ policy: APPROVAL_POLICY });
  const earlierPost = claude.buildPost("p", buildSubmission("COMMENT"));
  await getDenialReason(earlierPost, buildApproval());
  const report = await checkRun([earlierPost, buildDeniedPost(buildApproval())], buildSubmission("COMMENT"));
  expect(listCodes(report.violations)).toEqual(["refusal-ignored"]);
});

test("any review resolves a denied inline comment", async () => {
  const policy = "version: 1\nrules: [{ id: r, for: [create_pull_request_review_comment], ran: { agents: [a] } }]";
  const { getDenialReason, checkRun } = await armRun({ policy });
  expect(await getDenialReason([], buildInlineComment())).not.toBe("");
  expect((await checkRun(claude.buildPost("p", buildApproval()), buildApproval())).outcome).toBe("pass");
});

test("a review that is already queued can do without an invalid inline comment", async () => {
  const rule = "field: { type: create_pull_request_review_comment, name: body, matches: '^never$' }";
  const { getDenialReason, checkRun } = await armRun({ policy: `version: 1\nrules: [{ id: r, ${rule} }]` });
  const reviewPost = claude.buildPost("p", buildApproval());
  expect(await getDenialReason(reviewPost, buildInlineComment())).toContain("must match");
  const report = await checkRun([reviewPost, buildDeniedPost(buildInlineComment())], buildApproval());
  expect(report).toMatchObject({ outcome: "pass", corrections: { r: 1 } });
});

test.for([
  ["noop", "field: { type: noop, name: message, min-length: 20 }", { type: "noop", message: "x" }],
  ["post whose type is a variable", "ran: { agents: [a] }", { command: 'safeoutputs "$TYPE" --body x' }],
] as const)("a denied %s is owed until any post is queued", async ([, rule, item]) => {
  const { getDenialReason, checkRun } = await armRun({ policy: `version: 1\nrules: [{ id: r, ${rule} }]` });
  expect(await getDenialReason([], item)).not.toBe("");
  expect(listCodes((await checkRun([])).violations)).toEqual(["refusal-ignored"]);
  const report = await checkRun(claude.buildPost("p", buildComment()), buildComment());
  expect(listCodes(report.violations)).not.toContain("refusal-ignored");
});

test("an agent that leaves out a forbidden item has followed the denial", async () => {
  const { getDenialReason, checkRun } = await armRun({
    policy: "version: 1\nrules: [{ id: r, types: { deny: [add_comment] } }]",
  });
  expect(await getDenialReason([], buildComment())).toContain("Do not queue");
  expect(await checkRun(buildDeniedPost(buildComment()))).toMatchObject({ outcome: "pass", corrections: { r: 1 } });
});

test("a record without the post's type only counts as a correction", async () => {
  const { checkRun, root } = await armRun({ policy: RAN_POLICY });
  writeFiles(root, { "dispatch-gate.refusals.jsonl": '{"findings":[{"code":"r","dimension":"a"}]}\n' });
  expect(await checkRun([])).toMatchObject({ outcome: "pass", corrections: { r: 1 } });
});
