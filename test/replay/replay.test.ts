import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildComment,
  buildInlineComment,
  buildOutput,
  buildQueue,
  buildRouting,
  buildTaskPlan,
  CORRECTNESS,
  claude,
  prefixPaths,
} from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  listCodes,
  readDirectoryTree,
  readText,
  readUploadedFiles,
  runBinary,
  runCli,
} from "../support/cli.ts";
import { createZip, patchZip } from "../support/zip.ts";

async function replayFiles(files, ...args) {
  const run = await runCli(["replay", createTempDirectory(files), "--format", "json", ...args]);
  return { ...run.parseJson(), exitCode: run.exitCode, codes: listCodes(run.parseJson().violations) };
}
const replayZip = async (bytes) =>
  (
    await runCli(["replay", join(createTempDirectory({ "run.zip": bytes }), "run.zip"), "--format", "json"])
  ).parseJson();
const checkAndDownload = async (files, args?) => readUploadedFiles((await checkFiles(files, args)).root);
const writePolicyArgs = (text) => ["--policy", join(createTempDirectory({ "p.yml": `version: 1\n${text}` }), "p.yml")];
const removeKeys = (files, pattern) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !pattern.test(name)));

const APPROVAL = buildQueue(buildApproval());
const OUTPUTS = { "out/correctness-reviewer.json": { findings: [] } };

describe("a run without a report or saved inputs", () => {
  test.for([
    "",
    "agent",
    "9f2c-agent",
    "agent-artifacts/gh-aw",
    "agent-output",
    "agent-output-fallback",
    "agent/tmp/gh-aw",
  ])("has its queue found in %j", async (directory) => {
    const report = await replayFiles({ ...prefixPaths(`./${directory}`, APPROVAL), ...OUTPUTS });
    expect(report).toMatchObject({ outcome: "pass", partial: true, recorded: null });
    expect(report.queue.endsWith(join(directory, "agent_output.json"))).toBe(true);
  });

  const fastReview = buildQueue(buildApproval("Note: re-review ran at fast depth."));
  const dispatcherLog = buildClaudeLog(claude.buildToolCall("1", "Bash", { command: "tsx dispatch.ts" }));
  test.for([
    ["outputs in out/out", { ...APPROVAL, ...prefixPaths("out", OUTPUTS) }, "pass", []],
    [
      "outputs in gh-aw's artifact",
      { ...APPROVAL, ...prefixPaths("safe-outputs-upload-artifacts", OUTPUTS) },
      "pass",
      [],
    ],
    ["outputs that lack the reviewer's", { ...APPROVAL, "out/other.json": {} }, "block", ["correctness-missing"]],
    ["outputs that show a fast run", { ...APPROVAL, "out/dispatch-result.json": { depth: "fast" } }, "pass", []],
    [
      "its staging directory",
      { ...APPROVAL, ...CORRECTNESS, ...buildRouting("holistic") },
      "block",
      ["shed-undisclosed"],
    ],
    ["no staging", APPROVAL, "error", []],
    ["no staging, and nothing that needs it", buildQueue(buildComment()), "pass", []],
    [
      "no staging, and a log with no dispatch",
      { ...APPROVAL, ...buildClaudeLog() },
      "block",
      ["evidence-uncorroborated"],
    ],
    ["that log, but a review that says it was fast", { ...fastReview, ...buildClaudeLog() }, "error", []],
    ["no staging, and a log with the dispatcher", { ...APPROVAL, ...dispatcherLog }, "error", []],
    [
      "a queue saved by the Khan/actions gate",
      { ...buildQueue(), "agent/agent_output.pre-gate.json": APPROVAL["agent_output.json"], "out/x.json": {} },
      "block",
      ["correctness-missing"],
    ],
    [
      "only that gate's report",
      { ...buildQueue(), "agent/dispatch-gate.json": { blocked: true, violations: [{ code: "c" }] } },
      "block",
      ["c"],
    ],
    [
      "the same queue twice",
      { ...prefixPaths("agent", APPROVAL), ...prefixPaths("agent-output-fallback", APPROVAL), ...OUTPUTS },
      "pass",
      [],
    ],
    ["a parent directory", prefixPaths("run-1", { ...APPROVAL, ...OUTPUTS }), "pass", []],
  ] as const)("with %s", async ([, files, outcome, codes]) => {
    expect(await replayFiles(files)).toMatchObject({
      outcome,
      codes,
      exitCode: { pass: 0, block: 1, error: 3 }[outcome],
    });
  });

  test.for([
    [
      { ...prefixPaths("agent", APPROVAL), ...prefixPaths("agent-output", buildQueue()) },
      /agent\/agent_output\.json and .*agent-output\/agent_output\.json differ/,
    ],
    [{ "activation/aw_info.json": {} }, /No agent_output\.json was found: .* has only: activation/],
    [{ ...prefixPaths("a", APPROVAL), ...prefixPaths("b", APPROVAL) }, /contains several runs.*audit/],
  ] as const)("is an error without exactly one queue (%#)", async ([files, message]) => {
    expect(await replayFiles(files)).toMatchObject({ outcome: "error", errors: [expect.stringMatching(message)] });
  });
});

describe("a run with saved inputs", () => {
  test("may have its report directory in any artifact, shows the withheld review, and is not modified", async () => {
    const files = Object.entries(
      await checkAndDownload(buildQueue(buildInlineComment("First.\nSecond."), buildApproval())),
    ).map(([name, bytes]) => [name.replace("agent/agent/", "any name/"), bytes]);
    const download = createTempDirectory(Object.fromEntries(files));
    const before = readDirectoryTree(download);
    const { exitCode, stdout } = runBinary(["replay", download], {
      env: { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: join(download, "summary") },
    });
    expect([exitCode, readDirectoryTree(download)]).toEqual([1, before]);
    expect(stdout).toContain("Comment on src/cart.ts:12\n  │ First.\n  │ Second.");
    expect(stdout).toContain("A new evaluation agrees with the recorded verdict: block");
  });

  test("never passes once stripped, whatever was not uploaded", async () => {
    const files = await checkAndDownload({ ...APPROVAL, ...CORRECTNESS, ...buildRouting("holistic") });
    for (const omitted of [/agent\/agent\//, /pre-gate|dispatch-gate\.json/, /inputs|dispatch-gate\.json/]) {
      expect(await replayFiles({ ...removeKeys(files, omitted), ...OUTPUTS })).toMatchObject({
        outcome: "block",
        codes: ["shed-undisclosed"],
        partial: true,
      });
    }
  });

  test("can be evaluated with --policy, unless that needs an input that was not saved", async () => {
    const files = await checkAndDownload(APPROVAL);
    expect(
      await replayFiles(files, ...writePolicyArgs("extends: review\nadjust: { correctness: { severity: off } }")),
    ).toMatchObject({ outcome: "pass", recorded: "block", agrees: false });
    expect(
      (await replayFiles(files, ...writePolicyArgs("rules: [{ id: r, staged: { agents: [never-listed] } }]"))).codes,
    ).toEqual(["r"]);
    const unsavedFileArgs = writePolicyArgs(
      "extends: review\nrules: [{ id: r, when: { file: f.json, pointer: /a, equals: 1 }, errors: none }]",
    );
    expect(await replayFiles(files, ...unsavedFileArgs)).toMatchObject({
      outcome: "error",
      errors: [expect.stringContaining("f.json, which the run did not save")],
    });
  });

  test("falls back to the uploaded log for an extract that was not saved", async () => {
    const files = await checkAndDownload({
      ...buildQueue(buildComment()),
      ...buildClaudeLog(claude.buildFinishedDispatch("1", undefined, "ok", { description: "logic" })),
    });
    const byDescriptionArgs = writePolicyArgs("rules: [{ id: r, ran: { agents: [logic], by: description } }]");
    expect((await replayFiles(files, ...byDescriptionArgs)).outcome).toBe("pass");
    expect((await replayFiles(removeKeys(files, /stdio/), ...byDescriptionArgs)).outcome).toBe("error");
  });

  test("contains no text that the rules did not use", async () => {
    const secret = "sesame";
    const { root } = await checkFiles({
      ...APPROVAL,
      ...CORRECTNESS,
      ...buildTaskPlan([]),
      ...buildOutput("unplanned", { findings: [secret] }),
      "review/ticket.json": { text: secret },
      ...buildClaudeLog(
        claude.buildFinishedDispatch("1", "correctness-reviewer", `[REVIEWED] | 1.1 | APPROVED | ${secret}`, {
          prompt: secret,
          description: secret,
        }),
        claude.buildToolCall("2", "Bash", { command: secret }),
      ),
    });
    expect(
      readText(root, "agent/dispatch-gate.inputs.json") + readText(root, "agent/dispatch-gate.json"),
    ).not.toContain(secret);
  });

  test("treats a field that was not saved as unknown, not as missing", async () => {
    const buildRule = (pointer) =>
      `rules: [{ id: r, when: { file: f.json, pointer: ${pointer}, equals: 1 }, count: { types: [add_comment], max: 0 } }]`;
    const files = await checkAndDownload({
      ...buildQueue(buildComment()),
      "review/f.json": { a: 0, b: 1 },
      "policy.yml": `version: 1\n${buildRule("/a")}`,
    });
    expect(await replayFiles(files, ...writePolicyArgs(buildRule("/a")))).toMatchObject({
      outcome: "pass",
      agrees: true,
    });
    expect(await replayFiles(files, ...writePolicyArgs(buildRule("/b")))).toMatchObject({
      outcome: "error",
      agrees: null,
      errors: [expect.stringContaining("f.json, which the run did not save")],
    });
  });

  test("shows the timeline", async () => {
    const files = await checkAndDownload(readDirectoryTree("fixtures/captured/claude-early"));
    expect((await runCli(["replay", createTempDirectory(removeKeys(files, /stdio/))])).stdout).toMatch(
      /Timeline\n.*correctness-reviewer.*\n +→ submit_pull_request_review/,
    );
  });
});

describe("a preset rule that lacks a saved input", () => {
  const SAVED_INPUTS = "agent/agent/dispatch-gate.inputs.json";

  /** Simulates a release whose `submission-plan` rule did not read its plan. */
  async function downloadWithoutPlan(editSavedPolicy = (_rule, _policy) => {}) {
    const files = await checkAndDownload({ ...APPROVAL, ...CORRECTNESS });
    const saved = JSON.parse(String(files[SAVED_INPUTS]));
    saved.facts = removeKeys(saved.facts, /submission-plan/);
    saved.files = removeKeys(saved.files, /submission-plan/);
    editSavedPolicy(
      saved.policy.rules.find(({ id }) => id === "submission-plan"),
      saved.policy,
    );
    return { ...files, [SAVED_INPUTS]: saved };
  }

  test("makes the verdict partial if the saved policy has the same rule", async () => {
    const files = await downloadWithoutPlan();
    expect(await replayFiles(files, "--policy", "review")).toMatchObject({ outcome: "pass", partial: true });
    expect(await replayFiles(files)).toMatchObject({ outcome: "pass", partial: false, agrees: true });
  });

  test.for([
    ["has the rule switched off", (rule) => Object.assign(rule, { severity: "off" })],
    ["does not have the rule", (rule, policy) => policy.rules.splice(policy.rules.indexOf(rule), 1)],
    ["has only a user's rule with its id", (rule) => Object.assign(rule, { uses: "errors", options: "none" })],
    ["has other options", (_rule, policy) => Object.assign(policy.rules[1].options, { agent: "other" })],
  ] as const)("is an error if the saved policy %s", async ([, editSavedPolicy]) => {
    expect(await replayFiles(await downloadWithoutPlan(editSavedPolicy), "--policy", "review")).toMatchObject({
      outcome: "error",
      errors: [expect.stringContaining("submission-plan.json, which the run did not save")],
    });
  });
});

describe("a zip", () => {
  const RUN = { ...APPROVAL, ...OUTPUTS, ...buildClaudeLog(claude.buildFinishedDispatch("1", "correctness-reviewer")) };

  test.for([true, false])("has the verdict of its directory (compressed: %s)", async (compress) => {
    expect(await replayZip(await createZip(RUN, { compress }))).toMatchObject({
      outcome: "pass",
      dispatches: [{ source: "transcript" }],
    });
  });

  const setUncompressedSize = (zip, name, size) => {
    zip.writeUInt32LE(size, zip.lastIndexOf(name) - 46 + 24);
    return zip;
  };
  test.for([
    ["a file that is not a zip", async () => "text", /cannot be read as a zip/],
    ["a truncated file", async () => (await createZip(RUN)).subarray(0, 300), /cannot be read as a zip/],
    [
      "path traversal",
      async () => patchZip(await createZip({ ...RUN, "xx/a": "" }), "xx/a", "../a"),
      /invalid relative path/,
    ],
    [
      "a duplicate name",
      async () => patchZip(await createZip({ ...RUN, "agent_outpuX.json": "" }), "outpuX", "output"),
      /is a duplicate/,
    ],
    [
      "a corrupt output",
      async () => patchZip(await createZip(RUN, { compress: false }), "findings", "findinXs"),
      /checksum/,
    ],
    [
      "a corrupt log",
      async () => patchZip(await createZip(RUN, { compress: false }), "success", "succesX"),
      /checksum/,
    ],
    [
      "an entry that is larger than its header declares",
      async () =>
        setUncompressedSize(await createZip({ "agent_output.json": " ".repeat(100_000) }), "agent_output.json", 10),
      /cannot be read/,
    ],
    [
      "over 2 GiB to read",
      async () => setUncompressedSize(await createZip(RUN), "agent-stdio.log", 3 * 2 ** 30),
      /limit of 2 GiB/,
    ],
    [
      "too many entries",
      async () => {
        const zip = await createZip(RUN, {});
        const endRecordOffset = zip.length - 22;
        const zip64 = Buffer.alloc(76);
        zip64.writeUInt32LE(0x06064b50, 0);
        zip64.writeBigUInt64LE(100_001n, 32);
        zip64.writeUInt32LE(0x07064b50, 56);
        zip64.writeBigUInt64LE(BigInt(endRecordOffset), 64);
        return Buffer.concat([zip.subarray(0, endRecordOffset), zip64, zip.subarray(endRecordOffset)]);
      },
      /more than 100000 entries/,
    ],
  ] as const)("is an error for %s", async ([, buildZip, message]) => {
    expect(await replayZip(await buildZip())).toMatchObject({
      outcome: "error",
      violations: [],
      errors: [expect.stringMatching(message)],
    });
  });

  test("with any byte changed does not crash the gate", async () => {
    const zip = await createZip(RUN);
    await fc.assert(
      fc.asyncProperty(fc.nat(zip.length - 1), fc.nat(255), async (offset, byte) => {
        const { errors } = await replayZip(Buffer.from(zip).fill(byte, offset, offset + 1));
        expect(errors.join()).not.toContain("The gate failed");
      }),
    );
  });
});
