// Compares the paths and globs of a policy with the files that calls read or edited.
import { posix } from "node:path";
import { expandBraces } from "../base/braces.ts";
import { deduplicate, groupBy } from "../base/collections.ts";
import { compileGlob, compileShellWildcard, hasGlobSyntax } from "../base/glob.ts";
import { normalizeUnicode } from "../base/unicode.ts";
import type { FileAccess } from "../transcript/file-reads.ts";
import { LogPaths } from "../transcript/log-paths.ts";
import type { ToolCall } from "../transcript/model.ts";

/** Linux's `PATH_MAX`. No file has a longer path. */
const MAX_PATH_LENGTH = 4096;
/** A path that is not written as an absolute one, and can lead out of the working directory. */
const INDIRECT_PATH = /^(?:~|\.\.|\$HOME|\$GITHUB_WORKSPACE)\//;

/** Returns a function that lists, in order, the calls that access a path, or a glob or a directory unless `isExact`. */
export function createPathFinder(
  accesses: readonly FileAccess[],
  isExact: boolean,
  workingDirectory: string | undefined,
): (entry: string) => ToolCall[] {
  const paths = new LogPaths(workingDirectory);
  const spellings = accesses
    .filter(({ path }) => path.length <= MAX_PATH_LENGTH)
    .flatMap(({ call, path }) =>
      ((call.script && path.includes(",") && expandBraces(path)) || [path])
        .flatMap((expansion) => listPathForms(normalizeUnicode(expansion), workingDirectory && paths.root))
        .map((form) => ({ call, path: form })),
    );
  const accessesByPath = groupBy(spellings, ({ path }) => path);
  const wildcardAccesses = spellings
    .filter(({ call, path }) => call.script && path.includes("*"))
    .map((access) => ({ ...access, coversPath: compileShellWildcard(access.path) }));

  const findByPath = (path: string): FileAccess[] => [
    ...(accessesByPath.get(path) ?? []),
    ...wildcardAccesses.filter(({ coversPath }) => coversPath(path)),
  ];
  const findByGlob = (glob: string): FileAccess[] => {
    const matches = compileGlob(hasGlobSyntax(glob) ? glob.replace(/\/$/, "/**") : posix.join(glob, "**"));
    const isInScope = (path: string): boolean => posix.isAbsolute(path) === posix.isAbsolute(glob.replace(/^!/, ""));
    return [...accessesByPath].flatMap(([path, group]) => (isInScope(path) && matches(path) ? group : []));
  };
  return (entry) => {
    const resolved = INDIRECT_PATH.test(entry) ? paths.resolve(paths.root, entry) : undefined;
    const path = normalizeUnicode(resolved ?? entry).replace(/^(!?)\.\//, "$1");
    const isNegated = !isExact && path.startsWith("!");
    const found = [...(isNegated ? [] : findByPath(path)), ...(isExact ? [] : findByGlob(path))];
    return deduplicate(found.map(({ call }) => call)).sort((a, b) => a.order - b.order);
  };
}

/** Returns the relative and the absolute form of `path`. Without `workingDirectory`, any of its ancestors can be that. */
function listPathForms(path: string, workingDirectory: string | undefined): string[] {
  if (!posix.isAbsolute(path)) return workingDirectory ? [path, posix.join(workingDirectory, path)] : [path];
  if (workingDirectory) return [path];
  return [path, ...Array.from(path.matchAll(/\//g), ({ index }) => path.slice(index + 1))];
}
