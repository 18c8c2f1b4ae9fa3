import type { Pin } from '../../contract/hold.js';
import { shortCommit } from '../../system/text.js';
import type { Witness } from './behind.js';
import { branchKey } from './host-config.js';
import { sameRef } from './request.js';

interface Current {
  branch: string;
  commit: string;
  good: boolean;
}

/** Where a host stands, and the runs that brought it there. */
export interface Standing extends Witness {
  current: Current | null;
  pin: Pin | null;
}

/** What `fleet pin --previous` does with one host. `why` is for one that did not simply go back. */
export type Step =
  { kind: 'back'; why?: string } | { kind: 'hold'; ref: string; why: string } | { kind: 'leave'; why: string };

/**
 * The commit that came to these hosts last, by `branchKey`. One that did not compile counts, and so does a tag. Going back
 * to an earlier commit does not make that the newest, so the answer stays the same after a rollback.
 */
export function newestArrivals(witnesses: readonly Witness[]): Map<string, string> {
  const runs = witnesses.flatMap(({ config, runs }) =>
    runs.map((run) => ({ key: branchKey(config, run.branch), run })),
  );
  runs.sort((a, b) => Date.parse(a.run.startedAt) - Date.parse(b.run.startedAt));
  const newest = new Map<string, string>();
  const seen = new Set<string>();
  for (const { key, run } of runs) {
    // A commit that waits for a window has done no harm yet, and a held one with no tip may be of another branch.
    const onlyWanted = run.heldBack === 'window' || (run.heldBack && !run.tipCommit);
    const commit = onlyWanted ? run.commit : (run.wantedCommit ?? run.commit);
    // The history may no longer show when a commit that a pin went back to first came.
    const wentBack = run.branchFrom === 'pin' && run.tipCommit === null;
    if (!commit || run.noop || wentBack || seen.has(key + commit)) continue;
    seen.add(key + commit);
    newest.set(key, commit);
  }
  return newest;
}

/** A host of 1.0.0 does not say what is current, but its history does. */
export function currentIn({ runs }: Witness): Current | null {
  const run = runs.find(({ resources, noop }) => resources && !noop);
  if (!run?.branch || !run.commit) return null;
  // The error of a run that fell back, or went back, is about another commit.
  const blameless = run.fallback || Boolean(run.rolledBack) || !run.error;
  const good = blameless && run.resources?.failed === 0 && run.health?.ok !== false;
  return { branch: run.branch, commit: run.commit, good };
}

/** The tag or commit that the pin keeps a host on. A pin of 1.0.0 has no `kind`. */
function fixedRef(pin: Pin | null, branch: string): string | undefined {
  return pin?.ref && pin.kind !== 'branch' && pin.ref !== branch ? pin.ref : undefined;
}

/** `until` is when the new pins end, if they do. */
export function stepFor(host: Standing, newest: ReadonlyMap<string, string>, until: string | null): Step {
  const { current, pin } = host;
  if (!current) return { kind: 'back' };
  const bad = newest.get(branchKey(host.config, current.branch)) ?? current.commit;
  if (current.commit === bad) return { kind: 'back' };

  const spared = `It is not on ${shortCommit(bad)}, the newest commit of ${current.branch} among these hosts`;
  const ref = fixedRef(pin, current.branch);
  if (pin && ref && !sameRef(pin.commit ?? ref, bad)) {
    const lasts = pin.until === null || (until !== null && Date.parse(pin.until) >= Date.parse(until));
    if (lasts) return { kind: 'leave', why: `${spared}, and its pin already keeps it away.` };
    return { kind: 'hold', ref, why: `${spared}, so its pin is only made to last longer.` };
  }
  if (current.good) return { kind: 'hold', ref: current.commit, why: `${spared}, so it is held where it is.` };
  return { kind: 'back', why: `${spared}, but its own commit, ${shortCommit(current.commit)}, is not good either.` };
}
