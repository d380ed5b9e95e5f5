import { groupBy } from "../../../base/collections.ts";
import { pluralize, quote, truncate } from "../../../base/message-format.ts";
import { describeReadFailure, getPresentValue } from "../../../base/read-result.ts";
import { findAgentsDisclosedInReview } from "../../../checks/disclosures.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import {
  ANY_LATER_ACTION,
  defineRule,
  INPUT_UNREADABLE,
  reportUnreadableInput,
  skipRule,
} from "../../../checks/rule.ts";
import { getInputLabel } from "../../../run/source.ts";
import type { Dispatch } from "../../../transcript/model.ts";
import { normalizeRole } from "../../../transcript/roles.ts";
import type { TasksContext } from "../context.ts";
import type { RunLedger, UnsettledDispatch } from "../ledger/extract.ts";
import { describeLineError } from "../ledger/records.ts";

const LEDGER_LABEL = getInputLabel("ledger");

export const LEDGER_RULE = defineRule({
  id: "ledger",
  summary: "Every dispatch that the ledger opened in this run was settled.",
  codes: {
    "dispatch-unsettled": {
      when: "a posting item is queued, and a dispatch of this run is still open",
      remedy:
        "Have the orchestrator wait for the agent, and the agent settle its own dispatch id. `dispatch-gate ledger show` lists them.",
    },
    "ledger-damaged": {
      isWarning: true,
      when: "a line of the ledger cannot be read",
      remedy: "Write to the ledger only through `dispatch-gate ledger`. A killed writer can also truncate a line.",
    },
    ...INPUT_UNREADABLE,
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},
  supportsNoQueue: true,
  isOptional: () => true,

  evaluate(context: TasksContext) {
    if (!context.run.queue.hasPostingItems) return skipRule("no posting item is queued");
    const { ledger } = context.tasks;
    if (ledger.state === "absent") return skipRule("there is no ledger");
    if (ledger.state === "damaged") {
      return {
        reason: `${LEDGER_LABEL} ${describeReadFailure(ledger)}`,
        violations: [reportUnreadableInput(LEDGER_LABEL, ledger)],
      };
    }
    const { dispatches, unsettled, hasOnlyOtherRuns } = ledger.value;
    const { violations, warnings } = reportUnsettledDispatches(context, ledger.value);
    return {
      reason: `${unsettled.length} of ${pluralize(dispatches.length, "dispatch", "dispatches")} open`,
      violations,
      warnings: [...reportInvalidLines(ledger.value), ...warnings],
      notes: hasOnlyOtherRuns ? [`The ledger has dispatches, but none of the run ${quote(context.run.id)}.`] : [],
    };
  },
});

function reportInvalidLines({ firstInvalidLines, invalidLineCount }: RunLedger): RuleFinding<"ledger-damaged">[] {
  const details = firstInvalidLines.map(
    ({ line, error }) => `Line ${line} of the ledger ${describeLineError(error)}, and was ignored.`,
  );
  const unlistedCount = invalidLineCount - details.length;
  if (unlistedCount > 0) details.push(`The ledger has ${pluralize(unlistedCount, "more invalid line")}.`);
  return details.map((detail) => ({ code: "ledger-damaged", subject: "ledger", detail }));
}

type UnsettledFindings = Record<"violations" | "warnings", RuleFinding<"dispatch-unsettled">[]>;

function reportUnsettledDispatches(context: TasksContext, ledger: RunLedger): UnsettledFindings {
  const findings: UnsettledFindings = { violations: [], warnings: [] };
  // Returning here avoids reading the log, which a replay may not have.
  if (ledger.unsettled.length === 0) return findings;

  const unsettledRoles = ledger.unsettled.map(({ role }) => role);
  const disclosedRoles = findAgentsDisclosedInReview(context, unsettledRoles);
  const timeline = getPresentValue(context.run.getTimeline());
  const hasFinishedInLog = createLogMatcher(timeline?.dispatches ?? [], ledger);
  const findDowngradeReason = (dispatch: UnsettledDispatch): string | undefined => {
    if (hasFinishedInLog(dispatch)) return "the engine's log shows that the agent finished";
    if (dispatch.hasSettledDuplicate) return "another dispatch of that role and task was settled";
    if (disclosedRoles.has(dispatch.role)) return "the review discloses that role";
    const mayHaveLostStop = dispatch.isOpenedByHook && !timeline;
    return mayHaveLostStop
      ? "a hook opened it, the engine may have lost its stop event, and no log is readable"
      : undefined;
  };
  for (const dispatch of ledger.unsettled) {
    const downgradeReason = findDowngradeReason(dispatch);
    findings[downgradeReason ? "warnings" : "violations"].push(toFinding(dispatch, downgradeReason));
  }
  return findings;
}

function toFinding(
  { id, role, task }: UnsettledDispatch,
  downgradeReason: string | undefined,
): RuleFinding<"dispatch-unsettled"> {
  const description = `Dispatch ${truncate(id, 40)} of ${truncate(role)}${task ? ` for task ${quote(task)}` : ""}`;
  return {
    code: "dispatch-unsettled",
    subject: role,
    detail: `${description} was opened and never settled${downgradeReason ? `, but ${downgradeReason}` : ""}.`,
    agentInstruction: `Wait for ${truncate(role)}, whose dispatch is still open.`,
    resolvableBy: ANY_LATER_ACTION,
  };
}

/**
 * Returns whether the log shows that an unsettled dispatch finished. It compares agent ids if the ledger and the log
 * both have them. Otherwise the log must have more finished dispatches of the role than the ledger has.
 */
function createLogMatcher(
  loggedDispatches: readonly Dispatch[],
  ledger: RunLedger,
): (dispatch: UnsettledDispatch) => boolean {
  const finished = loggedDispatches.filter(({ status }) => status === "finished");
  const settled = ledger.dispatches.filter(({ status }) => status === "finished");
  const finishedAgentIds = new Set(finished.map(({ agentId }) => agentId));
  const finishedByRole = groupBy(finished, ({ role }) => normalizeRole(role));
  const settledByRole = groupBy(settled, ({ role }) => normalizeRole(role));
  return ({ agentId, role }) => {
    if (agentId !== undefined && finishedAgentIds.has(agentId)) return true;
    const finishedOfRole = finishedByRole.get(normalizeRole(role)) ?? [];
    const settledCount = settledByRole.get(normalizeRole(role))?.length ?? 0;
    const canCompareIds = agentId !== undefined && finishedOfRole[0]?.agentId !== undefined;
    return !canCompareIds && finishedOfRole.length > settledCount;
  };
}
