import type { ShellCommand } from "../base/shell/command.ts";
import type { ToolCall } from "./model.ts";
import { isNotFailedOrDenied } from "./model.ts";

/** Returns the files that `call` writes with a file tool, a redirection or `tee`. */
export function listWrittenFiles(call: ToolCall): readonly string[] {
  return listFiles(call, () => true);
}

/** Returns the files whose content is literal text of `call`: with a file tool, `echo`, `printf` or a here-document. */
export function listLiterallyWrittenFiles(call: ToolCall): readonly string[] {
  return listFiles(call, printsLiteralText);
}

function printsLiteralText({ words: [program], stdin }: ShellCommand): boolean {
  const copiesHereDocument = (program === "cat" || program === "tee") && stdin?.kind === "text";
  return program === "echo" || program === "printf" || copiesHereDocument;
}

function listFiles(call: ToolCall, acceptsProducer: (command: ShellCommand) => boolean): readonly string[] {
  if (!isNotFailedOrDenied(call)) return [];
  if (!call.script) return call.editedPaths;
  const files = call.script.getCommandsIfMentioned(/>|\btee\b/).flatMap((command) => {
    const [program, ...args] = command.words;
    const producer = program === "tee" && command.stdin?.kind === "pipe" ? command.stdin.producer : command;
    return acceptsProducer(producer) ? [...command.outputFiles, ...(program === "tee" ? args : [])] : [];
  });
  return files.filter((file) => !/^(?:-|\/dev\/)/.test(file));
}
