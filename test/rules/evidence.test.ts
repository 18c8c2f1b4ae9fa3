import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { EMPTY_TALLY, tallyAfter } from '../../src/rules/evidence.js';

const failed = (stage, more = {}) => ({ outcome: 'failed', exitCode: 1, error: { stage }, ...more });
const unresolved = { commit: null, wantedCommit: null, noop: null };
const health = (ok) => ({ health: { ok, checks: [{ name: 'web', ok }] } });

/** What each word of a history does to a good run. */
const KINDS = {
  poll: () => ({ outcome: 'skipped', noop: null }),
  checked: () => health(true),
  unhealthy: () => failed('apply', health(false)),
  fails: () => failed('apply', { resources: { failed: 1 } }),
  broken: () => failed('compile', { commit: 'a', fallback: true }),
  back: ({ commit }) => failed('apply', { commit: 'a', rolledBack: { from: commit, to: 'a' } }),
  held: () => ({ commit: 'a', heldBack: 'window' }),
  outage: () => failed('fetch', { wantedCommit: null, fallback: true, outageSince: 'then' }),
  killed: () => failed('apply', { seconds: null }),
  stopped: () => failed('apply', { exitCode: 130 }),
  lost: () => failed('fetch', unresolved),
  unnamed: () => failed('fetch', { ...unresolved, branch: null, wantedBranch: null }),
  trial: () => ({ trial: true }),
  noop: () => ({ noop: true }),
  folder: () => ({ dir: '/src', snapshot: 'snapshot-1', wantedCommit: null, wantedBranch: null }),
  old: () => ({ configFile: undefined, wantedBranch: null, uptime: undefined }),
  '1.1.0': () => ({ uptime: undefined }),
  rebooted: () => ({ uptime: { boot: 'second', seconds: 30, clock: 7200 } }),
  migrated: () => ({ uptime: { boot: 'another host', seconds: 9_000_000, clock: 120 } }),
  skipping: () => ({ skipTags: ['all'], resources: { total: 9, skipped: 2 } }),
  late: () => ({ startedAt: new Date(7_200_000).toISOString() }),
  moved: () => ({ unpinnedModules: { shop: 'newer' } }),
  unmatched: () => ({ tags: ['none'], resources: { total: 8, skipped: 8 } }),
  matched: () => ({ tags: ['web'], resources: { total: 8, skipped: 7 } }),
  pin: () => ({ branchFrom: 'pin' }),
  flag: () => ({ branchFrom: 'flag' }),
  enc: () => ({ branchFrom: 'enc' }),
  cron: () => ({ startedBy: { trigger: 'schedule' } }),
  early: () => ({ startedAt: new Date(0).toISOString() }),
};

/** `a b@wip:flag:fails` is a good run of a on canary, and a minute later a failed one of b, by --branch wip. */
function after(story) {
  const runs = story.split(' ').map((word, minute) => {
    const [name, ...kinds] = word.split(':');
    const [commit, branch = 'canary'] = name.split('@');
    const good = {
      ...newRecord(),
      ...{ outcome: 'unchanged', exitCode: 0, noop: false, seconds: 0, configFile: 'config.yaml' },
      ...{ commit, wantedCommit: commit, branch, wantedBranch: branch, environment: branch, branchFrom: 'config' },
      startedAt: new Date(minute * 60_000).toISOString(),
      uptime: { boot: 'first', seconds: 1000 + minute * 60, clock: minute * 60 },
      unpinnedModules: { shop: 'older' },
    };
    return kinds.reduce((run, kind) => Object.assign(run, KINDS[kind](run)), good);
  });
  return runs.reduce(tallyAfter, EMPTY_TALLY);
}

test.each([
  ['one good run', 'a', 'a 0'],
  ['three', 'a a a', 'a 2'],
  ['a new commit', 'a a b', 'b 0'],
  ['polls, with no health check', 'a a:poll a:poll', 'a 2'],
  ['polls, with one', 'a:checked a:poll a:poll', 'a 0'],
  ['a poll that skips a commit that failed', 'a:fails a:poll', undefined],
  ['a failed run between', 'a a:fails a a', 'a 1'],
  ['a failed check between', 'a a:unhealthy a', 'a 0'],
  ['a killed run between', 'a a:killed a', 'a 0'],
  ['another commit between', 'a b@wip:flag a', 'a 0'],
  ['a tagged run of another commit between', 'a b@wip:trial a', 'a 0'],
  ['a tried folder between', 'a a:folder:trial a', 'a 0'],
  ['a no-op trial of another commit between', 'a b@wip:trial:noop a', 'a 2'],
  ['a tagged run', 'a a:trial', 'a 0'],
  ['nothing but a tagged run', 'a:trial', undefined],
  ['an outage', 'a a:outage a:outage', 'a 0'],
  ['an outage that ended', 'a a:outage a', 'a 2'],
  ['a fallback', 'a b:broken', undefined],
  ['a no-op machine', 'a:noop a:noop', undefined],
  ['a pin', 'a a:pin', undefined],
  ['runs of 1.0.0', 'a:old a:old', undefined],
  ['a move to another branch', 'a@production a', 'a 0'],
  ['a clock that was put back', 'b a a a:early', 'a 2'],
  ['a clock that was put forward', 'a a:late', 'a 1'],
  ['a clock that was put forward, and a poll', 'a a:late:poll', 'a 1'],
  ['a reboot, of which only the time since is sure', 'a a a:rebooted:late', 'a 1.5'],
  ['a move to a host that has been up for long', 'a a a:migrated', 'a 2'],
  ["skip-tags that leave only Puppet's own resources", 'a:skipping a:skipping', undefined],
  ['runs of 1.1.0, which noted only the clock', 'a:1.1.0 a:1.1.0', 'a 1'],
  ['the same, with a clock that was put back', 'b a:1.1.0 a:1.1.0 a:1.1.0:early', 'a 0'],
  ['an upgrade from 1.1.0', 'a:1.1.0 a:1.1.0 a:late a:late', 'a 2'],
  ['a module that has moved', 'a a a:moved a:moved', 'a 1'],
  ['tags in the config that match nothing', 'a:unmatched a:unmatched', undefined],
  ['tags in the config that match something', 'a:matched a:matched', 'a 1'],
])('the commit that is good, and for how many minutes, after %s', (_, story, expected) => {
  const { streak } = after(story);
  const minutes = streak && (Date.parse(streak.confirmedAt) - Date.parse(streak.since)) / 60_000;
  expect(streak ? `${streak.commit} ${minutes}` : undefined).toBe(expected);
});

test.each([
  ['a one-off run', 'a b@wip:flag b@wip:flag', 'canary'],
  ['a pin to another branch', 'a b@wip:pin:cron', 'canary'],
  ['nothing but a pin', 'b@wip:pin', null],
  ['a flag in the schedule', 'a@production a:flag:cron', 'canary'],
  ['a flag in the schedule, and then runs by hand', 'a:flag:cron a@production b@wip:flag', 'canary'],
  ['a flag that left the schedule', 'a:flag:cron a@production:cron', 'production'],
  ['nothing but flags by hand', 'a@production:flag a:flag', 'canary'],
  ['a move whose first run failed', 'a@production b:broken', 'canary'],
  ['a move whose first run could not fetch', 'a@production b:lost', 'canary'],
  ['a move that a window holds', 'a@production b:held', 'canary'],
  ['a classifier that is down', 'a:enc a@production:lost:cron', 'canary'],
  ['an outage, with a classifier', 'a:enc a:enc:unnamed', 'canary'],
  ['a move by the classifier in an outage', 'a@production:enc a:enc:unnamed', null],
  ['a tried folder', 'a a:folder:trial', 'canary'],
  ['a move to a folder', 'a a:folder', null],
  ['runs of 1.0.0', 'a:old', 'canary'],
])('the branch that is followed after %s', (_, story, expected) => {
  expect(after(story).following?.branch ?? null).toBe(expected);
});

test.each([
  ['a failed resource, and then a pin to the commit before', 'a b:fails a:pin', ['b']],
  ['a commit that does not compile', 'a b:broken', ['b']],
  ['a failed check', 'a b:unhealthy b:poll', ['b']],
  ['a way back', 'a b:back', ['b']],
  ['a one-off run that failed', 'a@production b:flag:fails a@production', ['b']],
  ['a failure while a commit is held', 'a b:held:fails', ['a']],
  ['a failure that was mended', 'a b:fails b', []],
  ['a failure, and then a good tagged run', 'a b:fails b:trial', ['b']],
  ['a failure, and then a config that makes every run no-op', 'a b:fails b:noop', ['b']],
  ['a trial that failed', 'a b:trial:fails', []],
  ['an outage, a kill and Ctrl-C', 'a a:outage b:killed b:stopped', []],
])('the commits that count as failed after %s', (_, story, expected) => {
  expect(after(story).failedOn).toEqual(expected);
});

test.each([
  ['good runs', 'a a b', 'b a'],
  ['a commit that does not compile', 'a b:broken', 'b a'],
  ['a tagged run, which applies some of it', 'a b:trial', 'b a'],
  ['a no-op run', 'a b:noop', 'a'],
  ['a commit that waits for the window', 'a b:held', 'a'],
  ['a kill, and then a pin to the commit before', 'a b:killed a:pin', 'b a'],
])('the commits that count as tried after %s', (_, story, expected) => {
  expect(
    after(story)
      .tried.map(({ commit }) => commit)
      .join(' '),
  ).toBe(expected);
});
