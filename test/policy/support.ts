import { join } from "node:path";
import { expect } from "vitest";
import { checkFiles, readText, replayUploadedFiles } from "../support/cli.ts";

export const buildPolicy = (ruleText) => ({ "policy.yml": `version: 1\nrules:\n  - { id: r, ${ruleText} }\n` });

/** Checks a run under one rule, and expects a replay without the log to agree. */
export async function checkAndReplay(ruleText, files) {
  const report = await checkFiles({ ...buildPolicy(ruleText), ...files });
  expect(await replayUploadedFiles(report.root)).toMatchObject({ outcome: report.outcome, agrees: true });
  return { ...report, savedInputs: readText(join(report.root, "agent/dispatch-gate.inputs.json")) };
}
