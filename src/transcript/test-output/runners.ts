// The test runners. To add one, add an entry here and its captured output to fixtures/test-output.
//
// An output pattern is matched against the lines that `selectSummaryLines` keeps: trimmed, of bounded length, and
// without colours, blank lines or a task runner's prefix.

export interface TestRunner {
  readonly name: string;
  /** Matches the words of a normalized command, joined by spaces. */
  readonly command: RegExp;
  /** Matches a command that only lists or builds the tests. */
  readonly dryRun?: RegExp;
  /** Matches a closing total with a test that passed. */
  readonly passed: RegExp;
  /** Matches a closing total with a test that failed. */
  readonly failed: RegExp;
  /** Matches any other sign of failure. An exit code of 0 outweighs it, because a test can print the same. */
  readonly error?: RegExp;
  /** Matches a sign that no test ran. It matters only if `passed` has no match. */
  readonly empty: RegExp;
  /** Matches output that lists only skipped tests, for a runner whose total then looks like a pass. */
  readonly allSkipped?: RegExp;
  /** Matches a line that stands for an exit code of 0, and says nothing about tests. */
  readonly succeeded?: RegExp;
  /** Set if a failure need not be on the line that `passed` matches: a filter must keep this example of it. */
  readonly failureLine?: string;
  /** Set if the failures come before the line that `passed` matches: the fewest lines in which `tail` shows one. */
  readonly minimumTailLines?: number;
  /** It prints a total for each package, so part of its output cannot show that no test ran. */
  readonly hasManyTotals?: true;
}

export const TEST_RUNNERS: readonly TestRunner[] = [
  {
    name: "vitest",
    command: /^vitest(?: |$)/,
    dryRun: /^vitest list\b/,
    passed: /^Tests +[1-9]\d* passed.*\(\d+\)$/gm,
    failed: /^(?:Tests|Test Files) +[1-9]\d* failed.*\(\d+\)$/m,
    error:
      /^Errors +[1-9]\d* errors?$|^FAIL +\S|^ERROR: Coverage for |^❯ \S+ \(\d+ tests? \| [1-9]\d* failed|^⎯+\[\d+\/\d+\]⎯/m,
    empty: /^Tests +(?:no tests|\d+ (?:skipped|todo))|^No test files found/m,
  },
  {
    name: "jest",
    command: /^(?:jest|react-scripts test)(?: |$)/,
    dryRun: / --(?:listTests|showConfig)\b/,
    passed: /^Tests: +(?:\d+ (?:skipped|todo), )*[1-9]\d* passed, \d+ total/gm,
    failed: /^(?:Tests|Test Suites): +[1-9]\d* failed/m,
    error: /^FAIL +\S|^Jest: .*threshold.* not met/m,
    empty: /^Tests: +(?:\d+ (?:skipped|todo), )*\d+ total|^No tests found/m,
  },
  {
    name: "mocha",
    command: /^_?mocha(?: |$)/,
    passed: /^[1-9]\d* passing(?: \(\d+\w+\))?$/gm,
    failed: /^[1-9]\d* failing$/m,
    empty: /^0 passing\b/m,
    failureLine: "  1 failing",
  },
  {
    name: "node",
    command: /^(?:node|tsx) (?:\S+ )*--test(?: |$)/,
    passed: /^[#ℹ] pass [1-9]\d*$/gm,
    failed: /^[#ℹ] (?:fail|cancelled) [1-9]\d*$/m,
    error: /^✖ failing tests:|^not ok \d+ (?!.*# (?:TODO|SKIP))/m,
    empty: /^[#ℹ] pass 0$/m,
    failureLine: "# fail 1 ℹ fail 1",
  },
  {
    name: "tape",
    command: /^tape(?: |$)/,
    passed: /^# pass {2}[1-9]\d*$/gm,
    failed: /^# fail {2}[1-9]\d*$/m,
    empty: /^# pass {2}0$/m,
    failureLine: "# fail  1",
  },
  {
    name: "ava",
    command: /^ava(?: |$)/,
    passed: /^[1-9]\d* tests? passed$/gm,
    failed: /^[1-9]\d* (?:tests?|hooks?) failed$/m,
    error: /^[1-9]\d* (?:uncaught exception|unhandled rejection|tests? remained pending)/m,
    empty: /^\d+ tests? (?:skipped|todo)$/m,
    failureLine: "  1 test failed",
  },
  {
    name: "jasmine",
    command: /^jasmine(?: |$)/,
    passed: /^([1-9]\d*) specs?, 0 failures(?!, \1 pending)/gm,
    failed: /^\d+ specs?, [1-9]\d* failures?/m,
    empty: /^No specs found|^(\d+) specs?, 0 failures, \1 pending/m,
  },
  {
    name: "bun",
    command: /^bun test(?: |$)/,
    passed: /^[1-9]\d* pass$|(?<!^\d+ (?:pass|skip|todo)\n)^0 fail\n.*[1-9]\d* expect\(\) calls/gm,
    failed: /^[1-9]\d* fail$/m,
    error: /^\(fail\) |^\d+ fail\n[1-9]\d* errors?$/m,
    empty: /^0 pass$|^error: regex .* matched 0 tests/m,
    failureLine: " 1 fail",
  },
  {
    name: "deno",
    command: /^deno test(?: |$)/,
    passed: /^ok \| [1-9]\d* passed.* 0 failed/gm,
    failed: /^FAILED \| \d+ passed/m,
    error: /^error: Test failed/m,
    empty: /^ok \| 0 passed/m,
  },
  {
    name: "playwright",
    command: /^playwright test(?: |$)/,
    dryRun: / --list\b/,
    passed: /^[1-9]\d* passed \([\d.]+(?:ms|[smh])\)$/gm,
    failed: /^[1-9]\d* (?:failed|interrupted)$/m,
    // The second alternative is an entry of the list of failed tests, whose heading `tail` can drop.
    error: /^[1-9]\d* did not run$|^(?:\[[a-zA-Z][^\]\n]*\] › )?[^\s:]+:\d+:\d+ › (?<!^\d+ flaky\n(?:.*\n){0,10}.*)/m,
    empty: /^\d+ skipped$|^Error: No tests found/m,
    failureLine: "  1 failed",
    minimumTailLines: 3,
  },
  {
    name: "pytest",
    command: /^(?:pytest|py\.test)(?: |$)/,
    dryRun: / --(?:collect-only|co|collectonly|fixtures|setup-plan|setup-only|markers)(?: |$)| -V$/,
    passed: /^(?:=+ )?[1-9]\d* passed(?:, \d+ [a-z ]+)* in [\d.]+ ?s/gm,
    failed: /^(?:=+ )?(?:\d+ [a-z ]+, )*[1-9]\d* (?:(?:subtests )?failed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+ ?s/m,
    error:
      /^(?:FAILED|ERROR) \S+\.py\b|^FAIL Required test coverage|^ERROR: (?:Coverage failure|(?:file or directory )?not found)|^!+ (?:\S*Interrupt|_pytest\.outcomes\.Exit)/m,
    empty: /^(?:=+ )?(?:no tests ran|(?:\d+ (?:skipped|deselected|xfailed|warnings?)(?:, )?)+) in [\d.]+ ?s/m,
  },
  {
    name: "unittest",
    command: /^(?:unittest|(?:python[\d.]* )?(?:\S*\/)?manage\.py test)(?: |$)/,
    passed: /^Ran ([1-9]\d*) tests? in .*\nOK(?! \(skipped=\1\))/gm,
    failed: /^FAILED \((?:failures|errors|unexpected successes)=/m,
    empty: /^Ran 0 tests in |^Ran (\d+) tests? in .*\nOK \(skipped=\1\)/m,
  },
  {
    name: "go",
    command: /^(?:go test|gotestsum)(?: |$)/,
    dryRun: /^go .* (?:-[cn](?: |$)|-list\b|-count[= ]0\b|-run[= ]\^\$(?: |$)(?!.*-(?:bench|fuzz)))/,
    passed: /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)/gm,
    failed: /^FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])/m,
    error: /^FAIL$|^--- FAIL: |^panic: /m,
    empty: /\[no (?:tests to run|test files)\]$/m,
    allSkipped: /^(?![\s\S]*--- PASS: )[\s\S]*--- SKIP: /,
    failureLine: "FAIL\tpackage\t0.01s",
    hasManyTotals: true,
  },
  {
    name: "cargo",
    command: /^cargo (?:test|t|nextest run)(?: |$)/,
    dryRun: / --(?:no-run|list)\b/,
    passed: /^test result: ok\. [1-9]\d* passed|^Summary \[.*\] \d+ tests? run: [1-9]\d* passed/gm,
    failed: /^test result: FAILED|^Summary \[.*\] .* [1-9]\d* (?:failed|timed out)/m,
    error: /^error: (?:(?:doc)?test (?:run )?failed|could not compile|\d+ targets? failed)|^test .* FAILED$/m,
    empty: /^test result: ok\. 0 passed/m,
    failureLine: "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out",
    hasManyTotals: true,
  },
  {
    name: "ctest",
    command: /^ctest(?: |$)/,
    dryRun: / (?:-N|--show-only)\b/,
    passed: /^100% tests passed, 0 tests failed out of [1-9]/gm,
    failed: /^\d+% tests passed, [1-9]\d* tests failed out of /m,
    error: /^The following tests FAILED:|^Errors while running CTest/m,
    empty: /^No tests were found/m,
  },
  {
    name: "maven",
    command: /^mvn (?:\S+ )*(?:test|verify|package|install)(?: |$)/,
    dryRun: / -D(?:skipTests|maven\.test\.skip)(?:=true)?(?: |$)/,
    passed: /^(?:\[\w+\] )?Tests run: ([1-9]\d*), Failures: 0, Errors: 0, Skipped: (?!\1\b)\d+(?:, Flakes: \d+)?$/gm,
    failed: /^(?:\[\w+\] )?Tests run: \d+, Failures: (?!0, Errors: 0)\d+, Errors: \d+, Skipped: \d+$/m,
    error: /^\[\w+\] BUILD FAILURE|^\[ERROR\] Failed to execute goal|<<< (?:FAILURE|ERROR)!/m,
    empty: /^\[\w+\] (?:Tests are skipped|No tests to run)|Tests run: (\d+), Failures: 0, Errors: 0, Skipped: \1$/m,
    succeeded: /^\[INFO\] BUILD SUCCESS$/m,
    failureLine: "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0",
    hasManyTotals: true,
  },
  {
    name: "gradle",
    command: /^gradle (?:\S+ )*(?:\S*:)?(?:\w*[tT]est\w*|check|build)(?: |$)/,
    dryRun: / (?:(?:-x|--exclude-task) :?test|--dry-run|-m)(?: |$)/,
    passed:
      /^(?=(?:> Task )?[\w:-]*:test(?![a-z]|Classes| NO-SOURCE| SKIPPED| FAILED)).*\n(?:(?!(?:> Task )?[\w:-]*:test$).*\n){0,50}?BUILD SUCCESSFUL/gm,
    failed: /^\d+ tests? completed, [1-9]\d* failed/m,
    error: /^BUILD FAILED|^FAILURE: Build /m,
    empty: /^(?:> Task )?\S*:test (?:NO-SOURCE|SKIPPED)$/m,
    succeeded: /^BUILD SUCCESSFUL/m,
  },
  {
    name: "dotnet",
    command: /^dotnet test(?: |$)/,
    dryRun: / (?:--list-tests|-t)(?: |$)/,
    passed:
      /^Passed! +- Failed: +0, Passed: +[1-9]|^Test summary: total: \d+, failed: 0, succeeded: [1-9]|^Test Run Successful\.|^Test run summary: Passed!/gm,
    failed:
      /^Failed! +- Failed:|^Test summary: total: \d+, failed: [1-9]|^Test Run (?:Failed|Aborted)|^Test run summary: Failed!/m,
    error: /^Build FAILED|: error (?!TS)[A-Z]+\d+:/m,
    empty:
      /^No test (?:matches|is available)|^0 tests were selected|^(?:Passed|Skipped)! +- Failed: +0, Passed: +0,|^Test summary: total: \d+, failed: 0, succeeded: 0/m,
    failureLine: "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2",
    hasManyTotals: true,
  },
  {
    name: "swift",
    command: /^(?:swift test|xcodebuild (?:\S+ )*test)(?: |$)/,
    dryRun: /^swift test (?:list|.*--list-tests)\b/,
    passed:
      /^Executed ([1-9]\d*) tests?, with (?:(?!\1 )\d+ tests? skipped and )?0 failures|^(?:\S+ +)?Test run with [1-9]\d* tests? .*passed after/gm,
    failed: /^Executed \d+ tests?, with (?:.* and )?[1-9]\d* failures?|^(?:\S+ +)?Test run with .* failed after/m,
    error: /^\*\* TEST FAILED \*\*|^Test (?:Suite|Case) .* failed\b/m,
    empty: /^Executed (?:0 tests|(\d+) tests?, with \1 tests? skipped)|^warning: No matching test cases/m,
    failureLine: "Executed 2 tests, with 1 failure (0 unexpected)",
    hasManyTotals: true,
  },
  {
    name: "rspec",
    command: /^rspec(?: |$)/,
    passed: /^([1-9]\d*) examples?, 0 failures(?:, (?!\1 )\d+ pending)?$/gm,
    failed: /^\d+ examples?, (?:[1-9]\d* failures?|.* errors? occurred)/m,
    error: /^Failed examples:|^rspec \.\/\S+ # /m,
    empty: /^0 examples, 0 failures$|^(\d+) examples?, 0 failures, \1 pending/m,
  },
  {
    name: "minitest",
    command: /^(?:(?:rails|rake) test|ruby (?:\S+ )*\S+_test\.rb)(?: |$)/,
    passed: /^([1-9]\d*) runs, \d+ assertions, 0 failures, 0 errors, (?!\1 )\d+ skips/gm,
    failed: /^\d+ runs, \d+ assertions, (?!0 failures, 0 errors)\d+ failures/m,
    empty: /^(\d+) runs, \d+ assertions, 0 failures, 0 errors, \1 skips/m,
  },
  {
    name: "exunit",
    command: /^mix test(?: |$)/,
    passed:
      /^(?:\d+ (?:doctests?|propert(?:y|ies)), )*([1-9]\d*) (?:doc)?tests?, 0 failures(?!, \1 (?:excluded|skipped))/gm,
    failed: /^(?:\d+ [a-z]+, )*\d+ (?:doc)?tests?, (?:[1-9]\d* failures?|.* \d+ invalid)/m,
    empty: /^0 tests, 0 failures|^(\d+) tests?, 0 failures, \1 (?:excluded|skipped)|^There are no tests to run/m,
  },
  {
    name: "phpunit",
    command: /^phpunit(?: |$)/,
    dryRun: / --list-(?:tests|suites|groups)\b/,
    passed: /^OK \([1-9]\d* tests?, |^OK, but .*\nTests: \d+, Assertions: [1-9]/gm,
    failed: /^Tests: \d+, Assertions: \d+, (?:Errors|Failures): [1-9]/m,
    error: /^(?:FAILURES|ERRORS)!$/m,
    empty: /^No tests executed!|^OK, but .*\nTests: \d+, Assertions: 0/m,
  },
];

/** What package managers and task runners print around a test runner's output. */
export const TASK_PATTERNS = {
  testFailed:
    /^(?:ELIFECYCLE\s+|npm (?:ERR!|error) )Test failed|^error: script "test[^"\n]*" exited|^npm (?:ERR!|error) Lifecycle script `test/m,
  anyFailed:
    /^(?:ELIFECYCLE|ERR_PNPM_\w+|npm (?:ERR!|error))\s|^error(?:: script "| Command failed)|^g?make(?:\[\d+\])?: \*\*\* |^ERROR\s+(?:run|task) failed|^Failed: +\S+#|^lerna ERR! |^NX .* failed$/m,
  /** A crash, or a later step of a script such as `vitest run && tsc && eslint .`. */
  stepFailed:
    /^(?:Segmentation fault|Aborted|Killed|Terminated)(?:: \d+| \(core dumped\))?$|^FATAL ERROR: |^✖ \d+ problems? \([1-9]|\berror TS\d+:/m,
  empty: /^No (?:projects|packages) matched the filter|^None of the selected packages has|^No tasks were executed/m,
  /** The header that npm or pnpm prints before a script. */
  testStarted: /^> (?:\S+@\S* )?test(?:[:_-]\S*)?(?: \/|$)|^\S+ test(?:[:_-]\S*)?\$ /m,
  anyStarted: /^> \S+@\S* \S/m,
} as const;

const TEST_SCRIPT =
  /^(?:npm|pnpm|yarn|bun run|deno task|composer(?: run)?|g?make|just|task|mise run|turbo(?: run)?) test(?:[:_-]\S*)?(?: |$)/;
const GENERAL_DRY_RUN =
  / --(?:help|version|dry-run|collect-only|listTests|no-run)(?: |$)|^\S+ (?:test )?-h$|^g?make .* (?:-n|--just-print)(?: |$)/;
const IGNORES_FAILURES =
  /^g?make .* (?:-i|--ignore-errors)(?: |$)|^mvn .*(?:-fn|--fail-never|-Dmaven\.test\.failure\.ignore)\b/;
/** Longer than the part of a real command that identifies it. It bounds the patterns' backtracking. */
const MAX_COMMAND_LENGTH = 1000;

/** `words` is a normalized command, here and below. */
export function findTestRunner(words: readonly string[]): TestRunner | undefined {
  const text = joinWords(words);
  return TEST_RUNNERS.find(({ command }) => command.test(text));
}

/** Whether `words` starts a runner of the table, or a package manager's or task runner's `test` script. */
export function isTestCommand(words: readonly string[]): boolean {
  return TEST_SCRIPT.test(joinWords(words)) || findTestRunner(words) !== undefined;
}

export function isDryRun(words: readonly string[]): boolean {
  const text = joinWords(words);
  return GENERAL_DRY_RUN.test(text) || findTestRunner(words)?.dryRun?.test(text) === true;
}

/** Whether `words` exits 0 if the package has no such script. */
export function allowsMissingScript(words: readonly string[]): boolean {
  return words.some((word) => word === "--if-present" || word === "--if-present=true");
}

/** Whether an option makes `words` exit 0 although a test failed. */
export function ignoresFailures(words: readonly string[]): boolean {
  return IGNORES_FAILURES.test(joinWords(words));
}

/** Replaces the spaces in each word, so that the text of a quoted argument is not matched as an option. */
function joinWords(words: readonly string[]): string {
  const singleWords = words.slice(0, MAX_COMMAND_LENGTH).map((word) => word.replaceAll(" ", "_"));
  return singleWords.join(" ").slice(0, MAX_COMMAND_LENGTH);
}
