import { expect, test } from "vitest";
import {
  buildApproval,
  buildClaudeLog,
  buildOutput,
  buildQueue,
  buildRouting,
  CORRECTNESS,
  claude,
} from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";
import { evaluateSavedInputs } from "./saved-inputs.ts";

const NO_FINDINGS = '{"findings": []}';

function checkApproval(answer) {
  const dispatch = claude.buildFinishedDispatch("1", "correctness-reviewer", answer);
  const log = buildClaudeLog(dispatch, claude.buildPost("post", buildApproval()));
  return checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...log });
}

test.for([
  '{"findings": null}',
  '{"findings": null, "files": [], "summary": "The tool timed out."}',
  'Result:\n```json\n{"findings": null}\n```',
  '{"result": {"error": "no diff"}}',
  '{"agent": "correctness", "data": {"result": {"error": {"code": 403}}}}',
  '{"findings": [], "meta": {"error": "no diff"}}',
  '{"findings": {"error": "no diff"}}',
  '{"findings": [{"error": "no diff"}]}',
  '[{"error": "no diff"}]',
])("the answer %s is unusable", async (answer) => {
  expect((await checkApproval(answer)).codes).toEqual(["evidence-uncorroborated"]);
});

test.for([
  '{"findings": null, "verdict": "APPROVE"}',
  '{"findings": null, "files": [{"path": "a.ts", "risk": "Low"}]}',
  '{"findings": [], "out_of_lane_observations": null}',
  '{"findings": [], "meta": {"error": null}}',
  '{"findings": [], "counts": {"error": 0}}',
  '{"findings": {"error": [], "warning": []}}',
  '{"findings": [], "summary": "Read both files.", "lint": {"error": "not installed"}}',
  '{"findings": [{"path": "a.ts", "label": "nitpick (non-blocking)", "error": "typo"}]}',
  `The API returns {"body": {"error": "gone"}} here, as it should.\n${NO_FINDINGS}`,
])("the answer %s is usable", async (answer) => {
  expect((await checkApproval(answer)).codes).toEqual([]);
});

test.for([
  `I could not access the diff.\n${NO_FINDINGS}`,
  `${NO_FINDINGS}\nI wasn’t able to read /tmp/gh-aw/review/pr.diff.`,
  `I can't help with that.\n${NO_FINDINGS}`,
  `I don't have access to the repository.\n${NO_FINDINGS}`,
  `The diff is empty, so there is nothing to check.\n${NO_FINDINGS}`,
  '{"findings": [], "note": "Unable to complete the review."}',
])("the answer %j warns, also in a replay", async (answer) => {
  const { outcome, warningCodes, warnings, root } = await checkApproval(answer);
  expect([outcome, warningCodes]).toEqual(["pass", ["reviewer-reported-failure"]]);
  expect((await evaluateSavedInputs(root)).warnings).toEqual(warnings);
});

test.for([
  `I could not find any bug in the diff.\n${NO_FINDINGS}`,
  `I couldn't run the tests, so I traced the callers.\n${NO_FINDINGS}`,
  `A guest cannot access the admin page.\n${NO_FINDINGS}`,
  `The diff is missing a test, which is optional.\n${NO_FINDINGS}`,
  'I could not read the diff, so I read the files.\n{"findings": [{"path": "a.ts", "label": "nitpick"}]}',
])("the answer %j does not warn", async (answer) => {
  const { outcome, warningCodes } = await checkApproval(answer);
  expect([outcome, warningCodes]).toEqual(["pass", []]);
});

test("each planned reviewer whose staged output reports a failure has one warning", async () => {
  const answer = `I could not access the diff.\n${NO_FINDINGS}`;
  const { warnings } = await checkFiles({
    ...buildQueue(buildApproval()),
    ...buildRouting("correctness-reviewer", "holistic"),
    ...buildOutput("correctness-reviewer", answer),
    ...buildOutput("holistic", answer),
  });
  expect(warnings.map(({ dimension }) => dimension)).toEqual(["correctness-reviewer", "holistic"]);
});
