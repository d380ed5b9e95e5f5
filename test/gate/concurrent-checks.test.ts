import { appendFileSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { writeAtomically } from "../../src/base/write.ts";
import { clearStaleFiles, withholdRun } from "../../src/gate/withhold.ts";
import { computeQueueSha256, readQueueFile } from "../../src/run/queue-file.ts";
import { buildApproval, CORRECTNESS, writeFiles } from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  hasPath,
  readDirectoryTree,
  readJson,
  readText,
  runCli,
} from "../support/cli.ts";

const disk = vi.hoisted(() => ({ beforeCall: undefined }));

vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal<typeof import("node:fs")>();
  const interceptCall =
    (name) =>
    (...args) => {
      // The hook's own calls are not intercepted.
      const { beforeCall } = disk;
      disk.beforeCall = undefined;
      beforeCall?.(String(args[0]));
      disk.beforeCall = beforeCall;
      return fs[name](...args);
    };
  const names = ["openSync", "renameSync", "unlinkSync", "writeFileSync"];
  return { ...fs, ...Object.fromEntries(names.map((name) => [name, interceptCall(name)])) };
});

afterEach(() => {
  disk.beforeCall = undefined;
});

const QUEUE = "agent_output.json";
const SAVED_QUEUE = "agent/agent_output.pre-gate.json";
const REPORT = "agent/dispatch-gate.json";
const SAVED_INPUTS = "agent/dispatch-gate.inputs.json";
const ORIGINAL = JSON.stringify({ items: [buildApproval()] });
const EARLIER_ORIGINAL = JSON.stringify({ items: [buildApproval("An earlier summary.")] });

const readSavedQueues = (root) =>
  Object.values(readDirectoryTree(root, (name) => name.includes("pre-gate"))).map(String);

/** Runs one check for each of its file system calls, with `enforceConcurrently` running just before that call. */
async function* checkWithEachInterleaving(files, enforceConcurrently) {
  for (let callNumber = 1; ; callNumber += 1) {
    const root = createTempDirectory({ [QUEUE]: ORIGINAL, ...files });
    const paths = { root, queuePath: join(root, QUEUE), reportDirectory: join(root, "agent") };
    const queueFile = readQueueFile(paths.queuePath);
    let callCount = 0;
    disk.beforeCall = () => ++callCount === callNumber && enforceConcurrently(paths, queueFile);
    const { exitCode } = await runCli(["--root", root]);
    disk.beforeCall = undefined;
    if (callCount < callNumber) return;
    yield { root, exitCode };
  }
}

test.for([
  ["no saved queue", {}],
  ["the saved queue of an undone block", { [SAVED_QUEUE]: ORIGINAL }],
] as const)("with %s, a block at any point of a passing check is kept", async ([, files]) => {
  const blockRun = (paths, queueFile) => {
    const stamp = { outcome: "block", codes: ["other"], originalSha256: computeQueueSha256(queueFile) } as const;
    withholdRun(paths, queueFile, stamp, undefined);
  };
  expect.hasAssertions();
  for await (const { root, exitCode } of checkWithEachInterleaving({ ...CORRECTNESS, ...files }, blockRun)) {
    expect([exitCode, readJson(root, QUEUE).items, hasPath(root, "dispatch-gate.blocked")]).toEqual([1, [], true]);
    expect(readJson(root, "agent/dispatch-gate.json")).toMatchObject({ outcome: "block", verdictEvent: "APPROVE" });
    expect(readSavedQueues(root)).toContain(ORIGINAL);
  }
});

test.for([
  ["an empty report directory", {}],
  ["the files of an earlier check", { [REPORT]: {}, [SAVED_INPUTS]: {}, [SAVED_QUEUE]: ORIGINAL }],
] as const)("with %s, a passing check keeps the files of a concurrent block", async ([, files]) => {
  const blocked = await checkFiles({ [QUEUE]: ORIGINAL });
  const blockFiles = [SAVED_QUEUE, QUEUE, SAVED_INPUTS, REPORT].map((name) => [name, readText(blocked.root, name)]);
  const blockRun = ({ root }) => {
    for (const [name, text] of blockFiles) writeAtomically(join(root, name), text);
  };
  const { notes, ...blockReport } = readJson(blocked.root, REPORT);
  expect.hasAssertions();
  for await (const { root } of checkWithEachInterleaving({ ...CORRECTNESS, "agent/notes": "", ...files }, blockRun)) {
    expect(readText(root, SAVED_INPUTS)).toBe(readText(blocked.root, SAVED_INPUTS));
    expect(readText(root, SAVED_QUEUE)).toBe(ORIGINAL);
    expect(readJson(root, REPORT)).toMatchObject(blockReport);
  }
});

test("a second check with a policy that passes keeps the block's policy, rule statuses and roles", async () => {
  const { root } = await checkFiles({ [QUEUE]: ORIGINAL });
  const { notes, ...blockReport } = readJson(root, REPORT);
  writeFiles(root, { "lenient.yml": { version: 1, rules: [{ id: "limit", count: { max: 5 } }] } });
  expect((await runCli(["--root", root, "--policy", join(root, "lenient.yml")])).exitCode).toBe(1);
  expect(readJson(root, REPORT)).toMatchObject(blockReport);
});

test("a pass's cleanup at any point of a blocking check does not lose the original", async () => {
  expect.hasAssertions();
  for await (const { root, exitCode } of checkWithEachInterleaving({}, clearStaleFiles)) {
    expect([exitCode, readJson(root, QUEUE).items]).toEqual([1, []]);
    expect(readSavedQueues(root)).toContain(ORIGINAL);
  }
});

test("a queue that changes during every evaluation is an error", async () => {
  const root = createTempDirectory({ [QUEUE]: ORIGINAL, ...CORRECTNESS });
  disk.beforeCall = (path) => path.endsWith("correctness-reviewer.json") && appendFileSync(join(root, QUEUE), " ");
  expect((await runCli(["--root", root, "--format", "json"])).parseJson()).toMatchObject({
    blocked: true,
    errors: [expect.stringContaining("changed during each of 3 evaluations")],
  });
});

test("a pass of the restored original deletes its saved copy", async () => {
  const { root } = await checkFiles({ [QUEUE]: ORIGINAL });
  copyFileSync(join(root, SAVED_QUEUE), join(root, QUEUE));
  writeFiles(root, CORRECTNESS);
  expect((await runCli(["--root", root])).exitCode).toBe(0);
  expect([readSavedQueues(root), hasPath(root, "dispatch-gate.blocked")]).toEqual([[], false]);
});

test("a pass of another queue renames the saved queue, and reports its new path", async () => {
  const { root, notes } = await checkFiles({ [QUEUE]: ORIGINAL, ...CORRECTNESS, [SAVED_QUEUE]: EARLIER_ORIGINAL });
  const [, sparePath] = /renamed to (.*)\.$/m.exec(notes.join("\n"));
  expect([hasPath(root, SAVED_QUEUE), readText(sparePath)]).toEqual([false, EARLIER_ORIGINAL]);
});

test("a block does not overwrite an earlier, different saved queue", async () => {
  const { root } = await checkFiles({ [QUEUE]: ORIGINAL, [SAVED_QUEUE]: EARLIER_ORIGINAL });
  expect(readText(root, SAVED_QUEUE)).toBe(ORIGINAL);
  expect(readSavedQueues(root)).toEqual([EARLIER_ORIGINAL, ORIGINAL]);
});
