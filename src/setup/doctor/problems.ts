import { quote } from "../../base/message-format.ts";
import type { CodeDocs } from "../../checks/rule.ts";
import { AGENT_SUCCEEDED, INSTALL_DIRECTORY } from "../init/steps.ts";
import type { Step } from "./lock-file.ts";

export const INIT_REMEDY = "Run `dispatch-gate init WORKFLOW.md --write`, and compile again.";
/** Earlier releases of gh-aw drop the `if` of a built-in job without a message. */
export const MIN_JOB_CONDITION_VERSION = "v0.84.3";

/** The codes that `doctor` reports. */
export const DOCTOR_CODES = {
  "gate-missing": {
    when: "no step of the agent job runs the gate",
    remedy: INIT_REMEDY,
  },
  "gate-before-ingest": {
    when: "the gate runs before gh-aw has written the queue",
    remedy: "Move the gate to `post-steps`.",
  },
  "gate-after-upload": {
    when: "the gate runs after the queue is uploaded, or in another job, so the posting job gets the unstripped queue",
    remedy:
      "Move the gate to `post-steps`, before any upload of the queue. Upgrade gh-aw if its own upload comes first.",
  },
  "gate-not-always": {
    when: "the gate's step can be skipped, although the queue is still uploaded",
    remedy: "Give the step `if: always()`, and no other condition.",
  },
  "gate-continues-on-error": {
    when: "a failure of the gate does not fail the agent job",
    remedy: "Remove `continue-on-error` or `|| true`. To test the gate without blocking, use observe mode.",
  },
  "gate-writable": {
    when: "the gate runs from a path that the agent can write, or is installed after the agent has run",
    remedy: `Install a pinned gate in \`pre-agent-steps\` under ${INSTALL_DIRECTORY}, and call it by that path.`,
  },
  "policy-writable": {
    when: "the policy is read from a path that the agent can write, or is copied after the agent has run",
    remedy: `Fetch the policy from a trusted ref in \`pre-agent-steps\` into ${INSTALL_DIRECTORY}, and pass that path to --policy.`,
  },
  "report-not-uploaded": {
    when: "no step that runs after a block uploads the report, the saved inputs and the saved queue",
    remedy: INIT_REMEDY,
  },
  "gate-not-armed": {
    when: "the gate reads a directory that no step arms before the agent, so every run is an error",
    remedy: INIT_REMEDY,
  },
  "armed-too-early": {
    when: "`arm` comes before a step that stages files, which it therefore cannot seal",
    remedy: "Make `arm` the last of the `pre-agent-steps`.",
  },
  "contents-unreadable": {
    when: "the job lacks the permission to fetch the gate and its policy",
    remedy: "Add `contents: read` under `permissions`.",
  },
  "fetches-from-caller": {
    when: "a reusable workflow fetches the gate from the repository that calls it, which does not have it",
    remedy: `Fetch from \`job.workflow_repository\`. ${INIT_REMEDY}`,
  },
  "no-sandbox": {
    when: "the agent runs outside gh-aw's firewall, so it can write every directory",
    remedy: "Remove `sandbox: { agent: false }`, or any other setting that disables the firewall.",
  },
  "log-unavailable": {
    when: "the policy needs the engine's log, and the gate will not get it",
    remedy:
      "For Copilot CLI, run `arm` before the agent. For Gemini CLI, pass --transcript. Under Cloud Hypervisor or with another engine, use `staged` instead of `ran`.",
  },
  "guard-unavailable": {
    when: "`arm` installs the guard, but the engine runs no hooks: with `bare: true`, or under Cloud Hypervisor",
    remedy: "Remove that setting. Or remove `--guard`, so that a violating run is withheld and not corrected.",
  },
  "agent-not-loaded": {
    when: "a blocking rule needs a sub-agent whose definition Claude Code will not load",
    remedy: "Give the agent's frontmatter a `name:`, and remove `bare: true`.",
  },
  "upload-can-fail": {
    when: "a failed upload of the report fails the agent job, so that a passing run posts nothing",
    remedy: "Give the step `continue-on-error: true`.",
  },
  "policy-blocks-nothing": {
    when: "every rule of the policy only warns or is off",
    remedy:
      "Remove `severity: warn` from a rule that you trust, or add a `ran` rule with the sub-agents that must run.",
  },
  "posts-after-failure": {
    when: "the posting job runs after the agent job has failed, so the queue posts if the gate cannot start",
    remedy: formatJobConditionRemedy("safe_outputs"),
  },
  "custom-job-starts": {
    when: "a custom safe job starts after a block, because its condition was computed at ingest",
    remedy: `Add \`if: ${AGENT_SUCCEEDED}\` to that job under \`safe-outputs.jobs\`.`,
  },
  "policy-unknown-type": {
    when: "the policy names an item type that the workflow's safe outputs lack",
    remedy: "Correct the type in the policy, or add it to `safe-outputs`.",
  },
} satisfies Record<string, CodeDocs>;

export interface LockFileProblem {
  readonly code: keyof typeof DOCTOR_CODES;
  /** The line in the lock file. */
  readonly line: number;
  readonly detail: string;
  /** Replaces the remedy of `code`. */
  readonly remedy?: string;
}

export interface LockFileDiagnosis {
  readonly problems: readonly LockFileProblem[];
  /** These do not change the exit code. */
  readonly notes: readonly string[];
}

export function formatJobConditionRemedy(jobId: string): string {
  return `Add \`jobs: { ${jobId}: { if: "${AGENT_SUCCEEDED}" } }\` to the frontmatter, and compile with gh-aw ${MIN_JOB_CONDITION_VERSION} or later.`;
}

/** `verbPhrase` completes a sentence whose subject is the step. */
export function createStepProblem(
  { line, name }: Step,
  code: LockFileProblem["code"],
  verbPhrase: string,
): LockFileProblem {
  return { code, line, detail: `The step ${quote(name)} ${verbPhrase}.` };
}
