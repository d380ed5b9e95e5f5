import { expect, test } from "vitest";
import {
  BLOCKING,
  buildApproval,
  buildComment,
  buildInlineComment,
  buildOutput,
  buildQueue,
  CORRECTNESS,
  toJsonLines,
  VALIDATOR,
} from "../../support/build.ts";
import { checkFiles, readDirectoryTree, readJson } from "../../support/cli.ts";
import { evaluateSavedInputs } from "./saved-inputs.ts";

const TOKEN = "dummy-token-1234";
const UNUSED = { unused: TOKEN };
const LOCATION = { path: "src/cart.ts", line: 12 };
const BLOCKER = { ...LOCATION, label: "issue (blocking)", subject: TOKEN };

const FLIP_RUN = {
  ...buildQueue(buildApproval()),
  "review/rereview-plan.json": { depth: "fast", ...UNUSED },
  "review/prior-reviews.json": [{ body: TOKEN }, { body: `Fine. ${TOKEN}`, ...UNUSED }],
  "review/pr-context.json": { number: 7, headSha: "new", title: TOKEN },
  "cache-memory/pr-7.json": { verdict: "REQUEST_CHANGES", commitSha: "old", ...UNUSED },
  "review/rereview.json": { keptBlockingCount: 0, ...UNUSED },
  "review/threads.json": [
    { thread_id: "T1", ...LOCATION, comments: [{ body: `${BLOCKING} ${TOKEN}`, author: TOKEN }, { body: TOKEN }] },
    { thread_id: TOKEN, path: TOKEN, resolved: true },
  ],
};

const FINDINGS_RUN = {
  ...buildQueue(buildApproval()),
  ...buildOutput("rereview-plan", { depth: TOKEN }),
  ...buildOutput("correctness-reviewer", { findings: [BLOCKER, { ...BLOCKER, line: 20 }] }),
  ...buildOutput("holistic"),
  "review/routing.json": { enabledReviewers: ["holistic"], ...UNUSED },
  "review/new-scope.json": { priorReview: false, diff: TOKEN },
  "review/human-threads.json": [{ ...LOCATION, comments: [{ body: TOKEN }] }],
};

const PLAN_RUN = {
  ...buildQueue(buildInlineComment("(Cart)"), buildComment(), buildApproval()),
  ...CORRECTNESS,
  ...VALIDATOR,
  "review/dispatch-result.json": { claims: [{ ...LOCATION, subject: TOKEN }], ...UNUSED },
  "review/submission-plan.json": {
    event: "APPROVE",
    body: "Summary.",
    repo: UNUSED,
    comments: [
      { ...LOCATION, body: "<Cart>", ...UNUSED },
      { ...LOCATION, line: 30, body: TOKEN },
    ],
    ...UNUSED,
  },
  "safeoutputs.jsonl": toJsonLines([
    buildInlineComment("<Cart>", UNUSED),
    buildComment(TOKEN),
    { ...buildApproval(), ...UNUSED },
    buildApproval(TOKEN),
  ]),
};

const HOLD_RUN = {
  ...buildQueue(buildComment("Merged.")),
  "review/submission-plan.json": { event: "HOLD_FOR_HUMAN", body: "Held.", comments: [{ ...LOCATION, body: TOKEN }] },
};

const readFileExtracts = (root) => readJson(root, "agent/dispatch-gate.inputs.json").facts;

test.for([
  ["flip", FLIP_RUN, ["flip-vetoed-kept-blocking"]],
  ["findings", FINDINGS_RUN, ["blocker-dropped"]],
  ["a submission plan", PLAN_RUN, ["submission-plan-mismatch"]],
  ["a hold", HOLD_RUN, ["submission-plan-mismatch"]],
] as const)(
  "the extracts for %s have no unused field, and give the same violations",
  async ([, files, expectedCodes]) => {
    const report = await checkFiles(files);
    expect(report.violations.map(({ code }) => code)).toEqual(expectedCodes);
    expect(JSON.stringify(report) + Object.values(readDirectoryTree(`${report.root}/agent`)).join()).not.toContain(
      TOKEN,
    );
    expect((await evaluateSavedInputs(report.root)).violations).toEqual(report.violations);
  },
);

test("the inputs of flip are stored under constant ids and keys", async () => {
  expect(readFileExtracts((await checkFiles(FLIP_RUN)).root)).toMatchObject({
    "depth in staging/rereview-plan.json": { state: "present", value: "fast" },
    "newest review in staging/prior-reviews.json": { value: { startsWithChangesRequested: false } },
    "pull request in staging/pr-context.json": { value: { number: "7", headSha: "new" } },
    "cached verdict in root/cache-memory/pr-7.json": { value: { requestsChanges: true, commitSha: "old" } },
    "kept blocking count in staging/rereview.json": { value: 0 },
    "open threads in staging/threads.json": { value: [{ id: "T1", path: "src/cart.ts", line: 12, isBlocking: true }] },
  });
});

test("the roster and the scope are stored under constant ids", async () => {
  expect(readFileExtracts((await checkFiles(FINDINGS_RUN)).root)).toMatchObject({
    "depth in staging/out/rereview-plan.json": { value: null },
    "planned agents in staging/routing.json": { value: ["holistic"] },
    "has prior review in staging/new-scope.json": { value: false },
  });
});

test("a planned or unsanitized body is stored only if it differs from the queue's", async () => {
  const extracts = readFileExtracts((await checkFiles(PLAN_RUN)).root);
  expect(extracts["planned posts in staging/submission-plan.json"].value).toEqual({
    event: "APPROVE",
    skipSubmission: false,
    bodyOfItem: 2,
    target: { repo: {} },
    comments: [{ anchor: "src/cart.ts:12", body: "<Cart>" }, { anchor: "src/cart.ts:30" }],
  });
  const types = "submit_pull_request_review create_pull_request_review_comment";
  expect(extracts[`unsanitized bodies of ${types} in root/safeoutputs.jsonl`].value).toEqual([
    { item: 0, body: "<Cart>" },
  ]);
});

test("a mismatch says so if safeoutputs.jsonl has no line for the item, also in a replay", async () => {
  const report = await checkFiles({ ...HOLD_RUN, "safeoutputs.jsonl": toJsonLines([{ type: "noop" }]) });
  expect(report.violations).toMatchObject([
    { detail: expect.stringContaining("safeoutputs.jsonl has no line for it") },
  ]);
  expect((await evaluateSavedInputs(report.root)).violations).toEqual(report.violations);
});

test.for([
  ["EnabledReviewers", "enabledReviewers"],
  ["lenses_to_spawn", "lensesToSpawn"],
])("the key %s makes routing.json unreadable", async ([key, expectedKey]) => {
  const report = await checkFiles({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    "review/routing.json": { [key]: ["docs"] },
  });
  expect(report.violations).toMatchObject([
    {
      code: "input-unreadable",
      detail: expect.stringContaining(`has the key ${key}, which must be spelled ${expectedKey}`),
    },
  ]);
});

test("no input is read for a rule that does not apply", async () => {
  const report = await checkFiles({ ...FLIP_RUN, ...buildQueue(buildComment()) });
  expect(Object.keys(readFileExtracts(report.root)).join()).not.toMatch(/threads|prior-reviews|pr-context|routing/);
});
