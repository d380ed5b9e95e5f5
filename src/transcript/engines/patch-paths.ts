const FILE_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)/gm;

/** Returns the files that `patch` changes. It is in the format of `apply_patch`, a tool of Codex and Copilot CLI. */
export function listPatchPaths(patch: string): string[] {
  return Array.from(patch.matchAll(FILE_HEADER), ([, path = ""]) => path.trim());
}
