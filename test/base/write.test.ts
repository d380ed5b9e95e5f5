import { lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DiskDirectory } from "../../src/base/disk.ts";
import {
  appendToRegularFile,
  hasEntry,
  linkAtomically,
  makeDirectory,
  moveToBackup,
  removeFile,
  removeLinks,
  writeAtomically,
} from "../../src/base/write.ts";
import { createTempDirectory, readText } from "../support/cli.ts";

/** `root` has links to a file and to a directory outside it, and a dangling link. */
function createLinkedTree() {
  const directory = createTempDirectory({ "root/file": "old", "outside/file": "outside" });
  const [root, outside] = [`${directory}/root`, `${directory}/outside`];
  symlinkSync(`${outside}/file`, `${root}/file-link`);
  symlinkSync(outside, `${root}/directory-link`);
  symlinkSync("missing", `${root}/dangling-link`);
  return { directory, root, outside };
}

test("writeAtomically round-trips any bytes, and leaves no temporary file", () => {
  const directory = createTempDirectory();
  fc.assert(
    fc.property(fc.oneof(fc.uint8Array(), fc.string({ unit: "grapheme" })), (content) => {
      writeAtomically(`${directory}/file`, content);
      expect([readFileSync(`${directory}/file`), readdirSync(directory)]).toEqual([Buffer.from(content), ["file"]]);
    }),
  );
});

test("writeAtomically replaces a link, and applies the mode", () => {
  const { root, outside } = createLinkedTree();
  writeAtomically(`${root}/file-link`, "new", 0o600);
  expect([readText(root, "file-link"), readText(outside, "file")]).toEqual(["new", "outside"]);
  expect(lstatSync(`${root}/file-link`).mode & 0o777).toBe(0o600);
});

test("a failed writeAtomically removes its temporary file", () => {
  const directory = createTempDirectory({ "occupied/file": "" });
  expect(() => writeAtomically(`${directory}/occupied`, "new")).toThrow("EISDIR");
  expect(readdirSync(directory)).toEqual(["occupied"]);
});

test("linkAtomically keeps the content when the original is replaced", () => {
  const directory = createTempDirectory({ original: "old", copy: "stale" });
  linkAtomically(`${directory}/original`, `${directory}/copy`);
  writeAtomically(`${directory}/original`, "new");
  expect(readText(directory, "copy")).toBe("old");
});

test("a repeated linkAtomically leaves no temporary file", () => {
  const directory = createTempDirectory({ original: "old" });
  linkAtomically(`${directory}/original`, `${directory}/copy`);
  linkAtomically(`${directory}/original`, `${directory}/copy`);
  expect(readdirSync(directory).sort()).toEqual(["copy", "original"]);
});

test("moveToBackup never overwrites a backup", () => {
  const directory = createTempDirectory({ file: "second", "file.1.bak": "first" });
  expect(moveToBackup(`${directory}/file`)).toBe(`${directory}/file.2.bak`);
  expect(moveToBackup(`${directory}/file`)).toBeUndefined();
  expect([readText(directory, "file.1.bak"), readText(directory, "file.2.bak")]).toEqual(["first", "second"]);
});

test("removeFile removes a dangling link, and ignores a missing file", () => {
  const path = `${createLinkedTree().root}/dangling-link`;
  expect(hasEntry(path)).toBe(true);
  removeFile(path);
  removeFile(path);
  expect(hasEntry(path)).toBe(false);
});

test("makeDirectory replaces a link below untrustedTop", () => {
  const { root, outside } = createLinkedTree();
  makeDirectory(`${root}/directory-link/new`, root);
  expect([readdirSync(`${root}/directory-link`), readdirSync(outside)]).toEqual([["new"], ["file"]]);
});

test("appendToRegularFile creates the parent directory, and does not follow a link", () => {
  const { root, outside } = createLinkedTree();
  for (const line of ["a\n", "b\n"]) appendToRegularFile(`${root}/new/log`, line);
  expect(() => appendToRegularFile(`${root}/file-link`, "x")).toThrow("ELOOP");
  expect([readText(root, "new/log"), readText(outside, "file")]).toEqual(["a\nb\n", "outside"]);
});

test("removeLinks keeps regular files and link targets", () => {
  const { directory, root, outside } = createLinkedTree();
  removeLinks(new DiskDirectory(directory), "root");
  expect([readdirSync(root), readdirSync(outside)]).toEqual([["file"], ["file"]]);
});
