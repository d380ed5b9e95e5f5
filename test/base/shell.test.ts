import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseShell } from "../../src/base/shell/parse-shell.ts";

const listCommandLines = (script) => parseShell(script).map(({ words }) => words.join(" "));
/** In these scripts, `t` is the command under test. */
const findTestCommand = (script) => parseShell(script).find(({ words }) => words[0] === "t");

test.for([
  [`a "b c" 'd e' f\\ g $'h\\ti' # j`, ["a b c d e f g h\ti"]],
  ["A=1 env B=2 timeout -k 5 60s a 2>&1 >log", ["a"]],
  ["command -v a", ["command -v a"]],
  [`d=lib; node "$d/x.ts" \${d} $unknown`, ["", "node lib/x.ts lib $unknown"]],
  ["cat > f <<'END'\n END\n$(a)\nEND\nb", ["cat", "b"]],
  ["cat <<END\n$(a)\nEND", ["a", "cat"]],
  ['echo "node x.ts; $(a `b`)"', ["b", "a $(…)", "echo node x.ts; $(…)"]],
  ["[[ -n $(a) ]]; x=($(b)); case $(c) in x) d;; esac", ["a", "b", "", "c", "d"]],
  [`: \${x:-$(a)} $((1 + $(b)))`, ["a", "b", `: \${x:-$(a)} $((1 + $(b)))`]],
  ["bash -lc 'a && b'", ["a", "b", "bash -lc a && b"]],
  ['eval "a && b" c', ["a", "b c", "eval a && b c"]],
  ["bash -euo pipefail <<'END'\na\nEND", ["a", "bash -euo pipefail"]],
  ["bash file <<'END'\na\nEND", ["bash file"]],
  ["bash -n <<'END'\na\nEND", ["bash -n"]],
  [`a "$(cat <<'END'\nit's \`b\` (c)\n\nEND\n)"`, ["cat", "a it's `b` (c)"]],
  ['a "$(cat <<END\n$b\nEND\n)"', ["cat", "a $(…)"]],
  [`a "$(cat <<'END' | b\nc\nEND\n)"`, ["cat", "b", "a $(…)"]],
  ["if a; then { b; (c); }; fi", ["a", "b", "c"]],
  ["function f { a; }; f", ["a", "f"]],
  ["a \\\n b &&\n c", ["a b", "c"]],
] as const)("%j has the commands %j", ([script, expected]) => {
  expect(listCommandLines(script)).toEqual(expected);
});

test("a long variable is expanded in full", () => {
  expect(parseShell(`a=${"x".repeat(5000)}; b "$a"`)[1].words[1]).toHaveLength(5000);
});

test.for([
  ["t > a 2> b >> c 3> d", ["a", "c"]],
  ["{ t; b; } > a", ["a"]],
  ["{ t >&2; b; } > a", []],
  ["{ t | b; } > a", []],
  ["bash -c t &> a", ["a"]],
] as const)("in %j, t writes %j", ([script, expected]) => {
  expect(findTestCommand(script).outputFiles).toEqual(expected);
});

describe("isStatusVisible", () => {
  test.for([
    "t",
    "cd x && t && echo ok\n",
    "a; t",
    "set -e; t; a",
    "set -euo pipefail\nt | tail",
    "set -e; cd a && t; b",
    "(cd x && t)",
    "t || exit 1; a",
    "t || exit; a",
    "t || { echo failed; exit 1; }; a",
    "t || (echo failed; exit 1)",
    "cd a || exit; t",
    "bash -c t",
    "bash -eo pipefail -c 't | a; b'",
  ])("is true in %j", (script) => {
    expect(findTestCommand(script).isStatusVisible).toBe(true);
  });

  test.for([
    "t || true",
    "t; a",
    "t | tail",
    "t &",
    "a || t",
    "! t",
    "! a | t",
    "a || b | t",
    "(t && a) | b",
    "echo $(t)",
    "if a; then t; fi",
    "f() { t; }",
    "set -e; t && a; b",
    "set -e; [ -f a ] && t; b",
    "set -e; { t && a; }; b",
    "set -e; bash -c 't; a'",
    "set -o pipefail; set +o pipefail; t | a",
    "(set -e); t; a",
    "if a; then set -e; fi; t; b",
    "[ -f a ] || exit 0; t",
    "exit; t",
    "t || exit 256",
    "t || exit $status",
    "t || { echo failed; exit; }",
    "t || { a && exit 0; exit 1; }",
    "t 'unclosed",
  ])("is false in %j", (script) => {
    expect(findTestCommand(script).isStatusVisible).toBe(false);
  });

  test("implies that bash fails when the command fails", () => {
    const { script } = fc.letrec((tie) => ({
      operand: fc.oneof(
        { maxDepth: 2 },
        { weight: 4, arbitrary: fc.constantFrom("t", "t", "true", "false") },
        fc.constantFrom("exit", "exit 0", "exit 1", "set -e", "set +e", "set -o pipefail", "bash -c t", "! t"),
        tie("script").map((inner) => `( ${inner} )`),
        tie("script").map((inner) => `{ ${inner}; }`),
        fc.tuple(tie("script"), tie("script")).map(([condition, body]) => `if ${condition}; then ${body}; fi`),
      ),
      script: fc
        .tuple(
          tie("operand"),
          fc.array(fc.tuple(fc.constantFrom(" && ", " || ", "; ", " | ", "\n"), tie("operand")), { maxLength: 3 }),
        )
        .map((parts) => parts.flat(2).join("")),
    }));
    const options = fc.constantFrom("", "set -e; ", "set -o pipefail; ", "set -eo pipefail; ");
    const scriptWithVisibleStatus = fc
      .tuple(options, script)
      .map((parts) => parts.join(""))
      .filter((text) => parseShell(text).some(({ words, isStatusVisible }) => words[0] === "t" && isStatusVisible));
    fc.assert(
      fc.property(scriptWithVisibleStatus, (text) => {
        expect(spawnSync("bash", ["-c", `t() { return 1; }; export -f t; ${text}`]).status).not.toBe(0);
      }),
    );
  });
});

test.for([
  ["t", false],
  ["t || exit 1", false],
  ["t || { echo failed; exit 1; }", false],
  ["t || true", true],
  ["t && a || b", true],
  ["t &", true],
] as const)("in %j, isFailureDiscarded is %s", ([script, expected]) => {
  expect(findTestCommand(script).isFailureDiscarded).toBe(expected);
});

describe("malformed and oversized scripts", () => {
  test("no text throws", () => {
    const unit = fc.constantFrom(..."(){}[]$`\"'\\<>&|;#\n a=", "<<", "$(", "sh -c ", "if ", "case ", "for ", "f() ");
    fc.assert(fc.property(fc.string({ unit, size: "large" }), (text) => Array.isArray(parseShell(text))));
  });

  test.for(["(", "$(", "{ ", '"$(', "${a:-", "<<a\n", "a=1 ", "`", "f() ", "coproc ", "if a; then ", "a || ", "a | "])(
    "20,000 repetitions of %j do not overflow the stack",
    (text) => {
      expect(() => parseShell(text.repeat(20_000))).not.toThrow();
    },
  );

  test("a script over 256 KiB has no commands", () => {
    const lengths = [256 * 1024, 256 * 1024 + 1, 10_000_000];
    expect(lengths.map((length) => listCommandLines("a #".padEnd(length, "x")))).toEqual([["a"], [], []]);
  });

  test("a script with more than 32 nested substitutions has no commands", () => {
    const buildScript = (depth) => `${"a $(".repeat(depth)}b${")".repeat(depth)}; t`;
    expect([32, 33].map((depth) => listCommandLines(buildScript(depth)).at(-1))).toEqual(["t", undefined]);
  });

  test.for([`a=x; ${"a=$a$a; ".repeat(100)}`, `a='${'sh -c "$a"; '.repeat(100)}'; sh -c "$a"; `])(
    "exponential expansion %# ends, and the next command is listed",
    (script) => {
      expect(listCommandLines(`${script}t`).at(-1)).toBe("t");
    },
  );
});
