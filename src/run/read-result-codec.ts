import { BOOLEAN, Codec, defineEnumCodec, defineObjectCodec, FLAG, STRING } from "../base/codec.ts";
import { joinKey, requireObject, requireValue } from "../base/json-validation.ts";
import type { Damaged, Input, ReadResult } from "../base/read-result.ts";
import { describeReadFailure, getUnusablePath, isNonRegularFile, toDamaged, toPresent } from "../base/read-result.ts";

interface StoredPath {
  readonly path: string;
  readonly isInvalidOption: boolean;
}

interface StoredError {
  readonly description: string;
  readonly isNonRegularFile: boolean;
  readonly unusablePath: StoredPath | undefined;
}

const STATE = defineEnumCodec(["present", "absent", "damaged", "unknown"]);

const DAMAGED = defineObjectCodec<StoredError>({
  description: ["reason", STRING],
  isNonRegularFile: ["irregular", FLAG],
  unusablePath: [
    "halts",
    defineObjectCodec<StoredPath>({ path: ["path", STRING], isInvalidOption: ["isMisnamed", BOOLEAN] }).optional,
  ],
}).convert(toStoredError, restoreError);

/** Stores `{state}`, with `value` if the input is present and with the formatted error if it is damaged. */
export function defineInputCodec<T>(valueCodec: Codec<T>): Codec<Input<T>> {
  return new Codec<Input<T>>(
    (input) => {
      if (input.state === "present") return { state: "present", value: valueCodec.encode(input.value) };
      return { state: input.state, ...(input.state === "damaged" && (DAMAGED.encode(input) as object)) };
    },
    (stored, path) => {
      const fields = requireObject(stored, path);
      const state = STATE.decode(fields.state, joinKey(path, "state"));
      if (state === "present") return toPresent(valueCodec.decode(fields.value, joinKey(path, "value")));
      return state === "damaged" ? DAMAGED.decode(fields, path) : { state };
    },
  );
}

export function defineReadResultCodec<T>(valueCodec: Codec<T>): Codec<ReadResult<T>> {
  return defineInputCodec(valueCodec).convert<ReadResult<T>>(
    (result) => result,
    (input, path) => requireValue(input.state === "unknown" ? undefined : input, path, "present, absent or damaged"),
  );
}

function toStoredError(damaged: Damaged): StoredError {
  const unusable = getUnusablePath(damaged);
  return {
    description: describeReadFailure(damaged),
    isNonRegularFile: isNonRegularFile(damaged),
    unusablePath: unusable && { path: unusable.path, isInvalidOption: unusable.kind === "invalid-option" },
  };
}

function restoreError({ description, isNonRegularFile, unusablePath }: StoredError): Damaged {
  const cause = toDamaged({ kind: "restored", description, isNonRegularFile });
  if (!unusablePath) return cause;
  const kind = unusablePath.isInvalidOption ? "invalid-option" : "unreadable-directory";
  return toDamaged({ kind, path: unusablePath.path, cause });
}
