// An agent often writes a post's body or payload to a file, and posts it in the same script.
import type { ShellCommand } from "../../base/shell/command.ts";
import { getLiteralInput } from "../posts.ts";
import type { ShellScript } from "../shell-script.ts";
import type { InputReader } from "./gh-writes.ts";

/** The content is `undefined` if it is known only at run time. */
type FileContents = Map<string, string | undefined>;

/** Returns a function to call with each command of a script in order. It returns the reader of that command's inputs. */
export function createInputTracker(script: ShellScript): (command: ShellCommand) => InputReader {
  const contents: FileContents = new Map();
  // `outputFiles` does not say whether a redirection appends.
  const mayAppend = script.mentions(">>");
  return (command) => {
    if (!mayAppend) recordOutputs(command, contents);
    const readFile: InputReader = (path) => contents.get(getFileKey(command, path));
    const { stdin } = command;
    return (path) => {
      if (path !== "-") return readFile(path);
      return stdin?.kind === "file" ? readFile(stdin.path) : getLiteralInput(stdin);
    };
  };
}

/** Of two redirections to a file either may be conditional, and `sed` or `tee` may change a file that it names. */
function recordOutputs(command: ShellCommand, contents: FileContents): void {
  const [program, ...args] = command.words;
  const changedFiles = /^(?:sed|perl|tee|cp|mv)$/.test(program ?? "") ? args : [];
  for (const path of changedFiles) contents.set(getFileKey(command, path), undefined);
  for (const key of command.outputFiles.map((path) => getFileKey(command, path))) {
    contents.set(key, contents.has(key) ? undefined : getLiteralInput({ kind: "pipe", producer: command }));
  }
}

function getFileKey({ directory }: ShellCommand, path: string): string {
  return path.startsWith("/") ? path : `${directory}/${path}`;
}
