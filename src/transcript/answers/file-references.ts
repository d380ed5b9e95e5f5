import type { FileReference } from "./verdict-model.ts";

const MAX_PATH_LENGTH = 300;
/** A directory of a file-based router, such as `(shop)/` or `[id]/`. */
const ROUTE_DIRECTORY = String.raw`\([\w.-]{1,60}\)/|\[{1,2}[\w.-]{1,60}\]{1,2}/`;
const PATH_RUN = String.raw`(?:[\w@.+~/\\\u00c0-\u1fff\u3040-\ud7ff-]{1,${MAX_PATH_LENGTH + 1}}|${ROUTE_DIRECTORY}){1,20}`;
/** A run of path characters, then a line number or the parenthesis of a call. */
const TOKEN = new RegExp(String.raw`(${PATH_RUN})(?:(?::|#L|\x60?,? \(?lines? )(\d{1,7})|(\())?`, "g");
const EXTENSION = /\.([a-z][a-z\d]{0,9})$/i;
/** Without a directory or a line number, only these tell a file from a property such as `user.name`. */
const KNOWN_EXTENSIONS: ReadonlySet<string> = new Set(
  (
    "bash c cc cfg cjs clj conf cpp cs csproj css csv cts dart erl ex exs go gradle graphql h hpp hs html ini ipynb java " +
    "js json jsx kt kts lock lua md mdx mjs mod mts php pl proto ps1 py rb rs rst scala scss sh sql svelte svg swift tf " +
    "toml ts tsx txt vue xml yaml yml zig"
  ).split(" "),
);
const KNOWN_BASENAME = /^(?:(?:Docker|Make|Gem|Rake|Jenkins|Proc)file|CODEOWNERS|LICENSE|\.(?:env|\w+ignore|\w+rc))$/;
const PRODUCT_NAME = /^(?:Node|Next|Nuxt|Vue|React|Express|Three)\.js$/;

/** Returns the tokens of `text` that have the form of a file's path. Takes linear time. */
export function findFileReferences(text: string): FileReference[] {
  const references: FileReference[] = [];
  for (const [, token = "", line, parenthesis] of text.matchAll(TOKEN)) {
    if (parenthesis || token.length > MAX_PATH_LENGTH) continue;
    const path = normalizePath(token);
    if (isFilePath(path, line !== undefined)) references.push({ path, line: line ? Number(line) : undefined });
  }
  return references;
}

/** Whether two spellings can denote one file: the shorter is the last segments of the longer. */
export function isSameFile(a: string, b: string): boolean {
  return a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);
}

/** Whether `text` names the file at `path`, in a spelling for which `isSameFile` holds. The name may have any form. */
export function mentionsFile(text: string, path: string): boolean {
  const basename = getBasename(path);
  if (basename === "") return false;
  for (let index = text.indexOf(basename); index >= 0; index = text.indexOf(basename, index + basename.length)) {
    const end = index + basename.length;
    const continuesName = /^(?:[\w-]|[./]\w)/.test(text.slice(end, end + 2));
    if (continuesName || /[\w.-]/.test(text[index - 1] ?? "")) continue;
    const prefix = text.slice(Math.max(0, index - MAX_PATH_LENGTH), index);
    const directory = /[/\\]$/.test(prefix) ? (prefix.match(TOKEN)?.at(-1) ?? "") : "";
    // A directory that starts with a slash may be the tail of one with other characters, such as a space.
    const spelling = normalizePath(directory + basename).replace(/^\/+/, "");
    if (isSameFile(spelling, path)) return true;
  }
  return false;
}

export function getBasename(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function normalizePath(token: string): string {
  let end = token.length;
  while (token[end - 1] === ".") end -= 1;
  return token
    .slice(0, end)
    .replaceAll("\\", "/")
    .replace(/^(?:\.{1,3}\/)+/, "");
}

function isFilePath(path: string, hasLine: boolean): boolean {
  const isUrl = path.startsWith("//");
  if (isUrl || PRODUCT_NAME.test(path)) return false;
  const basename = getBasename(path);
  if (KNOWN_BASENAME.test(basename)) return true;
  const extension = EXTENSION.exec(basename)?.[1];
  const hasDirectory = basename !== path;
  if (extension === undefined) return hasDirectory && hasLine;
  return hasDirectory || hasLine || (KNOWN_EXTENSIONS.has(extension) && !basename.startsWith(`.${extension}`));
}
