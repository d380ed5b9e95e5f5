// Which edits make earlier work stale. Only the order and the location of an edit are saved, never its path.

import type * as z from "zod/mini";
import { defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import { compileGlob } from "../base/glob.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import type { FileEdit } from "../transcript/edits.ts";
import { listFileEdits } from "../transcript/edits.ts";
import type { ToolCall } from "../transcript/model.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import type { OptionTypes } from "./option-types.ts";

/** A tool call that changed the project's files. */
export type Edit = Pick<ToolCall, "order" | "location">;

export interface EditFilter {
  /** Globs of the files whose edits do not count. The default is documentation, and `[]` ignores nothing. */
  readonly ignore?: readonly string[] | undefined;
  /** If set, only edits of files that match one of these globs count. */
  readonly only?: readonly string[] | undefined;
}

/** The default of `ignore`. */
const DOCUMENTATION_PATH =
  /\.(?:mdx?|markdown|rst)$|(?:^|\/)(?:(?:UN)?LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CHANGES)(?:-[\w.-]{1,20}(?<!\.[a-z]{1,4}))?(?:\.txt)?$/i;

const EDIT_CODEC = defineObjectCodec<Edit>({ order: ["order", NUMBER], location: ["where", STRING] });

export function createIgnoreSchema(types: OptionTypes): z.ZodMiniOptional<z.ZodMiniArray<z.ZodMiniString<string>>> {
  const description =
    "Globs of the files whose edits need no new run. The default is Markdown, reStructuredText, licences and changelogs.";
  return types.describeOptional(description, types.array(types.glob()));
}

/** Returns the calls that edited a file which `filter` selects, in order. A run without a usable log has none. */
export function listEdits(run: Run, filter: EditFilter = {}): readonly Edit[] {
  return run.extractFromLog(createEditsExtract(filter)) ?? [];
}

export function findLastEdit(run: Run, filter: EditFilter = {}, beforeOrder = END_OF_LOG): Edit | undefined {
  return listEdits(run, filter).findLast(({ order }) => order < beforeOrder);
}

/** An edit of unknown files, such as a merge, passes every filter. */
export function createEditPredicate({ ignore, only }: EditFilter): (edit: Pick<FileEdit, "path">) => boolean {
  const isIgnored = ignore ? createGlobMatcher(ignore) : (path: string): boolean => DOCUMENTATION_PATH.test(path);
  const isSelected = only ? createGlobMatcher(only) : (): boolean => true;
  return ({ path }) => path === undefined || (isSelected(path) && !isIgnored(path));
}

/** The part of an extract's id that stands for `filter`. */
export function formatEditFilter({ ignore, only }: EditFilter): string {
  return `${only ? ` of ${JSON.stringify(only)}` : ""}${ignore ? ` ignoring ${JSON.stringify(ignore)}` : ""}`;
}

function createEditsExtract(filter: EditFilter): LogExtract<readonly Edit[]> {
  return {
    id: `edits${formatEditFilter(filter)}`,
    codec: EDIT_CODEC.list,
    extract(content) {
      const edits = listFileEdits(content).filter(createEditPredicate(filter));
      return Array.from(new Set(edits.map(({ call }) => call)), ({ order, location }) => ({ order, location }));
    },
  };
}

/** As in .gitignore, a glob without `/` matches in any directory. */
function createGlobMatcher(globs: readonly string[]): (path: string) => boolean {
  const matchers = globs.map((glob) => {
    const pattern = glob.includes("/") ? glob.replace(/\/$/, "/**") : glob.replace(/^!?/, "$&**/");
    return compileGlob(pattern.replace(/^\.\//, ""));
  });
  return (path) => matchers.some((matches) => matches(path));
}
