import { describe, expect, test } from "vitest";
import {
  BLOCKING,
  buildApproval,
  buildComment,
  buildDepthPlan,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildResolution,
  buildRouting,
  buildSubmission,
  CORRECTNESS,
  VALIDATOR,
} from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";

const DEPTHS = ["full", "scoped", "flip-gated", "fast"];
const buildDisclosure = (name) => `Note: ${name} not assessed this run (output unavailable).`;
const buildMarkedBody = (verdict) =>
  `Text.\n<!-- pr-reviewer:rereview v=1 depth=full verdict=${verdict} hunks=e30= -->`;
const KEPT_BLOCKING = { "review/rereview.json": { keptBlockingCount: 1 } };
const REQUESTED_CHANGES = { "review/prior-reviews.json": [{ body: buildMarkedBody("REQUEST_CHANGES") }] };

describe.for([
  ["correctness-missing", ["full", "scoped", "flip-gated"], buildQueue(buildApproval())],
  [
    "correctness-unparseable-undisclosed",
    ["full", "scoped", "flip-gated"],
    { ...buildQueue(buildApproval()), ...buildOutput("correctness-reviewer", "Sorry.") },
  ],
  ["validator-missing-with-findings", DEPTHS, { ...buildQueue(buildInlineComment(), buildApproval()), ...CORRECTNESS }],
  [
    "shed-undisclosed",
    ["full", "scoped"],
    { ...buildQueue(buildApproval()), ...CORRECTNESS, ...buildRouting("holistic") },
  ],
  [
    "approve-with-blocking-comment",
    DEPTHS,
    { ...buildQueue(buildInlineComment(BLOCKING), buildApproval()), ...CORRECTNESS, ...VALIDATOR },
  ],
  [
    "flip-vetoed-kept-blocking",
    ["flip-gated", "fast"],
    { ...buildQueue(buildApproval()), ...CORRECTNESS, ...KEPT_BLOCKING, ...REQUESTED_CHANGES },
  ],
  ["resolve-not-decided", DEPTHS, buildQueue(buildResolution("T1"))],
  [
    "submission-plan-mismatch",
    DEPTHS,
    {
      ...buildQueue(buildApproval()),
      ...CORRECTNESS,
      "review/submission-plan.json": { event: "COMMENT", body: "Summary." },
    },
  ],
  ["input-unreadable", DEPTHS, { ...buildQueue(buildApproval()), ...CORRECTNESS, "review/routing.json": "{" }],
] as const)("%s", ([code, depths, files]) => {
  test.for(DEPTHS)("at %s depth", async (depth) => {
    expect((await checkFiles({ ...files, ...buildDepthPlan(depth) })).codes).toEqual(
      depths.includes(depth) ? [code] : [],
    );
  });
});

describe("depth", () => {
  const copy = buildOutput("rereview-plan", { depth: "fast" });
  test.for([
    ["absent", {}, "full"],
    ["unknown", buildDepthPlan("turbo"), "full"],
    ["in other case and spacing", buildDepthPlan(" Fast "), "fast"],
    ["only in the copy", copy, "fast"],
    ["damaged, with a valid copy", { "review/rereview-plan.json": '{"de', ...copy }, "full"],
  ] as const)("%s", async ([, files, depth]) => {
    expect((await checkFiles({ ...buildQueue(), ...files })).depth).toBe(depth);
  });
});

describe("an output", () => {
  test.for([
    ["an empty object", "{}", true],
    ["a list", "[]", true],
    ["an error beside findings", '{"error": "slow", "findings": []}', false],
    ["a null error beside a result", '{"error": null, "summary": "ok"}', true],
    ["fenced, after unbalanced braces and quotes", 'if (a) { say("hi\n```json\n{"hunts": []}\n```', true],
    ["UTF-16 with CRLF", Buffer.from('\ufeff{"findings": []}\r\n', "utf16le"), true],
    ["big-endian UTF-16", Buffer.from('\ufeff{"findings": []}', "utf16le").swap16(), true],
    ["empty", "", false],
    ["a JSON string", '"fine"', false],
    ["an error note", '{"error": "timed out"}', false],
    ["prose with another role's key", 'Here: {"claims": []}', false],
    ["truncated after a complete inner object", '{"findings": [{"files": ["a"]}, {"lab', false],
    ["over the limit", `{"findings": [], "pad": "${"x".repeat(16 * 1024 * 1024)}"}`, false],
  ] as const)("%s", async ([, content, isUsable]) => {
    const { codes } = await checkFiles({
      ...buildQueue(buildApproval()),
      ...buildOutput("correctness-reviewer", content),
    });
    expect(codes).toEqual(isUsable ? [] : ["correctness-unparseable-undisclosed"]);
  });
});

describe("correctness", () => {
  const failedOutput = buildOutput("correctness-reviewer", { error: "timed out" });

  test("a disclosure does not waive a missing output", async () => {
    expect((await checkFiles(buildQueue(buildApproval(buildDisclosure("correctness"))))).codes).toEqual([
      "correctness-missing",
    ]);
  });

  test("a disclosed failure passes, with a warning under an approval", async () => {
    expect(
      await checkFiles({ ...buildQueue(buildApproval(buildDisclosure("correctness"))), ...failedOutput }),
    ).toMatchObject({
      codes: [],
      warningCodes: ["approved-without-correctness"],
    });
    expect(
      await checkFiles({ ...buildQueue(buildSubmission("COMMENT", buildDisclosure("correctness"))), ...failedOutput }),
    ).toMatchObject({
      codes: [],
      warningCodes: [],
    });
  });

  test("comments with no submission, and types with dashes, are a review", async () => {
    expect((await checkFiles({ ...buildQueue(buildInlineComment()), ...VALIDATOR })).codes).toEqual([
      "correctness-missing",
    ]);
    expect((await checkFiles(buildQueue({ type: "Submit-Pull-Request-Review" }))).verdictEvent).toBe("COMMENT");
  });

  test("a single comment with nothing staged passes", async () => {
    expect((await checkFiles(buildQueue(buildComment()))).outcome).toBe("pass");
  });

  test("comments at fast depth get a warning", async () => {
    expect(
      (await checkFiles({ ...buildQueue(buildInlineComment()), ...VALIDATOR, ...buildDepthPlan("fast") })).warningCodes,
    ).toEqual(["comments-without-finders"]);
  });
});

describe("the triage waiver", () => {
  test.for([
    ['{"reviewFiles": []}', "full", true],
    ['Nothing to read: {"reviewFiles": []}', "scoped", true],
    ['{"reviewFiles": []}', "flip-gated", false],
    ["{}", "full", false],
    ['Like {"reviewFiles": []}, but: {"reviewFiles": ["a"]}', "full", false],
    ['{"reviewFiles": ["a"]} and not {"reviewFiles": []}', "full", false],
    ['Like {"reviewFiles": []}, but: {"reviewFiles": ["a', "full", false],
  ] as const)("%s at %s depth", async ([text, depth, isWaived]) => {
    const { outcome } = await checkFiles({
      ...buildQueue(buildApproval()),
      ...buildOutput("pattern-triage", text),
      ...buildDepthPlan(depth),
      ...buildRouting("holistic"),
    });
    expect(outcome).toBe(isWaived ? "pass" : "block");
  });
});

describe("roster", () => {
  test("gives one violation for each name that is neither usable nor disclosed", async () => {
    const { violations } = await checkFiles({
      ...buildQueue(buildApproval(buildDisclosure("docs"))),
      ...CORRECTNESS,
      ...buildRouting("holistic", "docs", "tests", "style", "style", "../routing"),
      ...buildOutput("holistic"),
      ...buildOutput("tests", ""),
    });
    expect(violations.map(({ dimension }) => dimension)).toEqual(["tests", "style", "../routing"]);
  });

  test.for([[[]], [{ enabledReviewers: "holistic" }], [{ lensesToSpawn: [7] }], [{ lensesToSpawn: null }]])(
    "%j is the wrong shape",
    async ([content]) => {
      const { violations } = await checkFiles({
        ...buildQueue(buildApproval()),
        ...CORRECTNESS,
        "review/routing.json": content,
      });
      expect(violations).toMatchObject([{ code: "input-unreadable", detail: expect.stringContaining("wrong shape") }]);
    },
  );
});

test("a roster over the limit is unreadable", async () => {
  const names = {
    "review/routing.json": { enabledReviewers: Array.from({ length: 100_001 }, (_, index) => `r${index}`) },
  };
  expect((await checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...names })).codes).toEqual([
    "input-unreadable",
  ]);
});

describe("flip", () => {
  const context = { "review/pr-context.json": { number: 7, headSha: "new" } };
  const buildCacheRecord = (verdict, commitSha = "old") => ({
    ...context,
    "cache-memory/pr-7.json": { verdict, commitSha },
  });
  const buildPriorReviews = (...reviews) => ({ "review/prior-reviews.json": reviews });
  const buildThreads = (thread) => ({
    "review/threads.json": [{ thread_id: "T1", comments: [{ body: BLOCKING }], ...thread }],
  });
  const isBlocked = async (files) =>
    (await checkFiles({ ...buildQueue(buildApproval()), ...buildDepthPlan("fast"), ...files })).outcome === "block";

  test.for([
    [
      "the marker overrides the cache record",
      { ...buildPriorReviews({ body: buildMarkedBody("APPROVE") }), ...buildCacheRecord("REQUEST_CHANGES") },
      false,
    ],
    [
      "the cache record overrides the start of the body",
      { ...buildPriorReviews({ body: "Changes requested." }), ...buildCacheRecord("APPROVE") },
      false,
    ],
    [
      "this run's own cache record is ignored",
      { ...buildPriorReviews({ body: "Changes requested." }), ...buildCacheRecord("APPROVE", "new") },
      true,
    ],
    ["only the cache record", buildCacheRecord("REQUEST_CHANGES"), true],
    [
      "dates override the list's order",
      buildPriorReviews(
        { body: buildMarkedBody("REQUEST_CHANGES"), submittedAt: "2026-12-02" },
        { body: buildMarkedBody("APPROVE"), submittedAt: "2026-12-01" },
      ),
      true,
    ],
    [
      "invalid elements among the reviews",
      buildPriorReviews({ body: buildMarkedBody("REQUEST_CHANGES") }, null, 3),
      true,
    ],
    ["no earlier review", {}, false],
  ] as const)("the last verdict: %s", async ([, files, expected]) => {
    expect(await isBlocked({ ...KEPT_BLOCKING, ...files })).toBe(expected);
  });

  test.for([
    ["a count as a string", { "review/rereview.json": { keptBlockingCount: "2" } }, true],
    ["a thread that the count missed", { "review/rereview.json": { keptBlockingCount: 0 }, ...buildThreads({}) }, true],
    ["a resolved thread", buildThreads({ resolved: true }), false],
    [
      "a thread that the reconciler resolves",
      { ...buildThreads({}), ...buildOutput("thread-reconciler", { resolve: ["T1"] }) },
      false,
    ],
    [
      "a thread that does not block",
      buildThreads({ comments: [{ body: "note (non-blocking): x" }, { body: BLOCKING }] }),
      false,
    ],
  ] as const)("open threads: %s", async ([, files, expected]) => {
    expect(await isBlocked({ ...REQUESTED_CHANGES, ...files })).toBe(expected);
  });
});

test.for(["prior-reviews.json", "threads.json"])("a damaged %s does not make flip pass", async (file) => {
  const report = await checkFiles({
    ...buildQueue(buildApproval()),
    ...buildDepthPlan("fast"),
    ...REQUESTED_CHANGES,
    ...(file !== "threads.json" && { "review/rereview.json": { keptBlockingCount: 1 } }),
    [`review/${file}`]: "[{",
  });
  expect(report).toMatchObject({ outcome: "block", violations: [{ code: "input-unreadable", file }] });
});

describe("resolutions", () => {
  test("the reconciler's last object decides", async () => {
    const reconciler = buildOutput(
      "thread-reconciler",
      'If fixed: {"resolve": ["T1"]}. But: {"resolve": ["T2"], "keep": ["T1"]}',
    );
    expect((await checkFiles({ ...buildQueue(buildResolution("T1")), ...reconciler })).codes).toEqual([
      "resolve-not-decided",
    ]);
  });

  test("a decided resolution that is not queued gives a note", async () => {
    const report = await checkFiles({
      ...buildQueue(buildResolution("T1")),
      ...buildOutput("thread-reconciler", { resolve: ["T1", "T2"] }),
    });
    expect(report).toMatchObject({ outcome: "pass", notes: expect.arrayContaining([expect.stringContaining("T2")]) });
  });

  test("unusable threads are a warning", async () => {
    const result = { "review/dispatch-result.json": { threadSuppressionUnavailable: { unusableThreads: 2 } } };
    expect((await checkFiles({ ...buildQueue(buildComment()), ...result })).warningCodes).toEqual([
      "thread-suppression-unavailable",
    ]);
  });
});

test.for([
  ["no rule reads it", [], "unread"],
  ["the staged check accepts it", [{ id: "outputs", staged: { agents: ["docs"] } }], "finished"],
  ["the roster rejects it", [], "failed", buildRouting("docs")],
] as const)("the status of a staged output with unknown keys, if %s", async ([, rules, expectedStatus, files]) => {
  const report = await checkFiles({
    ...buildQueue(buildSubmission("COMMENT")),
    ...buildOutput("docs", 'Result: {"pages": 2}'),
    ...files,
    "policy.yml": { version: 1, extends: "review", rules },
  });
  expect(report.dispatches).toMatchObject([{ role: "docs", status: expectedStatus, source: "staged" }]);
});
