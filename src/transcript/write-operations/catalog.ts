// The calls that write to GitHub directly, as plain data. The start-up filter, the hook's matcher and the parsers all
// derive from these two lists. The uncached `start` bundle includes this file, so it must stay small.

const SUBMISSION = "submit_pull_request_review";
const INLINE_COMMENT = "create_pull_request_review_comment";
const COMMENT = "add_comment";
const ISSUE = "create_issue";
const PULL_REQUEST = "create_pull_request";
const MERGE = "merge_pull_request";
const PUSH = "push_to_pull_request_branch";

export interface WriteCommand {
  /** The program and its subcommands. */
  readonly words: readonly string[];
  /** The type of the matching safe output. It is `undefined` if the arguments decide it. */
  readonly type?: string;
}

export const WRITE_COMMANDS: readonly WriteCommand[] = [
  { words: ["gh", "pr", "review"], type: SUBMISSION },
  { words: ["gh", "pr", "comment"], type: COMMENT },
  { words: ["gh", "issue", "comment"], type: COMMENT },
  { words: ["gh", "issue", "create"], type: ISSUE },
  { words: ["gh", "issue", "new"], type: ISSUE },
  { words: ["gh", "pr", "create"], type: PULL_REQUEST },
  { words: ["gh", "pr", "new"], type: PULL_REQUEST },
  { words: ["gh", "pr", "revert"], type: PULL_REQUEST },
  { words: ["gh", "pr", "merge"], type: MERGE },
  { words: ["gh", "api"] },
  { words: ["git", "push"], type: PUSH },
  // claude-code-action's wrapper of `git push`.
  { words: ["git-push.sh"], type: PUSH },
];

export interface WriteRoute {
  readonly method: string;
  /** The path below `repos/OWNER/REPO/`, with `*` for a number. */
  readonly path: string;
  readonly type: string;
}

/** The REST requests of `gh api`. */
export const WRITE_ROUTES: readonly WriteRoute[] = [
  { method: "POST", path: "pulls/*/reviews", type: SUBMISSION },
  { method: "POST", path: "pulls/*/reviews/*/events", type: SUBMISSION },
  { method: "POST", path: "pulls/*/comments", type: INLINE_COMMENT },
  { method: "POST", path: "issues/*/comments", type: COMMENT },
  { method: "POST", path: "issues", type: ISSUE },
  { method: "POST", path: "pulls", type: PULL_REQUEST },
  { method: "PUT", path: "pulls/*/merge", type: MERGE },
];

export interface WriteTool {
  /** The tool's name without its server's. */
  readonly name: string;
  readonly type: string;
  /** Whether a call with this input writes. By default every call does. */
  isWrite?(input: Readonly<Record<string, unknown>>): boolean;
  /** Each call replaces the content of the previous one. */
  readonly isRevisable?: true;
}

/** The tools of GitHub's MCP server and of claude-code-action. A review without `event` stays pending. */
export const WRITE_TOOLS: readonly WriteTool[] = [
  {
    name: "pull_request_review_write",
    type: SUBMISSION,
    isWrite: ({ method, event }) => method === "submit_pending" || (method === "create" && Boolean(event)),
  },
  { name: "create_pull_request_review", type: SUBMISSION, isWrite: ({ event }) => Boolean(event) },
  { name: "submit_pending_pull_request_review", type: SUBMISSION },
  { name: "create_and_submit_pull_request_review", type: SUBMISSION },
  { name: "add_comment_to_pending_review", type: INLINE_COMMENT },
  { name: "add_pull_request_review_comment", type: INLINE_COMMENT },
  { name: "create_inline_comment", type: INLINE_COMMENT, isWrite: ({ confirmed }) => confirmed !== false },
  { name: "add_issue_comment", type: COMMENT, isWrite: ({ body }) => Boolean(body) },
  { name: "update_claude_comment", type: COMMENT, isRevisable: true },
  { name: "issue_write", type: ISSUE, isWrite: ({ method }) => method === "create" },
  { name: "create_issue", type: ISSUE },
  { name: "create_pull_request", type: PULL_REQUEST },
  { name: "merge_pull_request", type: MERGE },
  { name: "push_files", type: PUSH },
  { name: "create_or_update_file", type: PUSH },
  { name: "delete_file", type: PUSH },
  { name: "commit_files", type: PUSH },
  { name: "delete_files", type: PUSH },
];

/** Returns the entry whose name ends `toolName`, after the name of a server. */
export function findWriteTool(toolName: string): WriteTool | undefined {
  const hasServerPrefix = ({ name }: WriteTool): boolean => /[-_.]/.test(toolName.at(-name.length - 1) ?? "");
  return WRITE_TOOLS.find((tool) => toolName.endsWith(tool.name) && hasServerPrefix(tool));
}

/** For each of `WRITE_COMMANDS`, a pattern for each of its words. */
let commandPatterns: readonly (readonly RegExp[])[] | undefined;

/** Whether `scriptText` has every word of some command. It is false only if the script runs none of them. */
export function mayRunWriteCommand(scriptText: string): boolean {
  if (!/\b(?:gh|git)\b/.test(scriptText)) return false;
  commandPatterns ??= WRITE_COMMANDS.map(({ words }) =>
    words.flatMap((word) => word.split(/\W/)).map((part) => new RegExp(String.raw`\b${part}\b`)),
  );
  return commandPatterns.some((patterns) => patterns.every((pattern) => pattern.test(scriptText)));
}
