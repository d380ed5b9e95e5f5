import type { ShellCommand } from "../../base/shell/command.ts";
import type { ShellScript } from "../shell-script.ts";
import { readEchoedStatuses } from "./echoed-status.ts";
import type { TestRunner } from "./runners.ts";
import { TASK_PATTERNS, TEST_RUNNERS } from "./runners.ts";

/** Which of one runner's patterns matched. */
export interface RunnerReport {
  readonly runner: TestRunner;
  readonly passedTotalCount: number;
  readonly hasFailedTotal: boolean;
  readonly hasError: boolean;
  readonly hasEmptySign: boolean;
  readonly hasSucceeded: boolean;
}

export interface TestOutput {
  /** One for each runner of which some pattern matched. */
  readonly reports: readonly RunnerReport[];
  readonly taskSigns: Readonly<Record<keyof typeof TASK_PATTERNS, boolean>>;
}

/** What the output of a shell call shows of a test run. It holds no text of the output. */
export interface OutputSummary extends TestOutput {
  readonly lineCount: number;
  /** The start of the output was not read. */
  readonly isTruncated: boolean;
  /** For each command whose `$?` the script printed, whether that was 0. */
  readonly echoedStatuses: ReadonlyMap<ShellCommand, boolean> | undefined;
}

/** A word that can name a runner or a task, and is not part of a path such as `test/a.test.ts`, or a status, or a Git command with hooks. */
const MAY_RUN_TESTS =
  /(?:test|spec|jest|mocha|jasmine|\bava|\btape|phpunit|check|verify|\bci|mvnw?|gradlew?|\bmake|\bjust|\b[tn]ox|npm|yarn|turbo|cargo|gotestsum|\.sh|_test\.rb)s?(?![\w./])|\$\?|PIPESTATUS|\bgit (?:commit|push)\b/;

/** A command that only reads, whose arguments often name a test. */
const READING_COMMAND =
  /(?:^|[\n;&|]) {0,9}(?:rtk )?(?:sed|cat|rg|grep|git(?! (?:commit|push)\b)|gh|ls|find|head|tail|nl|wc|cd) (?:'[^'\n]{0,999}'|"[^"\n]{0,999}"|[^\n;&|]){0,999}/g;
/** Runners print their totals last, so only this many characters at the end of an output are read. */
const MAX_OUTPUT_LENGTH = 64 * 1024;
/** Summary lines that are longer in total are matched at once, which bounds the memory of a call. */
const MAX_DEFERRED_LENGTH = 1024;

/** Every line that a pattern of the table needs has a match. */
const SUMMARY_KEYWORD =
  /pass|fail|error|skip|cancelled|todo|\bok\b|tests?\b|:test|success|expect\(\) calls|examples?,|interrupted|deselected|did not run|flaky|panic: |\*\*\*|matched|selected|executed|ERR[!_]|ELIFECYCLE|threshold| › |\]⎯|no specs|uncaught|unhandled|fault\b|aborted|killed|terminated|\.exit|^> \S+@/i;
/** A passing test, a stack frame, a line of a diff or a search result. These are most of an output. */
const IRRELEVANT_LINE =
  /^(?:\s{0,20}(?:\(pass\)|[✓✔] (?!Test run)|=== |at |["/+])(?!\d+ [a-z]|no tests)|test \S+ \.\.\. ok$|-\s|[\w./-]{1,200}:\d+:(?!\d+ ›))/;
const MAX_LINE_LENGTH = 300;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches terminal escapes
const ANSI_ESCAPE = /\x1b(?:\[[\d;?]{0,40}[A-Za-z]|\(B)/g;
/** The prefixes of Turborepo, `pnpm -r`, mise, Docker Compose and `grep -n`. */
const LINE_PREFIX = /^(?:[\w@/.-]+[: ]test(?::[\w-]+)*: |\[[a-z\d][\w:-]*\] (?!›)|[\w.-]+-\d+ +\| |\d+[:-](?=\D))/;

/** Reduces the output of a shell call as the log streams. Returns `undefined` if `script` cannot be a test run. */
export function summarizeCommandOutput(script: ShellScript, output: string): OutputSummary | undefined {
  if (!script.mentions(MAY_RUN_TESTS) || !script.mentionsOutside(MAY_RUN_TESTS, READING_COMMAND)) return undefined;
  const lines = splitLines(output.slice(-MAX_OUTPUT_LENGTH));
  const isTruncated = output.length > MAX_OUTPUT_LENGTH;
  const echoedStatuses = script.mentions(/\$\?|PIPESTATUS/) ? readEchoedStatuses(script.commands, lines) : undefined;
  const lineCount = isTruncated ? Number.POSITIVE_INFINITY : lines.length;
  return new LazySummary(selectSummaryLines(lines), lineCount, echoedStatuses);
}

/** Matches the patterns on first use, because few rules read a summary, and those read only some. */
class LazySummary implements OutputSummary {
  readonly lineCount: number;
  readonly echoedStatuses: OutputSummary["echoedStatuses"];
  /** The summary lines, until they have been matched. */
  #state: string | TestOutput;

  constructor(text: string, lineCount: number, echoedStatuses: OutputSummary["echoedStatuses"]) {
    this.lineCount = lineCount;
    this.echoedStatuses = echoedStatuses;
    // `text` is copied, because a substring keeps the whole output in memory.
    this.#state = text.length > MAX_DEFERRED_LENGTH ? matchPatterns(text) : Buffer.from(text).toString();
  }

  get isTruncated(): boolean {
    return this.lineCount === Number.POSITIVE_INFINITY;
  }

  get reports(): TestOutput["reports"] {
    return this.#getTestOutput().reports;
  }

  get taskSigns(): TestOutput["taskSigns"] {
    return this.#getTestOutput().taskSigns;
  }

  #getTestOutput(): TestOutput {
    if (typeof this.#state === "string") this.#state = matchPatterns(this.#state);
    return this.#state;
  }
}

export function parseTestOutput(output: string): TestOutput {
  return matchPatterns(selectSummaryLines(splitLines(output.slice(-MAX_OUTPUT_LENGTH))));
}

function splitLines(output: string): string[] {
  const text = output.includes("\x1b") ? output.replace(ANSI_ESCAPE, "") : output;
  return text.trimEnd().split(text.includes("\r") ? /\r\n?|\n/ : "\n");
}

function selectSummaryLines(lines: readonly string[]): string {
  const summaryLines: string[] = [];
  for (const line of lines) {
    if (IRRELEVANT_LINE.test(line) || !SUMMARY_KEYWORD.test(line)) continue;
    const text = line.slice(0, MAX_LINE_LENGTH).trim();
    const unprefixed = text.replace(LINE_PREFIX, "");
    if (unprefixed === text || !IRRELEVANT_LINE.test(unprefixed)) summaryLines.push(unprefixed.trimStart());
  }
  return summaryLines.join("\n");
}

function matchPatterns(text: string): TestOutput {
  const { testFailed, anyFailed, stepFailed, empty, testStarted, anyStarted } = TASK_PATTERNS;
  return {
    reports: text === "" ? [] : TEST_RUNNERS.flatMap((runner) => matchRunner(runner, text) ?? []),
    taskSigns: {
      testFailed: testFailed.test(text),
      anyFailed: anyFailed.test(text),
      stepFailed: stepFailed.test(text),
      empty: empty.test(text),
      testStarted: testStarted.test(text),
      anyStarted: anyStarted.test(text),
    },
  };
}

function matchRunner(runner: TestRunner, text: string): RunnerReport | undefined {
  const isAllSkipped = runner.allSkipped?.test(text) === true;
  const signs = {
    passedTotalCount: isAllSkipped ? 0 : (text.match(runner.passed)?.length ?? 0),
    hasFailedTotal: runner.failed.test(text),
    hasError: runner.error?.test(text) === true,
    hasEmptySign: isAllSkipped || runner.empty.test(text),
    hasSucceeded: runner.succeeded?.test(text) === true,
  };
  return Object.values(signs).some(Boolean) ? { runner, ...signs } : undefined;
}
