import { getOrCreate } from "./collections.ts";

/** Memoizes values that are computed from `owner`. The function that computes a value is its cache key. */
export class DerivedValues<Owner> {
  readonly #owner: Owner;
  readonly #cache = new Map<unknown, unknown>();

  constructor(owner: Owner) {
    this.#owner = owner;
  }

  get<T>(compute: (owner: Owner) => T): T {
    return getOrCreate(this.#cache, compute, () => compute(this.#owner)) as T;
  }

  /** Returns the value only if it has already been computed. */
  peek<T>(compute: (owner: Owner) => T): T | undefined {
    return this.#cache.get(compute) as T | undefined;
  }
}
