import { asNumber, asObject, asText } from "../../../base/json.ts";
import { parseObject } from "./thread.ts";

/** The result of a command or a patch, without the header in which Codex reports it to the model. */
export interface CommandOutput {
  readonly text: string;
  readonly exitCode: number | undefined;
  /** The id by which `write_stdin` polls a command that is still running. */
  readonly processId: string | undefined;
}

/** The header starts the output, or follows a `Command:` line. Only the header is searched: a command can print the same. */
const STATUS_HEADER =
  /^(?:Chunk ID: .*\n)?Wall time: .*\nProcess (?:exited with code (-?\d+)|running with session ID (\d+))\n(?:.+\n){0,3}?Output:\n?/;
const EXIT_CODE_HEADER = /^Exit code: (-?\d+)\n(?:.+\n){0,3}?Output:\n?/;
/** Codex runs a patch itself when a command passes it to `apply_patch`, and wraps the patch's result. */
const PATCH_WRAPPER = /^Wall time: .*\nOutput:\n/;

/** Returns neither an exit code nor a process id if `output` is Codex's own message, such as a refusal. */
export function parseCommandOutput(output: string): CommandOutput {
  const headerOffset = output.startsWith("Command: ") ? output.indexOf("\nChunk ID: ") + 1 : 0;
  const text = output.slice(headerOffset).replace(PATCH_WRAPPER, "");
  const header = STATUS_HEADER.exec(text) ?? EXIT_CODE_HEADER.exec(text);
  if (header)
    return { text: text.slice(header[0].length), exitCode: asNumber(Number(header[1])), processId: header[2] };
  const result = parseObject(text);
  return {
    text: asText(result.output) ?? text,
    exitCode: asNumber(result.exit_code ?? asObject(result.metadata).exit_code),
    processId: asNumber(result.session_id)?.toString(),
  };
}
