// Recognizes the tool calls that queue a safe output.
import { basename } from "node:path";
import type { JsonObject } from "../base/json.ts";
import { parseJsonObject } from "../base/json.ts";
import type { ShellCommand, StandardInput } from "../base/shell/command.ts";
import type { ShellScript } from "./shell-script.ts";

/** An item that a tool call asks to queue. */
export interface PostRequest {
  readonly type: string;
  /** `undefined` if they are known only at run time. */
  readonly fields?: JsonObject | undefined;
  /** The file from which a shell command reads the fields. */
  readonly payloadFile?: string | undefined;
  /** The index of the posting command among the commands of its script. */
  readonly commandIndex?: number | undefined;
}

/** The type of a post that only a call's result shows. No item has it, because it is not normalized. */
export const UNIDENTIFIED_TYPE = "unidentified-item";

const SAFE_OUTPUT_TOOL = /^(?:mcp_{1,2})?safe_?outputs(?:__|[-_.])(.+)/;
const ITEM_TYPE = /^[a-z][\w-]{0,100}$/i;
const SAFE_OUTPUT_PROGRAM = "safeoutputs";

export function normalizeItemType(type: string): string {
  return type.trim().toLowerCase().replaceAll("-", "_");
}

export function findToolPostRequests(toolName: string, input: JsonObject | undefined): PostRequest[] {
  const type = SAFE_OUTPUT_TOOL.exec(toolName)?.[1];
  return type ? [{ type: normalizeItemType(type), fields: input }] : [];
}

export function isPostCommand({ words: [program = ""] }: ShellCommand): boolean {
  return basename(program) === SAFE_OUTPUT_PROGRAM;
}

/** Returns what `script` posts through gh-aw's `safeoutputs` command. */
export function findScriptPostRequests(script: ShellScript): PostRequest[] {
  if (!script.mentions(SAFE_OUTPUT_PROGRAM)) return [];
  const { commands } = script;
  if (commands.length === 0) return findMentionedRequests(script.getUnparsedText(SAFE_OUTPUT_PROGRAM) ?? "");
  const rewrittenFiles = new Set(commands.flatMap(({ outputFiles }) => outputFiles));
  return commands.flatMap((command, commandIndex) => {
    if (!isPostCommand(command)) return [];
    const [, type = "-", ...args] = command.words;
    const asksForHelp = type.startsWith("-") || /^(?:--help|-h)$/.test(args[0] ?? "");
    if (asksForHelp) return [];
    const readsStdin = args.length === 0 || args[0] === ".";
    const payload = readsStdin ? parseStdinPayload(command) : { fields: parseOptions(args, command.stdin) };
    const isKnown = !command.isDynamic && !rewrittenFiles.has(payload.payloadFile ?? "");
    // The word may be a variable, or text that must not be saved.
    if (!ITEM_TYPE.test(type)) return { type: UNIDENTIFIED_TYPE, commandIndex };
    return { type: normalizeItemType(type), commandIndex, ...(isKnown && payload) };
  });
}

/** In a script that cannot be parsed, each mention counts as a post, so that none can hide an earlier deadline. */
function findMentionedRequests(text: string): PostRequest[] {
  const mentions = text.matchAll(/\bsafeoutputs["']?[ \t]+["']?([a-z]+[_-][\w-]{1,100})?/g);
  return Array.from(mentions, ([, type]) => ({ type: type ? normalizeItemType(type) : UNIDENTIFIED_TYPE }));
}

/** gh-aw converts other options to lists and objects, by a schema that the gate does not have. */
const SCALAR_OPTION = /^(?:body|event|path|(?:start_)?line|side|title|message|reason|repo|\w+_(?:id|number))$/;

/** The value `.` means standard input. */
function parseOptions(args: readonly string[], stdin: StandardInput | undefined): JsonObject | undefined {
  const entries = args.flatMap((word, index) => {
    const [, name, inlineValue] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const nextWord = args[index + 1];
    const isFlag = nextWord === undefined || nextWord.startsWith("--");
    const value = inlineValue ?? (isFlag ? true : nextWord);
    return name ? [[normalizeItemType(name), value === "." ? getLiteralInput(stdin)?.trim() : value] as const] : [];
  });
  return entries.every(([name, value]) => SCALAR_OPTION.test(name) && value !== undefined)
    ? Object.fromEntries(entries)
    : undefined;
}

function isBareCat({ words, isDynamic }: ShellCommand): boolean {
  return words.length === 1 && words[0] === "cat" && !isDynamic;
}

function skipBareCats(stdin: StandardInput | undefined): StandardInput | undefined {
  while (stdin?.kind === "pipe" && isBareCat(stdin.producer)) stdin = stdin.producer.stdin;
  return stdin;
}

function parseStdinPayload(command: ShellCommand): Omit<PostRequest, "type"> {
  const stdin = skipBareCats(command.stdin);
  if (stdin?.kind === "file") return { payloadFile: stdin.path };
  const [program, ...args] = stdin?.kind === "pipe" && !stdin.producer.isDynamic ? stdin.producer.words : [];
  if (program === "cat" && args.length === 1) return { payloadFile: args[0] };
  return { fields: parseJsonObject(getLiteralInput(stdin) ?? "") };
}

/** Returns the text of a here-document, or the one literal that `echo` or `printf` pipes in. */
export function getLiteralInput(input: StandardInput | undefined): string | undefined {
  const stdin = skipBareCats(input);
  if (stdin?.kind === "text") return stdin.text;
  if (stdin?.kind !== "pipe" || stdin.producer.isDynamic) return undefined;
  const [program, ...args] = stdin.producer.words;
  const printsOneLiteral = args.length === 1 || (args.length === 2 && /^%s(?:\\n)?$/.test(args[0] ?? ""));
  return printsOneLiteral && (program === "echo" || program === "printf") ? args.at(-1) : undefined;
}
