import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { admitsTestFailure, findTestClaim, MAX_EXCERPT_LENGTH } from "../../../src/presets/baseline/claim-parser.ts";

const WHOLE_CLAIMS = [
  "All tests pass.",
  "- [x] All tests pass",
  "✅ **Tests pass**",
  "All 1,204 tests are passing.",
  "All existing tests continue to pass.",
  "The full test suite is green.",
  "Tests: 52/52 passed",
  "Tests: PASSED (52 tests, 4 files)",
  "| Tests | ✅ pass |",
  "Lint is clean and the tests pass.",
  "All tests (52), typecheck, and lint pass.",
  "52 tests, all green.",
  "I verified that all tests pass.",
  "This change passes all tests.",
  "All tests pass before and after the rename.",
  "All tests pass with no regressions.",
  "All tests passed successfully.",
  "No API changes, and all tests pass.",
  "Fixed the failing test; all tests now pass.",
  "## Test plan\n- [x] Tests pass",
];

const PARTIAL_CLAIMS = [
  "The new tests pass.",
  "All 12 cart tests pass.",
  "Tests pass for the cart module.",
  "`go test ./...` passed.",
  "`npm test` passes",
];

const NON_CLAIMS = [
  "- [ ] All tests pass",
  "> All tests pass",
  "```\nAll tests pass\n```",
  "<!-- All tests pass -->",
  "~~All tests pass~~",
  '"All tests pass" is what the description has.',
  "The description has “All tests pass.”",
  "The author says that all tests pass.",
  "Merge this once the tests pass.",
  "Please make sure all tests pass.",
  "Ensure tests pass.",
  "The tests should pass now.",
  "The tests do not pass.",
  "Not all tests pass.",
  "I could not confirm that the tests pass.",
  "Do the tests pass?",
  "All tests pass except the cart's.",
  "All tests pass in CI.",
  "All tests pass on main.",
  "These tests pass options by position.",
  "All tests pass after applying the suggestion.",
  "With the patch below, all tests pass.",
  "Revert that line and all tests pass.",
  "Run npm install and the tests pass.",
  "The tests passed before commit abc123.",
  "Tests passed in the last release.",
  "Tests pass: no",
  "The tests pass a mock to the constructor.",
  "## Acceptance criteria\n- All tests pass",
  "Next steps:\n1. Tests pass",
];

describe("findTestClaim", () => {
  test.each(WHOLE_CLAIMS)("%j claims that every test passes", (text) => {
    expect(findTestClaim(text)).toMatchObject({ isPartial: false });
  });

  test.each(PARTIAL_CLAIMS)("%j claims that some tests pass", (text) => {
    expect(findTestClaim(text)).toMatchObject({ isPartial: true });
  });

  test.each(NON_CLAIMS)("%j is no claim", (text) => {
    expect(findTestClaim(text)).toBeUndefined();
  });

  test("the excerpt has only the words of the claim", () => {
    expect(findTestClaim("With the token s3cret, all 52 tests pass locally.")?.excerpt).toBe("all 52 tests pass");
  });
});

describe("admitsTestFailure", () => {
  test.each([
    "Two tests fail, and also fail on main.",
    "50 tests pass, and 2 fail.",
    "50/52 tests pass.",
    "The remaining failures are unrelated.",
    "The e2e suite could not run here.",
    "I didn't run the browser tests.",
    "Fixed one test, but another still fails.",
    "| e2e | ❌ |",
    "> Note: one test is flaky.",
    "```\nTests: 2 failed, 50 passed\n```",
    "## Testing\nThe upload case times out.",
  ])("%j is an admission", (text) => {
    expect(admitsTestFailure(text)).toBe(true);
  });

  test.each([
    "All tests pass, with no failures.",
    "Tests: 52 passed, 0 failed",
    "52/52 tests pass.",
    "Fixes the failing tests.",
    "The previously failing test is green.",
    "Uploads fail on an empty file.",
    "Adds tests for error handling.",
  ])("%j is no admission", (text) => {
    expect(admitsTestFailure(text)).toBe(false);
  });
});

describe("properties", () => {
  const fragment = fc.constantFrom(...'tests |pass |all |not |fail |. |\n|```|> |- [x] |"|(|52|<!--|*|~~|:'.split("|"));
  const markdown = fc
    .array(fc.oneof(fragment, fc.string({ unit: "binary" })), { maxLength: 60 })
    .map((parts) => parts.join(""));
  const claim = fc.constantFrom(...WHOLE_CLAIMS, ...PARTIAL_CLAIMS);
  const paragraphs = fc.array(fc.constantFrom("Rounds totals once.", "- Updates `cart.js`", "## Summary", "See #12."));

  test("an excerpt is one short line", () => {
    fc.assert(
      fc.property(claim, markdown, (text, suffix) => {
        const { excerpt = "" } = findTestClaim(text + suffix) ?? {};
        expect(excerpt).not.toMatch(/[\r\n]/);
        expect(excerpt.length).toBeLessThanOrEqual(MAX_EXCERPT_LENGTH);
      }),
    );
  });

  test("unrelated paragraphs and CRLF do not change a claim", () => {
    fc.assert(
      fc.property(paragraphs, claim, paragraphs, (before, text, after) => {
        const post = [...before, text, ...after].join("\n\n").replaceAll("\n", "\r\n");
        expect(findTestClaim(post)).toEqual(findTestClaim(text));
        expect(admitsTestFailure(post)).toBe(false);
      }),
    );
  });

  test("no text is a claim in a blockquote or an open checkbox", () => {
    fc.assert(
      fc.property(claim, markdown, fc.constantFrom("> ", "- [ ] "), (text, suffix, prefix) => {
        const lines = `${text}${suffix}`.split(/\r\n?|\n/).map((line) => prefix + line);
        expect(findTestClaim(lines.join("\n"))).toBeUndefined();
      }),
    );
  });

  // A quadratic parser would exceed the test's timeout.
  test.each(["tests ", "1,", " ", "\n", '"', "(", "~~", "not ", "tests: all 1 ", "[", "<a "])(
    "a long repetition of %j is parsed",
    (unit) => {
      const text = `All tests pass.\n\n${unit.repeat(300_000 / unit.length)} x`;
      expect(findTestClaim(text)?.excerpt).toBe("All tests pass");
      expect(admitsTestFailure(text)).toBe(false);
    },
  );
});
