import * as z from 'zod/mini';
import type { Emit } from '../system/events.js';
import { readJson, writeJson } from '../system/json.js';
import { bestEffort } from '../system/passed-over.js';
import type { Paths } from './paths.js';

const keptRelease = z.object({
  id: z.string(),
  url: z.string(),
  branch: z.string(),
  environment: z.string(),
  commit: z.string(),
  tag: z.optional(z.string()),
});
export type KeptRelease = z.infer<typeof keptRelease>;

const memory = z.object({
  /** The releases that were really applied, newest first. The first is the fallback. */
  applied: z.array(keptRelease),
  /** A commit that Puppet began to apply and did not finish. */
  unfinished: z.nullable(z.string()),
  /** The release that the classifier last ran from. */
  classifier: z.nullable(keptRelease),
  /** Stands for the last real apply, if that was whole and successful. --if-changed compares with it. */
  settled: z.nullable(z.string()),
  /** Stands for the last thing that was tried, whatever came of it. The daemon's polls compare with it. */
  attempted: z.nullable(z.string()),
});
/** What one run leaves for the next. Only the holder of the lock writes it. */
export type Memory = z.infer<typeof memory>;

const RELEASES_KEPT = 5;

export function readMemory(paths: Paths): Memory {
  return (
    readJson(paths.ledger, memory) ?? {
      applied: [],
      unfinished: null,
      classifier: null,
      settled: null,
      attempted: null,
    }
  );
}

/** A disk that cannot be written has already failed the run, which must still go on to its fallback. */
export function remember(paths: Paths, changes: Partial<Memory>, emit: Emit): void {
  const before = readMemory(paths);
  const after = { ...before, ...changes };
  if (JSON.stringify(before) !== JSON.stringify(after))
    bestEffort('note what was applied', emit, () => writeJson(paths.ledger, after));
}

export function kept({ id, branch, environment, commit, tag }: Omit<KeptRelease, 'url'>, url: string): KeptRelease {
  return { id, url, branch, environment, commit, tag };
}

export function rememberApplied(paths: Paths, release: KeptRelease, emit: Emit): void {
  const earlier = readMemory(paths).applied.filter(({ id }) => id !== release.id);
  remember(paths, { applied: [release, ...earlier].slice(0, RELEASES_KEPT), unfinished: null }, emit);
}
