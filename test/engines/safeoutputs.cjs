#!/usr/bin/env node
// A mock of gh-aw's safe outputs: `QUEUE serve` is the MCP server, and `QUEUE TYPE .` the command.
const { appendFileSync, readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const [queuePath, command] = process.argv.slice(2);
const TYPES = [
  "submit_pull_request_review",
  "create_pull_request_review_comment",
  "add_comment",
  "noop",
  "missing_tool",
];
const stringSchema = { type: "string" };
const inputSchema = {
  type: "object",
  properties: { event: stringSchema, body: stringSchema, path: stringSchema, line: { type: "number" } },
};

function enqueueItem(type, fields) {
  appendFileSync(queuePath, `${JSON.stringify({ type, ...fields })}\n`);
  return '{"result":"success"}';
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "safeoutputs", version: "1" },
  }),
  "tools/list": () => ({ tools: TYPES.map((name) => ({ name, description: name, inputSchema })) }),
  "tools/call": (call) => ({ content: [{ type: "text", text: enqueueItem(call.name, call.arguments) }] }),
};

if (command === "serve") {
  createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const response = METHODS[method]
      ? { result: METHODS[method](params) }
      : { error: { code: -32601, message: "unknown" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...response }));
  });
} else {
  console.log(enqueueItem(command, JSON.parse(readFileSync(0, "utf8"))));
}
