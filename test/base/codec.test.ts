import fc from "fast-check";
import { expect, test } from "vitest";
import { BOOLEAN, defineEnumCodec, defineObjectCodec, FLAG, NUMBER, STRING } from "../../src/base/codec.ts";
import { validate } from "../../src/base/json-validation.ts";

const CODEC = defineObjectCodec({
  name: ["n", STRING],
  count: ["c", NUMBER.optional],
  note: ["t", STRING.nullable],
  isSet: ["s", FLAG],
  level: ["l", defineEnumCodec(["low", 2]).setDefault("low")],
  groups: ["g", BOOLEAN.list.record],
});
const encodeToText = (value) => JSON.stringify(CODEC.encode(value));
const decodeValue = (stored) => validate(() => CODEC.decode(stored, "top"));

test("only the mapped properties are stored, under their stored keys", () => {
  const value = { name: "a", isSet: false, level: 2, groups: { x: [true] }, token: "private" };
  expect(encodeToText(value)).toBe('{"n":"a","t":null,"l":2,"g":{"x":[true]}}');
});

test("decoding applies defaults and drops unknown keys", () => {
  expect(decodeValue({ n: "a", g: {}, other: 1 }).value).toEqual({ name: "a", isSet: false, level: "low", groups: {} });
});

test("every value round-trips through JSON", () => {
  const key = fc.oneof(fc.string(), fc.constantFrom("__proto__", "constructor"));
  const value = fc.record({
    name: fc.string({ unit: "binary" }),
    count: fc.option(fc.integer(), { nil: undefined }),
    note: fc.option(fc.string(), { nil: undefined }),
    isSet: fc.boolean(),
    level: fc.constantFrom("low", 2),
    groups: fc.array(fc.tuple(key, fc.array(fc.boolean()))).map(Object.fromEntries),
  });
  fc.assert(
    fc.property(
      value,
      (original) => void expect(decodeValue(JSON.parse(encodeToText(original))).value).toEqual(original),
    ),
  );
});

test.for([
  [[], "top", "an object"],
  [{ g: {} }, "top.n", "a string"],
  [{ n: "", c: "1" }, "top.c", "a number"],
  [{ n: "", l: "2" }, "top.l", "one of low, 2"],
  [{ n: "", g: { x: {} } }, "top.g.x", "a list"],
  [{ n: "", g: { x: [true, 0] } }, "top.g.x[1]", "true or false"],
] as const)("decoding %j reports that %s must be %s", ([stored, path, expected]) => {
  expect(decodeValue(stored).error).toEqual({ kind: "wrong-shape", path, expected });
});

test("decoding any JSON gives a value or a validation error", () => {
  const stored = fc.dictionary(fc.constantFrom(..."nctslg"), fc.jsonValue());
  fc.assert(fc.property(stored, (fields) => ["present", "damaged"].includes(decodeValue(fields).state)));
});

test("an inherited property is not read as a stored key", () => {
  expect(defineObjectCodec({ name: ["toString", STRING.optional] }).decode({}, "")).toEqual({});
});

test("convert stores a value as another type", () => {
  const codec = STRING.list.convert(
    (names) => [...names],
    (names) => new Set(names),
  );
  expect([codec.encode(new Set(["a"])), codec.decode(["b"], "")]).toEqual([["a"], new Set(["b"])]);
});
