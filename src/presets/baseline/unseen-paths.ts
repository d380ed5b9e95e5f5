// The transcript keeps no output of a call, so a file is unseen only if no call can have shown it.
import { posix } from "node:path";
import { getBasename, isSameFile, mentionsFile } from "../../transcript/answers/file-references.ts";
import { listFileReads } from "../../transcript/file-reads.ts";
import type { ToolCall, TranscriptContent } from "../../transcript/model.ts";

/** A program that prints only the files that it names. */
const TRANSPARENT_PROGRAM = /^(?:cat|sed|head|tail|nl|cd|echo|printf|safeoutputs)$/;
/** A file that can hold a diff, or a list of other files. */
const LISTING_FILE = /\.(?:diff|patch|jsonl?|txt|log)$|^\/tmp\/|\*/;

/** Returns those of `paths` that appear in no call other than a post, and in no sub-agent's prompt or answer. */
export function listUnseenPaths(content: TranscriptContent, paths: readonly string[]): string[] {
  const calls = content.calls.filter(({ outcome }) => outcome !== "denied");
  if (calls.some(mayShowAnyFile)) return [];
  const readPaths = listFileReads(content).map(({ path }) => path);
  if (readPaths.some((path) => LISTING_FILE.test(path))) return [];
  const accessedPaths = [...readPaths, ...calls.flatMap(({ editedPaths }) => editedPaths)];
  const agentText = content.texts.flatMap(({ prompts, answer = "" }) => [...prompts, answer]).join("\n");
  return paths.filter(
    (path) =>
      !accessedPaths.some((other) => isSameFile(other, posix.normalize(path))) && !mentionsFile(agentText, path),
  );
}

function mayShowAnyFile({ script, readPaths = [], editedPaths, postRequests }: ToolCall): boolean {
  if (!script) return readPaths.length + editedPaths.length + postRequests.length === 0;
  const { commands } = script;
  return commands.length === 0 || commands.some(({ words }) => !TRANSPARENT_PROGRAM.test(getBasename(words[0] ?? "")));
}
