import { findLogErrorBeforeDeadline, getLogRemedy } from "../../../checks/log-evidence.ts";
import { defineRule } from "../../../checks/rule.ts";
import type { BaselineContext } from "../evidence.ts";

export const logReadable = defineRule({
  id: "log-readable",
  summary: "The engine's log can be read up to the post.",
  codes: {
    "log-unavailable": {
      isWarning: true,
      when: "the engine's log is missing or damaged, so that the `baseline` preset may check only the queue",
      remedy: "Make the engine's log available to the check. `dispatch-gate doctor` names the cause.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run, baseline }: BaselineContext) {
    const logError = findLogErrorBeforeDeadline(run, baseline.deadline);
    if (!logError) return { reason: "the engine's log is intact" };
    const warning = {
      code: "log-unavailable",
      subject: "log",
      detail: `The engine's log ${logError}, so the posts may contradict it.`,
      remedy: `${getLogRemedy(run)}.`,
    } as const;
    return { reason: `the engine's log ${logError}`, warnings: [warning] };
  },
});
