import { buildApproval, buildQueue, buildTaskPlan } from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";

/** A run that approves. Its only completed task, 1.1, has passed its tests and has no review. */
export const UNREVIEWED_RUN = {
  ...buildQueue(buildApproval()),
  ...buildTaskPlan(["1.1"], ["1.2", "1.10"]),
  "review/dispatches/0.json": { agent: "test_engineer", output: "[TESTED] | 1.1 | PASS" },
};

export const buildReviewRow = (verdict, taskId = "1.1") => `[REVIEWED] | ${taskId} | ${verdict} | summary`;
export const buildReviewRecord = (output, extraFields = {}) => ({ agent: "reviewer", output, ...extraFields });
export const stageRecords = (...records) => ({ "review/dispatches/1.json": records });
export const buildEvidenceFile = (fields = {}) => ({
  "review/evidence/1.1.json": { taskId: "1.1", gates: { reviewer: {} }, ...fields },
});

export const checkTasks = (files) => checkFiles({ ...UNREVIEWED_RUN, ...files }, ["--policy", "tasks"]);
