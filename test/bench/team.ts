// Generates twelve weeks of downloaded runs with a falling violation rate, for the benchmark and the docs' screenshot.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run as runMain } from "../../src/cli/entries/rest.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildRouting,
  buildSubmission,
  claude,
  toJsonLines,
  writeFiles,
} from "../support/build.ts";

const PANEL_POLICY =
  "version: 1\nrules: [{ id: panel-ran, ran: { agents: [logic, security] } }, { id: chair-last, ran: { agents: [chair], after: [logic, security] } }]";
const BLOCKING_FINDING = { path: "src/cart.ts", line: 12, label: "issue (blocking)" };
const MODELS = {
  "correctness-reviewer": "claude-opus-4-6",
  chair: "claude-opus-4-6",
  "pattern-triage": "claude-haiku-4-5",
};

function createRandomGenerator(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** `defect` names the run's violation, or is false for a conforming run. */
function buildRun(isPanel, defect, getRandom) {
  const roles = isPanel
    ? ["logic", "security", "chair"]
    : ["pattern-triage", "correctness-reviewer", "security-auth", "test-adequacy", "claim-validator"];
  const affectedRole = roles[isPanel ? Math.floor(getRandom() * 2) : 1 + Math.floor(getRandom() ** 2 * 3)];
  const items = isPanel
    ? [buildComment()]
    : defect === "dropped"
      ? [buildApproval()]
      : [buildInlineComment(), buildSubmission("REQUEST_CHANGES")];
  const buildAnswer = (role) =>
    ({ "pattern-triage": { reviewFiles: ["src/cart.ts"] }, "claim-validator": { claims: [] } })[role] ?? {
      findings: defect === "dropped" && role !== affectedRole ? [] : [BLOCKING_FINDING],
    };
  const buildDispatchRecords = (role, extraFields = {}) => [
    claude.buildDispatch(role, role),
    claude.buildToolResult(role, "", {
      status: "completed",
      content: [{ type: "text", text: JSON.stringify(buildAnswer(role)) }],
      resolvedModel: MODELS[role] ?? "claude-sonnet-4-6",
      totalTokens: Math.round((role.length * 2500 + 9000) * (0.5 + getRandom())),
      totalDurationMs: (role.length * 7000 - 20000) * (0.5 + getRandom()),
      totalToolUseCount: 6,
      ...extraFields,
    }),
  ];
  const recordsByDefect = {
    error: [claude.buildDispatch("x", affectedRole), claude.buildFailure("x")],
    "cut-off": buildDispatchRecords(affectedRole, { turnLimit: {} }),
    skipped: [],
    late: [],
  };
  const records = roles.flatMap(
    (role) =>
      (role === affectedRole && recordsByDefect[defect]) || [
        ...(getRandom() < 0.02 ? [claude.buildDispatch("r", role), claude.buildFailure("r")] : []),
        ...buildDispatchRecords(role),
      ],
  );
  const posts = items.flatMap((item, index) => claude.buildPost(`p${index}`, item));
  const stagedRoles = roles.filter((role) => !isPanel && !(role === affectedRole && defect === "skipped"));
  return {
    ...buildQueue(...items),
    ...buildClaudeLog(records, posts, defect === "late" ? buildDispatchRecords(affectedRole) : []),
    ...Object.assign({}, ...stagedRoles.map((role) => buildOutput(role, buildAnswer(role)))),
    ...(isPanel ? { "policy.yml": PANEL_POLICY } : buildRouting("security-auth", "test-adequacy")),
    "dispatch-gate.refusals.jsonl":
      defect === "corrected"
        ? toJsonLines([
            {
              findings: [
                { code: isPanel ? "panel-ran" : getRandom() < 0.6 ? "correctness-missing" : "blocker-dropped" },
              ],
            },
          ])
        : undefined,
  };
}

export async function writeTeamRuns(outputDirectory, runCount) {
  const getRandom = createRandomGenerator(20270104);
  const host = { env: {}, writeStdout() {}, writeStderr() {}, getStyle: () => ({}) };
  const root = join(outputDirectory, ".live");
  for (let index = 0; index < runCount; index += 1) {
    const progress = index / runCount;
    const workflow = ["PR review", "PR review", "PR review (web)", "Design panel"][Math.floor(getRandom() * 4)];
    const isPanel = workflow === "Design panel";
    const defects = [
      "skipped",
      "skipped",
      "skipped",
      "late",
      "error",
      "cut-off",
      ...(isPanel ? [] : ["dropped", "dropped"]),
    ];
    const hasDefect = getRandom() < (0.16 - 0.03 * progress) * (workflow === "PR review" ? 0.7 : 1.3);
    const defect =
      hasDefect &&
      (progress > 0.5 && getRandom() < progress * 0.9
        ? "corrected"
        : defects[Math.floor(getRandom() * defects.length)]);
    writeFiles(root, buildRun(isPanel, defect, getRandom));
    await runMain(["check", "--root", root, ...(isPanel ? ["--policy", join(root, "policy.yml")] : [])], host);

    const id = 21_400_000_000 + index * 7919;
    const downloadDirectory = join(outputDirectory, `run-${id}`);
    const createdAt = new Date(Date.UTC(2026, 9, 5) + progress * 84 * 86_400_000).toISOString();
    writeFiles(downloadDirectory, {
      "activation/aw_info.json": {
        run_id: id,
        repository: "example/shop",
        workflow_name: workflow,
        engine_id: "claude",
        created_at: createdAt,
      },
    });
    for (const name of ["agent_output.json", "agent-stdio.log"])
      cpSync(join(root, name), join(downloadDirectory, "agent", name));
    cpSync(join(root, "agent"), join(downloadDirectory, "dispatch-gate"), { recursive: true });
    rmSync(root, { recursive: true });
  }
}
