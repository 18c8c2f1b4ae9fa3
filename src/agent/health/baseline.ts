import type { Pin } from '../../contract/hold.js';
import { releaseDir } from '../../release/store.js';
import type { Release } from '../../source/source.js';
import type { Baseline } from '../../state/ledger/ledger.js';
import { fallbackOf, lastApplied } from '../../state/ledger/ledger.js';
import { readLedger } from '../../state/ledger/store.js';
import { readPin } from '../../state/pin.js';
import type { Io } from '../../system/events.js';
import type { Options } from '../options.js';
import type { ExamineOptions } from './examine.js';
import { takeBaseline } from './examine.js';

/** The pin that holds the machine on one commit, if there is one. A pin to the branch leaves the commit open. */
export function fixedPin({ paths, request }: Options<'paths' | 'request'>, branch: string): Pin | undefined {
  const pin = request.ignorePin ? null : readPin(paths);
  return pin && pin.kind !== 'branch' && (pin.kind || pin.ref !== branch) ? pin : undefined;
}

/** What `release` is to be compared with, if auto-rollback could blame it. `resumed` is for one left by an earlier run. */
export async function baselineFor(
  release: Release,
  reachable: boolean,
  options: ExamineOptions & Options<'request'>,
  io: Io,
): Promise<{ baseline?: Baseline; resumed?: boolean }> {
  const { paths, source, health } = options;
  if (!health.autoRollback || source.tried || fixedPin(options, release.branch)) return {};
  const ledger = readLedger(paths);
  const last = lastApplied(ledger);
  const isNew = fallbackOf(ledger, release.url, release.branch)?.commit !== release.commit;
  if (last?.baseline && (isNew || last.commit === release.commit)) return { baseline: last.baseline, resumed: true };
  if (!isNew) return {};
  // A machine that has applied nothing has no health to keep.
  const before = last ? await takeBaseline(releaseDir(paths, last.id), options, io) : { failing: [], missing: [] };
  return { baseline: { ...before, reachable } };
}
