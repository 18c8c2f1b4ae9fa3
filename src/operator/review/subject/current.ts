import { existsSync } from 'node:fs';
import { type FindHome, rolledBackTo } from '../../../agent/choose/classifier.js';
import { releaseDir } from '../../../code/release/store.js';
import type { Release } from '../../../code/source/source.js';
import { currentRelease, refOf } from '../../../state/ledger/ledger.js';
import type { ReleaseRef } from '../../../state/ledger/shape.js';
import { readLedger } from '../../../state/ledger/store.js';
import type { Paths } from '../../../state/paths.js';
import { readPin } from '../../../state/pin.js';

/** A release as it lies in the state directory. Unlike a run, this neither verifies nor mends it. */
function asStored(ref: ReleaseRef, paths: Paths): Release {
  return { ...refOf(ref), dir: releaseDir(paths, ref.id), subject: '' };
}

/** The release that this machine last began to apply, if that is still on disk. */
export function currentOnDisk(paths: Paths): Release | undefined {
  const current = currentRelease(readLedger(paths));
  const release = current && asStored(current, paths);
  return release && existsSync(release.dir) ? release : undefined;
}

/** A classifier inside the repository runs from where it did in the last run, so that git is not needed. */
export function storedClassifier(current: Release, paths: Paths): FindHome {
  return async (path) => {
    const ledger = readLedger(paths);
    const source = { origin: current.url, reopen: async (ref: ReleaseRef) => asStored(ref, paths) };
    const pinned = await rolledBackTo({ source, ledger, pin: readPin(paths) }, path);
    const last = ledger.classifier?.url === current.url ? asStored(ledger.classifier, paths) : undefined;
    return { home: pinned ?? (last && existsSync(last.dir) ? last : current) };
  };
}
