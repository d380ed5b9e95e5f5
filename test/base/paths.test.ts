import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { getRelativeSegments, isInsideDirectory, resolveLinks } from "../../src/base/paths.ts";
import { createTempDirectory } from "../support/cli.ts";

const LINKS = {
  "root-link": "root",
  "child-link": "root/child",
  "dangling-link": "root/new/file",
  "root/outward-link": "../outside",
  loop: "loop",
};

function createLinkedTree() {
  const directory = createTempDirectory({ "root/child/file": "", "outside/file": "" });
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(directory, name));
  return directory;
}

test.for([
  ["/a", []],
  ["/a/b/../c/..d", ["c", "..d"]],
  ["/a/..b", ["..b"]],
  ["/ab", undefined],
  ["/a/..", undefined],
] as const)("the segments from /a to %s are %j", ([path, expected]) => {
  expect(getRelativeSegments("/a", path)).toEqual(expected);
});

test("getRelativeSegments inverts join", () => {
  const segment = fc.stringMatching(/^[a. é]{1,4}$/).filter((name) => name !== "." && name !== "..");
  fc.assert(
    fc.property(
      fc.array(segment),
      (segments) => void expect(getRelativeSegments("/a", join("/a", ...segments))).toEqual(segments),
    ),
  );
});

test.for([
  ["root-link/child/file", "root/child/file"],
  ["root-link/new/file", "root/new/file"],
  ["dangling-link", "root/new/file"],
  ["dangling-link/deeper", "root/new/file/deeper"],
  ["child-link/../new", "root/new"],
  ["loop", "loop"],
])("resolveLinks resolves %s to %s", ([path, expected]) => {
  const directory = createLinkedTree();
  expect(resolveLinks(`${directory}/${path}`)).toBe(`${directory}/${expected}`);
});

test.for([
  ["root", "root", true],
  ["root", "root-link/new", true],
  ["root-link", "root/new", true],
  ["root", "dangling-link", true],
  ["root", "root/outward-link/file", true],
  ["root", "child-link/../new", true],
  ["root", "outside/file", false],
  ["root", "root/../outside", false],
  ["root", "root-2", false],
  ["root", "loop", false],
] as const)("%s contains %s: %s", ([top, path, expected]) => {
  const directory = createLinkedTree();
  expect(isInsideDirectory(`${directory}/${top}`, `${directory}/${path}`)).toBe(expected);
});

test("resolveLinks ends on a link that reaches itself through a missing directory", () => {
  const directory = createTempDirectory();
  symlinkSync("missing/../link", `${directory}/link`);
  expect(resolveLinks(`${directory}/link`)).toBe(`${directory}/link`);
});
