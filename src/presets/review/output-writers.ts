// Decides from the log's tool calls whether a sub-agent, and not the orchestrator, produced a role's file in `out/`.
import { basename } from "node:path";
import type { ShellCommand } from "../../base/shell/command.ts";
import { listWrittenFiles } from "../../transcript/file-writes.ts";
import type { ToolCall } from "../../transcript/model.ts";
import { isNotFailedOrDenied } from "../../transcript/model.ts";
import { normalizeRole } from "../../transcript/roles.ts";

/** These write a file only through a redirection. */
const READING_PROGRAM = /^(?:cat|cd|echo|grep|head|jq|ls|stat|tail|test|\[|wc)$/;

/** Files are compared by base name, because a command can change its directory. */
interface FileWrite {
  readonly order: number;
  readonly fileName: string;
  /** Set if the write copies or moves another file unchanged. */
  readonly sourceName?: string | undefined;
}

export interface FileActivity {
  readonly calls: readonly ToolCall[];
  readonly writes: readonly FileWrite[];
}

export function collectFileActivity(calls: readonly ToolCall[]): FileActivity {
  return { calls, writes: calls.filter(isNotFailedOrDenied).flatMap(listFileWrites) };
}

/** Returns the normalized roles whose files in `out/` the `calls` write. */
export function listWrittenOutputRoles(calls: readonly ToolCall[]): string[] {
  return calls
    .flatMap(listWrittenFiles)
    .flatMap((path) => /(?:^|\/)out\/([^/]+)\.json$/.exec(path)?.[1] ?? [])
    .map(normalizeRole);
}

/**
 * Returns which file of a sub-agent became the staged output of `role`: that `output` file itself, or `another` that may
 * have been copied there. Returns `undefined` if the sub-agent wrote none, or if the orchestrator wrote the file last.
 */
export function findProducedFile(
  role: string,
  agent: FileActivity,
  getOrchestratorActivity: () => FileActivity,
): "output" | "another" | undefined {
  const isOutputFile = (fileName: string): boolean => normalizeRole(fileName) === `${role}.json`;
  const outputWrites = agent.writes.filter(({ fileName }) => isOutputFile(fileName));
  const namingCall = agent.calls.findLast((call) => mayWriteThroughProgram(call, `${role}.json`));
  const agentWriteOrder = (outputWrites.at(-1) ?? namingCall)?.order;
  if (agentWriteOrder === undefined && agent.writes.length === 0) return undefined;

  const orchestratorWrite = getOrchestratorActivity().writes.findLast(({ fileName }) => isOutputFile(fileName));
  const isLastWrite = orchestratorWrite !== undefined && orchestratorWrite.order > (agentWriteOrder ?? -1);
  const isCopy = agent.writes.some(({ fileName }) => fileName === orchestratorWrite?.sourceName);
  if (isLastWrite && !isCopy) return undefined;
  return outputWrites.length > 0 ? "output" : "another";
}

/** A program such as `python` can write the file without a redirection. */
function mayWriteThroughProgram({ script, outcome }: ToolCall, fileName: string): boolean {
  const commands = outcome === "succeeded" ? (script?.getCommandsIfMentioned(fileName) ?? []) : [];
  return commands.some(({ words: [program = ""] }) => !READING_PROGRAM.test(program));
}

/** `cat` writes only with a redirection, and `sed` only with an option. Most calls of both only read. */
const MAY_COPY_OR_EDIT = /\b(?:cp|mv)\b|>|\s(?:-[a-zA-Z]{0,8}i|--in-place)/;

function listFileWrites(call: ToolCall): FileWrite[] {
  const { order, script } = call;
  const commandWrites = script?.getCommandsIfMentioned(MAY_COPY_OR_EDIT).flatMap(parseCommandWrite) ?? [];
  const commandFileNames = new Set(commandWrites.map(({ fileName }) => fileName));
  const otherWrites = listWrittenFiles(call)
    .map((path) => ({ fileName: basename(path) }))
    .filter(({ fileName }) => !commandFileNames.has(fileName));
  return [...commandWrites, ...otherWrites].map((write) => ({ ...write, order }));
}

function parseCommandWrite({ words: [program, ...args], outputFiles }: ShellCommand): Omit<FileWrite, "order">[] {
  const operands = args.filter((arg) => !arg.startsWith("-")).map((path) => basename(path));
  const [sourceName, fileName] = operands;
  const isCopy = (program === "cp" || program === "mv") && operands.length === 2;
  if (isCopy && fileName) return [{ fileName, sourceName }];
  if (program === "cat" && operands.length === 1) {
    return outputFiles.map((path) => ({ fileName: basename(path), sourceName }));
  }
  const overwritesOperands = program === "sed" && args.some((arg) => /^(?:-[a-zA-Z]*i|--in-place)/.test(arg));
  return overwritesOperands ? operands.map((operand) => ({ fileName: operand })) : [];
}
