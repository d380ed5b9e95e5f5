/** One simple command of a shell script. */
export interface ShellCommand {
  /** The program and its arguments: unquoted, with known variables expanded, and without wrappers such as `timeout 60`. */
  readonly words: readonly string[];
  readonly assignments: ReadonlyMap<string, string>;
  /** The files to which its standard output is redirected. */
  readonly outputFiles: readonly string[];
  readonly stdin: StandardInput | undefined;
  /** Some of its text is known only at run time. */
  readonly isDynamic: boolean;
  /** If the script exits 0, then this command ran and exited 0. */
  readonly isStatusVisible: boolean;
  /** It runs in the background, or an `||` after it can turn its failure into a success. */
  readonly isFailureDiscarded: boolean;
  /** It is in a branch that a successful script can skip: after `||` or a test, or in an `if`, a `case` or a function. */
  readonly isConditional: boolean;
  /** Where earlier `cd` commands lead: absolute, or relative to the script's initial directory. */
  readonly directory: string;
  /** For each `$?` in `words`, the commands that succeeded if it is 0. `${PIPESTATUS[0]}` also expands to `$?`. */
  readonly expandedStatuses: readonly StatusSources[];
}

export type StatusSources = readonly ShellCommand[];

export type StandardInput =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "pipe"; readonly producer: ShellCommand };

const WRAPPER = /^(?:.*\/)?(?:env|exec|sudo|time|timeout|nice|nohup|stdbuf|command)$/;
/** An option, a variable or a duration. */
const WRAPPER_ARGUMENT = /^(?:-|\w+=|[\d.]+[smhd]?$)/;
const WRAPPER_OPTION_WITH_VALUE = /^-[suC]$/;

/** Returns `words` from the wrapped program on, skipping `timeout 60`, `env A=1` and similar prefixes. */
export function stripWrappers(words: readonly string[]): readonly string[] {
  const onlyLocatesProgram = words[0] === "command" && /^-[vV]$/.test(words[1] ?? "");
  if (!WRAPPER.test(words[0] ?? "") || onlyLocatesProgram) return words;
  const belongsToWrapper = (word: string, index: number): boolean =>
    WRAPPER.test(word) || WRAPPER_ARGUMENT.test(word) || WRAPPER_OPTION_WITH_VALUE.test(words[index - 1] ?? "");
  const programIndex = words.findIndex((word, index) => !belongsToWrapper(word, index));
  return programIndex < 0 ? [] : words.slice(programIndex);
}
