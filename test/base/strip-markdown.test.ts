import fc from "fast-check";
import { expect, test } from "vitest";
import { stripMarkdown } from "../../src/base/strip-markdown.ts";
import { parseTaskAnswer } from "../../src/presets/tasks/task-verdict-parser.ts";
import { findDisclosedNames } from "../../src/transcript/answers/disclosure-parser.ts";
import {
  findBlockingLabelInBody,
  findOpeningBlockingLabel,
  isBlockingLabel,
} from "../../src/transcript/answers/labels.ts";

const linePrefix = fc.constantFrom(
  "🔴 ",
  "⚠️ ",
  "❌",
  "👩‍💻 ",
  ":warning: ",
  "### ",
  "- ",
  "* ",
  "• ",
  "1. ",
  "- [x] ",
  "<!-- id -->",
  "<!-- id -->\n",
  "\u00a0",
  "<br>",
);
const delimiterPair = fc.constantFrom(
  ["**", "**"],
  ["_", "_"],
  ["`", "`"],
  ["<b>", "</b>"],
  ["<sub>", "</sub>"],
  ['"', '"'],
  ["“", "”"],
  ["(", ")"],
);
/** Generates a function that adds the markup that models put around a line. */
const markup = fc
  .tuple(
    fc.array(linePrefix, { maxLength: 3 }),
    fc.uniqueArray(delimiterPair, { maxLength: 2 }),
    fc.constantFrom("", " ✅", "  "),
  )
  .map(
    ([prefixes, pairs, suffix]) =>
      (line) =>
        prefixes.join("") + pairs.reduce((inner, [open, close]) => open + inner + close, line) + suffix,
  );

test.for([
  ["- **a** _b_ `c` snake_case", "a b c snake_case"],
  ["a[label](https://example.com/(x))![description](i.png)", "alabel"],
  ["a<!-- hidden -->b<!-- unclosed", "ab"],
  ["`<!--` a", "<!-- a"],
  ["a<br>b\r\n> c", "a\nb\n> c"],
])("stripMarkdown converts %j to %j", ([markdown, expected]) => {
  expect(stripMarkdown(markdown)).toBe(expected);
});

test("an emphasis tag is stripped inside a code span too", () => {
  expect(findOpeningBlockingLabel("`<b>issue (blocking):</b>` x")).toBe("issue (blocking):");
});

test("labels with the same long prefix are classified separately", () => {
  const hidden = `<!-- ${"x".repeat(400)} blocking -->`;
  expect(["nit", "issue (blocking)"].map((label) => isBlockingLabel(hidden + label))).toEqual([false, true]);
});

test("markup never changes a label", () => {
  const label = fc.constantFrom(
    ["issue (blocking):", true],
    ["todo (style, blocking):", true],
    ["nit (non-blocking):", false],
    ["An issue (blocking):", false],
  );
  fc.assert(
    fc.property(label, markup, ([text, isBlocking], addMarkup) => {
      expect(
        [
          findOpeningBlockingLabel(`${addMarkup(text)} Fix it.`),
          findBlockingLabelInBody(`Summary.\n${addMarkup(`${text} Fix it.`)}`),
        ].map(Boolean),
      ).toEqual([isBlocking, isBlocking]);
    }),
  );
});

test("markup never changes a disclosure", () => {
  const note = fc.constantFrom(
    ["Note: docs not assessed this run.", ["docs"]],
    ["docs was not assessed this run", ["docs"]],
    ["It is false that docs was not assessed this run", []],
  );
  fc.assert(
    fc.property(
      note,
      markup,
      ([text, names], addMarkup) =>
        void expect(findDisclosedNames(`Summary.\n\n${addMarkup(text)}`, new Set(["docs"]))).toEqual(names),
    ),
  );
});

const listVerdicts = (text) => [
  ...parseTaskAnswer(text).rows.map(({ taskId, verdict }) => `${taskId} ${verdict}`),
  ...parseTaskAnswer(text).proseVerdicts,
];
const LINES = [
  ["[REVIEWED] | Task 1.1 | REJECTED | bad", ["1.1 REJECTED"]],
  ["[REVIEWED] #1.1 (cards) | APPROVED", ["1.1 APPROVED"]],
  ["[REVIEWED]: 1.1 | REJECTED", ["1.1 REJECTED"]],
  ["[TESTED] | 1.1, 1.2 | PASS", ["1.1 UNREADABLE", "1.2 UNREADABLE"]],
  ["[TESTED] all good", [" UNREADABLE"]],
  ["VERDICT: FAIL [3 passed, 2 failed]", ["FAIL"]],
  ["Verdict: needs work", ["UNREADABLE"]],
  ["VERDICT: PASS|FAIL", ["UNREADABLE"]],
  ["REJECTED — why", ["REJECTED"]],
  ["Failed.", ["FAIL"]],
  ["Fail cases are covered", []],
  ["Fail-safe handling is fine", []],
  ["Concerns: none", []],
  ["PASS|FAIL", []],
] as const;

test.for(LINES)("%j has the verdicts %j, with any markup", ([line, verdicts]) => {
  expect(listVerdicts(line)).toEqual(verdicts);
  fc.assert(
    fc.property(markup, (addMarkup) => void expect(listVerdicts(`I read it.\n${addMarkup(line)}`)).toEqual(verdicts)),
  );
});

test("a blockquote is ignored, but an alert is not", () => {
  const countMatches = (prefix) => [
    listVerdicts(`I read it.\n${prefix}[TESTED] | 1.1 | FAIL`).length,
    Number(Boolean(findBlockingLabelInBody(`${prefix}**issue (blocking):** x`))),
    findDisclosedNames(`${prefix}Fine. Note: docs not assessed this run.`, new Set(["docs"])).length,
  ];
  expect([countMatches("> "), countMatches("> [!NOTE]\n> ").slice(1)]).toEqual([
    [0, 0, 0],
    [1, 1],
  ]);
});

test("the last VERDICT line takes precedence, and a verdict may be on the line after its heading", () => {
  expect(
    ["PASS\nVERDICT: PASS\nVERDICT: FAIL\nRISK: low", "## Verdict\n\n**REJECTED**\nWhy."].map(listVerdicts),
  ).toEqual([["FAIL"], ["REJECTED"]]);
});

test.for([
  [" \n", true],
  ["API Error: 529", true],
  ["**Error:** timed out", true],
  ["Error: one test\nbut it is fixed", false],
  ["問題ありません", false],
] as const)("%j is an empty or error answer: %s", ([text, expected]) => {
  expect(parseTaskAnswer(text).isEmptyOrError).toBe(expected);
});
