// Compares which tests two commands select. The gate does not see the tests, so it compares the arguments.
import { posix } from "node:path";

/** The tests that a command selects. */
export interface TestSelection {
  /** The program, and its subcommand or script. */
  readonly task: string;
  /** Absolute paths, of which a test must match any one. Without an operand, it is the command's directory. */
  readonly targets: readonly string[];
  /** Options that exclude tests, each with its value. */
  readonly filters: readonly string[];
}

const HAS_SUBCOMMAND =
  /^(?:npm|pnpm|yarn|bun|deno|go|cargo|dotnet|swift|mix|playwright|g?make|just|task|mise|turbo|rails|rake)$/;
const FILTER_WITH_VALUE =
  /^(?:-[kmtgeF]|-(?:run|skip)|-pl|--(?:filter|grep|grep-invert|tests|test|bin|example|package|project|workspace|prefix|dir|shard|ignore(?:-glob)?|deselect|exclude|skip|only|tag|test-?[nN]ame-?[pP]attern|testPath(?:Ignore)?Patterns?))$/;
const FILTER_FLAG =
  /^(?:-short|-k.+|-D(?:it\.)?test=.*|--(?:lib|doc|bins|lf|last-failed|sw|stepwise|only-failures|failed|changed|onlyChanged|onlyFailures))$/;
const OTHER_OPTION_WITH_VALUE =
  /^(?:-[njcrWo]|-(?:count|timeout|tags|parallel|coverprofile)|--(?:reporter|config|timeout|testTimeout|tb|maxfail|maxWorkers|workers|retries|features|color|format|cov|cov-report|pool|test-threads|loglevel|verbosity|junit-?xml|basetemp|log-level|log-cli-level|outputFile|coverageDirectory|logger))$/;
const NON_TARGET = /^(?:run|clean|test|verify|check|discover|\d+|\+.+)$/;

/** Ends the path of a Go package, which does not include the packages below it. */
const SINGLE_PACKAGE = "*";

/** `words` is a normalized command that ran in the absolute `directory`. */
export function parseSelection(words: readonly string[], directory: string): TestSelection {
  const [program = ""] = words;
  const taskLength = HAS_SUBCOMMAND.test(program) ? (words[1] === "run" ? 3 : 2) : 1;
  const operands: string[] = [];
  const filters: string[] = [];
  const args = words.slice(taskLength).values();
  for (const word of args) {
    const [option = "", inlineValue] = word.split(/=(.*)/s);
    const isSwitch = program === "cargo" && option === "--workspace";
    const isFilter = !isSwitch && (FILTER_WITH_VALUE.test(option) || (program === "cargo" && option === "-p"));
    if (isFilter) filters.push(`${option}=${inlineValue ?? args.next().value}`);
    else if (FILTER_FLAG.test(word)) filters.push(word);
    else if (OTHER_OPTION_WITH_VALUE.test(word) || word === "-p") args.next();
    else if (!word.startsWith("-") && !NON_TARGET.test(word)) operands.push(word);
  }
  const targets = (operands.length > 0 ? operands : ["."]).map((word) => resolveTarget(program, directory, word));
  return { task: words.slice(0, taskLength).join(" "), targets, filters };
}

/** Whether `wide` selects every test that `narrow` does. Of two different tasks, only an unfiltered one is known to. */
export function isAtLeastAsWide(wide: TestSelection, narrow: TestSelection): boolean {
  const coversTarget = (target: string): boolean =>
    wide.targets.some((parent) => parent === "/" || `${target}/`.startsWith(`${parent}/`));
  const isVariant = wide.task !== narrow.task && wide.task.split(":")[0] === narrow.task.split(":")[0];
  return (
    !isVariant && wide.filters.every((filter) => narrow.filters.includes(filter)) && narrow.targets.every(coversTarget)
  );
}

/** Go's `./a/...` and pytest's `a.py::test` are treated as paths. */
function resolveTarget(program: string, directory: string, word: string): string {
  if (program === "go" && !word.endsWith("...")) return posix.resolve(directory, word, SINGLE_PACKAGE);
  return posix.resolve(directory, word.replace(/(?:^|\/)\.\.\.$/, "").replaceAll("::", "/"));
}
