import { readSettingsFile } from "../../base/disk.ts";
import { UserError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { asObject } from "../../base/json.ts";
import { parseYaml } from "../../base/yaml.ts";

/** A Markdown file whose text is `opening + yaml + body`. */
export interface WorkflowFile {
  readonly path: string;
  /** Up to and including the first `---` line. */
  readonly opening: string;
  readonly yaml: string;
  /** From the second `---` line on. */
  readonly body: string;
  readonly frontmatter: JsonObject;
}

const FRONTMATTER = /^(\s*---[ \t]*\r?\n)((?:[^\n]*\n)*?)(?=---[ \t]*\r?(?:\n|$))/;

export const NO_FRONTMATTER = { opening: "", yaml: "", frontmatter: {} };

/**
 * Reads the workflows among `paths`. A glob also matches a README and imports, which have no `on`. Those are skipped,
 * unless no file has `on`. Throws a `UserError` if a frontmatter is invalid, or if a file to edit has none.
 */
export function readWorkflowFiles(paths: readonly string[]): { files: WorkflowFile[]; skippedPaths: string[] } {
  const candidates = paths.map((path) =>
    parseWorkflowFile(readSettingsFile(path, "workflow", "Pass a gh-aw workflow's .md file."), path),
  );
  const workflows = candidates.filter(({ frontmatter }) => "on" in frontmatter);
  const files = workflows.length > 0 ? workflows : candidates;
  const invalidPath = files.find(({ opening }) => opening === "")?.path;
  if (invalidPath !== undefined) {
    throw new UserError(
      `${invalidPath} has no frontmatter between two --- lines. Pass the workflow's .md file, not its .lock.yml.`,
    );
  }
  return { files, skippedPaths: candidates.flatMap((file) => (files.includes(file) ? [] : file.path)) };
}

/** Reads an import or an agent file. */
export function readReferencedFile(path: string): WorkflowFile {
  return parseReferencedFile(readSettingsFile(path, "file", "The workflow references it."), path);
}

/** `init` does not edit such a file, so an invalid frontmatter counts as none. */
export function parseReferencedFile(text: string, path: string): WorkflowFile {
  try {
    return parseWorkflowFile(text, path);
  } catch {
    return { path, body: text, ...NO_FRONTMATTER };
  }
}

function parseWorkflowFile(text: string, path: string): WorkflowFile {
  const [header, opening = "", yaml = ""] = FRONTMATTER.exec(text) ?? [];
  if (header === undefined) return { path, body: text, ...NO_FRONTMATTER };
  // Keep the opening's line breaks, so that an error has the file's line number.
  const frontmatter = asObject(parseYaml(opening.replace(/[^\n]/g, "") + yaml, `The frontmatter of ${path}`).value);
  return { path, opening, yaml, body: text.slice(header.length), frontmatter };
}
