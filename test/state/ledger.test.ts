import fc from 'fast-check';
import { expect, test } from 'vitest';
import { heldBack } from '../../src/agent/choose/held-back.js';
import { checksInFirst } from '../../src/agent/deploy.js';
import { targetOf } from '../../src/agent/rollback-target.js';
import { rejectionOf } from '../../src/contract/hold.js';
import {
  applyEvent,
  currentRelease,
  EMPTY_LEDGER,
  fallbackOf,
  isNewCommit,
  lastGoodRelease,
  releasesInUse,
} from '../../src/state/ledger/ledger.js';
import { holds } from '../support/property.js';

const release = (commit, branch = 'master') => ({ id: commit, url: 'repo', branch, environment: branch, commit });

function afterRun(ledger, { commit, branch = 'master', end = 'good', by }) {
  const from = by === 'pin' ? 'pin' : branch === 'master' ? 'config' : 'flag';
  if (end === 'rejected') return applyEvent(ledger, { kind: 'rejected', rejection: { commit } });
  const baseline = by === 'watched' ? { failing: [], missing: [], reachable: true } : undefined;
  const begun = applyEvent(ledger, {
    kind: 'began',
    release: { ...release(commit, branch), from, offBranch: by === 'ref', baseline },
  });
  if (end === 'lost') return begun;
  return applyEvent(
    begun,
    end === 'crashed' ? { kind: 'crashed' } : { kind: 'ended', result: end === 'untouched' ? null : end, key: commit },
  );
}

/** `b:failed c@canary` is a run of b that failed, and then a whole run of c on canary. `/ref` is by --ref. */
const after = (story) =>
  story
    .split(' ')
    .map((run) => /^(?<commit>\w+)(@(?<branch>\w+))?(:(?<end>\w+))?(\/(?<by>\w+))?$/.exec(run).groups)
    .reduce(afterRun, EMPTY_LEDGER);

test.each([
  ['two good commits', 'a b', 'a'],
  ['failed commits and another branch', 'a x@wip b:failed c:failed', 'a'],
  ['more failed commits than are kept', 'a b:failed c:failed d:failed e:failed f:failed g:failed', 'a'],
  ['a killed run', 'a b:lost', 'a'],
  ['a commit that was only ever tagged', 'a b:unproved c', 'a'],
  ['a good commit whose later run was killed', 'a a:crashed b', 'a'],
  ['a good commit whose later run failed', 'a b b:failed c', 'a'],
  ['a rollback', 'a b c b', 'a'],
  ['a rollback to the first commit', 'a b a', undefined],
  ['a rollback, and a new commit', 'a b a c', 'a'],
  ['a rollback that was undone', 'a b a b', 'a'],
  ['a short visit to an old commit', 'a b c a/pin c', 'b'],
  ['a rollback past two commits, and a new one', 'a b c a/pin d', 'a'],
  ['a commit that only --ref named', 'a x/ref b:failed', 'a'],
  ['commits that were all named by --ref', 'a/ref b/ref', 'a'],
  ['a commit that never compiled', 'a b c:untouched', 'a'],
  ['a good commit that was rejected', 'a b c b:rejected', 'a'],
  ['a return to an old commit that breaks a check', 'a b c a:suspect/watched', 'c'],
  ['a return to an old commit that passes', 'a b c a/watched d', 'a'],
  ['the same commit on two branches', 'a a@canary b@canary b', 'a'],
])('after %s (%s), the previous commit is %s', (_, story, previous) => {
  expect(lastGoodRelease(after(story))?.commit).toBe(previous);
});

test('the fallback undoes a one-off run of another branch, but not a pin to one', () => {
  expect(fallbackOf(after('a fix@hot'), 'repo', 'master').commit).toBe('a');
  expect(fallbackOf(after('a fix@hot/pin'), 'repo', 'master')).toBeUndefined();
});

test('a commit is not new when the machine returns to its branch, or when it takes the place of a rejected one', () => {
  const stories = ['a x@canary/pin', 'a b b:rejected', 'a b', 'a@canary'];
  expect(stories.map((story) => isNewCommit(after(story), release('a')))).toEqual([false, false, true, true]);
});

test('a window keeps no release of another repository', () => {
  const heldFrom = (url) => heldBack(release('b'), url, after('a'), { closedUntil: new Date() })?.stay.commit;
  expect(['repo', 'moved'].map(heldFrom)).toEqual(['a', undefined]);
});

test('a rejected commit that a person then names stands for its own change, and keeps its first reason', () => {
  const reject = (ledger, rejection) =>
    applyEvent(ledger, { kind: 'rejected', rejection: { commit: 'c', ...rejection } });
  const named = reject(reject(after('a c'), { base: 'a', reason: 'first' }), { base: null, namedOn: 'd' });
  expect(named.rejected).toMatchObject([{ commit: 'c', base: 'a', namedOn: 'd', reason: 'first' }]);
  expect(reject(named, { base: null, namedOn: 'a', carriers: ['c'] }).rejected).toMatchObject([{ namedOn: 'd' }]);
  expect(reject(named, { base: null, namedOn: 'a' }).rejected).toMatchObject([{ namedOn: 'a' }, { namedOn: 'd' }]);
});

test('a rollback asks whether the machine has a commit, even one that it first applied later, for a pin', async () => {
  const news = {
    lastWanted: () => 'c',
    carriersAmong: async (commits, change) =>
      commits.map((commit) => ({ commit, carries: commit === 'a' ? [] : [change] })),
  };
  expect((await targetOf('b', true, after('a c b/pin c'), news)).change.carriers).toEqual(['c', 'b']);
  const forcedBack = { ...news, lastWanted: () => 'b' };
  expect((await targetOf('b', true, after('a c'), forcedBack)).change.carriers).toEqual(['c']);
});

test('a machine checks in before each run of a release, until one has gone well', () => {
  const stories = ['a', 'a b:lost', 'a b:crashed', 'a b:failed', 'a b', 'a b b:failed'];
  expect(stories.filter((story) => !checksInFirst(release('b'), after(story), {}))).toEqual(['a b', 'a b b:failed']);
  const asFallback = (kind) => checksInFirst(release('b'), after('a b:lost'), { reason: 'why', choice: { kind } });
  expect(['ready', 'failed'].filter(asFallback)).toEqual(['failed']);
});

test('what was fetched is forgotten once its branch has moved on', () => {
  const fetched = applyEvent(EMPTY_LEDGER, { kind: 'fetched', release: release('a') });
  expect(releasesInUse(afterRun(fetched, { commit: 'b' }))).toEqual(['b']);
});

test('in any history, the fallback is never older code, and a rollback goes only to what was good', () => {
  const run = fc.record({
    commit: fc.constantFrom(...'abcdefghij'),
    branch: fc.constantFrom('master', 'master', 'master', 'canary', 'wip', 'fix'),
    end: fc.constantFrom('good', 'good', 'failed', 'unproved', 'untouched', 'crashed', 'lost'),
  });
  const property = fc.property(fc.array(run, { maxLength: 60, size: 'max' }), (runs) => {
    let ledger = EMPTY_LEDGER;
    const touched = [];
    for (const each of runs) {
      ledger = afterRun(ledger, each);
      if (each.end !== 'untouched') touched.push(each);
      const lastOn = (branch) => touched.findLast((past) => past.branch === branch)?.commit;
      const current = touched.at(-1);

      expect(currentRelease(ledger)?.commit).toBe(current?.commit);
      expect(fallbackOf(ledger, 'repo', 'master')?.commit).toBe(lastOn('master'));
      for (const branch of ['canary', 'wip', 'fix']) {
        expect([undefined, lastOn(branch)]).toContain(fallbackOf(ledger, 'repo', branch)?.commit);
      }
      expect(ledger.lastGoodKey).toBe(each.end === 'good' ? each.commit : null);
      expect(releasesInUse(ledger).length).toBeLessThanOrEqual(9);

      const previous = lastGoodRelease(ledger);
      if (!previous) continue;
      const itsRuns = touched.filter(({ commit, branch }) => commit === previous.commit && branch === current.branch);
      expect(itsRuns.findLast(({ end }) => end === 'good' || end === 'failed').end).toBe('good');
      expect(previous.commit).not.toBe(current.commit);
      expect(releasesInUse(ledger)).toContain(previous.id);
    }
  });
  holds(property);
});

test('in any history with rollbacks, only a checked commit is good, a rejected one never stands in, and the rollback is kept', () => {
  const run = fc.record({
    commit: fc.constantFrom(...'abcdefghijkl'),
    branch: fc.constantFrom('master', 'master', 'master', 'canary'),
    end: fc.constantFrom('good', 'failed', 'suspect', 'suspect', 'unproved', 'crashed', 'lost', 'untouched'),
    by: fc.constant('watched'),
    answer: fc.constantFrom('nothing', 'reject', 'reject and go back'),
  });
  const property = fc.property(fc.array(run, { maxLength: 60, size: 'max' }), (runs) => {
    let ledger = EMPTY_LEDGER;
    const verdicts = {};
    for (const each of runs) {
      const { commit, branch, end, answer } = each;
      if (rejectionOf(ledger, commit)) continue;
      const before = fallbackOf(ledger, 'repo', branch);
      ledger = afterRun(ledger, each);
      if (end === 'untouched') continue;
      if (['good', 'failed', 'suspect'].includes(end)) verdicts[commit + branch] = end;

      const current = currentRelease(ledger);
      if (current.good) expect(verdicts[commit + branch]).toBe('good');
      // The baseline lasts until the checks have spoken for the commit, or have blamed nothing on it.
      expect(current.baseline === undefined).toBe(end === 'good' || end === 'failed');
      const wayBack = lastGoodRelease(ledger);
      if (current.baseline && before?.good && !before.undone && before.commit !== commit) expect(wayBack).toBeDefined();
      if (answer === 'nothing' || !wayBack) continue;

      ledger = afterRun(ledger, { commit, end: 'rejected' });
      expect(fallbackOf(ledger, 'repo', branch)).toEqual(wayBack);
      expect(rejectionOf(ledger, wayBack.commit)).toBeUndefined();
      expect(verdicts[wayBack.commit + branch]).toBe('good');
      expect(releasesInUse(ledger)).toContain(wayBack.id);
      if (answer === 'reject and go back') ledger = afterRun(ledger, { commit: wayBack.commit, branch });
    }
  });
  holds(property);
});
