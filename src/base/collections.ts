export function groupBy<T, Key>(values: Iterable<T>, getKey: (value: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const value of values) {
    const key = getKey(value);
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

/** A `Map` or a `WeakMap`. */
interface Cache<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function getOrCreate<Key, Value>(map: Cache<Key, Value>, key: Key, create: () => Value): Value {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known as Value;
  const created = create();
  map.set(key, created);
  return created;
}

export function deduplicate<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

/** Returns the value with the latest time if all have a time, and otherwise the last value. */
export function findLatest<T>(values: readonly T[], getTime: (value: T) => number | undefined): T | undefined {
  const allHaveTime = values.every((value) => getTime(value) !== undefined);
  return (allHaveTime ? values.toSorted((a, b) => Number(getTime(a)) - Number(getTime(b))) : values).at(-1);
}

/** Returns a function that dequeues the earliest remaining value with a given key. */
export function createKeyedQueue<T>(
  values: readonly T[],
  getKey: (value: T) => string,
): (key: string) => T | undefined {
  const groups = groupBy(values.toReversed(), getKey);
  return (key) => groups.get(key)?.pop();
}

/** Sorts `2.json` before `10.json`. `Intl.Collator` would too, but loading it takes a sixth of a check's time. */
export function sortNaturally(names: Iterable<string>): string[] {
  const keyed = Array.from(names, (name) => ({
    name,
    key: name.replace(/\d+/g, (digits) => digits.padStart(20, "0")),
  }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ name }) => name);
}

/** Returns the count of each name, with the most frequent first. */
export function countOccurrences(names: Iterable<string>): Record<string, number> {
  const groups = groupBy(names, (name) => name);
  const counts = Array.from(groups, ([name, group]) => [name, group.length] as const);
  return Object.fromEntries(counts.sort((a, b) => b[1] - a[1]));
}
