import { formatErrorMessage } from "../base/errors.ts";
import { quote } from "../base/message-format.ts";
import type { ReadResult } from "../base/read-result.ts";
import type { PolicyLoader } from "../policy/policy.ts";
import type { Outcome } from "../policy/verdict.ts";
import { escapeLogLine } from "../report/escape.ts";
import type { Mode } from "../report/report.ts";
import type { Style } from "../report/terminal-output.ts";

/** A command's only access to its process, so that tests can run commands in-process. */
export interface Host {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The executable and the script that start this program. */
  readonly selfCommand: readonly string[];
  writeStdout(text: string): void;
  writeStderr(text: string): void;
  /** Returns the colors and the width of standard output. */
  getStyle(): Style;
  /** Stops reading after `LIMITS.payloadBytes`, and then returns a `too-large` error. */
  readStdin(): ReadResult<Uint8Array>;
  /** Returns standard error if it is a terminal. */
  getTerminal(): NodeJS.WritableStream | undefined;
  /** Writes the V8 code cache of `check` and `guard` into a directory that is already armed. Never throws. */
  writeCodeCache(armedDirectory: string): Promise<void>;
}

/** The dependencies of a command. The entry chooses the loader, so that the fast entry bundles no YAML parser. */
export interface Context<Loader = PolicyLoader> {
  readonly host: Host;
  readonly loadPolicy: Loader;
}

export const EXIT = { ok: 0, findings: 1, usage: 2, failure: 3 } as const;

export const EXIT_BY_OUTCOME: Readonly<Record<Outcome, number>> = {
  pass: EXIT.ok,
  block: EXIT.findings,
  error: EXIT.failure,
};

export const FORMATS = ["text", "json"] as const;
export type Format = (typeof FORMATS)[number];

export const ON_ERROR = ["block", "pass"] as const;

/** Returns the value of `--run`, or else the GitHub run id and attempt. */
export function getRunId(runOption: string | undefined, { env }: Host): string | undefined {
  return runOption || (env.GITHUB_RUN_ID ? `${env.GITHUB_RUN_ID}-${env.GITHUB_RUN_ATTEMPT || 1}` : undefined);
}

/** Returns `undefined` if `DISPATCH_GATE_MODE` is invalid. */
export function readModeVariable({ env }: Host): Mode | undefined {
  const value = env.DISPATCH_GATE_MODE?.trim().toLowerCase() || "enforce";
  return value === "enforce" || value === "observe" ? value : undefined;
}

export function describeInvalidMode({ env }: Host): string {
  return `DISPATCH_GATE_MODE is ${quote(env.DISPATCH_GATE_MODE)}. Set it to enforce or observe, or leave it empty.`;
}

/** Prints `thrown` on standard error, and returns the exit code. */
export function reportFailure(thrown: unknown, host: Host): number {
  host.writeStderr(`dispatch-gate: ${escapeLogLine(formatErrorMessage(thrown))}\n`);
  return EXIT.failure;
}
