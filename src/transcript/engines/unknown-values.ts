const IDENTIFIER = /^[\w.-]{1,40}$/;

/** Returns the `subject` of an `unknown` event. It is saved, so `value` is quoted only if it cannot be prose. */
export function describeUnknown(noun: string, value: unknown): string {
  const isIdentifier = (typeof value === "string" || typeof value === "number") && IDENTIFIER.test(String(value));
  return isIdentifier ? `the unknown ${noun} "${value}"` : `an unknown ${noun}`;
}
