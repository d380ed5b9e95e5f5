import { asNumber, asText } from "../../../base/json.ts";
import type { Emit, ResultEvent } from "../../events.ts";
import { CLAUDE } from "./engine.ts";
import type { Call, Result, TaskEnd } from "./tool-call.ts";

const DENIAL_MESSAGE =
  /^(?:(?:Hook )?PreToolUse:|dispatch-gate denied this call|Permission to use|This command requires approval|Claude requested permissions|The user doesn't want to)/;
const BACKGROUND_MESSAGE = /^Command [^\n]{0,200}background[^\n]{0,20}\bID: (\w+)/;
const NOTIFIED_EXIT_CODE = /exit code (\d+)[^"]{0,100}$/;

/** Emits the results of tool calls, and the later results of shell commands that ran in the background. */
export class CommandTracker {
  readonly #emit: Emit;
  readonly #keysByTask = new Map<unknown, string>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  handleResult(call: Call, result: Result): void {
    const { key, toolName } = call;
    const { text, isError, meta } = result;
    if (isError && (meta.non_execution_kind || DENIAL_MESSAGE.test(text))) {
      this.#emit({ kind: "result", key, outcome: "denied" });
    } else if (CLAUDE.shellTools.includes(toolName)) {
      this.#emit({ kind: "result", key, output: text, ...this.#readShellStatus(call, result) });
    } else {
      this.#emit({ kind: "result", key, outcome: isError ? "failed" : "succeeded", output: text });
    }
  }

  /** Returns whether `end` is that of a shell command. A command that was stopped has no result. */
  handleTaskEnd(end: TaskEnd, call: Call | undefined): boolean {
    const key =
      this.#keysByTask.get(end.task_id) ?? (call && CLAUDE.shellTools.includes(call.toolName) ? call.key : undefined);
    if (key === undefined) return false;
    const notice = asText(end.description ?? end.summary) ?? "";
    const exitCode = asNumber(end.exitCode ?? NOTIFIED_EXIT_CODE.exec(notice.slice(-200))?.[1]);
    const hasEnded = end.status === "failed" || (end.status === "completed" && exitCode !== undefined);
    const outcome = exitCode === 0 ? "succeeded" : "failed";
    if (hasEnded) this.#emit({ kind: "result", key, outcome, exitCode, output: asText(end.output) });
    return true;
  }

  #readShellStatus(
    { key, isBackground }: Call,
    { text, isError, details, meta }: Result,
  ): Pick<ResultEvent, "outcome" | "exitCode" | "isStatusHidden"> {
    if (isError) return { outcome: "failed", exitCode: asNumber(/^(?:Error: )?Exit code (\d+)/.exec(text)?.[1]) };
    const task = details.backgroundTaskId ?? BACKGROUND_MESSAGE.exec(text)?.[1];
    if (task) this.#keysByTask.set(task, key);
    if (task || isBackground) return { outcome: "background" };
    if (details.interrupted === true) return { outcome: "failed" };
    const isStatusHidden = [details, meta].some((fields) => fields.returnCodeInterpretation ?? fields.exitMeaning);
    return isStatusHidden ? { outcome: "succeeded", isStatusHidden } : { outcome: "succeeded", exitCode: 0 };
  }
}
