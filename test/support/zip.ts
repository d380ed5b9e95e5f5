import { buffer } from "node:stream/consumers";
import { ZipFile } from "yazl";
import { type Files, toFileContent } from "./build.ts";

export function createZip(files: Files, options = {}): Promise<Buffer> {
  const zip = new ZipFile();
  for (const [name, value] of Object.entries(files)) zip.addBuffer(Buffer.from(toFileContent(value)), name, options);
  zip.end();
  return buffer(zip.outputStream);
}

/** Swaps text of one length for another, to make the zips that a writer refuses to. */
export const patchZip = (zip: Buffer, from, to) => Buffer.from(zip.toString("latin1").replaceAll(from, to), "latin1");
