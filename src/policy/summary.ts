import { getPresentValue } from "../base/read-result.ts";
import type { AssessedTimeline } from "../checks/answer-verdicts.ts";
import { addVerdicts } from "../checks/answer-verdicts.ts";
import type { Task } from "../presets/tasks/evidence-status.ts";
import { DENIAL_COUNTS } from "../run/denials.ts";
import { FILES } from "../run/file-names.ts";
import type { Run } from "../run/run.ts";
import { readIfUsable } from "../run/run-errors.ts";
import type { DispatchRecord } from "../transcript/model.ts";

/** A preset's part of the summary. */
interface PresetSummary {
  /** The dispatches that it found in evidence sources other than the log. */
  readonly dispatches: readonly DispatchRecord[];
  readonly tasks?: readonly Task[] | undefined;
  readonly reviewDepth?: string | undefined;
  readonly outputFiles?: readonly string[];
}

/** A description of the run for the report. It does not affect the outcome. */
export interface Summary extends PresetSummary {
  readonly timeline?: AssessedTimeline | undefined;
  /** The number of calls that the guard denied, by code. */
  readonly denialCounts: Readonly<Record<string, number>>;
  readonly outputFiles: readonly string[];
}

export const EMPTY_SUMMARY: Summary = { dispatches: [], denialCounts: {}, outputFiles: [] };

export function summarizeRun(run: Run, presetSummaries: readonly PresetSummary[], omitsVerdicts = false): Summary {
  const loggedTimeline = readIfUsable(() => getPresentValue(run.getTimeline()));
  const timeline = loggedTimeline && !omitsVerdicts ? addVerdicts(run, loggedTimeline) : loggedTimeline;
  return {
    ...Object.assign({ ...EMPTY_SUMMARY }, ...presetSummaries),
    dispatches: [...(timeline?.dispatches ?? []), ...presetSummaries.flatMap(({ dispatches }) => dispatches)],
    timeline,
    denialCounts: readIfUsable(() => run.extractFromFile(`root/${FILES.denials}`, DENIAL_COUNTS)) ?? {},
  };
}
