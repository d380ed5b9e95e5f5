// What the guard has answered so far. Each hook is a process of its own, so this is kept in two append-only files.
import { LIMITS } from "../../base/limits.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { appendToRegularFile, hasEntry, removeFile } from "../../base/write.ts";
import type { Denial } from "../../run/denials.ts";
import { parseDenials, serializeDenial } from "../../run/denials.ts";
import { FILES } from "../../run/file-names.ts";
import { readTextFile } from "../../run/text-files.ts";

export class GuardHistory {
  readonly #denialsPath: string;
  readonly #answersPath: string;

  /** `pathPrefix` is a directory with its trailing separator, or that and the start of a file name. */
  constructor(pathPrefix: string) {
    this.#denialsPath = pathPrefix + FILES.denials;
    this.#answersPath = pathPrefix + FILES.guardAnswers;
  }

  get hasAnswers(): boolean {
    return hasEntry(this.#answersPath);
  }

  readDenials(): Denial[] {
    return parseDenials(readText(this.#denialsPath));
  }

  /** Returns the engine's ids of the session's calls and stops that the guard has allowed or denied. */
  readAnsweredIds(sessionId: string): Set<string> {
    const prefix = `${sessionId} `;
    const lines = readText(this.#answersPath).split("\n");
    return new Set(lines.filter((line) => line.startsWith(prefix)).map((line) => line.slice(prefix.length)));
  }

  addAnswer(sessionId: string, id = ""): void {
    appendToRegularFile(this.#answersPath, `${sessionId} ${id}\n`);
  }

  addDenial(denial: Denial): void {
    appendToRegularFile(this.#denialsPath, serializeDenial(denial));
  }

  clear(): void {
    removeFile(this.#denialsPath);
    removeFile(this.#answersPath);
  }
}

export function openRunHistory(root: string): GuardHistory {
  return new GuardHistory(`${root}/`);
}

function readText(path: string): string {
  return getPresentValue(readTextFile(path, LIMITS.stagedBytes)) ?? "";
}
