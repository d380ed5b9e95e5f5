export const MIB = 1024 * 1024;

export const LIMITS = {
  queueBytes: 64 * MIB,
  stagedBytes: 16 * MIB,
  /** The planned names, planned comments, tasks or records in one file. Each can become a finding. */
  listLength: 100_000,
  /** A hook's or an agent's JSON object on standard input. */
  payloadBytes: 16 * MIB,
  logLineLength: 64 * MIB,
  /** Policies, workflows and lock files. */
  settingsBytes: 4 * MIB,
  savedInputsBytes: 128 * MIB,
  zipEntries: 100_000,
  zipBytesRead: 2048 * MIB,
  /** Logs are streamed, so they are not counted. */
  zipBytesHeldPerRun: 256 * MIB,
} as const;
