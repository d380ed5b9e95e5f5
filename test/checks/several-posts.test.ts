import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildQueue, buildSubmission, CORRECTNESS, claude } from "../support/build.ts";
import { checkFiles, readText, replayUploadedFiles } from "../support/cli.ts";

const ROLE = "correctness-reviewer";
const APPROVAL = buildApproval();
const COMMENT_REVIEW = buildSubmission("COMMENT");
const PULL_REQUEST = { type: "create_pull_request" };
const PUSH = { type: "push_to_pull_request_branch" };
const MERGE = { type: "merge_pull_request" };
const ANSWER = claude.buildFinishedDispatch("1", ROLE);
const RAN_POLICY = { version: 1, rules: [{ id: "reviewed", ran: { agents: [ROLE] } }] };

async function checkRun(items, records, policy?) {
  const files = {
    ...buildQueue(...items),
    ...CORRECTNESS,
    ...buildClaudeLog(records),
    ...(policy && { "policy.yml": policy }),
  };
  const report = await checkFiles(files);
  expect((await replayUploadedFiles(report.root)).agrees).toBe(true);
  return report;
}

const checkAnswerBetween = (first, second, policy?) =>
  checkRun([first, second], [claude.buildPost("a", first), ANSWER, claude.buildPost("b", second)], policy);

test.for([
  [APPROVAL, MERGE, "block"],
  [APPROVAL, APPROVAL, "block"],
  [PULL_REQUEST, PULL_REQUEST, "block"],
  [PULL_REQUEST, PUSH, "block"],
  [PUSH, PUSH, "pass"],
  [PUSH, APPROVAL, "pass"],
  [COMMENT_REVIEW, APPROVAL, "pass"],
] as const)("an answer between %j and %j gives %s", async ([first, second, outcome]) => {
  expect((await checkAnswerBetween(first, second, RAN_POLICY)).outcome).toBe(outcome);
});

test("the review preset's deadline is the first approval", async () => {
  expect((await checkAnswerBetween(APPROVAL, APPROVAL)).codes).toEqual(["posted-before-answer"]);
  expect((await checkAnswerBetween(COMMENT_REVIEW, APPROVAL)).codes).toEqual([]);
});

test("a rule that holds at the first pull request must also hold at the last", async () => {
  const policy = { version: 1, rules: [{ id: "tested", command: { runs: "npm test" } }] };
  const [first, last] = ["a", "b"].map((id) => claude.buildPost(id, PULL_REQUEST));
  const records = [claude.buildShellCall("1", "npm test"), first, claude.buildFileWrite("2", "src/cart.ts")];
  const items = [PULL_REQUEST, PULL_REQUEST];
  expect((await checkRun(items, [records, last], policy)).outcome).toBe("block");
  expect((await checkRun(items, [records, claude.buildShellCall("3", "npm test"), last], policy)).outcome).toBe("pass");
});

test("a post whose type is a variable sets the deadline", async () => {
  const post = claude.buildShellCall("post", 'for type in $TYPES; do safeoutputs "$type" . < "$type.json"; done');
  expect((await checkRun([APPROVAL], [post, ANSWER])).codes).toEqual(["posted-before-answer"]);
});

test("text in place of a post's type is not saved", async () => {
  const records = [claude.buildShellCall("typo", 'safeoutputs "a private remark"'), ANSWER];
  const { root } = await checkRun([APPROVAL], [records, claude.buildPost("post", APPROVAL)]);
  expect(readText(root, "agent/dispatch-gate.inputs.json")).not.toContain("private");
});
