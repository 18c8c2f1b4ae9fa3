/** The items that have the same key, each group in the order of its first. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** The first item of each key. */
export function distinct<T>(items: Iterable<T>, keyOf: (item: T) => string = (item) => JSON.stringify(item)): T[] {
  return groupBy(items, keyOf).map(([first]) => first);
}
