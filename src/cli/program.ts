import { Command, CommanderError } from "commander";
import { TOOL_VERSION } from "../base/version.ts";
import type { PolicyLoader } from "../policy/policy.ts";
import type { Context, Host } from "./host.ts";
import { EXIT, reportFailure } from "./host.ts";
import { formatExamples } from "./options.ts";
import { getCommandName } from "./select-entry.ts";

/** Runs a command line and returns its exit code. */
export type Main = (args: readonly string[], host: Host) => Promise<number>;

/** The argument of each command's `register` function. */
export interface Cli<Loader = PolicyLoader> extends Context<Loader> {
  readonly program: Command;
  /** Wraps `handler` as a commander action. The handler's result becomes the exit code. */
  createAction<Args extends unknown[]>(
    handler: (...args: Args) => number | Promise<number>,
  ): (...args: Args) => Promise<void>;
}

/** For each command name, a function that loads the command's `register` function. */
export type Commands<Loader> = Readonly<Record<string, () => Promise<(cli: Cli<Loader>) => void>>>;

export function createMain<Loader>(commands: Commands<Loader>, loadPolicy: Loader): Main {
  return async (args, host) => {
    let exitCode: number = EXIT.ok;
    const cli: Cli<Loader> = {
      program: createProgram(host),
      host,
      loadPolicy,
      createAction(handler) {
        return async (...actionArgs) => {
          exitCode = await handler(...actionArgs);
        };
      },
    };
    try {
      await registerCommands(cli, commands, args);
      await cli.program.parseAsync(args, { from: "user" });
      return exitCode;
    } catch (thrown) {
      if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? EXIT.ok : getUsageExitCode(args);
      return reportFailure(thrown, host);
    }
  };
}

/** Loads only the command that `args` runs. Help and error messages need all commands. */
async function registerCommands<Loader>(
  cli: Cli<Loader>,
  commands: Commands<Loader>,
  args: readonly string[],
): Promise<void> {
  const commandName = getCommandName(args);
  const selected = Object.entries(commands).filter(([name]) => name === commandName);
  for (const [, loadCommand] of selected.length > 0 ? selected : Object.entries(commands)) {
    const registerCommand = await loadCommand();
    registerCommand(cli);
  }
}

function createProgram(host: Host): Command {
  return new Command("dispatch-gate")
    .description("Withholds an AI orchestrator's queued verdict when the sub-agents behind it did not run.")
    .version(TOOL_VERSION)
    .exitOverride()
    .hook("preAction", (_, command) => rejectEmptyValues(command))
    .configureOutput({ writeOut: host.writeStdout, writeErr: host.writeStderr })
    .showHelpAfterError(
      "See `dispatch-gate --help` for the commands, and `dispatch-gate COMMAND --help` for their options.",
    )
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate init .github/workflows/review.md   # add the gate to a workflow",
        "dispatch-gate --root ./run --mode observe        # check a run; see `check --help`",
        "dispatch-gate replay ./download                  # explain why a run was blocked",
      ),
    );
}

/** An unset shell variable expands to an empty value, which must not disable an option silently. */
function rejectEmptyValues(command: Command): void {
  const isBlank = (value: unknown): boolean => typeof value === "string" && value.trim() === "";
  const [name] = Object.entries(command.optsWithGlobals()).find(([, value]) => [value].flat().some(isBlank)) ?? [];
  if (name) command.error(`error: --${name.replace(/[A-Z]/g, "-$&").toLowerCase()} must not be empty`);
}

/** An engine treats a hook's exit code 2 as a denial, so a usage error in a hook exits 1. */
function getUsageExitCode(args: readonly string[]): number {
  const isHook = args[0] === "guard" || (args.includes("ledger") && args.includes("hook"));
  return isHook ? EXIT.findings : EXIT.usage;
}
