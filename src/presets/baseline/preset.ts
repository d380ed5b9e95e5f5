import type { Rule } from "../../checks/rule.ts";
import type { Run } from "../../run/run.ts";
import type { GetRuleOptions } from "../preset.ts";
import { createBaselineConfig } from "./config.ts";
import type { BaselineContext } from "./evidence.ts";
import { BaselineEvidence } from "./evidence.ts";
import { agentFailures } from "./rules/agent-failures.ts";
import { agentVerdicts } from "./rules/agent-verdicts.ts";
import { agentsAwaited } from "./rules/agents-awaited.ts";
import { commentedFiles } from "./rules/commented-files.ts";
import { logReadable } from "./rules/log-readable.ts";
import { postBody } from "./rules/post-body.ts";
import { testClaim } from "./rules/test-claim.ts";

export type { BaselineContext } from "./evidence.ts";

export const BASELINE_RULES: readonly Rule<unknown, string, BaselineContext>[] = [
  agentsAwaited,
  testClaim,
  agentFailures,
  postBody,
  agentVerdicts,
  commentedFiles,
  logReadable,
];

export function createBaselineEvidence(run: Run, getRuleOptions: GetRuleOptions): BaselineEvidence {
  return new BaselineEvidence(run, createBaselineConfig(getRuleOptions));
}
