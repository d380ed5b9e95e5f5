import { pluralize, truncate } from "../base/message-format.ts";
import type { Run } from "../run/run.ts";
import { readIfUsable } from "../run/run-errors.ts";
import type { InputName } from "../run/source.ts";
import { getInputLabel } from "../run/source.ts";
import { getDispatches } from "./role-status.ts";
import type { CodeDocs, RuleFinding } from "./rule.ts";
import { INPUT_UNREADABLE } from "./rule.ts";

export const IGNORED_DENIAL = "refusal-ignored";

/** The codes that the gate can report under any policy. */
export const BUILT_IN_CODES = {
  ...INPUT_UNREADABLE,
  [IGNORED_DENIAL]: {
    when: "the guard denied a post, no later post of its type is queued, and its rule would still reject it",
    remedy:
      "Have the agent do the step that the denial names and post again, or call `report_incomplete` if it cannot.",
  },
  "input-changed": {
    isWarning: true,
    when: "an input that `arm` sealed was changed or deleted during the run. The rules read the sealed copy",
    remedy: "If a step is meant to write this file, run that step before `arm`.",
  },
  "tool-calls-failed": {
    isWarning: true,
    when: "a sub-agent answered, although every tool call that it made failed",
    remedy: "Check that it has permission to read its inputs. `ran` with `tools: 1` makes this a violation.",
  },
} satisfies Record<string, CodeDocs>;

type BuiltInWarning = RuleFinding & { readonly code: keyof typeof BUILT_IN_CODES };

export function findBuiltInWarnings(run: Run): BuiltInWarning[] {
  return [...findChangedInputs(run), ...findAgentsWithOnlyFailedCalls(run)];
}

function findChangedInputs({ sealed }: Run): BuiltInWarning[] {
  // The only sealed input in the root is the cache record, which a run is meant to overwrite.
  const changed = Object.entries(sealed).filter(([name, state]) => state !== "intact" && !name.startsWith("root/"));
  return changed.map(([name, state]) => {
    const file = getInputLabel(name as InputName);
    return { code: "input-changed", subject: file, detail: `${file} was ${state} after it was sealed.`, file };
  });
}

function findAgentsWithOnlyFailedCalls(run: Run): BuiltInWarning[] {
  const dispatches = readIfUsable(() => getDispatches(run)) ?? [];
  return dispatches.flatMap(({ role, status, location, succeededCallCount, failedCallCount = 0 }) => {
    if (status !== "finished" || succeededCallCount !== 0 || failedCallCount === 0) return [];
    const calls = pluralize(failedCallCount, "tool call");
    const detail = `${truncate(role)} answered after ${calls}, of which none succeeded (${location}).`;
    return { code: "tool-calls-failed", subject: role, detail, logLocation: location };
  });
}
