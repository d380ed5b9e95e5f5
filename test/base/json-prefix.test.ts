import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/base/json.ts";
import { scanPrefix } from "../../src/base/json-prefix.ts";

test("the scanner accepts exactly what JSON.parse does", () => {
  const object = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.stringify({ k: value }));
  const edit = fc.constantFrom("", ...'{}[]":,\\ 0-.etu\n\t');
  fc.assert(
    fc.property(object, fc.nat(), edit, fc.nat(1), (validText, position, insertion, removedCount) => {
      const offset = 5 + (position % (validText.length - 5));
      const text = (validText.slice(0, offset) + insertion + validText.slice(offset + removedCount)).trimEnd();
      const [span] = scanPrefix(text, 0, () => true).objects;
      expect(span?.start === 0 && span.end === text.length).toBe(parseJson(text).state === "present");
    }),
  );
});

test("parseJson ignores the brackets inside the strings of a large document", () => {
  expect(parseJson(JSON.stringify({ text: '\\"{['.repeat(600_000) })).state).toBe("present");
});
