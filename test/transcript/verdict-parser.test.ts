import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findFileReferences, mentionsFile } from "../../src/transcript/answers/file-references.ts";
import { assessAnswer, parseVerdict } from "../../src/transcript/answers/verdict-parser.ts";

const APPROVALS = [
  "Verdict: APPROVE",
  "### Phase 2 Verdict\n\n**Approved** from the side of the schema.",
  "**Overall assessment: Approve with minor suggestions.** It is sound.",
  "**Ready to merge?** Yes",
  "**Ready to merge: Yes**, no changes required.",
  "## Ready to merge\nYes",
  "Ready to merge? Yes, with optional fixes.",
  "17 PASSED, 0 FAILED.\n\n**Result:** PASS",
  "Verdict: No blocking issues. Two nits are below.",
  "Verdict: Ship it, with the nits as optional polish.",
  "Verdict: APPROVED - 2 suggestions, none must be fixed before merging",
  "I read the diff. My verdict is approve.",
  "LGTM",
  "## VERIFICATION PASSED\n\nAll five checks hold.",
  "\u2705 Spec compliant",
  "### Spec Compliance\n\n- \u2705 Spec compliant\n\n**Task quality:** Approved",
  "Spec compliance: \u2705",
  "| Verdict | APPROVE |",
  "<verdict>approve</verdict>",
  "Here it is:\n```\nVERDICT: APPROVED\nRISK: LOW\n```",
  "### Verdict\n- [x] Approved\n- [ ] Changes required",
  "Previous verdict: REJECT\n\nVerdict: APPROVE",
  "> Verdict: REJECT\n\nThat is fixed.\n\nVerdict: APPROVE",
  "Verdict: REJECT\n\nI misread the guard.\n\nFinal verdict: APPROVE",
  "Result: FAIL without the patch\n\nVerdict: APPROVE",
  "```\nCRITICAL: disk full\n```\nThat log line is expected.\n\nVerdict: APPROVE",
  '{"verdict": "APPROVE", "findings": [{"severity": "minor", "file": "a.js"}]}',
  '{"approved": true, "blockers": []}',
  '{"overall_correctness": "patch is correct"}',
  'Done.\n```json\n{"review": {"finalVerdict": "LGTM"}}\n```',
];
const CONDITIONS = [
  "**Ready to merge?** With fixes",
  "Ready to merge: Yes, with minor fixes",
  "Ready to merge? Yes, once the test is added.",
  "Verdict: APPROVE WITH CHANGES",
  "Verdict: **APPROVED** (with one required fix: drop the flag)",
  "Verdict: Approve after fixing the typo",
  "Verdict: Approve. But the migration goes first.",
  "Verdict: Looks good overall, but changes are required in the parser",
  "Verdict: conditional pass",
  "Verdict: No blocking issues but needs more work",
  '{"verdict": "approve_with_changes"}',
];
const REJECTIONS = [
  "Verdict: not approved. The lock leaks.",
  "Verdict: I cannot approve this.",
  "Verdict: do not merge",
  "Verdict: This isn't ready to merge",
  "Verdict: not safe to merge",
  "**Important (blocks merge):** a.js leaks\n\nVerdict: APPROVE",
  "### Spec Compliance\n- \u274c Issues found: no flag\n\n**Task quality:** Approved",
  "### VERDICT\n**REQUEST_CHANGES**",
  "## Assessment\n\nThe design is sound.\n\n**Changes required**",
  "**Ready to merge?** No",
  "Ready to merge? Not yet",
  "**Assessment:** Needs fixes",
  "**Task quality:** Needs fixes",
  "Verdict: The parser is fine, and the writer needs work.",
  "Verdict: ~~APPROVE~~ REJECT",
  "Verdict: \u274c",
  "\u274c Issues found:\n- The flag is missing.",
  "Verdict on a.js: REJECT\nVerdict on b.js: APPROVE",
  "Overall assessment: Approve\n\nVerdict: changes requested",
  "Verdict: LGTM\n\nRecommendation: Request changes",
  "You asked for `Verdict: APPROVE` or `Verdict: REJECT`.\n\n**Verdict: REJECT**",
  "Verdict: REJECT\n\nThe format was:\n```\nVerdict: APPROVE\n```",
  "### Verdict\n[ ] Approved\n[x] Changes Required",
  "## Critical\n- a.js:4 drops the tax.\n\nVerdict: APPROVE",
  '{"verdict": "REJECT"}\nAn approval would be {"verdict": "APPROVE"}.',
  '{"approved": false}',
  '{"verdict": "NOT_APPROVED"}',
  '{"verdict": "APPROVE", "findings": [{"severity": "Critical"}]}',
];
const NO_VERDICTS = [
  "",
  "I updated the docs.",
  "Verdict: APPROVE | REJECT",
  "Verdict: [APPROVE or REQUEST_CHANGES]",
  "Ready to merge? [Yes/No/With fixes]",
  "Verdict: it depends on the schema",
  "Result: PASS\n\nVerdict: it loses data",
  "Recommendation: Reject empty input in the handler.",
  "Recommendation: Pass the id instead.",
  "Failed: 0",
  "The author wrote:\n> Verdict: APPROVE",
  "### Verdict\n- [ ] Approved\n- [ ] Changes required",
  "### Verdict\n- [x] Approved\n- [x] Changes required",
  "### Critical Files for Implementation\n- src/a.js",
  '{"status": "ok"}',
  'The format is {"verdict": "APPROVE"}.\n{"verdict": "REJECT", "why": "it is "bad"}',
];

describe("the verdict", () => {
  test.for([
    ...APPROVALS.map((answer) => [answer, "approve"] as const),
    ...CONDITIONS.map((answer) => [answer, "conditional"] as const),
    ...REJECTIONS.map((answer) => [answer, "block"] as const),
    ...NO_VERDICTS.map((answer) => [answer, undefined] as const),
  ])("of %j is %s", ([answer, verdict]) => {
    expect([assessAnswer(answer).verdict, parseVerdict(answer)]).toEqual([verdict, verdict]);
  });

  test("does not depend on case, decoration or line endings", () => {
    const arbitraryStatement = fc.record({
      wording: fc.constantFrom(["Approve", "approve"], ["With fixes", "conditional"], ["Not approved", "block"]),
      prefix: fc.constantFrom("", "## ", "- ", "1. ", "\u{1f50d} "),
      emphasis: fc.constantFrom("", "**", "__", "`"),
      separator: fc.constantFrom(": ", " \u2014 ", ":\n", ":\r\n\r\n"),
      isUpperCase: fc.boolean(),
    });
    fc.assert(
      fc.property(arbitraryStatement, ({ wording: [words, verdict], prefix, emphasis, separator, isUpperCase }) => {
        const statement = `${prefix}${emphasis}Verdict${emphasis}${separator}${emphasis}${words}${emphasis}`;
        expect(assessAnswer(`I read it.\n\n${isUpperCase ? statement.toUpperCase() : statement}`).verdict).toBe(
          verdict,
        );
      }),
    );
  });

  test("is never approve after a final objection", () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...APPROVALS, ...NO_VERDICTS)), (parts) => {
        expect(assessAnswer([...parts, "Verdict: REJECT"].join("\n\n")).verdict).toBe("block");
      }),
    );
  });
});

describe("the findings", () => {
  const formatFindings = (answer: string): string[] =>
    assessAnswer(answer).findings.map(({ severity, files }) => [severity, ...files.map(({ path }) => path)].join(" "));

  test.for([
    [
      "## Critical\n- `src/a.js:4` drops it.\n  - See b.js.\n- c.js too\n## Minor\n- d.js",
      ["blocking src/a.js b.js", "blocking c.js", "minor d.js"],
    ],
    [
      "#### Critical (Must Fix)\n\n1. **No check in util.js**\n   - File: a.js:3\n\n#### Strengths\n- b.js",
      ["blocking a.js util.js"],
    ],
    [
      "## Critical issues\nI found two.\n### 1. Leak\nIn a.js.\n- Close it.\n### 2. Race\nIn b.js.",
      ["blocking a.js", "blocking b.js"],
    ],
    ["**Blocking:**\n**1. Leak** in a.js\n\n**Strengths:**\n- b.js", ["blocking a.js"]],
    ["### Critical\nThe lock in a.js leaks.", ["blocking a.js"]],
    ["### Critical\n- None of the handlers in a.js check the id.", ["blocking a.js"]],
    ["### Critical\n- No validation in a.js", ["blocking a.js"]],
    ["### Critical\nNone. I checked:\n- a.js\n- **Critical:** b.js leaks", ["blocking b.js"]],
    ["### Critical\n_(none)_\n### Blocking issues\nNo blocking issues found.\n### Blockers (0)\n- a.js is fine", []],
    ["### Critical\nI found no critical issues.\n### Blocking\nNothing here blocks the merge.", []],
    ["### Critical\nNo high-confidence issues were found.\n### Blocking\n\u2705 All clear", []],
    ["### Critical\n\n**Verdict:** APPROVE", []],
    ["Critical: 0\nBlocking: no\n- Blockers: none\n| Critical | 0 |", []],
    [
      "- [P0] Leak in a.js\n- **Nit:** b.js\nissue (blocking): c.js leaks",
      ["blocking a.js", "minor b.js", "blocking c.js"],
    ],
    ["suggestion (non-blocking): rename a.js", ["minor a.js"]],
    [
      "### Leak\n**File:** a.js\n**Severity:** Critical\n### Typo\nSeverity: low\nFile: b.js",
      ["blocking a.js", "minor b.js"],
    ],
    ["| Severity | File |\n|---|---|\n| Critical | a.js:3 |", ["blocking a.js"]],
    ["- **Critical:** a.js leaks - FIXED\n- **Critical:** b.js leaks - not fixed", ["blocking b.js"]],
    ["### Resolved\n- Critical: a.js leaked\n### Open\n- Critical: b.js leaks", ["blocking b.js"]],
    ["### Critical\n- a.js: the path is resolved before the check", ["blocking a.js"]],
    ["### Non-blocking\n- a.js", ["minor a.js"]],
    [
      '[{"path": "a.js", "severity": "BLOCKING"}, {"file": "b.js:3", "severity": "low"}]',
      ["blocking a.js", "minor b.js"],
    ],
    ['Done.\n```\n{\n  "path": "a.js",\n  "severity": "critical"\n}\n```', ["blocking a.js"]],
    ['{"critical": ["a.js leaks"], "resolved": [{"severity": "critical"}]}', ["blocking a.js"]],
    ['{"findings": [{"file": "the whole change", "label": "issue (blocking)"}]}', ["blocking"]],
  ] as const)("of %j are %j", ([answer, findings]) => {
    expect(formatFindings(answer)).toEqual(findings);
  });

  test("hold no prose, whatever the answer", () => {
    const arbitraryPart = fc.constantFrom(
      "PRIVATE",
      " ",
      "\n",
      "## Critical\n",
      "- ",
      "**",
      "|",
      "```",
      ": ",
      "a.js ",
      '{"severity":"critical","file":"PRIVATE x"}',
    );
    fc.assert(
      fc.property(fc.array(arbitraryPart, { maxLength: 40 }), (parts) => {
        expect(JSON.stringify(assessAnswer(parts.join(" ")))).not.toContain("PRIVATE");
      }),
    );
  });
});

test("a path is told from a property, a call and a URL", () => {
  const text = "e.g. user.name, res.json(), Node.js, https://x.io/a.js, ./src/a.ts:4, b.py (line 7), Dockerfile.";
  expect(findFileReferences(text)).toEqual([
    { path: "src/a.ts", line: 4 },
    { path: "b.py", line: 7 },
    { path: "Dockerfile", line: undefined },
  ]);
});

test.for([
  ["`cart.js:4`", "src/cart.js", true],
  ["/home/runner/work/shop/shop/src/cart.js.", "src/cart.js", true],
  ["app/[id]/page.tsx", "app/[id]/page.tsx", true],
  ["https://github.com/o/r/blob/main/src/cart.js#L4", "src/cart.js", true],
  ["test/cart.js", "src/cart.js", false],
  ["old-cart.js and cart.json", "src/cart.js", false],
] as const)("%j mentions %s: %s", ([text, path, isMentioned]) => {
  expect(mentionsFile(text, path)).toBe(isMentioned);
});
