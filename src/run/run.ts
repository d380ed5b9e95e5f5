import { getOrCreate } from "../base/collections.ts";
import { UserError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { getOwnField } from "../base/json.ts";
import { validate } from "../base/json-validation.ts";
import type { Input, ReadFailure, ReadResult } from "../base/read-result.ts";
import { describeReadFailure, getPresentValue, getUnusablePath } from "../base/read-result.ts";
import type { Timeline, TranscriptContent } from "../transcript/model.ts";
import type { Extract, FileExtract, LogExtract } from "./extract.ts";
import { FILES } from "./file-names.ts";
import type { Queue } from "./queue.ts";
import { NotUploaded, UnusablePathError } from "./run-errors.ts";
import type { InputName, SealState, Source } from "./source.ts";
import { getInputLabel } from "./source.ts";

const ENGINE_LOG = "the engine's log";

export interface ExtractedValue {
  readonly value: unknown;
  encode(): unknown;
}

/** Everything that rules read from a run. The saved inputs store exactly this. */
export class Reads {
  readonly failedFiles = new Map<InputName, ReadFailure>();
  readonly directories = new Map<string, Input<readonly string[]>>();
  readonly fileExtracts = new Map<string, ExtractedValue>();
  readonly logExtracts = new Map<string, ExtractedValue>();
  /** A rule needed the log, or an extract of it, and the source has neither. */
  isLogMissing = false;
}

/** The view that rules have of a source. It reads each input on first use, and records that in `reads`. */
export class Run {
  readonly queue: Queue;
  readonly id: string | undefined;
  readonly event: string | undefined;
  readonly isArmed: boolean;
  readonly sealed: Readonly<Record<string, SealState>>;
  readonly reads = new Reads();
  readonly #source: Source;

  constructor(source: Source) {
    this.queue = source.queue;
    this.id = source.runId;
    this.event = source.event;
    this.isArmed = source.isArmed ?? false;
    this.sealed = source.sealed ?? {};
    this.#source = source;
  }

  /** The only access to a file's content. Throws `NotUploaded` or `UnusablePathError`. */
  extractFromFile<T>(name: InputName, extract: FileExtract<T>): T {
    const key = getFileExtractKey(name, extract);
    const compute = (): T => extract.extract(this.#readFile(name));
    return loadExtract(this.reads.fileExtracts, this.#source.savedExtracts?.files, key, extract, compute);
  }

  /** Returns the extract only if a rule has read it. Rules must not call this, or their order would matter. */
  peekFileExtract<T>(name: InputName, extract: FileExtract<T>): T | undefined {
    return this.reads.fileExtracts.get(getFileExtractKey(name, extract))?.value as T | undefined;
  }

  /** The only access to the log's prompts, answers and commands. Returns `undefined` if the run has no usable log. */
  extractFromLog<T>(extract: LogExtract<T>): T | undefined {
    const transcript = this.getTimeline().state === "present" && getPresentValue(this.#source.transcript);
    if (!transcript) return undefined;
    const { content } = transcript;
    const compute = (): T => (content ? computeLogExtract(extract, content, transcript) : this.#throwMissingLog());
    const saved = content ? undefined : this.#source.savedExtracts?.log;
    return loadExtract(this.reads.logExtracts, saved, extract.id, extract, compute);
  }

  /** Lists a directory below the staging directory, in the form of `Source.list`. An absent directory is empty. */
  listDirectory(directory: string): readonly string[] {
    const input = getOrCreate(this.reads.directories, directory, () => this.#source.list(directory));
    return getPresentValue(requireUsable(input, `${directory}/`)) ?? [];
  }

  getTimeline(): ReadResult<Timeline> {
    const { transcript } = this.#source;
    return transcript.state === "unknown" ? this.#throwMissingLog() : requireUsable(transcript, ENGINE_LOG);
  }

  #readFile(name: InputName): ReadResult<string> {
    const input = this.reads.failedFiles.get(name) ?? this.#source.read(name);
    if (input.state === "absent" || input.state === "damaged") this.reads.failedFiles.set(name, input);
    return requireUsable(input, getInputLabel(name));
  }

  #throwMissingLog(): never {
    this.reads.isLogMissing = true;
    throw new NotUploaded(ENGINE_LOG);
  }
}

/** A session is evaluated at each of its writes, so without this cache the time is quadratic. */
const sharedLogExtracts = new WeakMap<TranscriptContent, Map<string, unknown>>();

function computeLogExtract<T>(extract: LogExtract<T>, content: TranscriptContent, timeline: Timeline): T {
  if (extract.readsOtherInputs) return extract.extract(content, timeline);
  const valuesById = getOrCreate(sharedLogExtracts, content, () => new Map<string, unknown>());
  return getOrCreate(valuesById, extract.id, () => extract.extract(content, timeline)) as T;
}

function getFileExtractKey(name: InputName, { id }: Pick<Extract<unknown>, "id">): string {
  return `${id} in ${name}`;
}

/** Returns the value for `key` from `cache`, or else decoded from `saved`, or else from `compute`. */
function loadExtract<T>(
  cache: Map<string, ExtractedValue>,
  saved: JsonObject | undefined,
  key: string,
  { codec }: Extract<T>,
  compute: () => T,
): T {
  const decode = (stored: unknown): T => {
    const decoded = validate(() => codec.decode(stored, JSON.stringify(key)));
    if (decoded.state === "present") return decoded.value;
    throw new UserError(`${FILES.savedInputs} ${describeReadFailure(decoded)}`);
  };
  const load = (): ExtractedValue => {
    const stored = saved && getOwnField(saved, key);
    const value = stored === undefined ? compute() : decode(stored);
    return { value, encode: () => codec.encode(value) };
  };
  return getOrCreate(cache, key, load).value as T;
}

function requireUsable<T>(input: Input<T>, label: string): ReadResult<T> {
  if (input.state === "unknown") throw new NotUploaded(label);
  const unusablePath = getUnusablePath(input);
  if (unusablePath) throw new UnusablePathError(unusablePath);
  return input;
}
