import { appendFileSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { Option } from "commander";
import { captureErrorMessage, UserError } from "../base/errors.ts";
import { formatList, pluralize } from "../base/message-format.ts";
import { isInsideDirectory } from "../base/paths.ts";
import { ABSENT, describeReadFailure, getUnusablePath } from "../base/read-result.ts";
import { TOOL_VERSION } from "../base/version.ts";
import type { ArmedState, SealedInputs } from "../gate/armed.ts";
import { writeArmedState } from "../gate/armed.ts";
import { openRunHistory } from "../gate/guard/history.ts";
import { getGuardedEngine, installHooks, listSettingsFiles, removeHooks } from "../gate/guard/hook-settings.ts";
import { readJobVariables } from "../gate/guard/job-identity.ts";
import { DEFAULT_POLICY } from "../policy/document.ts";
import type { Policy } from "../policy/policy.ts";
import { listSealedInputs } from "../policy/sealed-inputs.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import { createDiskSource } from "../run/disk-source.ts";
import { FILES } from "../run/file-names.ts";
import { toQueue } from "../run/queue.ts";
import { UnusablePathError } from "../run/run-errors.ts";
import type { InputName } from "../run/source.ts";
import { getInputLabel } from "../run/source.ts";
import { COPILOT_SESSION_DIRECTORY } from "../transcript/engines/copilot/engine.ts";
import type { GuardedEngine } from "../transcript/engines/engine.ts";
import { GUARDED_ENGINES } from "../transcript/engines/registry.ts";
import type { Host } from "./host.ts";
import { describeInvalidMode, EXIT, readModeVariable } from "./host.ts";
import { createPolicyOption, createRootOption, createStagingOption, formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

const MAX_LISTED_INPUTS = 20;

interface ArmOptions {
  readonly into: string;
  readonly policy: string;
  readonly root: string;
  readonly staging?: string;
  readonly guard?: string;
}

export function registerArmCommand(cli: Cli): void {
  const guardHelp = "add the guard's hooks to this engine's user-level settings";
  cli.program
    .command("arm")
    .description("before the agent runs: validate the policy, seal the inputs that set requirements, install the guard")
    .requiredOption("--into <dir>", "a directory that the agent cannot write, outside --root and --staging")
    .addOption(createPolicyOption().default(DEFAULT_POLICY))
    .addOption(createRootOption())
    .addOption(createStagingOption())
    .addOption(new Option("--guard <engine>", guardHelp).choices(GUARDED_ENGINES.map(({ id }) => id)))
    .addHelpText(
      "after",
      formatExamples(
        'dispatch-gate arm --into "$RUNNER_TEMP/gh-aw/dispatch-gate/armed" --policy policy.yml --guard claude',
      ),
    )
    .action(cli.createAction((options: ArmOptions) => runArm(options, cli)));
}

async function runArm(options: ArmOptions, { host, loadPolicy }: Cli): Promise<number> {
  const { env } = host;
  const armedDirectory = resolve(options.into);
  const root = resolve(options.root);
  const staging = options.staging && resolve(options.staging);
  // This comes first, so that Copilot CLI's log is kept for a replay even if the policy is invalid.
  if (env.GITHUB_ENV && !env.AWF_SESSION_STATE_DIR) {
    appendFileSync(env.GITHUB_ENV, `AWF_SESSION_STATE_DIR=${join(root, COPILOT_SESSION_DIRECTORY)}\n`);
  }

  const policy = await loadPolicy(options.policy);
  const mode = readModeVariable(host);
  if (!mode) throw new UserError(describeInvalidMode(host));
  requireOutside(armedDirectory, "--root", root);
  if (staging) requireOutside(armedDirectory, "--staging", staging);

  mkdirSync(root, { recursive: true });
  mkdirSync(staging ?? join(root, FILES.staging), { recursive: true });
  openRunHistory(root).clear();
  const sealed = await readInputsToSeal(policy, root, staging);
  const defaultRawQueue = env.RUNNER_TEMP && join(env.RUNNER_TEMP, "gh-aw/safeoutputs/outputs.jsonl");
  const rawQueue = env.GH_AW_SAFE_OUTPUTS || defaultRawQueue;
  const engine = options.guard === undefined ? undefined : getGuardedEngine(options.guard, "--guard");
  if (engine && !env.HOME)
    throw new UserError(`HOME is not set, so --guard ${engine.id} cannot locate the engine's settings.`);
  const hookFiles = engine && listSettingsFiles(engine, env);
  const jobVariables = readJobVariables(env);
  const state = { toolVersion: TOOL_VERSION, policy, mode, root, staging, rawQueue, hookFiles, jobVariables, sealed };
  writeStateWithHooks(armedDirectory, state, engine, host);
  await host.writeCodeCache(armedDirectory);

  host.writeStdout(formatArmedState(state, host));
  return EXIT.ok;
}

/** A failure leaves no hook, because no `check` would find it. */
function writeStateWithHooks(
  armedDirectory: string,
  state: ArmedState,
  engine: GuardedEngine | undefined,
  host: Host,
): void {
  const { hookFiles = [] } = state;
  mkdirSync(armedDirectory, { recursive: true });
  try {
    if (engine) for (const file of hookFiles) installHooks(engine, file, host.selfCommand, armedDirectory);
    writeArmedState(armedDirectory, state);
  } catch (thrown) {
    for (const file of hookFiles) captureErrorMessage(() => removeHooks(file, armedDirectory));
    throw thrown;
  }
}

function requireOutside(armedDirectory: string, option: string, writableDirectory: string): void {
  if (!isInsideDirectory(writableDirectory, armedDirectory)) return;
  throw new UserError(
    `--into ${armedDirectory} is inside ${option} ${writableDirectory}, which the agent can write. ` +
      `Pass a directory outside ${option}.`,
  );
}

/** Skips an absent input. Throws for one that cannot be read, which the agent could otherwise replace undetected. */
async function readInputsToSeal(policy: Policy, root: string, staging: string | undefined): Promise<SealedInputs> {
  const source = await createDiskSource(toQueue({}), { root, staging }, ABSENT);
  const sealed: Record<string, string> = {};
  for (const name of listSealedInputs(source, policy)) {
    const input = source.read(name);
    if (input.state === "present") sealed[name] = input.value;
    if (input.state !== "damaged") continue;
    const unusablePath = getUnusablePath(input);
    if (unusablePath) throw new UnusablePathError(unusablePath);
    const directory = name.startsWith("root/") ? root : (staging ?? join(root, FILES.staging));
    const path = join(directory, getInputLabel(name));
    throw new UserError(`Cannot seal ${path}: it ${describeReadFailure(input)}. Correct the step that writes it.`);
  }
  return sealed;
}

function formatArmedState({ policy, mode, sealed, hookFiles }: ArmedState, host: Host): string {
  const sealedLabels = Object.keys(sealed).map((name) => getInputLabel(name as InputName));
  const output = new TerminalOutput(host.getStyle())
    .addText(`Armed with ${policy.name}: ${pluralize(policy.rules.length, "rule")}, in ${mode} mode.`)
    .addText(`Sealed: ${formatList(sealedLabels, MAX_LISTED_INPUTS) || "nothing"}.`);
  if (hookFiles) output.addText(`The guard's hooks are in ${formatList(hookFiles)}.`);
  return output.toString();
}
