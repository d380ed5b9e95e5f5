import { existsSync } from "node:fs";
import { UserError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { asList, asObject } from "../base/json.ts";
import { formatList, pluralize } from "../base/message-format.ts";
import type { ReadResult } from "../base/read-result.ts";
import { describeReadFailure, toPresent } from "../base/read-result.ts";
import { addVerdicts } from "../checks/answer-verdicts.ts";
import { evaluateSession, listSessionWrites } from "../policy/evaluate-writes.ts";
import { loadPolicy } from "../policy/load.ts";
import type { Policy } from "../policy/policy.ts";
import { toJson } from "../report/escape.ts";
import { toReport } from "../report/report.ts";
import { DISPATCH_CODEC, REPORT_CODEC } from "../report/report-codec.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import { addTimeline } from "../report/timeline.ts";
import { renderVerdict } from "../report/verdict-text.ts";
import { createDiskSource } from "../run/disk-source.ts";
import { NO_QUEUE } from "../run/queue.ts";
import { Run } from "../run/run.ts";
import { listLogsAtPath } from "../transcript/log-discovery.ts";
import type { Session } from "../transcript/log-parser.ts";
import { splitSessions } from "../transcript/log-parser.ts";
import type { Timeline } from "../transcript/model.ts";
import type { Format, Host } from "./host.ts";
import { EXIT, EXIT_BY_OUTCOME, getRunId } from "./host.ts";
import { createFormatOption, createPolicyOption, formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

const PATH_REMEDY = "Name an engine's log, or its directory.";
const UPLOAD_REMEDY =
  "gh-aw uploads only Claude Code's log. For Copilot CLI or Codex, add the upload step in " +
  "docs/adopting.md#upload-the-engines-log.";

/** The result for one session, in both formats. */
interface Inspection {
  readonly logName: string;
  readonly exitCode: number;
  readonly text: string;
  readonly json: JsonObject;
}

interface InspectOptions {
  readonly policy?: string;
  readonly staging?: string;
  readonly format: Format;
}

export function registerInspectCommand({ program, host, createAction }: Cli): void {
  program
    .command("inspect")
    .description("show the dispatches and posts in an engine's log, and evaluate a run that has no queue")
    .argument("<logs...>", "logs, or directories of them")
    .addOption(createPolicyOption("also evaluate this policy: baseline, review, tasks, or a file"))
    .option("--staging <dir>", "the staged files, if the policy reads any")
    .addOption(createFormatOption())
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate inspect agent-stdio.log",
        "dispatch-gate inspect ~/.claude/projects/PROJECT/SESSION.jsonl --policy policy.yml",
      ),
    )
    .action(createAction((logs: string[], options: InspectOptions) => inspectLogs(logs, options, host)));
}

/** Each session is evaluated alone, because work in one does not cover another. The exit code is the worst. */
async function inspectLogs(paths: readonly string[], options: InspectOptions, host: Host): Promise<number> {
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  const inspections: Inspection[] = [];
  for (const session of await readSessions(paths))
    inspections.push(await inspectSession(session, policy, options, host));
  const worst = inspections.reduce((worstSoFar, next) => (next.exitCode > worstSoFar.exitCode ? next : worstSoFar));
  const isJson = options.format === "json";
  if (inspections.length === 1) host.writeStdout(isJson ? toJson(worst.json) : worst.text);
  else if (isJson) host.writeStdout(formatSessionsJson(inspections, policy ? worst.json : mergeTimelines(inspections)));
  else host.writeStdout(formatSessionsText(inspections, policy !== undefined, host));
  return worst.exitCode;
}

async function readSessions(paths: readonly string[]): Promise<Session[]> {
  const missingPath = paths.find((path) => !existsSync(path));
  if (missingPath) throw new UserError(`${missingPath} does not exist. ${PATH_REMEDY}`);
  return requireLog(await splitSessions(paths.flatMap(listLogsAtPath)), paths);
}

function requireLog<T>(result: ReadResult<T>, paths: readonly string[]): T {
  if (result.state === "present") return result.value;
  if (result.state === "absent")
    throw new UserError(`${formatList(paths)} contains no log. ${PATH_REMEDY} ${UPLOAD_REMEDY}`);
  throw new UserError(`${formatList(paths)} ${describeReadFailure(result)}. ${PATH_REMEDY}`);
}

async function inspectSession(
  session: Session,
  policy: Policy | undefined,
  { staging }: InspectOptions,
  host: Host,
): Promise<Inspection> {
  const logName = session.name;
  const transcript = requireLog(session.buildTranscript(), [logName]);
  const sourceOptions = { staging, runId: getRunId(undefined, host), event: host.env.GITHUB_EVENT_NAME };
  const source = await createDiskSource(NO_QUEUE, sourceOptions, toPresent(transcript));
  const writePosts = listSessionWrites(transcript, policy ?? {}).map(({ post }) => post);
  const timeline = addVerdicts(
    new Run(source),
    writePosts.length > 0 ? { ...transcript, posts: writePosts } : transcript,
  );
  if (!policy) {
    const output = new TerminalOutput(host.getStyle());
    addTimeline(output, timeline);
    return { logName, exitCode: EXIT.ok, text: output.toString(), json: encodeTimeline(timeline) };
  }
  const verdict = evaluateSession(source, policy);
  const report = toReport(verdict, { queue: NO_QUEUE, policy, mode: "observe", isWithheld: false });
  return {
    logName,
    exitCode: EXIT_BY_OUTCOME[report.outcome],
    text: renderVerdict(report, host.getStyle(), { timeline, hasQueue: false }).toString(),
    json: asObject(REPORT_CODEC.encode(report)),
  };
}

function encodeTimeline({ dispatches, posts, integrityError }: Timeline): JsonObject {
  return {
    inspectVersion: 1,
    dispatches: DISPATCH_CODEC.list.encode(dispatches),
    posts: posts.map(({ type, location, isBySubAgent }) => ({ type, where: location, bySubAgent: isBySubAgent })),
    flaw: integrityError?.reason ?? null,
  };
}

function mergeTimelines(inspections: readonly Inspection[]): JsonObject {
  const timelines = inspections.map(({ json }) => json);
  return {
    ...timelines[0],
    dispatches: timelines.flatMap(({ dispatches }) => asList(dispatches)),
    posts: timelines.flatMap(({ posts }) => asList(posts)),
    flaw: timelines.find(({ flaw }) => flaw)?.flaw ?? null,
  };
}

/** `summary` has the keys of a single session's output, so that a consumer of those keeps working. */
function formatSessionsJson(inspections: readonly Inspection[], summary: JsonObject): string {
  return toJson({ ...summary, sessions: inspections.map(({ logName, json }) => ({ log: logName, ...json })) });
}

function formatSessionsText(inspections: readonly Inspection[], hasPolicy: boolean, host: Host): string {
  const formatHeading = (text: string): string => new TerminalOutput(host.getStyle()).addHeading(text).toString();
  const sections = inspections.map(({ logName, text }) => formatHeading(`Session ${logName}`) + text);
  const passCount = inspections.filter(({ exitCode }) => exitCode === EXIT.ok).length;
  const total = pluralize(inspections.length, "session");
  return [...sections, formatHeading(hasPolicy ? `${passCount} of ${total} passed.` : `${total}.`)].join("\n");
}
