import { expect, test } from "vitest";
import { buildClaudeLog, buildComment, buildQueue, claude } from "../support/build.ts";
import { checkAndReplay } from "./support.ts";

const FAILURE = [claude.buildDispatch("1", "triage"), claude.buildFailure("1")];
const ANSWER = claude.buildFinishedDispatch("2", "triage", '{"risk": "high", "score": 3}');
const EDIT = claude.buildFileWrite("3", "docs/guide.md");
const STAGED = { "review/facts.json": { size: 5, bodies: ["Triage done."], files: [{ kind: "api" }] } };

test.for([
  ["{ agent-failed: triage }", [FAILURE], true],
  ["{ agent-failed: triage }", [FAILURE, ANSWER], false],
  ["{ agent-failed: triage }", [], false],
  ["{ agent-failed: triage }", undefined, true],
  ["{ files-edited: true }", [EDIT], true],
  ["{ files-edited: true }", [], false],
  ["{ files-edited: true }", undefined, true],
  ["{ files-edited: false }", [EDIT], false],
  ["{ files-edited: [src/**] }", [EDIT], false],
  ["{ agent: triage, pointer: /risk, equals: HIGH }", [ANSWER], true],
  ["{ agent: triage, pointer: /risk, in: [low] }", [ANSWER], false],
  ["{ agent: triage, pointer: /risk, in: [low] }", [], true],
  ["{ agent: triage, pointer: /score, at-least: { file: facts.json, pointer: /size } }", [ANSWER], false],
  ["{ type: add_comment, field: body, in: { file: facts.json, pointer: /bodies } }", [], true],
  ["{ file: facts.json, pointer: /files/*/kind, equals: api }", [], true],
  ["{ file: facts.json, pointer: /files/*/kind, equals: docs }", [], false],
  ["[{ agent-failed: triage }, { files-edited: true }]", [FAILURE, EDIT], true],
  ["[{ agent-failed: triage }, { files-edited: true }]", [FAILURE], false],
  ["[{ file: missing.json, pointer: /a, equals: 1 }, { verdict: APPROVE }]", [], false],
] as const)("when: %s, case %#", async ([condition, records, applies]) => {
  const files = { ...buildQueue(buildComment()), ...STAGED, ...(records && buildClaudeLog(records)) };
  const { outcome } = await checkAndReplay(`when: ${condition}, types: { deny: [add_comment] }`, files);
  expect(outcome).toBe(applies ? "block" : "pass");
});
