import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { deduplicate } from "../../base/collections.ts";
import { readSettingsFile } from "../../base/disk.ts";
import { captureErrorMessage, UserError } from "../../base/errors.ts";
import { pluralize } from "../../base/message-format.ts";
import { hasEntry, writeAtomically } from "../../base/write.ts";
import { loadPolicy } from "../../policy/load.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { PastRuns } from "./from-runs.ts";
import type { StarterPolicy } from "./starter-policy.ts";
import { createStarterPolicy } from "./starter-policy.ts";
import type { Workflow } from "./workflow-source.ts";

export interface RoleOptions {
  readonly require?: readonly string[];
  readonly pastRuns?: PastRuns | undefined;
}

export interface PolicyPlan {
  readonly path: string;
  /** `undefined` if the file exists. `init` never overwrites a policy. */
  readonly starter: StarterPolicy | undefined;
}

/** `workflows` all fetch the policy `path`. */
export function planPolicy(path: string, workflows: readonly Workflow[], options: RoleOptions): PolicyPlan {
  const logObstacle = workflows.find((workflow) => workflow.logObstacle)?.logObstacle;
  const roleOption = (options.require && "--require") ?? (options.pastRuns && "--from-runs");
  if (roleOption && logObstacle) throw new UserError(`${roleOption} needs the engine's log, but ${logObstacle}.`);
  const requiredRoles = deduplicate(
    [...(options.require ?? []), ...(options.pastRuns?.frequentRoles ?? [])].map(normalizeRole),
  );
  const starter = createSharedPolicy(workflows, requiredRoles);
  if (!hasEntry(path)) return { path, starter };
  if (!roleOption || hasText(path, starter.text)) return { path, starter: undefined };
  throw new UserError(
    `The policy ${path} exists, and ${roleOption} does not overwrite it. Delete it, or pass another path to --out.`,
  );
}

/** One workflow's sub-agents would block the honest runs of another, so differing policies reduce to `baseline`. */
function createSharedPolicy(workflows: readonly Workflow[], requiredRoles: readonly string[]): StarterPolicy {
  const [starter, ...others] = workflows.map((workflow) => createStarterPolicy(workflow, requiredRoles));
  if (starter && others.every(({ text }) => text === starter.text)) return starter;
  // Without a log `baseline` only warns, so its rules stay on if any of the workflows has one.
  const logObstacle = workflows.every((workflow) => workflow.logObstacle) ? workflows[0]?.logObstacle : undefined;
  const subject = { engine: undefined, logObstacle, postingTypes: [], subAgents: [], namesStagingDirectory: false };
  return createStarterPolicy(subject, requiredRoles);
}

function hasText(path: string, expectedText: string): boolean {
  const text = readSettingsFile(path, "policy", "Pass another path to --out.");
  return text.replaceAll("\r\n", "\n") === expectedText;
}

/** Returns the messages for the user. */
export async function writePolicy({ path, starter }: PolicyPlan, pastRuns: PastRuns | undefined): Promise<string[]> {
  if (!starter) return [`The policy ${path} exists, and was not changed.`];
  const cause = captureErrorMessage(() => {
    mkdirSync(dirname(path), { recursive: true });
    // On a full disk, a plain write would leave an empty file that the next `init` does not overwrite.
    writeAtomically(path, starter.text);
  });
  if (cause) throw new UserError(`Cannot write the policy ${path}: ${cause}. Pass another path to --out.`);
  const message = `Wrote ${path}. ${starter.summary}`;
  if (!pastRuns) return [message];

  const blockedPaths = await pastRuns.listBlockedRuns(await loadPolicy(resolve(path)));
  const summary = `Of ${pluralize(pastRuns.postingRunCount, "posting run")}, it would block ${blockedPaths.length}`;
  return [message, `${summary}${blockedPaths.length > 0 ? ":" : "."}`, ...blockedPaths];
}
