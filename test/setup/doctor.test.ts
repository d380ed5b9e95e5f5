import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { evaluateIfCondition, VALUES_AFTER_FAILURE } from "../../src/setup/doctor/expression.ts";
import { createTempDirectory, readText, runBinary, runCli } from "../support/cli.ts";
import { compileWorkflow, formatExpression, runDoctor, UNGATED_LOCK_FILE } from "./support.ts";

const INSTALL_DIRECTORY = "$RUNNER_TEMP/gh-aw/dispatch-gate";
const GATE = `node "${INSTALL_DIRECTORY}/bin/dispatch-gate.cjs"`;

const setFields = (part, fields) => (parts) => Object.assign(parts[part], fields);
const setScript = (script) => setFields("gate", { run: script });

test.for([
  ["what init prints", () => {}, []],
  [
    "always() as an expression",
    setFields("gate", { if: formatExpression("always()"), "continue-on-error": false }),
    [],
  ],
  [
    "a path from env",
    setFields("gate", {
      env: { GATE: `${formatExpression("runner.temp")}/gh-aw/node_modules/.bin/dispatch-gate` },
      run: '"$GATE" check --policy=review',
    }),
    [],
  ],
  ["|| exit 1", setScript(`${GATE} || exit 1`), []],
  ["the whole directory uploaded", setFields("upload", { with: { path: "/tmp/gh-aw/agent/**" } }), []],
  [
    "a job that needs the posting job",
    ({ jobs }) =>
      Object.assign(jobs.notify, {
        needs: ["safe_outputs"],
        if: "contains(needs.agent.outputs.output_types, 'notify')",
      }),
    [],
  ],
  [
    "threat detection in the same job",
    ({ steps }) => steps.push({ name: "Execute Claude Code CLI", run: "./detect" }),
    [],
  ],
  [
    "a step that only mentions the gate",
    setScript(`# ${GATE}\necho dispatch-gate; ${GATE} --version`),
    ["gate-missing"],
  ],
  ["a command other than check", setScript(`${GATE} ledger show`), ["gate-missing"]],
  ["before ingest", ({ gate, moveStep }) => moveStep(gate, 4), ["gate-before-ingest"]],
  ["after the upload", ({ steps, moveStep }) => moveStep(steps.at(-1), 5), ["gate-after-upload"]],
  [
    "in another job",
    ({ jobs, steps, gate }) => jobs.conclusion.steps.push(...steps.splice(steps.indexOf(gate), 1)),
    ["gate-after-upload"],
  ],
  ["no condition", setFields("gate", { if: undefined }), ["gate-not-always"]],
  ["a second condition", setFields("gate", { if: "always() && github.event_name == 'push'" }), ["gate-not-always"]],
  ["continue-on-error", setFields("gate", { "continue-on-error": true }), ["gate-continues-on-error"]],
  ["|| with a message and exit 1", setScript(`${GATE} || { echo blocked; exit 1; }`), []],
  ["a group with || true", setScript(`{ ${GATE}; } || true`), ["gate-continues-on-error"]],
  ["a background command", setScript(`${GATE} &`), ["gate-continues-on-error"]],
  ["|| true", setScript(`${GATE} || true`), ["gate-continues-on-error"]],
  ["npx", setScript("npx --yes --package ./dispatch-gate.tgz dispatch-gate --policy review"), ["gate-writable"]],
  ["the PATH", setScript("dispatch-gate"), ["gate-writable"]],
  ["the checkout", setScript("node node_modules/dispatch-gate/bin/dispatch-gate.cjs"), ["gate-writable"]],
  ["/tmp, through a variable", setScript('dir=/tmp/tools\n"$dir/dispatch-gate"'), ["gate-writable"]],
  [
    "gh-aw's upload directory",
    setScript(`${INSTALL_DIRECTORY}/../safeoutputs/upload-artifacts/dispatch-gate`),
    ["gate-writable"],
  ],
  [
    "an install after the agent",
    ({ install, moveStep }) => moveStep(install, 4),
    ["gate-writable", "policy-writable", "gate-not-armed"],
  ],
  [
    "a policy in the checkout",
    setScript(`${GATE} \\\n --policy "${formatExpression("github.workspace")}/p.yml"`),
    ["policy-writable"],
  ],
  ["another armed directory", setScript(`${GATE} --armed ${INSTALL_DIRECTORY}/other`), ["gate-not-armed"]],
  [
    "a step that stages after arm",
    ({ steps }) => steps.splice(2, 0, { run: "./plan > /tmp/gh-aw/review/routing.json" }),
    ["armed-too-early"],
  ],
  [
    "no contents: read",
    ({ jobs }) => Object.assign(jobs.agent, { permissions: { issues: "read" } }),
    ["contents-unreadable"],
  ],
  ["no sandbox", ({ steps }) => Object.assign(steps[3], { run: "claude" }), ["no-sandbox"]],
  ["a reusable workflow", ({ lock }) => Object.assign(lock, { on: { workflow_call: null } }), ["fetches-from-caller"]],
  ["Gemini's log", ({ steps }) => Object.assign(steps[3], { name: "Execute Gemini CLI" }), ["log-unavailable"]],
  ["an upload that can fail", setFields("upload", { "continue-on-error": undefined }), ["upload-can-fail"]],
  ["an upload that a block skips", setFields("upload", { if: undefined }), ["report-not-uploaded"]],
  [
    "an upload of the report alone",
    setFields("upload", { with: { path: "/tmp/gh-aw/agent/\n!/tmp/gh-aw/agent/*.inputs.json" } }),
    ["report-not-uploaded"],
  ],
  ["another report directory", setScript(`${GATE} --report-dir /tmp/reports`), ["report-not-uploaded"]],
  [
    "a posting condition with an alternative",
    ({ jobs }) =>
      Object.assign(jobs.safe_outputs, { if: "always() && (needs.agent.result == 'success' || github.actor == 'x')" }),
    ["posts-after-failure"],
  ],
] as const)("%s", async ([, edit, codes]) => {
  expect(await runDoctor(edit)).toMatchObject({ codes, exitCode: codes.length > 0 ? 1 : 0 });
});

test("the binary prints each problem of an ungated workflow with its line and remedy", () => {
  const { exitCode, stdout } = runBinary(["doctor", UNGATED_LOCK_FILE]);
  expect([exitCode, stdout.match(/^✖ .*/gm), stdout.match(/Fix: /g).length]).toEqual([
    1,
    ["✖ gate-missing (line 5)", "✖ posts-after-failure (line 31)", "✖ custom-job-starts (line 39)"],
    3,
  ]);
});

test("a policy's types are looked up in the config, in a variable or a here-document", async () => {
  const policy = "version: 1\nrules: [{ id: r, for: [notify], types: { deny: [submit-pull-request-reveiw] } }]";
  const useHereDocument = ({ steps }) => {
    steps[2] = {
      run: `cat > "$RUNNER_TEMP/gh-aw/safeoutputs/config.json" << 'EOF'\n{"notify":{"max":${formatExpression("inputs.max")}},"submit_pull_request_review":{}}\nEOF`,
    };
  };
  for (const edit of [() => {}, useHereDocument]) {
    expect((await runDoctor(edit, policy)).problems).toMatchObject([
      { code: "policy-unknown-type", detail: expect.stringContaining('Did you mean "submit_pull_request_review"?') },
    ]);
  }
});

test.for([
  ["", false],
  ["always()", true],
  ["!cancelled() && needs.agent.result != 'skipped'", true],
  ["always() && needs.agent.result != 'failure'", false],
  ["(always()) && ('success' == needs['agent'].result)", false],
  ["always() && contains(github.ref, '&& (') || failure()", true],
  ["always() && github.actor == 'x'", undefined],
] as const)("after a failure, %j runs: %s", ([condition, expected]) => {
  expect(evaluateIfCondition(condition, new Map([...VALUES_AFTER_FAILURE, ["needs.agent.result", "failure"]]))).toBe(
    expected,
  );
});

test("no script, condition or upload path makes doctor throw", async () => {
  const text = fc.string({
    unit: fc.constantFrom(
      "dispatch-gate",
      "node ",
      "--policy",
      "$",
      "{",
      "}",
      "(",
      ")",
      '"',
      "'",
      "\\",
      "\n",
      " ",
      "&&",
      "||",
      "!",
      "=",
      "*",
      "[",
      "always()",
    ),
    size: "medium",
  });
  await fc.assert(
    fc.asyncProperty(text, text, text, async (run, condition, path) => {
      const edit = ({ gate, upload }) => [
        Object.assign(gate, { run, if: condition }),
        Object.assign(upload.with, { path }),
      ];
      expect((await runDoctor(edit)).doctorVersion).toBe(1);
    }),
  );
});

test.for([
  ["fixtures/workflows/review.md", "is a workflow's source"],
  ["package.json", "has no agent job"],
  ["nope.lock.yml", "does not exist"],
])("%s is an error", async ([path, message]) => {
  expect(await runCli(["doctor", path])).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(message) });
});

test("the first release's steps get their problems and an upgrade note", async () => {
  const useCopilot = ({ steps }) => Object.assign(steps[3], { name: "Execute GitHub Copilot CLI" });
  const firstReleaseSteps = readText("fixtures/workflows/first-release.yml");
  expect(await runDoctor(useCopilot, undefined, firstReleaseSteps)).toMatchObject({
    codes: ["upload-can-fail", "log-unavailable"],
    notes: expect.arrayContaining([expect.stringContaining("--write")]),
  });
  expect(
    (await runDoctor(useCopilot, "version: 1\nrules: [{ id: r, errors: none }]", firstReleaseSteps)).codes,
  ).toEqual(["upload-can-fail"]);
  expect((await runDoctor(useCopilot)).codes).toEqual([]);
});

test("in a directory, each lock file is checked against the policy that it fetches", async () => {
  const directory = createTempDirectory({
    ".github/workflows/a.lock.yml": stringify(compileWorkflow().lock),
    ".github/workflows/b.lock.yml": readText(UNGATED_LOCK_FILE),
    ".github/p.yml": "version: 1\nrules: [{ id: r, errors: none, severity: warn }]",
  });
  const { files } = (await runCli(["doctor", join(directory, ".github/workflows"), "--format", "json"])).parseJson();
  expect(files.map(({ problems }) => problems[0].code)).toEqual(["policy-blocks-nothing", "gate-missing"]);
});

describe("notes on uploads", () => {
  const REPORT_DIRECTORY = "/tmp/gh-aw/agent";
  const POLICY = "version: 1\nextends: review";
  const addPath = (path) => (parts) => Object.assign(parts.upload.with, { path: parts.upload.with.path + path });

  test("the current steps get none", async () => {
    expect(await runDoctor(() => {}, POLICY)).toMatchObject({ exitCode: 0, problems: [], notes: [] });
  });

  test("the second release's upload step gets a note with the remedy, and passes", async () => {
    const { exitCode, problems, notes } = await runDoctor(
      () => {},
      POLICY,
      readText("fixtures/workflows/second-release.yml"),
    );
    expect([exitCode, problems, notes.map((note) => note.replace(/line \d+/, "line N"))]).toEqual([
      0,
      [],
      [
        'The step "Upload the dispatch-gate report" (line N) uploads all of /tmp/gh-aw/agent/comment-memory and /tmp/gh-aw/agent/tasks, ' +
          "where the agent can leave files with unredacted secrets. Run `dispatch-gate init WORKFLOW.md --write`, and compile again. " +
          'Or give "Check the run with dispatch-gate" `id: dispatch_gate`, and add ' +
          `\`${formatExpression("steps.dispatch_gate.outputs.files")}\` to \`path\` instead.`,
      ],
    ]);
  });

  test.for([
    ["the report directory", addPath(`${REPORT_DIRECTORY}/`), "comment-memory and /tmp/gh-aw/agent/tasks, where"],
    ["a wildcard", addPath(`${REPORT_DIRECTORY}/tasks/*.json`), "uploads all of /tmp/gh-aw/agent/tasks, where"],
    ["a check step without an id", setFields("gate", { id: undefined }), "does not upload task evidence"],
    ["a check step with another id", setFields("gate", { id: "other" }), "steps.other.outputs.files"],
  ] as const)("%s gets one", async ([, edit, text]) => {
    expect(await runDoctor(edit, POLICY)).toMatchObject({ exitCode: 0, notes: [expect.stringContaining(text)] });
  });

  test("gh-aw's own upload of the report directory gets none, since the user cannot edit it", async () => {
    const edit = ({ steps }) =>
      Object.assign(steps.at(-1).with, { path: `${steps.at(-1).with.path}${REPORT_DIRECTORY}/` });
    expect((await runDoctor(edit, POLICY)).notes).toEqual([]);
  });
});
