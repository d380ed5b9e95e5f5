import { exec } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createTempDirectory } from "../support/cli.ts";

/**
 * Starts a stand-in for GitHub's contents API on loopback. `directories` has one for each `OWNER/REPO` and `OWNER/REPO@REF`.
 * Returns a job of `acme/shop` that uses it.
 */
export async function startJob(directories) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const [, repository, path] = /^\/repos\/([^/]+\/[^/]+)\/contents\/(.+)$/.exec(pathname);
    const directory = directories[[repository, ...searchParams.getAll("ref")].join("@")];
    const file = directory && join(directory, decodeURIComponent(path));
    const { authorization, accept } = request.headers;
    const isFound =
      authorization === "Bearer token" && accept === "application/vnd.github.raw" && file && existsSync(file);
    response.writeHead(isFound ? 200 : 404).end(isFound ? readFileSync(file) : "");
  });
  await new Promise((onListening) => server.listen(0, "127.0.0.1", onListening));
  onTestFinished(() => void server.close());
  const env = {
    PATH: process.env.PATH,
    RUNNER_TEMP: createTempDirectory(),
    HOME: createTempDirectory(),
    GH_TOKEN: "token",
    GITHUB_REPOSITORY: "acme/shop",
    GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`,
  };
  const runScript = (script) =>
    new Promise((onExit) => {
      exec(`set -e\n${script}`, { env, shell: "bash" }, (error, stdout, stderr) =>
        onExit({ exitCode: error?.code ?? 0, output: stdout + stderr }),
      );
    });
  return { env, runScript };
}
