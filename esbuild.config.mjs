// Start-up is most of a check's time, so each file in src/cli/entries is a separate bundle, and `start` loads only one.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, transform } from "esbuild";
import glob from "fast-glob";
import { splitBundle } from "./build/chunks.mjs";
import { deferConstants } from "./build/lazy-constants.mjs";

const ENTRY_DIRECTORY = "src/cli/entries";
const OUTPUT_DIRECTORY = "dist";

/** The entries that a hook or a job waits for. Their constants and chunks load on first use. */
const LAZY_BUNDLES = ["fast", "policy-file", "ledger"];

/**
 * The code that many runs never use, by chunk. A pattern matches `MODULE_PATH#NAME`, and a chunk also gets what only it
 * and later chunks need. A wrong pattern costs only time.
 */
const CHUNK_PATTERNS = {
  log: /src\/transcript\/(log-parser\.ts#(parseLogFiles|buildTranscript)$|answers\/verdict-parser\.ts#(assess|parseVerdict))/,
  block: /src\/gate\/withhold\.ts#withholdRun$/,
  summary: /src\/gate\/(github|job-summary)\.ts/,
  shell: /src\/base\/shell\/parse-shell\.ts|src\/transcript\/(edits|shell-edits|git-commands|workspace)\.ts/,
  "test-output": /src\/transcript\/test-output\/(?!summarize)/,
  guard: /src\/cli\/guard\.ts/,
  engines: /src\/transcript\/engines\/(codex|copilot|gemini)\/log-parser\.ts#(?!\w+_LOG$|RECORD_START|IGNORED_)/,
  tasks:
    /src\/presets\/tasks\/(collect-evidence|task-codec|task-verdict-parser|ledger\/records)\.ts#(?!TASK_ROLES)|src\/gate\/task-files\.ts/,
  "markdown-findings": /src\/transcript\/answers\/verdict-findings\.ts#findMarkdownFindings$/,
  checks: /src\/policy\/registry\.ts#CHECKS$/,
  baseline: /src\/presets\/baseline\/(?!config|evidence|preset\.ts#create)/,
  "yaml-output": /node_modules\/yaml\/.*\/stringify(Collection|Document|Pair|String)?\.js/,
  "warm-up": /src\/cli\/warm-up\.ts/,
};

const OUTPUT_OPTIONS = {
  format: "cjs",
  platform: "node",
  target: "node20",
  // V8 defers compiling a `function` until it is called, but not an arrow function. `vm.Script` has no `import()`.
  supported: { "dynamic-import": false, arrow: false },
  legalComments: "none",
};

/**
 * Loading `node:child_process` slows every start. commander imports it only for executable subcommands, which this
 * program does not have, so commander gets a stub that throws. Any other importer fails the build.
 */
const CHILD_PROCESS_STUB = {
  name: "child-process-stub",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?child_process$/ }, ({ importer }) => {
      if (/node_modules[\\/]commander[\\/]/.test(importer)) return { path: "child_process", namespace: "stub" };
      const text = `${importer} imports node:child_process, which the bundle omits. Load it on demand with process.getBuiltinModule.`;
      return { errors: [{ text }] };
    });
    bundler.onLoad({ filter: /^child_process$/, namespace: "stub" }, () => ({
      contents: `module.exports = new Proxy({}, {
        get(_, name) { throw new Error("child_process." + String(name) + " is a stub in this bundle"); },
      });`,
    }));
  },
};

/** unbash is a quarter of the fast entry and many runs parse no script, so it is a separate bundle, loaded on demand. */
const LAZY_SHELL_PARSER = {
  name: "lazy-shell-parser",
  setup(bundler) {
    bundler.onResolve({ filter: /^unbash$/ }, ({ importer }) =>
      importer.endsWith("shell-parser.ts") ? undefined : { path: "unbash", namespace: "lazy" },
    );
    bundler.onLoad({ filter: /^unbash$/, namespace: "lazy" }, () => ({
      contents: `let unbash;
        const load = () => (unbash ??= require("./shell-parser.cjs"));
        export const parse = (...args) => load().parse(...args);
        export const forEachChild = (...args) => load().forEachChild(...args);`,
    }));
  },
};

/** Few policies need these libraries, so each is a separate bundle, which a `require` inside a function loads. */
const LIBRARY_BUNDLES = { "picomatch/index.js": "./globs.cjs", re2js: "./patterns.cjs", "parse-diff": "./diffs.cjs" };
const ON_DEMAND_LIBRARIES = {
  name: "on-demand-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${Object.keys(LIBRARY_BUNDLES).join("|")})$`) }, ({ path, importer }) =>
      importer.endsWith(".cts") ? undefined : { path: LIBRARY_BUNDLES[path], external: true },
    );
  },
};

const otherEntries = readdirSync(ENTRY_DIRECTORY).filter((name) => name !== "start.ts");
const entries = await buildEntries(otherEntries, {
  BUILT_DIGESTS: JSON.stringify(JSON.stringify(computePresetDigests())),
});
const entryFiles = await finishBundles(entries);
const buildDigest = computeSha256(entryFiles.flat().join("\n")).slice(0, 16);
const start = await buildEntries(["start.ts"], { BUILD_DIGEST: JSON.stringify(buildDigest) });
const outputFiles = [...entryFiles, ...(await finishBundles(start))];
const licenses = formatLicenses(Object.keys({ ...entries.metafile.inputs, ...start.metafile.inputs }));

// A failed build leaves the previous output in place.
rmSync(OUTPUT_DIRECTORY, { recursive: true, force: true });
mkdirSync(OUTPUT_DIRECTORY);
for (const [fileName, source] of outputFiles) writeFileSync(join(OUTPUT_DIRECTORY, fileName), source);
writeFileSync(join(OUTPUT_DIRECTORY, "THIRD-PARTY-LICENSES.txt"), licenses);

function buildEntries(names, define) {
  return build({
    ...OUTPUT_OPTIONS,
    entryPoints: names.map((name) => join(ENTRY_DIRECTORY, name)),
    outdir: OUTPUT_DIRECTORY,
    write: false,
    bundle: true,
    external: ["./shell-parser.cjs"],
    // Node's default is yaml's CommonJS build, from which unused code cannot be removed.
    alias: { yaml: resolve("node_modules/yaml/browser/index.js") },
    plugins: [CHILD_PROCESS_STUB, LAZY_SHELL_PARSER, ON_DEMAND_LIBRARIES],
    define,
    metafile: true,
  });
}

/** Returns the name and the minified source of each file that the bundles of `result` become. */
function finishBundles(result) {
  const files = result.outputFiles.flatMap(({ path, text }) => {
    const bundleName = basename(path, ".js");
    if (!LAZY_BUNDLES.includes(bundleName)) return [[`${bundleName}.cjs`, text]];
    const chunks = splitBundle(text, bundleName, CHUNK_PATTERNS);
    return chunks.map(([fileName, source]) => [fileName, deferConstants(source)]);
  });
  return Promise.all(files.map(async ([fileName, source]) => [fileName, await minifySource(source)]));
}

async function minifySource(source) {
  const { code } = await transform(source, { ...OUTPUT_OPTIONS, minify: true });
  return escapeNonAscii(code);
}

/** Returns each preset's digest by its policy text, so that a check under a preset does not load `node:crypto`. */
function computePresetDigests() {
  const presetNames = glob.sync("*", { cwd: "src/presets", onlyDirectories: true });
  const texts = presetNames.map((name) => JSON.stringify({ version: 1, extends: name }));
  return Object.fromEntries(texts.map((text) => [text, computeSha256(text)]));
}

/**
 * esbuild leaves non-ASCII characters in regular expressions. One of them doubles the size of the source in memory, and
 * makes decoding it slow.
 */
function escapeNonAscii(source) {
  const toEscape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return source.replace(/[\u0080-\uffff]/g, toEscape);
}

function computeSha256(content) {
  return createHash("sha256").update(content).digest("hex");
}

function formatLicenses(inputPaths) {
  const directories = new Set(inputPaths.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...directories].sort().map((directory) => {
    const { name, version } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
    const licenseFile = readdirSync(directory).find((file) => /^licen[cs]e/i.test(file));
    if (!licenseFile) throw new Error(`The bundled package ${name} has no license file in ${directory}.`);
    return `${name} ${version}\n\n${readFileSync(join(directory, licenseFile), "utf8").trim()}\n`;
  });
  return notices.join(`\n${"-".repeat(80)}\n\n`);
}
