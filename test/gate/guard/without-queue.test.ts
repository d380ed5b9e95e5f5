// These tests run the binary, because a call in this process would bypass the start-up filter.
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { WRITE_COMMANDS, WRITE_TOOLS } from "../../../src/transcript/write-operations/catalog.ts";
import { claude, toJsonLines, writeFiles } from "../../support/build.ts";
import { createTempDirectory, runBinary, runCli } from "../../support/cli.ts";
import { RAN_POLICY, readDenialReason } from "./support.ts";

const DISPATCH = claude.buildFinishedDispatch("1", "a");
const TEST_POLICY = "version: 1\nrules: [{ id: r, command: { runs: npm test } }]";
const WRITING_INPUT = { owner: "o", repo: "r", method: "create", event: "APPROVE", body: "b" };

function createSession(policy = RAN_POLICY, files = {}) {
  const directory = createTempDirectory({ "policy.yml": policy, ...files });
  const [logPath, policyPath] = [join(directory, "log.jsonl"), join(directory, "policy.yml")];
  let callCount = 0;
  const runHook = (payload, records) => {
    writeFiles(directory, { "log.jsonl": toJsonLines([claude.start, ...records].flat(3)) });
    const input = { session_id: "s", cwd: directory, transcript_path: logPath, ...payload };
    return readDenialReason(runBinary(["guard", "--policy", policyPath], { input, env: { TMPDIR: directory } }));
  };
  const callTool = (name, input, records = []) => {
    const id = `call-${++callCount}`;
    const payload = { hook_event_name: "PreToolUse", tool_use_id: id, tool_name: name, tool_input: input };
    return runHook(payload, [records, claude.buildToolCall(id, name, input)]);
  };
  return {
    policyPath,
    callTool,
    runShell: (command, records = []) => callTool("Bash", { command }, records),
    stop: (fields = {}, records = []) => runHook({ hook_event_name: "Stop", ...fields }, records),
  };
}

describe("every entry of the list passes the matcher and the start-up filter", () => {
  test("commands", () => {
    const { runShell } = createSession();
    for (const { words, type } of WRITE_COMMANDS) {
      const args = type ? "--approve" : "repos/o/r/issues -f title=t";
      expect(runShell(`cd . &&\n${words.join(" ")} ${args}`), words.join(" ")).toContain("Dispatch a");
    }
  });

  test("tools", async () => {
    const { callTool, policyPath } = createSession();
    const settings = (await runCli(["init", "--engine", "claude", "--local", "--policy", policyPath])).parseJson();
    const matcher = new RegExp(`^(?:${settings.hooks.PreToolUse[0].matcher})$`);
    for (const { name, isRevisable } of WRITE_TOOLS) {
      expect(`mcp__hub__${name}`).toMatch(matcher);
      expect(callTool(`mcp__hub__${name}`, WRITING_INPUT) === "", name).toBe(isRevisable === true);
    }
    expect("mcp__hub__get_issue").not.toMatch(matcher);
  });
});

test("a write is denied without a limit, until the step is done", () => {
  const { runShell } = createSession();
  for (let count = 0; count < 4; count += 1) expect(runShell("npm run lint && git push")).toContain("Dispatch a");
  expect(runShell("git push", DISPATCH)).toBe("");
});

test("a script may run the required command before its write, if the write depends on it", () => {
  const { runShell } = createSession(TEST_POLICY);
  expect(runShell("npm test && git push")).toBe("");
  expect(runShell("npm test; git push")).toContain("its status was hidden");
});

test("a rule about a field reads a body file, and does not guess an unknown body", () => {
  const policy = "version: 1\nrules: [{ id: r, field: { type: add_comment, name: body, matches: '^Summary' } }]";
  const { runShell } = createSession(policy, { "valid.md": "Summary", "invalid.md": "Other" });
  expect(runShell("gh pr comment 7 -F invalid.md")).toContain("The body of add_comment");
  expect(runShell("gh pr comment 7 -F valid.md")).toBe("");
  expect(runShell('gh pr comment 7 -b "$BODY"')).toBe("");
  expect(runShell(`gh pr comment 7 -b "$(cat <<'END'\nOther\nEND\n)"`)).toContain("The body of add_comment");
});

test.for([
  ["types: { deny: [push_to_pull_request_branch] }", "git push", true],
  ["count: { types: [add_comment], max: 0 }", 'gh pr comment 7 -b "$BODY"', true],
  ["field: { type: submit_pull_request_review, name: event, one-of: [COMMENT] }", 'gh pr review -a -b "$BODY"', true],
  ["field: { type: create_pull_request, name: /title, matches: ^fix }", 'gh pr create -t other -b "$BODY"', true],
  ["field: { type: create_pull_request, name: title, matches: ^fix }", "gh pr create --fill", false],
] as const)("an unknown field matters only to a finding about it: %s, %s", ([rule, command, isDenied]) => {
  const { runShell } = createSession(`version: 1\nrules: [{ id: r, ${rule} }]`);
  expect(runShell(command).includes("dispatch-gate denied")).toBe(isDenied);
  expect(runShell(command)).not.toContain("is invalid");
});

test("an approval over a blocking finding is denied, whatever its body", () => {
  const answer = '{"findings":[{"path":"a.js","line":1,"label":"issue (blocking)","subject":"Off by one."}]}';
  const dispatch = claude.buildFinishedDispatch("1", "correctness-reviewer", answer);
  const { runShell } = createSession("version: 1\nextends: review");
  expect(runShell('gh pr review --approve --body "$BODY"', dispatch)).toContain("reported a blocking finding");
  const cleanDispatch = claude.buildFinishedDispatch("0", "correctness-reviewer");
  const earlierApproval = [cleanDispatch, claude.buildShellCall("p", "gh pr review --approve")];
  expect(runShell("gh pr review --approve", [earlierApproval, dispatch])).toContain("reported a blocking finding");
  expect(runShell('gh pr review --request-changes --body "$BODY"', dispatch)).toBe("");
});

test("a forbidden write is denied also after an earlier one, which denies no other type", () => {
  const { runShell } = createSession("version: 1\nrules: [{ id: r, types: { allow: [add_comment] } }]");
  const earlierPush = claude.buildShellCall("p", "git push");
  expect(runShell("git push", earlierPush)).toContain("the policy allows only add_comment");
  expect(runShell("gh pr comment 7 -b ok", earlierPush)).toBe("");
});

test("a denial asks for the call again only if a step can make it pass", () => {
  expect(createSession().runShell("git push")).toMatch(/no part of it ran\.\n.*\nThen repeat the call\.$/);
  const forbiddingPolicy = "version: 1\nrules: [{ id: r, types: { allow: [add_comment] } }]";
  expect(createSession(forbiddingPolicy).runShell("git push")).toContain("Leave that out");
  expect(createSession("version: 2").runShell("git push")).toContain("Do not repeat the call");
});

test("a built-in command in a policy's list keeps its type and its dry run", () => {
  const rules = "rules: [{ id: r, when: { verdict: APPROVE }, ran: { agents: [a] } }]";
  const { runShell } = createSession(`version: 1\n${rules}\nwrite-operations: [{ runs: gh pr review }]`);
  expect(runShell("gh pr -R o/r review --approve")).toContain("Dispatch a");
  const pushSession = createSession(`${RAN_POLICY}\nwrite-operations: [{ runs: git push }]`);
  expect(pushSession.runShell("git push")).toContain("Dispatch a");
  expect(pushSession.runShell("git push --dry-run")).toBe("");
});

test("a policy's list replaces the built-in one, also from a file that it extends", () => {
  const base = `${RAN_POLICY}\nwrite-operations: [{ runs: make deploy }, { tool: "slack.post_*" }]`;
  const { runShell, callTool } = createSession("version: 1\nextends: ./base.yml", { "base.yml": base });
  expect(runShell("make deploy")).toContain("Dispatch a");
  expect(callTool("mcp__slack__post_message", {})).toContain("Dispatch a");
  expect(runShell("git push")).toBe("");
  expect(createSession(`${RAN_POLICY}\nwrite-operations: []`).runShell("git push")).toBe("");
});

test("a policy that does not load denies a write with the reason, and nothing else", () => {
  const { runShell, stop } = createSession("version: 1\nrules: [{ id: r, rna: {} }]");
  expect(runShell("git push")).toContain("rna");
  expect([runShell("git push --dry-run"), runShell("git status"), stop()]).toEqual(["", "", ""]);
});

test.for([
  "",
  "{",
  "[]",
  "null",
  '{"tool_name":1}',
  '{"tool_name":"Bash","tool_input":null}',
  '{"toolName":"bash","toolArgs":"{"}',
])("the malformed payload %j is allowed", (input) => {
  expect(runBinary(["guard", "--policy", "missing.yml"], { input })).toMatchObject({ exitCode: 0, stdout: "" });
});

test("a payload whose log is a directory has no log", () => {
  const { stop, policyPath } = createSession();
  expect(stop()).toContain("Dispatch a");
  expect(stop({ transcript_path: dirname(policyPath) })).toBe("");
});

test("the start-up filter reads an input that is JSON text with leading whitespace", () => {
  const input = { toolName: "bash", toolArgs: ' {"command":"git push"}' };
  expect(readDenialReason(runBinary(["guard", "--policy", "missing.yml"], { input }))).toContain("missing.yml");
});

test.for([
  ["by the prompt's id", ["1", "1", "1", "2"].map((id) => ({ prompt_id: id }))],
  ["by the first stop", [false, true, true, false].map((isActive) => ({ stop_hook_active: isActive }))],
] as const)("denied stops are counted for each of the user's turns, %s", ([, payloads]) => {
  const { stop } = createSession();
  expect(payloads.map((fields) => stop(fields).includes("Dispatch a"))).toEqual([true, true, false, true]);
});

test("a stop is denied until the progress comment follows the answer, and never for a push", () => {
  const buildUpdate = (id) => [
    claude.buildToolCall(id, "mcp__github_comment__update_claude_comment", { body: "b" }),
    claude.buildToolResult(id, "Updated."),
  ];
  const { stop } = createSession();
  expect(stop({}, [buildUpdate("u"), DISPATCH])).toContain("a answered only after you wrote the post");
  expect(stop({}, [buildUpdate("u"), DISPATCH, buildUpdate("v")])).toBe("");
  expect(stop({}, claude.buildShellCall("p", "git push"))).toBe("");
});
