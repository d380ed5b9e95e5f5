// Builds the log of a policy test.
import { asText } from "../base/json.ts";
import type { Queue } from "../run/queue.ts";
import { summarizeResult } from "../transcript/call-results.ts";
import type { CallEvent, LogEvent } from "../transcript/events.ts";
import { FAILURE_CAUSES } from "../transcript/model.ts";
import type { RawToolCall } from "../transcript/tool-action.ts";
import { normalizeToolCall } from "../transcript/tool-action.ts";
import type { PolicyTest, TestCall, TestDispatch } from "./document.ts";

const WORKING_DIRECTORY = "/workspace";

/** A call of a test, with its dispatch as a mapping and with the key of its caller. */
interface KeyedCall extends TestCall {
  readonly dispatch: TestDispatch | undefined;
  readonly key: string;
  readonly callerKey: string | undefined;
}

/** The log has the test's dispatches, its calls, its commands, and then a post for each item of `queue`. */
export function createTestEvents(test: PolicyTest, queue: Queue): LogEvent[] {
  return [
    { kind: "start", workingDirectory: WORKING_DIRECTORY },
    ...listCalls(test).flatMap((call) =>
      call.dispatch ? createDispatchEvents(call.dispatch, call) : createCallEvents(toRawToolCall(call), call),
    ),
    ...queue.items.flatMap(({ type, fields, index }) =>
      createCallEvents({ toolName: `safeoutputs-${type}`, input: fields }, { key: `post ${index}` }),
    ),
  ];
}

export function listUnknownCallers(test: PolicyTest): string[] {
  return listCalls(test).flatMap(({ caller, callerKey }) => (caller && !callerKey ? caller : []));
}

export function toText(value: unknown): string {
  return asText(value) ?? JSON.stringify(value);
}

function listCalls({ dispatches = [], calls = [], commands = [] }: PolicyTest): KeyedCall[] {
  const allCalls: TestCall[] = [
    ...dispatches.map((dispatch) => ({ dispatch })),
    ...calls,
    ...commands.map((runs) => ({ runs })),
  ];
  const latestKeysByRole = new Map<string | undefined, string>();
  return allCalls.map((call, index) => {
    const dispatch = typeof call.dispatch === "string" ? { role: call.dispatch } : call.dispatch;
    const caller = call.caller ?? dispatch?.caller;
    const keyedCall = { ...call, dispatch, caller, key: `call ${index}`, callerKey: latestKeysByRole.get(caller) };
    if (dispatch) latestKeysByRole.set(dispatch.role, keyedCall.key);
    return keyedCall;
  });
}

function toRawToolCall({ tool = "", runs, reads, edits, skill }: TestCall): RawToolCall {
  if (runs) return { toolName: "Bash", scriptText: runs };
  if (reads) return { toolName: "Read", input: { file_path: reads } };
  if (edits) return { toolName: "Edit", editedPaths: [edits] };
  if (skill) return { toolName: "Skill", input: { skill } };
  return { toolName: tool.includes(".") ? `mcp__${tool.replace(".", "__")}` : tool };
}

function createCallEvents(
  rawCall: RawToolCall,
  { key, callerKey, status = "succeeded", output }: Partial<KeyedCall> & Pick<KeyedCall, "key">,
): LogEvent[] {
  const call: CallEvent = { kind: "call", key, caller: callerKey, action: normalizeToolCall(rawCall) };
  return [call, summarizeResult({ kind: "result", key, outcome: status, output }, call)];
}

function createDispatchEvents(dispatch: TestDispatch, { key, callerKey }: KeyedCall): LogEvent[] {
  const { role, status, answer, prompt, model, tools } = dispatch;
  const start: LogEvent = { kind: "dispatch", key, caller: callerKey, role, description: prompt, prompt, model };
  if (status === "unfinished") return [start];
  const cause = status === "failed" ? "error" : FAILURE_CAUSES.find((name) => name === status);
  const answerText = answer === undefined ? undefined : toText(answer);
  return [start, { kind: "end", key, cause, answer: answerText, callCount: tools }];
}
