/** Bad input. Its message names the cause, and is printed as it is. */
export class UserError extends Error {}

/** Returns the message of `error`, without the code, system call and path of a Node system error. */
export function describeCause(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message;
}

export function formatErrorMessage(thrown: unknown): string {
  if (thrown instanceof UserError) return thrown.message;
  return `The gate failed: ${describeCause(thrown)}. Check the paths that you passed and their permissions, or report this.`;
}

export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Runs `operation`, and returns the cause if it throws. */
export function captureErrorMessage(operation: () => void): string | undefined {
  try {
    operation();
    return undefined;
  } catch (error) {
    return describeCause(error);
  }
}
