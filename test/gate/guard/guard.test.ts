import { expect, test } from "vitest";
import {
  buildApproval,
  buildInlineComment,
  buildQueue,
  buildRouting,
  buildSubmission,
  CORRECTNESS,
  claude,
  writeFiles,
} from "../../support/build.ts";
import { runBinary, runCli } from "../../support/cli.ts";
import { armRun, RAN_POLICY } from "./support.ts";

const ROLE = "correctness-reviewer";
const REVIEW_DISPATCH = claude.buildFinishedDispatch("1", ROLE, '{"findings":[{"path":"src/cart.ts"}]}');
const VALIDATOR_DISPATCH = claude.buildFinishedDispatch("2", "claim-validator", '{"claims":[]}');
const INLINE_POST = claude.buildPost("c", buildInlineComment());
const SUBMISSION_PLAN = {
  "review/submission-plan.json": { event: "COMMENT", body: "Summary.", comments: [buildInlineComment()] },
};
const failDispatch = (id, message = "Overloaded") => [
  claude.buildDispatch(id, "a"),
  claude.buildToolResult(id, message, "Error", { is_error: true }),
];

test("a denial names the required steps, and neither a file to write nor a disclosure", async () => {
  const { getDenialReason } = await armRun({ files: buildRouting("holistic") });
  const reason = await getDenialReason([], buildApproval());
  expect(reason).toMatch(/^dispatch-gate denied this call, and nothing was queued\.\n/);
  expect(reason).toMatch(/Dispatch correctness-reviewer and wait[\s\S]*Dispatch holistic and wait/);
  expect(reason).not.toMatch(/\.json|stage|assessed|disclos|write/i);
});

test("the third turn is allowed, and the report counts two denials", async () => {
  const { getDenialReason, root, armedDirectory } = await armRun({ files: buildRouting("holistic") });
  const reasons = [];
  for (let count = 0; count < 3; count += 1) reasons.push(await getDenialReason([], buildApproval()));
  expect(reasons.map(Boolean)).toEqual([true, true, false]);
  writeFiles(root, buildQueue(buildApproval()));
  const report = (await runCli(["--armed", armedDirectory, "--format", "json"])).parseJson();
  expect(report.corrections).toEqual({ "correctness-missing": 2, "shed-undisclosed": 2 });
});

test.for([
  ["allows a post when an answer is logged but not yet staged", {}, REVIEW_DISPATCH, buildApproval(), false],
  [
    "denies an inline comment that the validator has not seen",
    CORRECTNESS,
    REVIEW_DISPATCH,
    buildInlineComment(),
    true,
  ],
  [
    "allows an inline comment when the submission can still disclose the validator's failure",
    CORRECTNESS,
    [REVIEW_DISPATCH, claude.buildDispatch("2", "claim-validator"), claude.buildFailure("2")],
    buildInlineComment(),
    false,
  ],
  [
    "denies a post after mkdir",
    {},
    [],
    { command: "mkdir -p out && safeoutputs submit_pull_request_review --event APPROVE" },
    true,
  ],
  [
    "denies the posts of a loop",
    {},
    [],
    { command: 'for n in $(seq 3); do safeoutputs create_pull_request_review_comment --line "$n"; done' },
    true,
  ],
  [
    "denies a submission without the disclosure",
    CORRECTNESS,
    [REVIEW_DISPATCH, INLINE_POST],
    buildSubmission("COMMENT"),
    true,
  ],
  [
    "allows a submission whose body is known only at run time",
    CORRECTNESS,
    [REVIEW_DISPATCH, INLINE_POST],
    { command: 'safeoutputs submit_pull_request_review --body "$(cat b)"' },
    false,
  ],
  [
    "allows a submission before a planned comment",
    { ...CORRECTNESS, ...SUBMISSION_PLAN },
    REVIEW_DISPATCH,
    buildSubmission("COMMENT"),
    false,
  ],
  [
    "denies a submission that differs from the plan",
    { ...CORRECTNESS, ...SUBMISSION_PLAN },
    REVIEW_DISPATCH,
    buildSubmission("COMMENT", "Other."),
    true,
  ],
  ["denies a shell post", {}, [], { command: "safeoutputs submit_pull_request_review --event APPROVE" }, true],
  [
    "allows a script that runs another program before it posts",
    {},
    [],
    { command: "node dispatch.ts && safeoutputs submit_pull_request_review --event APPROVE" },
    false,
  ],
  ["allows a noop", {}, INLINE_POST, { type: "noop" }, false],
  [
    "denies a stop when a planned comment is not queued",
    { ...CORRECTNESS, ...SUBMISSION_PLAN },
    [REVIEW_DISPATCH, VALIDATOR_DISPATCH, claude.buildPost("s", buildSubmission("COMMENT"))],
    undefined,
    true,
  ],
  ["allows a stop after the deadline", {}, claude.buildPost("s", buildApproval()), undefined, false],
  [
    "allows a stop during a background dispatch",
    SUBMISSION_PLAN,
    [claude.buildDispatch("1", ROLE), claude.buildLaunch("1")],
    undefined,
    false,
  ],
  ["allows a stop when nothing was posted", {}, [], undefined, false],
] as const)("%s", async ([, files, records, item, isDenied]) => {
  const { getDenialReason, root } = await armRun();
  writeFiles(root, files);
  expect(Boolean(await getDenialReason(records, item))).toBe(isDenied);
});

test("allows a sub-agent's post", async () => {
  const { getDenialReason } = await armRun();
  expect(await getDenialReason([], buildApproval(), { agent_id: "a" })).toBe("");
});

test.for([
  [
    "under a rule that only warns",
    { policy: "version: 1\nextends: review\nadjust: { correctness: { severity: warn } }" },
  ],
  ["in observe mode", { env: { DISPATCH_GATE_MODE: "observe" } }],
])("allows a post %s", async ([, options]) => {
  const { getDenialReason } = await armRun(options);
  expect(await getDenialReason([], buildApproval())).toBe("");
});

test("allows a post if the denial cannot be recorded", async () => {
  const { getDenialReason, root } = await armRun();
  writeFiles(root, { "dispatch-gate.refusals.jsonl/file": "" });
  expect(await getDenialReason([], buildApproval())).toBe("");
});

test.for([
  ["is not defined", [failDispatch("1", "Agent type 'a' not found. Available agents: b")], "a fault of the workflow"],
  ["failed once", [failDispatch("1")], "Dispatch it again"],
  ["failed twice", [failDispatch("1"), failDispatch("2")], "It has failed 2 times. Instead of posting"],
  ["is running", [claude.buildDispatch("1", "a"), claude.buildLaunch("1")], "Wait for the answer of a."],
  [
    "was running when an earlier session ended",
    [claude.buildDispatch("1", "a"), claude.buildLaunch("1"), claude.end, { ...claude.start, session_id: "t" }],
    "This session has no answer of a. Dispatch it again",
  ],
] as const)("the instruction for a role that %s", async ([, records, expectedText]) => {
  const { getDenialReason } = await armRun({ policy: RAN_POLICY });
  expect(await getDenialReason(records, buildApproval())).toContain(expectedText);
});

test("the instruction names the dispatcher once the run has used it, and the file once the role has answered", async () => {
  const { getDenialReason } = await armRun();
  const failedRun = claude.buildShellCall("d", "node dispatch.ts", { is_error: true });
  expect(await getDenialReason(failedRun, buildApproval())).toContain(`Run dispatch.ts, which dispatches ${ROLE}`);
  const unstagedRun = [REVIEW_DISPATCH, claude.buildPost("s", buildApproval())];
  expect(await getDenialReason(unstagedRun)).toContain(`Save that answer unchanged as out/${ROLE}.json`);
});

test("reads a body that comes from standard input", async () => {
  const policy = "version: 1\nrules: [{ id: r, field: { type: add_comment, name: body, matches: '^Summary' } }]";
  const { getDenialReason } = await armRun({ policy });
  const postBody = (body) => getDenialReason([], { command: `echo ${body} | safeoutputs add_comment --body .` });
  expect(await postBody("Summary")).toBe("");
  expect(await postBody("Other")).toContain("The body of add_comment");
});

test.for([
  [["--armed", "missing"], { tool_name: "Bash", tool_input: { command: "ls" } }, 0],
  [["--armed", "missing"], { hook_event_name: "Stop" }, 0],
  [["--policy", "missing.yml"], "{", 0],
  [["--armd", "x"], {}, 1],
  [[], {}, 1],
] as const)("the binary with %j and %j prints no decision, and never exits 2", ([args, input, exitCode]) => {
  expect(runBinary(["guard", ...args], { input })).toMatchObject({ exitCode, stdout: "" });
});
