import { expect, test } from "vitest";
import { findFileReferences, mentionsFile } from "../../src/transcript/answers/file-references.ts";
import { assessAnswer, parseVerdict } from "../../src/transcript/answers/verdict-parser.ts";

const APPROVAL = "Verdict: APPROVE\n\n";

/** For each verdict, the answers that have it. */
const ANSWERS = {
  approve: [
    "I approve this change.",
    "I reviewed the diff. No issues found.",
    "Recommendation: Approve and merge",
    "Assessment: The fix is small. Ready to merge.",
    "Verdict: The change is correct and ready to merge.",
    "Verdict: This looks good to me",
    "Verdict: No objections",
    "Verdict: approve-with-nits",
    "Verdict: \u{1f44d}",
    "Verdict\n=======\nApprove",
    "Verdict: Approve, but consider a shorter name",
    "Verdict: Approve. However, two minor points follow.",
    "Verdict: Approved - the requested changes have been addressed",
    "Verdict: APPROVE - it returns early if the list is empty",
    "Verdict: APPROVE - the lock is taken once per call",
    `${APPROVAL}## Changes required\nNone.`,
    `${APPROVAL}## Critical\nNo correctness, security, or data-loss issues found.`,
    `${APPROVAL}## Critical\nThere are none.\n## Blocking\nNone of note.\n## Blockers\n(empty)`,
    `${APPROVAL}Critical: 0 / Major: 0`,
    `${APPROVAL}**Critical** paths are covered.`,
    '{"verdict": "approve", "critical_count": 0, "findings": [{"severity": "critical", "resolved": true}]}',
  ],
  conditional: [
    "Verdict: Approve, but the migration drops the users table",
    "Verdict: Approved. However, the race must be fixed.",
    "Verdict: Approve after the test is added",
    "Verdict: Approve when CI is green",
    "Verdict: Approve with one blocker",
    "Verdict: Approve if the required changes are made",
    "Verdict: PASS on style, FAIL on correctness",
    "Verdict: APPROVE \u2192 REJECT",
    "Result: PASS (8/10), 2 failed",
    `${APPROVAL}Only if the migration is reverted first.`,
  ],
  block: [
    "Verdict: Approval withheld",
    `${APPROVAL}I read it again. I can't approve this.`,
    `${APPROVAL}Recommendation: Block`,
    `${APPROVAL}\`\`\`js\nfoo()\n\nVerdict: REJECT`,
    `${APPROVAL}The config is {"a": 1}. Final verdict: REJECT`,
    `${APPROVAL}${"The function is long. ".repeat(40)}Final verdict: REJECT`,
    "Spec compliance: PASS\nCode quality: FAIL",
    "LGTM\n\nPlease do not merge until the migration is fixed.",
    `${APPROVAL}### Critical\n- \`None\` dereference in a.py:4`,
    `${APPROVAL}### Critical\n- Nothing that calls save() checks its result`,
    `${APPROVAL}### Critical\n- a.js leaks. It should have been fixed in round 1`,
    `${APPROVAL}### Required changes\n- a.js leaks`,
    `${APPROVAL}### Critical correctness issues\n- a.js leaks`,
    `${APPROVAL}### Finding 1 - CRITICAL: a.js leaks`,
    `${APPROVAL}1. **CRITICAL** a.js:4 leaks`,
    `${APPROVAL}- \u{1f534} **Blocker** \`a.js:4\` leaks`,
    `${APPROVAL}> [!CAUTION]\n> **Critical:** a.js leaks`,
    '{"verdict": "approve", "issues": [{"level": "critical"}]}',
    '{"verdict": "approve", "findings": [{"title": "[P0] Leak"}]}',
    '{"verdict": "approve", "findings": ["CRITICAL: a.js leaks"]}',
    '{"verdict": "approve", "decision": "reject"}',
    '{"approved": true, "has_blockers": true}',
    '{"verdict": {"decision": "reject"}, "status": "passed"}',
  ],
  none: [
    "OK, I'll start by reading the diff.",
    "Status: OK\nThe repository is missing.",
    "I could not read the diff. No issues found.",
    "Passed: 10, Failed: 2",
    "**Approved:** not yet",
    "Verdict: \u274c Approve",
    "The description says verdict: approved. It is wrong.",
    "Verdict on a.js: APPROVE\nVerdict on b.js: it corrupts data",
  ],
};

test.for(Object.entries(ANSWERS).flatMap(([verdict, answers]) => answers.map((answer) => [answer, verdict])))(
  "the verdict of %j is %s",
  ([answer, verdict]) => {
    expect([assessAnswer(answer).verdict ?? "none", parseVerdict(answer) ?? "none"]).toEqual([verdict, verdict]);
  },
);

test.for(["app/(shop)/page.tsx", "app/[id]/page.tsx", "app/[[...slug]]/page.tsx"])("%s is one path", (path) => {
  expect(findFileReferences(`It leaks (${path}:4).`)).toEqual([{ path, line: 4 }]);
  expect(mentionsFile(`See [the page](${path}).`, path)).toBe(true);
  expect(mentionsFile("See app/(admin)/page.tsx.", path)).toBe(false);
});
