import { join } from "node:path";
import type { Command } from "commander";
import { Option } from "commander";
import { formatErrorMessage, UserError } from "../base/errors.ts";
import { parsePayload } from "../base/payload.ts";
import { describeReadFailure } from "../base/read-result.ts";
import { readArmedState } from "../gate/armed.ts";
import { formatDenialReason, toErrorFinding } from "../gate/guard/denial-reason.ts";
import type { GuardSettings } from "../gate/guard/guard.ts";
import { classifyCall, runGuard } from "../gate/guard/guard.ts";
import { GuardHistory, openRunHistory } from "../gate/guard/history.ts";
import type { HookCall } from "../gate/guard/hook-call.ts";
import { parseHookCall } from "../gate/guard/hook-call.ts";
import { isOtherJob } from "../gate/guard/job-identity.ts";
import { DEFAULT_POLICY } from "../policy/document.ts";
import { escapeLogLine, toJson } from "../report/escape.ts";
import type { Context, Host } from "./host.ts";
import { EXIT, getRunId, readModeVariable } from "./host.ts";
import { createPolicyOption, formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

interface GuardOptions {
  readonly armed?: string;
  readonly policy?: string;
  readonly staging?: string;
}

export function registerGuardCommand(cli: Cli): void {
  cli.program
    .command("guard")
    .description("the engine's hook: deny a post or a stop while the agent can still resolve a violation")
    .addOption(new Option("--armed <dir>", "the directory that `arm` wrote").conflicts(["policy", "staging"]))
    .addOption(createPolicyOption("outside gh-aw: baseline, review, tasks, or a policy file"))
    .option("--staging <dir>", "with --policy, the staging directory")
    .addHelpText("after", formatExamples("dispatch-gate guard --policy policy.yml < payload.json"))
    .action(cli.createAction((options: GuardOptions, command: Command) => runGuardCommand(options, command, cli)));
}

/** An error allows every call but a write operation: a broken hook must not stop the agent. */
async function runGuardCommand(options: GuardOptions, command: Command, context: Context): Promise<number> {
  if (!options.armed && !options.policy) command.error("error: guard needs --armed or --policy");
  try {
    await handleHook(options, context);
  } catch (thrown) {
    const message = escapeLogLine(formatErrorMessage(thrown));
    context.host.writeStderr(`dispatch-gate: the guard allows this call. ${message}\n`);
  }
  return EXIT.ok;
}

/** Prints a denial, or nothing to allow the call. */
async function handleHook(options: GuardOptions, context: Context): Promise<void> {
  const { host } = context;
  const payload = parsePayload(host.readStdin());
  if (payload.state !== "present") throw new UserError(`The hook's payload ${describeReadFailure(payload)}.`);
  const call = parseHookCall(payload.value, host.env);
  if (!call || readModeVariable(host) === "observe") return;
  const reason = await (options.armed
    ? guardArmedRun(call, options.armed, host)
    : guardSession(call, options, context));
  if (reason) host.writeStdout(toJson(call.engine.hookProtocol.createDenial(payload.value, reason), 0));
}

async function guardArmedRun(call: HookCall, armedDirectory: string, host: Host): Promise<string | undefined> {
  const callKind = classifyCall(call, undefined);
  if (!callKind) return undefined;
  const armed = readArmedState(armedDirectory);
  if (armed.mode === "observe" || isOtherJob(armed.jobVariables ?? {}, host.env)) return undefined;
  return runGuard(call, callKind, { ...armed, ...readGitHubRun(host), history: openRunHistory(armed.root) });
}

/** No `check` follows, so an error denies a write operation. Until the policy has loaded, those are the built-in ones. */
async function guardSession(call: HookCall, options: GuardOptions, context: Context): Promise<string | undefined> {
  const { host, loadPolicy } = context;
  const history = new GuardHistory(join(host.env.TMPDIR || "/tmp", `${call.sessionId}.`));
  let callKind = classifyCall(call, {});
  try {
    const policy = await loadPolicy(options.policy ?? DEFAULT_POLICY);
    callKind = classifyCall(call, policy);
    const settings = { ...readGitHubRun(host), policy, staging: options.staging, history };
    return callKind && (await runGuard(call, callKind, settings));
  } catch (thrown) {
    if (callKind !== "write") throw thrown;
    return formatDenialReason(callKind, [toErrorFinding(formatErrorMessage(thrown))]);
  }
}

function readGitHubRun(host: Host): Pick<GuardSettings, "runId" | "event"> {
  return { runId: getRunId(undefined, host), event: host.env.GITHUB_EVENT_NAME };
}
