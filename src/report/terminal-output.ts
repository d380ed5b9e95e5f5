import type { Colors } from "picocolors/types";
import { truncate } from "../base/message-format.ts";
import { escapeLogLine } from "./escape.ts";

export interface Style {
  /** Absent for plain text. */
  readonly colors?: Colors | undefined;
  /** The terminal's width. Without one, lines are not wrapped. */
  readonly width?: number | undefined;
}

export type TextStyle = "plain" | "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Cell = string | readonly [text: string, style: TextStyle];

const MIN_COLUMN_WIDTH = 12;
const MAX_COLUMN_WIDTH = 60;

/** Builds text for a terminal or a log. It escapes all text that is added, so callers do not. */
export class TerminalOutput {
  readonly #terminal: Style;
  readonly #lines: string[] = [];

  constructor(terminal: Style) {
    this.#terminal = terminal;
  }

  get width(): number {
    return this.#terminal.width ?? Number.POSITIVE_INFINITY;
  }

  addBlankLine(): this {
    if (this.#lines.at(-1)) this.#lines.push("");
    return this;
  }

  addHeading(text: string): this {
    return this.addBlankLine().addText(text, { style: "bold" });
  }

  /** Adds a wrapped paragraph. `prefix` starts its first line, and `indent` starts the others. */
  addText(text: string, { prefix = "", indent = " ".repeat(prefix.length), style = "plain" as TextStyle } = {}): this {
    wrapText(escapeLogLine(text), this.width - prefix.length).forEach((line, index) => {
      this.#lines.push(this.#applyStyle(escapeLogLine((index === 0 ? prefix : indent) + line).trimEnd(), style));
    });
    return this;
  }

  /** Adds aligned columns. The last column wraps, and the first is truncated on a narrow terminal. */
  addTable(rows: readonly (readonly Cell[])[]): this {
    const cells = rows.map((row) => row.map((cell) => (typeof cell === "string" ? ([cell, "plain"] as const) : cell)));
    const widths: number[] = [];
    for (const row of cells) {
      row.forEach(([text], column) => {
        widths[column] = Math.max(
          widths[column] ?? 0,
          Math.min(escapeLogLine(text).length, column < row.length - 1 ? MAX_COLUMN_WIDTH : MIN_COLUMN_WIDTH),
        );
      });
    }
    const excess = widths.reduce((sum, width) => sum + width + 2, 0) - this.width;
    const [first = 0] = widths;
    if (excess > 0 && first > MIN_COLUMN_WIDTH) widths[0] = Math.max(MIN_COLUMN_WIDTH, first - excess);
    for (const row of cells) this.#addRow(row, widths);
    return this;
  }

  toString(): string {
    return `${this.#lines.join("\n").trimEnd()}\n`;
  }

  #addRow(row: readonly (readonly [string, TextStyle])[], widths: readonly number[]): void {
    const leadingCells = row.slice(0, -1).map(([text, style], column) => {
      const width = widths[column] ?? 0;
      return this.#applyStyle(truncate(escapeLogLine(text), width).padEnd(width), style);
    });
    const indent = leadingCells.reduce((sum, _, column) => sum + (widths[column] ?? 0) + 2, 2);
    const [last = "", style = "plain"] = row.at(-1) ?? [];
    wrapText(escapeLogLine(last), this.width - indent).forEach((line, index) => {
      const start = index === 0 ? ["", ...leadingCells, ""].join("  ") : " ".repeat(indent);
      this.#lines.push((start + this.#applyStyle(escapeLogLine(line), style)).trimEnd());
    });
  }

  #applyStyle(text: string, style: TextStyle): string {
    return style === "plain" || text === "" ? text : (this.#terminal.colors?.[style](text) ?? text);
  }
}

function wrapText(text: string, availableWidth: number): string[] {
  const width = Math.max(availableWidth, MIN_COLUMN_WIDTH);
  const lines: string[] = [];
  let rest = text;
  while (rest.length > width) {
    const lastSpaceIndex = rest.lastIndexOf(" ", width);
    const breakIndex = lastSpaceIndex > 0 ? lastSpaceIndex : rest.indexOf(" ", width);
    if (breakIndex < 0) break;
    lines.push(rest.slice(0, breakIndex));
    rest = rest.slice(breakIndex + 1);
  }
  return [...lines, rest];
}
