#!/usr/bin/env node
try {
  require("../dist/start.cjs");
} catch (error) {
  if (error.code !== "MODULE_NOT_FOUND" && error.code !== "ENOENT") throw error;
  console.error(
    "dispatch-gate: the command did not run, because the bundle in dist/ is missing.\n" +
      "In a clone, run `npm ci`. From a git URL, install without --ignore-scripts, or install a tarball from `npm pack`.",
  );
  process.exitCode = 3;
}
