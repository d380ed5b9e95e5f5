// Checks that the files which a script must write were not typed by the agent.
import type { RuleFinding } from "../../checks/rule.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { DISPATCHER_RESULT_FILE } from "./dispatcher-script.ts";
import type { ReviewEvidence } from "./evidence-types.ts";
import { findLiteralWrite } from "./literal-writes.ts";
import { readSubmissionPlan, SUBMISSION_PLAN_FILE } from "./planned-submission.ts";

type Code = "evidence-uncorroborated" | "evidence-unconfirmed";

/** Reports each script's file that the agent typed, and a dispatcher that left no result. */
export function checkScriptFiles(review: ReviewEvidence): RuleFinding<Code>[] {
  const { run, config } = review;
  const lastRunOrder = review.dispatcherCalls.at(-1)?.order;
  const result = readIfUploaded(() => review.dispatcherResult);
  const findings: RuleFinding<Code>[] = [];

  const resultWrite = result && findLiteralWrite(run, result.file);
  if (result && resultWrite) {
    const isOverwrittenByDispatcher = lastRunOrder !== undefined && resultWrite.order < lastRunOrder;
    if (!isOverwrittenByDispatcher) findings.push(reportTypedFile(result.file, resultWrite.location));
  }
  const planWrite = findLiteralWrite(run, SUBMISSION_PLAN_FILE);
  if (planWrite && readIfUploaded(() => readSubmissionPlan(run))?.state !== "absent") {
    findings.push(reportTypedFile(SUBMISSION_PLAN_FILE, planWrite.location));
  }
  if (lastRunOrder !== undefined && !result) {
    const detail = `${config.dispatcher} ran but left no ${DISPATCHER_RESULT_FILE}, so it may have exited early.`;
    findings.push({ code: "evidence-unconfirmed", subject: config.dispatcher, detail });
  }
  return findings;
}

function reportTypedFile(file: string, logLocation: string): RuleFinding<Code> {
  return {
    code: "evidence-uncorroborated",
    subject: file,
    detail: `A script must write ${file}, but the agent typed it itself (${logLocation}).`,
    file,
    logLocation,
    remedy: "Have the orchestrator run the script, and leave its files unchanged.",
  };
}
