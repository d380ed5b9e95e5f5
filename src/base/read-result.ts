import { MIB } from "./limits.ts";

export const ENTRY_KINDS = ["file", "directory", "link", "special file"] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

/** Why an input that exists has no value. It never holds the input's text, which may be private. */
export type ReadError =
  | { readonly kind: "empty" | "truncated-json" | "invalid-encoding" | "not-a-directory" | "link-in-path" }
  | { readonly kind: "invalid-json"; readonly offset: number | undefined }
  | { readonly kind: "not-regular-file"; readonly entryKind: EntryKind }
  | { readonly kind: "too-large"; readonly maxBytes: number }
  | { readonly kind: "read-failed" | "list-failed"; readonly cause: string }
  | { readonly kind: "wrong-shape"; readonly path: string; readonly expected: string }
  | { readonly kind: "too-many-entries"; readonly path: string; readonly maxLength: number }
  | { readonly kind: "misspelled-key"; readonly path: string; readonly expectedKey: string }
  | { readonly kind: "no-log" | "no-items-list" }
  | { readonly kind: "unreadable-log"; readonly cause: string }
  | { readonly kind: "unsupported-version"; readonly version: string; readonly maxVersion: number }
  | UnusablePath
  /** Restored from saved inputs, which store the formatted text. */
  | { readonly kind: "restored"; readonly description: string; readonly isNonRegularFile?: boolean };

/** The input is below a directory that cannot be listed, or at the path of a wrong option. It must not count as absent. */
export interface UnusablePath {
  readonly kind: "unreadable-directory" | "invalid-option";
  readonly path: string;
  readonly cause: ReadFailure;
}

interface Present<T> {
  readonly state: "present";
  readonly value: T;
}

export interface Damaged {
  readonly state: "damaged";
  readonly error: ReadError;
}

export type ReadFailure = Damaged | { readonly state: "absent" };
export type ReadResult<T> = Present<T> | ReadFailure;

/** A read result, or `unknown` if a replay needs an input that was never uploaded. */
export type Input<T> = ReadResult<T> | { readonly state: "unknown" };

export const ABSENT = { state: "absent" } as const;
export const UNKNOWN = { state: "unknown" } as const;

export function toPresent<T>(value: T): Present<T> {
  return { state: "present", value };
}

export function toDamaged(error: ReadError): Damaged {
  return { state: "damaged", error };
}

export function mapResult<T, U>(result: ReadResult<T>, transform: (value: T) => ReadResult<U>): ReadResult<U> {
  return result.state === "present" ? transform(result.value) : result;
}

export function getPresentValue<T>(input: Input<T> | undefined): T | undefined {
  return input?.state === "present" ? input.value : undefined;
}

export function getUnusablePath(input: Input<unknown>): UnusablePath | undefined {
  const error = input.state === "damaged" ? input.error : undefined;
  return error?.kind === "unreadable-directory" || error?.kind === "invalid-option" ? error : undefined;
}

/** Whether a link, a directory or a special file is at the input's path. */
export function isNonRegularFile(input: Input<unknown>): boolean {
  if (input.state !== "damaged") return false;
  const { error } = input;
  return error.kind === "restored" ? error.isNonRegularFile === true : error.kind === "not-regular-file";
}

/** Returns the verb phrase of a sentence whose subject is the input's name, such as "is empty". */
export function describeReadFailure(failure: ReadFailure): string {
  if (failure.state === "absent") return "does not exist";
  const { error } = failure;
  switch (error.kind) {
    case "empty":
      return "is empty";
    case "truncated-json":
      return "is not valid JSON: it is truncated, or other text follows it";
    case "invalid-json":
      return `is not valid JSON${error.offset === undefined ? "" : ` at offset ${error.offset}`}`;
    case "invalid-encoding":
      return "is not valid UTF-8, or UTF-16 with a byte-order mark";
    case "not-regular-file":
      return `is a ${error.entryKind}, not a regular file`;
    case "not-a-directory":
      return "does not exist, or is not a directory";
    case "link-in-path":
      return "is a link, and links are not followed";
    case "too-large":
      return `is over the limit of ${error.maxBytes / MIB} MiB`;
    case "read-failed":
      return `cannot be read: ${error.cause}`;
    case "list-failed":
      return `cannot be listed: ${error.cause}`;
    case "wrong-shape":
      return `has the wrong shape: ${error.path || "its content"} must be ${error.expected}`;
    case "too-many-entries":
      return `is over the limit of ${error.maxLength} entries${error.path && ` in ${error.path}`}`;
    case "misspelled-key":
      return `has the key ${error.path}, which must be spelled ${error.expectedKey}`;
    case "no-log":
      return "contains no log";
    case "no-items-list":
      return "has no `items` list";
    case "unsupported-version":
      return `has format version ${error.version}, and this release reads versions 1 to ${error.maxVersion}`;
    case "unreadable-log":
      return `is not readable: ${error.cause}`;
    case "unreadable-directory":
    case "invalid-option":
      return describeReadFailure(error.cause);
    case "restored":
      return error.description;
  }
}
