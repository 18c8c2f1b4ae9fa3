import type { Catalog } from '../../../puppet/compile/catalog.js';

/**
 * Follows the refreshes that changed resources set off. `triggers` gives each one's place in the catalog, and its name.
 * Returns the names of the triggers, by the place of each resource that is refreshed.
 */
export function refreshedBy(
  triggers: readonly (readonly [number, string])[],
  { refreshing }: Catalog,
): Map<number, Set<string>> {
  const targets = new Map<number, number[]>();
  for (const [from, to] of refreshing?.edges ?? []) targets.get(from)?.push(to) ?? targets.set(from, [to]);
  const acting = new Set(refreshing?.acting);
  const refreshed = new Map<number, Set<string>>();
  for (const [start, name] of triggers) {
    // A set also visits what is added to it meanwhile.
    const reached = new Set(targets.get(start));
    for (const place of reached) {
      for (const next of targets.get(place) ?? []) reached.add(next);
      if (acting.has(place)) refreshed.set(place, (refreshed.get(place) ?? new Set()).add(name));
    }
  }
  return refreshed;
}
