import { type BadChange, isKnownToCarry } from '../../contract/bad-change.js';
import { rejectionOf } from '../../contract/hold.js';
import type { RunResult } from '../../contract/run-record.js';
import { withFindings, withRefreshes, withRejection } from './bad-changes.js';
import type { AppliedRelease, ChosenRelease, Ledger, LedgerEvent, ReleaseRef, RepoBranch } from './shape.js';
import { ledgerFile } from './shape.js';

export const EMPTY_LEDGER: Ledger = ledgerFile.parse({ applied: [] });

const RELEASES_KEPT = 5;

export function refOf({ id, url, branch, environment, commit, tag, folder }: ReleaseRef): ReleaseRef {
  return { id, url, branch, environment, commit, tag, folder };
}

export function isOn(line: RepoBranch | null | undefined, { url, branch }: RepoBranch): boolean {
  return line?.url === url && line.branch === branch;
}

/** The last good commit before the one that this branch is on. One that was built twice is judged by its later build. */
function previousOn(
  branch: RepoBranch | null | undefined,
  applied: readonly AppliedRelease[],
  ledger: Ledger,
): AppliedRelease | undefined {
  const line = applied.filter((each) => isOn(branch, each));
  const [now, ...others] = line.filter(
    (each, index) => index === line.findIndex(({ commit }) => commit === each.commit),
  );
  const candidates = others.filter(
    ({ commit, good, undone, offBranch }) =>
      good && !undone && !rejectionOf(ledger, commit) && (!offBranch || now?.offBranch),
  );
  return candidates.sort((a, b) => b.serial - a.serial)[0];
}

/** The newest few, and whatever the current and the usual branch would fall back or roll back to. */
function worthKeeping(applied: readonly AppliedRelease[], usual: RepoBranch | null, ledger: Ledger): AppliedRelease[] {
  const needed = [applied[0], usual].flatMap((line) => [
    applied.find((each) => isOn(line, each)),
    previousOn(line, applied, ledger),
  ]);
  return applied.filter((each, index) => index < RELEASES_KEPT || needed.includes(each));
}

/** Going back to a commit undoes those that came after it. Coming forward to an undone one restores those up to it. */
function afterMoveTo(known: AppliedRelease | undefined, each: AppliedRelease): AppliedRelease {
  if (!known || !isOn(known, each)) return each;
  return { ...each, undone: each.serial > known.serial || (each.undone && !known.undone) };
}

function usualAfter({ url, branch, from }: ChosenRelease, usual: Ledger['usual']): Ledger['usual'] {
  return from === 'flag' || from === 'pin' ? usual : { url, branch, isHead: from === 'default' };
}

function endRun(ledger: Ledger, result: RunResult | null): Ledger {
  const { inFlight: release, applied } = ledger;
  if (!release || !result) return { ...ledger, inFlight: null };
  if (release.tried) return { ...ledger, inFlight: null, trial: release };
  const known = applied.find((each) => each.commit === release.commit && isOn(release, each));
  const same = applied.find((each) => each.id === release.id && isOn(release, each));
  const baseline = result === 'unproved' || result === 'suspect' ? release.baseline : undefined;
  const entry: AppliedRelease = {
    ...release,
    tag: release.tag ?? known?.tag,
    // A commit that was once the branch's own stays so.
    offBranch: known ? known.offBranch && release.offBranch !== false : release.offBranch,
    serial: known?.serial ?? Math.max(0, ...applied.map(({ serial }) => serial)) + 1,
    good: result === 'unproved' ? (same?.good ?? false) : result === 'good',
    everGood: result === 'good' || (known?.everGood ?? false),
    undone: false,
    baseline,
  };
  // Until a move is cleared, the machine may have to return to where it came from.
  const others = applied.filter((each) => each !== same).map((each) => (baseline ? each : afterMoveTo(known, each)));
  const usual = usualAfter(release, ledger.usual);
  const kept = worthKeeping([entry, ...others], usual, ledger);
  return {
    ...ledger,
    applied: kept,
    trial: null,
    inFlight: null,
    usual,
    fetched: isOn(ledger.fetched, release) ? null : ledger.fetched,
    spared: kept.length < RELEASES_KEPT ? ledger.spared : [],
  };
}

/** A run that never reported its end may have changed anything. */
const withRunEnded = (ledger: Ledger): Ledger => endRun(ledger, 'unproved');

/** The ledger after an event. No-op runs make none. */
export function applyEvent(ledger: Ledger, event: LedgerEvent): Ledger {
  switch (event.kind) {
    case 'began': {
      const { from, offBranch, tried, baseline } = event.release;
      return {
        ...withRunEnded(ledger),
        inFlight: { ...refOf(event.release), from, offBranch, tried, baseline },
        lastGoodKey: null,
        lastAttemptKey: null,
      };
    }
    case 'ended':
      return { ...endRun(ledger, event.result), lastGoodKey: (event.result === 'good' && event.key) || null };
    case 'crashed':
      return { ...withRunEnded(ledger), lastGoodKey: null, lastAttemptKey: null };
    case 'rejected':
      return withRejection(ledger, event.rejection);
    case 'lifted':
      return { ...ledger, [event.list]: ledger[event.list].filter((each) => !isKnownToCarry(event.commit, each)) };
    case 'refreshed': {
      const release = ledger.inFlight;
      return release && !release.tried ? withRefreshes(ledger, changeOf(ledger, release), event.report) : ledger;
    }
    case 'reviewed':
      return withFindings(ledger, event.findings);
    case 'attempted':
      return { ...ledger, lastAttemptKey: event.key };
    case 'classified':
      return { ...ledger, classifier: refOf(event.release) };
    case 'fetched':
      return { ...ledger, fetched: refOf(event.release) };
  }
}

/** What has been applied from one repository, newest first. */
export function appliedFrom(ledger: Ledger, url: string): AppliedRelease[] {
  return withRunEnded(ledger).applied.filter((each) => each.url === url);
}

/** The release that a real run last began to apply, even if that run was killed. */
export function currentRelease(ledger: Ledger): AppliedRelease | undefined {
  const { trial } = withRunEnded(ledger);
  const last = lastApplied(ledger);
  // A trial of the same commit takes nothing from it.
  const good = last?.commit === trial?.commit && last?.good === true;
  return trial ? { ...trial, serial: 0, good, everGood: good, undone: false } : last;
}

/** The same, leaving out a tree that is only being tried. */
export function lastApplied(ledger: Ledger): AppliedRelease | undefined {
  return withRunEnded(ledger).applied[0];
}

/**
 * The newest release applied of a branch. It keeps a machine where it is, so it need not be good. It undoes a one-off run
 * of another branch, but not a pin or a move, whose code may have been merged since. A rejected one gives way to the last good.
 */
export function fallbackOf(ledger: Ledger, url: string, branch: string): AppliedRelease | undefined {
  const { applied } = withRunEnded(ledger);
  const stop = applied.find((each) => isOn({ url, branch }, each) || each.from !== 'flag');
  if (!stop || !isOn({ url, branch }, stop)) return undefined;
  return rejectionOf(ledger, stop.commit) ? previousOn(stop, applied, ledger) : stop;
}

/** Whether the machine's last release of this branch was of another commit, even if it has left the branch since. */
export function isNewCommit(ledger: Ledger, release: ReleaseRef): boolean {
  const newest = withRunEnded(ledger).applied.find((each) => isOn(release, each));
  return ![newest, fallbackOf(ledger, release.url, release.branch)].some((each) => each?.commit === release.commit);
}

/** The release that the machine is on, or the last good one if that is rejected. */
export function releaseToStayOn(ledger: Ledger): AppliedRelease | undefined {
  const last = lastApplied(ledger);
  return last && fallbackOf(ledger, last.url, last.branch);
}

/** What a rollback goes to: the last good commit of the current branch that was not itself rolled back from. */
export function lastGoodRelease(ledger: Ledger): AppliedRelease | undefined {
  const { applied } = withRunEnded(ledger);
  return previousOn(applied[0], applied, ledger);
}

/** What a commit changes on this machine: all since the last good one before it. A folder has no history to follow. */
export function changeOf(
  ledger: Ledger,
  { commit, folder, ...line }: RepoBranch & Pick<ReleaseRef, 'commit' | 'folder'>,
): BadChange {
  if (folder) return { commit };
  const own = withRunEnded(ledger).applied.filter((each) => isOn(line, each));
  const serial = own.find((each) => each.commit === commit)?.serial ?? Number.POSITIVE_INFINITY;
  const before = own.filter(
    (each) => each.serial < serial && each.everGood && !each.undone && !rejectionOf(ledger, each.commit),
  );
  return { commit, base: before.sort((a, b) => b.serial - a.serial)[0]?.commit ?? null };
}

/** Those that a later commit can carry on. */
export function badChangesIn({ rejected, failedRefreshes }: Ledger): BadChange[] {
  return [...rejected, ...failedRefreshes].filter(({ base }) => base !== undefined);
}

/** The newest commit that the machine has from the branch itself, and has not rejected. */
export function lastTipOf(ledger: Ledger, branch: RepoBranch): string | undefined {
  const own = withRunEnded(ledger).applied.filter((each) => isOn(branch, each) && !each.offBranch);
  return own.find(({ commit }) => !rejectionOf(ledger, commit))?.commit;
}

/** The ids of the releases that must stay on disk. */
export function releasesInUse({ applied, trial, inFlight, classifier, fetched, spared }: Ledger): string[] {
  return [...[...applied, trial, inFlight, classifier, fetched].flatMap((each) => each?.id ?? []), ...spared];
}
