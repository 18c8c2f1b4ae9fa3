import { pruneReleases } from '../release/store.js';
import { mirrorOf } from '../repo/mirror.js';
import { originOf } from '../repo/repository.js';
import type { Release } from '../source/source.js';
import { releasesInUse } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { Emit } from '../system/events.js';
import { bestEffort } from '../system/passed-over.js';
import type { Options } from './options.js';

/** Removes the releases that neither the ledger nor this run needs. */
export function prune({ paths, source }: Options<'paths' | 'source'>, emit: Emit, inHand?: Release): void {
  // With a config file that lost its address, papply cannot tell which cache is its own.
  if (!source.repo) return;
  const needed = [...releasesInUse(readLedger(paths)), ...(inHand ? [inHand.id] : [])];
  bestEffort('remove old releases', emit, () =>
    pruneReleases(paths, needed, mirrorOf(paths.mirrors, originOf(source))),
  );
}
