/** The names of the files that gh-aw and the gate leave in a run's root directory. */
export const FILES = {
  queue: "agent_output.json",
  rawQueue: "safeoutputs.jsonl",
  staging: "review",
  ledger: "ledger.jsonl",
  reportDirectory: "agent",
  report: "dispatch-gate.json",
  savedInputs: "dispatch-gate.inputs.json",
  savedQueue: "agent_output.pre-gate.json",
  sentinel: "dispatch-gate.blocked",
  denials: "dispatch-gate.refusals.jsonl",
  guardAnswers: "dispatch-gate.answered.txt",
  commentMemory: "comment-memory",
  tasks: "tasks",
} as const;

export const DEFAULT_ROOT = "/tmp/gh-aw";

/** The name of the saved queue if `FILES.savedQueue` is occupied or cannot be written. */
export function getSpareSavedQueueName(id: string): string {
  return `agent_output.pre-gate.${id}.json`;
}

export const SAVED_QUEUE_NAME = /^agent_output\.pre-gate\.(?:\w+\.)?json$/;

/** The files in the report directory that the upload step names. The step output `files` lists the others. */
export const UPLOADED = [FILES.report, FILES.savedInputs, FILES.savedQueue];
