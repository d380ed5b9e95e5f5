import { expect, test } from "vitest";
import { buildApproval, buildClaudeLog, buildQueue, CORRECTNESS, claude } from "../../support/build.ts";
import { checkFiles } from "../../support/cli.ts";

const SUCCESS = { result: "success" };
const CONTENT = [{ type: "text", text: JSON.stringify(SUCCESS) }];

async function checkScriptBeforeAnswer(output) {
  const log = buildClaudeLog(
    claude.buildToolCall("script", "Bash", { command: "bash post.sh" }),
    claude.buildToolResult("script", output),
    claude.buildFinishedDispatch("1", "correctness-reviewer"),
  );
  return (await checkFiles({ ...buildQueue(buildApproval()), ...CORRECTNESS, ...log })).codes;
}

test.for([
  { response: SUCCESS },
  { response: [SUCCESS] },
  { response: [{ result: "error" }, SUCCESS] },
  { response: CONTENT },
  { response: { jsonrpc: "2.0", id: 1, result: { content: CONTENT } } },
])("a script that prints %j has posted", async ({ response }) => {
  for (const indent of [0, 2]) {
    expect(await checkScriptBeforeAnswer(JSON.stringify(response, null, indent))).toEqual(["posted-before-answer"]);
  }
});

test.for([
  'mock.js:3:[{"result":"success"}]',
  'const responses = [{"result":"success"}];',
  '[{"job":"build","result":"success"}]',
  '{"build":{"result":"success"}}',
  '[{"result":"error"}]',
])("a script that prints %s has not posted", async (output) => {
  expect(await checkScriptBeforeAnswer(output)).toEqual([]);
});
