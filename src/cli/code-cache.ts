// Loads an entry, with the V8 code caches that `arm` wrote. A cache is executable code, so it is read only from
// the armed directory, which the agent cannot write. A missing or unusable cache changes only the start-up time.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { Script } from "node:vm";
import type { Main } from "./program.ts";
import type { EntryName } from "./select-entry.ts";

interface Entry {
  readonly run: Main;
}

/** The exports of `entries/fast.ts`. */
interface FastEntry extends Entry {
  runWarmUp(armedDirectory: string): Promise<void>;
  writeAtomically(path: string, content: Uint8Array): void;
}

/** The digest of all bundles except this one. The build defines it. */
declare const BUILD_DIGEST: string;

const CHUNK_BYTES = 64 * 1024;
const WRAPPER_START = "(function (module, require) {";
const WRAPPER_END = "\n})";

/**
 * Holds each source and then its cache, because the page faults of new memory take longer than the read. The operating
 * system allocates only the pages that are written.
 */
const sharedBuffer = Buffer.allocUnsafeSlow(1024 * 1024);

export function loadEntry(entryName: EntryName, armedDirectory: string | undefined): Entry {
  return runEntry(entryName, (name) => compileBundle(name, armedDirectory && getCachePath(armedDirectory, name)));
}

export async function writeCodeCache(armedDirectory: string): Promise<void> {
  try {
    const scripts = new Map<string, Script>();
    const entry = runEntry<FastEntry>("fast", (name) => {
      const script = compileBundle(name, undefined);
      scripts.set(name, script);
      return script;
    });
    // V8 compiles a function on its first call, and caches only the functions that it has compiled.
    await runWithoutSparkplug(() => entry.runWarmUp(armedDirectory));
    for (const [name, script] of scripts) {
      const cachedData = script.createCachedData();
      entry.writeAtomically(getCachePath(armedDirectory, name), Buffer.concat([cachedData, cachedData]));
    }
  } catch {
    // `check` and `guard` run without the cache.
  }
}

/**
 * A cache marks each function that Sparkplug, V8's baseline compiler, has compiled. A process that loads the cache then
 * compiles all of them again on their first call, which takes longer than a check gains from it.
 */
async function runWithoutSparkplug(run: () => Promise<void>): Promise<void> {
  const v8 = process.getBuiltinModule("node:v8");
  v8.setFlagsFromString("--no-sparkplug");
  try {
    await run();
  } finally {
    // V8 accepts a cache only under the flags that were set when it was created.
    v8.setFlagsFromString("--sparkplug");
  }
}

/** Runs an entry. The bundles that it requires on demand, as `./NAME.cjs`, also go through `compile`. */
function runEntry<Exports extends Entry>(entryName: EntryName, compile: (bundleName: string) => Script): Exports {
  const modules = new Map<string, { exports: unknown }>();
  const requireModule = (id: string): unknown => {
    if (!id.startsWith("./")) return process.getBuiltinModule(id);
    if (!modules.has(id)) {
      modules.set(id, { exports: {} });
      compile(id.slice("./".length, -".cjs".length)).runInThisContext()(modules.get(id), requireModule);
    }
    return modules.get(id)?.exports;
  };
  return requireModule(`./${entryName}.cjs`) as Exports;
}

/** V8 compiles the source if it rejects the cache. */
function compileBundle(name: string, cachePath: string | undefined): Script {
  const filename = `${__dirname}/${name}.cjs`;
  const source = readWrappedSource(filename);
  return new Script(source, { filename, cachedData: cachePath ? readCodeCache(cachePath) : undefined });
}

/** Adds the wrapper before decoding, because V8 would copy a concatenated string. */
function readWrappedSource(path: string): string {
  const descriptor = openSync(path, constants.O_RDONLY);
  try {
    const { size } = fstatSync(descriptor);
    const bytes = borrowBuffer(WRAPPER_START.length + size + WRAPPER_END.length);
    const start = bytes.write(WRAPPER_START);
    if (readSync(descriptor, bytes, start, size, 0) < size) throw new Error(`${path} was not read completely.`);
    bytes.write(WRAPPER_END, start + size);
    // The build emits only ASCII, for which latin1 is the fastest decoding.
    return bytes.toString("latin1");
  } finally {
    closeSync(descriptor);
  }
}

/** The result is valid until the next call. */
function borrowBuffer(byteCount: number): Buffer {
  return byteCount <= sharedBuffer.length ? sharedBuffer.subarray(0, byteCount) : Buffer.allocUnsafe(byteCount);
}

/** V8 compares only its own version, its flags and the source's length, so the name identifies the build and Node. */
function getCachePath(armedDirectory: string, bundleName: string): string {
  return `${armedDirectory}/${bundleName}-${BUILD_DIGEST}-${process.version}-${process.arch}.v8-cache`;
}

/**
 * V8 does not verify the payload, and crashes on a corrupt one. The file therefore holds two copies: comparing them is
 * faster than loading `node:crypto` or `node:zlib`, or than computing a checksum in JavaScript.
 */
function readCodeCache(path: string): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const firstCopy = borrowBuffer(Math.floor(fstatSync(descriptor).size / 2));
    const isComplete = firstCopy.length > 0 && readSync(descriptor, firstCopy) === firstCopy.length;
    return isComplete && matchesRestOfFile(descriptor, firstCopy) ? firstCopy : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Reuses one small buffer, because allocating memory for the second copy takes longer than comparing it. */
function matchesRestOfFile(descriptor: number, expected: Buffer): boolean {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let offset = 0;
  for (let length = readSync(descriptor, chunk); length > 0; length = readSync(descriptor, chunk)) {
    if (!chunk.subarray(0, length).equals(expected.subarray(offset, offset + length))) return false;
    offset += length;
  }
  return offset === expected.length;
}
