import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_ROOT } from "../run/file-names.ts";
import { FORMATS } from "./host.ts";

export const REPLAY_POLICY_HELP =
  "baseline, review, tasks, or a policy file (default: the one that the run recorded, else review; for a session, baseline)";

export function createFormatOption(...extraFormats: readonly string[]): Option {
  return new Option("--format <format>", "the output format").choices([...FORMATS, ...extraFormats]).default("text");
}

export function createRootOption(): Option {
  return new Option("--root <dir>", "the run's directory").default(DEFAULT_ROOT);
}

export function createStagingOption(): Option {
  return new Option("--staging <dir>", "plans, and sub-agent outputs in out/ (default: <root>/review)");
}

export function createPolicyOption(description = "baseline, review, tasks, or a policy file"): Option {
  return new Option("--policy <name|file>", description);
}

export function createTranscriptOption(description: string): Option {
  return new Option("--transcript <path>", description).argParser((path, paths: string[] = []) => [...paths, path]);
}

export function addLedgerOptions(command: Command): Command {
  return command
    .option("--ledger <file>", "the dispatch ledger (default: <staging>/ledger.jsonl)")
    .option("--run <id>", "the run within the ledger (default: the GitHub run and attempt)");
}

export function formatExamples(...lines: readonly string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

export function parsePercentage(value: string): number {
  const percentage = /^\d+(?:\.\d+)?%?$/.test(value.trim()) ? Number.parseFloat(value) : Number.NaN;
  if (!(percentage <= 100)) throw new InvalidArgumentError("Expected a number from 0 to 100, such as 2.5.");
  return percentage;
}
