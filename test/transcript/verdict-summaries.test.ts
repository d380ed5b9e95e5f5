import { expect, test } from "vitest";
import { findUnparsedAnswers } from "../../src/checks/answer-verdicts.ts";
import { assessAnswer, MAX_ANSWER_LENGTH, parseVerdict } from "../../src/transcript/answers/verdict-parser.ts";

function expectVerdict(answer: string, expectedVerdict: string) {
  const verdicts = [assessAnswer(answer).verdict ?? "none", parseVerdict(answer) ?? "none"];
  expect(verdicts).toEqual([expectedVerdict, expectedVerdict]);
}

test.for([
  ["| Severity | Count |\n|---|---|\n| Critical | 2 |\n| Minor | 1 |", "block"],
  ["Severity | Count\n--- | ---\nCritical | 2", "block"],
  ["| \u{1F534} **Critical issues** | 1 |", "block"],
  ["| Critical | Major | Minor |\n|---|---|---|\n| 2 | 0 | 1 |", "block"],
  ["| Area | Blockers |\n|---|---|\n| API | 0 |\n| UI | 1 |", "block"],
  ["| Severity | Found | Fixed |\n|---|---|---|\n| Critical | 2 | 1 |", "block"],
  ["| Severity | Before | Now |\n|---|---|---|\n| Critical | 0 | 1 |", "block"],
  ["| Critical | 2 | not fixed |", "block"],
  ["| Severity | Count |\n|---|---|\n| Critical | 0 |\n| Minor | 3 |", "approve"],
  ["| Critical | Major | Minor |\n|---|---|---|\n| 0 | 2 | 1 |", "approve"],
  ["| Severity | Found | Fixed |\n|---|---|---|\n| Critical | 2 | 2 |", "approve"],
  ["| Severity | Found | Remaining |\n|---|---|---|\n| Critical | 2 | 0 |", "approve"],
  ["| Critical | 2 | all fixed |", "approve"],
  ["## Fixed\n| Critical | 2 |", "approve"],
  ["| Critical paths covered | 2 |\n| Non-blocking | 4 |", "approve"],
] as const)("an approval above the table %j has the verdict %s", ([table, expectedVerdict]) => {
  expectVerdict(`Verdict: APPROVE\n\n${table}`, expectedVerdict);
});

test("a count adds no finding to those that the answer lists", () => {
  const { findings } = assessAnswer("Critical: a.js:3 leaks\n\n## Summary\n| Critical | 1 |");
  expect(findings.map(({ files }) => files[0]?.path)).toEqual(["a.js"]);
});

test.for([
  ["Round 1 verdict: REJECT\n\nVerdict: APPROVE", "approve"],
  ["Round 1 verdict: REJECT\nRound 2 verdict: with fixes\nRound 3 verdict: APPROVE", "approve"],
  ["Verdict (round 2): APPROVE\nVerdict (round 1): REJECT", "approve"],
  ["First-round verdict: changes requested\n\nReady to merge? Yes", "approve"],
  ["Round 1 verdict: REJECT\nBoth defects are fixed.\nLGTM", "approve"],
  ["## Round 1\nVerdict: REJECT\n## Round 2\nVerdict: APPROVE", "approve"],
  ["## Previous review\nVerdict: REJECT\n## This review\nVerdict: APPROVE", "approve"],
  ["Round 1 verdict: REJECT\n## Summary\n**Verdict: APPROVE**", "approve"],
  ["Round 2 verdict: REJECT\n## Tests\n**Verdict: APPROVE**", "block"],
  ["Round 1 verdict: REJECT", "block"],
  ["Round 1 verdict: APPROVE\nRound 2 verdict: REJECT", "block"],
  ["Round 2 verdict: REJECT\nRound 1 verdict: APPROVE", "block"],
  ["Verdict: APPROVE\nRound 2 verdict: REJECT", "block"],
  ["Round 2 verdict: REJECT\nSecurity verdict: APPROVE\nVerdict on b.js: APPROVE\nResult: PASS", "block"],
  ["Round 1 verdict: REJECT\n## Tests\nLGTM", "block"],
  ["Round 1 verdict: REJECT\nOne defect is not fixed.\nLGTM", "block"],
  ["Round 1 verdict: REJECT\nVerdict: it depends", "block"],
  ["Pass 1 verdict: REJECT\nPass 2 verdict: APPROVE", "block"],
  ["## Round 2\nVerdict: REJECT\n## Tests\nVerdict: APPROVE", "block"],
  ["# Re-review of the round 1 fixes\nVerdict: REJECT\n## Round 2 tests\nVerdict: APPROVE", "block"],
  ["## Round 3\nVerdict: REJECT\n## Round 2\nVerdict: APPROVE", "block"],
  ["Round 1 verdict: APPROVE\nRound 2 verdict: it depends", "none"],
] as const)("the re-review %j has the verdict %s", ([answer, expectedVerdict]) => {
  expectVerdict(answer, expectedVerdict);
});

test("an answer over the length limit has no verdict and counts as a blocking finding", () => {
  const answer = "Verdict: APPROVE".padEnd(MAX_ANSWER_LENGTH, "\n");
  expectVerdict(answer, "approve");
  expectVerdict(`${answer}\n`, "none");
  expect(assessAnswer(`${answer}\n`).findings).toMatchObject([{ severity: "blocking", files: [] }]);
});

test("the earliest answers over a log's total length limit are not parsed", () => {
  const lengths = [10, ...Array(8).fill(MAX_ANSWER_LENGTH), MAX_ANSWER_LENGTH + 1];
  const texts = lengths.map((length) => ({ answer: "a".repeat(length) }));
  expect(findUnparsedAnswers({ texts } as never)).toEqual(new Set([0, 9]));
});
