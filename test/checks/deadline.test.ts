import { expect, test } from "vitest";
import { normalizeToolCall } from "../../src/transcript/tool-action.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildQueue,
  claude,
} from "../support/build.ts";
import { checkFiles, replayUploadedFiles } from "../support/cli.ts";

const APPROVAL = buildApproval();
const COMMENT = buildComment();
const INLINE_COMMENT = buildInlineComment();
const LABEL = { type: "add_labels", labels: ["reviewed"] };
const PULL_REQUEST = { type: "create_pull_request" };
const ANSWER = claude.buildFinishedDispatch("logic", "logic");
const ACKNOWLEDGEMENT = '{"result":"success"}';

const buildPost = (item) => claude.buildPost(item.type, item);
const buildCommand = (command, output, is_error = false) => [
  claude.buildToolCall("shell", "Bash", { command }),
  claude.buildToolResult("shell", output, undefined, { is_error }),
];
const assignToAgent = (id, records) => records.map((record) => ({ ...record, parent_tool_use_id: id }));
const buildPostingAgent = (id, item) => [
  claude.buildDispatch(id, id),
  assignToAgent(id, claude.buildPost(`post-${id}`, item)),
  claude.buildAnswer(id),
];

/** Returns the outcome of a rule that requires the agent `logic`, and asserts that a replay gives the same. */
async function checkRun(items, records, scope = {}) {
  const policy = { version: 1, rules: [{ id: "reviewed", ran: { agents: ["logic"] }, ...scope }] };
  const files = { ...buildQueue(...items), ...buildClaudeLog(records), "policy.yml": JSON.stringify(policy) };
  const { outcome, root } = await checkFiles(files);
  expect((await replayUploadedFiles(root)).agrees).toBe(true);
  return outcome;
}

test.for([
  [APPROVAL, LABEL, "block"],
  [APPROVAL, COMMENT, "block"],
  [PULL_REQUEST, COMMENT, "block"],
  [INLINE_COMMENT, COMMENT, "block"],
  [COMMENT, LABEL, "block"],
  [COMMENT, APPROVAL, "pass"],
  [LABEL, COMMENT, "pass"],
] as const)("an answer between %j and %j gives %s", async ([first, second, outcome]) => {
  expect(await checkRun([first, second], [buildPost(first), ANSWER, buildPost(second)])).toBe(outcome);
});

test("`for` selects the post", async () => {
  const records = [buildPost(APPROVAL), ANSWER, buildPost(LABEL)];
  expect(await checkRun([APPROVAL, LABEL], records, { for: ["add_labels"] })).toBe("pass");
});

test.for([
  ["another agent's review", [APPROVAL], [buildPostingAgent("helper", APPROVAL), ANSWER], "block"],
  ["another agent's inline comment", [INLINE_COMMENT], [buildPostingAgent("helper", INLINE_COMMENT), ANSWER], "pass"],
  ["its own review", [APPROVAL], buildPostingAgent("logic", APPROVAL), "pass"],
  [
    "its child's review",
    [APPROVAL],
    [
      claude.buildDispatch("logic", "logic"),
      assignToAgent("logic", [claude.buildDispatch("child", "helper")]),
      assignToAgent("child", buildPost(APPROVAL)),
      claude.buildAnswer("logic"),
    ],
    "pass",
  ],
  [
    "its own comment and another agent's",
    [COMMENT, COMMENT],
    [
      claude.buildDispatch("logic", "logic"),
      assignToAgent("logic", buildPost(COMMENT)),
      buildPostingAgent("helper", COMMENT),
      claude.buildAnswer("logic"),
    ],
    "pass",
  ],
] as const)("an agent answers after %s", async ([, items, records, outcome]) => {
  expect(await checkRun(items, records)).toBe(outcome);
});

test.for([
  ["a script file that is acknowledged", buildCommand("bash post.sh", ACKNOWLEDGEMENT)],
  ["a silent post before a failing command", buildCommand("safeoutputs add_comment . >/dev/null; make", "Error", true)],
])("%s is the post of an item that has no other", async ([, command]) => {
  expect(await checkRun([COMMENT], [command, ANSWER])).toBe("block");
  expect(await checkRun([COMMENT], [command, ANSWER, buildPost(COMMENT)])).toBe("pass");
});

test.for([
  ["an error message", "Error: stdin is not JSON", "pass"],
  ["no output", "", "block"],
  ["other output", "done", "block"],
])("a post command with %s, before the answer and a second post", async ([, output, outcome]) => {
  const command = buildCommand("safeoutputs add_comment . </dev/null 2>&1 | head -5", output);
  expect(await checkRun([COMMENT], [command, ANSWER, buildPost(COMMENT)])).toBe(outcome);
});

test("a post in a script that is too long to parse still sets the deadline", async () => {
  const command = buildCommand(`# ${"x".repeat(300_000)}\nsafeoutputs add_comment --body Done`, "");
  expect(await checkRun([COMMENT], [command, ANSWER, buildPost(COMMENT)])).toBe("block");
});

test.for([
  ["echo Done | safeoutputs add_comment --body .", { body: "Done" }],
  ["safeoutputs add_comment --body . <<'E'\nDone\nE", { body: "Done" }],
  ["make report | safeoutputs add_comment --body .", undefined],
] as const)("the dot in %j means standard input", ([scriptText, fields]) => {
  const { postRequests } = normalizeToolCall({ toolName: "Bash", scriptText });
  expect(postRequests.map((request) => request.fields)).toEqual([fields]);
});
