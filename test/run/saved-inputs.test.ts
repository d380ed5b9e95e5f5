import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSavedInputs } from "../../src/run/saved-inputs-parser.ts";
import { buildComment, buildQueue } from "../support/build.ts";
import { checkFiles, createTempDirectory, readText, readUploadedFiles, runCli } from "../support/cli.ts";

const buildPolicy = (pointer, minimum) => ({
  version: 1,
  rules: [{ id: "r", when: { file: "size.json", pointer, "at-least": minimum }, count: { max: 0 } }],
});

test.for([
  ["a saved field under another threshold is evaluated", "/lines", "block"],
  ["a field that was not saved is unknown, not missing", "/files", "error"],
])("under another policy, %s", async ([, pointer, outcome]) => {
  const { root } = await checkFiles({
    ...buildQueue(buildComment()),
    "policy.yml": buildPolicy("/lines", 100),
    "review/size.json": { lines: 10, files: 1 },
  });
  const policyPath = join(createTempDirectory({ "p.json": buildPolicy(pointer, 5) }), "p.json");
  const download = createTempDirectory(readUploadedFiles(root));
  const replay = await runCli(["replay", download, "--policy", policyPath, "--format", "json"]);
  expect(replay.parseJson().outcome).toBe(outcome);
});

test("the stored keys of version 3 are these", async () => {
  const { root } = await checkFiles({
    ...buildQueue(buildComment()),
    "policy.yml": buildPolicy("/lines", 100),
    "review/size.json": { lines: 10, files: 1 },
  });
  expect(JSON.parse(readText(root, "agent/dispatch-gate.inputs.json"))).toEqual({
    inputsVersion: 3,
    toolVersion: expect.any(String),
    queueSize: 68,
    policy: {
      name: join(root, "policy.yml"),
      sha256: expect.stringMatching(/^[\da-f]{64}$/),
      rules: [
        {
          id: "r",
          uses: "count",
          severity: "block",
          options: { max: 0 },
          when: { file: "size.json", pointer: "/lines", "at-least": 100 },
        },
      ],
    },
    setupErrors: [],
    runId: null,
    transcript: { state: "absent" },
    folders: { out: { state: "absent" } },
    facts: {
      'value at "/lines" in staging/size.json': { state: "present", value: 10 },
      "corrections in root/dispatch-gate.refusals.jsonl": {},
    },
    files: { "root/dispatch-gate.refusals.jsonl": { state: "absent" } },
  });
});

test.for(["v1-flip", "v2-flip"])("%s with any value under any key parses or is damaged, and never throws", (name) => {
  const saved = JSON.parse(readText("fixtures/stored", name, "dispatch-gate/dispatch-gate.inputs.json"));
  expect(parseSavedInputs(JSON.stringify(saved)).state).toBe("present");
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(saved)), fc.jsonValue({ maxDepth: 2 }), (key, value) => {
      expect(["present", "damaged"]).toContain(parseSavedInputs(JSON.stringify({ ...saved, [key]: value })).state);
    }),
  );
});
