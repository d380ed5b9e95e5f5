import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { getErrorCode } from "./errors.ts";

/** Linux's limit. A target such as `missing/../link` forms a cycle that the system reports as ENOENT. */
const MAX_LINK_COUNT = 40;

/** Returns the segments that lead from `baseDirectory` down to `path`, or `undefined` if `path` is outside `baseDirectory`. */
export function getRelativeSegments(baseDirectory: string, path: string): string[] | undefined {
  const relativePath = relative(baseDirectory, path);
  const segments = relativePath === "" ? [] : relativePath.split(sep);
  return segments[0] === ".." || isAbsolute(relativePath) ? undefined : segments;
}

/** Resolves the links in `path`, also if its last segments or a link's target do not exist yet. */
export function resolveLinks(path: string): string {
  return resolveWithinLimit(path, { linkCount: 0 });
}

function resolveWithinLimit(path: string, followed: { linkCount: number }): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    // For any other error, the caller's own read or write reports the cause.
    if (getErrorCode(error) !== "ENOENT" || dirname(path) === path) return resolve(path);
    const parent = resolveWithinLimit(dirname(path), followed);
    const isDanglingLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    if (!isDanglingLink || followed.linkCount >= MAX_LINK_COUNT) return join(parent, basename(path));
    followed.linkCount += 1;
    return resolveWithinLimit(resolve(parent, readlinkSync(path)), followed);
  }
}

/** Whether `path` is `baseDirectory` or below it, as it is written or with the links in both resolved. */
export function isInsideDirectory(baseDirectory: string, path: string): boolean {
  const resolvedBase = resolveLinks(baseDirectory);
  const passesThroughBase = (ancestor: string): boolean =>
    getRelativeSegments(resolvedBase, resolveLinks(ancestor)) !== undefined ||
    (dirname(ancestor) !== ancestor && passesThroughBase(dirname(ancestor)));
  // `resolve` drops the segment before `..`, but the system follows it first if it is a link.
  return passesThroughBase(resolve(path)) || passesThroughBase(resolveLinks(path));
}
