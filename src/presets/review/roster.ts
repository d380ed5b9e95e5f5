import { STRING } from "../../base/codec.ts";
import { deduplicate } from "../../base/collections.ts";
import { requireList, requireObject, requireSpelling, requireString } from "../../base/json-validation.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import type { ReviewEvidence } from "./evidence-types.ts";

export const ROUTING_FILE = "routing.json";

/** Scripts write these files to `out/`. They are not outputs of sub-agents. */
const SCRIPT_FILE_NAMES = ["dispatch-result", "rereview-plan", "submission-plan", "claims", "pre-existing", "snapped"];

const PLANNED_AGENTS = defineJsonExtract("planned agents", STRING.list, (json) => {
  const fields = requireSpelling(requireObject(json, ""), ["enabledReviewers", "lensesToSpawn"]);
  const { enabledReviewers = [], lensesToSpawn = [] } = fields;
  const reviewers = requireList(enabledReviewers, "enabledReviewers", requireString);
  const lenses = requireList(lensesToSpawn, "lensesToSpawn", requireString);
  return deduplicate([...reviewers, ...lenses].map((name) => name.trim()));
});

export function readPlannedAgents(run: Run): ReadResult<readonly string[]> {
  return run.extractFromFile(`staging/${ROUTING_FILE}`, PLANNED_AGENTS);
}

/** Returns no agents if routing.json is absent, damaged or not uploaded. */
export function listPlannedAgentsIfReadable(review: ReviewEvidence): readonly string[] {
  return getPresentValue(readIfUploaded(() => review.plannedAgents)) ?? [];
}

/** Returns the names of the regular files in `out/`. */
export function listOutputFiles(run: Run): string[] {
  return run.listDirectory("out").filter((name) => !/[/@]$/.test(name));
}

export function listStagedAgents({ run }: ReviewEvidence): string[] {
  const files = readIfUploaded(() => listOutputFiles(run)) ?? [];
  const names = files.flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
  return names.filter((name) => !SCRIPT_FILE_NAMES.includes(name));
}
