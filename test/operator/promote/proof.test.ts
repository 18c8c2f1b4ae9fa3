import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byRepository, looksAlike } from '../../../src/operator/promote/same-repository.js';
import { judged } from '../../../src/operator/promote/step.js';
import { EFFECTS } from '../../../src/rules/promotion.js';
import { timeIn } from '../../../src/system/time/duration.js';
import { ModelRepository } from '../../support/model-repository.js';
import { goodStatus } from '../../support/statuses.js';

const repo = new ModelRepository();
const OLD = repo.commit([], { 'site.pp': 'old' });
const ANSWERED = repo.commit([OLD], { 'a.pp': 'bad' });
const UNDER = repo.commit([ANSWERED], { 'a.pp': 'fixed', 'b.pp': 'new' });
const TIP = repo.commit([UNDER], { 'README.md': 'new' });
const NEWER = repo.commit([TIP], { 'site.pp': 'newer' });
const stage = (name, tip) => ({
  name,
  tip,
  subject: '',
  madeAt: timeIn(-8 * 86_400),
  address: '/srv/git/puppet.git',
  commits: repo.ancestorsOf(tip),
});

const on = (commit, how = {}, { run = {}, evidence = {}, stale = false, state = 'OK', ...more } = {}) => {
  const good = goodStatus(commit, how);
  const lastWholeRun = run && { ...good.lastWholeRun, ...run };
  const status = { ...good, lastWholeRun, evidence: { ...good.evidence, ...evidence }, ...more };
  return { stale, status, check: { state }, lastActiveAt: timeIn(0) };
};
const elsewhere = { branch: 'production' };
const failed = (more = {}) => ({ outcome: 'failed', exitCode: 1, ...more });
const against = (commit) => ({ good: null, failedOn: [commit] });
const tried = (...commits) => ({ tried: commits.map((commit) => ({ commit, at: timeIn(0) })) });
const rejected = (commit, more = { base: OLD }) => ({ rejected: [{ commit, ...more }] });
const unrefreshed = (commit) => ({ failedRefreshes: [{ commit, base: null, resources: ['Service[shop]'] }] });
const [forGood, forNow] = [{ until: null }, { until: timeIn(3600) }];
const reinstalled = (earlier) => ({ ...on(TIP), earlier: [{ ...earlier, installation: '0123abcd' }] });

/** Each machine, its standing, and whether it is stuck and --tolerate excuses it. */
const CASES = [
  ['good for the whole soak', on(TIP), 'proved'],
  ['good for a second less', on(TIP, { soaked: 3599 }), 'soaking'],
  ['that has polled since', on(TIP, { soaked: 0 }, { lastCheckAt: timeIn(3660) }), 'soaking'],
  ['that only ever polls', on(TIP, { soaked: 0 }, { lastCheckAt: timeIn(9000) }), 'restricted stuck'],
  ['on the commit before', on(OLD), 'behind excusable'],
  ['whose mirror lacks it for a week', on(OLD, { repo: 'mirror:control' }), 'restricted stuck excusable'],
  ['silent since a commit that the server has lost', on('f'.repeat(40), {}, { stale: true }), 'silent stuck'],
  ['that tried such a commit long ago', on(OLD, {}, { evidence: tried(OLD, 'f'.repeat(40)) }), 'behind excusable'],
  ['on a commit under it', on(UNDER), 'behind'],
  ['half way through it', on(OLD, {}, { current: { commit: TIP }, running: {}, run: failed() }), 'soaking'],
  ['long gone', on(OLD, {}, { stale: true }), 'silent stuck excusable'],
  ['good, and then silent', on(TIP, {}, { stale: true }), 'silent stuck'],
  ['silent since it began it', on(OLD, {}, { current: { commit: TIP }, stale: true }), 'silent stuck'],
  ['silent since a commit under it', on(UNDER, {}, { stale: true }), 'silent stuck'],
  ['silent since a commit that was fixed', on(ANSWERED, {}, { stale: true }), 'silent stuck excusable'],
  ['silent since one failed to compile', on(OLD, {}, { evidence: against(UNDER), stale: true }), 'silent stuck'],
  ['disabled before it came', on(OLD, {}, { disabled: forGood }), 'disabled stuck excusable'],
  ['good, and then disabled for an hour', on(TIP, {}, { disabled: forNow }), 'disabled'],
  ['pinned before it came', on(OLD, {}, { pin: forNow }), 'pinned excusable'],
  ['good, and then pinned back', on(OLD, {}, { pin: forGood, evidence: tried(TIP, OLD) }), 'pinned stuck'],
  ['on a trial folder', on(OLD, {}, { current: { commit: null } }), 'behind excusable'],
  ['good on it under another branch', on(TIP, elsewhere, { evidence: { follows: 'canary' } }), 'soaking'],
  ['held by a window', on(OLD, {}, { waiting: { reason: 'window' } }), 'behind excusable'],
  ['set to a ref', on(OLD, {}, { run: { tipCommit: TIP } }), 'restricted stuck excusable'],
  ['set to no-op', on(OLD, {}, { run: { noop: true } }), 'restricted stuck excusable'],
  [
    'whose tags match nothing',
    on(TIP, {}, { run: { tags: ['x'], resources: { total: 8, skipped: 8 } } }),
    'restricted stuck',
  ],
  ['in an outage', on(TIP, {}, { run: failed({ wantedCommit: null, outageSince: 'then' }) }), 'failing'],
  [
    'in a long one',
    on(TIP, {}, { run: failed({ wantedCommit: null, outageSince: 'then' }), state: 'CRITICAL' }),
    'failing stuck',
  ],
  [
    'failing on the commit before',
    on(OLD, {}, { run: failed(), evidence: against(OLD), state: 'CRITICAL' }),
    'failing',
  ],
  ['failed, and then silent', on(TIP, {}, { run: failed(), evidence: against(TIP), stale: true }), 'failed'],
  ['failed, and then pinned back', on(OLD, {}, { evidence: against(TIP), pin: forGood }), 'failed'],
  ['whose namesake has just failed under it', reinstalled(on(OLD, {}, { evidence: against(UNDER) })), 'failed'],
  ['whose namesake has just begun it', reinstalled(on(OLD, {}, { current: { commit: TIP, good: false } })), 'failed'],
  ['whose namesake was pinned back', reinstalled(on(OLD, {}, { evidence: { good: null, ...tried(TIP) } })), 'failed'],
  ['whose namesake failed on what was fixed', reinstalled(on(OLD, {}, { evidence: against(ANSWERED) })), 'proved'],
  ['killed on it', on(TIP, {}, { run: failed({ seconds: null }) }), 'failed'],
  ['left with no keys by it', on(TIP, {}, { run: failed({ wantedCommit: null }), disabled: forGood }), 'failed'],
  ['whose refresh failed under it', on(TIP, {}, unrefreshed(UNDER)), 'failed'],
  [
    'whose refresh failed with what is promoted, under it',
    on(TIP, {}, { failedRefreshes: [{ commit: OLD, carriers: [TIP] }] }),
    'proved',
  ],
  ['whose failed refresh was answered', on(TIP, {}, unrefreshed(ANSWERED)), 'proved'],
  ['whose refresh failed with what is promoted', on(OLD, elsewhere, unrefreshed(OLD)), undefined],
  ['rolled back, and then disabled', on(OLD, {}, { ...rejected(TIP), disabled: forGood }), 'rejected'],
  ['that rolled back a commit under it', on(OLD, {}, { ...rejected(UNDER), stale: true }), 'rejected'],
  ['that did so with 1.1.0', on(TIP, {}, rejected(UNDER, {})), 'rejected'],
  ['that did so long ago', on(TIP, {}, rejected(OLD, {})), 'proved'],
  ['whose rollback was answered', on(TIP, {}, rejected(ANSWERED)), 'proved'],
  ['of another branch, that rejected it', on(OLD, elsewhere, rejected(TIP.slice(0, 7), {})), 'rejected'],
  ['of another branch, that failed on it', on(OLD, elsewhere, { evidence: against(TIP) }), 'failed'],
  ['of another branch, silent', on(OLD, elsewhere, { stale: true }), undefined],
  ['of another branch, that tried it', on(TIP, {}, { evidence: { follows: 'production' } }), undefined],
  [
    'that died as it moved here',
    on(OLD, elsewhere, { current: { branch: 'canary', commit: TIP }, stale: true }),
    'silent stuck',
  ],
  [
    'of another branch, failing on a newer one',
    on(TIP, elsewhere, { run: failed({ wantedCommit: NEWER }) }),
    undefined,
  ],
  ['that follows a folder', on(OLD, {}, { run: { dir: '/src' }, evidence: { follows: null } }), undefined],
  ['that has never run', on(OLD, {}, { run: null, current: null, evidence: { follows: null } }), 'behind excusable'],
  ['in its first run, of another branch', on(OLD, elsewhere, { run: null, evidence: { follows: null } }), undefined],
  ['on it with other modules, by a trial', on(TIP, {}, { current: { commit: TIP, good: false } }), 'soaking'],
  ['that was reinstalled', reinstalled(on(OLD)), 'proved'],
  ['that may have a twin that failed', reinstalled(on(TIP, {}, { evidence: against(TIP) })), 'failed'],
  ['reinstalled long after it failed', reinstalled(on(TIP, {}, { evidence: against(TIP), stale: true })), 'proved'],
  ['wiped long after a refresh failed', reinstalled(on(TIP, {}, { ...unrefreshed(UNDER), stale: true })), 'failed'],
  ['reinstalled long after a rollback', reinstalled(on(OLD, {}, { ...rejected(UNDER), stale: true })), 'rejected'],
  ['that its accepted key vouches for', { ...on(TIP), acceptance: 'accepted' }, 'proved'],
  ['with another key, of any branch', { ...on(TIP, elsewhere), acceptance: 'other-key' }, 'unverified stuck'],
  ['with another key, that rejected it', { ...on(OLD, {}, rejected(UNDER)), acceptance: 'other-key' }, 'rejected'],
  ['that is not accepted', { ...on(TIP), acceptance: 'waiting' }, undefined],
  ["with another's key, and silent", { ...on(TIP, {}, { stale: true }), acceptance: 'other-name' }, undefined],
  ['not accepted, that failed on it', { ...on(TIP, {}, { evidence: against(TIP) }), acceptance: 'waiting' }, 'failed'],
  ...[TIP, null].map((wantedCommit) => [
    `that the list keeps from ${wantedCommit ? 'a secret' : 'any code'}`,
    { ...on(TIP, {}, { run: failed({ wantedCommit, error: { kind: 'node-list' } }) }), acceptance: 'waiting' },
    undefined,
  ]),
  ['that left its pool before it', { ...on(OLD, {}, { stale: true }), departed: true }, undefined],
  ['that left its pool after it began', { ...on(TIP, {}, { stale: true }), departed: true }, 'silent stuck'],
  ['with 1.0.0', { status: null, outcome: 'failed', tooOld: true }, 'unreadable stuck'],
  ['that never checked in', { status: null, outcome: 'missing' }, 'missing stuck excusable'],
  ['whose file is damaged', { status: null, outcome: 'unreadable' }, 'unreadable stuck'],
  ['out of reach', { status: null, outcome: 'unreachable' }, 'unreachable stuck'],
];

function step(machines, demands = {}, to = stage('production', OLD)) {
  const from = stage('canary', TIP);
  const named = machines.map((machine, index) => ({ host: `web${index + 1}`, ...machine }));
  const all = { soak: 3600, minHosts: 1, tolerate: 0, command: ['papply', 'promote'], ...demands };
  return judged({ from, to, first: from }, named, all, repo.history);
}

const [proved, soaking, behind, silent] = [on(TIP), on(TIP, { soaked: 0 }), on(OLD), on(OLD, {}, { stale: true })];

test.each(CASES)('a machine %s', async (_, machine, expected) => {
  const [strict, tolerant] = [await step([machine, proved]), await step([machine, proved], { tolerate: 1 })];
  const own = tolerant.hosts.find(({ host }) => host === 'web1');
  expect(own && [own.standing, strict.stuck && 'stuck', own.excused && 'excusable'].filter(Boolean).join(' ')).toBe(
    expected,
  );
  expect(tolerant.state === 'promoted').toBe(!own || own.standing === 'proved' || own.excused);
});

test.each([
  [[], {}, 'stuck', 'No machine follows canary, or none that counts.'],
  [[proved, proved], {}, 'promoted', 'It has been good on 2 machines for at least 1h.'],
  [[soaking], { soak: 0 }, 'promoted', 'It has been good on 1 machine.'],
  [[proved, silent], {}, 'stuck', 'web2 went silent.\nIt will not get past web2 by itself.'],
  [[proved, silent, behind], { tolerate: 1 }, 'waiting', 'It has not yet passed on web3.'],
  [[behind], { tolerate: 1 }, 'waiting', 'It has not yet passed on web1.'],
  [[proved, silent, silent], { tolerate: 1 }, 'stuck', expect.stringContaining('web2, web3 went silent.')],
  [[proved, silent], { tolerate: 1, minHosts: 2 }, 'stuck', 'Only 1 machine can test it, and --min-hosts asks for 2.'],
])('the verdict, case %#', async (machines, demands, expected, reason) => {
  const found = await step(machines, demands);
  expect([found.stuck ? 'stuck' : found.state, found.reason]).toEqual([expected, reason]);
});

test('a blocked step has every reason, each with what would end it', async () => {
  const hotfix = stage('production', repo.commit([OLD], { 'site.pp': 'hotfix' }));
  const machines = [
    on(OLD, {}, rejected(UNDER, { base: ANSWERED })),
    on(TIP, {}, unrefreshed(UNDER)),
    on(TIP, {}, { evidence: against(TIP) }),
    on(TIP, {}, { stale: true }),
  ];
  const { state, reasons } = await step(machines, { minHosts: 5 }, hotfix);
  const short = UNDER.slice(0, 7);
  const answers = `reverts it, changes one of its files, such as a.pp or b.pp, or has "Fixes: ${short}" in its message`;
  expect([state, ...reasons.map(({ text, hint }) => [text, hint])]).toEqual([
    'blocked',
    ['production has 1 commit that canary lacks.', expect.stringContaining('git merge origin/production')],
    [
      `${short} was rejected by web1.`,
      `This lasts until a commit ${answers}.\nTo lift it: papply fleet lift ${short} web1`,
    ],
    [`With ${short}, Service[shop] failed to refresh on web2.`, expect.stringContaining(answers)],
    ['It failed on web3.', expect.stringContaining('Push a fix')],
    ['web4 went silent.', expect.stringContaining('delete its file')],
    [expect.stringContaining('which may be the cause'), expect.stringContaining('papply promote --ignore-host web4')],
    [expect.stringContaining('--min-hosts asks for 5'), expect.stringContaining('--min-hosts 4')],
  ]);
});

test('what an earlier installation holds against a commit comes with the file to delete', async () => {
  const { hint } = await step([reinstalled(on(TIP, {}, { evidence: against(TIP) }))]);
  expect(hint).toBe(
    'Push a fix.\nFor an earlier installation that is gone, delete web1.0123abcd.installation in the store.',
  );
});

test("a machine's name never becomes a flag in a command to paste", async () => {
  const { hint } = await step([{ ...on(OLD, {}, { pin: forGood }), host: '--branch=other' }]);
  expect(hint).toContain('papply fleet unpin --hosts FILE');
});

test('a wait is stuck once pushes keep overtaking it, or it has lasted for a day, unless a window explains that', async () => {
  const overtaken = on(TIP, { soaked: 0 }, { evidence: tried(TIP, ...Array(9).fill(UNDER)) });
  expect((await step([overtaken, behind], { soak: 0 })).stuck).toBe(false);
  expect(await step([overtaken])).toMatchObject({ stuck: true, hint: expect.stringContaining('Pause the pushes') });
  const since = (seconds) => on(TIP, {}, { evidence: { tried: [{ commit: TIP, at: timeIn(-seconds) }] } });
  const window = on(OLD, {}, { waiting: { reason: 'window' } });
  const fleets = [
    [since(86_400), behind],
    [since(93_600), behind],
    [since(93_600), window],
  ];
  expect(await Promise.all(fleets.map(async (fleet) => (await step(fleet)).stuck))).toEqual([false, true, false]);
});

test('no demands get a commit past a machine that is against it, or through with no proof', async () => {
  const demands = fc.record({ minHosts: fc.integer({ min: 1, max: 3 }), tolerate: fc.nat(8) });
  const fleet = fc.array(fc.oneof(fc.constant(CASES[0]), fc.constantFrom(...CASES)), { maxLength: 6 });
  for (const [cases, { minHosts, tolerate }] of fc.sample(fc.tuple(fleet, demands), { seed: 1, numRuns: 2000 })) {
    const kinds = cases.flatMap(([, , expected]) => expected ?? []);
    const others = kinds.filter((kind) => kind !== 'proved');
    const { state } = await step(
      cases.map(([, machine]) => machine),
      { minHosts, tolerate },
    );
    expect(state === 'blocked').toBe(kinds.some((kind) => EFFECTS[kind] === 'blocks'));
    const areExcused = others.length <= tolerate && others.every((kind) => kind.endsWith('excusable'));
    expect(state === 'promoted').toBe(areExcused && kinds.length - others.length >= minHosts);
  }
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
