/** The absolute paths that a check may change. */
export interface GatePaths {
  /** The agent can write everything below it. */
  readonly root: string;
  readonly queuePath: string;
  readonly reportDirectory: string;
}
