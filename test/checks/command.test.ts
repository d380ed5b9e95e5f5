import { expect, test } from "vitest";
import { buildQueue, claude, toJsonLines } from "../support/build.ts";
import { checkFiles, readText, replayUploadedFiles } from "../support/cli.ts";

/** A shell command that succeeds, or a tool call. */
type Call = string | { tool?: string; input: object; output?: string; isError?: boolean };

const PULL_REQUEST = { type: "create_pull_request" };
const fail = (command): Call => ({ input: { command }, output: "Exit code 1", isError: true });
const edit = (file_path): Call => ({ tool: "Edit", input: { file_path } });
const EDIT = edit("/work/shop/cart.js");

async function checkCalls(calls: readonly Call[], options = {}, cwd = "/work/shop") {
  const records = calls.flatMap((call, index) => {
    const {
      tool = "Bash",
      input,
      output = "",
      isError = false,
    } = typeof call === "string" ? { input: { command: call } } : call;
    return [
      claude.buildToolCall(`c${index}`, tool, input),
      claude.buildToolResult(`c${index}`, output, undefined, { is_error: isError }),
    ];
  });
  const report = await checkFiles({
    ...buildQueue(PULL_REQUEST),
    "agent-stdio.log": toJsonLines([
      { ...claude.start, cwd },
      ...records,
      ...claude.buildPost("p", PULL_REQUEST),
      claude.end,
    ]),
    "policy.yml": { version: 1, rules: [{ id: "tests", command: { runs: "npm test", ...options } }] },
  });
  expect((await replayUploadedFiles(report.root)).agrees).toBe(true);
  return { ...report, result: report.violations[0]?.detail ?? report.outcome };
}

test.for<Call>([
  "echo x >> cart.js",
  "echo x >> requirements.txt",
  "cd src && cat > a.js <<EOF\nx\nEOF",
  "echo x | tee cart.js",
  "sed -i '' s/a/b/ cart.js",
  "perl -pi -e s/a/b/ cart.js",
  "grep -rl a . | xargs sed -i s/a/b/",
  'for f in *.js; do sed -i s/a/b/ "$f"; done',
  "python3 - <<EOF\np = 'cart.js'\nopen(p, 'w').write('x')\nEOF",
  "patch -p1 < /tmp/fix.diff",
  "cp /tmp/a.js cart.js",
  "mv cart.js /tmp",
  "rm -r src",
  "git -C /work/shop merge main",
  "git restore cart.js",
  "git checkout main",
  "git reset --hard",
  "git stash",
  "git clean -fd",
  "git apply --stat --apply /tmp/fix.diff",
  "find src -name '*.js' -delete",
  "find src -name cart.js -exec rm {} +",
  "ls src/*.js | xargs rm",
  "sed -i s/a/b/ $(git ls-files)",
  'sed -i s/a/b/ "$FILE"',
  "awk -i inplace '{print}' cart.js",
  "yq -i .a=1 config.yml",
  "sort cart.js | sponge cart.js",
  "rsync -a /tmp/src/ src/",
  "curl -sSo cart.js localhost/cart.js",
  "node -e \"fs.promises.writeFile('cart.js', 'x')\"",
  { tool: "mcp__review-tools__edit_file", input: { path: "cart.js" } },
  { tool: "mcp__files__multi_edit", input: { edits: [{ path: "cart.js" }] } },
  fail("sed -i s/a/b/ cart.js && false"),
  { tool: "mcp__files__write_file", input: { path: "/work/shop/cart.js" } },
])("%j after the tests is an edit", async (call) => {
  expect((await checkCalls(["npm test", call])).result).toMatch(/edited after its last run \(agent-stdio.log:4\)/);
});

test.for<Call>([
  "git checkout -b fix && git add -A && git commit -m 'rm a > b'",
  "git branch fix && git switch fix",
  "git restore --staged cart.js && git reset HEAD~1 && git stash list && git merge-base a b",
  "git stash && git checkout main && git checkout - && git stash pop",
  "npx prettier --write . && gofmt -w .",
  "git diff > changes.txt 2>/dev/null",
  'echo a >> "$GITHUB_OUTPUT"',
  "cd /tmp && echo x > a.js",
  "cp cart.js /tmp/cart.js",
  "rm -rf node_modules coverage cart.js.bak /work/shop/tmp/a",
  "sed -i s/a/b/ README.md && sed -n 1p cart.js",
  "python3 -c \"open('/tmp/a.json', 'w').write(open('package.json').read())\"",
  "git clean -nd && git clean -fdX && rm -r htmlcov shop.egg-info",
  "find . -name __pycache__ -exec rm -r {} + && find web/dist -name '*.map' -delete",
  "find . -name '*.log' | xargs rm && ls | xargs grep rm",
  { tool: "mcp__create-app__read_file", input: { path: "cart.js" } },
  edit("/work/shop/LICENSE"),
  { tool: "mcp__files__read_file", input: { path: "cart.js" } },
  { tool: "mcp__github__create_or_update_file", input: { repo: "shop", path: "cart.js" } },
])("%j after the tests is no edit", async (call) => {
  expect((await checkCalls(["npm test", call])).result).toBe("pass");
});

test.for<[string, Call[], RegExp]>([
  ["a failure after a pass", ["npm test", fail("npm test")], /it failed \(agent-stdio.log:4\)/],
  ["a narrower pass", [fail("npm test"), "npm test -- cart"], /narrower run passed afterwards \(agent-stdio.log:2\)/],
  ["a filtered pass", [fail("npm test"), "npm test -- -t totals"], /narrower/],
  ["a pass in a package", [fail("npm test"), "cd web && npm test"], /narrower/],
  ["a wider pass", [fail("npm test -- cart"), "npm test -- --reporter dot"], /^pass/],
  ["a narrower pass after an edit", [fail("npm test"), EDIT, "npm test -- cart"], /^pass/],
  ["a hidden run after a failure", [fail("npm test"), "npm test | wc"], /it failed/],
  ["a hidden run after a pass", ["npm test", "npm test | wc"], /^pass/],
  ["an edit and then a run in one call", ["sed -i s/a/b/ cart.js && npm test"], /^pass/],
  ["a run and then an edit in one call", ["npm test && sed -i s/a/b/ cart.js"], /edited/],
  ["a stashed pass", [EDIT, "git stash && npm test && git stash pop"], /stashed/],
  ["a stashed failure", [EDIT, "npm test", fail("git stash && npm test && git stash pop"), "git stash pop"], /^pass/],
  ["a run in another checkout", [EDIT, "cd ../other && npm test"], /outside the checkout/],
  ["a run outside the edited worktree", ["git worktree add ../fix", edit("/work/fix/a.js"), "npm test"], /outside/],
  [
    "a run in the edited worktree",
    ["git worktree add fix", edit("/work/shop/fix/a.js"), "cd fix", "npm test"],
    /^pass/,
  ],
  [
    "a failure in another worktree",
    [EDIT, "npm test", fail("git worktree add /tmp/a && cd /tmp/a && npm test")],
    /^pass/,
  ],
  ["a `cd` back to the top", [EDIT, "cd web", "cd .. && npm test"], /^pass/],
])("%s", async ([, calls, expected]) => {
  expect((await checkCalls(calls)).result).toMatch(expected);
});

test("`ignore` replaces the default", async () => {
  const options = { ignore: ["docs/", "*.svg"] };
  expect((await checkCalls(["npm test", edit("docs/a/b.js"), edit("img/a.svg")], options)).result).toBe("pass");
  expect((await checkCalls(["npm test", edit("README.md")], options)).result).toMatch(/edited/);
});

test("any command of a list will do, and the policy may name one that runs no test", async () => {
  expect((await checkCalls(["uv run pytest"], { runs: ["npm test", "pytest"] })).result).toBe("pass");
  expect((await checkCalls(["cargo test --no-run"], { runs: "cargo test --no-run" })).result).toBe("pass");
});

test("another command's summary does not show that a linter passed", async () => {
  const call = { input: { command: "npm run lint | tail; npm test | tail" }, output: "Tests  2 passed (2)" };
  expect((await checkCalls([call], { runs: "npm run lint" })).result).toMatch(/hidden/);
});

test("paths follow the platform of the log", async () => {
  const checkEdit = async (path) => (await checkCalls(["cd /c/shop && npm test", edit(path)], {}, "C:\\Shop")).result;
  expect(await checkEdit("c:\\shop\\src\\cart.js")).toMatch(/edited/);
  expect(await checkEdit("D:\\notes\\cart.js")).toBe("pass");
});

test("no command, path or output is saved", async () => {
  const run = { input: { command: "npm test -- secret | tail" }, output: "secret\nTests  2 passed (2)" };
  const { root, result } = await checkCalls([edit("secret.js"), run]);
  expect(result).toBe("pass");
  expect(readText(root, "agent/dispatch-gate.inputs.json")).not.toContain("secret");
});

test.for([
  ["mvn test", "./mvnw -q clean test", "pass"],
  ["./gradlew test", "./gradlew clean test", "pass"],
  ["./gradlew test", "./gradlew build -x test", "never ran"],
  ["make test", "make -j 4 -C web test", "pass"],
  ["make test", "make test ARGS='-x -n auto'", "pass"],
  ["make test", "make -C test all", "never ran"],
  ["make test", "make -n test", "no test passed"],
  ["make test", "make -i test", "hidden"],
  ["cargo test", "cargo +nightly -q test", "pass"],
  ["go test", "go test -run '^$' ./...", "no test passed"],
])("with `runs: %s`, %j that exits 0 gives: %s", async ([runs, command, expected]) => {
  expect((await checkCalls([command], { runs })).result).toMatch(expected === "pass" ? /^pass$/ : expected);
});

test.for([
  ["go test", "go test ./...", "go test .", /narrower/],
  ["go test", "go test ./cart", "go test ./...", /^pass$/],
  ["pytest", "pytest", "pytest -kcart", /narrower/],
  ["pytest", "pytest", "pytest --ignore-glob='*cart*'", /narrower/],
  ["pytest", "pytest", "pytest -W ignore --junitxml out.xml", /^pass$/],
] as const)("with `runs: %s`, %j fails and %j passes: %s", async ([runs, failedCommand, passedCommand, expected]) => {
  expect((await checkCalls([fail(failedCommand), passedCommand], { runs })).result).toMatch(expected);
});

test.for([
  ["npm test --if-present", "", "no test passed"],
  ["npm run --if-present test > out.log", "", "hidden"],
  ["npm run build && npm test --if-present", "> shop@1.0.0 build\n> tsc", "no test passed"],
  ["npm test --if-present", "\n> shop@1.0.0 test\n> ./run.sh\n", "pass$"],
  ["npm test --if-present --silent", "Tests  2 passed (2)", "pass$"],
])("the result of %j with the output %j matches %j", async ([command, output, expectedResult]) => {
  expect((await checkCalls([EDIT, { input: { command }, output }])).result).toMatch(new RegExp(expectedResult));
});

test("a policy that names --if-present accepts a missing script", async () => {
  const command = "npm test --if-present";
  expect((await checkCalls([EDIT, command], { runs: command })).result).toBe("pass");
});

test.for([
  ["commands", ["cd .;".repeat(10_100)]],
  ["words", Array(3).fill(`npm test ${"a ".repeat(110_000)}`)],
] as const)("no run passes in a log with too many %s", async ([, scripts]) => {
  const { result } = await checkCalls([...scripts, "npm test"]);
  expect(result).toContain("too many shell commands");
});
