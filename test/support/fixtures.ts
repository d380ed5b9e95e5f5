import { basename, dirname, join } from "node:path";
import glob from "fast-glob";
import { readJson } from "./cli.ts";

export const FIXTURES = glob
  .sync("fixtures/runs/*/expected.json")
  .sort()
  .map((file) => ({ name: basename(dirname(file)), path: dirname(file), ...readJson(file) }));

export function getFixtureArgs({ policy = "review" }, root) {
  return ["--root", root, "--policy", policy.endsWith(".yml") ? join(root, policy) : policy];
}
