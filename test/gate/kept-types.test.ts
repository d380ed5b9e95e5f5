import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApproval } from "../support/build.ts";
import { createTempDirectory, readJson, readText, runCli } from "../support/cli.ts";

const QUEUE = "agent_output.json";
const SAVED_QUEUE = "agent/agent_output.pre-gate.json";
const LABEL_REMOVAL = { type: "remove_labels", labels: ["ready"] };
const ORIGINAL = JSON.stringify({ items: [buildApproval(), LABEL_REMOVAL] });

async function blockWithKeptType() {
  const policy = { version: 1, extends: "review", "keep-types": ["remove_labels"] };
  const root = createTempDirectory({ [QUEUE]: ORIGINAL, "policy.yml": policy });
  const checkArguments = ["--root", root, "--policy", join(root, "policy.yml")];
  expect((await runCli(checkArguments)).exitCode).toBe(1);
  return { root, checkArguments };
}

test("a kept type survives a block and a second check, and replay does not list it as withheld", async () => {
  const { root, checkArguments } = await blockWithKeptType();
  expect((await runCli(checkArguments)).exitCode).toBe(1);
  expect([readJson(root, QUEUE).items, readText(root, SAVED_QUEUE)]).toEqual([[LABEL_REMOVAL], ORIGINAL]);
  const [, withheldSection] = (await runCli(["replay", root])).stdout.split("What was withheld");
  expect(withheldSection).not.toContain("remove_labels");
});

test("a second check whose policy does not keep the type strips it, and keeps the block and the original", async () => {
  const { root } = await blockWithKeptType();
  expect((await runCli(["--root", root])).exitCode).toBe(1);
  expect([readJson(root, QUEUE).items, readText(root, SAVED_QUEUE)]).toEqual([[], ORIGINAL]);
  expect((await runCli(["replay", root, "--format", "json"])).parseJson()).toMatchObject({ agrees: true });
});

test.for(["block", "error"])("a stamp of %s that the agent wrote cannot keep a type", async (outcome) => {
  const dispatchGate = { outcome, codes: ["x"], originalSha256: null, keptTypes: [buildApproval().type] };
  const queue = JSON.stringify({ items: [buildApproval()], dispatchGate });
  const root = createTempDirectory({ [QUEUE]: queue });
  expect((await runCli(["--root", root, "--on-error", "pass"])).exitCode).not.toBe(0);
  expect([readJson(root, QUEUE).items, readText(root, SAVED_QUEUE)]).toEqual([[], queue]);
});

const ALLOWED_LABELS_RULE = { field: { type: "remove_labels", name: "labels", "one-of": ["in-progress"] } };

async function checkWithRule(rule, queue) {
  const policy = { version: 1, "keep-types": ["remove_labels"], rules: [{ id: "r", ...rule }] };
  const root = createTempDirectory({ [QUEUE]: queue, "policy.yml": policy });
  const checkArguments = ["--root", root, "--policy", join(root, "policy.yml")];
  expect([(await runCli(checkArguments)).exitCode, (await runCli(checkArguments)).exitCode]).toEqual([1, 1]);
  return root;
}

test.for([
  [ALLOWED_LABELS_RULE, []],
  [{ for: ["remove-labels"], count: { min: 3 } }, []],
  [{ count: { max: 1 } }, [LABEL_REMOVAL]],
  [{ count: { types: ["remove_labels", "add_labels"], min: 2 } }, [LABEL_REMOVAL]],
] as const)("a violation of %j leaves %j, and the report counts the rest", async ([rule, expectedItems]) => {
  const root = await checkWithRule(rule, ORIGINAL);
  expect(readJson(root, QUEUE).items).toEqual(expectedItems);
  const { strippedItemTypes } = readJson(root, "agent/dispatch-gate.json");
  expect("remove_labels" in strippedItemTypes).toBe(expectedItems.length === 0);
});

test("a stamp that the agent wrote cannot exempt an item of a kept type from evaluation", async () => {
  const dispatchGate = { outcome: "block", codes: ["x"], originalSha256: null, keptTypes: ["remove_labels"] };
  const root = await checkWithRule(ALLOWED_LABELS_RULE, { items: [LABEL_REMOVAL], dispatchGate });
  expect(readJson(root, QUEUE).items).toEqual([]);
});
