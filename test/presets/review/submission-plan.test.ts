import { expect, test } from "vitest";
import {
  buildApproval,
  buildComment,
  buildInlineComment,
  buildQueue,
  buildResolution,
  buildSubmission,
  CORRECTNESS,
  toJsonLines,
  VALIDATOR,
} from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";

const buildPlannedComment = (body, line = 12) => ({ path: "src/cart.ts", line, body });
const buildRun = (plan, items, rawItems = items) => ({
  ...buildQueue(...items),
  ...CORRECTNESS,
  ...VALIDATOR,
  "safeoutputs.jsonl": rawItems ? toJsonLines(rawItems) : undefined,
  "review/submission-plan.json": { event: "APPROVE", body: "Summary.", comments: [], ...plan },
});
const ONE_COMMENT = { comments: [buildPlannedComment("A")] };
const HOLD = { event: "HOLD_FOR_HUMAN", body: "Held." };

test.for([
  ["a queue that equals the plan", buildRun(ONE_COMMENT, [buildInlineComment("A"), buildApproval()]), []],
  [
    "two comments on one line, swapped and retyped",
    buildRun({ comments: [buildPlannedComment("A—a"), buildPlannedComment("B…")] }, [
      buildApproval(),
      buildInlineComment("B..."),
      buildInlineComment("A--a"),
    ]),
    [],
  ],
  [
    "a body that the sanitizer rewrote",
    buildRun(
      { comments: [buildPlannedComment("<Cart>")] },
      [buildInlineComment("(Cart)"), buildApproval()],
      [buildInlineComment("<Cart>", { line: "12" }), buildApproval()],
    ),
    [],
  ],
  ["an explicit right side", buildRun(ONE_COMMENT, [buildInlineComment("A", { side: "right" }), buildApproval()]), []],
  ["a skipped approval", buildRun({ skipSubmission: true }, []), []],
  ["a hold", buildRun(HOLD, [buildComment("Held.")]), []],
  ["another event", buildRun({}, [buildSubmission("COMMENT")]), ["verdict"]],
  ["a second submission", buildRun({}, [buildApproval(), buildSubmission("COMMENT")]), ["verdict"]],
  ["no submission", buildRun({}, []), ["verdict"]],
  [
    "a skip that has comments",
    buildRun({ ...ONE_COMMENT, skipSubmission: true }, [buildInlineComment("A")]),
    ["verdict"],
  ],
  ["another repository", buildRun({}, [{ ...buildApproval(), repo: "a/b" }]), ["verdict"]],
  [
    "an altered body, and a retry that gh-aw dropped",
    buildRun({}, [buildApproval("Better.")], [buildApproval("Better."), buildApproval()]),
    ["review body"],
  ],
  ["a dropped comment", buildRun(ONE_COMMENT, [buildApproval()]), ["inline comments"]],
  [
    "a repeated comment",
    buildRun(ONE_COMMENT, [buildInlineComment("A"), buildInlineComment("A"), buildApproval()]),
    ["inline comments"],
  ],
  [
    "a moved comment",
    buildRun(ONE_COMMENT, [buildInlineComment("A", { line: 13 }), buildApproval()]),
    ["inline comments", "inline comments"],
  ],
  [
    "the left side",
    buildRun(ONE_COMMENT, [buildInlineComment("A", { side: "LEFT" }), buildApproval()]),
    ["inline comments"],
  ],
  [
    "a start line",
    buildRun(ONE_COMMENT, [buildInlineComment("A", { start_line: 1 }), buildApproval()]),
    ["inline comments"],
  ],
  ["a hold with a review", buildRun(HOLD, [buildComment("Held."), buildApproval()]), ["verdict"]],
  [
    "a hold with a resolution",
    {
      ...buildRun(HOLD, [buildComment("Held."), buildResolution("T")]),
      "review/out/thread-reconciler.json": { resolve: ["T"] },
    },
    ["thread resolutions"],
  ],
  ["a hold with another body", buildRun(HOLD, [buildComment("Fine.")]), ["hold comment"]],
  ["a hold with no comment", buildRun(HOLD, []), ["hold comment"]],
] as const)("%s", async ([, files, expectedSubjects]) => {
  const { violations } = await checkFiles(files);
  expect(violations.map(({ code, dimension }) => [code, dimension])).toEqual(
    expectedSubjects.map((name) => ["submission-plan-mismatch", name]),
  );
});

test("a line that ingest rejected is not matched to a queue item", async () => {
  const files = buildRun(
    {},
    [buildApproval("Better.")],
    [{ ...buildApproval(), event: "YES" }, buildApproval("Better.")],
  );
  files["agent_output.json"].errors.push("Line 1: 'event' is not valid");
  expect((await checkFiles(files)).codes).toEqual(["submission-plan-mismatch"]);
});

test("a mismatch names the comment and shows the first difference", async () => {
  const { violations } = await checkFiles(
    buildRun({ comments: [buildPlannedComment("Rename:\nconst userID = 1;")] }, [
      buildInlineComment("Rename:\nconst userId = 1;"),
      buildApproval(),
    ]),
  );
  expect(violations[0].detail).toBe(
    'The comment on src/cart.ts:12 differs from the plan at line 2, column 12: the plan has "const userID = 1;" and the queue has "const userId = 1;".',
  );
});

test("a mismatch names a missing safeoutputs.jsonl as a possible cause", async () => {
  const { violations } = await checkFiles(buildRun({ body: "<Cart>" }, [buildApproval("(Cart)")], null));
  expect(violations[0].detail).toContain("safeoutputs.jsonl does not exist");
});

test("a dispatcher's result without a plan is a mismatch", async () => {
  const { codes } = await checkFiles({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
    "review/out/dispatch-result.json": {},
  });
  expect(codes).toEqual(["submission-plan-mismatch"]);
});

test.for([['{"event": "APPR'], [{}], [{ event: "APPROVE", comments: [{ path: "a", line: {}, body: "b" }] }]])(
  "the plan %j is unreadable",
  async ([plan]) => {
    expect(
      (await checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, "review/submission-plan.json": plan })).codes,
    ).toEqual(["input-unreadable"]);
    expect((await checkFiles({ ...buildQueue(buildComment()), "review/submission-plan.json": plan })).codes).toEqual(
      [],
    );
  },
);
