import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { expandBraces } from "../../src/base/braces.ts";
import { compileGlob, compileShellWildcard } from "../../src/base/glob.ts";

test.for([
  ["src/**", "src/.hidden/a.ts", true],
  ["src/**", "src", true],
  ["src/*", "src/a/b.ts", false],
  ["**/a.ts", "a.ts", true],
  ["**.md", "docs/a.md", true],
  ["*.md", "docs/a.md", false],
  ["{src,test/{a,b}}/?.[jt]s", "test/b/x.ts", true],
  ["[!a-c].ts", "b.ts", false],
  ["!{docs/**,*.md}", "a.md", false],
  ["!{docs/**,*.md}", "a.ts", true],
  ["app/(shop)/[id]/*.tsx", "app/(shop)/[id]/page.tsx", true],
  ["a\\*", "ab", false],
] as const)("the glob %s on %s gives %s", ([glob, path, isMatch]) => {
  expect(compileGlob(glob)(path)).toBe(isMatch);
});

test.for(["!", "{a,b", "a]", "[z-a]", "src\\gen", "^src/.*", "+(a|b)", "{a, b}", "{a,b}".repeat(40)])(
  "the glob %s is invalid",
  (glob) => {
    expect(() => compileGlob(glob)).toThrow();
  },
);

test("many wildcards do not backtrack", () => {
  expect(compileGlob(`${"**/*a".repeat(20)}${"*a".repeat(20)}*b`)(`${"a".repeat(250)}/`.repeat(16))).toBe(false);
});

test("a glob of names and wildcards matches as in picomatch", () => {
  const segment = fc.constantFrom("a", "b", "*", "**", "a*", "*b", "?", "*a*b", "{a,ab}", "[ab]*");
  const glob = fc.array(segment, { maxLength: 4 }).map((segments) => [...segments, "*b"].join("/"));
  const path = fc.array(fc.constantFrom("a", "b", "ab", "abab", ".b"), { minLength: 1, maxLength: 5 });
  const hasSameResult = (text: string, names: string[]) =>
    compileGlob(text)(names.join("/")) === picomatch(text, { dot: true })(names.join("/"));
  fc.assert(fc.property(glob, path, hasSameResult), { seed: 1, numRuns: 1000 });
});

test("in a shell's word only * is special, within one name", () => {
  expect(["[id]/a.ts", "i/a.ts", "[id]/b/a.ts"].map(compileShellWildcard("[id]/*.ts"))).toEqual([true, false, false]);
});

test("nested braces expand to each text once", () => {
  expect(expandBraces("{a,b{c,d}}.ts")?.sort()).toEqual(["a.ts", "bc.ts", "bd.ts"]);
});
