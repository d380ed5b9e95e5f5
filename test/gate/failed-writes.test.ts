import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { flip } from "../../src/presets/review/rules/flip.ts";
import { buildApproval, buildQueue, CORRECTNESS } from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  hasPath,
  readDirectoryTree,
  readJson,
  readText,
  runBinary,
  runCli,
} from "../support/cli.ts";

const disk = vi.hoisted(() => ({ shouldFail: (_call, _path) => false }));

vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal<typeof import("node:fs")>();
  const injectFailure =
    (call, pathIndex = 0) =>
    (...args) => {
      const isWrite = call !== "openSync" || args[1] === "wx";
      if (isWrite && disk.shouldFail(call, String(args[pathIndex])))
        throw new Error("EACCES: permission denied, injected");
      return fs[call](...args);
    };
  const pathIndexByCall = {
    openSync: 0,
    writeSync: 0,
    unlinkSync: 0,
    mkdirSync: 0,
    renameSync: 1,
    linkSync: 1,
    copyFileSync: 1,
  };
  return {
    ...fs,
    ...Object.fromEntries(
      Object.entries(pathIndexByCall).map(([call, pathIndex]) => [call, injectFailure(call, pathIndex)]),
    ),
  };
});

const QUEUE = "agent_output.json";
const ORIGINAL = JSON.stringify(buildQueue(buildApproval(), { type: "noop" })[QUEUE]);
const RUN = { [QUEUE]: ORIGINAL, "comment-memory/a.md": "LGTM" };
const hasPostingItem = (root) => hasPath(root, QUEUE) && readText(root, QUEUE).includes("APPROVE");
const listOriginalCopies = (root) =>
  Object.entries(readDirectoryTree(root))
    .filter(([name, bytes]) => !name.endsWith(".tmp") && String(bytes) === ORIGINAL)
    .map(([name]) => name);

async function checkWithFailures(shouldFail, files: object = RUN) {
  const root = createTempDirectory({ ...files });
  disk.shouldFail = shouldFail;
  const run = await runCli(["--root", root]);
  disk.shouldFail = () => false;
  return { ...run, root };
}

beforeEach(() => {
  vi.restoreAllMocks();
});

test("with a read-only report directory, the original is saved beside the queue", async () => {
  const { root, exitCode, stderr } = await checkWithFailures(
    (_, path) => path.includes("/agent/") || path.endsWith("/agent"),
  );
  expect([exitCode, hasPostingItem(root), listOriginalCopies(root)]).toEqual([
    1,
    false,
    ["agent_output.pre-gate.json"],
  ]);
  expect([hasPath(root, "comment-memory/a.md"), readText(root, "comment-memory/a.md.withheld")]).toEqual([
    false,
    "LGTM",
  ]);
  expect(stderr).toContain("dispatch-gate.json could not be written: permission denied");
});

test("if both default paths are unwritable, the original gets a spare name, which a second check finds", async () => {
  const { root } = await checkWithFailures((_, path) => path.endsWith("/agent_output.pre-gate.json"));
  expect(listOriginalCopies(root)).toEqual([expect.stringMatching(/^agent_output\.pre-gate\.[\da-f]{12}\.json$/)]);
  expect((await runCli(["--root", root, "--format", "json"])).parseJson().verdictEvent).toBe("APPROVE");
});

test("on a full disk, the original is linked and the queue deleted", async () => {
  const { root, exitCode, stderr } = await checkWithFailures((call) => call === "writeSync");
  expect([exitCode, hasPath(root, QUEUE), listOriginalCopies(root)]).toEqual([
    1,
    false,
    ["agent/agent_output.pre-gate.json"],
  ]);
  expect(stderr).toContain("so it was deleted");
  expect(Object.keys(readDirectoryTree(root)).filter((name) => name.endsWith(".tmp"))).toEqual([]);
});

test("on a full disk that has no hard links, the original is moved", async () => {
  const { root } = await checkWithFailures((call) => call === "writeSync" || call === "linkSync");
  expect([hasPath(root, QUEUE), listOriginalCopies(root)]).toEqual([false, ["agent/agent_output.pre-gate.json"]]);
});

test("init leaves no file on a full disk", async () => {
  const top = createTempDirectory();
  disk.shouldFail = (call) => call === "writeSync";
  const { exitCode } = await runCli(["init", "fixtures/workflows/review.md", "--out", join(top, "policy.yml")]);
  disk.shouldFail = () => false;
  expect([exitCode, readDirectoryTree(top)]).toEqual([3, {}]);
});

test("when nothing can be written, it says that the queue may still post", async () => {
  const { root, exitCode, stdout, stderr } = await checkWithFailures(() => true);
  expect(stdout).toMatch(/^NOT WITHHELD/);
  expect([exitCode, readText(root, QUEUE)]).toEqual([1, ORIGINAL]);
  expect(stderr).toMatch(/agent_output\.json could be neither replaced nor deleted.*may still post/);
});

test("a report that cannot be written does not fail a passing run", async () => {
  expect((await checkWithFailures(() => true, { ...RUN, ...CORRECTNESS })).exitCode).toBe(0);
});

describe("with a failure at each write in turn", () => {
  async function* checkAtEachWrite(shouldFail) {
    for (let failureNumber = 1, writeCount = 1; failureNumber <= writeCount; failureNumber += 1) {
      writeCount = 0;
      yield await checkWithFailures(() => shouldFail(++writeCount, failureNumber));
    }
  }

  test("one failure neither lets the queue post nor loses the original", async () => {
    for await (const { root, exitCode } of checkAtEachWrite(
      (writeNumber, failureNumber) => writeNumber === failureNumber,
    )) {
      expect([exitCode, hasPostingItem(root), listOriginalCopies(root).length]).toEqual([1, false, 1]);
    }
  });

  test("a crash leaves a complete original or stripped queue, and a second check completes the block", async () => {
    for await (const { root } of checkAtEachWrite((writeNumber, failureNumber) => writeNumber >= failureNumber)) {
      expect([["submit_pull_request_review", "noop"], ["noop"]]).toContainEqual(
        readJson(root, QUEUE).items.map(({ type }) => type),
      );
      expect(listOriginalCopies(root)).not.toEqual([]);
      expect((await runCli(["--root", root])).exitCode).toBe(1);
      expect([
        hasPostingItem(root),
        hasPath(root, "comment-memory/a.md"),
        readText(root, "agent/agent_output.pre-gate.json"),
      ]).toEqual([false, false, ORIGINAL]);
    }
  });
});

test("a rule that throws is an error, and does not stop another from blocking", async () => {
  vi.spyOn(flip, "evaluate").mockImplementation(() => {
    throw new TypeError("injected");
  });
  const report = await checkFiles({ ...RUN, ...CORRECTNESS });
  expect([report.outcome, report.blocked, report.getRuleStatus("flip")]).toEqual(["error", true, "errored"]);
  expect(await checkFiles(RUN, ["--on-error", "pass"])).toMatchObject({ outcome: "block", blocked: true });
});

test("the binary withholds as an unprivileged user with a read-only report directory and queue", () => {
  const top = createTempDirectory({ [`run/${QUEUE}`]: ORIGINAL, "run/agent/x": "" });
  for (const part of ["bin", "dist"]) cpSync(part, join(top, part), { recursive: true });
  const modes = { "": 0o755, run: 0o777, "run/agent": 0o555, [`run/${QUEUE}`]: 0o444 };
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(top, name), mode);
  const unprivilegedUser = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  const { exitCode } = runBinary(["--root", "run"], {
    program: join(top, "bin/dispatch-gate.cjs"),
    cwd: top,
    ...unprivilegedUser,
  });
  chmodSync(join(top, "run/agent"), 0o755);
  expect([exitCode, hasPostingItem(join(top, "run")), listOriginalCopies(join(top, "run"))]).toEqual([
    1,
    false,
    ["agent_output.pre-gate.json"],
  ]);
});
