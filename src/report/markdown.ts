import { truncate } from "../base/message-format.ts";
import { escapeMarkdown } from "./escape.ts";

const MAX_TEXT_LENGTH = 1000;

/** Returns one block with the cells escaped, or no block if `rows` is empty. */
export function formatMarkdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const formatRow = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const body = rows.map((row) => formatRow(row.map((cell) => escapeMarkdown(truncate(cell, MAX_TEXT_LENGTH)))));
  return [[formatRow(header), formatRow(header.map(() => "---")), ...body].join("\n")];
}

export function formatMarkdownParagraphs(texts: readonly string[]): string[] {
  return texts.map((text) => escapeMarkdown(truncate(text, MAX_TEXT_LENGTH)));
}

export function joinMarkdownBlocks(blocks: readonly string[]): string {
  return `${blocks.join("\n\n")}\n`;
}
