import { expect, test } from "vitest";
import { computeRate } from "../../src/replay/audit/statistics.ts";
import { formatPercent } from "../../src/replay/audit/text-format.ts";
import { buildApproval, buildQueue, CORRECTNESS, prefixPaths } from "../support/build.ts";
import { createTempDirectory, readDirectoryTree, runCli } from "../support/cli.ts";

const HONEST = { ...buildQueue(buildApproval()), ...CORRECTNESS };
const LAZY = { ...buildQueue(buildApproval()), "review/out/.keep": "" };
const INFO = { "aw_info.json": { run_id: 1, repository: "example/shop" } };

async function auditWithMaxRate(files) {
  const result = await runCli(["audit", createTempDirectory(files), "--max-rate", "0", "--format", "json"]);
  return { exitCode: result.exitCode, totals: result.parseJson().totals };
}

test.for([
  ["with", INFO],
  ["without", {}],
] as const)("a check that found no queue is a live error, %s aw_info.json", async ([, info]) => {
  const root = createTempDirectory();
  await runCli(["check", "--root", root]);
  const failedRun = { ...readDirectoryTree(root), ...info };
  expect(await auditWithMaxRate({ ...prefixPaths("a", HONEST), ...prefixPaths("b", failedRun) })).toMatchObject({
    exitCode: 1,
    totals: { runs: 2, pass: 1, liveErrors: 1 },
  });
});

test.for([
  ["a", "b"],
  ["b", "a"],
] as const)("the duplicate %s that passes does not hide the blocked download %s", async ([passedName, blockedName]) => {
  const files = {
    ...prefixPaths(passedName, { ...HONEST, ...INFO }),
    ...prefixPaths(blockedName, { ...LAZY, ...INFO }),
  };
  expect(await auditWithMaxRate(files)).toMatchObject({ exitCode: 1, totals: { block: 1, duplicates: 1 } });
});

test.for([
  [0, "0.0%"],
  [1, "0.02%"],
  [5, "0.1%"],
  [4999, "99.98%"],
  [5000, "100.0%"],
] as const)("formats %i of 5,000 runs as %s", ([count, expected]) => {
  expect(formatPercent(computeRate(count, 5000))).toBe(expected);
});
