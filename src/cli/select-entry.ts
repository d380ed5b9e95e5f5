// Chooses the bundle for a command line. It validates nothing: commander parses the arguments in every entry.
import { isPresetName } from "../policy/document.ts";

/** `rest` can run every command line. The other entries are smaller, and so start faster. */
export type EntryName = "fast" | "policy-file" | "ledger" | "rest";

export function selectEntry(args: readonly string[]): EntryName {
  const commandName = getCommandName(args);
  if (commandName === "ledger") return "ledger";
  if (commandName !== "check" && commandName !== "guard") return "rest";
  const usesPolicyFile = listOptionValues(args, "--policy").some((value) => !isPresetName(value));
  return usesPolicyFile ? "policy-file" : "fast";
}

/** Returns the first argument, or `check` if `args` runs the default command. */
export function getCommandName(args: readonly string[]): string {
  const [firstArg = "check"] = args;
  const startsWithCheckOption = /^--\w/.test(firstArg) && !hasHelpOption(args);
  return startsWithCheckOption ? "check" : firstArg;
}

export function hasHelpOption(args: readonly string[]): boolean {
  return args.includes("--help") || args.includes("-h");
}

/** Returns the values of `OPTION VALUE` and `OPTION=VALUE`, in order. */
export function listOptionValues(args: readonly string[], option: string): string[] {
  return args.flatMap((arg, index) => {
    if (arg === option) return args.slice(index + 1, index + 2);
    return arg.startsWith(`${option}=`) ? [arg.slice(option.length + 1)] : [];
  });
}
