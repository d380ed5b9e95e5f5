// Decides the result of one command of a shell call, from the call's exit status and the summary of its output.
import type { ShellCommand } from "../../base/shell/command.ts";
import { normalizeCommand } from "../../base/shell/launchers.ts";
import type { ToolCall } from "../model.ts";
import { getPrintedText } from "./echoed-status.ts";
import { countOldLogReads, keepsAllLines, keepsFailures, traceOutput } from "./output-filters.ts";
import type { TestRunner } from "./runners.ts";
import { allowsMissingScript, findTestRunner, ignoresFailures, isDryRun, isTestCommand } from "./runners.ts";
import type { OutputSummary, RunnerReport } from "./summarize.ts";
import { parseTestOutput } from "./summarize.ts";

/** In an `empty` run no test passed. The log does not show how a `hidden` one ended, or that an `unfinished` one did. */
export type RunResult = "passed" | "failed" | "empty" | "hidden" | "unfinished";

/** `ambiguous` is a failure of the call that this command or another one may have caused. */
type ExitStatus = "zero" | "nonzero" | "ambiguous" | "hidden";

interface OutputEvidence {
  readonly hasFailedTotal: boolean;
  readonly hasError: boolean;
  readonly hasPassed: boolean;
  readonly isEmpty: boolean;
  /** Whether the output shows that a package script ran. It is `undefined` if a filter may have dropped that. */
  readonly hasStarted: boolean | undefined;
}

interface CommandTraits {
  readonly text: string;
  readonly runner: TestRunner | undefined;
  readonly isTest: boolean;
  readonly isTask: boolean;
  /** The summaries in the text that the command prints itself. */
  readonly printedReports: readonly RunnerReport[];
}

const traitsByCommand = new WeakMap<ShellCommand, CommandTraits>();

const NO_EVIDENCE: OutputEvidence = {
  hasFailedTotal: false,
  hasError: false,
  hasPassed: false,
  isEmpty: false,
  hasStarted: undefined,
};
const TASK_RUNNER = /^(?:npm|pnpm|yarn|bun|g?make|turbo|mise)$/;
const INFALLIBLE_PROGRAM = /^(?:|cd|pushd|popd|set|export|echo|printf|exit|true|tail|head|tee)$/;
/** Each run is compared with the rest of its script, so a longer script is decided by its exit status alone. */
const MAX_COMMAND_COUNT = 100;

/** `pattern` is the policy's command. An option in it, such as `--no-run` or `--if-present`, is then accepted. */
export function getRunResult(call: ToolCall, command: ShellCommand, pattern: readonly string[] = []): RunResult {
  if (call.outcome === undefined || call.outcome === "background") return "unfinished";
  const allCommands = call.script?.commands ?? [];
  const commands = allCommands.length <= MAX_COMMAND_COUNT ? allCommands : undefined;
  const summary = call.result?.summary;
  const status = getExitStatus(call, command, commands ?? [command]);
  const evidence = summary && commands ? collectEvidence(summary, commands, command) : NO_EVIDENCE;

  const words = normalizeCommand(command.words);
  const requiresTests = !isDryRun(pattern);
  if (requiresTests && isDryRun(words)) return "empty";
  const isEmpty = requiresTests && evidence.isEmpty;
  if (status === "zero") {
    if (evidence.hasFailedTotal) return "failed";
    const mayLackScript = allowsMissingScript(words) && !allowsMissingScript(pattern);
    const hasStarted = !mayLackScript || evidence.hasStarted;
    if (isEmpty || hasStarted === false) return "empty";
    return hasStarted ? "passed" : "hidden";
  }
  if (evidence.hasFailedTotal || evidence.hasError) return "failed";
  if (isEmpty) return "empty";
  if (status === "nonzero") return "failed";
  if (evidence.hasPassed) return "passed";
  return status === "ambiguous" ? "failed" : "hidden";
}

function getExitStatus(
  { outcome, result }: ToolCall,
  command: ShellCommand,
  commands: readonly ShellCommand[],
): ExitStatus {
  if (ignoresFailures(normalizeCommand(command.words))) return "hidden";
  const echoedSuccess = result?.summary?.echoedStatuses?.get(command);
  if (echoedSuccess !== undefined) return echoedSuccess ? "zero" : "nonzero";
  const last = commands.at(-1);
  const isReturned = last?.words[0] === "exit" && last.isStatusVisible && last.expandedStatuses[0]?.includes(command);
  if (result?.isStatusHidden || !(command.isStatusVisible || isReturned)) return "hidden";
  if (outcome === "succeeded") return "zero";
  const laterCommands = commands.slice(commands.indexOf(command) + 1);
  const mayFailLater = laterCommands.some(({ words }) => !INFALLIBLE_PROGRAM.test(words[0] ?? ""));
  return mayFailLater && !isReturned ? "ambiguous" : "nonzero";
}

function collectEvidence(
  summary: OutputSummary,
  commands: readonly ShellCommand[],
  command: ShellCommand,
): OutputEvidence {
  const filters = traceOutput(commands, commands.indexOf(command));
  if (!filters) return NO_EVIDENCE;
  const own = getTraits(command);
  const others = commands.filter((other) => other !== command).map(getTraits);
  const reports = selectOwnReports(summary.reports, own, others);
  const { lineCount, taskSigns } = summary;

  const showsOwnSuccess = ({ runner, passedTotalCount, hasSucceeded, hasEmptySign }: RunnerReport): boolean => {
    const printed = others.flatMap(({ printedReports }) => printedReports).filter((report) => report.runner === runner);
    if (hasSucceeded && !hasEmptySign && printed.length === 0 && runner === own.runner) return true;
    const printedTotalCount = printed.reduce((sum, report) => sum + report.passedTotalCount, 0);
    const hasOwnTotal =
      passedTotalCount > printedTotalCount + countOtherScripts(own, others) + countOldLogReads(commands);
    return hasOwnTotal && keepsFailures(filters, runner, lineCount);
  };

  const isComplete = !summary.isTruncated && keepsAllLines(filters, lineCount);
  const showsNoTests = ({ runner, hasEmptySign }: RunnerReport): boolean =>
    hasEmptySign && (isComplete || !runner.hasManyTotals);
  const hasPassedTest = reports.some(({ passedTotalCount }) => passedTotalCount > 0);
  const isOnlyTask = !others.some(({ isTask }) => isTask);
  const mayPrintErrors = ({ words: [program = ""] }: ShellCommand): boolean =>
    program !== "git" && !INFALLIBLE_PROGRAM.test(program);
  const isOnlyProgram = commands.every(
    (other) => other === command || filters.includes(other) || !mayPrintErrors(other),
  );
  const hasTaskFailed =
    (taskSigns.testFailed && own.isTest) ||
    (taskSigns.anyFailed && isOnlyTask) ||
    (taskSigns.stepFailed && isOnlyProgram);
  const hasPassed = reports.some(showsOwnSuccess);
  const hasScriptHeader =
    (taskSigns.testStarted && own.isTest && countOtherScripts(own, others) === 0) ||
    (taskSigns.anyStarted && isOnlyTask);
  return {
    hasFailedTotal: reports.some(({ hasFailedTotal }) => hasFailedTotal),
    hasError: hasTaskFailed || reports.some(({ hasError }) => hasError),
    hasPassed,
    hasStarted: hasPassed || hasScriptHeader || (isComplete ? false : undefined),
    isEmpty: !hasPassedTest && ((taskSigns.empty && isOnlyTask) || reports.some(showsNoTests)),
  };
}

/** A runner prints only its own report. A script can print any that no other command of the call accounts for. */
function selectOwnReports(
  reports: readonly RunnerReport[],
  own: CommandTraits,
  others: readonly CommandTraits[],
): readonly RunnerReport[] {
  if (own.runner) return reports.filter(({ runner }) => runner === own.runner);
  if (!own.isTest && others.some(({ isTest }) => isTest)) return [];
  const otherRunners = new Set(others.map(({ runner }) => runner));
  const unclaimedReports = reports.filter(({ runner }) => !otherRunners.has(runner));
  if (unclaimedReports.some(({ passedTotalCount }) => passedTotalCount > 0)) return unclaimedReports;
  // The same runner may also have run inside the script, so its failures still count.
  return reports.filter(({ runner, hasFailedTotal }) => !otherRunners.has(runner) || hasFailedTotal);
}

/** Counts the call's other test scripts, each of which may have printed one of the totals. */
function countOtherScripts(own: CommandTraits, others: readonly CommandTraits[]): number {
  return own.runner ? 0 : others.filter(({ isTest, runner, text }) => isTest && !runner && text !== own.text).length;
}

/** Memoized, because each run of a script is compared with all of its other commands. */
function getTraits(command: ShellCommand): CommandTraits {
  const known = traitsByCommand.get(command);
  if (known) return known;
  const words = normalizeCommand(command.words);
  const printedText = getPrintedText(command);
  const traits = {
    text: words.join(" "),
    runner: findTestRunner(words),
    isTest: isTestCommand(words),
    isTask: TASK_RUNNER.test(words[0] ?? ""),
    printedReports: printedText ? parseTestOutput(printedText).reports : [],
  };
  traitsByCommand.set(command, traits);
  return traits;
}
