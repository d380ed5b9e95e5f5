import { groupBy } from "../../base/collections.ts";
import type { ShellCommand } from "../../base/shell/command.ts";

/** Each distinct line is searched in the whole output, so their number is limited. */
const MAX_TEMPLATE_COUNT = 16;

/** A line that a command prints, with an exit status between `prefix` and `suffix`. */
interface StatusLine {
  readonly command: ShellCommand;
  readonly prefix: string;
  readonly suffix: string;
}

/** Returns the text that `command` prints to the call's output from its own arguments or a here-document. */
export function getPrintedText({ words: [program, ...args], stdin, outputFiles }: ShellCommand): string | undefined {
  if (outputFiles.length > 0) return undefined;
  if (program === "cat") return stdin?.kind === "text" ? stdin.text : undefined;
  if (program !== "echo" && program !== "printf") return undefined;
  const operands = args.filter((word) => !/^-(?:[neE]+|-)$/.test(word));
  const values = operands.values();
  const format = program === "printf" ? (values.next().value ?? "") : "";
  const formatted = format.replace(/%[sdi]/g, () => values.next().value ?? "");
  const text = formatted + Array.from(values).join(program === "echo" ? " " : "\n");
  return text.replaceAll("\\n", "\n").replaceAll("\\t", "\t");
}

/** Finds the lines that commands such as `echo "exit $?"` printed, and says for each source whether it succeeded. */
export function readEchoedStatuses(
  commands: readonly ShellCommand[],
  lines: readonly string[],
): Map<ShellCommand, boolean> {
  const statuses = new Map<ShellCommand, boolean>();
  const templates = groupBy(commands.flatMap(findStatusLine), ({ prefix, suffix }) => `${prefix}\n${suffix}`);
  for (const group of [...templates.values()].slice(0, MAX_TEMPLATE_COUNT)) {
    const codes = lines.flatMap((line) => parseStatus(line.trim(), group[0] as StatusLine) ?? []);
    // Other output can look the same. The lines are then unambiguous only at the end.
    const endsScript = group.length === 1 && group[0]?.command === commands.at(-1);
    const ownCodes = endsScript ? codes.slice(-1) : codes;
    if (ownCodes.length !== group.length) continue;
    group.forEach(({ command }, index) => {
      const sources = command.expandedStatuses[0] ?? [];
      const hasSucceeded = ownCodes[index] === 0;
      // A failure of `a && b` does not say which of them failed.
      const suspects = sources.filter(({ words }) => words[0] !== "cd");
      if (hasSucceeded || suspects.length === 1) for (const source of suspects) statuses.set(source, hasSucceeded);
    });
  }
  return statuses;
}

function findStatusLine(command: ShellCommand): StatusLine[] {
  const parts = command.expandedStatuses.length === 1 ? getPrintedText(command)?.split("$?") : undefined;
  if (parts?.length !== 2) return [];
  const [before = "", after = ""] = parts;
  const prefix = before.slice(before.lastIndexOf("\n") + 1).trimStart();
  return [{ command, prefix, suffix: (after.split("\n")[0] ?? "").trimEnd() }];
}

function parseStatus(line: string, { prefix, suffix }: StatusLine): number | undefined {
  if (!line.startsWith(prefix) || !line.endsWith(suffix)) return undefined;
  const digits = line.slice(prefix.length, line.length - suffix.length);
  return /^\d{1,3}$/.test(digits) ? Number(digits) : undefined;
}
