import fc from "fast-check";
import { expect, test } from "vitest";
import { toPresent } from "../../src/base/read-result.ts";
import { createHunksExtract } from "../../src/checks/diff-hunks.ts";
import { buildInlineComment, buildQueue } from "../support/build.ts";
import { checkAndReplay } from "./support.ts";

const buildFileDiff = (from, to, ...lines) => [`diff --git ${from} ${to}`, `--- ${from}`, `+++ ${to}`, ...lines];
const DIFF_LINES = [
  ...buildFileDiff("a/a.ts", "b/a.ts", "@@ -10,2 +20,3 @@", " PRIVATE", "--- b", "+++ c", "+d"),
  ...["@@ -50 +61 @@", "-e", "+f", "\\ No newline at end of file"],
  ...buildFileDiff("a/truncated.ts", "b/truncated.ts", "@@ -1,9 +1,9 @@", "-a"),
  ...buildFileDiff("a/old.ts", "b/new name.ts", "@@ -1 +1 @@", "-a", "+b"),
  ...buildFileDiff("a/deleted.ts", "/dev/null", "@@ -1 +0,0 @@", "-a"),
  ...buildFileDiff('"a/caf\\303\\251.ts"', '"b/caf\\303\\251.ts"', "@@ -1 +1 @@", "-a", "+b"),
];
const checkComment = (fields, diff) =>
  checkAndReplay("in-diff: pr.diff", { ...buildQueue(buildInlineComment("Fix.", fields)), "review/pr.diff": diff });

test.for([
  [{ path: "a.ts", line: 20 }, "pass"],
  [{ path: "a.ts", line: "22" }, "pass"],
  [{ path: "a.ts", line: 23 }, "block"],
  [{ path: "a.ts", line: 11 }, "block"],
  [{ path: "a.ts", line: 11, side: "LEFT" }, "pass"],
  [{ path: "a.ts", line: 22, start_line: 20 }, "pass"],
  [{ path: "a.ts", line: 61, start_line: 20 }, "block"],
  [{ path: "a.ts", line: undefined }, "block"],
  [{ path: "a.ts", line: undefined, subject_type: "file" }, "pass"],
  [{ path: "a.ts", line: 99, subject_type: "file" }, "block"],
  [{ path: "a.ts", line: 20, start_line: 22 }, "block"],
  [{ path: "new name.ts", line: 1 }, "pass"],
  [{ path: "old.ts", line: 1 }, "block"],
  [{ path: "deleted.ts", line: 1, side: "LEFT" }, "pass"],
  [{ path: "deleted.ts", line: 1 }, "block"],
  [{ path: "caf\u00e9.ts", line: 1 }, "pass"],
])("a comment at %j gives %s, with either line ending", async ([fields, outcome]) => {
  for (const lineEnding of ["\n", "\r\n"]) {
    const report = await checkComment(fields, DIFF_LINES.join(lineEnding));
    expect(report.outcome).toBe(outcome);
    expect(report.savedInputs).not.toContain("PRIVATE");
  }
});

test("a missing diff is a violation", async () => {
  expect((await checkComment({}, undefined)).violations).toMatchObject([
    { detail: expect.stringContaining("pr.diff does not exist") },
  ]);
});

test("any order of a diff's lines gives hunks or a read error", () => {
  const { extract } = createHunksExtract(["a.ts"]);
  const text = fc.array(fc.constantFrom(...DIFF_LINES)).map((lines) => lines.join("\n"));
  fc.assert(fc.property(text, (diff) => extract(toPresent(diff)).state !== "absent"));
});
