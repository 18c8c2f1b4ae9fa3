import type { Revision, Source } from '../../code/source/source.js';
import { carriersAmong } from '../../rules/bad-change.js';
import { appliedFrom, badChangesIn } from '../../state/ledger/ledger.js';
import type { Ledger } from '../../state/ledger/shape.js';
import { readLedger, updateLedger } from '../../state/ledger/store.js';
import type { Paths } from '../../state/paths.js';
import type { Emit } from '../../system/events.js';

/** The commits that may have a bad change, and have not been looked at: the wanted one, and those that could stand in. */
export function unreviewed(wanted: Revision, url: string, ledger: Ledger): string[] {
  if (badChangesIn(ledger).length === 0) return [];
  const commits = new Set([wanted, ...appliedFrom(ledger, url)].map(({ commit }) => commit));
  return [...commits].filter((commit) => !ledger.reviewed.includes(commit));
}

/**
 * Finds out which bad changes the wanted commit still has, and so each release that could stand in for it. Returns the
 * ledger with that entered. Only a machine that has had a bad change fetches the history for it.
 */
export async function review(wanted: Revision, source: Source, paths: Paths, emit: Emit): Promise<Ledger> {
  const ledger = readLedger(paths);
  const unknown = unreviewed(wanted, source.origin, ledger);
  if (!source.history || unknown.length === 0) return ledger;
  const all = await carriersAmong(unknown, badChangesIn(ledger), await source.history(wanted));
  // Without the server, the history may be too short to clear a commit for good.
  const findings =
    wanted.found === 'here'
      ? all.filter(({ carries }) => carries.length > 0).map((each) => ({ ...each, lacks: [] }))
      : all;
  updateLedger(paths, { kind: 'reviewed', findings }, emit);
  return readLedger(paths);
}
