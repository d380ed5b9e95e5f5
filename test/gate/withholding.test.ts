import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  buildApproval,
  buildComment,
  buildInlineComment,
  buildQueue,
  CORRECTNESS,
  writeFiles,
} from "../support/build.ts";
import { checkFiles, createTempDirectory, hasPath, readJson, readText, runBinary, runCli } from "../support/cli.ts";

const QUEUE = "agent_output.json";
const SAVED_QUEUE = "agent/agent_output.pre-gate.json";
const VIOLATING_RUN = buildQueue(buildApproval());
const PASSING_RUN = { ...VIOLATING_RUN, ...CORRECTNESS };
const computeSha256 = (text) => createHash("sha256").update(text).digest("hex");
const readItemTypes = (root) => readJson(root, QUEUE).items.map(({ type }) => type);

describe("a block", () => {
  test("keeps only the listed types, in order, with the other keys and a stamp", async () => {
    const items = [
      { type: "noop" },
      buildApproval(),
      { type: "Noop" },
      { type: "missing-tool" },
      null,
      {},
      { type: "upload_artifact" },
    ];
    const original = JSON.stringify({ items, errors: ["e"], newKey: 1 }, null, 3);
    const { root, exitCode, blocked, strippedItemTypes } = await checkFiles({ [QUEUE]: original });
    expect({ exitCode, blocked }).toEqual({ exitCode: 1, blocked: true });
    expect(readJson(root, QUEUE)).toEqual({
      items: [{ type: "noop" }, { type: "upload_artifact" }],
      errors: ["e"],
      newKey: 1,
      dispatchGate: { outcome: "block", codes: ["correctness-missing"], originalSha256: computeSha256(original) },
    });
    expect(strippedItemTypes).toEqual({ submit_pull_request_review: 1, noop: 1, missing_tool: 1, "(untyped)": 2 });
    expect(readText(root, SAVED_QUEUE)).toBe(original);
    expect(hasPath(root, "dispatch-gate.blocked")).toBe(true);
  });

  test("adds a report_incomplete item first if the workflow enables it, and saves nothing of gh-aw's config", async () => {
    const createEnv = (config) => ({ RUNNER_TEMP: createTempDirectory({ "gh-aw/safeoutputs/config.json": config }) });
    const enabledEnv = createEnv({ report_incomplete: {}, add_comment: { "github-token": "dummy-token" } });
    const { root } = await checkFiles(VIOLATING_RUN, [], enabledEnv);
    expect(readJson(root, QUEUE).items).toEqual([
      { type: "report_incomplete", reason: expect.stringContaining("correctness-missing") },
    ]);
    expect(
      readdirSync(join(root, "agent"))
        .map((name) => readText(root, "agent", name))
        .join(),
    ).not.toContain("dummy-token");
    const agentItem = { type: "report_incomplete", reason: "from the agent" };
    expect(
      readJson((await checkFiles(buildQueue(buildApproval(), agentItem), [], enabledEnv)).root, QUEUE).items,
    ).toEqual([...readJson(root, QUEUE).items, agentItem]);
    expect(readItemTypes((await checkFiles(VIOLATING_RUN, [], createEnv({ noop: {} }))).root)).toEqual([]);
  });

  test("moves comment memory into the report directory, and removes a link", async () => {
    const root = createTempDirectory({
      ...VIOLATING_RUN,
      "comment-memory/a.md": "LGTM",
      "comment-memory/notes.txt": "",
      secret: "",
    });
    symlinkSync("../secret", join(root, "comment-memory/b.md"));
    await runCli(["--root", root]);
    expect(readdirSync(join(root, "comment-memory"))).toEqual(["notes.txt"]);
    expect(readdirSync(join(root, "agent/comment-memory"))).toEqual(["a.md"]);
  });

  test("drops a kept item that is nested too deeply to serialize", async () => {
    const nestedJson = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
    const { root } = await checkFiles({
      [QUEUE]: `{"items":[${JSON.stringify(buildApproval())},{"type":"noop","x":${nestedJson}}]}`,
    });
    expect(readJson(root, QUEUE)).toMatchObject({ items: [], dispatchGate: { outcome: "block" } });
  });
});

describe("a second check", () => {
  test("does not undo a block, although the evidence has since been staged", async () => {
    const { root } = await checkFiles(VIOLATING_RUN);
    writeFiles(root, CORRECTNESS);
    expect((await runCli(["--root", root])).exitCode).toBe(1);
    expect([readItemTypes(root), readJson(root, SAVED_QUEUE)]).toEqual([[], VIOLATING_RUN[QUEUE]]);
  });

  test("reports the stamp if the saved queue was deleted", async () => {
    const { root } = await checkFiles(VIOLATING_RUN);
    rmSync(join(root, SAVED_QUEUE));
    expect((await runCli(["--root", root, "--format", "json"])).parseJson()).toMatchObject({
      outcome: "block",
      violations: [{ code: "correctness-missing" }],
    });
  });

  test("ignores a stamp on a queue that has posting items", async () => {
    const emptyQueue = '{"items":[]}';
    const dispatchGate = { outcome: "error", codes: [], originalSha256: computeSha256(emptyQueue) };
    const { root, codes } = await checkFiles(
      { [QUEUE]: { items: [buildApproval()], dispatchGate }, [SAVED_QUEUE]: emptyQueue },
      ["--on-error", "pass"],
    );
    expect([codes, readItemTypes(root)]).toEqual([["correctness-missing"], []]);
  });

  test("that passes clears the saved queue, and the sentinel except in observe mode", async () => {
    const files = { ...PASSING_RUN, [SAVED_QUEUE]: "{}", "dispatch-gate.blocked": "" };
    const checkStalePaths = async (args) => {
      const { root } = await checkFiles(files, args);
      return [hasPath(root, SAVED_QUEUE), hasPath(root, "dispatch-gate.blocked")];
    };
    expect(await checkStalePaths([])).toEqual([false, false]);
    expect(await checkStalePaths(["--mode", "observe"])).toEqual([false, true]);
  });
});

describe("modes", () => {
  test.for([
    [[], { DISPATCH_GATE_MODE: "" }, VIOLATING_RUN, "block", 1, true],
    [[], { DISPATCH_GATE_MODE: " Observe" }, VIOLATING_RUN, "block", 0, false],
    [["--mode", "enforce"], { DISPATCH_GATE_MODE: "observe" }, VIOLATING_RUN, "block", 1, true],
    [[], { DISPATCH_GATE_MODE: "enforse" }, PASSING_RUN, "error", 3, true],
    [[], { DISPATCH_GATE_MODE: "enforse" }, VIOLATING_RUN, "block", 1, true],
    [["--on-error", "pass"], {}, VIOLATING_RUN, "block", 1, true],
    [["--on-error", "pass", "--policy", "nope.yml"], {}, PASSING_RUN, "error", 0, false],
    [["--mode", "observe", "--policy", "nope.yml"], {}, PASSING_RUN, "error", 0, false],
    [["--policy", "nope.yml"], {}, PASSING_RUN, "error", 3, true],
  ] as const)("%j with %j", async ([args, env, files, outcome, exitCode, blocked]) => {
    const report = await checkFiles(files, [...args], env);
    expect(report).toMatchObject({ outcome, exitCode, blocked });
    expect([readItemTypes(report.root).length === 0, hasPath(report.root, "dispatch-gate.blocked")]).toEqual([
      blocked,
      blocked,
    ]);
  });

  test("--on-error pass prints a warning", async () => {
    expect((await runCli(["--root", createTempDirectory({ [QUEUE]: "{" }), "--on-error", "pass"])).stderr).toMatch(
      /WARNING: .*NOT evaluated/,
    );
  });
});

describe("a queue that cannot be evaluated", () => {
  test.for([
    [undefined, "does not exist"],
    ["", "is empty"],
    ['{"items":[{"ty', "is not valid JSON: it is truncated"],
    ["[]", "has no `items` list"],
  ] as const)("%j names the path and the cause", async ([content, cause]) => {
    const { root, errors, exitCode } = await checkFiles({ [QUEUE]: content });
    expect([exitCode, errors]).toEqual([3, [expect.stringContaining(`${join(root, QUEUE)} ${cause}`)]]);
    expect(hasPath(root, SAVED_QUEUE) ? readText(root, SAVED_QUEUE) : undefined).toBe(content);
  });

  test("an oversized queue is withheld and saved completely, also after a second check", async () => {
    const root = createTempDirectory(PASSING_RUN);
    truncateSync(join(root, QUEUE), 65 * 1024 * 1024);
    for (const _attempt of [1, 2]) {
      expect((await runCli(["--root", root])).exitCode).toBe(3);
      expect([readItemTypes(root), statSync(join(root, SAVED_QUEUE)).size]).toEqual([[], 65 * 1024 * 1024]);
    }
  });

  test("a missing root creates nothing", async () => {
    const root = join(createTempDirectory(), "nope");
    expect(await runCli(["--root", root])).toMatchObject({
      exitCode: 3,
      stderr: expect.stringMatching(/--help.*replay/),
    });
    expect(hasPath(root)).toBe(false);
  });
});

describe("links and FIFOs", () => {
  test.for(["review/out/correctness-reviewer.json", "review/out", "review"])(
    "a link at %s is no evidence",
    async (path) => {
      const root = createTempDirectory({ ...VIOLATING_RUN, "review/out/x": "" });
      rmSync(join(root, path), { recursive: true, force: true });
      symlinkSync(join(createTempDirectory(CORRECTNESS), path), join(root, path));
      expect((await runCli(["--root", root, "--format", "json"])).parseJson().violations).toMatchObject([
        { code: path.endsWith(".json") ? "correctness-missing" : "input-unreadable" },
      ]);
    },
  );

  test.for(["agent", SAVED_QUEUE, "agent/dispatch-gate.json", "dispatch-gate.blocked"])(
    "nothing is written through a link at %s",
    async (path) => {
      const [root, outside] = [createTempDirectory({ ...VIOLATING_RUN, "agent/x": "" }), createTempDirectory()];
      rmSync(join(root, path), { recursive: true, force: true });
      symlinkSync(path === "agent" ? outside : join(outside, "target"), join(root, path));
      expect((await runCli(["--root", root])).exitCode).toBe(1);
      expect([readdirSync(outside), readJson(root, SAVED_QUEUE)]).toEqual([[], VIOLATING_RUN[QUEUE]]);
    },
  );

  test("a queue that is a link is replaced, and its target is unchanged", async () => {
    const root = createTempDirectory({ real: VIOLATING_RUN[QUEUE] });
    symlinkSync("real", join(root, QUEUE));
    expect((await runCli(["--root", root])).exitCode).toBe(3);
    expect([lstatSync(join(root, QUEUE)).isFile(), readItemTypes(root), readJson(root, "real")]).toEqual([
      true,
      [],
      VIOLATING_RUN[QUEUE],
    ]);
  });

  test("a FIFO does not block the check", () => {
    const root = createTempDirectory({ ...buildQueue(buildInlineComment(), buildComment()), "review/out/x": "" });
    const fifoPaths = [
      "review/routing.json",
      "review/out/claim-validator.json",
      "review/ledger.jsonl",
      "agent-stdio.log",
    ].map((name) => join(root, name));
    execFileSync("mkfifo", fifoPaths);
    expect(runBinary(["--root", root, "--transcript", fifoPaths[3], "--ledger", fifoPaths[2]]).exitCode).toBe(1);
  });
});

test("every path option accepts spaces and non-ASCII characters", async () => {
  const top = createTempDirectory({ "la file/q é.json": VIOLATING_RUN[QUEUE], "étape 1/out/x.json": {}, "root/x": "" });
  const toPath = (name) => join(top, name);
  const { exitCode } = await runCli([
    "--root",
    toPath("root"),
    "--queue",
    toPath("la file/q é.json"),
    "--staging",
    toPath("étape 1"),
    "--report-dir",
    toPath("résumé/a b"),
  ]);
  expect([exitCode, readJson(top, "résumé/a b/dispatch-gate.json").outFilesSeen]).toEqual([1, ["x.json"]]);
});
