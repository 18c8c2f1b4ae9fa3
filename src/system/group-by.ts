/** The items that have the same key, each lot in the order of its first. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): [T, ...T[]][] {
  const lots = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    lots.get(key)?.push(item) ?? lots.set(key, [item]);
  }
  return [...lots.values()];
}
