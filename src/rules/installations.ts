// Do the installations that share a certname run side by side, or did one replace the other?

/** From an installation's first check-in to its last, in milliseconds since 1970. */
export interface Life {
  began: number;
  lastSeen: number;
}

const overlap = (a: Life, b: Life): boolean => a.lastSeen > b.began && b.lastSeen > a.began;

/**
 * Sorts the `others` that have the name of `current`, which checked in last. A twin's life overlaps that of `current`,
 * or of another twin, so that the answer does not depend on which twin came last. The rest are `earlier`, newest first:
 * they were replaced, or are twins that have not checked in again yet.
 */
export function twinsOf<T extends Life>(current: Life, others: readonly T[]): { twins: T[]; earlier: T[] } {
  const together = new Set([current]);
  // The loop also visits what it adds.
  for (const one of together) for (const other of others) if (overlap(one, other)) together.add(other);
  return {
    twins: others.filter((other) => together.has(other)),
    earlier: others.filter((other) => !together.has(other)).sort((a, b) => b.lastSeen - a.lastSeen),
  };
}
