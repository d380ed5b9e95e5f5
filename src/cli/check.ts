import { appendFileSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { Option } from "commander";
import { captureErrorMessage, describeCause, UserError } from "../base/errors.ts";
import { formatList } from "../base/message-format.ts";
import type { ArmedState } from "../gate/armed.ts";
import { readArmedState } from "../gate/armed.ts";
import type { GateResult, GateSettings } from "../gate/gate.ts";
import { runGate } from "../gate/gate.ts";
import { formatAnnotations, formatStepOutputs, toUploadPatterns } from "../gate/github.ts";
import { openRunHistory } from "../gate/guard/history.ts";
import { listSettingsFiles, removeHooks } from "../gate/guard/hook-settings.ts";
import { formatJobSummary } from "../gate/job-summary.ts";
import { DEFAULT_POLICY } from "../policy/document.ts";
import { escapeLogLine, toJson } from "../report/escape.ts";
import type { Mode } from "../report/report.ts";
import { MODES } from "../report/report.ts";
import { REPORT_CODEC } from "../report/report-codec.ts";
import { renderVerdict } from "../report/verdict-text.ts";
import { FILES } from "../run/file-names.ts";
import { GUARDED_ENGINES } from "../transcript/engines/registry.ts";
import type { Format, Host } from "./host.ts";
import { describeInvalidMode, EXIT, EXIT_BY_OUTCOME, getRunId, ON_ERROR, readModeVariable } from "./host.ts";
import {
  addLedgerOptions,
  createFormatOption,
  createPolicyOption,
  createRootOption,
  createStagingOption,
  createTranscriptOption,
  formatExamples,
} from "./options.ts";
import type { Cli } from "./program.ts";

const GUARD_NEVER_RAN =
  "The guard was armed, but it never ran. Check that the engine loads its user-level hooks: `--bare`, " +
  "`disableAllHooks` or another home directory turns them off.";

interface CheckOptions {
  readonly armed?: string;
  readonly root: string;
  readonly queue?: string;
  readonly staging?: string;
  readonly reportDir?: string;
  readonly policy: string;
  readonly mode?: Mode;
  readonly onError: GateSettings["onError"];
  readonly transcript?: readonly string[];
  readonly ledger?: string;
  readonly run?: string;
  readonly format: Format;
}

/** Both are `undefined` without `--armed`. An unreadable state is not thrown, because the queue must still be withheld. */
interface ArmedResult {
  readonly state?: ArmedState;
  readonly errorMessage?: string;
}

export function registerCheckCommand(cli: Cli): void {
  const armedHelp = "read the policy, the paths and the sealed inputs from the directory that `arm` wrote";
  const modeHelp = "observe changes no queue and exits 0 (default: $DISPATCH_GATE_MODE, else enforce)";
  const onErrorHelp = "what to do with a queue that cannot be evaluated";
  const transcriptHelp = "an engine's log, or a directory of logs; repeatable (default: gh-aw's logs in <root>)";
  const command = cli.program
    .command("check", { isDefault: true })
    .description("evaluate a run's queue, and pass it unchanged or withhold it (the default command)")
    .addOption(new Option("--armed <dir>", armedHelp).conflicts(["policy", "staging"]))
    .addOption(createRootOption())
    .option("--queue <file>", "the safe-output queue (default: <root>/agent_output.json)")
    .addOption(createStagingOption())
    .option("--report-dir <dir>", "the directory for the report and the saved queue (default: <root>/agent)")
    .addOption(createPolicyOption().default(DEFAULT_POLICY))
    .addOption(new Option("--mode <mode>", modeHelp).choices(MODES))
    .addOption(new Option("--on-error <action>", onErrorHelp).choices(ON_ERROR).default("block"))
    .addOption(createTranscriptOption(transcriptHelp));
  addLedgerOptions(command)
    .addOption(createFormatOption())
    .addHelpText(
      "after",
      formatExamples("dispatch-gate check", "dispatch-gate check --root ./run --policy policy.yml --mode observe"),
    )
    .addHelpText("after", "\nExit codes: 0 pass, 1 block, 2 usage error, 3 the gate cannot evaluate the run.")
    // The default command also receives misspelled commands, for which "too many arguments" would be misleading.
    .allowExcessArguments()
    .action(
      cli.createAction((options: CheckOptions, { args: [argument] }: Command) => {
        if (argument === undefined) return runCheck(options, cli);
        return command.error(
          `error: '${argument}' is not a command, or is not the first argument. Pass check's directory as --root.`,
        );
      }),
    );
}

async function runCheck(options: CheckOptions, cli: Cli): Promise<number> {
  const { host } = cli;
  const armed = readArmedOption(options.armed);
  if (options.armed) removeGuardHooks(resolve(options.armed), armed.state, host);
  const settings = createGateSettings(options, armed, cli);
  if (!existsSync(`${settings.root}/`)) {
    throw new UserError(
      `The run's directory ${settings.root} does not exist. Set --root (see \`dispatch-gate check --help\`), or ` +
        "evaluate a downloaded run with `dispatch-gate replay PATH`.",
    );
  }
  const result = await runGate(settings);

  host.writeStdout(options.format === "json" ? toJson(REPORT_CODEC.encode(result.report)) : formatResult(result, host));
  for (const alert of result.alerts) printWarning(host, alert);
  if (host.env.GITHUB_ACTIONS === "true") writeActionsOutput(result, options.format, host);
  return result.shouldFail ? EXIT_BY_OUTCOME[result.report.outcome] : EXIT.ok;
}

function readArmedOption(directory: string | undefined): ArmedResult {
  try {
    return directory === undefined ? {} : { state: readArmedState(directory) };
  } catch (error) {
    return { errorMessage: describeCause(error) };
  }
}

/** If the state is unreadable, the hooks are still where `arm` writes them. */
function removeGuardHooks(armedDirectory: string, state: ArmedState | undefined, host: Host): void {
  const listDefaultFiles = (): string[] => GUARDED_ENGINES.flatMap((engine) => listSettingsFiles(engine, host.env));
  for (const file of state ? (state.hookFiles ?? []) : listDefaultFiles()) {
    const cause = captureErrorMessage(() => removeHooks(file, armedDirectory));
    if (cause) printWarning(host, `The guard's hooks could not be removed: ${cause}`);
  }
}

function describeGuard(state: ArmedState | undefined): string[] {
  const shouldHaveRun = state?.hookFiles !== undefined && state.mode === "enforce";
  return shouldHaveRun && !openRunHistory(state.root).hasAnswers ? [GUARD_NEVER_RAN] : [];
}

function createGateSettings(options: CheckOptions, armed: ArmedResult, { host, loadPolicy }: Cli): GateSettings {
  const { state } = armed;
  const root = state?.root ?? resolve(options.root);
  const armedMode = host.env.DISPATCH_GATE_MODE ? undefined : state?.mode;
  const mode = options.mode ?? armedMode ?? readModeVariable(host);
  return {
    root,
    queuePath: resolve(options.queue ?? join(root, FILES.queue)),
    staging: state?.staging ?? (options.staging && resolve(options.staging)),
    reportDirectory: resolve(options.reportDir ?? join(root, FILES.reportDirectory)),
    ledger: options.ledger,
    transcripts: options.transcript,
    runId: getRunId(options.run, host),
    event: host.env.GITHUB_EVENT_NAME || undefined,
    policyName: options.armed ?? options.policy,
    loadPolicy() {
      if (armed.errorMessage) throw new UserError(armed.errorMessage);
      return state?.policy ?? loadPolicy(options.policy);
    },
    sealed: state?.sealed,
    mode: mode ?? "enforce",
    onError: options.onError,
    runnerTemp: host.env.RUNNER_TEMP,
    notes: describeGuard(state),
    setupErrors: mode ? [] : [describeInvalidMode(host)],
  };
}

function formatResult({ report, alerts, reportPath, savedQueuePath }: GateResult, host: Host): string {
  // The alerts go to standard error instead.
  const notes = report.notes.filter((note) => !alerts.includes(note));
  const output = renderVerdict({ ...report, notes }, host.getStyle()).addBlankLine();
  if (reportPath) output.addText(reportPath, { prefix: "Report:   ", style: "dim" });
  if (savedQueuePath) output.addText(savedQueuePath, { prefix: "Original: ", style: "dim" });
  return output.toString();
}

function writeActionsOutput(result: GateResult, format: Format, host: Host): void {
  // The runner reads workflow commands from both streams, and standard output must hold only the JSON.
  if (format === "json") host.writeStderr(formatAnnotations(result));
  else host.writeStdout(formatAnnotations(result));

  const { patterns, omittedPaths } = toUploadPatterns(result.extraUploadPaths);
  if (omittedPaths.length > 0) {
    const reason = "a path has a control character, or the output is too long";
    printWarning(host, `The step output \`files\` omits ${formatList(omittedPaths)}, because ${reason}.`);
  }
  appendToRunnerFile(host, "GITHUB_STEP_SUMMARY", formatJobSummary(result.report, host.env));
  appendToRunnerFile(host, "GITHUB_OUTPUT", formatStepOutputs(result, patterns));
}

function appendToRunnerFile(host: Host, variable: string, text: string): void {
  const path = host.env[variable];
  const cause = path && captureErrorMessage(() => appendFileSync(path, text));
  if (cause) printWarning(host, `${variable} could not be written: ${cause}.`);
}

function printWarning(host: Host, message: string): void {
  host.writeStderr(`WARNING: ${escapeLogLine(message)}\n`);
}
