// Finds the tool calls that a `tool-calls` rule names. Only their positions, callers and outcomes are saved.
import { posix } from "node:path";
import { defineObjectCodec, FLAG, NUMBER, STRING } from "../base/codec.ts";
import { deduplicate, groupBy } from "../base/collections.ts";
import { compileGlob, hasGlobSyntax } from "../base/glob.ts";
import type { ShellCommand } from "../base/shell/command.ts";
import { normalizeCommand } from "../base/shell/launchers.ts";
import type { LogExtract } from "../run/extract.ts";
import { parseCommandPattern } from "../transcript/command-matching.ts";
import { listEditScopes } from "../transcript/edit-scopes.ts";
import { listFileEdits } from "../transcript/edits.ts";
import type { FileAccess } from "../transcript/file-reads.ts";
import { listFileReads } from "../transcript/file-reads.ts";
import { parseGitCommand } from "../transcript/git-commands.ts";
import type { ToolCall, TranscriptContent } from "../transcript/model.ts";
import { listNamedWrites } from "../transcript/named-writes.ts";
import { isPostCommand } from "../transcript/posts.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { GENERATED_PATH } from "../transcript/shell-edits.ts";
import { listToolNames } from "../transcript/tool-use.ts";
import { createPathFinder } from "./path-matching.ts";
import { compileScopeMatcher } from "./scope-matching.ts";

export const CALL_KINDS = ["tool", "runs", "reads", "edits", "skill"] as const;
export type CallKind = (typeof CALL_KINDS)[number];

export interface CallQuery {
  readonly kind: CallKind;
  readonly entries: readonly string[];
  /** The entries come from a reference, so they are not globs. */
  readonly isExact: boolean;
}

/** One call, or one command of a shell call, that matches an entry and was not denied. */
export interface MatchedCall extends Pick<ToolCall, "order" | "location" | "callerIndex"> {
  readonly commandIndex?: number | undefined;
  readonly resultOrder: number | undefined;
  readonly hasSucceeded: boolean;
  /** It posts and has no result yet, as the call that the guard evaluates. */
  readonly isPendingPost: boolean;
  /** It edits files that it does not name, which can include a match. It counts for `max`, and not for `min`. */
  readonly isPossibleEdit: boolean;
}

type CallFinder = (entry: string) => MatchedCall[];

const SKILL_FILE = "SKILL.md";
const XARGS_OPTION_WITH_VALUE = /^-[adEILnPs]$/;

const MATCHED_CALL_CODEC = defineObjectCodec<MatchedCall>({
  order: ["order", NUMBER],
  location: ["where", STRING],
  callerIndex: ["caller", NUMBER.optional],
  commandIndex: ["command", NUMBER.optional],
  resultOrder: ["ended", NUMBER.optional],
  hasSucceeded: ["succeeded", FLAG],
  isPendingPost: ["pendingPost", FLAG],
  isPossibleEdit: ["possibleEdit", FLAG],
});

/** For each entry of `query`, the calls that match it. */
export function createCallsExtract(query: CallQuery): LogExtract<readonly (readonly MatchedCall[])[]> {
  const { kind, entries, isExact } = query;
  return {
    id: `calls with ${kind} ${isExact ? "exactly " : ""}${JSON.stringify(entries)}`,
    codec: MATCHED_CALL_CODEC.list.list,
    extract: (content) => entries.map(createCallFinder(query, content)),
  };
}

function createCallFinder({ kind, isExact }: CallQuery, content: TranscriptContent): CallFinder {
  const { workingDirectory } = content;
  const calls = content.calls.filter(({ outcome }) => outcome !== "denied");
  const findByPath = (accesses: readonly FileAccess[]): CallFinder => {
    const findCalls = createPathFinder(accesses, isExact, workingDirectory);
    return (entry) => findCalls(entry).map((call) => toMatchedCall(call));
  };
  switch (kind) {
    case "tool":
      return (entry) => findToolCalls(calls, entry, isExact);
    case "runs":
      return (entry) => findCommands(calls, parseCommandPattern(entry) ?? [entry]);
    case "skill":
      return (entry) => findSkillLoads(content, calls, entry).map((call) => toMatchedCall(call));
    case "reads":
      return findByPath(listFileReads(content));
    case "edits":
      return createEditFinder(content, isExact, findByPath);
  }
}

function createEditFinder(
  content: TranscriptContent,
  isExact: boolean,
  findByPath: (accesses: readonly FileAccess[]) => CallFinder,
): CallFinder {
  const scopes = listEditScopes(content);
  const toolAndShellEdits = listFileEdits(content).flatMap(({ path, call }) => {
    // Without the working directory, a path that the call gave as absolute is relative to the file system's root.
    const isAbsolute = !content.workingDirectory && call.editedPaths.includes(`/${path}`);
    return path ? { path: isAbsolute ? `/${path}` : path, call } : [];
  });
  const edits = [...toolAndShellEdits, ...scopes.filter(({ kind }) => kind === "file")];
  const [findEdits, findWrites] = [findByPath(edits), findByPath([...edits, ...listNamedWrites(content)])];
  return (entry) => {
    const namedEdits = isExplicitTarget(entry) ? findWrites(entry) : findEdits(entry);
    const namedOrders = new Set(namedEdits.map(({ order }) => order));
    const possibleEdits = deduplicate(scopes.filter(compileScopeMatcher(entry, isExact)).map(({ call }) => call))
      .filter(({ order }) => !namedOrders.has(order))
      .map((call) => ({ ...toMatchedCall(call), hasSucceeded: false, isPendingPost: false, isPossibleEdit: true }));
    return [...namedEdits, ...possibleEdits].sort((a, b) => a.order - b.order);
  };
}

/** Build output, logs and files outside the checkout count only for an entry that names them, and not for `**`. */
function isExplicitTarget(entry: string): boolean {
  const isSingleFile = !hasGlobSyntax(entry) && posix.extname(entry) !== "";
  const isOutsideCheckout = /^(?:[/~$]|\.\.\/)/.test(entry);
  return isSingleFile || isOutsideCheckout || (!entry.startsWith("!") && GENERATED_PATH.test(posix.normalize(entry)));
}

function toMatchedCall(call: ToolCall, commandIndex?: number): MatchedCall {
  const { order, location, callerIndex, outcome, result, script, postRequests } = call;
  const command = commandIndex === undefined ? undefined : script?.commands[commandIndex];
  // The guard gives the call that it evaluates an assumed result, at the call's own order.
  const isPending = outcome === undefined || result?.order === order;
  const isStatusUnknown = result?.isStatusHidden || command?.isFailureDiscarded || command?.isConditional;
  return {
    order,
    location,
    callerIndex,
    commandIndex,
    resultOrder: result?.order,
    hasSucceeded: outcome === "succeeded" && !isStatusUnknown,
    isPossibleEdit: false,
    isPendingPost: isPending && postRequests.length > 0 && (!command || isPostCommand(command)),
  };
}

function findCommands(
  calls: readonly ToolCall[],
  pattern: readonly string[],
  accepts: (command: ShellCommand) => boolean = () => true,
): MatchedCall[] {
  const startsWithPattern = (words: readonly string[]): boolean =>
    pattern.every((word, index) => word === words[index]);
  const isMatch = (command: ShellCommand): boolean =>
    listSpellings(command).some(startsWithPattern) && accepts(command);
  return calls.flatMap((call) => {
    const commands = call.script?.getCommandsIfMentioned(pattern[0] ?? "") ?? [];
    return commands.flatMap((command, index) => (isMatch(command) ? toMatchedCall(call, index) : []));
  });
}

/** Returns the words of `command` as they are, without a launcher or `xargs`, and without the global options of Git or gh. */
function listSpellings(command: ShellCommand): (readonly string[])[] {
  const git = parseGitCommand(command);
  const normalizedWords = normalizeCommand(command.words);
  const gitWords = git && normalizedWords[0] === "git" ? [["git", git.subcommand, ...git.args]] : [];
  const launchedWords = removeXargs(normalizedWords);
  return [command.words, normalizedWords, ...gitWords, launchedWords, removeRepositoryOption(launchedWords)];
}

function removeXargs(words: readonly string[]): readonly string[] {
  if (words[0] !== "xargs") return words;
  const isProgram = (word: string, index: number): boolean =>
    index > 0 && !word.startsWith("-") && !XARGS_OPTION_WITH_VALUE.test(words[index - 1] ?? "");
  return normalizeCommand(words.slice(Math.max(words.findIndex(isProgram), 0)));
}

function removeRepositoryOption(words: readonly string[]): readonly string[] {
  if (words[0] !== "gh") return words;
  const isOption = (word = ""): boolean => word === "-R" || word === "--repo";
  return words.filter((word, index) => !isOption(word) && !isOption(words[index - 1]) && !word.startsWith("--repo="));
}

/** Some engines replace `-` in a name with `_`. */
function normalizeToolName(name: string): string {
  return name.toLowerCase().replaceAll("_", "-");
}

function findToolCalls(calls: readonly ToolCall[], glob: string, isExact: boolean): MatchedCall[] {
  // A tool has several names, and a negated glob selects it only if none of them matches.
  const isNegated = !isExact && glob.startsWith("!");
  const pattern = normalizeToolName(glob.slice(isNegated ? 1 : 0));
  const matchesPattern = isExact ? (name: string): boolean => name === pattern : compileGlob(pattern);
  const matchesName = (name: string): boolean => matchesPattern(normalizeToolName(name));
  const toolCalls = Array.from(groupBy(calls, ({ toolName }) => toolName))
    .filter(([toolName]) => listToolNames(toolName).some(matchesName) !== isNegated)
    .flatMap(([, group]) => group.map((call) => toMatchedCall(call)));

  // gh-aw makes each server a command. With a wildcard in its name, every program would count as a server.
  const server = glob.slice(0, Math.max(glob.indexOf("."), 0));
  const callsTool = ({ words: [, tool = "-", firstArg = ""] }: ShellCommand): boolean => {
    const asksForHelp = tool.startsWith("-") || /^(?:--help|-h)$/.test(firstArg);
    return !asksForHelp && matchesName(`${server}.${tool}`);
  };
  const commands = server && !hasGlobSyntax(server) ? findCommands(calls, [server], callsTool) : [];
  return [...toolCalls, ...commands].sort((a, b) => a.order - b.order);
}

/** An engine without a tool for skills loads one by reading its SKILL.md. */
function findSkillLoads(content: TranscriptContent, calls: readonly ToolCall[], name: string): ToolCall[] {
  const isNamed = (skill: string | undefined): boolean =>
    skill !== undefined && normalizeRole(skill.replace(/^\//, "")) === normalizeRole(name);
  const candidates = calls.filter(({ script }) => script?.mentions(SKILL_FILE) ?? true);
  const reads = listFileReads(content, candidates).filter(
    ({ path }) => posix.basename(path) === SKILL_FILE && isNamed(posix.basename(posix.dirname(path))),
  );
  const loads = [...calls.filter(({ skill }) => isNamed(skill)), ...reads.map(({ call }) => call)];
  return deduplicate(loads).sort((a, b) => a.order - b.order);
}
