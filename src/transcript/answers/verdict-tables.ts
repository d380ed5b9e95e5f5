// Parses the rows of a Markdown table: a finding with a severity cell, or a count of findings by severity.
import type { Severity } from "./verdict-model.ts";
import { isNone, isResolved, parseSeverityHeading, parseSeverityKeyword } from "./verdict-severity.ts";

const MAX_COLUMN_COUNT = 12;
const COUNT = /^(\d+)(?:$| )/;
const OPEN_COLUMN = /\b(?:open|remaining|unresolved|outstanding|now|current|after)\b/;
const RESOLVED_COLUMN = /^(?:fixed|resolved|addressed)$/;
/** A column of line numbers or ranks, or of the counts of an earlier round. */
const IGNORED_COLUMN = /^(?:#|lines?|id|limit|threshold|before|previous.*|prior.*)$/;

/** Returns the cells of `text`, or `undefined` if it is no table row. The outer pipes are optional. */
export function splitCells(text: string): string[] | undefined {
  if (!text.includes("|")) return undefined;
  const cells = text.slice(text.startsWith("|") ? 1 : 0).split("|", MAX_COLUMN_COUNT);
  return cells.map((cell) => cell.trim());
}

/** A row is a finding if a cell is a severity, unless that is the first cell and the second is a count. */
export function parseRowSeverity(cells: readonly string[]): Severity | undefined {
  const index = cells.findIndex(parseSeverityKeyword);
  return index < 0 || (index === 0 && isCountRow(cells)) ? undefined : parseSeverityKeyword(cells[index] ?? "");
}

/** Whether the row `cells` counts open blocking findings. The severity is its first cell, or a cell of `headerCells`. */
export function hasBlockingCount(cells: readonly string[], headerCells: readonly string[]): boolean {
  const [rowLabel = ""] = cells;
  const hasCountInColumn = cells.some((cell, index) => parseCount(cell) > 0 && isBlockingLabel(headerCells[index]));
  const hasCount = hasCountInColumn
    ? !RESOLVED_COLUMN.test(rowLabel) && !IGNORED_COLUMN.test(rowLabel)
    : isCountRow(cells) && isBlockingLabel(rowLabel) && countOpenFindings(cells, headerCells) > 0;
  return hasCount && !isResolved(cells.join(" | "));
}

function countOpenFindings(cells: readonly string[], headerCells: readonly string[]): number {
  const selectCounts = (isSelected: (columnName: string) => boolean): number[] =>
    cells.filter((cell, index) => COUNT.test(cell) && isSelected(headerCells[index] ?? "")).map(parseCount);
  const openCounts = selectCounts((name) => OPEN_COLUMN.test(name));
  if (openCounts.length > 0) return Math.max(...openCounts);
  const [resolvedCount = 0] = selectCounts((name) => RESOLVED_COLUMN.test(name));
  const totalCounts = selectCounts((name) => !RESOLVED_COLUMN.test(name) && !IGNORED_COLUMN.test(name));
  return Math.max(0, ...totalCounts) - resolvedCount;
}

function isCountRow([, secondCell = ""]: readonly string[]): boolean {
  return COUNT.test(secondCell) || isNone(secondCell);
}

function isBlockingLabel(cell = ""): boolean {
  return parseSeverityHeading(cell)?.severity === "blocking";
}

function parseCount(cell: string): number {
  return Number(COUNT.exec(cell)?.[1] ?? 0);
}
