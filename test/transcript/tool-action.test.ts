import { expect, test } from "vitest";
import { findScriptCommandIndex, parseCommandPattern } from "../../src/transcript/command-matching.ts";
import { listLiterallyWrittenFiles, listWrittenFiles } from "../../src/transcript/file-writes.ts";
import { normalizeToolCall } from "../../src/transcript/tool-action.ts";

const buildShellCall = (scriptText, outcome = "succeeded") => ({
  ...normalizeToolCall({ toolName: "Bash", scriptText }),
  outcome,
});

const listPostRequests = (script) =>
  buildShellCall(script).postRequests.map(({ commandIndex: _, ...request }) => request);

test.for([
  [
    "safeoutputs add-comment --body 'a b' --item_number=4",
    [{ type: "add_comment", fields: { body: "a b", item_number: "4" } }],
  ],
  ["safeoutputs add_comment --body $'a\\nb'", [{ type: "add_comment", fields: { body: "a\nb" } }]],
  [`printf '{"body":"x"}' | safeoutputs add_comment .`, [{ type: "add_comment", fields: { body: "x" } }]],
  [`cat <<'E' | safeoutputs noop .\n{"message":"$m"}\nE`, [{ type: "noop", fields: { message: "$m" } }]],
  [`cat <<E | safeoutputs noop .\n{"message":"$m"}\nE`, [{ type: "noop" }]],
  ["echo {} | { read line; safeoutputs noop .; }", [{ type: "noop" }]],
  ["safeoutputs add_comment . < p.json", [{ type: "add_comment", payloadFile: "p.json" }]],
  ["echo {} > p.json; safeoutputs add_comment . < p.json", [{ type: "add_comment" }]],
  ['safeoutputs add_comment --body "$(cat b)"', [{ type: "add_comment" }]],
  ["safeoutputs add_labels --labels a,b", [{ type: "add_labels" }]],
  ["safeoutputs --help; safeoutputs noop --help; echo safeoutputs noop; command -v safeoutputs", []],
] as const)("%j posts %j", ([script, expected]) => {
  expect(listPostRequests(script)).toEqual(expected);
});

test("a payload is traced through a pipeline of any length", () => {
  const script = `echo {} | ${"cat | ".repeat(30_000)}safeoutputs noop .`;
  expect(listPostRequests(script)).toEqual([{ type: "noop", fields: {} }]);
});

test.for(["mcp__safeoutputs__add_comment", "safeoutputs-add-comment", "mcp_safeoutputs_add_comment"])(
  "the tool %s posts",
  (toolName) => {
    expect(normalizeToolCall({ toolName, input: { body: "x" } }).postRequests).toEqual([
      { type: "add_comment", fields: { body: "x" } },
    ]);
  },
);

test.for([
  ["echo x > a", ["a"], ["a"]],
  ["node x.js > a 2> b", ["a"], []],
  ["cat > a <<E\nx\nE", ["a"], ["a"]],
  ["printf x | tee -a a > /dev/null", ["a"], ["a"]],
  ["node x.js | tee a", ["a"], []],
  ["{ echo x; } > a", ["a"], ["a"]],
  ["[[ a > b ]]; (( 1 > 0 ))", [], []],
] as const)("%j writes %j, and types %j", ([script, writtenFiles, literallyWrittenFiles]) => {
  const call = buildShellCall(script);
  expect([listWrittenFiles(call), listLiterallyWrittenFiles(call)]).toEqual([writtenFiles, literallyWrittenFiles]);
});

test.for([
  ["cd lib && timeout 60 npx -y tsx ./dispatch.ts", true],
  ["node --import tsx lib/dispatch.ts", true],
  ["node --check dispatch.ts", false],
  ["cat dispatch.ts", false],
  ["node my-dispatch.ts", false],
] as const)("%j executes dispatch.ts: %s", ([script, expected]) => {
  expect(findScriptCommandIndex(buildShellCall(script), "dispatch.ts") !== undefined).toBe(expected);
});

test("a command pattern is exactly one command", () => {
  expect(["CI=1 npm test", "a && b", "A=1", ""].map(parseCommandPattern)).toEqual([
    ["npm", "test"],
    undefined,
    undefined,
    undefined,
  ]);
});

test("a denied call runs no command and writes no file", () => {
  const countEffects = (call) => [
    Number(findScriptCommandIndex(call, "npm test") === 0),
    listWrittenFiles(call).length,
  ];
  expect(countEffects(buildShellCall("npm test --silent > log"))).toEqual([1, 1]);
  expect(countEffects(buildShellCall("npm test --silent > log", "denied"))).toEqual([0, 0]);
});
