// Splits a log into lines as bytes, so that a line that is not needed is never decoded, and so that one non-ASCII
// character does not make a two-byte string of every line in its chunk.
import { createDecoder, isUtf16 } from "../base/bytes.ts";
import type { Chunks } from "../base/directory.ts";
import { BACKSLASH, CLOSE_LIST, CLOSE_OBJECT, COMMA, OPEN_LIST, OPEN_OBJECT, QUOTE } from "../base/json-prefix.ts";

const NEWLINE = 0x0a;
const SPACE = 0x20;
/** The encoding and the layout of a log are detected from at most this many bytes. */
const MAX_HEAD_BYTES = 4096;
const BYTE_ORDER_MARK = /^\ufeff/;
const ARRAY_OPENER = /^\s*\[(?=\s*\{)/;

/**
 * Calls `visit` for each line, in UTF-8. `line` is valid only during that call. A line of more than `maxBytes` is not
 * kept in memory, and is passed as `undefined`.
 */
export async function forEachLine(
  chunks: Chunks,
  maxBytes: number,
  visit: (line: Buffer | undefined) => void,
): Promise<void> {
  let pendingParts: Buffer[] = [];
  let pendingByteCount = 0;
  const completeLine = (lastPart: Buffer): Buffer | undefined => {
    if (pendingByteCount + lastPart.length > maxBytes) return undefined;
    return pendingByteCount === 0 ? lastPart : Buffer.concat([...pendingParts, lastPart]);
  };

  for await (const chunk of normalizeChunks(chunks)) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      visit(completeLine(chunk.subarray(start, end)));
      pendingParts = [];
      pendingByteCount = 0;
      start = end + 1;
    }
    pendingByteCount += chunk.length - start;
    // The reader reuses the memory of `chunk`, so the part is copied.
    if (pendingByteCount <= maxBytes) pendingParts.push(Buffer.from(chunk.subarray(start)));
  }
  if (pendingByteCount > 0) visit(completeLine(Buffer.alloc(0)));
}

/** Yields the log as UTF-8 with no byte-order mark. If it is one JSON array of objects, each element becomes a line. */
async function* normalizeChunks(chunks: Chunks): AsyncGenerator<Buffer> {
  let head: Buffer = Buffer.alloc(0);
  let convert: ChunkConverter | undefined;
  for await (const chunk of chunks) {
    if (convert) {
      yield convert(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
      continue;
    }
    head = Buffer.concat([head, chunk]);
    // In UTF-16 the brace has a second byte.
    if (head.length < MAX_HEAD_BYTES && !head.subarray(0, -1).includes(OPEN_OBJECT)) continue;
    const layout = detectLayout(head);
    convert = layout.convert;
    yield layout.convertedHead;
  }
  if (!convert) yield detectLayout(head).convertedHead;
}

/** Converts the chunks of one log, in order. */
type ChunkConverter = (chunk: Buffer) => Buffer;

/** Returns the converted `head`, and the converter of the chunks that follow it. */
function detectLayout(head: Buffer): { convertedHead: Buffer; convert: ChunkConverter } {
  const transcode = isUtf16(head) ? createTranscoder(head) : (chunk: Buffer): Buffer => chunk;
  const utf8Head = transcode(head);
  const text = utf8Head.toString("utf8", 0, MAX_HEAD_BYTES);
  const arrayOpener = ARRAY_OPENER.exec(text)?.[0];
  const content = utf8Head.subarray(Buffer.byteLength(arrayOpener ?? BYTE_ORDER_MARK.exec(text)?.[0] ?? ""));
  if (arrayOpener === undefined) return { convertedHead: content, convert: transcode };
  const splitArray = createArraySplitter();
  return { convertedHead: splitArray(content), convert: (chunk) => splitArray(transcode(chunk)) };
}

function createTranscoder(head: Buffer): ChunkConverter {
  const decoder = createDecoder(head);
  return (chunk) => Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Puts each element on its own line, from after an array's `[` to its `]`. The bytes after that are unchanged. */
function createArraySplitter(): ChunkConverter {
  let [depth, isInString, isEscaped] = [1, false, false];
  return (chunk) => {
    const bytes = Buffer.from(chunk);
    for (let offset = 0; depth > 0 && offset < bytes.length; offset += 1) {
      const code = bytes[offset];
      if (isEscaped) isEscaped = false;
      else if (code === QUOTE) isInString = !isInString;
      else if (isInString) isEscaped = code === BACKSLASH;
      else if (code === OPEN_OBJECT || code === OPEN_LIST) depth += 1;
      else if (code === CLOSE_OBJECT || code === CLOSE_LIST) depth -= 1;
      const endsElement = depth === 0 || (depth === 1 && code === COMMA && !isInString);
      if (endsElement) bytes[offset] = NEWLINE;
      else if (code === NEWLINE) bytes[offset] = SPACE;
    }
    return bytes;
  };
}
