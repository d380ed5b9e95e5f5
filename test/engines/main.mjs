// Installs pinned engines outside the project, and runs the scenarios on them: `npm run test:engines -- claude codex@0.148.0`.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PINNED_PACKAGES = {
  claude: ["@anthropic-ai/claude-code", "2.1.361"],
  copilot: ["@github/copilot", "1.0.102"],
  codex: ["@openai/codex", "0.177.4"],
  gemini: ["@google/gemini-cli", "0.72.0"],
};

/** `specifier` is `NAME` or `NAME@VERSION`. Returns the name and the path of the executable. */
function installEngine(specifier) {
  const [name, requestedVersion] = specifier.split("@");
  const [packageName, pinnedVersion] = PINNED_PACKAGES[name];
  const version = requestedVersion ?? pinnedVersion;
  const prefix = join(tmpdir(), "dispatch-gate-engines", `${name}-${version}`);
  if (!existsSync(join(prefix, "installed"))) {
    execFileSync(
      "npm",
      ["install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", `${packageName}@${version}`],
      { stdio: "inherit" },
    );
    // This script only links the binary for the current platform.
    const script = join(prefix, "node_modules", packageName, "install.cjs");
    if (existsSync(script)) execFileSync(process.execPath, [script], { stdio: "inherit" });
    writeFileSync(join(prefix, "installed"), "");
  }
  return [name, join(prefix, "node_modules", ".bin", name)];
}

const args = process.argv.slice(2);
const specifiers = args.filter((arg) => arg.split("@")[0] in PINNED_PACKAGES);
const engines = Object.fromEntries(
  (specifiers.length > 0 ? specifiers : Object.keys(PINNED_PACKAGES)).map(installEngine),
);
const vitestCommand = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  // The guard has no scenarios for Codex or Gemini CLI.
  "--passWithNoTests",
  ...args.filter((arg) => !specifiers.includes(arg)),
];

// If available, a network namespace with only loopback restricts the engine to the mock model.
const isolationCommand = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const canIsolate = spawnSync(isolationCommand[0], [...isolationCommand.slice(1), "true"]).status === 0;
const [program, ...programArgs] = canIsolate ? [...isolationCommand, ...vitestCommand] : vitestCommand;
process.exitCode =
  spawnSync(program, programArgs, { stdio: "inherit", env: { ...process.env, ENGINES: JSON.stringify(engines) } })
    .status ?? 1;
