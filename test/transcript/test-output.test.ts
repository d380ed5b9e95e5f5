import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { normalizeCommand } from "../../src/base/shell/launchers.ts";
import { TEST_RUNNERS } from "../../src/transcript/test-output/runners.ts";
import { parseTestOutput, summarizeCommandOutput } from "../../src/transcript/test-output/summarize.ts";
import { listTestRuns } from "../../src/transcript/test-runs.ts";
import { normalizeToolCall } from "../../src/transcript/tool-action.ts";

/** Returns the results of the test runs in one shell call, found without a `runs`. */
function getResults(scriptText: string, output: string, outcome = "succeeded") {
  const action = normalizeToolCall({ toolName: "Bash", scriptText });
  const result = { order: 1, location: "log:2", summary: summarizeCommandOutput(action.script, output) };
  const call = { ...action, order: 0, location: "log:1", callerIndex: undefined, outcome, result };
  return listTestRuns({ texts: [], calls: [call], workingDirectory: "/work/shop" } as never)
    .map((run) => run.result)
    .join();
}

// A fixture is RUNNER[-VARIANT].RESULT.txt: the command after `$ `, its output, and `[exit N]`.
const CAPTURES = readdirSync("fixtures/test-output").map((name) => {
  const text = readFileSync(`fixtures/test-output/${name}`, "utf8");
  const [, command, output, exitCode] = /^\$ (.*)\n([\s\S]*)\[exit (\d+)\]\n$/.exec(text);
  return { name, expected: name.split(".")[1], command, output, outcome: exitCode === "0" ? "succeeded" : "failed" };
});

describe.for(CAPTURES)("$name", ({ name, command, output, outcome, expected }) => {
  test("on its own", () => {
    expect(getResults(command, output, outcome)).toBe(expected);
  });

  test("with its status hidden, also behind a script", () => {
    expect(getResults(`${command} 2>&1 | tee out.log`, output)).toBe(expected);
    expect(getResults("npm test || true", output)).toBe(expected);
  });

  // Go prints `ok` for a package whose tests were all skipped.
  test.runIf(expected !== "passed" && name !== "go-verbose.empty.txt")(
    "no `head`, `tail` or `grep` makes it pass",
    () => {
      const lines = output.trimEnd().split("\n");
      const filtered = [
        ...lines.map((_, index) => [`head -${index + 1}`, lines.slice(0, index + 1)] as const),
        ...lines.map((_, index) => [`tail -n ${index + 1}`, lines.slice(-index - 1)] as const),
        ...["pass", "ok", "OK", "Tests"].map(
          (word) => [`grep ${word}`, lines.filter((line) => line.includes(word))] as const,
        ),
        ["grep -vi fail", lines.filter((line) => !/fail/i.test(line))] as const,
      ];
      const passingFilters = filtered.filter(
        ([filter, kept]) => getResults(`npm test | ${filter}`, kept.join("\n")) === "passed",
      );
      expect(passingFilters.map(([filter]) => filter)).toEqual([]);
    },
  );
});

test("each runner has captured output, except those that the docs name", () => {
  const hasCapture = ({ name }) => CAPTURES.some((capture) => capture.name === `${name}.passed.txt`);
  expect(TEST_RUNNERS.filter((runner) => !hasCapture(runner)).map(({ name }) => name)).toEqual(["dotnet", "swift"]);
});

const VITEST_PASS = " Test Files  1 passed (1)\n      Tests  2 passed (2)";
const GO_PASS = "ok  \tshop/cart\t0.01s";

test.for([
  ["dotnet test | tail", "Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2", "passed"],
  ["dotnet test | tail", "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2", "failed"],
  ["dotnet test", "No test matches the given testcase filter `A` in a.dll", "empty"],
  ["swift test | tail", "\t Executed 2 tests, with 0 failures (0 unexpected) in 0.1 (0.1) seconds", "passed"],
  ["swift test | tail", "\t Executed 2 tests, with 1 failure (0 unexpected) in 0.1 (0.1) seconds", "failed"],
  ["swift test", "\t Executed 0 tests, with 0 failures (0 unexpected) in 0.0 (0.0) seconds", "empty"],
  ["npm test | tail", "3 passed retries were queued", "hidden"],
  ["npm test | tail", `${VITEST_PASS}\n     Errors  1 error`, "failed"],
  ["pnpm test | tail", `${VITEST_PASS}\n ELIFECYCLE  Test failed. See above for more details.`, "failed"],
  ["pnpm test | tail; pnpm lint | tail", `${VITEST_PASS}\n ELIFECYCLE  Command failed with exit code 1.`, "passed"],
  ["pnpm -r test | tail", "packages/a test:       Tests  2 passed (2)", "passed"],
  ["npm test | grep -o 'Tests.*'", "Tests  2 passed (2)", "hidden"],
  ["npm test | tail; echo 'Tests  2 passed (2)'", "Tests  2 passed (2)", "hidden"],
  ["npm test | tail; printf 'Tests  %d passed (2)\\n' 2", "Tests  2 passed (2)", "hidden"],
  ["npm test >/dev/null; cat old.log", VITEST_PASS, "hidden"],
  ["npm test >new.log 2>&1; tail new.log", VITEST_PASS, "passed"],
  ["npm test | grep x; go test | tail", GO_PASS, "hidden,passed"],
  ["npm test | grep x; npm run test:e2e | tail", VITEST_PASS, "hidden,hidden"],
  ["go test ./... | grep -E '^(ok|FAIL)'", GO_PASS, "passed"],
  ["go test ./... | grep -v 'no test files' | tail -5", GO_PASS, "passed"],
  ["go test ./... | grep -e '--- FAIL' -e ^ok", GO_PASS, "hidden"],
  ["go test ./... | head -5", GO_PASS, "passed"],
  ["go test ./... | head -1", GO_PASS, "hidden"],
  ["bun test | tail -3", " 0 fail\n 4 expect() calls\nRan 2 tests across 1 file. [9.00ms]", "passed"],
  ["set -o pipefail; cargo test | tail -1", "test result: ok. 0 passed; 0 failed; 0 ignored", "passed"],
  ["cargo test --no-run", "", "empty"],
  ["pytest --collect-only", "", "empty"],
  ['npm test >log; echo "exit: $?"', "exit: 0", "passed"],
  ['npm test; echo "exit: $?"', "exit: 0\nexit: 1", "failed"],
  ["npm test >log; code=$?; tail log; echo $code", "7\n0", "passed"],
  ["npm test >log; code=$?; rm log; exit $code", "", "passed"],
  ['npm test | tail; echo "exit: $?"', "exit: 0", "hidden"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a shell expansion
  ['npm test | tail; echo "exit: ${PIPESTATUS[0]}"', "exit: 0", "passed"],
  ['npm test || true; echo "exit: $?"', "exit: 0", "hidden"],
  ['npm test & echo "exit: $?"', "exit: 0", "hidden"],
  ["npm test | tail", `${VITEST_PASS}\n✖ 1 problem (1 error, 0 warnings)`, "failed"],
  ["npm test | tail", `${VITEST_PASS}\nSegmentation fault (core dumped)`, "failed"],
  ["npm test | tail", `${VITEST_PASS}\na.ts(1,1): error TS2322: Type`, "failed"],
  ["npm test | tail; npx tsc", `${VITEST_PASS}\na.ts(1,1): error TS2322: Type`, "passed"],
  ["npm test | tail", `${VITEST_PASS}\n NX   Running target test for 2 projects failed`, "failed"],
  ["npm test | tail", `[0]  Tests  1 failed | 2 passed (3)\n${VITEST_PASS}`, "failed"],
  ["npm test | head -1", " ❯ a.test.ts (2 tests | 1 failed) 4ms", "failed"],
  ["npm test | head -1", "not ok 1 - adds", "failed"],
  ["npm test | tail -1; cat old.log", VITEST_PASS, "hidden"],
  ["npm test | tee new.log | tail -1; tail new.log", VITEST_PASS, "passed"],
  ["npm test | tr -d '\\r' | tail | cut -c1-200", VITEST_PASS, "passed"],
  ["npm test | tail | cut -c1-20", VITEST_PASS, "hidden"],
  ["pytest | tail", "=== 5 passed, 1 subtests failed in 0.1s ===", "failed"],
  ["pytest | tail", "!!! _pytest.outcomes.Exit: stop !!!\n=== 5 passed in 0.1s ===", "failed"],
  ["npm test; echo exit: 0", "exit: 0", "hidden"],
])("%j that prints %j and exits 0 is %s", ([script, output, expected]) => {
  expect(getResults(script, output)).toBe(expected);
});

test("a call's failure is the run's, unless a later command can have caused it", () => {
  expect(getResults("npm test", VITEST_PASS, "failed")).toBe("failed");
  expect(getResults("npm test && npm run lint", VITEST_PASS, "failed")).toBe("passed");
  expect(getResults("npm test && npm run lint", "", "failed")).toBe("failed");
});

test.for([
  ["uv run --frozen --with cov python -m pytest -q", "pytest -q"],
  ["uv run --with pytest ruff check", "ruff check"],
  [".venv/bin/pytest", "pytest"],
  ["npx -y vitest@3 run", "vitest run"],
  ["pnpm --filter a exec jest", "jest"],
  ["yarn jest", "jest"],
  ["bundle exec rspec", "rspec"],
  ["mise exec go@1 -- go test", "go test"],
  ["npm --prefix web run test", "npm test --prefix web"],
  ["bun run test", "bun run test"],
  ["bash -e scripts/test.sh", "test.sh"],
  ["bash -n scripts/test.sh", "bash -n scripts/test.sh"],
])("%j is normalized to %j", ([command, expected]) => {
  expect(normalizeCommand(command.split(" ")).join(" ")).toBe(expected);
});

describe("properties", () => {
  const capture = fc.constantFrom(...CAPTURES);
  const noise = fc.array(fc.string()).map((lines) => lines.map((line) => `log: ${line}\n`).join(""));

  test("colours, CRLF and other output before the summary change no result", () => {
    fc.assert(
      fc.property(capture, noise, ({ output, expected }, prefix) => {
        const decorated = output.replace(/^.+$/gm, "\x1b[32m$&\x1b[0m").replaceAll("\n", "\r\n");
        expect(getResults("npm test || true", prefix + decorated)).toBe(expected);
      }),
    );
  });

  test("a failure wins over any other runner's output", () => {
    const failure = fc.constantFrom(...CAPTURES.filter(({ expected }) => expected === "failed"));
    fc.assert(
      fc.property(capture, failure, capture, (...parts) => {
        expect(getResults("npm test || true", parts.map(({ output }) => output).join("\n"))).toBe("failed");
      }),
    );
  });

  test("any script and output give a result, and a summary holds no text of the output", () => {
    const token = fc.constantFrom(..."npm test | ; && || tail grep -v echo $? > log ( ) cd .. git stash '".split(" "));
    fc.assert(
      fc.property(fc.array(token), fc.string(), (tokens, output) => {
        expect(getResults(tokens.join(" "), output)).toMatch(/^(?:(?:passed|failed|empty|hidden),?)*$/);
        expect(JSON.stringify(parseTestOutput(`FAIL secret-${output}`))).not.toContain("secret-");
      }),
    );
  });
});
