import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { escapeCsvField, escapeLogLine, escapeMarkdown, toJson } from "../../src/report/escape.ts";
import { TerminalOutput } from "../../src/report/terminal-output.ts";
import { computeQueueDigest, readQueueFile } from "../../src/run/queue-file.ts";
import {
  buildApproval,
  buildClaudeLog,
  buildQueue,
  buildResolution,
  buildRouting,
  CORRECTNESS,
  claude,
  toFileContent,
} from "../support/build.ts";
import { BINARY, checkFiles, createTempDirectory, readJson, readText, runBinary, runCli } from "../support/cli.ts";

const ESC = "\u001b";
const UNTRUSTED_TEXT = `x\n::add-mask::y ##[error]z ${ESC}]0;t\u0007\u009b <img src=a> [a](b) | @user 100%`;
const CONTROL_SEQUENCE = /^\s*::(?!error title=dispatch-gate|warning title=dispatch-gate)|##\[|(?!\n)\p{Cc}/mu;

async function checkUnderActions(files, ...args) {
  const runnerDirectory = createTempDirectory({ summary: "", outputs: "" });
  const root = createTempDirectory(files);
  const env = {
    GITHUB_ACTIONS: "true",
    GITHUB_STEP_SUMMARY: join(runnerDirectory, "summary"),
    GITHUB_OUTPUT: join(runnerDirectory, "outputs"),
  };
  const run = await runCli(["--root", root, ...args], { env });
  return { ...run, root, summary: readText(runnerDirectory, "summary"), outputs: readText(runnerDirectory, "outputs") };
}

test("the report has every field of its format", async () => {
  const { root, exitCode, codes, warningCodes, getRuleStatus, ...report } = await checkFiles({
    ...buildQueue(buildApproval()),
    ...CORRECTNESS,
  });
  expect(Object.keys(report).join(" ")).toBe(
    "gateVersion toolVersion policy outcome mode conformant blocked violations warnings errors rules dispatches required corrections verdictEvent commentCount postingItems depth outFilesSeen strippedItemTypes notes queueDigest",
  );
  expect(report).toMatchObject({
    gateVersion: 1,
    conformant: true,
    verdictEvent: "APPROVE",
    outFilesSeen: ["correctness-reviewer.json"],
  });
  expect(JSON.parse(readText(root, "agent/dispatch-gate.json"))).toEqual(report);
});

test("the report has the digest of the queue as the check left it", async () => {
  const passed = await checkFiles({ "agent_output.json": '{"items":[]}' });
  expect(passed.queueDigest).toBe("fnv1a32:86c8e5db:12");
  const blocked = await checkFiles(buildQueue(buildApproval()));
  const { stamp, bytes } = readQueueFile(join(blocked.root, "agent_output.json"));
  expect([stamp.outcome, blocked.queueDigest]).toEqual(["block", computeQueueDigest(bytes)]);
  expect((await checkFiles({})).queueDigest).toBeUndefined();
});

test("the saved inputs have the policy's rules, or only its name if it did not load", async () => {
  const readSavedPolicy = async (name) => {
    const { root } = await checkFiles(buildQueue(), ["--policy", name]);
    return readJson(root, "agent/dispatch-gate.inputs.json").policy;
  };
  expect(await readSavedPolicy("tasks")).toMatchObject({
    name: "tasks",
    rules: [{ id: "attribution" }, { id: "ledger" }],
  });
  expect(await readSavedPolicy("missing.yml")).toEqual({ name: "missing.yml", sha256: null });
});

describe("under GitHub Actions", () => {
  test("a block gives annotations, a summary and outputs", async () => {
    const { stdout, summary, outputs, root } = await checkUnderActions(buildQueue(buildApproval()));
    expect(stdout).toMatch(/^::error title=dispatch-gate%3A correctness-missing::A review is queued/m);
    expect(summary).toMatch(
      /^### dispatch-gate: [\s\S]*BLOCKED: 1 violation \(on staged files alone\)[\s\S]*\| correctness-missing \|/,
    );
    expect(outputs).toBe(`outcome=block\nreport=${root}/agent/dispatch-gate.json\nfiles<<END_OF_FILES\nEND_OF_FILES\n`);
  });

  test("observe mode gives warnings, on standard error if the format is JSON", async () => {
    const { parseJson, stderr } = await checkUnderActions(
      buildQueue(buildApproval()),
      "--mode",
      "observe",
      "--format",
      "json",
    );
    expect([parseJson().outcome, stderr]).toEqual(["block", expect.stringMatching(/^::warning /)]);
  });

  test("3,000 findings stay within GitHub's limits", async () => {
    const names = Array.from({ length: 3000 }, (_, index) => `${"<".repeat(2000)}${index}`);
    const { stdout, summary } = await checkUnderActions({ ...buildQueue(buildApproval()), ...buildRouting(...names) });
    expect(stdout.match(/^::error/gm)).toHaveLength(10);
    expect(Buffer.byteLength(summary)).toBeLessThan(1024 * 1024);
  });

  test.for(["text", "json"])("text from the run is escaped in the %s format", async (format) => {
    const files = {
      ...buildQueue(
        buildResolution(UNTRUSTED_TEXT),
        { type: UNTRUSTED_TEXT },
        { ...buildApproval(), event: UNTRUSTED_TEXT },
      ),
      ...buildRouting(UNTRUSTED_TEXT),
      "review/out/::stop-commands::x.json": {},
    };
    const { stdout, stderr, summary } = await checkUnderActions(files, "--format", format);
    expect(stdout + stderr + summary).not.toMatch(CONTROL_SEQUENCE);
    expect(summary).not.toMatch(/<img|\]\(|@user/i);
  });
});

test("every output format escapes its control sequences", () => {
  const text = fc.string({
    unit: fc.constantFrom(
      "::",
      "#",
      "##[",
      "[",
      ESC,
      "\n",
      "\r",
      "\t",
      " ",
      "\u0085",
      "=",
      "@",
      '"',
      ",",
      ";",
      "<",
      "|",
      "word",
    ),
    size: "medium",
  });
  fc.assert(
    fc.property(text, fc.integer({ min: 10, max: 40 }), (value, width) => {
      const output = new TerminalOutput({ width }).addText(value).addTable([
        [value, value],
        ["", value],
      ]);
      expect(
        [escapeLogLine(value), output, toJson([value]), escapeMarkdown(value), escapeCsvField(value)].join("\n"),
      ).not.toMatch(CONTROL_SEQUENCE);
      expect(JSON.parse(toJson(value))).toBe(value);
      expect(escapeMarkdown(value).replace(/\\./g, "")).not.toMatch(/[<[|]/);
      expect(escapeCsvField(value)).not.toMatch(/(^|;)[\s"]{0,9}[=@]/);
    }),
  );
});

describe("the binary", () => {
  test.for([
    [["--mode", "observ"]],
    [["--nope"]],
    [["chek"]],
    [["audit", ".", "--max-rate", "lots"]],
    [["audit", ".", "--fail-on-change"]],
  ])("%j is a usage error that points to the help", ([args]) => {
    expect(runBinary(args)).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining("--help") });
  });

  test("uses colors only on a terminal or with FORCE_COLOR, and never with NO_COLOR", () => {
    const hasColors = (env) => runBinary(["explain", "roster"], { env }).stdout.includes(ESC);
    expect([{}, { FORCE_COLOR: "1" }, { FORCE_COLOR: "1", NO_COLOR: "1" }].map(hasColors)).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("prints no error for a closed pipe, and keeps its exit code", () => {
    const root = createTempDirectory({
      ...buildQueue(buildApproval()),
      ...buildRouting(...Array.from({ length: 2000 }, (_, index) => `r${index}`)),
    });
    const run = spawnSync("bash", [
      "-o",
      "pipefail",
      "-c",
      '"$@" --format json | head -c 1',
      "-",
      process.execPath,
      BINARY,
      "--root",
      root,
    ]);
    expect([run.status, String(run.stderr)]).toEqual([1, ""]);
  });

  test.for(["little", "big"])("reads %s-endian UTF-16, although the bundle omits other encodings", (order) => {
    const encodeUtf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le")[order === "big" ? "swap16" : "subarray"]();
    const files = {
      ...buildQueue(buildApproval()),
      ...CORRECTNESS,
      ...buildClaudeLog(claude.buildFinishedDispatch("1", "révision")),
    };
    const root = createTempDirectory(
      Object.fromEntries(Object.entries(files).map(([name, value]) => [name, encodeUtf16(toFileContent(value))])),
    );
    const { violations, dispatches } = runBinary(["--root", root, "--format", "json"]).parseJson();
    expect([violations[0].code, dispatches[0].role]).toEqual(["evidence-uncorroborated", "révision"]);
  });

  test("explains a missing bundle", () => {
    const top = createTempDirectory();
    cpSync("bin", join(top, "bin"), { recursive: true });
    expect(runBinary([], { program: join(top, "bin/dispatch-gate.cjs") })).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining("npm ci"),
    });
  });
});
