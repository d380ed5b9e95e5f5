import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeText, decodeTextStrictly } from "../../src/base/bytes.ts";
import { readSettingsFile } from "../../src/base/disk.ts";
import { parsePayload } from "../../src/base/payload.ts";
import { describeReadFailure, toDamaged, toPresent } from "../../src/base/read-result.ts";
import { createTempDirectory } from "../support/cli.ts";

const encoder = fc.constantFrom(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
);
const LATIN_1 = Buffer.from("caf\u00e9", "latin1");

describe("decodeTextStrictly", () => {
  test("round-trips UTF-8, and UTF-16 with a byte-order mark", () => {
    fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), encoder, (text, encode) => {
        expect(decodeTextStrictly(toPresent(encode(text))).value).toBe(text);
      }),
    );
  });

  test.for([
    ["Latin-1", "636166e9"],
    ["an overlong sequence", "c0af"],
    ["a surrogate in UTF-8", "eda080"],
    ["a lone surrogate in UTF-16", "fffe00d8"],
    ["an odd length in UTF-16", "fffe61"],
  ])("rejects %s", ([, hex]) => {
    expect(decodeTextStrictly(toPresent(Buffer.from(hex, "hex"))).error).toEqual({ kind: "invalid-encoding" });
  });
});

test("decodeText replaces invalid bytes", () => {
  expect(decodeText(toPresent(LATIN_1)).value).toBe("caf\ufffd");
});

test("readSettingsFile follows a link, and names a file that is not UTF-8", () => {
  const directory = createTempDirectory({ "valid.yml": "a", "invalid.yml": LATIN_1 });
  symlinkSync("valid.yml", `${directory}/link.yml`);
  expect(readSettingsFile(`${directory}/link.yml`, "policy", "")).toBe("a");
  expect(() => readSettingsFile(`${directory}/invalid.yml`, "policy", "")).toThrow(
    `The policy ${directory}/invalid.yml is not valid UTF-8, or UTF-16 with a byte-order mark. Save it as UTF-8.`,
  );
});

describe("parsePayload", () => {
  const parseText = (text) => parsePayload(toPresent(Buffer.from(text)));

  test("round-trips any object in each encoding", () => {
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue()), encoder, (fields, encode) => {
        const text = JSON.stringify(fields);
        expect(JSON.stringify(parsePayload(toPresent(encode(text))).value)).toBe(text);
      }),
    );
  });

  test.for([
    [" \n", "is empty"],
    ['{"a":', "is not valid JSON: it is truncated, or other text follows it"],
    ['{"a":1,}', "is not valid JSON at offset 7"],
    ['{"a":private}', "is not valid JSON"],
    ["[]", "has the wrong shape: its content must be an object"],
    ["null", "has the wrong shape: its content must be an object"],
  ])("%j %s", ([text, expected]) => {
    expect(describeReadFailure(parseText(text))).toBe(expected);
  });

  test("returns a read error unchanged", () => {
    expect(parsePayload(toDamaged({ kind: "too-large", maxBytes: 1 })).error).toEqual({
      kind: "too-large",
      maxBytes: 1,
    });
  });

  test("does not throw on arbitrary bytes", () => {
    fc.assert(fc.property(fc.uint8Array(), (bytes) => ["present", "damaged"].includes(parseText(bytes).state)));
  });
});
