import { describe, expect, test } from "vitest";
import { buildClaudeLog, buildComment, buildQueue, claude } from "../support/build.ts";
import { checkAndReplay } from "./support.ts";

const buildLabels = (...labels) => ({ type: "add_labels", labels });
const stageValue = (value) => ({ "review/facts.json": { value } });
const buildAnswers = (...answers) =>
  buildClaudeLog(
    answers.map(([prompt, answer], index) =>
      claude.buildFinishedDispatch(`${index}`, "triage", JSON.stringify(answer), { prompt }),
    ),
  );

describe("a staged reference", () => {
  test.for([
    ["/value", "bug", "pass"],
    ["/value", ["docs"], "block"],
    ["/value", [], "block"],
    ["/value", null, "block"],
    ["/value/*/id", [{ id: "docs" }, {}, { id: "bug" }], "pass"],
    ["/value/*/ids/*", { a: { ids: ["docs"] }, b: { ids: ["bug"] } }, "pass"],
    ["/value/*", { "*": ["docs"], other: ["bug"] }, "block"],
  ])("at %s in %j gives %s", async ([pointer, value, outcome]) => {
    const rule = `field: { type: add_labels, name: labels, one-of: { file: facts.json, pointer: ${pointer} } }`;
    expect((await checkAndReplay(rule, { ...buildQueue(buildLabels("bug")), ...stageValue(value) })).outcome).toBe(
      outcome,
    );
  });

  test.for([
    [[], "pass"],
    [[{ id: "done" }], "pass"],
    [[{ key: "done" }], "block"],
    [[{ id: {} }], "block"],
    [[{ id: "" }], "block"],
  ])("of required phrases in %j gives %s", async ([value, outcome]) => {
    const rule = "field: { type: add_comment, name: body, contains: { file: facts.json, pointer: /value/*/id } }";
    expect((await checkAndReplay(rule, { ...buildQueue(buildComment()), ...stageValue(value) })).outcome).toBe(outcome);
  });

  test.for([
    [1, "pass"],
    [0, "block"],
    ["many", "block"],
  ])("to the number %j gives %s", async ([value, outcome]) => {
    const rule = "count: { max: { file: facts.json, pointer: /value } }";
    expect((await checkAndReplay(rule, { ...buildQueue(buildComment()), ...stageValue(value) })).outcome).toBe(outcome);
  });
});

test.for([
  ["Labelled bug and docs.", "pass"],
  ["Labelled bug.", "block"],
])("a reference to other items: %j gives %s", async ([body, outcome]) => {
  const rule = "field: { type: add_comment, name: body, contains: { type: add_labels, field: labels } }";
  const queue = buildQueue(buildLabels("bug"), buildLabels("docs"), buildComment(body));
  expect((await checkAndReplay(rule, queue)).outcome).toBe(outcome);
});

describe("a reference to answers", () => {
  const RULE = "field: { type: add_labels, name: labels, one-of: { agent: triage, pointer: /label } }";
  const [BUG, DOCS] = [{ label: "bug" }, { label: "docs" }];

  test.for([
    ["takes each answer", buildAnswers(["Check #1", BUG], ["Check #2", DOCS]), "pass"],
    ["leaves out a superseded answer", buildAnswers(["Check #1", BUG], ["Check #1", DOCS]), "block"],
    ["is violated without the value", buildAnswers(["Check #1", {}]), "block"],
    ["is violated without a dispatch", buildAnswers(), "block"],
    ["is undecidable without a log", {}, "error"],
  ])("%s", async ([, log, outcome]) => {
    expect((await checkAndReplay(RULE, { ...buildQueue(buildLabels("bug")), ...log })).outcome).toBe(outcome);
  });

  test("in a condition holds if one answer has no JSON", async () => {
    const rule = "when: { agent: triage, pointer: /label, equals: bug }, count: { max: 0 }";
    const log = buildAnswers(["Check #1", DOCS], ["Check #2", "This one is a bug."]);
    expect((await checkAndReplay(rule, { ...buildQueue(buildComment()), ...log })).outcome).toBe("block");
  });

  test("saves prose only if the queue has it", async () => {
    const rule = "field: { type: add_comment, name: body, one-of: { agent: triage, pointer: /comment } }";
    const log = buildAnswers(
      ["Check #1", { comment: "Thanks.\nPlease add a test.", notes: "PRIVATE" }],
      ["Check #2", { comment: "PRIVATE\nand never posted" }],
      ["Check #3", { comment: `PRIVATE${"\u79d8\u5bc6\u3002".repeat(40)}` }],
    );
    const report = await checkAndReplay(rule, { ...buildQueue(buildComment("Thanks.\nPlease add a test.")), ...log });
    expect(report.outcome).toBe("pass");
    expect(report.savedInputs).not.toContain("PRIVATE");
  });
});

test.for([
  ["one-of: [a]", [], "block"],
  ["lacks: bad", [{ tags: ["bad"] }], "block"],
  ["lacks: bad", { bad: "not bad" }, "pass"],
  ["contains: '3'", { a: { b: 3 } }, "pass"],
  ["matches: ^b", "a\nb", "block"],
  ["matches: a$", "a\nb", "block"],
  ["matches: (?m)^b", "a\nb", "pass"],
  ["matches: [a, c]", "ab", "block"],
  ["matches: ^area-", ["area-a", "bug"], "block"],
  ["matches: a", undefined, "block"],
  ["not-matches: ^area-", ["bug", "area-a"], "block"],
  ["not-matches: ^bad$", [{ name: "a", tags: [["bad"]] }], "block"],
  ["not-matches: a", undefined, "pass"],
  ["not-matches: ^(a+)+$", `${"a".repeat(500)}b`, "pass"],
])("the value test %s, case %#", async ([constraint, value, outcome]) => {
  const rule = `field: { type: entry, name: /data/value, ${constraint} }`;
  expect((await checkAndReplay(rule, buildQueue({ type: "entry", data: { value } }))).outcome).toBe(outcome);
});

test("a wildcard in an empty list selects nothing that can fail", async () => {
  const rule = "field: { type: add_labels, name: /labels/*, one-of: [bug], matches: bug }";
  expect((await checkAndReplay(rule, buildQueue(buildLabels()))).outcome).toBe("pass");
});

test("within accepts an empty list, unless the staged list is missing", async () => {
  const rule = "within: { type: add_labels, field: labels, file: facts.json, pointer: /value }";
  expect((await checkAndReplay(rule, { ...buildQueue(buildLabels()), ...stageValue(["bug"]) })).outcome).toBe("pass");
  expect((await checkAndReplay(rule, buildQueue(buildLabels()))).outcome).toBe("block");
});

test.for([
  [["logic"], "pass"],
  [["logic", "security"], "block"],
])("staged takes its agents from the list %j", async ([agents, outcome]) => {
  const files = { ...buildQueue(buildComment()), ...stageValue(agents), "review/out/logic.json": { findings: [] } };
  const rule = "staged: { agents: { file: facts.json, pointer: /value } }";
  expect((await checkAndReplay(rule, files)).outcome).toBe(outcome);
});

test("a post names a blocking finding's file also with Markdown escapes", async () => {
  const log = buildAnswers(["Review", { findings: [{ path: "src/cart_test.py", severity: "blocking" }] }]);
  const queue = buildQueue(buildComment("cart\\_test.py asserts nothing."));
  expect((await checkAndReplay("matches-answers: { agents: [triage] }", { ...queue, ...log })).outcome).toBe("pass");
});
