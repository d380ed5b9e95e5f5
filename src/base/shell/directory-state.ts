/** A shell's working directory. Each path is absolute, or relative to the initial directory, and is not normalized. */
export interface DirectoryState {
  readonly current: string;
  /** The state before the last change, which `cd -` restores. */
  readonly previous?: DirectoryState | undefined;
  /** The state before the last `pushd`. */
  readonly pushed?: DirectoryState | undefined;
}

export const INITIAL_DIRECTORY: DirectoryState = { current: "." };

/** macOS's `PATH_MAX`. Without it, the paths of a script of `cd` commands have quadratic total length. */
const MAX_PATH_LENGTH = 1024;
const ROOTED_PATH = /^(?:[/~$]|[a-z]:[\\/])/i;

/** Applies `cd`, `pushd` or `popd`, which is assumed to succeed. */
export function changeDirectory(state: DirectoryState, [program, ...args]: readonly string[]): DirectoryState {
  if (program === "popd") return state.pushed ?? state;
  const target = args.find((word) => !/^-[-LPe]/.test(word)) ?? "~";
  const joined = ROOTED_PATH.test(target) ? target : `${state.current}/${target}`;
  const current = target === "-" ? (state.previous ?? state).current : joined.slice(0, MAX_PATH_LENGTH);
  return { current, previous: state, pushed: program === "pushd" ? state : state.pushed };
}
