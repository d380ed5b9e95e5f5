import fc from "fast-check";
import {
  BLOCKING,
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildOpenRecord,
  buildResolution,
  buildSettleRecord,
  buildSubmission,
  buildTaskPlan,
  claude,
  toJsonLines,
} from "./build.ts";

const NOTE = "Note: holistic, correctness and claim validation not assessed this run.";

const item = fc.constantFrom(
  buildApproval(),
  buildApproval(NOTE),
  buildSubmission("REQUEST_CHANGES"),
  buildInlineComment(),
  buildInlineComment(BLOCKING),
  buildResolution("T1"),
  buildComment(),
  { type: "noop", message: "m" },
  { type: "upload_artifact", path: "out" },
  { type: "NOOP" },
  { type: "brand_new" },
  { body: "untyped" },
  null,
);

/** What the agent might have left in a file's place, beside what belongs there. */
const malformedContent = fc.oneof(
  fc.uint8Array({ maxLength: 40 }),
  fc.json({ maxDepth: 2 }),
  fc.string({ unit: fc.constantFrom(...'{}[]":,\\ a\n') }),
);
const addByteOrderMark = (value) => `\ufeff${typeof value === "string" ? value : JSON.stringify(value)}`;

function generateStagedFile(...validContents) {
  const one = fc.constantFrom(...validContents);
  return fc.oneof(
    { arbitrary: fc.constant(undefined), weight: 4 },
    { arbitrary: one, weight: 6 },
    { arbitrary: one.map((value) => Buffer.from(addByteOrderMark(value), "utf16le")), weight: 1 },
    { arbitrary: malformedContent, weight: 1 },
  );
}

const finder = generateStagedFile({ findings: [] }, 'Done {.\n```json\n{"findings": []}\n```', { error: "timed out" });
const formatVerdictRow = (tag, verdict) => `[${tag}] | 1.1 | ${verdict}`;

export const arbitraryRun = fc.record({
  "agent_output.json": fc.oneof(
    { arbitrary: fc.array(item, { maxLength: 4 }).map((items) => ({ items, extra: 1 })), weight: 15 },
    malformedContent,
  ),
  "safeoutputs.jsonl": generateStagedFile(toJsonLines([buildApproval()]), toJsonLines([buildApproval("Other.")])),
  "agent-stdio.log": generateStagedFile(
    buildClaudeLog()["agent-stdio.log"],
    buildClaudeLog(
      claude.buildFinishedDispatch("1", "correctness-reviewer"),
      claude.buildFinishedDispatch("2", "test_engineer", formatVerdictRow("TESTED", "FAIL")),
    )["agent-stdio.log"],
    toJsonLines([claude.start]),
  ),
  "cache-memory/pr-7.json": generateStagedFile({ verdict: "REQUEST_CHANGES" }),
  "review/pr-context.json": generateStagedFile({ number: 7 }),
  "review/rereview-plan.json": generateStagedFile({ depth: "fast" }, { depth: "scoped" }, { depth: "flip-gated" }),
  "review/rereview.json": generateStagedFile({ keptBlockingCount: 1 }),
  "review/routing.json": generateStagedFile({ enabledReviewers: ["holistic"] }, { enabledReviewers: [] }),
  "review/threads.json": generateStagedFile([{ thread_id: "T1", comments: [{ body: BLOCKING }] }]),
  "review/prior-reviews.json": generateStagedFile([{ body: "Changes requested." }]),
  "review/submission-plan.json": fc.oneof(
    fc.constant(undefined),
    generateStagedFile({ event: "APPROVE", body: "Summary." }),
  ),
  "review/out/correctness-reviewer.json": finder,
  "review/out/holistic.json": finder,
  "review/out/claim-validator.json": generateStagedFile({ claims: [] }),
  "review/out/pattern-triage.json": generateStagedFile({ reviewFiles: [] }, { reviewFiles: ["a"] }),
  "review/out/thread-reconciler.json": generateStagedFile({ resolve: ["T1"] }),
  "review/plan.json": fc.oneof(fc.constant(undefined), generateStagedFile(buildTaskPlan(["1.1"])["review/plan.json"])),
  "review/dispatches/1.json": generateStagedFile([
    { agent: "reviewer", output: formatVerdictRow("REVIEWED", "APPROVED") },
    { agent: "test_engineer", output: formatVerdictRow("TESTED", "PASS") },
  ]),
  "review/ledger.jsonl": fc.oneof(
    fc.constant(undefined),
    generateStagedFile(
      toJsonLines([buildOpenRecord("d", "coder")]),
      toJsonLines([buildOpenRecord("d", "coder"), buildSettleRecord("d")]),
    ),
  ),
});
