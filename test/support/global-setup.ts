import { execFileSync } from "node:child_process";

export default function buildTheBundle() {
  execFileSync(process.execPath, ["esbuild.config.mjs"], { stdio: "inherit" });
}
