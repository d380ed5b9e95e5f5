import { join } from "node:path";
import { expect } from "vitest";
import { buildQueue, claude, prefixPaths, toJsonLines, writeFiles } from "../../support/build.ts";
import { createTempDirectory, runCli } from "../../support/cli.ts";

export const RAN_POLICY = "version: 1\nrules: [{ id: r, ran: { agents: [a] } }]";

/** Returns "" if the hook allowed the call. */
export function readDenialReason({ exitCode, stdout, parseJson }) {
  expect(exitCode).toBe(0);
  const { reason, hookSpecificOutput, permissionDecisionReason } = stdout ? parseJson() : { reason: "" };
  return reason ?? permissionDecisionReason ?? hookSpecificOutput.permissionDecisionReason;
}

export const setMessageId = (id, record) => ({ ...record, message: { ...record.message, id } });
export const buildDeniedResult = (id) =>
  claude.buildToolResult(id, "PreToolUse:Bash hook error: denied", undefined, { is_error: true });

export async function armRun({ files = {}, policy = "version: 1\nextends: review", env = {} } = {}) {
  const directory = createTempDirectory({ ...prefixPaths("run", files), "policy.yml": policy });
  const [root, armedDirectory] = [join(directory, "run"), join(directory, "armed")];
  const args = ["--into", armedDirectory, "--root", root, "--policy", join(directory, "policy.yml")];
  expect((await runCli(["arm", ...args], { env })).exitCode).toBe(0);
  let callCount = 0;

  const writeLog = (...records) =>
    writeFiles(root, { "agent-stdio.log": toJsonLines([claude.start, ...records].flat(4)) });
  const runHook = async (input, hookEnv = {}) =>
    readDenialReason(
      await runCli(["guard", "--armed", armedDirectory], { input, env: { HOME: directory, ...hookEnv } }),
    );

  /** Logs `records`, and calls the hook for `item` in a turn of its own, or for a stop if there is none. */
  const getDenialReason = (records, item?, payloadFields = {}) => {
    const { type, command, ...fields } = item ?? {};
    const [toolName, toolInput] = command ? ["Bash", { command }] : [`mcp__safeoutputs__${type}`, fields];
    const id = `pending-${++callCount}`;
    writeLog(records, item ? claude.buildToolCall(id, toolName, toolInput) : []);
    const payload = item
      ? { hook_event_name: "PreToolUse", tool_use_id: id, tool_name: toolName, tool_input: toolInput }
      : { hook_event_name: "Stop" };
    return runHook({ ...payload, ...payloadFields });
  };

  /** Ends the run with `records` in its log and `items` in its queue, and returns the report. */
  const checkRun = async (records, ...items) => {
    writeLog(records, claude.end);
    writeFiles(root, buildQueue(...items));
    return (await runCli(["--armed", armedDirectory, "--format", "json"])).parseJson();
  };
  return { directory, root, armedDirectory, writeLog, runHook, getDenialReason, checkRun };
}
