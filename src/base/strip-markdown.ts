const ATTRIBUTE = String.raw`\s+[\w:.-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>]+))?`;
const LINK_TARGET = String.raw`\([^()]*(?:\([^()]*\)[^()]*){0,4}\)`;

// Each alternative stops at the next opener of its own kind, which keeps the search linear.
const MARKUP = [
  "(?<code>```[^]*?```|~~~[^]*?~~~|``[^`\\n]+``|`[^`\\n]+`)",
  "(?<comment><!--)",
  String.raw`</?(?<tag>[a-zA-Z][\w-]*)(?:${ATTRIBUTE}){0,20}\s*/?>`,
  String.raw`^ {0,3}\[[^[\]]+\]:.*(?:\n[ \t]+["'(].*)?`,
  String.raw`!\[[^[\]]*\]${LINK_TARGET}`,
  String.raw`\[(?<label>[^[\]]*)\]${LINK_TARGET}`,
].join("|");

const BLOCK_TAGS: ReadonlySet<string> = new Set(
  "details summary blockquote br div h1 h2 h3 h4 h5 h6 hr li ol ul p pre table td th tr".split(" "),
);

const EMOJI =
  /[\u200b\u203c\u2049\u2139\u2190-\u2bff]|\u200d|\u20e3|\ufe0e|\ufe0f|[\ud83c-\ud83e][\udc00-\udfff]|(?<![\w:]):[a-z\d_+-]{1,40}:(?!\w)/g;
const EMPHASIS = /[*`]+|~~+|(?<![a-z\d])_+|_+(?![a-z\d])|<\/?(?:[biu]|em|strong|su[bp])>/gi;
const LINE_OPENING =
  /^(?:[ \t#|\u2022\u25e6\u2023\u00b7+\u2013\u2014"'\u201c\u2018\u00ab[({-]|\d{1,9}[.)](?!\d)|(?<=\[)[xX ]\])+/gm;
const SENTENCE_OPENING = /(?<=[.!?] {1,3})["'\u201c\u2018\u00ab[(]+/g;
const ALERT = /^> ?\[!\w+\][ \t]*(?:\n>.*)*/gm;

/** Removes markup, emphasis, emoji and list markers from `markdown`. A blockquote keeps its `>`. */
export function stripMarkdown(markdown: string): string {
  const normalized = markdown.replace(/\r\n?/g, "\n").replace(/[\u00a0\u2002-\u200a\u202f]/g, " ");
  return removeHiddenText(normalized.replace(ALERT, (alert) => alert.replace(/^> ?(?:\[!\w+\])?/gm, "")))
    .replace(EMPHASIS, "")
    .replace(EMOJI, "")
    .replace(LINE_OPENING, "")
    .replace(SENTENCE_OPENING, "");
}

/** Removes what GitHub does not render: comments, tags, link targets, link definitions and image descriptions. */
function removeHiddenText(markdown: string): string {
  const markup = new RegExp(MARKUP, "gm");
  const parts: string[] = [];
  let copiedLength = 0;

  for (let match = markup.exec(markdown); match; match = markup.exec(markdown)) {
    const { code, comment, tag, label } = match.groups ?? {};
    if (code) continue;
    if (comment) markup.lastIndex = findCommentEnd(markdown, match.index);
    parts.push(
      markdown.slice(copiedLength, match.index),
      label ?? (tag && BLOCK_TAGS.has(tag.toLowerCase()) ? "\n" : ""),
    );
    copiedLength = markup.lastIndex;
  }
  return parts.join("") + markdown.slice(copiedLength);
}

/** gh-aw drops everything after an unclosed comment. */
function findCommentEnd(text: string, start: number): number {
  const closerIndex = text.indexOf("-->", start + 2);
  return closerIndex < 0 ? text.length : closerIndex + "-->".length;
}
