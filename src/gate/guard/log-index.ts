// Finds a hook's call in one log file. The transcript cannot: it keeps neither the engine's ids nor a call's input.
import { getOrCreate } from "../../base/collections.ts";
import { isObject } from "../../base/json.ts";
import { createRecordParser } from "../../base/json-lines.ts";
import { LIMITS } from "../../base/limits.ts";
import type { HookLogCall, HookLogEvent } from "../../transcript/engines/hook-protocol.ts";
import { forEachLine } from "../../transcript/lines.ts";
import type { LogFile } from "../../transcript/log-discovery.ts";
import type { HookCall } from "./hook-call.ts";
import { isShellTool } from "./hook-call.ts";

/** The hook's call, or the message after which the orchestrator stops. */
export interface LogMatch {
  readonly id: string;
  /** The model's message that has it. */
  readonly turnId: string;
  /** Both are in the form of `ToolCall.location`. A stop has neither. */
  readonly location?: string | undefined;
  readonly turnLocations: readonly string[];
}

interface IndexedCall {
  readonly id: string;
  readonly location: string;
  readonly isShellCall: boolean;
  /** It has the agent, the tool and the input of the hook's call. */
  readonly equalsHookCall: boolean;
  hasResult: boolean;
}

const LINE_START_BYTES = 32;

export async function indexLog(log: LogFile, call: HookCall): Promise<LogIndex> {
  const { recordPattern, resultLineStart, readRecord } = call.engine.hookProtocol;
  const index = new LogIndex(call);
  const parseRecord = createRecordParser();
  let lineNumber = 0;
  await forEachLine(log.open(), LIMITS.logLineLength, (line) => {
    lineNumber += 1;
    // Results are most of a log.
    if (call.callId && resultLineStart?.test(line?.toString("latin1", 0, LINE_START_BYTES) ?? "")) return;
    const text = line?.toString();
    const record = text && recordPattern.test(text) && parseRecord(text.trim());
    for (const event of record ? readRecord(record) : []) index.add(event, `${log.name}:${lineNumber}`);
  });
  return index;
}

export class LogIndex {
  /** The file has a record of the hook's engine. */
  hasRecords = false;
  readonly sessionIds = new Set<string>();
  startTime: number | undefined;
  readonly #hookCall: HookCall;
  readonly #calls = new Map<string, IndexedCall>();
  readonly #turnIds = new Map<string, string>();
  #finalMessage: { readonly id: string; readonly text: string } | undefined;
  #isClosed = false;

  constructor(hookCall: HookCall) {
    this.#hookCall = hookCall;
  }

  /** The session waits for a shell command, which may have started another session. */
  get isRunningCommand(): boolean {
    return !this.#isClosed && [...this.#calls.values()].some(({ isShellCall, hasResult }) => isShellCall && !hasResult);
  }

  add(event: HookLogEvent, location: string): void {
    this.hasRecords = true;
    this.#isClosed = event.kind === "close";
    if (event.kind === "session") {
      if (event.id) this.sessionIds.add(event.id);
      this.startTime ??= event.time;
    } else if (event.kind === "call") {
      this.#addCall(event, location);
    } else if (event.kind === "result") {
      const call = this.#calls.get(event.callId);
      if (call) call.hasResult = true;
    } else if (event.kind === "turn") {
      for (const callId of event.callIds) getOrCreate(this.#turnIds, callId, () => event.id);
    } else if (event.kind === "message") {
      this.#finalMessage = { id: event.id ?? location, text: event.text };
    } else {
      this.#finalMessage = undefined;
    }
  }

  /**
   * Returns `undefined` if the log does not have the hook's call yet. A log that is behind can end with an equal call
   * that the guard has already answered, so those in `answeredIds` do not match.
   */
  findMatch(answeredIds: ReadonlySet<string>): LogMatch | undefined {
    const { action, callId } = this.#hookCall;
    if (!action) return this.#findStop(answeredIds);
    const calls = [...this.#calls.values()];
    const isUnanswered = ({ id, hasResult }: IndexedCall): boolean => !hasResult && !answeredIds.has(id);
    const match = callId ? this.#calls.get(callId) : calls.find((call) => call.equalsHookCall && isUnanswered(call));
    if (!match) return undefined;
    const getTurnId = ({ id }: IndexedCall): string => this.#turnIds.get(id) ?? id;
    const turnId = getTurnId(match);
    const turnLocations = calls.filter((call) => getTurnId(call) === turnId).map(({ location }) => location);
    return { id: match.id, turnId, location: match.location, turnLocations };
  }

  /** Each block of a message can be a record of its own, so the last one may hold only the end of the text. */
  #findStop(answeredIds: ReadonlySet<string>): LogMatch | undefined {
    if (!this.#finalMessage || answeredIds.has(this.#finalMessage.id)) return undefined;
    const { id, text } = this.#finalMessage;
    const hasSameText = this.#hookCall.lastMessage?.trim().endsWith(text.trim()) ?? true;
    return hasSameText ? { id, turnId: id, turnLocations: [] } : undefined;
  }

  #addCall({ id, toolName, input, agentId }: HookLogCall, location: string): void {
    const hookCall = this.#hookCall;
    const isShellCall = isShellTool(toolName);
    const hookToolName = hookCall.action?.toolName ?? "";
    const isSameTool = isShellCall ? isShellTool(hookToolName) : toolName === hookToolName;
    const equalsHookCall = isSameTool && agentId === hookCall.agentId && isEqualJson(input, hookCall.input);
    this.#calls.set(id, { id, location, isShellCall, equalsHookCall, hasResult: false });
    if (agentId === undefined) this.#finalMessage = undefined;
  }
}

function isEqualJson(a: unknown, b: unknown): boolean {
  const sortKeys = (_key: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1))) : value;
  return JSON.stringify(a, sortKeys) === JSON.stringify(b, sortKeys);
}
