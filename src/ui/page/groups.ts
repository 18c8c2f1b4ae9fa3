import { groupBy } from '../../system/group-by.js';

/** The largest group comes first. Items with no key are left out. */
export function groups<T>(items: readonly T[], keyOf: (item: T) => string | null): [string, T[]][] {
  return groupBy(items, (item) => keyOf(item) ?? '')
    .map((group): [string, T[]] => [keyOf(group[0]) ?? '', group])
    .filter(([key]) => key !== '')
    .sort(([, a], [, b]) => b.length - a.length);
}
