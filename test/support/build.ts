// Builders for the parts of a run. The tests and the benchmark share them.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Paths to contents. Text and bytes are written as they are, and anything else as JSON. */
export type Files = Record<string, unknown>;

export function toFileContent(value): string | Uint8Array {
  return typeof value === "string" || value instanceof Uint8Array ? value : JSON.stringify(value);
}

export function writeFiles(root: string, files: Files) {
  mkdirSync(root, { recursive: true });
  for (const [name, value] of Object.entries(files)) {
    if (value === undefined) continue;
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), toFileContent(value));
  }
  return root;
}

export const prefixPaths = (directory: string, files: Files) =>
  Object.fromEntries(Object.entries(files).map(([name, value]) => [`${directory}/${name}`, value]));

export const toJsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export const buildQueue = (...items) => ({ "agent_output.json": { items, errors: [] } });
export const buildSubmission = (event, body = "Summary.") => ({ type: "submit_pull_request_review", event, body });
export const buildApproval = (body?) => buildSubmission("APPROVE", body);
export const buildInlineComment = (body = "**nitpick (non-blocking):** Sort these.", extraFields = {}) => ({
  type: "create_pull_request_review_comment",
  path: "src/cart.ts",
  line: 12,
  body,
  ...extraFields,
});
export const buildResolution = (id) => ({ type: "resolve_pull_request_review_thread", thread_id: id });
export const buildComment = (body = "Triage done.") => ({ type: "add_comment", body });

export const BLOCKING = "**issue (blocking):** The total is wrong.";
export const buildOutput = (agent, content: unknown = { findings: [] }) => ({ [`review/out/${agent}.json`]: content });
export const CORRECTNESS = buildOutput("correctness-reviewer");
export const VALIDATOR = buildOutput("claim-validator", { claims: [] });
export const buildDepthPlan = (depth) => ({ "review/rereview-plan.json": { depth } });
export const buildRouting = (...names) => ({ "review/routing.json": { enabledReviewers: names, lensesToSpawn: [] } });
export const buildTaskPlan = (completed: string[], pending: string[] = []) => ({
  "review/plan.json": {
    phases: [
      {
        tasks: [
          ...completed.map((id) => ({ id, status: "completed" })),
          ...pending.map((id) => ({ id, status: "pending" })),
        ],
      },
    ],
  },
});

export const claude = {
  start: { type: "system", subtype: "init", session_id: "s" },
  end: { type: "result", subtype: "success" },
  buildToolCall: (id, name, input) => ({
    type: "assistant",
    message: { content: [{ type: "tool_use", id, name, input }] },
  }),
  buildDispatch: (id, role, extraFields = {}) =>
    claude.buildToolCall(id, "Agent", { subagent_type: role, prompt: "Review.", ...extraFields }),
  buildToolResult: (id, content, details?, extraFields = {}) => ({
    type: "user",
    message: { content: [{ type: "tool_result", tool_use_id: id, content, ...extraFields }] },
    tool_use_result: details,
  }),
  buildAnswer: (id, text = '{"findings": []}') =>
    claude.buildToolResult(id, `${text}\nagentId: a-${id}`, {
      status: "completed",
      agentId: `a-${id}`,
      content: [{ type: "text", text }],
    }),
  buildFailure: (id) => claude.buildToolResult(id, "Overloaded", "Error", { is_error: true }),
  buildLaunch: (id) => claude.buildToolResult(id, "Launched.", { status: "async_launched", agentId: `a-${id}` }),
  buildNotification: (id, status, summary = "") => ({
    type: "system",
    subtype: "task_notification",
    task_id: `a-${id}`,
    status,
    summary,
  }),
  buildMessage: (id, text) => ({
    type: "assistant",
    parent_tool_use_id: id,
    message: { content: [{ type: "text", text }] },
  }),
  buildPost: (id, { type, ...fields }) => [
    claude.buildToolCall(id, `mcp__safeoutputs__${type}`, fields),
    claude.buildToolResult(id, "Queued."),
  ],
  buildShellCall: (id, command, extraFields?) => [
    claude.buildToolCall(id, "Bash", { command }),
    claude.buildToolResult(id, "", undefined, extraFields),
  ],
  buildFileWrite: (id, file_path) => [
    claude.buildToolCall(id, "Write", { file_path }),
    claude.buildToolResult(id, "Written."),
  ],
  buildFinishedDispatch: (id, role, text?, extraFields?) => [
    claude.buildDispatch(id, role, extraFields),
    claude.buildAnswer(id, text),
  ],
};

export const buildClaudeLog = (...records) => ({
  "agent-stdio.log": toJsonLines([claude.start, ...records.flat(3), claude.end]),
});

export const buildLedgerRecord = (record) => ({
  ledgerVersion: 1,
  at: "2026-12-01T10:00:00.000Z",
  nonce: "n",
  ...record,
});
export const buildOpenRecord = (id, role, extraFields = {}) =>
  buildLedgerRecord({ event: "open", id, run: "local", role, ...extraFields });
export const buildSettleRecord = (id, extraFields = {}) => buildLedgerRecord({ event: "settle", id, ...extraFields });
export const buildLedger = (...records) => ({ "review/ledger.jsonl": toJsonLines(records) });
