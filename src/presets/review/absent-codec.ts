import { Codec } from "../../base/codec.ts";

/** Stores `undefined` as `false`, which is the released spelling in the extracts `result` and `places`. */
export function defineAbsentAsFalseCodec<T>(codec: Codec<T>): Codec<T | undefined> {
  return new Codec<T | undefined>(
    (value) => (value === undefined ? false : codec.encode(value)),
    (stored, path) => (stored === false ? undefined : codec.decode(stored, path)),
  );
}
