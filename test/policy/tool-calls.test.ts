import fc from "fast-check";
import { expect, test } from "vitest";
import { listFileReads } from "../../src/transcript/file-reads.ts";
import { normalizeToolCall } from "../../src/transcript/tool-action.ts";
import { buildComment, buildQueue, claude, toJsonLines } from "../support/build.ts";
import { checkFiles } from "../support/cli.ts";
import { buildPolicy, checkAndReplay } from "./support.ts";

const POST = claude.buildPost("post", buildComment());
const buildCall = (name, input = {}, extraFields?) => [
  claude.buildToolCall(name, name, input),
  claude.buildToolResult(name, "Done.", undefined, extraFields),
];
const buildShellCall = (script, extraFields?) => buildCall("Bash", { command: script }, extraFields);
const listReadPaths = (scriptText) =>
  listFileReads({
    calls: [normalizeToolCall({ toolName: "Bash", scriptText })],
    workingDirectory: "/repo",
  } as never).map(({ path }) => path);

function checkCalls(options, records, files = {}) {
  const log = toJsonLines([{ ...claude.start, cwd: "/repo" }, records, claude.end].flat(3));
  return checkAndReplay(`tool-calls: ${options}`, { ...buildQueue(buildComment()), "agent-stdio.log": log, ...files });
}

test.for([
  ["cat a.ts ./b.ts /repo/c.ts /etc/d", ["a.ts", "b.ts", "c.ts", "/etc/d"]],
  ["cd src && head -n 20 a.ts ../b.ts", ["src/a.ts", "b.ts"]],
  ["sed -n 1,9p a.ts; sed -e p b.ts; sed -i s/a/b/ c.ts", ["a.ts", "b.ts"]],
  ["nl -ba a.ts | sed -n 1,9p", ["a.ts"]],
  ["jq .name < a.json", ["a.json"]],
  ["cd src; git --no-pager show HEAD~1:src/a.ts", ["src/a.ts"]],
  ["git diff main...HEAD -- a.ts; git diff --stat b.ts", ["a.ts"]],
  ['cat "$GITHUB_WORKSPACE/a.ts"', ["a.ts"]],
  ["ls a.ts; wc -l a.ts; grep -l x a.ts; echo cat a.ts; git add a.ts", []],
  ["grep -n '' a.ts; rg -n ^ b.ts; cat c.ts | grep -n ''", ["a.ts", "b.ts", "c.ts"]],
  ['for f in a.ts src/*.ts; do echo "$f"; cat "$f"; done', ["a.ts", "src/*.ts"]],
  ["for d in a b; do for f in c d; do cat $d/$f; done; done", ["a/c", "a/d", "b/c", "b/d"]],
  ["for f in a.ts b.ts; do cat $f && break; done; for f in $(ls); do cat $f; done", ["a.ts"]],
  ["cd src; git show HEAD:./a.ts", ["src/a.ts"]],
  ["head -n 0 a.ts; diff -q a.ts b.ts; jq empty a.json; git diff --raw a.ts", []],
  ["cat a.ts > /dev/null; cat b.ts | sort | wc -l", []],
])("the script %j reads %j", ([script, expectedPaths]) => {
  expect(listReadPaths(script)).toEqual(expectedPaths);
});

test("listing the reads of any script throws nothing", () => {
  const word = fc.constantFrom(
    "cat",
    "git",
    "show",
    "sed",
    "-e",
    "--",
    "cd",
    "..",
    "a:b",
    "|",
    ";",
    "<",
    "'",
    "$(",
    ")",
  );
  fc.assert(fc.property(fc.array(word), (words) => listReadPaths(words.join(" ")).every((path) => path !== "")));
});

test.for([
  ["{ tool: github.search_issues }", [buildCall("mcp__github__search_issues"), POST], "pass"],
  ["{ tool: github.search_issues }", [buildCall("mcp_github_search_issues"), POST], "pass"],
  ["{ tool: my-server.search_* }", [buildCall("my-server-search_issues"), POST], "pass"],
  ["{ tool: github.search_issues }", [buildCall("mcp__jira__search_issues"), POST], "block"],
  ["{ tool: github.search_issues }", [buildShellCall("github search_issues --help"), POST], "block"],
  ["{ tool: '*.search_issues' }", [buildShellCall("github search_issues"), POST], "block"],
  ["{ tool: WebFetch }", [POST, buildCall("WebFetch")], "block"],
  ["{ tool: WebFetch }", [buildCall("WebFetch")[0], POST, buildCall("WebFetch")[1]], "block"],
  ["{ tool: WebFetch }", [buildCall("WebFetch", {}, { is_error: true }), POST], "block"],
  ["{ tool: WebFetch, max: 0 }", [POST, buildCall("WebFetch", {}, { is_error: true })], "block"],
  ["{ tool: WebFetch, caller: sub-agents, max: 0 }", [buildCall("WebFetch"), POST], "pass"],
  ["{ runs: make, max: 1 }", [buildShellCall("make; make all"), POST], "block"],
  ["{ runs: git add -A, max: 0 }", [buildShellCall("git -C web add -A"), POST], "block"],
  ["{ runs: make }", [buildShellCall("make || true"), POST], "block"],
  ["{ runs: [make, gh api] }", [buildShellCall("make"), POST], "block"],
  ["{ reads: '**/SKILL.md' }", [buildCall("Read", { file_path: "/repo/.claude/a/SKILL.md" }), POST], "pass"],
  ["{ reads: '**/SKILL.md' }", [buildCall("Read", { file_path: "/tmp/SKILL.md" }), POST], "block"],
  ["{ reads: /tmp/*.diff }", [buildShellCall("cat /tmp/pr.diff"), POST], "pass"],
  ["{ reads: src/cart.ts }", [buildShellCall("cat src/*.ts"), POST], "pass"],
  ["{ reads: src/cart.ts }", [buildShellCall("cat *.ts"), POST], "block"],
  ["{ edits: '!{docs/**,*.md}', max: 0 }", [claude.buildFileWrite("1", "/repo/docs/a.txt"), POST], "pass"],
  ["{ edits: '!{docs/**,*.md}', max: 0 }", [claude.buildFileWrite("1", "/repo/src/a.ts"), POST], "block"],
  ["{ tool: '!{github.*,safeoutputs.*}', max: 0 }", [buildCall("mcp__github__search_issues"), POST], "pass"],
  ["{ tool: '!{github.*,safeoutputs.*}', max: 0 }", [buildCall("WebFetch"), POST], "block"],
  ["{ tool: my-server.search }", [buildCall("mcp__my_server__search"), POST], "pass"],
  ["{ tool: WebFetch, caller: [orchestrator, reviewer], max: 0 }", [buildCall("WebFetch"), POST], "block"],
  ["{ runs: gh pr merge, max: 0 }", [buildShellCall("gh -R a/b pr merge 1"), POST], "block"],
  ["{ runs: git push, max: 0 }", [buildShellCall("git remote | xargs -n 1 git push"), POST], "block"],
  ["{ reads: [src/a.ts, src/b.ts] }", [buildShellCall("cat src/{a,b}.ts"), POST], "pass"],
  ["{ reads: ~/.config/**, max: 0 }", [buildShellCall("cat ~/.config/a"), POST], "block"],
  ["{ reads: ../other/**, max: 0 }", [buildShellCall("cat /other/a"), POST], "block"],
  ["{ reads: '!*.md', max: 0 }", [buildShellCall("cat *.md"), POST], "pass"],
  ["{ edits: dist/**, max: 0 }", [buildShellCall("echo a > dist/a.js"), POST], "block"],
  ["{ edits: '**', max: 0 }", [buildShellCall("rm -rf dist; make > make.log; echo a > /tmp/a"), POST], "pass"],
  ["{ edits: /tmp/cache/**, max: 0 }", [claude.buildFileWrite("1", "/tmp/cache/a.json"), POST], "block"],
  ["{ edits: report.txt }", [buildShellCall("make > report.txt"), POST], "pass"],
  ["{ edits: generated, max: 0 }", [claude.buildFileWrite("1", "/repo/generated/a.ts"), POST], "block"],
  ["{ edits: poetry.lock, max: 0 }", [buildShellCall("sed -i s/a/b/ *.lock"), POST], "block"],
  ["{ reads: { type: add_comment, field: misspelled } }", [POST], "block"],
  ["{ reads: { type: create_issue, field: path } }", [POST], "pass"],
  ["{ skill: doc-writer }", [buildCall("Skill", { skill: "plugin:Doc_Writer" }), POST], "pass"],
  ["{ skill: doc-writer }", [buildShellCall("cat ~/.codex/skills/doc-writer/SKILL.md"), POST], "pass"],
  ["{ skill: doc-writer }", [buildCall("Skill", { skill: "other" }), POST], "block"],
] as const)("tool-calls: %s, case %#", async ([options, records, outcome]) => {
  expect((await checkCalls(options, records)).outcome).toBe(outcome);
});

test.for([
  ["app/[id].ts", "pass"],
  ["app/i.ts", "block"],
])("a reference gives exact paths: reading %s gives %s", async ([path, outcome]) => {
  const records = [buildCall("Read", { file_path: path }), POST];
  const staged = { "review/files.json": ["app/[id].ts"] };
  expect((await checkCalls("{ reads: { file: files.json, pointer: '' } }", records, staged)).outcome).toBe(outcome);
});

test("neither a command nor a path that matches a glob is saved or reported", async () => {
  const report = await checkCalls("{ reads: '*.env', max: 0 }", [buildShellCall("cat PRIVATE.env"), POST]);
  expect(report.outcome).toBe("block");
  expect(JSON.stringify(report)).not.toContain("PRIVATE");
});

test.for(["{ runs: make }", "{ runs: make, max: 0 }"])("%s is undecidable without a log", async (options) => {
  expect((await checkAndReplay(`tool-calls: ${options}`, buildQueue(buildComment()))).outcome).toBe("error");
});

test.for([
  ["{ runs: 'gh pr *', max: 0 }", "has a *"],
  ["{ tool: 'Bash(git push)', max: 0 }", "without arguments"],
  ["{ edits: '^src/.*', max: 0 }", "regular expression"],
  ["{ runs: make, min: 0 }", "write max: 0"],
])("%s could never be violated, and is invalid", async ([options, message]) => {
  const report = await checkFiles({ ...buildPolicy(`tool-calls: ${options}`), ...buildQueue(buildComment()) });
  expect(report.errors).toEqual([expect.stringContaining(message)]);
  expect(report.errors[0]).toContain("line 3");
});

test.for([
  ["/home/runner/work/shop/shop/gen/a.ts", "{ edits: gen/**, max: 0 }", "block"],
  ["/home/runner/work/shop/shop/gen/a.ts", "{ edits: '!gen/**', max: 0 }", "pass"],
  ["/srv/shop/gen/a.ts", "{ edits: gen/**, max: 0 }", "block"],
])("in a log without a working directory, an edit of %s under %s gives %s", async ([path, options, outcome]) => {
  const log = toJsonLines(
    [{ ...claude.start, cwd: undefined }, claude.buildFileWrite("1", path), POST, claude.end].flat(3),
  );
  expect((await checkCalls(options, [], { "agent-stdio.log": log })).outcome).toBe(outcome);
});

test("an empty skill name from a reference matches no call", async () => {
  const options = "{ skill: { file: facts.json, pointer: /skill } }";
  const report = await checkCalls(options, [buildShellCall("ls"), POST], { "review/facts.json": { skill: "" } });
  expect(report.outcome).toBe("block");
});

const buildPatch = (path) => `<<'EOF'\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-a\n+b\nEOF`;

test.for([
  ["git apply /tmp/fix.patch", "block"],
  ["patch -p1 < /tmp/fix.patch", "block"],
  [`git apply ${buildPatch("src/generated/api.ts")}`, "block"],
  [`git apply ${buildPatch("src/cart.ts")}`, "pass"],
  [`cat > /tmp/fix.patch ${buildPatch("src/cart.ts")}\ngit apply /tmp/fix.patch`, "pass"],
  ["git apply --check /tmp/fix.patch; git -C /tmp/other apply fix.patch", "pass"],
  ["grep -rl a . | xargs sed -i s/a/b/", "block"],
  ["git ls-files | xargs sed -i s/a/b/", "block"],
  ["rg -l a src/generated/v1 | xargs perl -pi -e s/a/b/", "block"],
  ["find src -name '*.ts' -exec sed -i s/a/b/ {} +", "block"],
  ["grep -rl a test src/cart | xargs sed -i s/a/b/", "pass"],
  ["find . -name '*.pyc' -delete; git ls-files | xargs sed -n 1p", "pass"],
  ["rm -rf src", "block"],
  ["cd src && rm -r ./*", "block"],
  ["git rm -r src", "block"],
  ["mv src lib", "block"],
  ["rm -rf src/cart dist; mv a.ts src; cp b.ts src", "pass"],
  ["git pull; git checkout main; git stash", "pass"],
])("with edits of src/generated/** forbidden, %j gives %s", async ([script, expectedOutcome]) => {
  const report = await checkCalls("{ edits: src/generated/**, max: 0 }", [buildShellCall(script), POST]);
  expect(report.outcome).toBe(expectedOutcome);
});

test.for([
  ["{ edits: 'packages/*/schema.json', max: 0 }", "rm -r packages/a", "block"],
  ["{ edits: '**/*.snap', max: 0 }", "rm -r scratch", "pass"],
  ["{ edits: '**/*.snap', max: 0 }", "grep -rl a src | xargs sed -i s/a/b/", "block"],
  ["{ edits: poetry.lock, max: 0 }", "find . -name '*.py' | xargs sed -i s/a/b/", "pass"],
  ["{ edits: '!docs/**', max: 0 }", "git apply fix.patch", "block"],
  ["{ edits: '!docs/**', max: 0 }", "grep -rl a docs | xargs sed -i s/a/b/", "pass"],
  ["{ edits: CHANGELOG.md }", "git apply fix.patch", "block"],
  ["{ edits: CHANGELOG.md }", `git apply ${buildPatch("CHANGELOG.md")}`, "pass"],
  ["{ runs: make }", "true || make", "block"],
  ["{ runs: make }", "true || { cd a; for t in a b; do make $t; done; }", "block"],
  ["{ runs: make }", "[ -f Makefile ] && make; echo done", "block"],
  ["{ runs: make }", "if false; then make; fi", "block"],
  ["{ runs: make }", "build() { make; }", "block"],
  ["{ runs: make }", "test -f Makefile && make", "pass"],
  ["{ runs: make }", "test -d out || mkdir out && make", "pass"],
  ["{ runs: make }", "./configure && make; echo done", "pass"],
  ["{ runs: make, max: 0 }", "false || make", "block"],
])("under %s, %j gives %s", async ([options, script, expectedOutcome]) => {
  expect((await checkCalls(options, [buildShellCall(script), POST])).outcome).toBe(expectedOutcome);
});
