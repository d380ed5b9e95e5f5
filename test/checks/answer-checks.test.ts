import { describe, expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildComment, buildQueue, claude } from "../support/build.ts";
import { checkFiles, readText, replayUploadedFiles } from "../support/cli.ts";

const APPROVE = "Verdict: APPROVE. PRIVATE";
const REJECT = "Verdict: REJECT. PRIVATE";

let callCount = 0;
const buildDispatch = (prompt, answer = APPROVE, role = "reviewer", description = "Sub-task") =>
  claude.buildFinishedDispatch(`d${callCount++}`, role, answer, { prompt: `${prompt} PRIVATE`, description });
const buildEdit = (path) => claude.buildFileWrite(`e${callCount++}`, path);

/** Returns the details of the violations, or else the outcome. A replay must agree, from inputs that hold no prose. */
async function checkRules(rules, records, items = [buildComment()], files = {}) {
  const policy = { version: 1, rules: rules.map((rule, index) => ({ id: `rule-${index}`, ...rule })) };
  const posts = items.map((item, index) => claude.buildPost(`p${index}`, item));
  const report = await checkFiles({
    ...buildQueue(...items),
    "policy.yml": policy,
    ...buildClaudeLog(records, posts),
    ...files,
  });
  const { outcome, violations, dispatches } = report;
  expect(await replayUploadedFiles(report.root)).toMatchObject({ outcome, violations, dispatches });
  expect(readText(report.root, "agent/dispatch-gate.inputs.json")).not.toContain("PRIVATE");
  return violations.map(({ detail }) => detail).join(" ") || outcome;
}

describe("answer", () => {
  const APPROVED = { agents: ["reviewer"], verdict: ["approve"] };

  test.for([
    ["repeats its prompt", "Review the change.", [], "Review  the change.", true],
    ["has another subject", "Review the tests.", [], "Review the design.", false],
    ["follows an edit", "Review a.js and b.js.", ["a.js"], "Review the fix.", true],
    ["follows an edit, but names other files", "Review a.js.", ["a.js"], "Review b.js.", false],
    ["follows an edit of notes", "Review the tests.", ["notes.md"], "Review the design.", false],
    ["follows an edit of the page under review", "Review guide.md.", ["guide.md"], "Review the fix.", true],
    ["names all its files and numbers", "Review a.js in #12.", [], "In #12, check src/a.js and b.js.", true],
    ["names only some of its files", "Review a.js and b.js.", [], "Look at a.js.", false],
    [
      "shares only the numbers of its steps",
      "Security:\n1. Read.\n2. Report.",
      [],
      "Design:\n1. Read.\n2. Report.",
      false,
    ],
  ] as const)("a later dispatch that %s", async ([, firstPrompt, edits, secondPrompt, supersedes]) => {
    const records = [buildDispatch(firstPrompt, REJECT), ...edits.map(buildEdit), buildDispatch(secondPrompt)];
    expect(await checkRules([{ answer: APPROVED }], records)).toMatch(supersedes ? "pass" : "has the verdict block");
  });

  test("a dispatch supersedes none that ran beside it", async () => {
    const [firstCall, firstAnswer] = buildDispatch("Review.", REJECT);
    const [secondCall, secondAnswer] = buildDispatch("Review.");
    const records = [firstCall, secondCall, firstAnswer, secondAnswer];
    expect(await checkRules([{ answer: APPROVED }], records)).toMatch("has the verdict block");
  });

  test("an answer with no verdict fails", async () => {
    expect(await checkRules([{ answer: APPROVED }], [buildDispatch("Review.", "Done.")])).toMatch("states no verdict");
  });

  test.for([
    ['{"v": "NO"} where {"v": "YES"} would approve', 'has "NO"'],
    ['The format is {"v": "YES|NO"}. So: {"v": "YES"}', "pass"],
    ['The format is {"v": "YES"}. So: {"v": "NO", "why": "it', "truncated or malformed"],
    ['In `if (a) { b }`, all is well. {"v": "YES"}', "pass"],
  ] as const)("at a pointer, %s gives %s", async ([answer, expected]) => {
    const rule = { answer: { agents: ["reviewer"], pointer: "/v", "one-of": ["YES"] } };
    expect(await checkRules([rule], [buildDispatch("Review.", answer)])).toMatch(expected);
  });

  test.for([
    ["a.js", {}, "did not see the edit"],
    ["README.md", {}, "pass"],
    ["README.md", { ignore: [] }, "did not see the edit"],
    ["a.snap", { ignore: ["*.snap"] }, "pass"],
  ] as const)("after-last-edit, with an edit of %s and %j", async ([path, options, expected]) => {
    const records = [buildEdit("b.js"), buildDispatch("Review."), buildEdit(path)];
    for (const check of ["ran", "answer"]) {
      const rule = { [check]: { agents: ["reviewer"], "after-last-edit": true, ...options } };
      expect(await checkRules([rule], records)).toMatch(expected);
    }
  });
});

describe("one dispatch counts for one name", () => {
  const PANEL = { ran: { agents: ["logic", "security"], by: "prompt" } };
  const CHAIR = { ran: { agents: ["chair"], by: "prompt" } };
  const buildGeneral = (prompt, answer?) => buildDispatch(prompt, answer, "general-purpose");
  const logic = buildGeneral("Check the logic.");
  const security = buildGeneral("For the chair, check the security.");
  const chair = buildGeneral("You are the chair. Weigh logic and security.");

  test.for([
    ["a whole panel", CHAIR, [logic, security, chair], "pass"],
    [
      "a chair that is named last",
      CHAIR,
      [logic, security, buildGeneral("Weigh logic and security as chair.")],
      "pass",
    ],
    ["a skipped panellist", CHAIR, [logic, chair], "security was never dispatched"],
    [
      "a chair that ran twice",
      CHAIR,
      [logic, chair, buildGeneral("You are the chair. Recheck security.")],
      "security was never",
    ],
    [
      "a chair by role",
      { ran: { agents: ["chair"] } },
      [logic, buildDispatch("Weigh security.", APPROVE, "chair")],
      "security was never",
    ],
  ] as const)("with %s", async ([, chairRule, records, expected]) => {
    expect(await checkRules([PANEL, chairRule], records)).toMatch(expected);
  });

  test("the chair's approval does not supersede a panellist's objection", async () => {
    const rule = { answer: { agents: ["security"], by: "prompt", verdict: ["approve"] } };
    const records = [
      buildGeneral("Check the security of #12.", REJECT),
      buildGeneral("You are the chair of #12. Weigh security."),
    ];
    expect(await checkRules([rule, CHAIR], records)).toMatch("has the verdict block");
  });

  test("a role's dispatch still counts for the one name in its description", async () => {
    const rules = [{ ran: { agents: ["reviewer"] } }, { ran: { agents: ["security"], by: "description" } }];
    expect(await checkRules(rules, [buildDispatch("Review.", APPROVE, "reviewer", "Security review")])).toBe("pass");
  });
});

describe("ran", () => {
  test.for([
    [["README.md", "docs/README.md"], "Check docs/README.md.", "names README.md"],
    [["README.md", "docs/README.md"], "Check docs/README.md and README.md.", "pass"],
    [["react", "react-dom"], "Check react-dom.", "names react."],
    [["C", "C++", "C#"], "Check C++ and C#.", "names C."],
    [[1, 2, 12], "Check #12.\n1. Read.\n2) Report.", "names 1, 2"],
    [[1, 2], "Check issue 1. Then issue 2. Report.", "pass"],
  ] as const)("each of %j, with the prompt %j", async ([list, prompt, expected]) => {
    const rule = { ran: { agents: ["reviewer"], each: { file: "list.json", pointer: "" } } };
    expect(await checkRules([rule], [buildDispatch(prompt)], undefined, { "review/list.json": list })).toMatch(
      expected,
    );
  });

  test.for([
    [2, "pass"],
    [1, "at most 1 dispatch of reviewer, but the engine's log shows 2"],
  ] as const)("at-most %d counts a failed dispatch", async ([maxCount, expected]) => {
    const records = [claude.buildDispatch("f", "reviewer"), claude.buildFailure("f"), buildDispatch("Review.")];
    expect(await checkRules([{ ran: { agents: ["reviewer"], "at-most": maxCount } }], records)).toMatch(expected);
  });

  test.for([
    ["orchestrator", "was dispatched by worker, not by the orchestrator"],
    ["sub-agents", "pass"],
    [["Worker"], "pass"],
    [["planner"], "not by planner"],
  ] as const)("caller %j", async ([caller, expected]) => {
    const nested = buildDispatch("Review.").map((record) => ({ ...record, parent_tool_use_id: "w" }));
    const records = [claude.buildDispatch("w", "worker"), nested, claude.buildAnswer("w")];
    expect(await checkRules([{ ran: { agents: ["reviewer"], caller } }], records)).toMatch(expected);
  });
});

describe("matches-answers", () => {
  const BLOCKER = "## Critical\n- `src/a.js:4` PRIVATE\n## Minor\n- src/b.js PRIVATE";
  const buildInlineComment = (path) => ({ type: "create_pull_request_review_comment", path, line: 4, body: "Fix it." });
  const buildBody = (body) => ({ type: "add_comment", body });

  test.for([
    ["a comment on the blocker", [buildInlineComment("src/a.js")], "pass"],
    ["a body with its basename", [buildBody("See `a.js`.")], "pass"],
    ["a body with another file", [buildBody("See data.js.")], "blocking finding in src/a.js"],
    ["an approval", [buildApproval("a.js is fine.")], "An approval is queued"],
    [
      "a comment on a file that no answer names",
      [buildInlineComment("src/a.js"), buildInlineComment("c.js")],
      "queued in c.js",
    ],
  ] as const)("%s", async ([, items, expected]) => {
    const rule = { "matches-answers": { agents: ["reviewer"] } };
    expect(await checkRules([rule], [buildDispatch("Review.", BLOCKER)], [...items])).toMatch(expected);
  });
});
