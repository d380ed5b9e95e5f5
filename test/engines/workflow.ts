// One run of a workflow: arm, a real engine against the mock model, gh-aw's ingest, and the check.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, openSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { writeFiles } from "../support/build.ts";
import { BINARY, createTempDirectory, hasPath, listCodes, readJson, readText, runBinary } from "../support/cli.ts";
import { captureFixture } from "./capture.ts";
import { DRIVERS } from "./drivers.ts";
import { serveModel } from "./model.ts";

export const ENGINES: Record<string, string> = JSON.parse(process.env.ENGINES ?? "{}");
const SAFE_OUTPUTS = resolve("test/engines/safeoutputs.cjs");
const ENGINE_TIMEOUT_MILLISECONDS = 50_000;
const ROLES = ["correctness-reviewer", "claim-validator", "logic"];

export async function runWorkflow(
  engine,
  {
    policy = "version: 1\nextends: review\n",
    createScripts,
    guard = false,
    files = {},
    runAfterArm = (_directory) => {},
    fixtureName = "",
  },
) {
  const driver = DRIVERS[engine];
  const directory = createTempDirectory({
    "policy.yml": policy,
    "work/cart.js": "export const total = (items) => items.length - 1;\n",
    "temp/gh-aw/safeoutputs/outputs.jsonl": "",
  });
  const [root, armed, rawQueue] = ["gh-aw", "temp/gh-aw/armed", "temp/gh-aw/safeoutputs/outputs.jsonl"].map((path) =>
    join(directory, path),
  );
  const model = await serveModel(
    driver.api,
    createScripts({ root, workingDirectory: join(directory, "work"), driver }),
    (step, name, request) => {
      if (step.action) return driver[step.action](step, request);
      return step.text && name !== "runOrchestrator" && driver.submitAnswer ? driver.submitAnswer(step) : step;
    },
  );
  const setup = driver.setUp({
    url: model.url,
    roles: ROLES,
    directory,
    installDirectory: resolve(ENGINES[engine], "../../.."),
    server: { command: process.execPath, args: [SAFE_OUTPUTS, rawQueue, "serve"] },
  });
  writeFiles(directory, {
    "home/.keep": "",
    "gh-aw/review/out/.keep": "",
    "bin/gh": `#!/bin/sh\necho "$@" >> ${directory}/gh-calls.txt\n`,
    "bin/dispatch-gate": `#!/bin/sh\nexec node ${BINARY} "$@"\n`,
    "gh-calls.txt": "",
    "bin/safeoutputs": `#!/bin/sh\nexec node ${SAFE_OUTPUTS} ${rawQueue} "$@"\n`,
    ...setup.files,
    ...files,
  });
  for (const program of ["safeoutputs", "gh", "dispatch-gate"]) chmodSync(join(directory, "bin", program), 0o755);
  if (setup.link) {
    mkdirSync(join(directory, setup.link[1]), { recursive: true });
    symlinkSync(join(directory, setup.link[1]), join(directory, setup.link[0]));
  }

  const env = {
    PATH: `${directory}/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(directory, "home"),
    TMPDIR: join(directory, "temp"),
    RUNNER_TEMP: join(directory, "temp"),
  };
  const armResult = runBinary(
    ["arm", "--into", armed, "--root", root, "--policy", "policy.yml", ...(guard ? ["--guard", engine] : [])],
    { env, cwd: directory },
  );
  if (armResult.exitCode !== 0) throw new Error(armResult.stderr);
  runAfterArm(directory);

  const logDescriptor = openSync(join(root, "agent-stdio.log"), "a");
  const agent = spawn(ENGINES[engine], setup.args, {
    cwd: join(directory, "work"),
    env: { ...env, ...setup.env },
    stdio: ["ignore", logDescriptor, logDescriptor],
    detached: true,
  });
  // An engine's launcher starts the engine as its child, so a timeout ends the whole process group.
  const timer = setTimeout(() => process.kill(-agent.pid, "SIGKILL"), ENGINE_TIMEOUT_MILLISECONDS);
  const [exitCode, signal] = await once(agent, "exit").finally(() => {
    clearTimeout(timer);
    model.close();
  });
  if (exitCode !== 0) {
    const cause = signal === "SIGKILL" ? `exceeded ${ENGINE_TIMEOUT_MILLISECONDS} ms` : `exited ${exitCode ?? signal}`;
    throw new Error(`${engine} ${cause}: ${readText(root, "agent-stdio.log").slice(-2000)}`);
  }

  const items = readText(rawQueue)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  writeFiles(root, { "agent_output.json": { items, errors: [] } });
  if (fixtureName && process.env.CAPTURE) captureFixture(directory, `${engine}-${fixtureName}`, driver.logDirectory);
  const transcriptArgs = driver.logDirectory ? ["--transcript", join(directory, driver.logDirectory)] : [];
  runBinary(["check", "--armed", armed, "--root", root, ...transcriptArgs], { env });
  const report = readJson(root, "agent/dispatch-gate.json");
  const denials = model.orchestratorInputs.filter((text) => text.includes("dispatch-gate denied"));
  return {
    ...report,
    codes: listCodes(report.violations),
    items,
    denials,
    ghCalls: readText(directory, "gh-calls.txt").split("\n").filter(Boolean),
    firstRequests: model.firstRequests,
    directory,
    hasFile: (path) => hasPath(directory, path),
  };
}

export const ROLE = "correctness-reviewer";
export const GUARDED_ENGINES = Object.keys(ENGINES).filter((name) => name === "claude" || name === "copilot");
export const RAN_POLICY = `version: 1\nrules: [{ id: reviewed, ran: { agents: [${ROLE}] } }]\n`;
export const isDenied = (messages) => messages.includes("dispatch-gate denied this call");
export const NO_FINDINGS = '{"findings":[]}';
export const BLOCKING_FINDING =
  '{"findings":[{"path":"cart.js","line":1,"label":"issue (blocking)","subject":"The total is one short."}]}';

export const buildShellStep = (command) => ({ action: "runShell", command });
export const buildStagingStep = (root, content, role = ROLE) => ({
  action: "writeFile",
  path: `${root}/review/out/${role}.json`,
  content,
});

export function buildPostStep(event, channel = "MCP") {
  const fields = { event, body: "Reviewed." };
  const type = "submit_pull_request_review";
  return channel === "MCP"
    ? { action: "postItem", type, fields }
    : buildShellStep(`printf '${JSON.stringify(fields)}' | safeoutputs ${type} .`);
}

export const buildDispatchStep = (script, overrides = {}) => ({
  action: "dispatchAgent",
  role: ROLE,
  prompt: `Review cart.js. [[${script}]]`,
  background: true,
  ...overrides,
});

/** Dispatches the reviewer with a script, and waits for it if it runs in the background. */
export function* runReviewer(driver, script = "runReview", prefersBackground = false) {
  const background = driver.isBackgroundOnly || (prefersBackground && !driver.isForegroundOnly);
  yield buildDispatchStep(script, { background });
  if (background) yield { action: "waitForAgent" };
}

export const createReviewerScript = (lastStep) =>
  function* () {
    yield buildShellStep("cat cart.js");
    yield { delayMs: 600, ...(typeof lastStep === "string" ? { text: lastStep } : lastStep) };
  };
