import { UserError } from "../base/errors.ts";
import type { UnusablePath } from "../base/read-result.ts";
import { describeReadFailure } from "../base/read-result.ts";

/** Thrown when a rule reads an input that a replay does not have. It has no stack trace: an audit throws thousands. */
export class NotUploaded {
  readonly inputLabel: string;

  constructor(inputLabel: string) {
    this.inputLabel = inputLabel;
  }
}

/** Thrown when a rule reads below a directory that cannot be listed, or at the path of an invalid option. */
export class UnusablePathError extends UserError {
  readonly unusablePath: UnusablePath;

  constructor(unusablePath: UnusablePath) {
    const { kind, path, cause } = unusablePath;
    const remedy = kind === "invalid-option" ? "Correct the path." : "Replace it with a directory that is readable.";
    super(`${path} ${describeReadFailure(cause)}. ${remedy}`);
    this.unusablePath = unusablePath;
  }
}

/** Returns `undefined` if `read` throws `NotUploaded`. Use it for an input without which a rule can still decide. */
export function readIfUploaded<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (thrown) {
    if (thrown instanceof NotUploaded) return undefined;
    throw thrown;
  }
}

/** Also returns `undefined` for an unusable path. Use it only for values that do not affect the outcome. */
export function readIfUsable<T>(read: () => T): T | undefined {
  try {
    return readIfUploaded(read);
  } catch (thrown) {
    if (thrown instanceof UnusablePathError) return undefined;
    throw thrown;
  }
}
