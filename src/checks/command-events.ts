// Reduces a log to the edits and runs that decide a `command` rule. No command, path or output is saved.
import { defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import type { LogExtract } from "../run/extract.ts";
import { parseCommandPattern } from "../transcript/command-matching.ts";
import type { CallPosition, FileEdit } from "../transcript/edits.ts";
import { comparePositions, listFileEdits } from "../transcript/edits.ts";
import type { ToolCall, TranscriptContent } from "../transcript/model.ts";
import type { RunResult } from "../transcript/test-output/run-result.ts";
import type { TestSelection } from "../transcript/test-output/selection.ts";
import { isAtLeastAsWide, parseSelection } from "../transcript/test-output/selection.ts";
import type { TestRun } from "../transcript/test-runs.ts";
import { exceedsCommandLimit, listTestRuns } from "../transcript/test-runs.ts";
import { getWorkspace } from "../transcript/workspace.ts";
import type { EditFilter } from "./edits.ts";
import { createEditPredicate, formatEditFilter } from "./edits.ts";

/**
 * A `narrower` run passed, but did not cover an earlier failure. A `stashed` one ran without the agent's change, and
 * one `elsewhere` outside the checkout of the last edit. `unparsed` is the only event of a log that has too many commands.
 */
export type CommandEventKind = "edit" | RunResult | "narrower" | "stashed" | "elsewhere" | "unparsed";

/** One run of the command, or one edit. */
export interface CommandEvent extends Pick<ToolCall, "order" | "location"> {
  readonly kind: CommandEventKind;
  readonly commandIndex?: number | undefined;
  /** The order of the run's result. */
  readonly endOrder?: number | undefined;
  /** For a `narrower` run, the location of a failure that stands. */
  readonly failureLocation?: string | undefined;
}

const COMMAND_EVENT_CODEC = defineObjectCodec<CommandEvent>({
  order: ["order", NUMBER],
  location: ["where", STRING],
  kind: [
    "kind",
    defineEnumCodec([
      "edit",
      "passed",
      "failed",
      "hidden",
      "empty",
      "unfinished",
      "narrower",
      "stashed",
      "elsewhere",
      "unparsed",
    ]),
  ],
  commandIndex: ["commandIndex", NUMBER.optional],
  endOrder: ["endOrder", NUMBER.optional],
  failureLocation: ["failureLocation", STRING.optional],
});

/** Each pass is compared with every failure that stands, so only the latest ones are kept. */
const MAX_FAILURE_COUNT = 100;

/** Without `runs`, the runs are those of any known test runner or `test` script. */
export function createCommandEventsExtract(
  runs: readonly string[] | undefined,
  filter: EditFilter,
): LogExtract<readonly CommandEvent[]> {
  return {
    id: `${runs ? `steps of ${runs.join(" || ")}` : "test runs"}${formatEditFilter(filter)}`,
    codec: COMMAND_EVENT_CODEC.list,
    extract(content) {
      const patterns = runs?.map((text) => parseCommandPattern(text) ?? [text]);
      const [call] = content.calls;
      if (call && exceedsCommandLimit(content, patterns)) return [createEvent({ call, commandIndex: 0 }, "unparsed")];
      const edits = listFileEdits(content).filter(createEditPredicate(filter));
      return reduceToEvents([...edits, ...listTestRuns(content, patterns)].sort(comparePositions), content);
    },
  };
}

function reduceToEvents(entries: readonly (FileEdit | TestRun)[], content: TranscriptContent): CommandEvent[] {
  const { root } = getWorkspace(content).paths;
  const events: CommandEvent[] = [];
  let editedCheckout: string | undefined;
  let failures: { readonly selection: TestSelection; readonly location: string }[] = [];

  const addEdit = (edit: FileEdit): void => {
    // Updating another worktree, to compare with it, does not move the agent's work there.
    const isUnrelated =
      edit.path === undefined && edit.checkout !== root && edit.checkout !== (editedCheckout ?? edit.checkout);
    if (isUnrelated) return;
    [editedCheckout, failures] = [edit.checkout, []];
    const previous = events.at(-1);
    const isRepeated = previous?.kind === "edit" && previous.order === edit.call.order;
    if (!isRepeated) events.push(createEvent(edit, "edit"));
  };

  const classifyRun = (run: TestRun): CommandEventKind => {
    if (editedCheckout !== undefined && run.checkout !== editedCheckout) return "elsewhere";
    if (run.isStashed) return "stashed";
    const selection = parseSelection(run.words, run.directory);
    if (run.result === "failed")
      failures = [...failures, { selection, location: run.call.location }].slice(-MAX_FAILURE_COUNT);
    if (run.result !== "passed") return run.result;
    failures = failures.filter((failure) => !isAtLeastAsWide(selection, failure.selection));
    return failures.length > 0 ? "narrower" : "passed";
  };

  for (const entry of entries) {
    if ("result" in entry) {
      const kind = classifyRun(entry);
      const failureLocation = kind === "narrower" ? failures.at(-1)?.location : undefined;
      events.push({ ...createEvent(entry, kind), endOrder: entry.call.result?.order, failureLocation });
    } else addEdit(entry);
  }
  return events;
}

function createEvent({ call: { order, location }, commandIndex }: CallPosition, kind: CommandEventKind): CommandEvent {
  return { order, location, kind, commandIndex: commandIndex || undefined };
}
