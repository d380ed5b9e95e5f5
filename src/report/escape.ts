// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": " " };

function toUnicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Returns one line without terminal control characters or workflow commands (`##[` anywhere, `::` at the start). */
export function escapeLogLine(text: string): string {
  const printable = text
    .replace(UNPRINTABLE, (character) => SHORT_ESCAPES[character] ?? toUnicodeEscape(character))
    .replaceAll("##[", "##\\[");
  return printable.trimStart().startsWith("::") ? printable.replace("::", "\\::") : printable;
}

/** Escapes Markdown and HTML syntax, and disables GitHub's automatic links and mentions. */
export function escapeMarkdown(text: string): string {
  return escapeLogLine(text)
    .replace(/[\\`*_[\]()|~!$]/g, "\\$&")
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/@|(?<!&)#|:(?=\S)|\bwww(?=\.)|\bGH(?=-\d)/gi, "$&&#8203;")
    .replace(/^(\s*\d*)([-+.=])/, "$1\\$2");
}

/** Quotes a CSV field, and keeps a spreadsheet from evaluating it as a formula. */
export function escapeCsvField(text: string): string {
  // Some spreadsheets split on semicolons, even inside quotes.
  const escaped = escapeLogLine(text).replace(/(^|;)(?=[\s"]{0,20}[=+@＝＋－＠-])|^(?=\s)/g, "$1'");
  return /[",;]/.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped;
}

/** Serializes `value` with control characters and workflow commands escaped, so that it is safe to print in a log. */
export function toJson(value: unknown, indent = 2): string {
  const text = JSON.stringify(value, null, indent);
  return `${text.replace(/#(?=#\[)|[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, toUnicodeEscape)}\n`;
}
