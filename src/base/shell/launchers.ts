// Reduces the ways to start one program to one spelling, so that commands can be compared word by word.
import { getOrCreate } from "../collections.ts";

interface Launcher {
  /** Matches the program's basename. */
  readonly program: RegExp;
  /** Matches the word after which the launched command follows. Options may come before and after it. */
  readonly subcommand?: RegExp;
  readonly optionWithValue?: RegExp;
}

const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn)$/;
const PACKAGE_MANAGER_OPTION = /^(?:--(?:filter|prefix|dir|cwd|workspace|package|loglevel|reporter)|-[FCp])$/;
const UV_OPTION =
  /^(?:--(?:with(?:-editable|-requirements)?|from|python|project|directory|package|extra|(?:only-|no-)?group|env-file|index(?:-url)?)|-[pwC])$/;

const LAUNCHERS: readonly Launcher[] = [
  { program: /^(?:npx|pnpx|bunx)$/, optionWithValue: /^(?:--(?:package|prefix|workspace)|-[pw])$/ },
  { program: /^(?:npm|pnpm|yarn|bun)$/, subcommand: /^(?:exec|dlx|x)$/, optionWithValue: PACKAGE_MANAGER_OPTION },
  { program: /^(?:uv|poetry|pipenv|pdm|hatch|pipx|rye|pixi)$/, subcommand: /^run$/, optionWithValue: UV_OPTION },
  { program: /^uvx$/, optionWithValue: UV_OPTION },
  { program: /^(?:conda|mamba|micromamba)$/, subcommand: /^run$/, optionWithValue: /^(?:--name|--prefix|-[np])$/ },
  { program: /^(?:python[\d.]*|py)$/, subcommand: /^-m$/, optionWithValue: /^-[WX]$/ },
  { program: /^coverage$/, subcommand: /^run$/, optionWithValue: /^--(?:source|rcfile|omit|include)$/ },
  { program: /^(?:bundle|asdf|rbenv|pyenv)$/, subcommand: /^exec$/ },
  { program: /^mise$/, subcommand: /^(?:exec|x)$/, optionWithValue: /^-C$/ },
  { program: /^rtk$/, subcommand: /^(?:test|err|proxy)$/ },
  { program: /^(?:rtk|corepack|cross-env|xvfb-run|c8|nyc)$/ },
  { program: /^(?:ba|z|da)?sh$/, optionWithValue: /^-[a-z]*[oc]$/ },
];

/** More than any real command has. It bounds the copies of `words`. */
const MAX_LAUNCHER_COUNT = 6;
/** pnpm, Yarn and Bun run these from `node_modules/.bin` without `exec`. */
const PACKAGE_BINARY = /^(?:vitest|jest|mocha|playwright|ava|jasmine|tape)$/;
/** These programs take options before their subcommand or target. */
const TAKES_LEADING_OPTIONS = /^(?:g?make|cargo|go)$/;
const LEADING_OPTION_WITH_VALUE = /^(?:-[CfZ]|--(?:directory|file|config|color))$/;

/** Edits, test runs, writes and Git commands are each found from the normalized words of the same commands. */
const normalizedCommands = new WeakMap<readonly string[], readonly string[]>();

/** Returns `words` without launchers such as `uv run`, with the program's basename, and `npm run X` as `npm X`. */
export function normalizeCommand(words: readonly string[]): readonly string[] {
  return getOrCreate(normalizedCommands, words, () => computeNormalizedWords(words));
}

function computeNormalizedWords(words: readonly string[]): readonly string[] {
  let [path = "", ...args] = words;
  for (let count = 0; count < MAX_LAUNCHER_COUNT; count += 1) {
    const launched = findLaunchedCommand(getProgramName(path), args);
    if (!launched) break;
    [path = "", ...args] = launched;
  }
  const program = getProgramName(path);
  if (TAKES_LEADING_OPTIONS.test(program)) return [program, ...moveSubcommandFirst(args)];
  if (!PACKAGE_MANAGER.test(program) && program !== "bun") return [program, ...args];
  const scriptArgs = normalizeScriptArguments(program, args);
  return PACKAGE_BINARY.test(scriptArgs[0] ?? "") ? scriptArgs : [program, ...scriptArgs];
}

/** Drops the directory, a Windows extension, a version such as that of `vitest@3`, and the `w` of `mvnw` and `gradlew`. */
export function getProgramName(path: string): string {
  const basename = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return basename.replace(/\.(?:exe|cmd|bat)$|(?<=\w)@[\w.^~-]{1,30}$/, "").replace(/^(mvn|gradle)w$/, "$1");
}

function findLaunchedCommand(name: string, args: readonly string[]): readonly string[] | undefined {
  for (const { program, subcommand, optionWithValue } of LAUNCHERS) {
    if (!program.test(name)) continue;
    const subcommandIndex = subcommand ? skipOptions(args, 0, optionWithValue, subcommand) : -1;
    if (subcommand && !subcommand.test(args[subcommandIndex] ?? "")) continue;
    // `mise exec go@1 -- go test` has operands before the command. `sh -n` only checks the syntax.
    const start = name === "mise" ? Math.max(args.indexOf("--"), subcommandIndex) : subcommandIndex;
    const programIndex = skipOptions(args, start + 1, optionWithValue);
    const isShellWithoutFile =
      name.endsWith("sh") && args.slice(0, programIndex).some((word) => /^-[a-z]*[cn]$/.test(word));
    if (programIndex < args.length && !isShellWithoutFile) return args.slice(programIndex);
  }
  return undefined;
}

/** Returns the index of the first word from `start` on that matches `stop`, or is no option, value or variable. */
function skipOptions(args: readonly string[], start: number, optionWithValue?: RegExp, stop?: RegExp): number {
  let index = start;
  while (/^(?:-|\w+=)/.test(args[index] ?? "") && !stop?.test(args[index] ?? "")) {
    index += optionWithValue?.test(args[index] ?? "") ? 2 : 1;
  }
  return index;
}

/** `-j 4 test` becomes `test -j 4`, and `+nightly test` becomes `test +nightly`. */
function moveSubcommandFirst(args: readonly string[]): readonly string[] {
  const index = args.findIndex(
    (word, wordIndex) =>
      !/^(?:[-+]|\w+=|\d+$|\$)/.test(word) && !LEADING_OPTION_WITH_VALUE.test(args[wordIndex - 1] ?? ""),
  );
  return index > 0 ? [args[index] as string, ...args.toSpliced(index, 1)] : args;
}

/** Moves the script's name first: `--filter a run test` becomes `test --filter a`. `bun test` is not `bun run test`. */
function normalizeScriptArguments(program: string, args: readonly string[]): readonly string[] {
  const optionWithValue = program === "npm" ? /^(?:--(?:prefix|workspace|loglevel)|-[wC])$/ : PACKAGE_MANAGER_OPTION;
  const isYarnWorkspace = program === "yarn" && args[0] === "workspace";
  const firstIndex = skipOptions(args, isYarnWorkspace ? 2 : 0, optionWithValue);
  const hasRun = /^run(?:-script)?$/.test(args[firstIndex] ?? "");
  const nameIndex = hasRun ? skipOptions(args, firstIndex + 1, optionWithValue) : firstIndex;
  const name = args[nameIndex];
  if (name === undefined) return args;
  const others = args.filter((_, index) => index !== firstIndex && index !== nameIndex);
  if (program === "bun") return hasRun ? ["run", name, ...others] : [name, ...others];
  return [!hasRun && /^(?:t|tst)$/.test(name) ? "test" : name, ...others];
}
