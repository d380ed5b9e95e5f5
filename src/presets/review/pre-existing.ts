// The orchestrator writes out/pre-existing.json, so an entry excludes a blocker only if no other evidence contradicts it.
import { NUMBER } from "../../base/codec.ts";
import { asList, asNumber, asObject } from "../../base/json.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import type { CodeLocation, ReviewFinding } from "../../transcript/answers/model.ts";
import { createFileMatcher, formatCodeLocation } from "./code-locations.ts";

/** The workflow's script computes it from the diff. */
const PROVENANCE_FILE = "provenance.json";

/** The changed lines, by path. The script lists `warnings` if it could not parse the diff. */
const CHANGED_LINES = defineJsonExtract("changed lines", NUMBER.list.record, (json) => {
  const { files, warnings } = asObject(json);
  const entries = asList(warnings).length > 0 ? [] : Object.entries(asObject(files));
  return Object.fromEntries(entries.map(([path, changes]) => [path, listChangedLines(changes)]));
});

interface PreExistingResult<Finding> {
  /** The findings that no entry excludes. */
  readonly remaining: readonly Finding[];
  /** The blockers that an entry excludes, although provenance.json does not show that their line is unchanged. */
  readonly unverified: readonly Finding[];
}

/** Applies `entries` to `candidates`. `findings` are all that were reported. */
export function dropPreExistingFindings<Finding extends ReviewFinding>(
  run: Run,
  candidates: readonly Finding[],
  { entries, findings }: { readonly entries: readonly CodeLocation[]; readonly findings: readonly ReviewFinding[] },
): PreExistingResult<Finding> {
  const hasEntry = createFileMatcher(entries);
  const hasBlockerEntry = createFileMatcher(dropNonBlockingEntries(entries, findings));
  const listedBlockers = candidates.filter(({ path, isBlocking }) => isBlocking && hasBlockerEntry(path));
  const changes = listedBlockers.length > 0 ? readChangedLocations(run) : [];
  const changedLocations = new Set(changes.map(formatCodeLocation));
  const excludedBlockers = new Set(
    listedBlockers.filter((blocker) => !changedLocations.has(formatCodeLocation(blocker))),
  );

  const changedPaths = new Set(changes.map(({ path }) => path));
  const mayBeChangedFile = createFileMatcher(changes);
  const isVerified = ({ path, line }: Finding): boolean =>
    changedPaths.has(path) ? line !== undefined : changes.length > 0 && path !== "" && !mayBeChangedFile(path);
  return {
    remaining: candidates.filter((finding) =>
      finding.isBlocking ? !excludedBlockers.has(finding) : !hasEntry(finding.path),
    ),
    unverified: [...excludedBlockers].filter((blocker) => !isVerified(blocker)),
  };
}

/** An entry at a location that has findings, of which none blocks, is the record of those findings. */
function dropNonBlockingEntries(entries: readonly CodeLocation[], findings: readonly ReviewFinding[]): CodeLocation[] {
  if (entries.length === 0) return [];
  const nonBlockingLocations = new Set(findings.filter(({ line }) => line !== undefined).map(formatCodeLocation));
  for (const finding of findings) if (finding.isBlocking) nonBlockingLocations.delete(formatCodeLocation(finding));
  return entries.filter((entry) => !nonBlockingLocations.has(formatCodeLocation(entry)));
}

function readChangedLocations(run: Run): CodeLocation[] {
  const changedLines = readIfUploaded(() =>
    getPresentValue(run.extractFromFile(`staging/${PROVENANCE_FILE}`, CHANGED_LINES)),
  );
  return Object.entries(changedLines ?? {}).flatMap(([path, lines]) => lines.map((line) => ({ path, line })));
}

function listChangedLines(changes: unknown): number[] {
  const { added, removedAdjacent } = asObject(changes);
  return [...asList(added), ...asList(removedAdjacent)].flatMap((line) => asNumber(line) ?? []);
}
