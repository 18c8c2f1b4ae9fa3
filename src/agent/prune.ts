import { basename } from 'node:path';
import { mirrorOf } from '../code/git/mirror.js';
import { hasSource, originOf } from '../code/git/repository.js';
import { linkedReleases, pruneReleases } from '../code/release/store.js';
import type { Release } from '../code/source/source.js';
import { releasesInUse } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import type { Options } from './options.js';

/** Removes the releases that neither the ledger nor this run needs. */
export function prune({ paths, source }: Options<'paths' | 'source'>, emit: Emit, chosen?: Release): void {
  // With a config file that lost its address, papply cannot tell which cache is its own.
  if (!hasSource(source)) return;
  const ledger = readLedger(paths);
  const ownMirror = source.repo && mirrorOf(paths.mirrors, originOf(source));
  bestEffort('remove old releases', emit, () => {
    // A folder that was tried under an environment's name holds that link until the environment is applied again.
    const inUse = new Set(ledger.applied.map(({ environment }) => environment));
    const linked = [...linkedReleases(paths)].flatMap(([link, id]) => (inUse.has(basename(link)) ? id : []));
    pruneReleases(
      paths,
      [...releasesInUse(ledger), ...linked, ...(chosen && !source.tried ? [chosen.id] : [])],
      ownMirror,
    );
  });
}
