import { expect, test } from "vitest";
import { attributeDispatch } from "../../../src/presets/tasks/dispatch-evidence.ts";
import { parseTaskAnswer } from "../../../src/presets/tasks/task-verdict-parser.ts";

const BLOCKER = "## Critical\n- a.js:4 drops the tax.\n\n";

test.for([
  ["reviewer", `${BLOCKER}VERDICT: APPROVED`, ["REJECTED"]],
  ["reviewer", "**Ready to merge?** With fixes", ["CONCERNS"]],
  ["reviewer", "Verdict: LGTM", ["APPROVED"]],
  ["reviewer", "I read it.", [undefined]],
  ["test_engineer", "I ran them.\n**Result:** failed\nSee the log.", ["FAIL"]],
  ["test_engineer", "VERDICT: SKIPPED", ["SKIPPED"]],
  ["reviewer", `${BLOCKER}[REVIEWED] | 1.1 | APPROVED\n[REVIEWED] | 1.2 | APPROVED`, ["REJECTED", "REJECTED"]],
  ["reviewer", `${BLOCKER}[REVIEWED] | 1.1 | APPROVED\n[REVIEWED] | 1.2 | REJECTED`, ["APPROVED", "REJECTED"]],
] as const)("the answer of %s %j gives %j", ([role, text, verdicts]) => {
  const record = { role, status: "finished", source: "transcript", location: "log:1" } as const;
  const dispatch = { ...record, taskIdGroups: [["1.1"]], answer: parseTaskAnswer(text) };
  const { items } = attributeDispatch(dispatch, role, new Set(["1.1", "1.2"]));
  expect(Array.from(items.values(), ({ verdict }) => verdict)).toEqual(verdicts);
});
