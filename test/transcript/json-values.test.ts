import fc from "fast-check";
import { expect, test } from "vitest";
import { findJsonValues } from "../../src/transcript/answers/json-values.ts";

const KEYS = ["findings", "files"];
const CLEAN = '{"findings":[]}';

test.for([
  ['say {"hi. Result: {"findings":[]}', [{ findings: [] }]],
  ['x {"findings":[{"files":[]}]} y {"files":[2]}', [{ findings: [{ files: [] }] }, { files: [2] }]],
  ['Found: [{"path":"a"}, {"path":"b"}] and [1]', [[{ path: "a" }, { path: "b" }]]],
  ['"findings" {"note":"findings"}', [{ note: "findings" }]],
  [`The format is {"findings": [ ... ]}, so: ${CLEAN}`, [{ findings: [] }]],
  [`if (a) { return {"id": id}; } uses { files: list }. ${CLEAN}`, [{ findings: [] }]],
  ["true", [true]],
] as const)("finds in %j the values %j", ([text, values]) => {
  expect(findJsonValues(text, KEYS)).toMatchObject({ values, hasBrokenObject: false });
});

test.for([
  '{"findings":[{"subject":"calls "eval" here"}]}',
  '{"summary":"calls "eval" here","findings":[{"path":"a"}]}',
  '{"findings":[{"files":["a"]},]}',
  '{"groups":[{"files":["a"]},{"fi',
  "{'findings': [{'path': 'a'}]}",
  '{findings: [{path: "a"}]}',
])("a quoted example does not hide the broken object %s", (text) => {
  expect(findJsonValues(`Not ${CLEAN}.\n${text}`, KEYS).hasBrokenObject).toBe(true);
});

test("a value that follows any prose is found, or the answer is reported as broken", () => {
  const prose = fc.string({ unit: fc.constantFrom(...'{}[]":,\\` a1\n'), size: "medium" });
  fc.assert(
    fc.property(prose, fc.jsonValue({ maxDepth: 3 }), fc.constantFrom(0, 2), (before, value, indent) => {
      const payload = JSON.stringify({ findings: value }, null, indent);
      const { values, hasBrokenObject } = findJsonValues(`${before} ${payload}\nDone.`, KEYS);
      if (!hasBrokenObject) expect(values.at(-1)).toEqual(JSON.parse(payload));
    }),
  );
});

test.for(["{", '"', '{"', '{"a":', '{"a":[', '{"a":"{', "{ ", "[ ", "\\", '{"a":[]'])(
  "megabytes of %s do not hide a later value",
  (opener) => {
    const { values } = findJsonValues(`${opener.repeat(500_000)}\nResult: ${CLEAN}`, KEYS);
    expect(values).toEqual([{ findings: [] }]);
  },
);
