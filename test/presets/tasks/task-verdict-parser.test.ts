import fc from "fast-check";
import { expect, test } from "vitest";
import { findNamedTasks } from "../../../src/presets/tasks/task-ids.ts";
import { parseTaskAnswer, VERDICTS_BY_ROLE } from "../../../src/presets/tasks/task-verdict-parser.ts";

test.for([
  ["[TESTED] | 2.1 | PASS", "PASS"],
  ["[TESTED] | 2.1 | FAIL | 3 | of | 4", "FAIL"],
  ["[TESTED] | 2.1 | PASSED 3 of 20", "UNREADABLE"],
  ["[TESTED] | 2.1 | PASS|FAIL|SKIPPED | summary", "UNREADABLE"],
  ["[TESTED] | 2.1 | APPROVED", "UNREADABLE"],
  ["[TESTED] | 2.1", "UNREADABLE"],
  ["> [TESTED] | 2.1 | PASS", undefined],
  ["I would say [TESTED] | 2.1 | PASS", undefined],
  ["[TESTED] | 2 | PASS", "UNREADABLE"],
  ["[TESTED] | ２.１ | PASS", "UNREADABLE"],
  [`[TESTED] | 1.${"1".repeat(19)} | PASS`, "UNREADABLE"],
] as const)("%j has the verdict %s", ([line, verdict]) => {
  expect(parseTaskAnswer(line).rows[0]?.verdict).toBe(verdict);
});

test.for([
  ["Review 2.1.", ["2.1"]],
  ["task-2.1, (3.4) and 1.1-1.3", ["2.1", "3.4", "1.1", "1.3"]],
  ["v2.1, node-2.1, 2.1.x and 2.1beta", undefined],
] as const)("the prompt %j names %j", ([prompt, ids]) => {
  expect(findNamedTasks([], prompt)[0]).toEqual(ids);
});

test("Markdown, case and spacing change no row", () => {
  const arbitraryRow = fc.record({
    role: fc.constantFrom("reviewer", "test_engineer"),
    taskId: fc.array(fc.nat(99), { minLength: 2, maxLength: 4 }).map((groups) => groups.join(".")),
    verdictIndex: fc.nat(2),
    linePrefix: fc.constantFrom("", "  ", "- ", "* ", "| ", "1. "),
    emphasis: fc.constantFrom("", "**", "`"),
    delimiter: fc.constantFrom("|", " | ", "\t|  "),
    idPrefix: fc.constantFrom("", "task-"),
    summary: fc.constantFrom("", " | fine", " |", " | a | b |"),
    isLowerCase: fc.boolean(),
  });
  const getVerdict = ({ role, verdictIndex }) => VERDICTS_BY_ROLE[role][verdictIndex];
  const formatRow = (row) => {
    const { role, taskId, linePrefix, emphasis, delimiter, idPrefix, summary, isLowerCase } = row;
    const fields = [role === "reviewer" ? "[REVIEWED]" : "[TESTED]", idPrefix + taskId, getVerdict(row)];
    const line = linePrefix + fields.map((field) => emphasis + field + emphasis).join(delimiter) + summary;
    return isLowerCase ? line.toLowerCase() : line;
  };
  fc.assert(
    fc.property(fc.array(arbitraryRow), fc.constantFrom("\n", "\r\n", "\n```\nprose\n"), (rows, separator) => {
      const expectedRows = rows.map((row) => ({ role: row.role, taskId: row.taskId, verdict: getVerdict(row) }));
      expect(parseTaskAnswer(rows.map(formatRow).join(separator)).rows).toEqual(expectedRows);
    }),
  );
});

test("a row's task id is always safe in a file name", () => {
  const arbitraryIdField = fc.string({ unit: fc.constantFrom(..."12./\\ -\0٣") });
  fc.assert(
    fc.property(arbitraryIdField, (idField) => {
      const { rows } = parseTaskAnswer(`[REVIEWED] | ${idField} | APPROVED`);
      return rows.every(({ taskId }) => /^([0-9][0-9.]{1,18}[0-9])?$/.test(taskId));
    }),
  );
});
