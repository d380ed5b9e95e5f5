// Decides whether a command that does not name its files can have changed one that a policy's entry matches.
import { posix } from "node:path";
import { expandBraces } from "../base/braces.ts";
import { compileGlob, compileShellWildcard, hasGlobSyntax } from "../base/glob.ts";
import type { EditScope } from "../transcript/edit-scopes.ts";
import { GENERATED_PATH } from "../transcript/shell-edits.ts";

/** Linux's `PATH_MAX`. */
const MAX_PATH_LENGTH = 4096;

/** Returns a predicate of the scopes that can contain a match of `entry`, which is a glob unless `isExact`. */
export function compileScopeMatcher(entry: string, isExact: boolean): (scope: EditScope) => boolean {
  if (!isExact && entry.startsWith("!")) {
    const isOutside = compileGlob(hasGlobSyntax(entry.slice(1)) ? entry : posix.join(entry, "**"));
    return ({ kind, path, namePattern = "" }) =>
      kind === "search" && !posix.isAbsolute(path) && !GENERATED_PATH.test(namePattern) && isOutside(path);
  }
  const globs = (isExact ? undefined : expandBraces(entry)) ?? [entry];
  const matchers = globs.map((glob) => compileAlternative(posix.normalize(glob).replace(/\/$/, ""), isExact));
  return (scope) => scope.path.length <= MAX_PATH_LENGTH && matchers.some((matches) => matches(scope));
}

function compileAlternative(glob: string, isExact: boolean): (scope: EditScope) => boolean {
  const segments = glob.split("/");
  const segmentMatchers = segments.map((segment) => compileSegment(segment, isExact));
  const globstarIndex = isExact ? -1 : segments.findIndex((segment) => segment.startsWith("**"));
  const entryName = segments.at(-1) ?? "";
  return ({ kind, path, namePattern }) => {
    const names = path === "" ? [] : path.split("/");
    if (kind === "file" || posix.isAbsolute(path) !== posix.isAbsolute(glob)) return false;
    // Below `**`, the entry does not say which directories have a match, so removing one of them is no evidence.
    const isBelowGlobstar = globstarIndex >= 0 && names.length > globstarIndex;
    if (isBelowGlobstar && kind === "tree") return false;
    const comparedNames = names.slice(0, isBelowGlobstar ? globstarIndex : segments.length);
    const selectedName = namePattern ?? (posix.extname(path) === "" ? undefined : names.at(-1));
    return (
      comparedNames.every((name, index) => segmentMatchers[index]?.(name)) &&
      (kind === "tree" || selectedName === undefined || canSelectEntry(selectedName, entryName))
    );
  };
}

/** Returns a predicate of the names, which can have shell wildcards, that can be the directory `segment`. */
function compileSegment(segment: string, isExact: boolean): (name: string) => boolean {
  if (isExact || !hasGlobSyntax(segment))
    return (name) => name === segment || (name.includes("*") && compileShellWildcard(name)(segment));
  const matchesSegment = compileGlob(segment);
  return (name) => posix.extname(name) === "" && matchesSegment(name);
}

/** Whether a file can match both `namePattern` and `entryName`. An entry without an extension can be a directory. */
function canSelectEntry(namePattern: string, entryName: string): boolean {
  if (GENERATED_PATH.test(namePattern) || namePattern.length > MAX_PATH_LENGTH) return false;
  const [extension, entryExtension] = [posix.extname(namePattern), posix.extname(entryName)];
  if (entryExtension === "" || hasGlobSyntax(entryExtension)) return true;
  if (!hasGlobSyntax(entryName)) return compileShellWildcard(namePattern)(entryName);
  return extension === "" || hasGlobSyntax(extension) || extension === entryExtension;
}
