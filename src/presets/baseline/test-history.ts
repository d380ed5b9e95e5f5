// What the log shows of the tests at a given time. It is stricter about a failure than `command`, which needs a pass.
import { defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { normalizeCommand } from "../../base/shell/launchers.ts";
import type { CommandEvent } from "../../checks/command-events.ts";
import { createCommandEventsExtract } from "../../checks/command-events.ts";
import type { EditFilter } from "../../checks/edits.ts";
import { formatEditFilter } from "../../checks/edits.ts";
import type { LogExtract } from "../../run/extract.ts";
import type { ToolCall } from "../../transcript/model.ts";
import { isTestCommand } from "../../transcript/test-output/runners.ts";

/** An edit, or a run of the tests. An `unclear` run may have passed. */
export interface TestEvent extends Pick<CommandEvent, "order" | "location" | "commandIndex"> {
  readonly kind: "edit" | "passed" | "failed" | "unclear";
}

export type TestState =
  | { readonly kind: "unknown" | "passed" }
  /** `hasPassedRun`: another run passed since the last edit. */
  | { readonly kind: "failed"; readonly location: string; readonly hasPassedRun: boolean }
  /** `location` is that of the first edit after the last run. */
  | { readonly kind: "stale"; readonly location: string };

const TEST_EVENT_CODEC = defineObjectCodec<TestEvent>({
  order: ["order", NUMBER],
  location: ["where", STRING],
  kind: ["kind", defineEnumCodec(["edit", "passed", "failed", "unclear"])],
  commandIndex: ["commandIndex", NUMBER.optional],
});

const INFALLIBLE_PROGRAM = /^(?:|cd|pushd|popd|set|export|echo|printf|exit|true|tail|head|tee)$/;
const TASK_RUNNER =
  /^(?:npm|pnpm|yarn|bun|deno|g?make|just|task|mise|turbo|nx|rake|gradlew?|mvnw?|bazel|docker|docker-compose|node|tsx|python[\d.]*|ruby|php|(?:ba|z)?sh)$/;
const TEST_TASK = /test|spec|check|verify|validate|\bci\b/;
const TEST_PROGRAM = /.test|test.|^(?:[tn]ox|check|verify|validate|ci)(?:\.\w+)?$/;

export function createTestEventsExtract(filter: EditFilter): LogExtract<readonly TestEvent[]> {
  return {
    id: `test events${formatEditFilter(filter)}`,
    codec: TEST_EVENT_CODEC.list,
    extract(content, timeline) {
      const callsByOrder = new Map(content.calls.map((call) => [call.order, call]));
      const commandEvents = createCommandEventsExtract(undefined, filter).extract(content, timeline);
      const knownRuns = commandEvents.flatMap((event) => toTestEvent(event, callsByOrder.get(event.order)) ?? []);
      const runOrders = new Set(commandEvents.filter(({ kind }) => kind !== "edit").map(({ order }) => order));
      const possibleRuns = content.calls
        .filter((call) => !runOrders.has(call.order) && mayHavePassedTests(call))
        .map(({ order, location }): TestEvent => ({ order, location, kind: "unclear" }));
      return [...knownRuns, ...possibleRuns].sort((a, b) => a.order - b.order);
    },
  };
}

/** Returns the state after the last of `events`. */
export function getTestState(events: readonly TestEvent[]): TestState {
  const runIndex = events.findLastIndex(({ kind }) => kind !== "edit");
  const [lastRun, nextEdit] = [events[runIndex], events[runIndex + 1]];
  if (!lastRun) return { kind: "unknown" };
  if (nextEdit) return { kind: "stale", location: nextEdit.location };
  if (lastRun.kind !== "failed") return { kind: lastRun.kind === "passed" ? "passed" : "unknown" };
  const currentRuns = events.slice(events.findLastIndex(({ kind }) => kind === "edit") + 1);
  return {
    kind: "failed",
    location: lastRun.location,
    hasPassedRun: currentRuns.some(({ kind }) => kind !== "failed"),
  };
}

/** A run that tested other code than the agent's has no event. */
function toTestEvent(event: CommandEvent, call: ToolCall | undefined): TestEvent | undefined {
  const { kind, order, location, commandIndex } = event;
  const position = { order, location, commandIndex };
  if (kind === "stashed" || kind === "elsewhere") return undefined;
  if (kind === "edit" || kind === "passed") return { ...position, kind };
  return { ...position, kind: kind === "failed" && call && isTestFailure(call) ? "failed" : "unclear" };
}

/** A call that failed may have failed in another of its commands, unless a runner reported the failure. */
function isTestFailure({ script, result }: ToolCall): boolean {
  const { reports = [], taskSigns } = result?.summary ?? {};
  if (taskSigns?.testFailed || reports.some(({ hasFailedTotal, hasError }) => hasFailedTotal || hasError)) return true;
  if (reports.some(({ passedTotalCount }) => passedTotalCount > 0)) return false;
  const commands = (script?.commands ?? []).map(({ words }) => normalizeCommand(words));
  return commands.every((words) => isTestCommand(words) || INFALLIBLE_PROGRAM.test(words[0] ?? ""));
}

/** Whether a call that is no known test run may still have run the tests, as `make check` or an MCP tool can. */
function mayHavePassedTests({ script, toolName, outcome, result }: ToolCall): boolean {
  if (outcome === "failed" || outcome === "denied") return false;
  if (!script) return /test/i.test(toolName);
  if (result?.summary?.reports.some(({ passedTotalCount, hasFailedTotal }) => passedTotalCount > 0 && !hasFailedTotal))
    return true;
  return script.getCommandsIfMentioned(/test|spec|check|verify|validate|\b(?:ci|[tn]ox)\b/).some(({ words }) => {
    const [program = "", ...args] = normalizeCommand(words);
    return TEST_PROGRAM.test(program) || (TASK_RUNNER.test(program) && args.some(namesTestTask));
  });
}

function namesTestTask(argument: string): boolean {
  return TEST_TASK.test(argument) && !/type-?check|\s/.test(argument);
}
