import fc from "fast-check";
import { expect, test } from "vitest";
import { createPhraseMatcher } from "../../src/base/phrase-matcher.ts";
import { normalizeUnicode } from "../../src/base/unicode.ts";
import { normalizeRole } from "../../src/transcript/roles.ts";

test("normalizeUnicode converts both normal forms to NFC", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 8 }), fc.constantFrom("NFC", "NFD"), (text, form) => {
      expect(normalizeUnicode(text.normalize(form))).toBe(text.normalize("NFC"));
    }),
  );
});

test("a run of combining marks is split after every 30", () => {
  const parts = normalizeUnicode(`x${"\u0301\u0316".repeat(35)}`).split("\u034f");
  expect(parts.map(({ length }) => length)).toEqual([31, 30, 10]);
});

test("phrases and roles match across normal forms", () => {
  expect(createPhraseMatcher(["se\u0301curite\u0301"])("La S\u00e9curit\u00e9.")).toEqual(["se\u0301curite\u0301"]);
  expect(createPhraseMatcher(["caf\u00e9", "cafe"])("cafe\u0301")).toEqual(["caf\u00e9"]);
  expect(normalizeRole("plugin:Re\u0301vision_A")).toBe("r\u00e9vision-a");
});
