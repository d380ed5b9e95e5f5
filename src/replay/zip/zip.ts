import { closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import type { Readable } from "node:stream";
import { crc32, inflateRawSync } from "node:zlib";
import { type Entry, fromRandomAccessReaderPromise, RandomAccessReader, type ZipFile } from "yauzl";
import type { Directory } from "../../base/directory.ts";
import { describeCause } from "../../base/errors.ts";
import { LIMITS, MIB } from "../../base/limits.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { toDamaged, toPresent } from "../../base/read-result.ts";
import { ZipDirectory } from "./zip-directory.ts";

const UNCOMPRESSED_METHOD = 0;
const LOCAL_HEADER = { signature: 0x04034b50, length: 30, nameLengthOffset: 26, extraLengthOffset: 28 };

/** Reads a zip without extracting it. yauzl rejects path traversal, and this class verifies sizes and checksums. */
export class Zip {
  readonly top: Directory;
  readonly #file: ZipFile;
  readonly #descriptor: number;
  #totalBytesRead = 0;
  #bytesBufferedForRun = 0;
  #firstError: string | undefined;

  /** Throws if the zip cannot be listed. */
  static async open(path: string): Promise<Zip> {
    const descriptor = openSync(path, "r");
    try {
      const file = await fromRandomAccessReaderPromise(
        new SynchronousReader(path, descriptor),
        fstatSync(descriptor).size,
        {
          autoClose: false,
        },
      );
      if (file.entryCount > LIMITS.zipEntries) throw new Error(`it has more than ${LIMITS.zipEntries} entries`);
      const top = new ZipDirectory(path, { directoryCount: 0 });
      const zip = new Zip(top, file, descriptor);
      for await (const entry of file.eachEntry()) {
        top.addEntry(entry, {
          read: (maxBytes) => zip.#readEntry(entry, maxBytes),
          stream: () => zip.#streamEntry(entry),
        });
      }
      return zip;
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
  }

  private constructor(top: Directory, file: ZipFile, descriptor: number) {
    this.top = top;
    this.#file = file;
    this.#descriptor = descriptor;
  }

  /** Returns the first read error since the previous call, and resets the state that is kept for each run. */
  takeRunError(): string | undefined {
    const error = this.#firstError;
    this.#firstError = undefined;
    this.#bytesBufferedForRun = 0;
    return error;
  }

  close(): void {
    this.#file.close();
  }

  #readEntry(entry: Entry, maxBytes: number): ReadResult<Uint8Array> {
    try {
      this.#validateAndCountEntry(entry);
      if (entry.uncompressedSize > maxBytes) return toDamaged({ kind: "too-large", maxBytes });
      this.#bytesBufferedForRun += entry.uncompressedSize;
      if (this.#bytesBufferedForRun > LIMITS.zipBytesHeldPerRun) {
        throw new Error(`the files of one run exceed the limit of ${LIMITS.zipBytesHeldPerRun / MIB} MiB`);
      }
      const compressed = this.#readCompressedBytes(entry);
      const maxOutputLength = entry.uncompressedSize + 1;
      const bytes =
        entry.compressionMethod === UNCOMPRESSED_METHOD ? compressed : inflateRawSync(compressed, { maxOutputLength });
      verifyChecksum(entry, bytes.length, crc32(bytes));
      return toPresent(bytes);
    } catch (error) {
      return toDamaged({ kind: "read-failed", cause: this.#recordError(entry, error) });
    }
  }

  async *#streamEntry(entry: Entry): AsyncGenerator<Uint8Array> {
    try {
      this.#validateAndCountEntry(entry);
      let [length, checksum] = [0, 0];
      for await (const chunk of (await this.#file.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        length += chunk.length;
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      verifyChecksum(entry, length, checksum);
    } catch (error) {
      throw new Error(this.#recordError(entry, error));
    }
  }

  #validateAndCountEntry(entry: Entry): void {
    if (this.#firstError) throw new Error(this.#firstError);
    if (!entry.canDecodeFileData()) throw new Error("it is encrypted, or compressed by a method other than deflate");
    this.#totalBytesRead += entry.uncompressedSize;
    if (this.#totalBytesRead > LIMITS.zipBytesRead)
      throw new Error(`the entries to read exceed the limit of ${LIMITS.zipBytesRead / MIB / 1024} GiB`);
  }

  /** yauzl reads only asynchronously, but rules read files synchronously. */
  #readCompressedBytes({ relativeOffsetOfLocalHeader: offset, compressedSize, uncompressedSize }: Entry): Buffer {
    const header = this.#readRange(offset, LOCAL_HEADER.length);
    const isValidHeader =
      header.readUInt32LE(0) === LOCAL_HEADER.signature && compressedSize <= 2 * uncompressedSize + 1024;
    if (!isValidHeader) throw new Error("its local header is corrupt");
    const variableLength =
      header.readUInt16LE(LOCAL_HEADER.nameLengthOffset) + header.readUInt16LE(LOCAL_HEADER.extraLengthOffset);
    return this.#readRange(offset + LOCAL_HEADER.length + variableLength, compressedSize);
  }

  #readRange(position: number, length: number): Buffer {
    if (position + length > this.#file.fileSize) throw new Error("it is truncated");
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.#descriptor, bytes, 0, length, position));
  }

  #recordError(entry: Entry, error: unknown): string {
    this.#firstError ??= `${entry.fileName} cannot be read: ${describeCause(error)}`;
    return this.#firstError;
  }
}

function verifyChecksum(entry: Entry, length: number, checksum: number): void {
  if (length !== entry.uncompressedSize || checksum !== entry.crc32)
    throw new Error("its size or checksum does not match its header");
}

/** yauzl's own reader uses the thread pool twice for each entry, which takes far longer than evaluating the run. */
class SynchronousReader extends RandomAccessReader {
  readonly #path: string;
  readonly #descriptor: number;

  constructor(path: string, descriptor: number) {
    super();
    this.#path = path;
    this.#descriptor = descriptor;
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    callback: (error: Error | null, bytesRead?: number) => void,
  ): void {
    try {
      process.nextTick(callback, null, readSync(this.#descriptor, buffer, offset, length, position));
    } catch (error) {
      process.nextTick(callback, error);
    }
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return createReadStream(this.#path, { start, end: end - 1 });
  }

  override close(callback: (error: Error | null) => void): void {
    closeSync(this.#descriptor);
    callback(null);
  }
}
