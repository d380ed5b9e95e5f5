import {
  buildClaudeLog,
  buildComment,
  buildDepthPlan,
  buildInlineComment,
  buildOpenRecord,
  buildOutput,
  buildQueue,
  buildRouting,
  buildSettleRecord,
  buildSubmission,
  buildTaskPlan,
  claude,
  type Files,
  toJsonLines,
} from "../support/build.ts";

const REVIEWER_ROLES = ["holistic", "security-auth", "test-adequacy", "documentation", "conventions"];
const SENTENCE = 'The retry path applies the "discount" twice — see `total()` in src/cart.ts.\n';

export const generateProse = (length: number, sentence = SENTENCE) =>
  sentence.repeat(Math.ceil(length / sentence.length)).slice(0, length);
export const createRange = (length: number) => Array.from({ length }, (_, index) => index);
export const buildFindings = (count: number) => ({
  findings: createRange(count).map((line) => ({
    path: "src/cart.ts",
    line,
    label: "issue",
    discussion: generateProse(180),
  })),
});

/** A conforming scripted review in 20 files. Its size is linear in `commentCount`: about 25 KB for 6. */
export function buildReviewRun(commentCount: number): Files {
  const plannedComments = createRange(commentCount).map((index) => ({
    path: `src/f${index}.ts`,
    line: 3,
    body: `**issue (blocking):** ${generateProse(450)}`,
  }));
  const body = `${generateProse(500)}\nNote: completeness not assessed this run (shed under the low-tier run budget).\n<details><summary>details</summary>\ndepth full\n</details>`;
  const items = [
    ...plannedComments.map((fields) => buildInlineComment(fields.body, fields)),
    buildSubmission("REQUEST_CHANGES", body),
  ];
  return {
    ...buildQueue(...items),
    "safeoutputs.jsonl": toJsonLines(items),
    ...buildDepthPlan("full"),
    ...buildRouting(...REVIEWER_ROLES, "completeness"),
    "review/submission-plan.json": { event: "REQUEST_CHANGES", body, comments: plannedComments, resolve: [] },
    "review/dispatch-result.json": { depth: "full", planned: REVIEWER_ROLES },
    "review/pr-context.json": { number: 7, headSha: "abc" },
    "review/threads.json": [],
    "review/prior-reviews.json": [],
    "review/rereview.json": { keptBlockingCount: 0 },
    "cache-memory/pr-7.json": { verdict: "APPROVE", commitSha: "old" },
    ...buildOutput("pattern-triage", { reviewFiles: ["src/cart.ts"] }),
    ...buildOutput("thread-reconciler", { resolve: [], keep: [] }),
    ...buildOutput("claim-validator", { claims: buildFindings(commentCount).findings }),
    ...Object.assign(
      {},
      ...["correctness-reviewer", ...REVIEWER_ROLES].map((role) => buildOutput(role, buildFindings(commentCount))),
    ),
  };
}

export function buildTaskRun(taskCount: number, rowsPerTask: number): Files {
  const ids = createRange(taskCount).map((index) => `1.${index}`);
  const buildRows = (tag, verdict) =>
    createRange(rowsPerTask)
      .flatMap(() => ids.map((id) => `[${tag}] | ${id} | ${verdict} | fine`))
      .join("\n");
  return {
    ...buildQueue(buildComment()),
    ...buildTaskPlan(ids),
    "review/dispatches/1.json": { agent: "reviewer", output: buildRows("REVIEWED", "APPROVED") },
    "review/dispatches/2.json": { agent: "test_engineer", output: buildRows("TESTED", "PASS") },
  };
}

export function buildLedgerRun(lineCount: number): Files {
  const records = createRange(lineCount / 2).flatMap((index) => [
    buildOpenRecord(`d-${index}`, "coder", { agentId: `a${index}` }),
    buildSettleRecord(`d-${index}`),
  ]);
  return { ...buildQueue(buildComment()), "review/ledger.jsonl": toJsonLines(records) };
}

/** A run with `count` dispatches, list elements and shell commands, and a policy that evaluates them all. */
export function buildPolicyRun(count: number): Files {
  const checks = [
    { ran: { agents: ["checker"], each: { file: "items.json", pointer: "" } } },
    { ran: { agents: ["logic", "security"], by: "description", calls: count / 2 } },
    { command: { runs: "npm test" } },
  ];
  const records = createRange(count).flatMap((index) => [
    claude.buildToolCall(`d${index}`, "Agent", {
      subagent_type: "checker",
      description: index % 2 === 0 ? "logic" : "security",
      prompt: `Check ${index}`,
    }),
    claude.buildToolResult(`d${index}`, "Fine."),
    claude.buildToolCall(`c${index}`, "Bash", { command: `cd app && npm test -- ${index}` }),
    claude.buildToolResult(`c${index}`, "ok"),
  ]);
  return {
    ...buildQueue(buildComment()),
    ...buildClaudeLog(records),
    "review/items.json": createRange(count),
    "policy.json": { version: 1, rules: checks.map((check, index) => ({ id: `rule-${index}`, ...check })) },
  };
}
