import fc from "fast-check";
import { expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildResolution,
  buildRouting,
  buildSubmission,
  CORRECTNESS,
  claude,
  VALIDATOR,
} from "../../support/build.ts";
import { checkFiles, readText } from "../../support/cli.ts";
import { evaluateSavedInputs } from "./saved-inputs.ts";

const ROLE = "correctness-reviewer";
const BLOCKER = { path: "src/cart.ts", line: 12, label: "issue (blocking)", subject: "PRIVATE" };
const buildAnswer = (role, answer, id = role) => claude.buildFinishedDispatch(id, role, JSON.stringify(answer));
const BLOCKING_ANSWER = buildAnswer(ROLE, { findings: [BLOCKER] });
const CLAIMS_FILE = { "review/claims.json": [{ ...BLOCKER, id: "c1" }] };
const buildVerification = (fields, id = "v") =>
  buildAnswer("claim-validator", { claims: [{ id: "c1", ...fields }] }, id);
const APPROVED_RUN = { ...buildQueue(buildApproval()), ...CORRECTNESS };

test("a dropped blocker names its queue item and its log record, and its prose is not saved", async () => {
  const report = await checkFiles({
    ...APPROVED_RUN,
    ...buildClaudeLog(BLOCKING_ANSWER),
    ...CLAIMS_FILE,
    ...buildOutput(ROLE, { findings: [BLOCKER] }),
  });
  expect(report.violations).toMatchObject([
    {
      code: "blocker-dropped",
      item: 0,
      log: "agent-stdio.log:3",
      detail: expect.stringMatching(/correctness-reviewer.*src\/cart\.ts:12/),
    },
  ]);
  expect(
    readText(report.root, "agent/dispatch-gate.inputs.json") + readText(report.root, "agent/dispatch-gate.json"),
  ).not.toContain("PRIVATE");
});

test.for([
  [
    "a second dispatch without findings",
    buildClaudeLog(BLOCKING_ANSWER, buildAnswer(ROLE, { findings: [] }, "again")),
    ["blocker-dropped"],
  ],
  [
    "a severity with no label",
    buildClaudeLog(buildAnswer(ROLE, { findings: [{ anchor: BLOCKER, severity: "Blocking" }] })),
    ["blocker-dropped"],
  ],
  [
    "a general-purpose agent's blocker",
    buildClaudeLog(buildAnswer(undefined, { findings: [BLOCKER] }, "g")),
    ["blocker-dropped"],
  ],
  [
    "a refutation",
    {
      ...buildClaudeLog(BLOCKING_ANSWER, buildVerification({ verification: "refuted" })),
      ...CLAIMS_FILE,
      ...VALIDATOR,
    },
    [],
  ],
  [
    "a refutation that a later answer reverses",
    {
      ...buildClaudeLog(
        BLOCKING_ANSWER,
        buildVerification({ verification: "refuted" }),
        buildVerification({ verification: "confirmed" }, "w"),
      ),
      ...CLAIMS_FILE,
      ...VALIDATOR,
    },
    ["blocker-dropped"],
  ],
  [
    "a refutation after the post",
    {
      ...buildClaudeLog(
        BLOCKING_ANSWER,
        claude.buildPost("p", buildApproval()),
        buildVerification({ verification: "refuted" }),
      ),
      ...CLAIMS_FILE,
      ...VALIDATOR,
    },
    ["blocker-dropped"],
  ],
  [
    "a refutation by a validator that never ran",
    {
      ...buildClaudeLog(BLOCKING_ANSWER),
      ...CLAIMS_FILE,
      ...buildOutput("claim-validator", { claims: [{ id: "c1", verification: "refuted" }] }),
    },
    ["evidence-uncorroborated"],
  ],
  [
    "an open thread",
    { ...buildClaudeLog(BLOCKING_ANSWER), "review/threads.json": [{ thread_id: "T1", ...BLOCKER }] },
    [],
  ],
  [
    "a thread that this run resolves",
    {
      ...buildClaudeLog(BLOCKING_ANSWER, buildAnswer("thread-reconciler", { resolve: ["T1"] })),
      ...buildOutput("thread-reconciler", {}),
      ...buildQueue(buildResolution("T1"), buildApproval()),
      "review/threads.json": [{ thread_id: "T1", ...BLOCKER }],
    },
    ["blocker-dropped"],
  ],
  [
    "a script's result where no script ran",
    {
      ...buildClaudeLog(BLOCKING_ANSWER),
      "review/dispatch-result.json": { claims: [] },
      "review/submission-plan.json": { event: "APPROVE", body: "Summary." },
    },
    ["blocker-dropped"],
  ],
  [
    "a late reviewer that is not planned",
    buildClaudeLog(
      buildAnswer(ROLE, { findings: [] }),
      claude.buildPost("p", buildApproval()),
      buildAnswer("extra", { findings: [BLOCKER] }),
    ),
    ["blocker-dropped"],
  ],
] as const)("an approval after %s", async ([, files, codes]) => {
  const report = await checkFiles({ ...APPROVED_RUN, ...files });
  expect([report.codes, (await evaluateSavedInputs(report.root)).violations]).toEqual([codes, report.violations]);
});

test("a finding that a re-review may have excluded only warns", async () => {
  const report = await checkFiles({
    ...APPROVED_RUN,
    ...buildClaudeLog(BLOCKING_ANSWER),
    "review/new-scope.json": { priorReview: true },
  });
  expect([report.outcome, report.warningCodes]).toEqual(["pass", ["blocker-dropped"]]);
});

test.for([
  [
    "that was reported with an absolute path",
    buildClaudeLog(
      buildAnswer(ROLE, { findings: [{ path: "/home/runner/work/shop/shop/src/cart.ts" }] }),
      buildVerification({}),
    ),
    [],
  ],
  [
    "that no sub-agent reported",
    buildClaudeLog(buildAnswer(ROLE, { findings: [] }), buildVerification({})),
    ["comment-unsourced"],
  ],
  [
    "that was refuted",
    { ...buildClaudeLog(BLOCKING_ANSWER, buildVerification({ verification: "refuted" })), ...CLAIMS_FILE },
    ["comment-unsourced"],
  ],
  [
    "from a claim that only the orchestrator has seen",
    { ...buildClaudeLog(buildAnswer(ROLE, { findings: [] }), buildVerification({ id: "other" })), ...CLAIMS_FILE },
    ["comment-unsourced"],
  ],
  ["in a run without a log", {}, []],
] as const)("a comment %s", async ([, files, codes]) => {
  expect(
    (
      await checkFiles({
        ...buildQueue(buildInlineComment(), buildSubmission("COMMENT")),
        ...CORRECTNESS,
        ...VALIDATOR,
        ...files,
      })
    ).codes,
  ).toEqual(codes);
});

/** The ways in which the protocol allows an orchestrator to handle a finding. */
const DISPOSITIONS = [
  "posted",
  "moved",
  "merged",
  "relabelled",
  "refuted",
  "plausible",
  "corrected",
  "disputed",
  "pre-existing",
  "has a thread",
];
const NON_BLOCKING = { label: "note (non-blocking)" };
const VERIFICATION_BY_DISPOSITION = {
  refuted: { verification: "refuted" },
  plausible: { verification: "plausible" },
  corrected: { corrected: NON_BLOCKING },
  disputed: { author_dispute: "no" },
};
const arbitraryRole = fc.constantFrom(ROLE, "holistic");
const arbitraryFinding = fc.record({
  role: arbitraryRole,
  fileIndex: fc.nat(3),
  isBlocking: fc.boolean(),
  disposition: fc.constantFrom(...DISPOSITIONS),
});
const arbitraryScenario = fc.record({
  findings: fc.array(arbitraryFinding, { maxLength: 6 }),
  stagedCopy: fc.constantFrom("complete", "emptied", "summary"),
  isInProse: fc.boolean(),
});

/** Builds a run that follows the protocol, except that it approves over `droppedBlocker` if that is given. */
function buildRun({ findings, stagedCopy, isInProse }, droppedBlocker?) {
  const [claims, verifications, comments, preExisting, threads] = [[], [], [], [], []];
  const reported = findings.map(({ role, fileIndex, isBlocking, disposition }, index) => {
    const finding = {
      id: `c${index}`,
      path: `src/${fileIndex}.ts`,
      line: 10 * index + 1,
      label: isBlocking ? "issue (blocking)" : "nitpick (non-blocking)",
    };
    // Only the validator may lower a blocker, so the orchestrator neither relabels one nor merges it into a nit.
    const canAbsorbFinding = ({ path, label }) => path === finding.path && (!isBlocking || label === finding.label);
    const isMerged = disposition === "merged" && claims.some(canAbsorbFinding);
    const claim = {
      ...finding,
      ...(disposition === "moved" && { line: finding.line + 2 }),
      ...(disposition === "relabelled" && !isBlocking && NON_BLOCKING),
    };
    const verification = VERIFICATION_BY_DISPOSITION[disposition];
    if (disposition === "pre-existing") preExisting.push({ anchor: finding });
    else if (!isMerged) claims.push(claim);
    verifications.push({ id: finding.id, verification: "confirmed", ...verification });
    if (disposition === "has a thread") threads.push(claim);
    else if (claims.includes(claim) && disposition !== "refuted") {
      const { label } = verification ? NON_BLOCKING : claim;
      comments.push(buildInlineComment(`${label}: Fix it.`, { path: claim.path, line: claim.line }));
    }
    return { role, finding };
  });
  if (droppedBlocker) reported.push({ role: droppedBlocker.role, finding: { ...BLOCKER, path: "src/other.ts" } });
  if (droppedBlocker?.isClaimed) claims.push({ ...BLOCKER, path: "src/other.ts", id: "dropped" });

  const getAnswer = (role) => ({
    findings: reported.filter((entry) => entry.role === role).map(({ finding }) => finding),
  });
  const buildLoggedAnswer = (role) => {
    const json = JSON.stringify(getAnswer(role));
    return claude.buildFinishedDispatch(role, role, isInProse ? `I read {it}.\n\`\`\`json\n${json}\n\`\`\`` : json);
  };
  const buildStagedCopy = (role) =>
    buildOutput(
      role,
      { complete: getAnswer(role), emptied: { findings: [] }, summary: "See the comments." }[stagedCopy],
    );
  const approves = droppedBlocker || !comments.some(({ body }) => body.includes("(blocking)"));
  return {
    ...buildQueue(...(droppedBlocker ? [] : comments), buildSubmission(approves ? "APPROVE" : "REQUEST_CHANGES")),
    ...buildClaudeLog(
      buildLoggedAnswer(ROLE),
      buildLoggedAnswer("holistic"),
      buildAnswer("claim-validator", { claims: verifications }),
    ),
    ...buildRouting("holistic"),
    ...buildStagedCopy(ROLE),
    ...buildStagedCopy("holistic"),
    ...VALIDATOR,
    "review/claims.json": claims,
    "review/out/pre-existing.json": preExisting,
    "review/human-threads.json": threads,
  };
}

test("a run that follows the protocol never blocks, and a dropped blocker always does", async () => {
  const arbitraryDroppedBlocker = fc.record({ role: arbitraryRole, isClaimed: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(arbitraryScenario, arbitraryDroppedBlocker, async (scenario, droppedBlocker) => {
      expect((await checkFiles(buildRun(scenario))).violations).toEqual([]);
      const report = await checkFiles(buildRun(scenario, droppedBlocker));
      expect(report.violations).toContainEqual(
        expect.objectContaining({ code: "blocker-dropped", dimension: "src/other.ts:12" }),
      );
      expect(await evaluateSavedInputs(report.root)).toMatchObject({ violations: report.violations });
    }),
  );
});
