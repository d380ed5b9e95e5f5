// Which commands of a session were test runs, and what the result of each one was.
import { normalizeCommand } from "../base/shell/launchers.ts";
import { matchesCommandPattern } from "./command-matching.ts";
import type { CallPosition, StashPeriod } from "./edits.ts";
import { comparePositions, getEditHistory } from "./edits.ts";
import type { TranscriptContent } from "./model.ts";
import { MAY_EDIT_FILES } from "./shell-edits.ts";
import type { ShellScript } from "./shell-script.ts";
import type { RunResult } from "./test-output/run-result.ts";
import { getRunResult } from "./test-output/run-result.ts";
import { isTestCommand } from "./test-output/runners.ts";
import { getWorkspace, MAY_CHANGE_DIRECTORY } from "./workspace.ts";

export interface TestRun extends CallPosition {
  /** The normalized command. */
  readonly words: readonly string[];
  readonly result: RunResult;
  readonly directory: string;
  /** `undefined` if `directory` is in no checkout of the project. */
  readonly checkout: string | undefined;
  /** It ran between a `git stash` and its `pop`, so it did not test the agent's change. */
  readonly isStashed: boolean;
}

/** A log may have this many commands, and `COMMAND_ALLOWANCE_PER_CALL` more for each of its calls. */
const BASE_COMMAND_LIMIT = 10_000;
const COMMAND_ALLOWANCE_PER_CALL = 4;
/** This many words take as long to parse as one more command, and count as one. */
const WORDS_PER_COMMAND = 32;
const MAX_STASH_DEPTH = 16;
const MAY_BE_TEST_COMMAND = /test|spec|jest|mocha|jasmine|\bava\b|\btape\b|phpunit|mvn|gradle|(?:npm|cargo) t\b/;

/**
 * Returns the runs of all agents, in order. `patterns` are normalized commands, one of which a run must match.
 * Without them, a run is a runner of the table or a `test` script.
 */
export function listTestRuns(content: TranscriptContent, patterns?: readonly (readonly string[])[]): TestRun[] {
  const workspace = getWorkspace(content);
  const findOpenStashes = createStashCursor(getEditHistory(content).stashPeriods);
  const runs: TestRun[] = [];
  for (const call of content.calls) {
    const { script, outcome } = call;
    if (!script || !mayHaveRun(script, patterns) || outcome === "denied") continue;
    script.commands.forEach((command, commandIndex) => {
      const words = normalizeCommand(command.words);
      const pattern = patterns?.find((expected) => matchesCommandPattern(words, expected));
      if (patterns ? !pattern : !isTestCommand(words)) return;
      const position = { call, commandIndex };
      const directory = workspace.getDirectory(call, command);
      const checkout = workspace.findCheckoutOfCommand(directory);
      const isStashed = findOpenStashes(position).some(({ start }) => start.checkout === checkout);
      const result = getRunResult(call, command, pattern);
      runs.push({ ...position, words, result, directory, checkout, isStashed });
    });
  }
  return runs;
}

/** Whether the scripts that can test, edit or change directory have too many commands. It stops parsing at the limit. */
export function exceedsCommandLimit({ calls }: TranscriptContent, patterns?: readonly (readonly string[])[]): boolean {
  let remainingCount = BASE_COMMAND_LIMIT + COMMAND_ALLOWANCE_PER_CALL * calls.length;
  return calls.some(({ script }) => {
    const isParsed =
      script &&
      (mayHaveRun(script, patterns) || script.mentions(MAY_EDIT_FILES) || script.mentions(MAY_CHANGE_DIRECTORY));
    for (const { words } of isParsed ? script.commands : [])
      remainingCount -= 1 + Math.floor(words.length / WORDS_PER_COMMAND);
    return remainingCount < 0;
  });
}

function mayHaveRun(script: ShellScript, patterns: readonly (readonly string[])[] | undefined): boolean {
  return patterns ? patterns.some(([program = ""]) => script.mentions(program)) : script.mentions(MAY_BE_TEST_COMMAND);
}

/** Returns a function that gives the periods around a position. It must be called with ascending positions. */
function createStashCursor(periods: readonly StashPeriod[]): (position: CallPosition) => readonly StashPeriod[] {
  const pending = periods.toSorted((a, b) => comparePositions(b.start, a.start));
  const open: StashPeriod[] = [];
  return (position) => {
    for (let next = pending.at(-1); next && comparePositions(next.start, position) < 0; next = pending.at(-1)) {
      if (comparePositions(position, next.end) < 0) open.push(next);
      pending.pop();
    }
    // Stashes nest, so the innermost one ends first.
    const lastOpenIndex = open.findLastIndex(({ end }) => comparePositions(position, end) < 0);
    open.length = lastOpenIndex + 1;
    return open.slice(-MAX_STASH_DEPTH).filter(({ end }) => comparePositions(position, end) < 0);
  };
}
