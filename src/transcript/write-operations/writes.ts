// In a run without a queue, the write operations are the posts.
import { parseCommandPattern } from "../command-matching.ts";
import type { Post, ToolCall } from "../model.ts";
import { normalizeItemType } from "../posts.ts";
import type { ToolAction } from "../tool-action.ts";
import { listToolNames } from "../tool-use.ts";
import { findScriptWrites, isDryRun, listCommandWords } from "./script-writes.ts";
import type { WriteRequest } from "./write-request.ts";

/** An entry of a policy's `write-operations`. It has exactly one of `runs` and `tool`. */
export interface WriteOperation {
  readonly runs?: string | undefined;
  readonly tool?: string | undefined;
  readonly type?: string | undefined;
}

export interface Write {
  readonly request: WriteRequest;
  readonly post: Post;
}

export type WriteFinder = (action: ToolAction) => readonly WriteRequest[];

const DEFAULT_TYPE = "write_operation";

/** `operations` replace the built-in list. `compileGlob` compiles the `tool` of each. */
export function createWriteFinder(
  operations: readonly WriteOperation[] | undefined,
  compileGlob: (glob: string) => (toolName: string) => boolean,
): WriteFinder {
  if (!operations) return findBuiltInWrites;
  const finders = operations.map(({ runs, tool, type = DEFAULT_TYPE }): WriteFinder => {
    const itemType = normalizeItemType(type);
    if (tool === undefined) return createCommandFinder(parseCommandPattern(runs ?? "") ?? [], itemType);
    const matchesName = compileGlob(tool);
    return ({ toolName }) => (listToolNames(toolName).some(matchesName) ? [{ type: itemType }] : []);
  });
  return (action) => {
    const requests = finders.flatMap((findWrites) => findWrites(action));
    const builtInWrites = requests.length > 0 ? findBuiltInWrites(action) : [];
    const addFields = (request: WriteRequest): WriteRequest => {
      const builtInWrite = builtInWrites.find(({ commandIndex }) => commandIndex === request.commandIndex);
      return builtInWrite && request.type === DEFAULT_TYPE ? builtInWrite : { ...builtInWrite, ...request };
    };
    const byCommandIndex = new Map(requests.toReversed().map((request) => [request.commandIndex, addFields(request)]));
    return [...byCommandIndex.values()].sort((a, b) => (a.commandIndex ?? 0) - (b.commandIndex ?? 0));
  };
}

export function findBuiltInWrites({ script, toolWrite }: ToolAction): readonly WriteRequest[] {
  if (script) return findScriptWrites(script);
  return toolWrite ? [toolWrite] : [];
}

/** Returns the writes of `calls` that are not known to have failed. Of the revisable ones only the last counts. */
export function listWrites(calls: readonly ToolCall[], findWrites: WriteFinder): Write[] {
  const writes = calls.flatMap((call) => {
    const requests = call.outcome === "denied" ? [] : findWrites(call);
    return requests.filter((request) => mayHaveSucceeded(request, call)).map((request) => toWrite(request, call));
  });
  const lastRevision = writes.findLast(({ request }) => request.isRevisable);
  return writes.filter((write) => !write.request.isRevisable || write === lastRevision);
}

function toWrite(request: WriteRequest, { order, location, callerIndex }: ToolCall): Write {
  const { type, commandIndex } = request;
  const isBySubAgent = callerIndex !== undefined;
  return { request, post: { type, order, location, callerIndex, isBySubAgent, commandIndex } };
}

/** In `git push; false` the call fails because of a later command, and nothing before the write could prevent it. */
function mayHaveSucceeded({ commandIndex = 0 }: WriteRequest, { outcome, script }: ToolCall): boolean {
  if (outcome !== "failed") return true;
  return script?.commands.slice(0, commandIndex + 1).every(({ isStatusVisible }) => !isStatusVisible) ?? false;
}

function createCommandFinder(pattern: readonly string[], type: string): WriteFinder {
  return ({ script }) =>
    (script?.getCommandsIfMentioned(pattern[0] ?? "") ?? []).flatMap((command, commandIndex) => {
      const words = listCommandWords(command.words);
      const isMatch = listCommandWords(pattern).every((word, index) => word === words[index]);
      return isMatch && !isDryRun(command) ? [{ type, commandIndex }] : [];
    });
}
