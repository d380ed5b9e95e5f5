import type { ToolCall } from "./model.ts";

/** GitHub Actions checks a repository out at `NAME/NAME` in the runner's work directory. */
const ACTIONS_WORKSPACE = /^(?:\/[^/]+){0,6}?\/(?:_?work|__w)\/([^/]{1,100})\/\1(?=\/)/;

/** For a log that does not record its working directory, as that of Gemini CLI without a sub-agent. */
export function inferWorkingDirectory(calls: readonly ToolCall[]): string | undefined {
  for (const { editedPaths, readPaths = [] } of calls) {
    for (const path of [...editedPaths, ...readPaths]) {
      const [workspace] = ACTIONS_WORKSPACE.exec(path) ?? [];
      if (workspace) return workspace;
    }
  }
  return undefined;
}
