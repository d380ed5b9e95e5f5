// Reads the line ranges of a staged unified diff. None of its text is saved.
import type parseDiff from "parse-diff";
import { defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import type { ReadResult } from "../base/read-result.ts";
import { mapResult, toDamaged, toPresent } from "../base/read-result.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import type { FileExtract } from "../run/extract.ts";
import { defineReadResultCodec } from "../run/read-result-codec.ts";

export interface Hunk {
  readonly oldStart: number;
  readonly oldLines: number;
  readonly newStart: number;
  readonly newLines: number;
}

export interface FileDiff {
  /** In NFC. It is the new path unless the file was deleted, as GitHub names it. */
  readonly path: string;
  readonly hunks: readonly Hunk[];
}

const HUNK_CODEC = defineObjectCodec<Hunk>({
  oldStart: ["oldStart", NUMBER],
  oldLines: ["oldLines", NUMBER],
  newStart: ["newStart", NUMBER],
  newLines: ["newLines", NUMBER],
});

const FILE_DIFF_CODEC = defineObjectCodec<FileDiff>({ path: ["path", STRING], hunks: ["hunks", HUNK_CODEC.list] });

/** The hunks of those of `paths` that the diff has. */
export function createHunksExtract(paths: readonly string[]): FileExtract<ReadResult<readonly FileDiff[]>> {
  const pathSet = new Set(paths);
  return {
    id: `hunks of ${JSON.stringify(paths)}`,
    codec: defineReadResultCodec(FILE_DIFF_CODEC.list),
    extract: (file) =>
      mapResult(mapResult(file, parseFileDiffs), (diffs) => toPresent(diffs.filter(({ path }) => pathSet.has(path)))),
  };
}

function parseFileDiffs(text: string): ReadResult<FileDiff[]> {
  const parse: typeof parseDiff = require("parse-diff");
  // Each file is parsed alone, because a hunk that a size limit truncated would take the next file's header as its lines.
  const sections = text.replaceAll("\r\n", "\n").split(/\n(?=diff )/);
  try {
    const files = sections.flatMap((section) => parse(section));
    return toPresent(
      files.map(({ from = "", to = "/dev/null", chunks }) => ({
        path: decodeGitPath(to === "/dev/null" ? from : to),
        hunks: chunks,
      })),
    );
  } catch {
    return toDamaged({ kind: "wrong-shape", path: "", expected: "a unified diff" });
  }
}

/** Git writes each byte of a non-ASCII character as an octal escape. */
function decodeGitPath(path: string): string {
  const decodeBytes = (escapes: string): string => {
    const octalBytes = escapes.split("\\").slice(1);
    return Buffer.from(octalBytes.map((digits) => Number.parseInt(digits, 8))).toString();
  };
  const decoded = path.replace(/\\(["\\])|(?:\\[0-7]{3})+/g, (match, character) => character ?? decodeBytes(match));
  return normalizeUnicode(decoded);
}
