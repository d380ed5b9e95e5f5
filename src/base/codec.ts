// A codec is the schema of a stored value, and the mapping between its stored keys and its property names. Renaming a
// property therefore changes no stored file. zod is not used, because every check encodes and must start fast.
import type { JsonObject } from "./json.ts";
import { getOwnField } from "./json.ts";
import { joinKey, requireObject, requireString, requireValue } from "./json-validation.ts";

/** What a codec stores, from which the published JSON Schemas are generated. `any` is also a codec written by hand. */
export type Shape =
  | { readonly kind: "any" | "string" | "number" | "boolean" }
  | { readonly kind: "enum"; readonly values: readonly (string | number)[] }
  | { readonly kind: "optional" | "nullable" | "list" | "record"; readonly element: Shape }
  | { readonly kind: "object"; readonly fields: readonly Field[] };

interface Field {
  readonly property: string;
  readonly key: string;
  readonly codec: Codec<unknown>;
}

export class Codec<T> {
  /** Returns the JSON value to store. `undefined` omits the key. */
  readonly encode: (value: T) => unknown;
  /** Throws a `ValidationError` that names `path`. */
  readonly decode: (stored: unknown, path: string) => T;
  readonly shape: Shape;

  constructor(encode: Codec<T>["encode"], decode: Codec<T>["decode"], shape: Shape = { kind: "any" }) {
    this.encode = encode;
    this.decode = decode;
    this.shape = shape;
  }

  /** Stores `undefined` by omitting the key. */
  get optional(): Codec<T | undefined> {
    return this.#createOptional(undefined);
  }

  /** Stores `undefined` as `null`. */
  get nullable(): Codec<T | undefined> {
    return this.#createOptional(null);
  }

  get list(): Codec<readonly T[]> {
    return new Codec<readonly T[]>(
      (values) => values.map((value) => this.encode(value)),
      (stored, path) => {
        const elements = requireValue(Array.isArray(stored) ? stored : undefined, path, "a list");
        return elements.map((element, index) => this.decode(element, `${path}[${index}]`));
      },
      { kind: "list", element: this.shape },
    );
  }

  /** An object whose keys are data. */
  get record(): Codec<Readonly<Record<string, T>>> {
    return new Codec<Readonly<Record<string, T>>>(
      (values) => mapValues(values, (value) => this.encode(value)),
      (stored, path) => mapValues(requireObject(stored, path), (value, key) => this.decode(value, joinKey(path, key))),
      { kind: "record", element: this.shape },
    );
  }

  /** For a key that earlier releases did not store. */
  setDefault(defaultValue: T): Codec<T> {
    return new Codec(this.encode, (stored, path) => (stored === undefined ? defaultValue : this.decode(stored, path)), {
      kind: "optional",
      element: this.shape,
    });
  }

  /** Stores a `U` as a `T`. */
  convert<U>(toStored: (value: U) => T, fromStored: (value: T, path: string) => U): Codec<U> {
    return new Codec<U>(
      (value) => this.encode(toStored(value)),
      (stored, path) => fromStored(this.decode(stored, path), path),
      this.shape,
    );
  }

  #createOptional(storedUndefined: null | undefined): Codec<T | undefined> {
    return new Codec<T | undefined>(
      (value) => (value === undefined ? storedUndefined : this.encode(value)),
      (stored, path) => (stored === undefined || stored === null ? undefined : this.decode(stored, path)),
      { kind: storedUndefined === null ? "nullable" : "optional", element: this.shape },
    );
  }
}

/** The stored key and the codec of every property of `T`. A new property does not compile until it is listed. */
export type KeyMapping<T> = { readonly [Property in keyof T]-?: readonly [storedKey: string, Codec<T[Property]>] };

export function defineObjectCodec<T>(mapping: KeyMapping<T>): Codec<T> {
  const entries = Object.entries(mapping) as [string, readonly [string, Codec<unknown>]][];
  const fields = entries.map(([property, [key, codec]]): Field => ({ property, key, codec }));
  return new Codec<T>(
    (value) => {
      const stored: Record<string, unknown> = {};
      for (const { property, key, codec } of fields) stored[key] = codec.encode((value as JsonObject)[property]);
      return stored;
    },
    (stored, path) => {
      const object = requireObject(stored, path);
      const value: Record<string, unknown> = {};
      for (const { property, key, codec } of fields) {
        value[property] = codec.decode(getOwnField(object, key), joinKey(path, key));
      }
      return value as T;
    },
    { kind: "object", fields },
  );
}

/** `values` are the stored spellings, so they are written out at each call and not taken from an internal constant. */
export function defineEnumCodec<const T extends string | number>(values: readonly T[]): Codec<T> {
  const expected = `one of ${values.join(", ")}`;
  const find = (stored: unknown): T | undefined => values.find((value) => value === stored);
  return new Codec<T>(getSameValue, (stored, path) => requireValue(find(stored), path, expected), {
    kind: "enum",
    values,
  });
}

export const STRING = new Codec<string>(getSameValue, requireString, { kind: "string" });

export const NUMBER = new Codec<number>(
  getSameValue,
  (stored, path) => requireValue(typeof stored === "number" ? stored : undefined, path, "a number"),
  { kind: "number" },
);

export const BOOLEAN = new Codec<boolean>(
  getSameValue,
  (stored, path) => requireValue(typeof stored === "boolean" ? stored : undefined, path, "true or false"),
  { kind: "boolean" },
);

/** A boolean that is stored only when it is true. */
export const FLAG = BOOLEAN.optional.convert<boolean>((value) => value || undefined, Boolean);

/** Any JSON value, for a part that another codec or schema validates later. */
export const ANY_JSON = new Codec<unknown>(getSameValue, getSameValue);

function getSameValue<T>(value: T): T {
  return value;
}

function mapValues<T, U>(object: Readonly<Record<string, T>>, map: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
