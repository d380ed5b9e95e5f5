import { expect, test } from "vitest";
import { classifyCall } from "../../../src/gate/guard/guard.ts";
import { parseHookCall } from "../../../src/gate/guard/hook-call.ts";

const ENV = { HOME: "/home/runner" };
const POST = "safeoutputs add_comment --body b";
const CLAUDE_POST = { hook_event_name: "PreToolUse", tool_name: "mcp__safeoutputs__add_comment", tool_input: {} };
const COPILOT_POST = { sessionId: "s", toolName: "safeoutputs-add_comment", toolArgs: '{"body":"b"}' };
const buildShellPayload = (command) => ({ ...CLAUDE_POST, tool_name: "Bash", tool_input: { command } });

test.for([
  ["an MCP post", CLAUDE_POST, "post"],
  ["a Copilot CLI post", COPILOT_POST, "post"],
  ["a Codex shell post", { ...CLAUDE_POST, tool_name: "exec_command", tool_input: { cmd: POST } }, "post"],
  ["two posts after commands that assemble a payload", buildShellPayload(`A=1; cd /tmp && ${POST}; ${POST}`), "post"],
  ["a post before another program", buildShellPayload(`${POST} && npm test`), "post"],
  ["a post after another program", buildShellPayload(`npm test && ${POST}`), undefined],
  ["a command that only mentions the program", buildShellPayload("grep safeoutputs README.md"), undefined],
  ["a post that has already run", { ...CLAUDE_POST, hook_event_name: "PostToolUse" }, undefined],
  ["a stop", { hook_event_name: "Stop" }, "stop"],
  ["a Copilot CLI stop", { stopReason: "end_turn" }, "stop"],
  ["a stop during a background command", { hook_event_name: "Stop", background_tasks: [{ type: "shell" }] }, "stop"],
  ["a stop during a dispatch", { hook_event_name: "Stop", background_tasks: [{ type: "subagent" }] }, undefined],
  ["a sub-agent's stop", { hook_event_name: "Stop", agent_id: "a" }, undefined],
  ["an empty payload", {}, undefined],
])("classifies %s", ([, payload, expectedKind]) => {
  const call = parseHookCall(payload, ENV);
  expect(call && classifyCall(call, undefined)).toBe(expectedKind);
});

test("derives Copilot CLI's log path from a sanitized session id", () => {
  const payload = { ...COPILOT_POST, sessionId: "../s-1" };
  expect(parseHookCall(payload, ENV).logPath).toBe("/home/runner/.copilot/session-state/s-1/events.jsonl");
  expect(parseHookCall(payload, { COPILOT_HOME: "/c" }).logPath).toBe("/c/session-state/s-1/events.jsonl");
  const subAgentPayload = { ...COPILOT_POST, sessionId: "a", agentId: "a", parentAgentId: "p" };
  expect(parseHookCall(subAgentPayload, ENV).logPath).toBe("/home/runner/.copilot/session-state/p/events.jsonl");
});

test("responds in the protocol of the payload", () => {
  const payloads = [CLAUDE_POST, COPILOT_POST, { hook_event_name: "Stop" }];
  expect(payloads.map((payload) => parseHookCall(payload, ENV).engine.hookProtocol.createDenial(payload, "r"))).toEqual(
    [
      {
        hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "r" },
      },
      { permissionDecision: "deny", permissionDecisionReason: "r" },
      { decision: "block", reason: "r" },
    ],
  );
});
