import { dirname, join } from "node:path";
import glob from "fast-glob";
import { hasPath, readText } from "./cli.ts";

const listAnchors = (page) =>
  Array.from(readText(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** The links in the manual below a directory that lead to no file, or to no heading in it. */
export function findBrokenLinks(top) {
  return glob.sync(["README.md", "docs/*.md"], { cwd: top, absolute: true }).flatMap((page) =>
    Array.from(readText(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)).flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return hasPath(target) && (!anchor || listAnchors(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
}
