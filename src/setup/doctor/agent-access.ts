// Decides whether the agent can change a file that the gate runs or reads.
import { posix } from "node:path";
import { quote } from "../../base/message-format.ts";
import type { ShellCommand } from "../../base/shell/command.ts";
import type { Job, Step } from "./lock-file.ts";
import { findEngineStep, isIngestStep } from "./lock-file.ts";
import { listStepCommands } from "./step-commands.ts";

const INSTALL_PROGRAMS = ["cp", "mv", "ln", "install", "rsync", "tar", "curl", "wget", "npm", "git", "tee", "unzip"];

const WRITABLE_PATHS: readonly (readonly [pattern: RegExp, description: string])[] = [
  [/^\$RUNNER_TEMP\/gh-aw\/safeoutputs\/upload/, "in gh-aw's upload directory, which the agent can write"],
  [/^\/(?:var\/)?tmp\//, "under /tmp, which the agent can write"],
  [/^(?:\$GITHUB_WORKSPACE|\$PWD|\/home\/runner\/work\/(?!_temp\/))/, "in the checkout, which the agent can write"],
  [/^(?:~|\$HOME|\/home\/runner\/(?!work\/))/, "in the home directory, parts of which the agent can write"],
  [/^\$(?!RUNNER_TEMP\/|RUNNER_TOOL_CACHE\/)/, "at a path that is known only at run time"],
  [/^[^/$]/, "relative to the checkout, which the agent can write"],
];

/** Returns a phrase that says how the agent may control `path` when `checkStep` runs, or `undefined` if it cannot. */
export function describeAgentAccess(job: Job, checkStep: Step, path: string): string | undefined {
  const normalizedPath = posix.normalize(path);
  const description = WRITABLE_PATHS.find(([pattern]) => pattern.test(normalizedPath))?.[1];
  if (description) return description;

  const agentStep = findEngineStep(job) ?? job.steps.find(isIngestStep) ?? checkStep;
  const installStep = job.steps
    .slice(agentStep.index + 1, checkStep.index + 1)
    .find((step) => listStepCommands(step).some((command) => mayInstallPath(command, path)));
  return installStep && `as ${quote(installStep.name)} writes it, after the agent has run`;
}

function mayInstallPath({ words }: ShellCommand, path: string): boolean {
  const isPathOrAncestor = (word: string): boolean =>
    word.includes("/") && `${path}/`.startsWith(word.replace(/\/?$/, "/"));
  return INSTALL_PROGRAMS.includes(words[0] ?? "") && words.some(isPathOrAncestor);
}
