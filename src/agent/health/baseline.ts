import { existsSync } from 'node:fs';
import { releaseDir } from '../../code/release/store.js';
import type { Release } from '../../code/source/source.js';
import { isNewCommit, isOn, lastApplied } from '../../state/ledger/ledger.js';
import type { Baseline, Ledger, ReleaseRef } from '../../state/ledger/shape.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Io } from '../../system/events.js';
import { fixedPin } from '../choose/request.js';
import type { Options } from '../options.js';
import { type CheckOptions, takeBaseline } from './health.js';

/** The baseline that an earlier run left for `release`, or `new` if one is to be taken. With none, it cannot be blamed. */
export function baselineDue(release: ReleaseRef, ledger: Ledger): Baseline | 'new' | undefined {
  const last = lastApplied(ledger);
  const isNew = isNewCommit(ledger, release);
  // A commit answers for an unproved one before it on its branch, but not for what another branch broke.
  const inherits = last?.commit === release.commit || (isNew && isOn(last, release));
  if (inherits && last?.baseline) return last.baseline;
  // A run that stopped short has left some of the commit's changes for this one.
  const isUnfinished = last?.commit === release.commit && !last.everGood;
  return isNew || isUnfinished ? 'new' : undefined;
}

/** What `release` is to be compared with, if auto-rollback could blame it. `resumed` is for one left by an earlier run. */
export async function baselineFor(
  release: Release,
  reachable: boolean,
  options: CheckOptions & Options<'request'>,
  io: Io,
): Promise<{ baseline?: Baseline; resumed?: boolean }> {
  const { paths, source, health } = options;
  if (!health.autoRollback || source.tried || fixedPin(options, release.branch)) return {};
  const ledger = readLedger(paths);
  const due = baselineDue(release, ledger);
  if (due !== 'new') return due ? { baseline: due, resumed: true } : {};
  const last = lastApplied(ledger);
  // A machine that has applied nothing has no health to keep.
  if (!last) return { baseline: { failing: [], missing: [], reachable } };
  const lastDir = releaseDir(paths, last.id);
  const before = await takeBaseline(existsSync(lastDir) ? lastDir : release.dir, options, io);
  return { baseline: { ...before, reachable } };
}
