// Converts the arguments of a `gh` command to the fields of the matching safe output.
import type { JsonObject } from "../../base/json.ts";
import { asNumber, isObject, parseJson } from "../../base/json.ts";
import { getPresentValue } from "../../base/read-result.ts";
import type { ShellCommand } from "../../base/shell/command.ts";
import type { CommandArguments } from "./arguments.ts";
import { hasFlag, listValues, parseArguments } from "./arguments.ts";
import { WRITE_ROUTES } from "./catalog.ts";
import type { WriteRequest } from "./write-request.ts";

const LONG_OPTION_WITH_VALUE =
  "body|body-file|repo|title|label|base|head|assignee|reviewer|milestone|project|template|recover|subject|author-email|match-head-commit";
/** A short option's meaning depends on the subcommand: `-a` is `--approve` for `review`, and `--assignee` for `create`. */
const CREATE_OPTION_WITH_VALUE = new RegExp(`^(?:-[bFRtlBHarmpT]|--(?:${LONG_OPTION_WITH_VALUE}))$`);
const OPTION_WITH_VALUE = new RegExp(`^(?:-[bFRtA]|--(?:${LONG_OPTION_WITH_VALUE}))$`);
const API_OPTION_WITH_VALUE =
  /^(?:-[XfFHqtp]|--(?:method|field|raw-field|header|jq|template|preview|input|hostname|cache))$/;

const NON_WRITING_FLAGS = ["--help", "-h", "--web", "-w", "--delete-last", "--disable-auto", "--dry-run"];
const REVIEW_EVENT_FLAGS = {
  APPROVE: ["--approve", "-a"],
  REQUEST_CHANGES: ["--request-changes", "-r"],
  COMMENT: ["--comment", "-c"],
};
/** The shell parser leaves a `$` in a word that it cannot expand. */
const UNEXPANDED_TEXT = /[$`]/;

/** Returns the content of a file that a command reads, if its script shows it. The path `-` is standard input. */
export type InputReader = (path: string) => string | undefined;

/** `args` follow the program. Returns `undefined` if the command writes nothing. */
export function parseGhCommand(
  type: string,
  args: readonly string[],
  command: ShellCommand,
  readInput: InputReader,
): WriteRequest | undefined {
  const parsed = parseArguments(args, type.startsWith("create_") ? CREATE_OPTION_WITH_VALUE : OPTION_WITH_VALUE);
  if (hasFlag(parsed, ...NON_WRITING_FLAGS)) return undefined;
  const isReview = parsed.operands[1] === "review";
  const event = isReview ? findReviewEvent(parsed) : undefined;
  // Without an event `gh` prompts for one, which fails without a terminal.
  if (isReview && !event && !command.isDynamic) return undefined;

  const getValue = (...names: readonly string[]): string | undefined => listValues(parsed, ...names).at(-1);
  const bodyFile = getValue("--body-file", "-F");
  const labels = listValues(parsed, "--label", "-l").flatMap((value) => value.split(","));
  const fields = {
    event,
    body: bodyFile === undefined ? getValue("--body", "-b") : readInput(bodyFile),
    title: type.startsWith("create_") ? getValue("--title", "-t") : undefined,
    labels: labels.length > 0 ? labels : undefined,
    base: getValue("--base", "-B"),
    branch: getValue("--head", "-H"),
  };
  const isFilledByGh = hasFlag(parsed, "--fill", "-f", "--fill-first", "--fill-verbose");
  const isComplete = !isFilledByGh && (bodyFile === undefined || fields.body !== undefined);
  const request = toRequest(type, fields, command, isComplete);
  const lacksOnlyBody = toRequest(type, fields, command, !isFilledByGh).fields !== undefined;
  return lacksOnlyBody && isFileOnDisk(bodyFile, fields.body) ? { ...request, bodyFile } : request;
}

/** `args` follow the program. Returns `undefined` unless the request is one of `WRITE_ROUTES`. */
export function parseGhApiCommand(
  args: readonly string[],
  command: ShellCommand,
  readInput: InputReader,
): WriteRequest | undefined {
  const parsed = parseArguments(args, API_OPTION_WITH_VALUE);
  const [inputFile] = listValues(parsed, "--input");
  const parameters = listParameters(parsed, readInput);
  const defaultMethod = inputFile !== undefined || parameters.length > 0 ? "POST" : "GET";
  const method = listValues(parsed, "--method", "-X").at(-1)?.toUpperCase() ?? defaultMethod;
  const endpoint = `/${parsed.operands[1] ?? ""}`.split("?", 1)[0] ?? "";
  const route = WRITE_ROUTES.find((candidate) => candidate.method === method && matchesPath(endpoint, candidate.path));
  if (!route || hasFlag(parsed, "--help", "-h")) return undefined;

  const inputText = inputFile === undefined ? undefined : readInput(inputFile);
  if (isFileOnDisk(inputFile, inputText)) return { type: route.type, payloadFile: inputFile };
  const fields = inputFile === undefined ? Object.fromEntries(parameters) : getPresentValue(parseJson(inputText ?? ""));
  if (!isObject(fields)) return toRequest(route.type, {}, command, false);
  const isPendingReview = route.path.endsWith("reviews") && !("event" in fields);
  const isComplete = Object.values(fields).every((value) => value !== undefined);
  return isPendingReview ? undefined : toRequest(route.type, fields, command, isComplete);
}

/** Whether only the disk has the content of `path`. `scriptContent` is what the script shows of it. */
function isFileOnDisk(path: string | undefined, scriptContent: string | undefined): boolean {
  return path !== undefined && path !== "-" && scriptContent === undefined && !UNEXPANDED_TEXT.test(path);
}

function findReviewEvent(parsed: CommandArguments): string | undefined {
  return Object.entries(REVIEW_EVENT_FLAGS).find(([, flags]) => hasFlag(parsed, ...flags))?.[0];
}

/** `--field` converts a number, and reads a value that starts with `@` from a file. */
function listParameters(
  { options }: CommandArguments,
  readInput: InputReader,
): (readonly [name: string, value: unknown])[] {
  return options.flatMap(({ name, value = "" }) => {
    const isTyped = name === "-F" || name === "--field";
    if (!isTyped && name !== "-f" && name !== "--raw-field") return [];
    const [, key = value, text = ""] = /^([^=]*)=(.*)$/s.exec(value) ?? [];
    const typedValue = text.startsWith("@") ? readInput(text.slice(1)) : (asNumber(text) ?? text);
    return [[key, isTyped ? typedValue : text] as const];
  });
}

/** One variable can hold both the owner and the repository, so their number of segments is not fixed. */
function matchesPath(endpoint: string, routePath: string): boolean {
  const segments = endpoint.split("/").filter(Boolean);
  const expectedSegments = routePath.split("/");
  const prefix = segments.slice(0, -expectedSegments.length);
  const repository = prefix.slice(prefix.indexOf("repos") + 1);
  const isRepository = repository.length === 2 || (repository.length === 1 && UNEXPANDED_TEXT.test(repository.join()));
  const matchesSegment = (expected: string, index: number): boolean =>
    expected === "*" || expected === segments[prefix.length + index];
  return prefix.includes("repos") && isRepository && expectedSegments.every(matchesSegment);
}

function toRequest(type: string, fields: JsonObject, { isDynamic }: ShellCommand, isComplete: boolean): WriteRequest {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  const knownEntries = entries.filter(([, value]) => !isDynamic || !UNEXPANDED_TEXT.test(JSON.stringify(value)));
  const knownFields = Object.fromEntries(knownEntries);
  const hasUnknownEvent = type === "submit_pull_request_review" && !("event" in knownFields);
  const isKnown = isComplete && knownEntries.length === entries.length && !hasUnknownEvent;
  return isKnown ? { type, fields: knownFields } : { type, partialFields: knownFields };
}
