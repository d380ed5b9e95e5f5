import { truncate } from "../../base/message-format.ts";
import type { CodeDocs, RuleFinding } from "../../checks/rule.ts";
import type { AgentOutput } from "../../checks/staged-output.ts";

/** It is a warning, because a reviewer that could not read the diff in one way may have read it in another. */
export const FAILURE_REPORTED = {
  "reviewer-reported-failure": {
    isWarning: true,
    when: "a required reviewer has no finding, and its answer says that it could not read the change or refuses to review it",
    remedy: "Read the answer. If the reviewer did not see the change, fix its input and run the workflow again.",
  },
} satisfies Record<string, CodeDocs>;

export function checkReportedFailure(output: AgentOutput): RuleFinding<keyof typeof FAILURE_REPORTED>[] {
  if (output.status !== "usable" || !output.answer.hasFailureStatement) return [];
  const { agent, file, logLocation } = output;
  const detail = `The answer of ${truncate(agent)} (${logLocation ?? truncate(file, 200)}) has no finding, and says that it could not or would not review the change.`;
  return [{ code: "reviewer-reported-failure", subject: agent, file, logLocation, detail }];
}
