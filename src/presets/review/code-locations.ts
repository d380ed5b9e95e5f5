import type { CodeLocation } from "../../transcript/answers/model.ts";

export function formatCodeLocation({ path, line }: CodeLocation): string {
  return `${path}:${line ?? ""}`;
}

/** Returns a test of whether one of `locations` is in a file. A Markdown finding may give only the last segments of its path. */
export function createFileMatcher(locations: readonly CodeLocation[] = []): (path: string) => boolean {
  const spellings = new Set<string>();
  for (const path of new Set(locations.map(({ path }) => path))) {
    spellings.add(path);
    for (const { index } of path.matchAll(/\/(?=.)/g)) spellings.add(path.slice(index + 1));
  }
  return (path) => spellings.has(path);
}
