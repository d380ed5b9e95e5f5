// In code mode the model calls tools from JavaScript. Up to Codex 0.145, the commands that it runs have no records of their own.
import { asText } from "../../../base/json.ts";
import { parseObject } from "./thread.ts";

/** A call in a script, with the arguments that are literals. */
export type ScriptCall =
  | { readonly kind: "command"; readonly command: string; readonly directory: string | undefined }
  | { readonly kind: "poll"; readonly processId: string };

export interface ScriptOutput {
  readonly text: string;
  /** The id by which `wait` polls a script that is still running. */
  readonly cellId: string | undefined;
  readonly hasCompleted: boolean;
}

/** A comment, a quote or a call. Comments and strings are skipped, so that a call inside one is not taken to run. */
const TOKEN = /\/\/.*|\/\*|["'`]|\btools\.(exec_command|write_stdin)\(/g;
const SCRIPT_HEADER = /^Script (?:(completed)|running with cell ID (\S+)|.*)\nWall time.*\nOutput:\n*/;

export function listScriptCalls(source: string): ScriptCall[] {
  const calls: { tool: string; literals: Map<string, string> }[] = [];
  const token = new RegExp(TOKEN);
  for (let match = token.exec(source); match; match = token.exec(source)) {
    const [text, tool] = match;
    if (tool) {
      const processId = /^\s*\{\s*"?session_id"?:\s*(\d+)/.exec(source.slice(token.lastIndex, token.lastIndex + 60));
      calls.push({ tool, literals: new Map(processId?.[1] ? [["session_id", processId[1]]] : []) });
    } else if (text === "/*") token.lastIndex = findEnd(source, "*/", token.lastIndex);
    else if (text.length === 1) {
      token.lastIndex = findEnd(source, text, token.lastIndex);
      const key = /\b(cmd|workdir)["']?:\s*$/.exec(source.slice(Math.max(0, match.index - 20), match.index))?.[1];
      const isWholeValue = /^\s*[,}]/.test(source.slice(token.lastIndex, token.lastIndex + 40));
      const literals = calls.at(-1)?.literals;
      if (!key || !isWholeValue || !literals || literals.has(key)) continue;
      const value = decodeLiteral(source.slice(match.index, token.lastIndex));
      if (value !== undefined) literals.set(key, value);
    }
  }
  return calls.flatMap(({ tool, literals }): ScriptCall[] => {
    const [command, processId] = [literals.get("cmd"), literals.get("session_id")];
    if (tool === "write_stdin") return processId ? [{ kind: "poll", processId }] : [];
    return command ? [{ kind: "command", command, directory: literals.get("workdir") }] : [];
  });
}

export function parseScriptOutput(output: string): ScriptOutput {
  const [header = "", completion, cellId] = SCRIPT_HEADER.exec(output) ?? [];
  return { text: output.slice(header.length), cellId, hasCompleted: completion !== undefined };
}

/** Returns the offset after the first `delimiter` from `start` on that is not escaped. */
function findEnd(source: string, delimiter: string, start: number): number {
  for (let offset = source.indexOf(delimiter, start); offset >= 0; offset = source.indexOf(delimiter, offset + 1)) {
    let backslashCount = 0;
    while (source[offset - backslashCount - 1] === "\\") backslashCount += 1;
    if (backslashCount % 2 === 0) return offset + delimiter.length;
  }
  return source.length;
}

/** Returns `undefined` for a template with a substitution, and for an escape that JSON lacks. */
function decodeLiteral(literal: string): string | undefined {
  if (literal.startsWith("`") && literal.includes("${")) return undefined;
  const body = literal.slice(1, -1).replace(/\\.|["\n\t]/gs, (text) => {
    if (text.length === 1) return JSON.stringify(text).slice(1, -1);
    return /['`$]/.test(text) ? text.slice(1) : text;
  });
  return asText(parseObject(`{"value":"${body}"}`).value);
}
