// The options of a gate command in a workflow's script.
import { posix } from "node:path";
import { DEFAULT_ROOT, FILES } from "../run/file-names.ts";

export type GateOption = readonly [name: string, value: string];

/** Returns each `--name value` and `--name=value` in `words`. */
export function listOptions(words: readonly string[]): GateOption[] {
  return words.flatMap((word, index): GateOption[] => {
    const [, name, value = words[index + 1] ?? ""] = /^(--[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    return name ? [[name, value]] : [];
  });
}

export function getReportDirectory(options: ReadonlyMap<string, string>): string {
  return posix.normalize(options.get("--report-dir") ?? `${getRoot(options)}/${FILES.reportDirectory}`);
}

export function getStagingDirectory(options: ReadonlyMap<string, string>): string {
  return options.get("--staging") ?? `${getRoot(options)}/${FILES.staging}`;
}

function getRoot(options: ReadonlyMap<string, string>): string {
  return options.get("--root") ?? DEFAULT_ROOT;
}
