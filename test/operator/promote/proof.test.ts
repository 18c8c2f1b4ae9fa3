import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verdictOn } from '../../../src/operator/promote/proof.js';
import { byRepository, looksAlike } from '../../../src/operator/promote/same-repository.js';
import { EFFECTS } from '../../../src/rules/promotion.js';
import { holds } from '../../support/property.js';
import { goodStatus } from '../../support/statuses.js';

const [TIP, OLD, NEWER] = ['a', 'b', 'c'].map((digit) => digit.repeat(40));
const on = (commit, how = {}, { run = {}, evidence = {}, stale = false, ...more } = {}) => {
  const good = goodStatus(commit, how);
  const lastWholeRun = run && { ...good.lastWholeRun, ...run };
  return { stale, status: { ...good, lastWholeRun, evidence: evidence && { ...good.evidence, ...evidence }, ...more } };
};
const elsewhere = { branch: 'production' };
const failed = (more = {}) => ({ outcome: 'failed', exitCode: 1, ...more });
const against = (commit) => ({ good: null, failedOn: [commit] });

/** Each machine, and what it says of the tip of canary. */
const CASES = [
  ['good for the whole soak', on(TIP), 'proved'],
  ['good for a second less', on(TIP, { soaked: 3599 }), 'soaking'],
  ['that has only polled since', on(TIP, { soaked: 0 }, { lastCheckAt: '2999-01-01T00:00:00Z' }), 'polling'],
  ['on the commit before', on(OLD), 'behind'],
  ['half way through it', on(OLD, {}, { current: { commit: TIP }, running: {} }), 'applying'],
  ['good, and then silent', on(TIP, {}, { stale: true }), 'silent'],
  ['good, and then disabled', on(TIP, {}, { disabled: {} }), 'disabled'],
  ['good, and then pinned', on(TIP, {}, { pin: {} }), 'pinned'],
  ['good, and then on a tried folder', on(TIP, {}, { current: { commit: null } }), 'behind'],
  ['good on it under another branch', on(TIP, elsewhere, { evidence: { follows: 'canary' } }), 'unconfirmed'],
  ['held by a window', on(OLD, {}, { waiting: { reason: 'window' } }), 'window'],
  ['set to a ref', on(OLD, {}, { run: { tipCommit: TIP } }), 'fixed-ref'],
  ['set to no-op', on(TIP, {}, { run: { noop: true }, evidence: { good: null } }), 'noop'],
  ['in an outage', on(TIP, {}, { run: failed({ wantedCommit: null, outageSince: 'then' }) }), 'failing'],
  ['failing on the commit before', on(OLD, {}, { run: failed(), evidence: against(OLD) }), 'failing'],
  ['silent since the commit before', on(OLD, {}, { run: failed(), evidence: against(OLD), stale: true }), 'silent'],
  ['failed, and then silent', on(TIP, {}, { run: failed(), evidence: against(TIP), stale: true }), 'failed'],
  ['failed, and then pinned back', on(OLD, {}, { evidence: against(TIP), pin: {} }), 'failed'],
  ['killed on it', on(TIP, {}, { run: failed({ seconds: null }) }), 'failed'],
  ['left with no keys by it', on(TIP, {}, { run: failed({ wantedCommit: null }), disabled: {} }), 'cut-off'],
  ['rolled back, and then disabled', on(OLD, {}, { rejected: [{ commit: TIP }], disabled: {} }), 'rejected'],
  ['of another branch, that rejected it', on(OLD, elsewhere, { rejected: [{ commit: 'aaaaaaa' }] }), 'rejected'],
  ['of another branch, that failed on it', on(OLD, elsewhere, { evidence: against(TIP) }), 'failed'],
  ['of another branch, silent', on(OLD, elsewhere, { stale: true }), undefined],
  ['of another branch, that tried it', on(TIP, {}, { evidence: { follows: 'production' } }), undefined],
  [
    'of another branch, failing on a newer one',
    on(TIP, elsewhere, { run: failed({ wantedCommit: NEWER }) }),
    undefined,
  ],
  ['that follows a folder', on(OLD, {}, { run: { dir: '/src' }, evidence: { follows: null } }), undefined],
  ['that has never run', on(OLD, {}, { run: null, evidence: { follows: null, good: null } }), 'unknown-branch'],
  ['on it with other modules, by a trial', on(TIP, {}, { current: { commit: TIP, good: false } }), 'unconfirmed'],
  ['with 1.0.0', { status: null, outcome: 'failed', tooOld: true }, 'too-old'],
  ['that never checked in', { status: null, outcome: 'missing' }, 'missing'],
  ['whose file is damaged', { status: null, outcome: 'unreadable' }, 'unreadable'],
  ['out of reach', { status: null, outcome: 'unreachable' }, 'unreachable'],
];

const verdict = (machines, demands = {}) =>
  verdictOn(
    { branch: 'canary', commit: TIP },
    machines.map((machine, index) => ({ host: `web${index + 1}`, ...machine })),
    { soak: 3600, minHosts: 1, tolerate: 0, ...demands },
  );

test.each(CASES)('a machine %s', (_, machine, standing) => {
  expect(verdict([machine]).hosts[0]?.standing).toBe(standing);
});

const [proved, soaking, silent] = [on(TIP), on(TIP, { soaked: 0 }), on(OLD, {}, { stale: true })];

test.each([
  [[], {}, 'waiting', 'No machine follows canary.'],
  [[proved, proved], {}, 'proved', 'It has been good on 2 machines for at least 1h.'],
  [[soaking], { soak: 0 }, 'proved', 'It has been good on 1 machine.'],
  [[proved, silent], {}, 'waiting', 'It is not yet proved on web2.'],
  [[proved, silent], { tolerate: 1 }, 'proved', 'It has been good on 1 machine for at least 1h.'],
  [[proved, silent, silent], { tolerate: 1 }, 'waiting', 'It is not yet proved on web2, web3.'],
  [[proved, soaking], { tolerate: 1 }, 'waiting', 'It is not yet proved on web2.'],
  [[proved, silent], { tolerate: 1, minHosts: 2 }, 'waiting', 'It is proved on 1 machine, and --min-hosts asks for 2.'],
])('the verdict, case %#', (machines, demands, state, reason) => {
  expect(verdict(machines, demands)).toMatchObject({ state, reason });
});

test('no demands get a commit past a machine that is against it, or through with no proof', () => {
  const demands = fc.record({ minHosts: fc.integer({ min: 1, max: 3 }), tolerate: fc.nat(8) });
  const fleet = fc.array(fc.oneof(fc.constant(CASES[0]), fc.constantFrom(...CASES)), { maxLength: 6 });
  holds(
    fc.property(fleet, demands, (cases, { minHosts, tolerate }) => {
      const count = (effect) => cases.filter(([, , standing]) => EFFECTS[standing] === effect).length;
      const { state, hosts } = verdict(
        cases.map(([, machine]) => machine),
        { minHosts, tolerate },
      );
      expect(state === 'blocked').toBe(count('blocks') > 0);
      if (state !== 'proved') return;
      expect(count('proves')).toBeGreaterThanOrEqual(minHosts);
      expect(hosts.filter(({ excused }) => excused).length).toBeLessThanOrEqual(tolerate);
      expect(hosts.filter(({ standing, excused }) => standing !== 'proved' && !excused)).toEqual([]);
    }),
  );
});

test.each([
  ['git@git.example.com:ops/puppet.git', 'https://***@Git.example.com:8443/ops/puppet/', true],
  ['ssh://git@git.example.com:2222/srv/git/puppet.git', 'git.example.com:puppet', true],
  ['/srv/git/puppet.git', 'git@git.example.com:puppet.git', true],
  ['file:///srv/git/puppet/.git', '/srv/git/puppet', true],
  ['git@git.example.com:ops/puppet.git', 'git@git.example.com:lab/puppet.git', false],
  ['git@git.example.com:puppet.git', 'git@git.example.com:lab-puppet.git', false],
  ['git@git.example.com:puppet.git', 'git@lab.example.com:puppet.git', false],
])('%s and %s look alike: %s', (one, other, expected) => {
  expect([looksAlike(one, other), looksAlike(other, one)]).toEqual([expected, expected]);
});

test("only a machine with another address and none of our commits is another repository's", () => {
  const neverFetched = { run: null, current: null, lastSeen: null };
  const machines = Object.entries({
    forcedAway: on(NEWER),
    mirrored: on(OLD, { repo: 'mirror:control' }),
    mirroredAndForcedAway: on(NEWER, { repo: 'mirror:control' }),
    newborn: on(NEWER, { repo: 'alias:control' }, neverFetched),
    byFlag: on(NEWER, { repo: null }),
    lab: on(NEWER, { repo: '/srv/git/lab.git' }),
    newbornInLab: on(NEWER, { repo: '/srv/git/lab.git' }, neverFetched),
  }).map(([host, machine]) => ({ host, ...machine }));
  const { ours, others } = byRepository(machines, 'git@git.example.com:puppet.git', (id) => id === OLD);
  expect([ours.length, others.map(({ host }) => host)]).toEqual([5, ['lab', 'newbornInLab']]);
});
