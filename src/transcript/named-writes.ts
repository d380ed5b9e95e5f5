// Every file that a call names as its target. `edits.ts` has only those that change the project's sources.
import type { FileAccess } from "./file-reads.ts";
import { toCheckoutPath } from "./file-reads.ts";
import type { TranscriptContent } from "./model.ts";
import { isNotFailedOrDenied } from "./model.ts";
import { ANY_FILE, listShellEdits, MAY_EDIT_FILES } from "./shell-edits.ts";
import { getWorkspace } from "./workspace.ts";

/** Includes build output, logs and files outside the checkout. */
export function listNamedWrites(content: TranscriptContent): FileAccess[] {
  const workspace = getWorkspace(content);
  return content.calls.flatMap((call) => {
    const commands = call.outcome === "denied" ? [] : (call.script?.getCommandsIfMentioned(MAY_EDIT_FILES) ?? []);
    const toolPaths = isNotFailedOrDenied(call)
      ? call.editedPaths.map((path) => workspace.resolvePath(path, call))
      : [];
    const shellPaths = commands.flatMap((command) =>
      [...command.outputFiles, ...listShellEdits(command)]
        .filter((path) => path !== ANY_FILE && !path.startsWith("/dev/"))
        .map((path) => workspace.resolvePath(path, call, command)),
    );
    return [...toolPaths, ...shellPaths].flatMap((absolutePath) => {
      const path = absolutePath && toCheckoutPath(workspace, absolutePath);
      return path ? { call, path } : [];
    });
  });
}
