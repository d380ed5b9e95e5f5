import progress from "cli-progress";

export interface ProgressBar {
  increment(): void;
  stop(): void;
}

/** Without `total`, it shows only a count. */
export function startProgress(stream: NodeJS.WritableStream, total?: number): ProgressBar {
  const bar = new progress.SingleBar({
    stream,
    format: total === undefined ? "Searching: {value} runs replayed" : "Replaying sessions {bar} {value}/{total}",
    barsize: 16,
    barCompleteChar: "█",
    barIncompleteChar: "·",
    clearOnComplete: true,
    // Otherwise cli-progress disables the terminal's line wrapping, and an interrupt leaves it disabled.
    linewrap: true,
  });
  bar.start(total ?? Number.MAX_SAFE_INTEGER, 0);
  return bar;
}
