import { decodeText, isUtf16 } from "../../../base/bytes.ts";
import { readRegularFile } from "../../../base/disk.ts";
import { captureErrorMessage } from "../../../base/errors.ts";
import { LIMITS, MIB } from "../../../base/limits.ts";
import { describeReadFailure, getPresentValue } from "../../../base/read-result.ts";
import { appendToRegularFile } from "../../../base/write.ts";
import { LedgerError } from "./ledger-error.ts";
import type { LedgerRecord } from "./records.ts";
import { serializeRecord } from "./records.ts";
import { Ledger } from "./reducer.ts";

const MAX_APPEND_ATTEMPTS = 3;
/** The margin is for concurrent appends. Over `LIMITS.stagedBytes`, the gate could not read the ledger. */
const MAX_LEDGER_BYTES = LIMITS.stagedBytes - MIB;

/** The ledger on disk. It needs no lock: each record is one append, and a re-read shows which writer was first. */
export class LedgerFile {
  readonly #path: string;
  #bytes: Uint8Array = new Uint8Array();
  #text = "";

  constructor(path: string) {
    this.#path = path;
    this.#readFile();
  }

  /** Returns the state as of the last read. */
  parse(): Ledger {
    return Ledger.parse(this.#text);
  }

  /** Appends `record`, and returns the state with it and with the records of concurrent writers. */
  append(record: LedgerRecord): Ledger {
    const line = serializeRecord(record);
    for (let attempt = 0; attempt < MAX_APPEND_ATTEMPTS; attempt += 1) {
      this.#appendLine(line);
      this.#readFile();
      // A writer that was killed after the last read may have left a truncated line, which `line` then continued.
      const isOnOwnLine = this.#text.startsWith(line) || this.#text.includes(`\n${line}`);
      if (isOnOwnLine) return this.parse();
    }
    throw this.#createError(`did not contain the appended record on re-read, after ${MAX_APPEND_ATTEMPTS} attempts`);
  }

  #appendLine(line: string): void {
    if (this.#bytes.length + Buffer.byteLength(line) > MAX_LEDGER_BYTES) {
      throw this.#createError(`would exceed its limit of ${MAX_LEDGER_BYTES / MIB} MiB`);
    }
    if (isUtf16(this.#bytes)) throw this.#createError("is not UTF-8");
    const endsMidLine = this.#text !== "" && !this.#text.endsWith("\n");
    const cause = captureErrorMessage(() => appendToRegularFile(this.#path, endsMidLine ? `\n${line}` : line));
    if (cause) throw this.#createError(`cannot be written: ${cause}`);
  }

  #readFile(): void {
    const bytes = readRegularFile(this.#path, LIMITS.stagedBytes);
    if (bytes.state === "damaged") throw this.#createError(describeReadFailure(bytes));
    this.#bytes = getPresentValue(bytes) ?? new Uint8Array();
    this.#text = getPresentValue(decodeText(bytes)) ?? "";
  }

  #createError(verbPhrase: string): LedgerError {
    const remedy = "Pass a regular, writable UTF-8 file as --ledger.";
    return new LedgerError("ledger-unusable", `The ledger ${this.#path} ${verbPhrase}. ${remedy}`);
  }
}
