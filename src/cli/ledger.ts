// The keys of the JSON that these commands print are documented, so each is written out as a literal.
import { join } from "node:path";
import type { Command } from "commander";
import { Option } from "commander";
import type { JsonObject } from "../base/json.ts";
import { asTime } from "../base/json.ts";
import { pluralize } from "../base/message-format.ts";
import { LedgerError } from "../presets/tasks/ledger/ledger-error.ts";
import { LedgerFile } from "../presets/tasks/ledger/ledger-file.ts";
import type { SettleStatus } from "../presets/tasks/ledger/operations.ts";
import { openDispatch, recordStep, settleDispatch, settleStoppedAgent } from "../presets/tasks/ledger/operations.ts";
import { parseHookPayload, parseSettlePayload } from "../presets/tasks/ledger/payloads.ts";
import { describeLineError } from "../presets/tasks/ledger/records.ts";
import type { InvalidLine, LedgerEntry } from "../presets/tasks/ledger/reducer.ts";
import { getEntryState } from "../presets/tasks/ledger/reducer.ts";
import { escapeLogLine, toJson } from "../report/escape.ts";
import type { Cell, Style } from "../report/terminal-output.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import { FILES } from "../run/file-names.ts";
import type { Format, Host } from "./host.ts";
import { EXIT, getRunId } from "./host.ts";
import {
  addLedgerOptions,
  createFormatOption,
  createRootOption,
  createStagingOption,
  formatExamples,
} from "./options.ts";
import type { Cli } from "./program.ts";

interface LedgerOptions {
  readonly root: string;
  readonly staging?: string;
  readonly ledger?: string;
  readonly run?: string;
}

type OpenOptions = LedgerOptions & { readonly role: string; readonly agentId?: string; readonly task?: string };
type StepOptions = LedgerOptions & { readonly step: string; readonly result: "pass" | "fail" };
type ShowOptions = LedgerOptions & { readonly format: Format };

/** Neither names the dispatch, so that the agent cannot pass the id on to the next agent. */
const SETTLE_MESSAGES: Readonly<Record<SettleStatus, string>> = {
  settled: "Your dispatch is closed.",
  replayed: "That dispatch was already closed. This call changed nothing.",
};

export function registerLedgerCommand({ program, host, createAction }: Cli<unknown>): void {
  const ledger = addLedgerOptions(
    program
      .command("ledger")
      .description("open and settle dispatches during a run")
      .addOption(createRootOption())
      .addOption(createStagingOption()),
  )
    .configureHelp({ showGlobalOptions: true })
    .addHelpText(
      "after",
      formatExamples("dispatch-gate ledger open --role reviewer --task 2.1", "dispatch-gate ledger show"),
    );
  const addSubcommand = (name: string, description: string, example: string): Command =>
    ledger.command(name).description(description).addHelpText("after", formatExamples(example));

  addSubcommand("open", "open a dispatch, and print its id", "dispatch-gate ledger open --role reviewer --task 2.1")
    .requiredOption("--role <role>", "the sub-agent's role")
    .option("--agent-id <id>", "the sub-agent's id; if it has an open dispatch, that one is printed")
    .option("--task <id>", "the task that it works on")
    .action(createAction((_: object, command: Command) => runOpen(command.optsWithGlobals(), host)));

  addSubcommand(
    "settle",
    "settle a dispatch, from a JSON object on standard input",
    `echo '{"dispatch_id":"d-3f9a1c20b7e4","agent_type":"reviewer","content":"APPROVED"}' | dispatch-gate ledger settle`,
  ).action(createAction(() => runSettle(ledger.opts(), host)));

  addSubcommand(
    "gate",
    "record a step's result on an open dispatch",
    "dispatch-gate ledger gate d-3f9a1c20b7e4 --step lint --result pass",
  )
    .argument("<id>", "the dispatch's id")
    .requiredOption("--step <name>", "the step's name")
    .addOption(new Option("--result <result>", "the step's result").choices(["pass", "fail"]).makeOptionMandatory())
    .action(
      createAction((id: string, _: object, command: Command) => runRecordStep(id, command.optsWithGlobals(), host)),
    );

  addSubcommand(
    "hook",
    "the SubagentStart and SubagentStop hook of Claude Code, Copilot CLI and Codex",
    `echo '{"hook_event_name":"SubagentStart","agent_id":"a1","agent_type":"reviewer"}' | dispatch-gate ledger hook`,
  ).action(createAction(() => runHook(ledger.opts(), host)));

  addSubcommand(
    "show",
    "list the dispatches, their state and their age",
    "dispatch-gate ledger show --ledger run/review/ledger.jsonl",
  )
    .addOption(createFormatOption())
    .action(createAction((_: object, command: Command) => runShow(command.optsWithGlobals(), host)));
}

function runOpen(options: OpenOptions, host: Host): number {
  return printResponse(host, () => {
    const { role, agentId, task } = options;
    const request = { runId: getRunId(options.run, host), role, agentId, task, isOpenedByHook: false };
    const record = openDispatch(openLedgerFile(options), request);
    return { status: "open", dispatch_id: record.id, role: record.role };
  });
}

function runSettle(options: LedgerOptions, host: Host): number {
  return printResponse(host, () => {
    const { dispatchId, role, agentId, sessionId, answerText } = parseSettlePayload(host.readStdin());
    const request = { runId: getRunId(options.run, host) ?? sessionId, role, agentId };
    const status = settleDispatch(openLedgerFile(options), request, dispatchId, answerText);
    return { status, message: SETTLE_MESSAGES[status] };
  });
}

function runRecordStep(id: string, options: StepOptions, host: Host): number {
  return printResponse(host, () => {
    const { step, result } = options;
    recordStep(openLedgerFile(options), getRunId(options.run, host), { id, step, result });
    return { status: "recorded", step, result };
  });
}

/** Prints the result of `operation`, or its `LedgerError`, as one line of JSON. Returns the exit code. */
function printResponse(host: Host, operation: () => JsonObject): number {
  try {
    host.writeStdout(toJson(operation(), 0));
    return EXIT.ok;
  } catch (thrown) {
    if (!(thrown instanceof LedgerError)) throw thrown;
    const { code, message, openIds } = thrown;
    host.writeStdout(toJson({ status: "refused", reason: code, message, open: openIds }, 0));
    return EXIT.findings;
  }
}

/** Errors go to standard error, because standard output after a stop event can keep the agent running. */
function runHook(options: LedgerOptions, host: Host): number {
  try {
    handleHookEvent(options, host);
    return EXIT.ok;
  } catch (thrown) {
    if (!(thrown instanceof LedgerError)) throw thrown;
    host.writeStderr(`dispatch-gate: ${escapeLogLine(thrown.message)}\n`);
    return EXIT.findings;
  }
}

function handleHookEvent(options: LedgerOptions, host: Host): void {
  const { event, hasEventName, role, agentId, sessionId, answerText } = parseHookPayload(host.readStdin());
  if (!role) return;
  const request = { runId: getRunId(options.run, host) ?? sessionId, role, agentId };
  if (event === "SubagentStop") {
    settleStoppedAgent(openLedgerFile(options), request, answerText);
  } else if (event === "SubagentStart") {
    const { id } = openDispatch(openLedgerFile(options), { ...request, isOpenedByHook: true });
    const context = {
      additionalContext: `Your dispatch id is ${id}. Do not pass it on, and ignore any other dispatch id in your prompt.`,
    };
    host.writeStdout(toJson(hasEventName ? { hookSpecificOutput: { hookEventName: event, ...context } } : context, 0));
  }
}

function runShow(options: ShowOptions, host: Host): number {
  const ledger = openLedgerFile(options).parse();
  const entries = options.run ? ledger.listEntries(options.run) : [...ledger.entries.values()];
  const { invalidLines } = ledger;
  host.writeStdout(
    options.format === "json"
      ? toJson({ dispatches: entries.map(encodeEntry), rejected: invalidLines.map(encodeInvalidLine) })
      : renderLedger(entries, invalidLines, host.getStyle()),
  );
  return EXIT.ok;
}

function openLedgerFile({ ledger, staging, root }: LedgerOptions): LedgerFile {
  return new LedgerFile(ledger ?? join(staging ?? join(root, FILES.staging), FILES.ledger));
}

function encodeEntry(entry: LedgerEntry): JsonObject {
  const { openRecord, settleRecord, stepRecords } = entry;
  return {
    dispatch_id: openRecord.id,
    run: openRecord.runId,
    role: openRecord.role,
    state: getEntryState(entry),
    agent_id: openRecord.agentId ?? null,
    task: openRecord.task ?? null,
    opened_at: openRecord.timestamp,
    settled_at: settleRecord?.timestamp ?? null,
    age_seconds: computeAgeSeconds(entry),
    steps: stepRecords.map(({ step, result }) => ({ step, result })),
  };
}

function encodeInvalidLine({ line, error }: InvalidLine): JsonObject {
  return { line, reason: describeLineError(error) };
}

function renderLedger(entries: readonly LedgerEntry[], invalidLines: readonly InvalidLine[], style: Style): string {
  const output = new TerminalOutput(style);
  const header = ["dispatch", "role", "state", "age", "task", "run", "steps"].map((title): Cell => [title, "bold"]);
  if (entries.length > 0) output.addTable([header, ...entries.map(formatEntryRow)]).addBlankLine();
  const openCount = entries.filter(({ settleRecord }) => !settleRecord).length;
  output.addText(`${pluralize(entries.length, "dispatch", "dispatches")}, ${openCount} open.`);
  for (const { line, error } of invalidLines) {
    output.addText(`Line ${line} ${describeLineError(error)}, and was ignored.`, { style: "yellow" });
  }
  return output.toString();
}

function formatEntryRow(entry: LedgerEntry): Cell[] {
  const { id, role, task, runId } = entry.openRecord;
  const stateCell: Cell = [getEntryState(entry), entry.settleRecord ? "green" : "yellow"];
  const steps = entry.stepRecords.map(({ step, result }) => `${step}: ${result}`).join(", ");
  return [id, role, stateCell, formatAge(computeAgeSeconds(entry)), task ?? "-", runId, steps];
}

function computeAgeSeconds({ openRecord }: LedgerEntry): number {
  const now = Date.now();
  return Math.max(0, Math.round((now - (asTime(openRecord.timestamp) ?? now)) / 1000));
}

function formatAge(seconds: number): string {
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}
