import { createTempDirectory, readUploadedFiles, runCli } from "../../support/cli.ts";

/** Evaluates a checked run from its saved inputs alone. The report is omitted, because a replay prints it unchanged. */
export async function evaluateSavedInputs(root) {
  const download = createTempDirectory({
    ...readUploadedFiles(root),
    "agent/agent-stdio.log": undefined,
    "agent/safeoutputs.jsonl": undefined,
    "agent/agent/dispatch-gate.json": undefined,
  });
  return (await runCli(["replay", download, "--format", "json"])).parseJson();
}
