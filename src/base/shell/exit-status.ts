// Decides when a script's exit status shows the status of one of its commands.
import type { AndOr, Statement } from "unbash";

/** What is known of a syntax node, given that the script exited 0. */
export interface StatusContext {
  /** The node ran. */
  readonly isReached: boolean;
  /** A non-zero status of the node would have become the script's. */
  readonly failurePropagates: boolean;
  /** A non-zero exit of the current shell or subshell would have become the script's status. */
  readonly exitPropagates: boolean;
  /** The node is a condition, so `set -e` does not apply to it. */
  readonly isCondition: boolean;
  /** `$?` is non-zero when the node starts, because it is the right operand of `||`. */
  readonly followsFailure: boolean;
  readonly isFailureDiscarded: boolean;
  readonly isConditional: boolean;
}

export const TOP_LEVEL_CONTEXT: StatusContext = {
  isReached: true,
  failurePropagates: true,
  exitPropagates: true,
  isCondition: false,
  followsFailure: false,
  isFailureDiscarded: false,
  isConditional: false,
};

/** For a node that may not have run, or whose status is never seen. */
export const HIDDEN_STATUS_CONTEXT: StatusContext = {
  ...TOP_LEVEL_CONTEXT,
  isReached: false,
  failurePropagates: false,
  exitPropagates: false,
};

export interface ShellOptions {
  readonly errexit: boolean;
  readonly pipefail: boolean;
}

export const DEFAULT_OPTIONS: ShellOptions = { errexit: false, pipefail: false };

/** Applies the arguments of `set` or `bash`, such as `-euo pipefail`. */
export function applyShellOptions(options: ShellOptions, args: readonly string[]): ShellOptions {
  let { errexit, pipefail } = options;
  args.forEach((word, index) => {
    const isEnabled = (/^[-+]/.test(word) ? word : args[index - 1])?.startsWith("-") === true;
    if (word === "pipefail") pipefail = isEnabled;
    else if (/^(?:errexit|[-+][a-z]*e[a-z]*)$/.test(word)) errexit = isEnabled;
  });
  return { errexit, pipefail };
}

/** Whether the failure of a command, pipeline or subshell fails the script, by its position or by `set -e`. */
export function doesFailScript(context: StatusContext, { errexit }: ShellOptions): boolean {
  return context.failurePropagates || (errexit && !context.isCondition && context.exitPropagates);
}

/** Whether `exit STATUS` can end the shell with success. A status in a variable is assumed to be a failure's. */
export function isSuccessfulExit(status: string | undefined, { followsFailure }: StatusContext): boolean {
  return status === undefined || status === "$?" ? !followsFailure : Number(status) % 256 === 0;
}

export function enterSubshell(context: StatusContext, failurePropagates: boolean): StatusContext {
  return { ...context, failurePropagates, exitPropagates: failurePropagates };
}

/** Returns the context of each operand of an `&&` and `||` list. */
export function deriveOperandContexts({ commands, operators }: AndOr, context: StatusContext): StatusContext[] {
  // A failure skips each later `&&` operand and runs the next `||` operand, so this works from the right.
  const failureHandling: Pick<StatusContext, "failurePropagates" | "isFailureDiscarded">[] = [];
  let { failurePropagates, isFailureDiscarded } = context;
  for (let index = commands.length - 1; index >= 0; index -= 1) {
    const handler = operators[index] === "||" ? classifyHandler(commands[index + 1]) : "fails";
    if (handler === "exits") [failurePropagates, isFailureDiscarded] = [context.exitPropagates, false];
    if (handler === "recovers") [failurePropagates, isFailureDiscarded] = [false, true];
    failureHandling[index] = { failurePropagates, isFailureDiscarded };
  }

  let followsOnlyCd = true;
  let followsTest = false;
  return commands.map((_, index) => {
    const isAfterAnd = operators[index - 1] === "&&";
    // `cd` is assumed to succeed.
    if (index > 0) followsOnlyCd &&= isAfterAnd && getCommandWord(commands[index - 1]) === "cd";
    const predecessorsSucceeded =
      followsOnlyCd || (isAfterAnd && failureHandling[index - 1]?.failurePropagates === true);
    followsTest ||= isTest(commands[index - 1]);
    const canBeSkipped = index > 0 && (!isAfterAnd || (followsTest && !predecessorsSucceeded));
    return {
      ...context,
      isConditional: context.isConditional || canBeSkipped,
      ...failureHandling[index],
      isReached: context.isReached && predecessorsSucceeded,
      isCondition: context.isCondition || index < commands.length - 1,
      followsFailure: index === 0 ? context.followsFailure : !isAfterAnd,
    };
  });
}

/** Says what the right operand of `||` does with the failure of the left one. */
function classifyHandler(node: Statement["command"] | undefined, isDirect = true): "exits" | "fails" | "recovers" {
  if (node?.type === "BraceGroup" || node?.type === "Subshell") {
    const statements = node.body.commands;
    const mayExitEarlier = statements.slice(0, -1).some(({ command }) => mayExit(command));
    if (mayExitEarlier || statements.at(-1)?.background) return "recovers";
    const last = classifyHandler(statements.at(-1)?.command, isDirect && statements.length === 1);
    return node.type === "Subshell" && last === "exits" ? "fails" : last;
  }
  if (node?.type !== "Command") return "recovers";
  const program = getCommandWord(node);
  if (program !== "exit") return program === "false" ? "fails" : "recovers";
  // A bare `exit` and `exit $?` return the status of the previous command, which in a longer group is another one.
  const status = node.args[0]?.text.replaceAll('"', "") ?? "$?";
  const isFailure = status === "$?" ? isDirect : /^\d{1,3}$/.test(status) && Number(status) % 256 !== 0;
  return isFailure ? "exits" : "recovers";
}

/** Whether `node` only decides whether the next operand runs. */
function isTest(node: Statement["command"] | undefined): boolean {
  return node?.type === "TestCommand" || /^(?:test|\[|false)$/.test(getCommandWord(node) ?? "");
}

/** Only simple commands and their pipelines are known not to end the shell. */
function mayExit(node: Statement["command"]): boolean {
  if (node.type === "Pipeline") return node.commands.some(mayExit);
  return node.type !== "Command" || /^(?:exit|exec|return)$/.test(getCommandWord(node) ?? "");
}

function getCommandWord(node: Statement["command"] | undefined): string | undefined {
  return node?.type === "Command" ? node.name?.value : undefined;
}
