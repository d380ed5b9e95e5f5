import { posix } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import type { ShellCommand } from "../../base/shell/command.ts";
import { listOptions } from "../gate-options.ts";
import { parseGateSource } from "../gate-source.ts";
import type { Installation } from "../init/steps.ts";
import type { Step } from "./lock-file.ts";
import { listStepCommands } from "./step-commands.ts";

/** A shell command that runs the gate. */
export interface GateCall {
  readonly step: Step;
  /** The gate's command, such as `check` or `arm`. */
  readonly commandName: string;
  /** The gate's path or package name. */
  readonly program: string;
  /** The tool that resolves `program` at run time, such as `npx`. */
  readonly packageRunner: string | undefined;
  readonly options: ReadonlyMap<string, string>;
  readonly isObserveMode: boolean;
  /** The script can succeed although the gate fails. */
  readonly isFailureDiscarded: boolean;
}

const PACKAGE_RUNNER = /^(?:npx|bunx|pnpx|(?:npm|pnpm|yarn) (?:exec|x|dlx|run)) /;
const GATE_NAME = /dispatch[-_]gate/i;
const COMMAND_NAME = /^[a-z][a-z-]*$/;
const POLICY_URL_PATH = /^[\w.%/-]+\.(?:ya?ml|json)$/;
const INFORMATIONAL_ARGUMENT = /^(?:help|--help|-h|--version|-V)$/;

export function listGateCalls(steps: readonly Step[]): GateCall[] {
  const mentionsGate = ({ script, env }: Step): boolean =>
    [script, ...Object.values(env)].some((text) => GATE_NAME.test(text));
  return steps
    .filter(mentionsGate)
    .flatMap((step) => listStepCommands(step).flatMap((command) => toGateCall(step, command) ?? []));
}

/** Whether the step fetches the gate or its policy through GitHub's contents API. */
export function isFetchStep({ script }: Step): boolean {
  return script.includes("dispatch-gate") && script.includes("/contents/");
}

/** Returns the policy that `steps` fetch, with `fetch-policy` or, as earlier releases did, with a shell function. */
export function findInstallation(steps: readonly Step[]): Installation | undefined {
  const options = listGateCalls(steps).find(({ commandName }) => commandName === "fetch-policy")?.options;
  const policyPath = options?.get("--policy");
  if (policyPath) return { policyPath, source: parseGateSource(options?.get("--source") ?? "") };
  const urlPath = steps
    .filter(isFetchStep)
    .flatMap(listStepCommands)
    // In any other command, a path outside `.github` is more likely that of the downloaded copy.
    .flatMap(({ words }) => words.filter((word) => words[0] === "fetch" || word.startsWith(".github/")))
    .find((word) => POLICY_URL_PATH.test(word));
  return urlPath ? { policyPath: unescapeUrl(urlPath), source: undefined } : undefined;
}

function toGateCall(step: Step, command: ShellCommand): GateCall | undefined {
  const { words, assignments, isFailureDiscarded } = command;
  const executable = posix.basename(words[0] ?? "");
  const packageRunner = PACKAGE_RUNNER.test(`${executable} ${words[1] ?? ""} `) ? executable : undefined;
  const programIndex = packageRunner ? findPackageIndex(words) : findProgramIndex(words, executable);
  const program = words[programIndex] ?? "";
  const args = words.slice(programIndex + 1).filter((word) => word !== "--");
  if (!GATE_NAME.test(program) || args.some((word) => INFORMATIONAL_ARGUMENT.test(word))) return undefined;

  const options = new Map(listOptions(args));
  const mode = options.get("--mode") ?? assignments.get("DISPATCH_GATE_MODE") ?? step.env.DISPATCH_GATE_MODE;
  const commandName = COMMAND_NAME.exec(args[0] ?? "")?.[0] ?? "check";
  return { step, commandName, program, packageRunner, options, isObserveMode: mode === "observe", isFailureDiscarded };
}

/** Returns the index of the gate's name in a package runner's command, skipping the value of `--package`. */
function findPackageIndex(words: readonly string[]): number {
  return words.findIndex((word, index) => {
    const isOptionOrValue = word.startsWith("-") || /^(?:--package|-p)$/.test(words[index - 1] ?? "");
    return GATE_NAME.test(word) && !isOptionOrValue;
  });
}

/** Returns the index of the script if `executable` is `node`, and otherwise that of the executable. */
function findProgramIndex(words: readonly string[], executable: string): number {
  if (executable !== "node") return 0;
  return words.findIndex((word, index) => index > 0 && !word.startsWith("-"));
}
