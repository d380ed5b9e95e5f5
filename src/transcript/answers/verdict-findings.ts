// Finds the findings of a Markdown answer: the items under a severity heading, and the lines with a severity label.
import { findFileReferences } from "./file-references.ts";
import type { Line } from "./verdict-lines.ts";
import { IMPLICIT_HEADING_LEVEL } from "./verdict-lines.ts";
import type { AnswerFinding, FileReference, Severity } from "./verdict-model.ts";
import { UNLOCATED_BLOCKER } from "./verdict-model.ts";
import {
  isNone,
  isResolved,
  parseBoldSeverityLabel,
  parseSeverityField,
  parseSeverityHeading,
  parseSeverityLabel,
} from "./verdict-severity.ts";
import { hasVerdictLabel } from "./verdict-statements.ts";
import { hasBlockingCount, parseRowSeverity, splitCells } from "./verdict-tables.ts";

/** The lines under a severity heading. */
interface Section {
  readonly severity: Severity;
  readonly depth: number;
  /** `empty` if it opens with "None". `prose` if it has had a paragraph and no item. */
  state: "new" | "empty" | "prose" | "items";
}

/** A heading, an item or a paragraph, with the lines below it. It is a finding if it has a severity. */
interface Block {
  readonly depth: number;
  readonly lines: Line[];
  severity: Severity | undefined;
}

/** The depth of a line orders headings, then paragraphs, then items by their indentation. */
const PARAGRAPH_DEPTH = IMPLICIT_HEADING_LEVEL + 1;
const MAX_FILE_COUNT = 20;
const LOCATION_FIELD = /^(?:files?|location|path|where)s?:/;
const DETAIL_FIELD =
  /^(?:files?|location|path|where|lines?|issue|problem|impact|why|fix|suggested fix|recommendation|evidence)s?:/;
const STATUS_FIELD = /^(?:(?:status|resolution|verdict): |(?:fixed|resolved|addressed)\b)/;
const RESOLVED_HEADING =
  /^(?:(?:previous(?:ly)?|prior|earlier|critical|blocking|issues|findings|items|now) ){0,3}(?:fixed|resolved|addressed)(?: (?:issues|findings|items|since .*|in .*))?(?: \(.*\))?:?$/;
const NO_CELLS: readonly string[] = [];
const TABLE_RULE = /^[\s:|-]+$/;

export function findMarkdownFindings(lines: readonly Line[]): AnswerFinding[] {
  const collector = new BlockCollector();
  lines.forEach((line, index) => {
    if (line.isBlockquote || TABLE_RULE.test(line.source)) return;
    const nextSource = line.text.includes("|") ? (lines[index + 1]?.source ?? "") : "";
    if (nextSource.includes("|") && TABLE_RULE.test(nextSource)) collector.addTableHeader(line);
    else collector.addLine(line);
  });
  const findings = collector.blocks.flatMap(({ severity, lines: blockLines }): AnswerFinding[] =>
    severity && !isResolvedBlock(blockLines) ? [{ format: "markdown", severity, files: listFiles(blockLines) }] : [],
  );
  // A count stands for findings that the answer does not list in a known format.
  const hasUnlistedBlocker = collector.hasBlockingCount && !findings.some(({ severity }) => severity === "blocking");
  return hasUnlistedBlocker ? [...findings, UNLOCATED_BLOCKER] : findings;
}

class BlockCollector {
  readonly blocks: Block[] = [];
  /** A summary table counts open blocking findings. */
  hasBlockingCount = false;
  /** The header of the table to which the next row belongs. */
  #headerCells = NO_CELLS;
  #block: Block | undefined;
  #section: Section | undefined;
  /** The depth of the enclosing heading that lists fixed findings. */
  #resolvedDepth: number | undefined;

  addTableHeader({ text }: Line): void {
    this.#headerCells = splitCells(text) ?? [];
  }

  addLine(line: Line): void {
    const depth = getDepth(line);
    if (this.#resolvedDepth !== undefined && depth > this.#resolvedDepth) return;
    this.#resolvedDepth = line.headingLevel && RESOLVED_HEADING.test(line.text) ? depth : undefined;
    if (this.#resolvedDepth !== undefined || this.#endsSection(line, depth)) this.#section = undefined;

    const cells = splitCells(line.text);
    if (cells) this.hasBlockingCount ||= hasBlockingCount(cells, this.#headerCells);
    else this.#headerCells = NO_CELLS;

    const heading = parseSeverityHeading(line.text);
    // An item such as "- Critical" is a heading of the items that are indented below it.
    if (heading) {
      this.#section = {
        severity: heading.severity,
        depth: getSectionDepth(depth),
        state: heading.isEmpty ? "empty" : "new",
      };
      this.#block = undefined;
    } else if (!this.#addLabeledLine(line, depth, cells)) this.#addUnlabeledLine(line, depth);
  }

  #endsSection(line: Line, depth: number): boolean {
    const section = this.#section;
    if (!section || DETAIL_FIELD.test(line.text)) return false;
    if (hasVerdictLabel(line) && line.itemIndent === undefined) return true;
    // Below a bold heading, a bold line is the title of a finding, unless it introduces something else.
    const isBoldTitle =
      depth === IMPLICIT_HEADING_LEVEL && (section.state === "new" || /^\W*\d+[.)]/.test(line.source));
    return depth <= section.depth && !(isBoldTitle && section.depth === depth);
  }

  /** Returns false if `line` has no severity of its own. */
  #addLabeledLine(line: Line, depth: number, cells = NO_CELLS): boolean {
    const fieldSeverity = parseSeverityField(line.text);
    const block = this.#block;
    const isFirstField = fieldSeverity && block && !block.lines.some(({ text }) => parseSeverityField(text));
    if (isFirstField && /^(?:severity|priority)/.test(line.text) && block.lines.length < MAX_FILE_COUNT) {
      block.severity = fieldSeverity;
      block.lines.push(line);
      return true;
    }
    const label = parseSeverityLabel(line.text) ?? parseBoldSeverityLabel(line.source);
    const severity =
      label?.severity ?? fieldSeverity ?? (line.text.startsWith("|") ? parseRowSeverity(cells) : undefined);
    if (!severity) return false;
    const isDetailOfBlocker =
      block?.severity === "blocking" && severity !== "blocking" && depth > block.depth && /^suggestion/.test(line.text);
    if (isDetailOfBlocker) return false;
    this.#startItem();
    this.#startBlock(line, depth, label?.isEmpty ? undefined : severity);
    return true;
  }

  #addUnlabeledLine(line: Line, depth: number): void {
    const section = this.#section;
    const isItem = depth !== PARAGRAPH_DEPTH || line.text.startsWith("|");
    if (section?.state === "new") {
      const isEmpty = isNone(line.text);
      section.state = isEmpty ? "empty" : isItem && !line.text.endsWith(":") ? "items" : "prose";
      this.#startBlock(line, depth, isEmpty ? undefined : section.severity);
    } else if (section?.state === "prose" && isItem && !DETAIL_FIELD.test(line.text)) {
      this.#startItem();
      this.#startBlock(line, depth, section.severity);
    } else if (this.#isBlockContinuation(line, depth, isItem)) {
      if (this.#block && this.#block.lines.length < MAX_FILE_COUNT) this.#block.lines.push(line);
    } else {
      this.#startBlock(line, depth, section?.state === "items" && !isNone(line.text) ? section.severity : undefined);
    }
  }

  #isBlockContinuation(line: Line, depth: number, isItem: boolean): boolean {
    const block = this.#block;
    if (!block || (hasVerdictLabel(line) && !isResolved(line.text))) return false;
    if (!isItem || DETAIL_FIELD.test(line.text)) return true;
    // Outside a finding, each item may get a severity field of its own.
    return depth > block.depth && (block.severity !== undefined || block.depth > PARAGRAPH_DEPTH);
  }

  /** A paragraph that names no file and precedes the items of a section is only their introduction. */
  #startItem(): void {
    const section = this.#section;
    if (!section || section.state === "empty") return;
    const introduction = section.state === "prose" ? this.#block : undefined;
    if (introduction && listFiles(introduction.lines).length === 0) introduction.severity = undefined;
    section.state = "items";
  }

  #startBlock(line: Line, depth: number, severity: Severity | undefined): void {
    if (this.#block && !this.#block.severity && this.blocks.at(-1) === this.#block) this.blocks.pop();
    this.#block = { depth, lines: [line], severity };
    this.blocks.push(this.#block);
  }
}

function getDepth({ headingLevel, itemIndent }: Line): number {
  return headingLevel ?? (itemIndent === undefined ? PARAGRAPH_DEPTH : PARAGRAPH_DEPTH + 1 + itemIndent);
}

/** A severity that is alone in a paragraph is a heading. */
function getSectionDepth(depth: number): number {
  return depth === PARAGRAPH_DEPTH ? IMPLICIT_HEADING_LEVEL : depth;
}

function isResolvedBlock(lines: readonly Line[]): boolean {
  return lines.some(({ text }, index) => (index === 0 || STATUS_FIELD.test(text)) && isResolved(text));
}

/** A `File:` field comes first, because a title may name another file. */
function listFiles(lines: readonly Line[]): FileReference[] {
  const fields = lines.filter(({ text }) => LOCATION_FIELD.test(text));
  const references = [...fields, ...lines].flatMap(({ source }) => findFileReferences(source));
  const firstByPath = new Map(references.toReversed().map((reference) => [reference.path, reference]));
  return references.filter((reference) => firstByPath.get(reference.path) === reference).slice(0, MAX_FILE_COUNT);
}
