import fc from "fast-check";
import { expect, test } from "vitest";
import { computeFingerprint, findFirstDifference } from "../../../src/presets/review/text-diff.ts";

test.for([
  ["It’s “fine” — ship…", `It's "fine" -- ship...`, true],
  ["a\n\nb", "a  \r\n\r\n\r\nb\n", true],
  ["caf\u00e9", "cafe\u0301", true],
  ["a\n\n<!-- stamp -->\nb\n<!-- end -->", "a\n\nb", true],
  ["a", "a\n<!-- added -->", false],
  ["a\n<!-- verdict=A -->", "a\n<!-- verdict=B -->", false],
  ["<!-- a --> seen <!-- b -->\nb", "b", false],
  ["a\n\nb", "a\nb", false],
  ["git push --force", "git push -force", false],
  ["if a:\n    b", "if a:\nb", false],
  ["run(`ls`)", "run(ls)", false],
  ["userID", "userId", false],
] as const)("%j retyped as %j is tolerated: %s", ([planned, queued, isTolerated]) => {
  expect(findFirstDifference(planned, queued) === undefined).toBe(isTolerated);
});

test("a megabyte of combining marks is compared", () => {
  const marks = `a${"\u0301\u0323".repeat(500_000)}`;
  expect(findFirstDifference(marks, `${marks} \n`)).toBeUndefined();
});

const TOLERATED_CHANGES = [
  ["—", "-"],
  ["–", "--"],
  ["…", "..."],
  ["’", "'"],
  ["“", '"'],
  ["\u00e9", "e\u0301"],
  ["\nx", " \r\nx"],
  ["\n\nx", "\n\n\n\nx"],
  ["\n<!-- c -->\nx", "\nx"],
];
const arbitraryPairs = fc.array(fc.constantFrom(...TOLERATED_CHANGES, ["word", "word"], [" ", " "], ["`", "`"]));
const joinColumn = (pairs, index) => `start${pairs.map((pair) => pair[index]).join("")}`;

test("any combination of tolerated changes gives no difference and the same fingerprint", () => {
  fc.assert(
    fc.property(arbitraryPairs, (pairs) => {
      expect(findFirstDifference(joinColumn(pairs, 0), joinColumn(pairs, 1))).toBeUndefined();
      expect(computeFingerprint(joinColumn(pairs, 0))).toBe(computeFingerprint(joinColumn(pairs, 1)));
    }),
  );
});

test("one inserted letter is always a difference", () => {
  fc.assert(
    fc.property(arbitraryPairs, fc.nat(), (pairs, position) => {
      const retyped = joinColumn(pairs, 1);
      const offset = position % (retyped.length + 1);
      expect(
        findFirstDifference(joinColumn(pairs, 0), `${retyped.slice(0, offset)}Z${retyped.slice(offset)}`),
      ).toBeDefined();
    }),
  );
});
