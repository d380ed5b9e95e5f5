import { describe, expect, test } from "vitest";
import { selectDenials } from "../../../src/gate/guard/select-denials.ts";

const SUBMISSION = "submit_pull_request_review";
const BY_ANY_STEP = { resolvableBy: { kind: "any" } };
const BY_SUBMISSION = { resolvableBy: { kind: "post", types: [SUBMISSION] } };

const buildItem = (type, overrides = {}) => ({
  type,
  isPosting: true,
  isNew: false,
  hasKnownFields: true,
  ...overrides,
});
const QUEUED_COMMENT = buildItem("add_comment");
const QUEUED_SUBMISSION = buildItem(SUBMISSION);
const NEW_COMMENT = buildItem("add_comment", { isNew: true });
const NEW_SUBMISSION = buildItem(SUBMISSION, { isNew: true });
const NEW_NOOP = buildItem("noop", { isNew: true, isPosting: false });
const markFieldsUnknown = (item) => ({ ...item, hasKnownFields: false });

const buildViolation = (overrides = {}) => ({
  code: "code",
  subject: "logic",
  detail: "Detail.",
  remedy: "Remedy.",
  agentInstruction: "Dispatch logic.",
  ...overrides,
});

const buildProgress = (callKind, overrides) => ({
  callKind,
  isBySubAgent: false,
  items: [],
  earlierPosts: [],
  hasRunningDispatch: false,
  ...overrides,
});

describe("a post", () => {
  test.for([
    ["a violation of the whole run", {}, [NEW_COMMENT], true],
    ["a violation without an agent instruction", { agentInstruction: undefined }, [NEW_COMMENT], false],
    ["a violation of the whole run, on a noop", {}, [QUEUED_COMMENT, NEW_NOOP], false],
    ["a violation about the new noop", { itemIndex: 0 }, [NEW_NOOP], true],
    ["a violation about a queued item", { itemIndex: 0 }, [QUEUED_COMMENT, NEW_COMMENT], true],
    ["a violation about an item with unknown fields", { itemIndex: 0 }, [markFieldsUnknown(NEW_COMMENT)], false],
    ["a violation that any later step can resolve", BY_ANY_STEP, [NEW_SUBMISSION], false],
    ["a violation that a later submission can resolve", BY_SUBMISSION, [NEW_COMMENT], false],
    ["a violation that a queued submission did not resolve", BY_SUBMISSION, [QUEUED_SUBMISSION, NEW_COMMENT], false],
    ["a violation that the new submission does not resolve", BY_SUBMISSION, [NEW_SUBMISSION], true],
    [
      "a violation that a submission with unknown fields may resolve",
      BY_SUBMISSION,
      [markFieldsUnknown(QUEUED_SUBMISSION), NEW_SUBMISSION],
      false,
    ],
  ])("by the orchestrator, with %s", ([, overrides, items, isDenied]) => {
    const violations = [buildViolation(overrides)];
    expect(selectDenials(violations, buildProgress("post", { items }), [])).toEqual(isDenied ? violations : []);
  });

  test("by a sub-agent is denied only for a violation about its own item", () => {
    const violations = [undefined, 0, 1].map((itemIndex) => buildViolation({ itemIndex }));
    const progress = buildProgress("post", { isBySubAgent: true, items: [QUEUED_COMMENT, NEW_COMMENT] });
    expect(selectDenials(violations, progress, []).map(({ itemIndex }) => itemIndex)).toEqual([1]);
  });
});

describe("a stop", () => {
  const buildPostedState = (item, isBySubAgent = false) => ({
    items: [item],
    earlierPosts: [{ type: item.type, isBySubAgent }],
  });

  test.for([
    ["before any post", {}, {}, true],
    ["after the orchestrator's post", {}, buildPostedState(QUEUED_COMMENT), false],
    ["after a sub-agent's post", {}, buildPostedState(QUEUED_COMMENT, true), true],
    ["after a noop", {}, buildPostedState(buildItem("noop", { isPosting: false })), true],
    ["with a violation about a queued item", { itemIndex: 0 }, buildPostedState(QUEUED_COMMENT, true), false],
    ["with a violation that any step can resolve", BY_ANY_STEP, buildPostedState(QUEUED_SUBMISSION), true],
    ["before the submission that can resolve the violation", BY_SUBMISSION, buildPostedState(QUEUED_COMMENT), true],
    ["after the submission that could have resolved it", BY_SUBMISSION, buildPostedState(QUEUED_SUBMISSION), false],
    ["during a dispatch", BY_ANY_STEP, { hasRunningDispatch: true }, false],
    ["with an item whose fields are unknown", BY_ANY_STEP, { items: [markFieldsUnknown(QUEUED_COMMENT)] }, false],
  ])("%s", ([, overrides, progress, isDenied]) => {
    const violations = [buildViolation(overrides)];
    expect(selectDenials(violations, buildProgress("stop", progress), [])).toEqual(isDenied ? violations : []);
  });
});

test("the limit of two denials applies to each pair of code and subject", () => {
  const violations = [{}, { subject: "security" }, { code: "other" }].map(buildViolation);
  const denial = { findings: [{ code: "code", subject: "logic" }] };
  const listDenied = (earlierDenials) =>
    selectDenials(violations, buildProgress("stop", {}), earlierDenials).map(({ code, subject }) => [code, subject]);
  expect(listDenied([denial])).toHaveLength(3);
  expect(listDenied([denial, { ...denial }])).toEqual([
    ["code", "security"],
    ["other", "logic"],
  ]);
});

describe("turns", () => {
  const progress = buildProgress("post", { items: [NEW_COMMENT] });
  const buildDenials = (...turnIds) =>
    turnIds.map((turnId) => ({ findings: [{ code: "code", subject: "logic" }], turnId }));

  test.for([
    ["after any number of denials in one turn", ["1", "1", "1"], "2", 1],
    ["in the second denied turn", ["1", "2", "2"], "2", 1],
    ["after two denied turns", ["1", "2"], "3", 0],
  ] as const)("a violation %s", ([, deniedTurnIds, turnId, expectedCount]) => {
    expect(selectDenials([buildViolation()], progress, buildDenials(...deniedTurnIds), turnId)).toHaveLength(
      expectedCount,
    );
  });

  test("a post of a denied turn is denied without a violation, and a noop is not", () => {
    expect(selectDenials([], progress, buildDenials("1"), "1")).toMatchObject([{ code: "code" }]);
    expect(selectDenials([], buildProgress("post", { items: [NEW_NOOP] }), buildDenials("1"), "1")).toEqual([]);
  });

  test("a write operation has no limit, and is not denied for an earlier one", () => {
    const writeProgress = buildProgress("write", { items: [QUEUED_COMMENT, NEW_COMMENT] });
    const violations = [undefined, 0, 1].map((itemIndex) => buildViolation({ itemIndex }));
    const findings = selectDenials(violations, writeProgress, buildDenials("1", "2", "3"), "4");
    expect(findings.map(({ itemIndex }) => itemIndex)).toEqual([undefined, 1]);
  });
});
