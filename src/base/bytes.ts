import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { ReadResult } from "./read-result.ts";
import { mapResult, toDamaged, toPresent } from "./read-result.ts";

export type Decoder = InstanceType<typeof TextDecoder>;

/** Returns a decoder for the encoding that the byte-order mark in `head` names, or else for UTF-8. */
export function createDecoder(head: Uint8Array, options?: { fatal: boolean }): Decoder {
  return new TextDecoder(getBOMEncoding(head) ?? "utf-8", options);
}

/** Invalid bytes become U+FFFD, as they do when gh-aw reads the same file. */
export function decodeText(bytes: ReadResult<Uint8Array>): ReadResult<string> {
  return mapResult(bytes, (value) => toPresent(createDecoder(value).decode(value)));
}

/** For files that a user wrote, where a replaced byte would silently change a name or a phrase. */
export function decodeTextStrictly(bytes: ReadResult<Uint8Array>): ReadResult<string> {
  return mapResult(bytes, (value) => {
    try {
      return toPresent(createDecoder(value, { fatal: true }).decode(value));
    } catch {
      return toDamaged({ kind: "invalid-encoding" });
    }
  });
}

export function isUtf16(bytes: Uint8Array): boolean {
  return getBOMEncoding(bytes)?.startsWith("utf-16") === true;
}

/** Loads `node:crypto` on first use, because that takes a fifth of Node's own start-up time. */
export function computeSha256(content: string | Uint8Array): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(content).digest("hex");
}

const FNV_OFFSET_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/** The 32-bit FNV-1a hash. It tells two files apart without loading `node:crypto`, and resists no attacker. */
export function computeFnv1a(bytes: Uint8Array): string {
  let hash = FNV_OFFSET_BASIS | 0;
  for (let index = 0; index < bytes.length; index += 1) hash = Math.imul(hash ^ (bytes[index] as number), FNV_PRIME);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
