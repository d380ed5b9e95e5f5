import { appendFileSync, existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { writeAtomically } from "../../base/write.ts";

/** A constant, so that the same package always gives the same bytes. */
const MODIFICATION_TIME = Date.UTC(2000, 0);
/** They override a `*.tgz` in a `.gitignore` above, as in GitHub's for Node, and line-ending conversion and Git LFS. */
const GIT_SETTINGS = { ".gitignore": "!*.tgz", ".gitattributes": "*.tgz binary -filter" };

/** Writes the package of `binaryPath` as a tarball that npm can also install. Returns whether `tarballPath` changed. */
export function packGate(binaryPath: string, tarballPath: string): boolean {
  const packageRoot = join(dirname(realpathSync(binaryPath)), "..");
  const listFiles = (directory: string): string[] =>
    readdirSync(join(packageRoot, directory))
      .sort()
      .map((name) => `${directory}/${name}`);
  const files = ["package.json", "LICENSE", ...listFiles("bin"), ...listFiles("dist")].map((path) => ({
    name: `package/${path}`,
    data: readFileSync(join(packageRoot, path)),
    attrs: { mode: path.startsWith("bin/") ? "755" : "644", mtime: MODIFICATION_TIME, uid: 0, gid: 0 },
  }));
  const tar = createTar(files);
  if (containsTar(tarballPath, tar)) return false;
  writeAtomically(tarballPath, gzipSync(tar));
  return true;
}

/** Makes git add `tarballPath`, and store its bytes unchanged. */
export function writeGitSettings(tarballPath: string): void {
  for (const [fileName, line] of Object.entries(GIT_SETTINGS)) {
    const path = join(dirname(tarballPath), fileName);
    const text = existsSync(path) ? readFileSync(path, "utf8") : "";
    const separator = text === "" || text.endsWith("\n") ? "" : "\n";
    if (!text.split(/\r?\n/).includes(line)) appendFileSync(path, `${separator}${line}\n`);
  }
}

/** Compares the uncompressed bytes, because zlib versions compress differently. */
function containsTar(tarballPath: string, tar: Uint8Array): boolean {
  try {
    return gunzipSync(readFileSync(tarballPath)).equals(tar);
  } catch {
    return false;
  }
}
