import { join } from "node:path";
import { expect, test } from "vitest";
import { buildComment, buildInlineComment, claude, toJsonLines, writeFiles } from "../support/build.ts";
import { createTempDirectory, runCli } from "../support/cli.ts";
import { buildPolicy } from "./support.ts";

const DIFF = "--- a/src/cart.ts\n+++ b/src/cart.ts\n@@ -0,0 +40,2 @@\n+a\n+b\n";

test.for([
  ["tool-calls: { reads: guide.md }", buildComment(), "the agent to read guide.md. Complete that"],
  ["tool-calls: { tool: safeoutputs.add_comment, max: 0 }", buildComment(), "Do not make this call"],
  ["tool-calls: { tool: safeoutputs.add_comment }", buildComment(), undefined],
  ["in-diff: pr.diff", buildInlineComment(), "has only the lines 40-41"],
  ["field: { type: add_comment, name: body, matches: ^Hi }", buildComment(), "must match /^Hi/"],
  ["field: { type: add_comment, name: body, contains: { agent: a, pointer: /b } }", buildComment(), "Dispatch a"],
  ["field: { type: add_comment, name: body, one-of: { type: create_issue, field: title } }", buildComment(), undefined],
] as const)("the guard under %s", async ([ruleText, { type, ...fields }, instruction]) => {
  const directory = createTempDirectory({ ...buildPolicy(ruleText), "run/review/pr.diff": DIFF });
  const [root, armed] = [join(directory, "run"), join(directory, "armed")];
  await runCli(["arm", "--into", armed, "--root", root, "--policy", join(directory, "policy.yml")]);
  const toolName = `mcp__safeoutputs__${type}`;
  writeFiles(root, { "agent-stdio.log": toJsonLines([claude.start, claude.buildToolCall("1", toolName, fields)]) });
  const input = { hook_event_name: "PreToolUse", tool_name: toolName, tool_input: fields };
  const { stdout } = await runCli(["guard", "--armed", armed], { input });
  expect(stdout).toEqual(instruction ? expect.stringContaining(instruction) : "");
});
