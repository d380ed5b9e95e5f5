import { fstatSync, readSync, statSync, writeSync } from "node:fs";
import { describeCause, getErrorCode } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ReadResult } from "../base/read-result.ts";
import { toDamaged, toPresent } from "../base/read-result.ts";
import type { Style } from "../report/terminal-output.ts";
import { writeCodeCache } from "./code-cache.ts";
import type { Host } from "./host.ts";
import { EXIT } from "./host.ts";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;
const CHUNK_BYTES = 64 * 1024;

/** Uses the file descriptors directly, because initializing Node's streams would add a tenth to every check. */
export function createProcessHost(): Host {
  return {
    env: process.env,
    selfCommand: process.argv.slice(0, 2),
    writeStdout: (text) => writeText(STDOUT, text),
    writeStderr: (text) => writeText(STDERR, text),
    getStyle,
    readStdin,
    getTerminal: () => (isTerminal(STDERR) ? process.stderr : undefined),
    writeCodeCache,
  };
}

function getStyle(): Style {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isOnTerminal = isTerminal(STDOUT);
  const supportsColor = FORCE_COLOR ? !["0", "false"].includes(FORCE_COLOR) : isOnTerminal && TERM !== "dumb";
  // Loading picocolors initializes Node's streams, so it is loaded on demand.
  const colors: Style["colors"] = supportsColor && !NO_COLOR ? require("picocolors").createColors(true) : undefined;
  return { colors, width: (isOnTerminal && process.stdout.columns) || undefined };
}

/** Loading `node:tty` initializes Node's streams, so pipes, files and /dev/null are excluded first. */
function isTerminal(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  if (!stats.isCharacterDevice()) return false;
  const isNullDevice = stats.rdev === statSync("/dev/null", { throwIfNoEntry: false })?.rdev;
  return !isNullDevice && process.getBuiltinModule("node:tty").isatty(descriptor);
}

function writeText(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  try {
    let offset = 0;
    while (offset < bytes.length) offset += retryWhileBusy(() => writeSync(descriptor, bytes, offset));
  } catch (error) {
    // A reader such as `head` may close the pipe. Any other lost output turns exit code 0 into a failure.
    if (getErrorCode(error) === "EPIPE" || descriptor === STDERR) return;
    writeText(STDERR, `dispatch-gate: standard output could not be written: ${describeCause(error)}.\n`);
    process.once("exit", () => {
      process.exitCode ||= EXIT.failure;
    });
  }
}

function readStdin(): ReadResult<Uint8Array> {
  const maxBytes = LIMITS.payloadBytes;
  try {
    if (isTerminal(STDIN)) return toPresent(new Uint8Array());
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunks: Uint8Array[] = [];
    for (let byteCount = 0; byteCount <= maxBytes; ) {
      const length = retryWhileBusy(() => readSync(STDIN, buffer));
      if (length === 0) return toPresent(Buffer.concat(chunks));
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      byteCount += length;
    }
    return toDamaged({ kind: "too-large", maxBytes });
  } catch (error) {
    return toDamaged({ kind: "read-failed", cause: describeCause(error) });
  }
}

/** The parent process may have made the descriptor non-blocking. Retries every millisecond on `EAGAIN`. */
function retryWhileBusy(transferBytes: () => number): number {
  for (;;) {
    try {
      return transferBytes();
    } catch (error) {
      if (getErrorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
