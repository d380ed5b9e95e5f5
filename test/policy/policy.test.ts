import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UserError } from "../../src/base/errors.ts";
import { readPolicyFile } from "../../src/policy/validate.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildSubmission,
  buildTaskPlan,
  CORRECTNESS,
  claude,
  toJsonLines,
} from "../support/build.ts";
import { checkFiles, createTempDirectory, runBinary, runCli } from "../support/cli.ts";

const buildRule = (text) => ({ "policy.yml": `version: 1\nrules:\n  - { id: r, ${text} }\n` });
const buildLabels = (...names) => buildQueue({ type: "add_labels", labels: names });
const stageValue = (value) => ({ "review/facts.json": { value } });
const buildLogWithRoles = (...roles) =>
  buildClaudeLog(...roles.map((role, index) => claude.buildFinishedDispatch(`${index}`, role)));
const buildLogWithDescriptions = (...texts) =>
  buildClaudeLog(
    ...texts.map((description, index) => claude.buildFinishedDispatch(`${index}`, undefined, "ok", { description })),
  );
const WITHIN = "within: { type: add-labels, field: labels, file: ./facts.json, pointer: /value }";
const DENY = "types: { deny: [add_comment] }";
const buildCondition = (test) => `when: { file: facts.json, pointer: /value, ${test} }, ${DENY}`;

test.for([
  ["count: { types: [add-comment], min: 1, max: 1 }", {}, "pass"],
  ["count: { types: [add_comment], max: 1 }", buildQueue(buildComment(), buildComment()), "block"],
  ["count: { types: [add_comment], min: 1 }", buildQueue(), "block"],
  ["count: { types: [add_comment], min: 2 }, severity: warn", {}, "pass"],
  ["count: { types: [add_comment], min: 2 }, for: [create_issue]", {}, "pass"],
  ["types: { allow: [add_comment] }", buildQueue(buildComment(), { type: "noop" }), "pass"],
  ["types: { allow: [add_comment] }", buildQueue({}), "block"],
  ["types: { deny: [noop] }", buildQueue({ type: "noop" }), "block"],
  ["errors: none", { "agent_output.json": { items: [] } }, "pass"],
  ["errors: none", { "agent_output.json": { items: [], errors: ["e"] } }, "block"],
  ["ran: { agents: [a, b_c] }", buildLogWithRoles("A", "plugin:b-c"), "pass"],
  ["ran: { agents: [a, b] }", buildLogWithRoles("a", "a"), "block"],
  ["ran: { agents: [a, b, c], at-least: 2 }", buildLogWithRoles("a", "c"), "pass"],
  ["ran: { agents: [a], calls: 2 }", buildLogWithRoles("a"), "block"],
  ["ran: { agents: [a], calls: 2 }", buildLogWithRoles("a", "a"), "pass"],
  ["ran: { agents: [a] }", {}, "error"],
  ["ran: { agents: [a] }", buildQueue({ type: "noop" }), "pass"],
  ["ran: { agents: [a] }, severity: warn", {}, "pass"],
  ["ran: { agents: [a] }", { "agent-stdio.log": toJsonLines([claude.start]) }, "error"],
  [
    "ran: { agents: [a] }",
    { "agent-stdio.log": toJsonLines([claude.start, ...claude.buildFinishedDispatch("1", "a")]) },
    "pass",
  ],
  [
    "ran: { agents: [a] }, unless-disclosed: true",
    { ...buildLogWithRoles(), ...buildQueue(buildComment("Note: a not assessed this run.")) },
    "pass",
  ],
  [
    "ran: { agents: [a] }",
    { ...buildLogWithRoles(), ...buildQueue(buildComment("Note: a not assessed this run.")) },
    "block",
  ],
  [
    "ran: { agents: [logic, tests], by: description }",
    buildLogWithDescriptions("Logic and tests", "Check the logic"),
    "pass",
  ],
  ["ran: { agents: [logic, tests], by: description }", buildLogWithDescriptions("Logic and tests"), "block"],
  ["ran: { agents: [test], by: description }", buildLogWithDescriptions("Latest changes"), "block"],
  ["staged: { agents: [a] }", buildOutput("a", 'So: {"ok": true}'), "pass"],
  ["staged: { agents: [a] }", buildOutput("a", "So: {} and [1]"), "block"],
  ["staged: { agents: [a] }", buildOutput("a", 'So: {"error": "slow"}'), "block"],
  [
    "staged: { agents: [a] }, unless-disclosed: true",
    buildQueue(buildApproval("A was not assessed this run.")),
    "pass",
  ],
  [WITHIN, { ...buildLabels("bug", { name: "docs" }), ...stageValue([{ name: "bug" }, "docs"]) }, "pass"],
  [WITHIN, { ...buildLabels("bug", {}), ...stageValue(["bug"]) }, "block"],
  [WITHIN, { ...buildLabels("bug"), ...stageValue("bug") }, "pass"],
  [WITHIN, buildLabels("bug"), "block"],
  [WITHIN, {}, "pass"],
  ["field: { type: add_comment, name: body, contains: [Triage, done], lacks: TODO, min-length: 5 }", {}, "pass"],
  ["field: { type: add_comment, name: body, lacks: done }", {}, "block"],
  ["field: { type: add_comment, name: title, min-length: 1 }", {}, "block"],
  ["field: { type: add_labels, name: labels, contains: bug }", buildLabels("debug"), "block"],
  [
    "field: { type: submit_pull_request_review, name: event, one-of: [COMMENT] }",
    buildQueue(buildSubmission(undefined)),
    "pass",
  ],
  ["field: { type: submit_pull_request_review, name: event, one-of: [COMMENT] }", buildQueue(buildApproval()), "block"],
  [buildCondition("equals: true"), stageValue(false), "pass"],
  [buildCondition("equals: true"), stageValue("true"), "block"],
  [buildCondition("equals: true"), stageValue(undefined), "block"],
  [buildCondition("equals: true"), { "review/facts.json": "{" }, "block"],
  [buildCondition("equals: [1]"), stageValue([1]), "block"],
  [buildCondition("equals: [1]"), stageValue([2]), "pass"],
  [buildCondition("equals: []"), stageValue([1]), "pass"],
  [buildCondition("equals: { a: 1 }"), stageValue({ a: 1 }), "block"],
  [buildCondition("equals: caf\u00e9"), stageValue("cafe\u0301"), "block"],
  [WITHIN, { ...buildLabels("caf\u00e9"), ...stageValue(["cafe\u0301"]) }, "pass"],
  ["field: { type: add_comment, name: body, lacks: cafe\u0301 }", buildQueue(buildComment("caf\u00e9")), "block"],
  ["field: { type: add_comment, name: body, one-of: [caf\u00e9] }", buildQueue(buildComment("cafe\u0301")), "pass"],
  [buildCondition("in: [a, b]"), stageValue("c"), "pass"],
  [buildCondition("in: [a, b]"), stageValue("b"), "block"],
  [buildCondition("at-least: 3"), stageValue(2), "pass"],
  [buildCondition("at-least: 3"), stageValue("3"), "block"],
  [`when: { verdict: APPROVE }, ${DENY}`, buildQueue(buildComment(), buildSubmission("COMMENT")), "pass"],
  [`when: { verdict: APPROVE }, ${DENY}`, buildQueue(buildComment(), buildSubmission("approve")), "block"],
] as const)("%s (%#)", async ([text, files, outcome]) => {
  expect(await checkFiles({ ...buildQueue(buildComment()), ...buildRule(text), ...files })).toMatchObject({
    outcome,
    codes: outcome === "block" ? ["r"] : [],
  });
});

describe("adjust", () => {
  const checkAdjusted = (text, files) =>
    checkFiles({
      "policy.yml": `version: 1\nextends: review\nadjust: { ${text} }`,
      ...buildQueue(buildApproval()),
      ...files,
    });

  test("changes a rule's severity", async () => {
    expect(await checkAdjusted("correctness: { severity: warn }", {})).toMatchObject({
      outcome: "pass",
      warningCodes: ["correctness-missing"],
    });
    expect((await checkAdjusted("correctness: { severity: off }", {})).getRuleStatus("correctness")).toBe("skipped");
  });

  test("a new name reaches every rule that knows the role", async () => {
    expect(
      (await checkAdjusted("correctness: { agent: logic }", { ...buildOutput("logic"), ...buildLogWithRoles() }))
        .violations,
    ).toMatchObject([{ code: "evidence-uncorroborated", dimension: "logic" }]);
    const files = {
      ...buildQueue(buildInlineComment()),
      ...CORRECTNESS,
      ...buildOutput("checker", 'So: {"claims": []}'),
    };
    expect((await checkAdjusted("validator: { agent: checker }", files)).outcome).toBe("pass");
  });

  test("can stop a disclosure from excusing an approval", async () => {
    const files = {
      ...buildQueue(buildApproval("Note: correctness not assessed this run.")),
      ...buildOutput("correctness-reviewer", ""),
    };
    expect((await checkAdjusted("correctness: { disclosure-excuses-approval: false }", files)).codes).toEqual([
      "correctness-unparseable-undisclosed",
    ]);
  });

  test("changes the roles of a task, and the dispatcher", async () => {
    const tasks = {
      ...CORRECTNESS,
      ...buildTaskPlan(["1.1"]),
      "review/dispatches/1.json": { agent: "critic", output: "ok", taskId: "1.1" },
    };
    expect((await checkAdjusted("attribution: { roles: [reviewer], reviewer-agent: critic }", tasks)).outcome).toBe(
      "pass",
    );
    const scripted = {
      ...CORRECTNESS,
      ...buildClaudeLog(claude.buildToolCall("1", "Bash", { command: "./panel.sh" })),
      "review/dispatch-result.json": {},
    };
    expect(
      (await checkAdjusted("corroboration: { dispatcher: panel.sh }", scripted)).getRuleStatus("corroboration"),
    ).toBe("passed");
  });
});

test("a rule may have the id of a preset's rule: both run, and adjust changes the preset's", async () => {
  const policy = {
    version: 1,
    extends: "review",
    adjust: { correctness: { severity: "warn" } },
    rules: [{ id: "correctness", count: { max: 0 } }],
  };
  expect(await checkFiles({ ...buildQueue(buildApproval()), "policy.yml": policy })).toMatchObject({
    codes: ["correctness"],
    warningCodes: ["correctness-missing"],
  });
});

describe("an invalid policy", () => {
  const buildPolicyText = (...lines) => ["version: 1", "rules:", ...lines].join("\n");
  test.for([
    [
      buildPolicyText("  - id: a", "    cuont: { types: [noop], min: 1 }"),
      'line 4: rules[0].cuont is not a known key. Did you mean "count"?',
    ],
    [
      buildPolicyText("  - id: a", "    ran:", "      agents: [a]", "      at_least: 1"),
      'line 6: rules[0].ran.at_least is not a known key. Did you mean "at-least"?',
    ],
    ["version: 1\nextends: reveiw", 'line 2: extends is "reveiw". Did you mean "review"?'],
    [
      "version: 1\nextends: review\nadjust:\n  flp: { severity: off }",
      'line 4: adjust.flp is not a known key. Did you mean "flip"?',
    ],
    [
      "version: 1\nextends: tasks\nadjust:\n  flip: { severity: off }",
      "line 4: adjust.flip is not a rule of the tasks preset",
    ],
    ["extends: review", "line 1: version is missing. It must be 1."],
    ["", "version is missing"],
    ["version: 1", "has nothing to run"],
    [buildPolicyText("  - { id: a, errors: none, severity: off }"), "has nothing to run"],
    [
      buildPolicyText("  - { id: a, errors: none }", "  - { id: a, errors: none }"),
      'line 4: rules[1].id "a" is used twice',
    ],
    [
      buildPolicyText("  - { id: a, errors: none, when: { event: [push, pull_requests] } }"),
      'line 3: rules[0].when.event[1] is "pull_requests", which is not a GitHub event. Did you mean "pull_request"?',
    ],
    [Buffer.from("version: 1\nextends: review # v\xe9rifi\xe9", "latin1"), "is not valid UTF-8"],
    [buildPolicyText("  - id: a"), "line 3: rules[0] has no check"],
    [buildPolicyText("  - { id: a, errors: none, staged: { agents: [a] } }"), "is a second check beside errors"],
    [buildPolicyText("  - { id: a, count: { types: [noop] } }"), "needs min or max"],
    [buildPolicyText("  - { id: a, count: { types: noop, min: 1 } }"), 'types is "noop", but must be a list'],
    [buildPolicyText("  - { id: a, ran: { agents: [a], at-least: 2 } }"), "at-least above its number of agents"],
    [
      buildPolicyText("  - { id: a, errors: none, unless-disclosed: true }"),
      "is valid only with ran, staged and answer",
    ],
    [buildPolicyText("  - { id: a, errors: none, when: { file: f.json, pointer: /a } }"), "needs verdict alone"],
    ["version: 1\nversion: 1", "not valid YAML at line 2"],
    ["version: 1\nrules: *nope", "not valid YAML"],
    ...["../x.json", "a/../../x.json", "/etc/x.json", "..\\x.json"].map((file) => [
      buildPolicyText(`  - { id: a, within: { type: t, field: f, file: '${file}', pointer: /a } }`),
      "must be a path inside the staging directory",
    ]),
  ])("%j withholds the queue and says %j", async ([text, message]) => {
    const report = await checkFiles({ ...buildQueue(buildComment()), "policy.yml": text });
    expect(report).toMatchObject({ outcome: "error", blocked: true, errors: [expect.stringContaining(message)] });
  });

  test("gives the same error through the binary", () => {
    const root = createTempDirectory({ ...buildQueue(), "p.yml": "version: 2" });
    expect(runBinary(["--root", root, "--policy", join(root, "p.yml")]).stdout).toMatch(
      /^✖ The policy .* is invalid at line 1/m,
    );
  });

  test("any JSON value that is not a policy gives a UserError", () => {
    const path = join(createTempDirectory(), "policy.json");
    const value = fc.jsonValue({ maxDepth: 2 });
    const entry = fc.dictionary(
      fc.constantFrom("id", "when", "for", "count", "ran", "field", "within", "types"),
      value,
    );
    fc.assert(
      fc.property(
        fc.oneof(
          value,
          entry.map((only) => ({ version: 1, rules: [only] })),
        ),
        (policy) => {
          writeFileSync(path, JSON.stringify(policy));
          expect(() => readPolicyFile(path)).toThrow(UserError);
        },
      ),
    );
  });
});

test("a policy does not follow a link out of the staging directory", async () => {
  const root = createTempDirectory({
    ...buildLabels("bug"),
    ...buildRule(WITHIN.replace("./", "up/")),
    "facts.json": { value: ["bug"] },
    "review/x": "",
  });
  symlinkSync("..", join(root, "review/up"));
  expect((await runCli(["--root", root, "--policy", join(root, "policy.yml")])).exitCode).toBe(1);
});

test("JSON, a byte-order mark, UTF-16 and CRLF give the same policy", async () => {
  const yaml = "version: 1\r\nrules:\r\n  - id: r\r\n    errors: none\r\n";
  const forms = [
    yaml,
    `\ufeff${yaml}`,
    Buffer.from(`\ufeff${yaml}`, "utf16le"),
    JSON.stringify({ rules: [{ errors: "none", id: "r" }], version: 1 }, null, "\t"),
  ];
  const digests = await Promise.all(
    forms.map(async (form) => (await checkFiles({ ...buildQueue(), "policy.yml": form })).policy.sha256),
  );
  expect([...new Set(digests)]).toEqual([expect.stringMatching(/^[\da-f]{64}$/)]);
});

test.for(["review", "tasks"])(
  "the bundle gives the %s preset the digest of a file that only extends it",
  async (name) => {
    const { policy } = await checkFiles({ ...buildQueue(), "policy.yml": `version: 1\nextends: ${name}` });
    expect(
      runBinary(["--root", createTempDirectory(buildQueue()), "--policy", name, "--format", "json"]).parseJson().policy
        .sha256,
    ).toBe(policy.sha256);
  },
);
