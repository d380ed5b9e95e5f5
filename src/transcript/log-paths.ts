// Paths in a log follow the platform on which the agent ran, not the one on which the gate runs.
import { posix } from "node:path";
import { getOrCreate } from "../base/collections.ts";

const WINDOWS_DRIVE = /^([a-z]):(?:[\\/]|$)/i;
const WORKSPACE_VARIABLE = /^\$(?:GITHUB_WORKSPACE|CLAUDE_PROJECT_DIR)(?=\/|$)/;
const HOME_DIRECTORY = /^\/(?:root|(?:[a-z]\/)?(?:home|Users)\/[^/]+)/;

/** Converts the paths of one log to absolute POSIX paths. `C:\a` becomes `/c/a`, as in Git Bash. */
export class LogPaths {
  /** The session's working directory, or `/` if the log has none. */
  readonly root: string;
  readonly #isWindows: boolean;
  /** Every command resolves its directory, and a session has few. */
  readonly #resolvedPathsByDirectory = new Map<string, Map<string, string | undefined>>();

  constructor(workingDirectory = "/") {
    this.#isWindows = WINDOWS_DRIVE.test(workingDirectory) || workingDirectory.startsWith("\\\\");
    this.root = this.#normalize("/", workingDirectory);
  }

  /** Returns `undefined` if `path` starts with a value that is known only at run time. */
  resolve(directory: string, path: string): string | undefined {
    const resolvedPaths = getOrCreate(this.#resolvedPathsByDirectory, directory, () => new Map());
    return getOrCreate(resolvedPaths, path, () => {
      const expanded = this.#expandVariables(path);
      return expanded.startsWith("$") ? undefined : this.#normalize(directory, expanded);
    });
  }

  /** Returns the part of `path` below `directory`, which is empty if they are equal and `undefined` if it is outside. */
  getRelativePath(directory: string, path: string): string | undefined {
    const prefix = directory === "/" ? directory : `${directory}/`;
    const start = `${path}/`.slice(0, prefix.length);
    const isInside = this.#isWindows ? start.toLowerCase() === prefix.toLowerCase() : start === prefix;
    return isInside ? path.slice(prefix.length) : undefined;
  }

  contains(directory: string, path: string): boolean {
    return this.getRelativePath(directory, path) !== undefined;
  }

  #expandVariables(path: string): string {
    return path
      .replace(WORKSPACE_VARIABLE, () => this.root)
      .replace(/^\$PWD(?=\/|$)/, ".")
      .replace(/^(?:~|\$HOME)(?=\/|$)/, () => HOME_DIRECTORY.exec(this.root)?.[0] ?? "/~");
  }

  #normalize(directory: string, path: string): string {
    const convertDrive = (_: string, drive: string): string => `/${drive.toLowerCase()}/`;
    const posixPath = this.#isWindows ? path.replace(WINDOWS_DRIVE, convertDrive).replaceAll("\\", "/") : path;
    // On macOS, /tmp and /var are links into /private.
    return posix.resolve(directory, posixPath).replace(/^\/private(?=\/(?:tmp|var)\b)/, "");
  }
}
