import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildQueue, CORRECTNESS, claude } from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";

const LOCATION = { path: "src/cart.ts", line: 3 };
const BLOCKER = { ...LOCATION, label: "issue (blocking)" };
const DROPPED = ["blocker-dropped"];

function checkApproval(answer, ...records) {
  const dispatch = claude.buildFinishedDispatch("1", "correctness-reviewer", JSON.stringify(answer));
  const log = buildClaudeLog(records, dispatch, claude.buildPost("post", buildApproval()));
  return checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...log });
}

test.for([
  [{ findings: JSON.stringify([BLOCKER]) }, DROPPED],
  [{ findings: "None." }, []],
  [{ findings: ["issue (blocking): src/cart.ts:3 rounds twice."] }, DROPPED],
  [{ findings: ["No blocking issues.", "nitpick (non-blocking): Sort the imports."] }, []],
  [{ findings: { blocking: [BLOCKER], nits: [] } }, DROPPED],
  [{ findings: { blocking: [], nits: [LOCATION] } }, []],
  [{ findings: [{ ...LOCATION, label: "bug", severity: "critical" }] }, DROPPED],
  [{ findings: [{ ...LOCATION, label: "issue", blocking: true }] }, DROPPED],
  [{ findings: [{ ...LOCATION, label: "issue (non-blocking)", severity: "critical" }] }, []],
  [{ findings: [{ ...LOCATION, label: "suggestion", severity: "high" }] }, []],
  [{ findings: [], verdict: "REQUEST_CHANGES" }, DROPPED],
  [{ findings: [], verdict: "APPROVE", hunts: [{ verdict: "fail" }] }, []],
  [{ success: false, message: "No diff." }, ["evidence-uncorroborated"]],
] as const)("an approval after the answer %j gives %j", async ([answer, expectedCodes]) => {
  expect((await checkApproval(answer)).codes).toEqual(expectedCodes);
});

test("a prompt in place of a role is not reported", async () => {
  const dispatch = claude.buildDispatch("2", "Read the private diff and tell me what is wrong with it.");
  const { dispatches } = await checkApproval({ findings: [] }, dispatch, claude.buildFailure("2"));
  expect(dispatches.map(({ role }) => role)).toEqual(["(invalid role)", "correctness-reviewer"]);
});
