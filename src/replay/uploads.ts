import type { Directory } from "../base/directory.ts";
import type { Input, ReadResult } from "../base/read-result.ts";
import { UNKNOWN } from "../base/read-result.ts";
import { FILES } from "../run/file-names.ts";
import type { Queue } from "../run/queue.ts";
import type { InputName, Source } from "../run/source.ts";
import { getInputLabel } from "../run/source.ts";
import { listDirectory, readTextFileBelow } from "../run/text-files.ts";
import { findLogs } from "../transcript/log-discovery.ts";
import { parseLogs } from "../transcript/log-parser.ts";
import type { Transcript } from "../transcript/model.ts";
import { findOutputDirectory } from "./layout.ts";

const OUTPUT_PREFIX = "out/";

/** The files of a run that the workflow uploaded. An input that no artifact would contain is unknown, not absent. */
export class Uploads {
  readonly stagingDirectory: Directory | undefined;
  /** Set if the sub-agent outputs were uploaded without the staging directory. */
  readonly outputDirectory: Directory | undefined;
  readonly #roots: readonly Directory[];
  #transcript: Promise<ReadResult<Transcript>> | undefined;

  /** Each of `roots` is a partial copy of `/tmp/gh-aw`. */
  constructor(roots: readonly Directory[]) {
    this.#roots = roots;
    this.stagingDirectory = roots.flatMap((root) => root.getChild(FILES.staging) ?? [])[0];
    this.outputDirectory = this.stagingDirectory ? undefined : findOutputDirectory(roots);
  }

  readTranscript(): Promise<ReadResult<Transcript>> {
    this.#transcript ??= parseLogs(this.#roots.map(findLogs).find((logs) => logs.length > 0) ?? []);
    return this.#transcript;
  }

  createSource(queue: Queue, transcript: Input<Transcript>): Source {
    return {
      queue,
      transcript,
      list: (path) => this.#listStagedDirectory(path),
      read: (name) => (name.startsWith("root/") ? this.#readRootFile(name) : this.#readStagedFile(name)),
    };
  }

  #listStagedDirectory(path: string): Input<readonly string[]> {
    if (this.stagingDirectory) return listDirectory(this.stagingDirectory, path);
    return this.outputDirectory && path === "out" ? listDirectory(this.outputDirectory, "") : UNKNOWN;
  }

  #readStagedFile(name: InputName): Input<string> {
    const path = name === "ledger" ? FILES.ledger : getInputLabel(name);
    if (this.stagingDirectory) return readTextFileBelow(this.stagingDirectory, path);
    if (!this.outputDirectory || !path.startsWith(OUTPUT_PREFIX)) return UNKNOWN;
    return readTextFileBelow(this.outputDirectory, path.slice(OUTPUT_PREFIX.length));
  }

  #readRootFile(name: InputName): Input<string> {
    const path = getInputLabel(name);
    const [firstSegment = ""] = path.split("/");
    const root = this.#roots.find(({ entries }) => entries.has(firstSegment)) ?? this.#roots.find(isCompleteCopy);
    return root ? readTextFileBelow(root, path) : UNKNOWN;
  }
}

/** No artifact contains the staging directory, so one that is next to the queue indicates a copy of the whole root. */
function isCompleteCopy(root: Directory): boolean {
  return root.entries.has(FILES.queue) && root.getChild(FILES.staging) !== undefined;
}
