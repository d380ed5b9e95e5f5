import { closeSync, openSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { runBinary } from "../support/cli.ts";

const GUARD_ARGS = ["guard", "--policy", "review"];
const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;

test("the guard stops reading an endless standard input, and allows the call", () => {
  const descriptor = openSync("/dev/zero", "r");
  onTestFinished(() => closeSync(descriptor));
  expect(runBinary(GUARD_ARGS, { stdio: [descriptor, "pipe", "pipe"] })).toMatchObject({
    exitCode: 0,
    stdout: "",
    stderr: "dispatch-gate: the guard allows this call. The hook's payload is over the limit of 16 MiB.\n",
  });
});

test("the limit on standard input is inclusive", () => {
  const getStderr = (length) => runBinary(GUARD_ARGS, { input: "{}".padEnd(length) }).stderr;
  expect(getStderr(MAX_PAYLOAD_BYTES)).toBe("");
  expect(getStderr(MAX_PAYLOAD_BYTES + 1)).toContain("over the limit of 16 MiB");
});
