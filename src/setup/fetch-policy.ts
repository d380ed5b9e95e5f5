import { mkdirSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { readSettingsFile } from "../base/disk.ts";
import { describeCause, UserError } from "../base/errors.ts";
import { asObject, asText } from "../base/json.ts";
import { parseYaml } from "../base/yaml.ts";
import type { GateSource } from "./gate-source.ts";
import { describeFetchFailure, formatContentsUrl } from "./gate-source.ts";

interface FetchSettings {
  readonly apiUrl: string;
  readonly token: string | undefined;
  readonly source: GateSource;
  /** Receives each file at its path in the repository, so that a relative `extends` resolves as it does there. */
  readonly outputDirectory: string;
}

/** Downloads the policy `policyPath` and each file that it extends. Returns their paths in the repository. */
export async function fetchPolicy(policyPath: string, settings: FetchSettings): Promise<string[]> {
  // The iteration also visits the paths that it adds. It ends at a cycle, which loading the policy then reports.
  const paths = new Set([resolveInRepository(".", policyPath)]);
  for (const path of paths) {
    const outputPath = join(settings.outputDirectory, path);
    await downloadFile(path, outputPath, settings);
    const text = readSettingsFile(outputPath, "policy", "Pass a YAML or JSON file.");
    const parent = asText(asObject(parseYaml(text, `The policy ${path}`).value).extends);
    // Any other value names a preset, and loading the policy reports a misspelled one.
    if (parent && /[./]/.test(parent)) paths.add(resolveInRepository(posix.dirname(path), parent));
  }
  return [...paths];
}

function resolveInRepository(directory: string, path: string): string {
  const resolvedPath = posix.join(directory, path);
  if (!posix.isAbsolute(path) && resolvedPath.split("/")[0] !== "..") return resolvedPath;
  throw new UserError(`The policy ${path} is outside the repository. Use a relative path that stays inside it.`);
}

/** Uses `curl`, which follows the runner's proxy and certificate settings. Node's `fetch` ignores them. */
async function downloadFile(path: string, outputPath: string, { apiUrl, token, source }: FetchSettings): Promise<void> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const { promisify } = process.getBuiltinModule("node:util");
  const headers = ["Accept: application/vnd.github.raw", ...(token ? [`Authorization: Bearer ${token}`] : [])];
  const url = formatContentsUrl(apiUrl, source, path);
  mkdirSync(dirname(outputPath), { recursive: true });
  // The headers go through standard input, because other processes can read a command line.
  const download = promisify(execFile)("curl", ["-fsSL", "--retry", "3", "-H", "@-", "-o", outputPath, "--url", url]);
  // If curl cannot start, the write fails too, and `download` has the cause.
  download.child.stdin?.on("error", () => {}).end(headers.join("\n"));
  await download.catch((thrown: { stderr?: string }) => {
    const cause = thrown.stderr?.trim().split("\n").at(-1) || describeCause(thrown);
    throw new UserError(`${describeFetchFailure(source, path)} The cause: ${cause}.`);
  });
}
