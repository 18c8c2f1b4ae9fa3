import { expect, test } from 'vitest';
import { checkIn } from '../../src/contract/check-in.js';
import { newRecord } from '../../src/contract/run-record.js';
import { machinesFrom } from '../../src/operator/fleet/status/machine.js';
import { fleetPage } from '../../src/ui/page/page.js';
import { promotionsOf } from '../../src/ui/page/promotions.js';
import { pack, unpack } from '../../src/ui/page/shared/packed.js';
import { hashOf, inOrder, matching, viewIn } from '../../src/ui/page/shared/view.js';
import { summarise } from '../../src/ui/page/summary.js';
import { COMMITS, madeUpCheckIn, modelFrom } from '../support/made-up-fleet.mjs';

const [CANARY, PRODUCTION, OLDER] = COMMITS.map(({ commit }) => commit);
const [WENT_BACK, FINE, NOT_COMPILED] = [3, 10, 31];
const HUNDRED = [...Array(100).keys()];

/** The machines at these places of the made-up fleet, after `change` has had each one's check-in. */
function fleet(indexes, change = (_checkIn, _index) => {}) {
  const reports = indexes.map((index) => {
    const made = checkIn.parse(madeUpCheckIn(modelFrom(newRecord()), index));
    change(made, index);
    const { certname, status, at, versions, runs } = made;
    return { host: certname, status, checkedInAt: at, versions, recentRuns: runs };
  });
  return machinesFrom(reports, Date.now());
}
const summaryOf = (machines) => summarise(machines, Date.now() / 1000);
const pageOf = (machines, source = '/srv/store') => fleetPage(machines, { source, madeAt: new Date(), staleAfter: 60 });
const { rows, branches, causes, changes } = summaryOf(fleet(HUNDRED));
const hostsFor = (view) => inOrder(matching(rows, view), view).map(({ host }) => host.split('.')[0]);

test('the summary has the spread of each branch, the failures by cause, and what changed last', () => {
  expect(branches).toEqual([
    {
      branch: 'production',
      tip: PRODUCTION,
      subject: COMMITS[1].subject,
      machines: 90,
      applied: 74,
      failed: 3,
      'not-yet': 13,
    },
    { branch: 'canary', tip: CANARY, subject: COMMITS[0].subject, machines: 10, applied: 9, failed: 1, 'not-yet': 0 },
  ]);
  expect(causes.map(({ cause, hosts }) => [cause, hosts.length])).toEqual([
    ['Package[postgresql-15] failed', 2],
    ['The catalog did not compile', 1],
    ['A new commit broke a health check', 1],
  ]);
  expect(changes.slice(0, 4).map(({ name, machines }) => [name, machines])).toEqual([
    [CANARY, 9],
    [PRODUCTION, 86],
    [`back-from-${CANARY}`, 1],
    [OLDER, 100],
  ]);
});

test('each link of the summary finds as many machines as it says', () => {
  const found = (view) => matching(unpack(pack(rows)), viewIn(hashOf(view))).length;
  for (const spread of branches)
    for (const progress of ['applied', 'failed', 'not-yet'])
      expect(found({ branch: spread.branch, progress })).toBe(spread[progress]);
  for (const { cause, hosts } of causes) expect(found({ cause })).toBe(hosts.length);
  for (const { name, machines } of changes) expect(found({ change: name })).toBe(machines);
  expect(unpack(JSON.parse(JSON.stringify(pack(rows))))).toEqual(rows);
});

test('the table is searched by every word, and sorted worst first unless another order is asked for', () => {
  expect(hostsFor({}).slice(0, 8)).toEqual([
    'app07',
    'cache01',
    'db04',
    'db05',
    'mail09',
    'cache12',
    'cache13',
    'app16',
  ]);
  expect(hostsFor({ sort: '__proto__' })).toEqual(hostsFor({}));
  expect(hostsFor({ search: ' DB  postgresql-15 ', sort: '-machine' })).toEqual(['db05', 'db04']);
  expect(hostsFor({ state: 'held-back' })).toEqual(['cache01', 'app16']);
  expect(hostsFor({ state: 'problems' })).toHaveLength(6);
  expect(hostsFor({ search: CANARY })).toHaveLength(9);
  expect(hostsFor({ sort: '-active' })[0]).toBe('mail09');
});

test('a number is a part of a name, unless it belongs to the word before it, and a commit is found by its start', () => {
  expect(hostsFor({ search: 'web 12' })).toEqual(['web12']);
  expect(hostsFor({ search: 'debian 11' })).toEqual(hostsFor({ system: 'Debian 11' }));
  expect(hostsFor({ search: 'debian 19' })).toEqual([]);
  expect(hostsFor({ search: '10.20.0.77' })).toEqual(['db16']);
  expect(hostsFor({ search: CANARY.slice(0, 4) })).toHaveLength(10);
  expect(hostsFor({ search: CANARY.slice(1, 6) })).toEqual([]);
});

test('a machine that lacks the newest commit says why', () => {
  const noteWith = (change) => {
    const machines = fleet([FINE, FINE + 1], ({ status }, index) => {
      if (index !== FINE) return;
      status.current.commit = OLDER;
      change(status, status.lastWholeRun);
    });
    return summaryOf(machines).rows.at(-1).rowState.notes.join().replace(PRODUCTION.slice(0, 7), 'TIP');
  };
  const unseen = (tipCommit) => (status, run) =>
    Object.assign(Object.assign(status, { lastSeen: null }).lastWholeRun, { ...run, tipCommit });
  const changes = [
    (_, run) => Object.assign(run, { noop: true }),
    ({ current }) => Object.assign(current, { dir: '/srv/code' }),
    ({ current }) => Object.assign(current, { commit: PRODUCTION, good: false }),
    (_, run) => Object.assign(run, { wantedCommit: OLDER }),
    () => {},
    (_, run) => Object.assign(run, { tipCommit: OLDER }),
    unseen(OLDER),
    unseen(null),
    ({ evidence }) => Object.assign(evidence, { failedOn: [PRODUCTION] }),
  ];
  expect(changes.map(noteWith)).toEqual([
    'Its runs are no-op, so it has not applied TIP',
    'Applies a folder in place of TIP',
    'Has had no good regular run of TIP yet',
    'Is set to a ref other than TIP',
    'A run by hand has taken it off TIP',
    'Has seen TIP, but made no regular run of it yet',
    'Has not run since TIP arrived',
    'Did not ask the git server, so has not seen TIP',
    'Failed on TIP earlier, or rejected it',
  ]);
});

test('a commit has spread only to machines that applied it in a good run', () => {
  const progressWith = (change) => summaryOf(fleet([FINE], ({ status }) => change(status))).rows[0].rowState.progress;
  const outage = { outcome: 'failed', fallback: true, outageSince: new Date().toISOString() };
  expect(progressWith((status) => Object.assign(status.lastWholeRun, outage))).toBe('applied');
  expect(progressWith((status) => Object.assign(status.current, { good: false }))).toBe('not-yet');
  const noop = (status) => Object.assign(Object.assign(status, { current: null }).lastWholeRun, { noop: true });
  expect(progressWith(noop)).toBe('not-yet');
  expect(progressWith((status) => Object.assign(status.evidence, { follows: null }))).toBe(null);
});

test('a clock that is far ahead does not name the newest commit, and two repositories do not share a branch', () => {
  const ahead = fleet([FINE, FINE + 1], ({ status }, index) => {
    if (index === FINE) Object.assign(status.lastSeen, { commit: OLDER, at: '2099-01-01T00:00:00Z' });
  });
  expect(summaryOf(ahead).branches).toMatchObject([{ tip: PRODUCTION, applied: 2 }]);
  const apart = fleet([FINE, FINE + 1, FINE + 2], ({ status }, index) => {
    status.repo = `https://deploy:hunter2@git.test/${index === FINE ? 'lab' : 'site'}.git`;
  });
  expect(summaryOf(apart).branches).toMatchObject([
    { branch: 'production', machines: 2 },
    { branch: 'production (https://deploy:***@git.test/lab.git)', machines: 1 },
  ]);
});

test('what a host tells root over SSH, or a password in the address of the store, is not published', () => {
  const machines = fleet([WENT_BACK, NOT_COMPILED], ({ status, runs }, index) => {
    runs.length = 0;
    status.lastWholeRun.error.message = 'Could not parse hunter2';
    if (index !== WENT_BACK) return;
    status.lastWholeRun.health = {
      ok: false,
      checks: [{ name: 'curl -u me:hunter2 shop', ok: false, output: 'hunter2' }],
    };
    status.rejected[0].reason = 'it broke the health check curl -u me:hunter2 shop';
  });
  const page = pageOf(machines, 'https://reader:hunter2@ops.test/');
  expect(page).toContain('Health check failed: curl …');
  expect(page).not.toContain('hunter2');
});

test('the command that accepts machines names them, unless they are many or a name could do harm', () => {
  const [machine] = fleet([FINE]);
  const commandFor = (...names) => {
    const page = pageOf(names.map((host) => ({ ...machine, host, acceptance: 'waiting' })));
    return /id="accept">papply nodes accept ([^<]*)</.exec(page)[1];
  };
  expect(commandFor('web1', 'db1.test', 'web1')).toBe('web1 db1.test');
  const others = [['--yes'], ['web1;id'], HUNDRED.map(String)];
  expect(others.map((names) => commandFor(...names))).toEqual(['--all', '--all', '--all']);
});

test('the headline is true of an empty fleet, a fine one and one with holds', () => {
  const headline = (indexes) => /<h1>(?:<a .*?>)?([^<]*)/.exec(pageOf(fleet(indexes)))[1];
  expect([[], [FINE], [FINE, FINE + 1], [FINE, 63], [FINE, NOT_COMPILED]].map(headline)).toEqual([
    'No machine has checked in yet',
    'The one machine is fine',
    'All 2 machines are fine',
    'No machine needs attention',
    '1 of 2 machines needs attention',
  ]);
});

test('a reason whose further lines are left out does not end in a colon', () => {
  const error = { message: 'A push to production would fail:\nThe key is read-only.', hint: 'Use another.' };
  const promotion = { at: new Date(0).toISOString(), soak: 0, branches: ['canary', 'production'], steps: [], error };
  expect(promotionsOf({ path: 'promotion.json', promotion }, 0, 60)).toMatchObject([
    { reasons: [{ text: 'A push to production would fail.', hints: ['Use another.'] }] },
  ]);
});
