import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { AGENT_SUCCEEDED, TARBALL_PATH } from "../../src/setup/init/steps.ts";
import { hasPath, readDirectoryTree, readText } from "../support/cli.ts";
import { addGate, buildWorkflow, formatExpression, POLICY_PATH, runInit, WORKFLOW, WORKFLOW_PATH } from "./support.ts";

test("--write writes the tarball, the policy and the steps, and a second run changes nothing", async () => {
  const { repository, runAgain, readFrontmatter } = await runInit(WORKFLOW, {}, "--write");
  const before = readDirectoryTree(repository);
  expect(Object.keys(before)).toEqual([
    ".github/dispatch-gate/.gitattributes",
    ".github/dispatch-gate/.gitignore",
    TARBALL_PATH,
    POLICY_PATH,
    WORKFLOW_PATH,
  ]);
  expect(readFrontmatter()).toMatchObject({
    "pre-agent-steps": [{ run: expect.stringContaining("--guard claude") }],
    permissions: { contents: "read" },
    jobs: { safe_outputs: { if: AGENT_SUCCEEDED } },
  });
  expect([(await runAgain("--write")).exitCode, readDirectoryTree(repository)]).toEqual([0, before]);
});

test("git adds the tarball's own bytes, despite .gitignore and .gitattributes", async () => {
  const files = {
    ".gitignore": "*.tgz\n",
    ".gitattributes": "* text eol=lf filter=lfs\n",
    ".github/dispatch-gate/.gitignore": "scratch",
  };
  const { repository } = await runInit(WORKFLOW, files, "--write");
  const runGit = (...args) => execFileSync("git", args, { cwd: repository, encoding: "utf8" });
  runGit("init", "--quiet");
  expect(runGit("add", "-A", "--dry-run")).toContain(TARBALL_PATH);
  expect(runGit("check-attr", "text", "filter", "--", TARBALL_PATH)).toMatch(/text: unset\n.*filter: unset/);
  expect(readText(repository, ".github/dispatch-gate/.gitignore")).toBe("scratch\n!*.tgz\n");
});

test("without --write it prints the steps and changes no workflow", async () => {
  const { stdout, repository } = await runInit(WORKFLOW, {}, "--out", "{}/l'été $1.yml");
  expect([stdout, readText(repository, WORKFLOW_PATH), hasPath(repository, TARBALL_PATH)]).toEqual([
    expect.stringContaining(`--policy "l'été \\$1.yml"`),
    WORKFLOW,
    false,
  ]);
});

test("a reusable workflow fetches from its own repository", async () => {
  const { readFrontmatter } = await runInit("---\non: [workflow_call]\npermissions: read-all\n---\n", {}, "--write");
  expect(readFrontmatter()).toMatchObject({
    permissions: "read-all",
    "pre-agent-steps": [{ run: expect.stringContaining("repos/$GATE_REPOSITORY/") }],
  });
});

test("a byte-order mark and CRLF stay, and the new lines have CRLF", async () => {
  const toWindowsText = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const plain = await runInit(WORKFLOW, {}, "--write");
  const windows = await runInit(toWindowsText(WORKFLOW), {}, "--write");
  expect([windows.policy, readFileSync(join(windows.repository, WORKFLOW_PATH), "utf8")]).toEqual([
    plain.policy,
    toWindowsText(readText(plain.repository, WORKFLOW_PATH)),
  ]);
});

test("in any layout it only adds to the frontmatter", () => {
  const steps = fc.constantFrom(undefined, null, [], [{ run: "a\nb\n" }, { name: "x", with: { a: 1 } }]);
  const fields = fc.record({
    permissions: fc.constantFrom(undefined, null, {}, { issues: "read" }),
    "pre-agent-steps": steps,
    jobs: fc.constantFrom(
      undefined,
      {},
      { own: { needs: ["a"] } },
      { safe_outputs: { if: "inputs.a || inputs.b" } },
      { safe_outputs: {} },
      { safe_outputs: null },
    ),
    "safe-outputs": fc.constant({ jobs: { notify: { steps: [{ run: "a" }] } } }),
    "post-steps": steps,
  });
  const layout = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    nullStr: fc.constantFrom("", "null"),
    flow: fc.boolean(),
  });
  const postingJobPaths = [
    ["jobs", "safe_outputs"],
    ["safe-outputs", "jobs", "notify"],
  ];
  const isSubsequence = (part, whole) =>
    [...whole].reduce((index, next) => index + Number(next === part[index]), 0) === part.length;
  fc.assert(
    fc.property(fields, layout, (original, { flow, ...style }) => {
      const renderValue = (key, value) =>
        flow
          ? `${key}: ${JSON.stringify(value)} # note\n`
          : stringify({ [key]: value }, { ...style, aliasDuplicateObjects: false });
      const renderEntry = ([key, value]) => (value === undefined ? "" : `# about ${key}\n${renderValue(key, value)}\n`);
      const text = `on: push\n${Object.entries(original).map(renderEntry).join("")}`;
      const edited = addGate(text, { postingJobPaths });
      const after = parse(edited);
      expect(after["pre-agent-steps"]).toEqual([
        ...(original["pre-agent-steps"] ?? []),
        expect.objectContaining({ name: "Arm dispatch-gate" }),
      ]);
      expect(after["post-steps"].slice(0, -2)).toEqual(original["post-steps"] ?? []);
      expect([after.permissions, after.jobs.own]).toEqual([
        { ...original.permissions, contents: "read" },
        original.jobs?.own,
      ]);
      expect(after.jobs.safe_outputs.if).toBe(
        `${original.jobs?.safe_outputs?.if ? "(inputs.a || inputs.b) && " : ""}${AGENT_SUCCEEDED}`,
      );
      expect(after["safe-outputs"].jobs.notify).toEqual({ steps: [{ run: "a" }], if: AGENT_SUCCEEDED });
      expect(isSubsequence(text.replace(/ ?(?:null|\[\]|\{\})/g, ""), edited)).toBe(true);
      expect(addGate(edited, { postingJobPaths })).toBe(edited);
    }),
  );
});

describe("the condition on posting jobs", () => {
  const NO_DIAGNOSTICS = "missing-tool: false, missing-data: false";
  test.for([
    ["", ["safe_outputs"]],
    ["noop: {}", ["safe_outputs"]],
    ["upload-asset: {}", ["safe_outputs", "upload_assets"]],
    [`upload-asset: {}, ${NO_DIAGNOSTICS}`, ["upload_assets"]],
    [`scripts: { a: {} }, ${NO_DIAGNOSTICS}`, ["safe_outputs"]],
    [`jobs: { a: {} }, ${NO_DIAGNOSTICS}`, []],
  ] as const)("with safe-outputs { %s } it is on %j", async ([outputs, jobIds]) => {
    const { readFrontmatter } = await runInit(`---\non: push\nsafe-outputs: { ${outputs} }\n---\n`, {}, "--write");
    expect(readFrontmatter().jobs ?? {}).toEqual(Object.fromEntries(jobIds.map((id) => [id, { if: AGENT_SUCCEEDED }])));
  });

  test.for([
    [
      `contains(fromJSON('{"a":{"b":"$&"}}').a.b, 'x')`,
      `(contains(fromJSON('{"a":{"b":"$&"}}').a.b, 'x')) && ${AGENT_SUCCEEDED}`,
    ],
    [`${AGENT_SUCCEEDED} || failure()`, `(${AGENT_SUCCEEDED} || failure()) && ${AGENT_SUCCEEDED}`],
    [formatExpression("inputs.post"), formatExpression(`(inputs.post) && ${AGENT_SUCCEEDED}`)],
    ["'success' == needs.agent.result && inputs.post", "'success' == needs.agent.result && inputs.post"],
  ])("%s becomes %s", ([condition, expected]) => {
    const edited = addGate(`jobs:\n  safe_outputs:\n    if: ${JSON.stringify(condition)} # why\n`);
    expect(edited).toContain(`    if: ${JSON.stringify(expected)} # why\n`);
  });

  test.for([
    ["no value", " # why\n", ` ${AGENT_SUCCEEDED} # why\n`],
    [
      "a block",
      " >- # why\n        inputs.a\n      # more\n",
      ` |- # why\n        (inputs.a) && ${AGENT_SUCCEEDED}\n      # more\n`,
    ],
  ])("a condition with %s keeps its comments", ([, before, after]) => {
    expect(addGate(`jobs:\n  safe_outputs:\n    if:${before}`)).toContain(`    if:${after}`);
  });

  test("a job that an import configures is left to the user", async () => {
    const shared = "---\njobs: { safe_outputs: { needs: [a] } }\nsafe-outputs: { jobs: { notify: {} } }\n---\n";
    const { readFrontmatter, stderr } = await runInit(
      buildWorkflow("", "imports: [a.md]\n"),
      { ".github/workflows/a.md": shared },
      "--write",
    );
    expect([readFrontmatter().jobs, stderr.match(/to \S+\.if in/g)]).toEqual([
      undefined,
      ["to jobs.safe_outputs.if in", "to safe-outputs.jobs.notify.if in"],
    ]);
  });
});

test("it does not add again the steps that an import has", async () => {
  const text = buildWorkflow("", "imports: [gate.md]\npermissions: read-all\n");
  const { repository } = await runInit(text, { ".github/workflows/gate.md": `---\n${addGate("")}---\n` }, "--write");
  expect([readText(repository, WORKFLOW_PATH), hasPath(repository, ".github/p.yml")]).toEqual([text, true]);
});

test("it adds no upload step that would run before an imported check step", async () => {
  const { "pre-agent-steps": armSteps, "post-steps": postSteps } = parse(addGate(""));
  const shared = stringify({ "pre-agent-steps": armSteps, "post-steps": postSteps.slice(0, 1) });
  const files = { ".github/workflows/gate.md": `---\n${shared}---\n` };
  const { readFrontmatter, stderr } = await runInit(buildWorkflow("", "imports: [gate.md]\n"), files, "--write");
  expect([readFrontmatter()["post-steps"], stderr]).toEqual([undefined, expect.stringContaining("on the import")]);
});

test("a step that only downloads something does not replace the arm step", () => {
  const edited = addGate("steps: [{ run: gh api repos/a/b/contents/dispatch-gate.md }]\n");
  expect(parse(edited)["pre-agent-steps"]).toMatchObject([{ name: "Arm dispatch-gate" }]);
});

test("of several files, those that are not workflows are skipped", async () => {
  const files = { ".github/workflows/README.md": "# Workflows", ".github/workflows/tools.md": "---\ntools: {}\n---\n" };
  const args = Object.keys(files).map((path) => `{}/${path}`);
  const run = await runInit(buildWorkflow("", "imports: [tools.md]\n"), files, ...args, "--write");
  expect(Object.keys(files).map((path) => readText(run.repository, path))).toEqual(Object.values(files));
  expect([run.readFrontmatter()["post-steps"].length, run.stderr.match(/Skipped/g).length]).toEqual([2, 2]);
});

test("a workflow and one that it imports do not both get the steps", async () => {
  const otherPath = ".github/workflows/other.md";
  const text = buildWorkflow("", "imports: [other.md]\n");
  const run = await runInit(text, { [otherPath]: buildWorkflow("") }, `{}/${otherPath}`, "--write");
  expect([run.exitCode, Object.keys(readDirectoryTree(run.repository))]).toEqual([3, [otherPath, WORKFLOW_PATH]]);
});

test("the checkout of --source can be an organization's .github repository", async () => {
  const args = ["--write", "--source", "acme/.github", "--out", "{}/acme/.github/policies/shared.yml"];
  const { repository, readFrontmatter } = await runInit(WORKFLOW, { "acme/.github/.git/HEAD": "" }, ...args);
  expect(readFrontmatter()["pre-agent-steps"][0].run).toContain('--policy "policies/shared.yml"');
  expect(hasPath(repository, `acme/.github/${TARBALL_PATH}`)).toBe(true);
});

test("each of several workflows gets its steps and its policy", async () => {
  const otherPath = ".github/workflows/other.md";
  const { repository, readFrontmatter } = await runInit(
    WORKFLOW,
    { [otherPath]: buildWorkflow("") },
    `{}/${otherPath}`,
    "--write",
  );
  expect(readFrontmatter(otherPath)["pre-agent-steps"][0].run).toContain("other.yml");
  expect([hasPath(repository, POLICY_PATH), hasPath(repository, ".github/dispatch-gate/other.yml")]).toEqual([
    true,
    true,
  ]);
});

test.for([
  ["no frontmatter", "# Title", [], "has no frontmatter"],
  ["invalid YAML", "---\non: push\nengine: [\n---", [], "not valid YAML at line"],
  ["Windows-1252", Buffer.from(buildWorkflow("Réponds."), "latin1"), [], "Save it as UTF-8"],
  ["UTF-16", Buffer.from(`\ufeff${WORKFLOW}`, "utf16le"), [], "not encoded as UTF-8"],
  ["an anchor", buildWorkflow("", "post-steps: &a [{ run: a }]\nsteps: *a\n"), [], "shares its anchor"],
  ["an alias", buildWorkflow("", "steps: &a [{ run: a }]\npost-steps: *a\n"), [], "is an alias"],
  ["a merge key", buildWorkflow("", "env: &a { if: a }\njobs: { safe_outputs: { <<: *a } }\n"), [], "merge key"],
  ["an invalid condition", buildWorkflow("", "jobs: { safe_outputs: { if: a b } }\n"), [], "does not parse"],
  ["contents: none", buildWorkflow("", "permissions: { contents: none }\n"), [], "needs `read`"],
  ["permissions: none", buildWorkflow("", "permissions: none\n"), [], "needs `read`"],
  ["--out in no checkout of --source", WORKFLOW, ["--source", "a/b", "--out", "{}/ci/p.yml"], "not in a git checkout"],
  ["a second workflow that is missing", WORKFLOW, ["{}/missing.md"], "does not exist"],
  ["--out among the workflows", WORKFLOW, ["--out", "{}/.github/workflows/p.yml"], "as a workflow"],
  ["--require with no checkout", WORKFLOW, ["--source", "a/b", "--require", "a"], "Pass --out"],
  ["--require with no log", buildWorkflow("", "engine: pi\n"), ["--require", "a"], "cannot read the log of pi"],
] as const)("%s is an error, and nothing is written", async ([, content, args, message]) => {
  const { exitCode, stderr, repository } = await runInit(content, {}, ...args, "--write");
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining(message)]);
  expect(Object.keys(readDirectoryTree(repository))).toEqual([WORKFLOW_PATH]);
  expect(readFileSync(join(repository, WORKFLOW_PATH))).toEqual(Buffer.from(content));
});

test.for([
  ["--source", "acme", "OWNER/REPO@REF"],
  ["--source", "acme/..", "OWNER/REPO@REF"],
  ["--source", "acme/ci@$REF", "OWNER/REPO@REF"],
  ["--policy", "review", "YAML or JSON file"],
  ["--policy", "../p.yml", "relative to the repository"],
])("%s %s is a usage error", async ([option, value, message]) => {
  expect(await runInit(WORKFLOW, {}, option, value)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});
