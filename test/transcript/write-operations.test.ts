import fc from "fast-check";
import { expect, test } from "vitest";
import { normalizeToolCall } from "../../src/transcript/tool-action.ts";
import { findBuiltInWrites } from "../../src/transcript/write-operations/writes.ts";
import { buildClaudeLog, claude } from "../support/build.ts";
import { createTempDirectory, listCodes, runCli } from "../support/cli.ts";

const REVIEW = "submit_pull_request_review";
const PUSH = { type: "push_to_pull_request_branch" };
const findScriptWrites = (scriptText) => findBuiltInWrites(normalizeToolCall({ toolName: "Bash", scriptText }));

test.for([
  ["gh -R o/r pr review 7 -ab ok", { type: REVIEW, fields: { event: "APPROVE", body: "ok" } }],
  ["gh pr --repo o/r review -r --body=no", { type: REVIEW, fields: { event: "REQUEST_CHANGES", body: "no" } }],
  ["gh pr review -c -b --approve", { type: REVIEW, fields: { event: "COMMENT", body: "--approve" } }],
  ['gh pr review -a -b "$(cat f)"', { type: REVIEW, partialFields: { event: "APPROVE" } }],
  ['gh pr review "$N" -a', { type: REVIEW, fields: { event: "APPROVE" } }],
  ["echo ok | gh issue comment 7 -F -", { type: "add_comment", fields: { body: "ok" } }],
  ["gh pr comment 7 --body-file b.md", { type: "add_comment", bodyFile: "b.md" }],
  [
    "gh pr new -r w -t T -l a,b -B main",
    { type: "create_pull_request", fields: { title: "T", labels: ["a", "b"], base: "main" } },
  ],
  ["gh pr merge 7 -r --auto", { type: "merge_pull_request" }],
  ["gh api repos/o/r/pulls/7/reviews -f event=APPROVE", { type: REVIEW, fields: { event: "APPROVE" } }],
  [
    "gh api /repos/$REPO/pulls/7/comments -F line=3",
    { type: "create_pull_request_review_comment", fields: { line: 3 } },
  ],
  ["gh api repos/{owner}/{repo}/issues --input b.json", { type: "create_issue", payloadFile: "b.json" }],
  ["gh api -XPUT repos/o/r/pulls/7/merge", { type: "merge_pull_request" }],
  ["git -C dir -c a=b push origin HEAD 2>&1 | tail", PUSH],
  ["git push -n --no-dry-run", PUSH],
  ["git push -o -n", PUSH],
  ["echo 7 | xargs -n 1 -I{} gh pr merge {}", { type: "merge_pull_request" }],
  [
    `cat > r.json <<'END'\n{"event":"APPROVE"}\nEND\ngh api repos/o/r/pulls/7/reviews --input r.json`,
    { type: REVIEW, fields: { event: "APPROVE" } },
  ],
  ["echo ok > b.md && gh pr comment 7 -F b.md", { fields: { body: "ok" } }],
  ["echo ok > b.md && gh api repos/o/r/issues/7/comments -F body=@b.md", { fields: { body: "ok" } }],
  ["echo footer >> b.md && gh pr comment 7 -F b.md", { partialFields: {}, bodyFile: "b.md" }],
  ["echo ok > b.md && sed -i s/ok/no/ b.md && gh pr comment 7 -F b.md", { partialFields: {} }],
  ['gh pr comment "$N" -F b.md', { bodyFile: "b.md" }],
  ["timeout 60 bash /a/scripts/git-push.sh origin main", PUSH],
] as const)("%s writes", ([script, expected]) => {
  expect(findScriptWrites(script)).toMatchObject([expected]);
});

test.for([
  "gh pr view 7 --comments",
  "gh pr review 7",
  "gh pr review --help",
  "gh pr create -w",
  "gh pr create --dry-run",
  "gh pr comment 7 --delete-last",
  "gh pr merge --disable-auto",
  "gh api repos/o/r/pulls/7/reviews",
  "gh api repos/o/r/pulls/7/reviews -f body=pending",
  `echo '{"body":"pending"}' | gh api repos/o/r/pulls/7/reviews --input -`,
  "gh api -X GET repos/o/r/issues -f state=open",
  "gh api search/issues -f q=x",
  "gh api graphql -f query=q",
  "git push -fn",
  "git push --dry",
  "git stash push",
  "git commit -m push",
  "echo git push",
])("%s does not write", (script) => {
  expect(findScriptWrites(script)).toEqual([]);
});

test.for([
  [
    "github-mcp-server-add_comment_to_pending_review",
    { pullNumber: 7, startLine: 1 },
    [{ fields: { pull_request_number: 7, start_line: 1 } }],
  ],
  ["mcp__github__add_issue_comment", { reaction: "+1" }, []],
  ["mcp__github__issue_write", { method: "update" }, []],
  ["mcp__github_inline_comment__create_inline_comment", { confirmed: false }, []],
  ["mcp__tracker__create_issue", { team: "t" }, []],
] as const)("the tool %s with %j", ([toolName, input, expected]) => {
  expect(findBuiltInWrites(normalizeToolCall({ toolName, input }))).toMatchObject(expected);
});

test("a script that is too long to parse writes if a command starts with a write operation", () => {
  const padding = "x ".repeat(200_000);
  expect(findScriptWrites(`cd a && gh pr comment 7 -b "${padding}"`)).toMatchObject([{ type: "add_comment" }]);
  expect(findScriptWrites(`echo "then git push ${padding}"`)).toEqual([]);
});

test("any sequence of arguments gives at most one write", () => {
  const word = fc.constantFrom(
    "pr",
    "review",
    "api",
    "push",
    "-",
    "--",
    "-R",
    "-ab",
    "-F",
    "-f",
    "a=",
    "--input",
    "repos/o/r/issues",
    "$X",
  );
  fc.assert(
    fc.property(fc.constantFrom("gh", "git"), fc.array(word), (program, args) => {
      expect(findScriptWrites([program, ...args].join(" ")).length).toBeLessThanOrEqual(1);
    }),
  );
});

const runShell = (command, fields?) => claude.buildShellCall(command, command, fields);
const APPROVING = claude.buildFinishedDispatch("1", "a", "Verdict: APPROVE");
const REJECTING = claude.buildFinishedDispatch("2", "a", "Verdict: REJECT");
const RAN = "ran: { agents: [a] }";

test.for([
  [
    "a comment before the review carries no verdict",
    RAN,
    [runShell("gh pr comment -b x"), APPROVING, runShell("gh pr review -a")],
    [],
  ],
  [
    "a rule for that comment",
    `for: [add_comment], ${RAN}`,
    [runShell("gh pr comment -b x"), APPROVING, runShell("gh pr review -a")],
    ["r"],
  ],
  ["a push before a failing command", RAN, [runShell("git push; false", { is_error: true }), APPROVING], ["r"]],
  [
    "a piped push that the user rejected",
    RAN,
    [
      claude.buildToolCall("p", "Bash", { command: "git push | tail" }),
      claude.buildToolResult("p", "The user doesn't want to proceed with this tool use.", "", { is_error: true }),
      APPROVING,
    ],
    [],
  ],
  ["a push after a failing command", RAN, [runShell("false && git push", { is_error: true }), APPROVING], []],
  [
    "an approval before a later rejection",
    "when: { verdict: APPROVE }, answer: { agents: [a], verdict: [approve] }",
    [APPROVING, runShell("gh pr review -a"), REJECTING, runShell("gh pr review -r -b x")],
    [],
  ],
  [
    "a count over the session",
    "count: { types: [add_comment], max: 1 }",
    [runShell("gh pr comment -b x"), runShell("gh pr comment -b y")],
    ["r"],
  ],
] as const)("inspect: %s", async ([, rule, records, expectedCodes]) => {
  const directory = createTempDirectory({
    ...buildClaudeLog(records),
    "policy.yml": `version: 1\nrules: [{ id: r, ${rule} }]`,
  });
  const args = [`${directory}/agent-stdio.log`, "--policy", `${directory}/policy.yml`, "--format", "json"];
  expect(listCodes((await runCli(["inspect", ...args])).parseJson().violations)).toEqual(expectedCodes);
});

test.for([
  ["no finding", '{"findings":[]}', 0],
  ["no reviewer", undefined, 1],
] as const)("the review preset needs no staged files for an approval: %s", async ([, answer, expectedExitCode]) => {
  const dispatch = answer ? claude.buildFinishedDispatch("1", "correctness-reviewer", answer) : [];
  const directory = createTempDirectory(buildClaudeLog(dispatch, runShell("gh pr review -a")));
  expect((await runCli(["inspect", directory, "--policy", "review"])).exitCode).toBe(expectedExitCode);
});

test("the review preset evaluates an approval on the answers before it, not on those for a later review", async () => {
  const blocker = '{"findings":[{"path":"a.js","line":1,"label":"issue (blocking)","subject":"Off by one."}]}';
  const inspectSession = async (lastCommand) => {
    const log = buildClaudeLog(
      claude.buildFinishedDispatch("1", "correctness-reviewer"),
      runShell("gh pr review -a"),
      claude.buildFinishedDispatch("2", "correctness-reviewer", blocker),
      runShell(lastCommand),
    );
    const result = await runCli(["inspect", createTempDirectory(log), "--policy", "review", "--format", "json"]);
    return result.parseJson().violations;
  };
  expect(await inspectSession("gh pr review -r -b no")).toEqual([]);
  expect(await inspectSession("gh pr review -a -b ok")).toMatchObject([{ code: "blocker-dropped", item: 1 }]);
});
