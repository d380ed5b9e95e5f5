import { formatList } from "../base/message-format.ts";
import type { PolicyDocument } from "../policy/document.ts";
import { toPolicy } from "../policy/policy.ts";
import type { TestResult } from "../policy/tests.ts";
import { listUntestedRules, runTest } from "../policy/tests.ts";
import { readPolicyFile } from "../policy/validate.ts";
import { listViolationCodes } from "../policy/verdict.ts";
import { escapeLogLine } from "../report/escape.ts";
import { TerminalOutput } from "../report/terminal-output.ts";
import type { Host } from "./host.ts";
import { EXIT } from "./host.ts";
import { formatExamples } from "./options.ts";
import type { Cli } from "./program.ts";

export function registerTestCommand({ program, host, createAction }: Cli): void {
  program
    .command("test")
    .description("run the tests in policy files")
    .argument("<policies...>", "policy files")
    .addHelpText("after", formatExamples("dispatch-gate test .github/dispatch-gate/*.yml"))
    .action(createAction((paths: string[]) => testPolicies(paths, host)));
}

function testPolicies(paths: readonly string[], host: Host): number {
  const output = new TerminalOutput(host.getStyle());
  const files = paths.map((path) => ({ path, document: readPolicyFile(path) }));
  const results = files.flatMap(({ path, document }) => testPolicy(output, path, document));
  const failedCount = results.filter(({ hasPassed }) => !hasPassed).length;
  if (results.length > 0) {
    const totals = `${results.length - failedCount} passed, ${failedCount} failed`;
    output.addBlankLine().addText(totals, { style: failedCount > 0 ? "red" : "green" });
    host.writeStdout(output.toString());
  }
  const pathsWithoutTests = files.filter(({ document }) => !document.tests?.length).map(({ path }) => path);
  if (pathsWithoutTests.length > 0) {
    const pathList = escapeLogLine(formatList(pathsWithoutTests));
    host.writeStderr(`dispatch-gate: ${pathList} has no tests. Add some under \`tests\`; see docs/policy.md.\n`);
  }
  if (failedCount > 0) return EXIT.findings;
  return pathsWithoutTests.length > 0 ? EXIT.failure : EXIT.ok;
}

function testPolicy(output: TerminalOutput, path: string, document: PolicyDocument): TestResult[] {
  const policy = toPolicy(path, document);
  const results = (document.tests ?? []).map((test) => runTest(policy, test));
  if (results.length === 0) return [];
  output.addHeading(path);
  for (const result of results) addResult(output, result);
  const untestedIds = listUntestedRules(policy, results);
  if (untestedIds.length > 0) {
    output.addText(`No test makes these fail: ${untestedIds.join(", ")}.`, { prefix: "  ! ", style: "yellow" });
  }
  return results;
}

function addResult(output: TerminalOutput, { name, expectedCodes, verdict, hasPassed }: TestResult): void {
  output.addText(name, hasPassed ? { prefix: "  ✔ " } : { prefix: "  ✖ ", style: "red" });
  if (hasPassed) return;
  const actualCodes = listViolationCodes(verdict);
  const mismatch = `Expected ${expectedCodes.join(", ") || "pass"}, but got ${actualCodes.join(", ") || verdict.outcome}.`;
  output.addText(mismatch, { prefix: "    " });
  const unviolatedRules = verdict.rules.filter(({ id }) => expectedCodes.includes(id) && !actualCodes.includes(id));
  const lines = [
    ...verdict.errors,
    ...verdict.violations.map(({ code, detail }) => `${code}: ${detail}`),
    ...unviolatedRules.map(({ id, status, reason }) => `${id} ${status}: ${reason}.`),
  ];
  for (const line of lines) output.addText(line, { prefix: "    ", style: "dim" });
}
