import { expect, test, vi } from "vitest";
import { NUMBER } from "../../src/base/codec.ts";
import { createDiskSource } from "../../src/run/disk-source.ts";
import { NO_QUEUE } from "../../src/run/queue.ts";
import { Run } from "../../src/run/run.ts";
import { parseLogs } from "../../src/transcript/log-parser.ts";
import { claude, toJsonLines } from "../support/build.ts";

async function createSource() {
  const log = { name: "log", open: () => [Buffer.from(toJsonLines([claude.start, claude.end]))] };
  return createDiskSource(NO_QUEUE, {}, await parseLogs([log]));
}

test("a log extract is computed once for each transcript, and each run records its read", async () => {
  const extract = { id: "count", codec: NUMBER, extract: vi.fn(() => 7) };
  const source = await createSource();
  for (const run of [new Run(source), new Run(source), new Run(await createSource())]) {
    expect(run.extractFromLog(extract)).toBe(7);
    expect([...run.reads.logExtracts.keys()]).toEqual(["count"]);
  }
  expect(extract.extract).toHaveBeenCalledTimes(2);
});

test("a log extract that reads other inputs is computed for each run", async () => {
  const source = await createSource();
  const readValue = (value: number) =>
    new Run(source).extractFromLog({ id: "count", codec: NUMBER, readsOtherInputs: true, extract: () => value });
  expect([readValue(1), readValue(2)]).toEqual([1, 2]);
});
