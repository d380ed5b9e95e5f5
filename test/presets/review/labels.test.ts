import { expect, test } from "vitest";
import { findBlockingLabelInBody, findOpeningBlockingLabel } from "../../../src/transcript/answers/labels.ts";

test.for([
  ["**issue (blocking):** x", true],
  ["**todo (blocking, best-practice)**: x", true],
  ["\n  Issue(security, BLOCKING): x", true],
  ["__suggestion__ (blocking): x", true],
  ["issue\u00a0(blocking): x", true],
  ["**issue (non-blocking):** x", false],
  ["issue (not blocking): x", false],
  ["- **issue (blocking)** `a.ts:4`: x", false],
  ["This issue (blocking): x", false],
] as const)("%j has a blocking label: %s", ([text, isBlocking]) => {
  expect(Boolean(findOpeningBlockingLabel(text))).toBe(isBlocking);
  expect(Boolean(findBlockingLabelInBody(`note (non-blocking): y\r\n${text}`))).toBe(isBlocking);
});

test("only a label at the start of a comment counts", () => {
  expect(findOpeningBlockingLabel("note (non-blocking): it said\nissue (blocking): x")).toBeUndefined();
});
