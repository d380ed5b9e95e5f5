import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { claude, toJsonLines } from "../support/build.ts";
import { copyToTempDirectory, createTempDirectory, hasPath, listCodes, readText, runCli } from "../support/cli.ts";

/** Each replaces the line at `index`. A line includes its newline, and `offset` is an index into it. */
const MUTATIONS = {
  cutFile: (lines, index, offset) => [...lines.slice(0, index), lines[index].slice(0, offset)],
  cutHead: (lines, index) => lines.slice(index),
  dropLine: (lines, index) => lines.toSpliced(index, 1),
  dropLineEnd: (lines, index, offset) => lines.with(index, `${lines[index].slice(0, offset)}\n`),
  dropLineStart: (lines, index, offset) => lines.with(index, lines[index].slice(offset)),
  joinNextLine: (lines, index, offset) => lines.with(index, lines[index].slice(0, offset)),
  splitLine: (lines, index, offset) =>
    lines.with(index, `${lines[index].slice(0, offset)}\n${lines[index].slice(offset)}`),
  repeatLine: (lines, index, offset) => lines.toSpliced(index + (offset % (lines.length - index + 1)), 0, lines[index]),
};
const mutation = fc.record({
  name: fc.constantFrom(...Object.keys(MUTATIONS)),
  logIndex: fc.nat(1),
  lineIndex: fc.noBias(fc.nat(1000)),
  offset: fc.noBias(fc.nat(10_000)),
});

function applyMutation(text: string, { name, lineIndex, offset }): string {
  const lines = text.split(/(?<=\n)/);
  const index = lineIndex % lines.length;
  return MUTATIONS[name](lines, index, offset % (lines[index].length || 1)).join("");
}

const buildRanPolicy = (role) => ({ version: 1, rules: [{ id: "reviewed", ran: { agents: [role] } }] });
const listRuns = (scenario) => glob.sync(`fixtures/captured/*-${scenario}`, { onlyDirectories: true }).sort();
const RUNS = [
  ...listRuns("failed").flatMap((path) => [
    [path, "the review preset", { version: 1, extends: "review" }],
    [path, "a rule for the role that failed", buildRanPolicy("correctness-reviewer")],
  ]),
  ...listRuns("resumed").map((path) => [path, "a rule for a role that never ran", buildRanPolicy("security-reviewer")]),
] as [string, string, object][];

test.for(RUNS)("no damage to the logs of %s passes %s when armed", async ([path, , policy]) => {
  const root = copyToTempDirectory(path);
  const settings = createTempDirectory({ "policy.yml": policy });
  const armed = join(settings, "armed");
  const logArgs = hasPath(root, "chats") ? ["--transcript", join(root, "chats")] : [];
  const arming = await runCli(["arm", "--into", armed, "--root", root, "--policy", join(settings, "policy.yml")]);
  expect(arming.exitCode).toBe(0);
  const logNames = glob.sync("**/*.{log,jsonl}", { cwd: root }).sort();
  const originalFiles = [...logNames, "agent_output.json"].map((name) => [name, readText(root, name)] as const);

  await fc.assert(
    fc.asyncProperty(fc.array(mutation, { minLength: 1, maxLength: 3 }), async (mutations) => {
      const files = new Map(originalFiles);
      for (const entry of mutations) {
        const name = logNames[entry.logIndex % logNames.length];
        files.set(name, applyMutation(files.get(name), entry));
      }
      for (const [name, text] of files) writeFileSync(join(root, name), text);
      const { outcome } = (await runCli(["--armed", armed, "--format", "json", ...logArgs])).parseJson();
      expect(["block", "error"]).toContain(outcome);
    }),
    { numRuns: Number(process.env.RUNS ?? 40) },
  );
});

test.for(listRuns("early").filter((path) => !path.includes("gemini")))(
  "a torn post in %s is still the deadline",
  async (path) => {
    const root = copyToTempDirectory(path);
    for (const name of glob.sync("**/*.{log,jsonl}", { cwd: root })) {
      const tearPost = (line: string) => (/submit_pull_request_review/.test(line) ? line.slice(0, -2) : line);
      const [start, ...lines] = readText(root, name).split("\n");
      writeFileSync(join(root, name), [start, ...lines.map(tearPost)].join("\n"));
    }
    const { violations } = (await runCli(["--root", root, "--format", "json"])).parseJson();
    expect(listCodes(violations)).toEqual(["posted-before-answer"]);
  },
);

const SPLIT = "2027-01-01T00:00:00.000Z [DEBUG] Hooks: none\n";
test.for([
  ["records on one line before the start", '{"type":"system"}'.repeat(200_000)],
  ["debug lines in one record", `{"type":"user","text":"${`${"a".repeat(50)}${SPLIT}`.repeat(50_000)}`],
])("a log with very many %s is read", async ([, text]) => {
  const root = createTempDirectory({
    log: `${text}\n${toJsonLines([claude.start, claude.buildFinishedDispatch("1", "tests")].flat())}`,
  });
  const { dispatches } = (await runCli(["inspect", join(root, "log"), "--format", "json"])).parseJson();
  expect(dispatches).toMatchObject([{ role: "tests", status: "finished" }]);
});
