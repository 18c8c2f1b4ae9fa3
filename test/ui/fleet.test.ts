import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { SEE_THE_LOG } from '../../src/puppet/verdict.js';
import { summaryOf } from '../../src/rules/run-summary.js';
import { fleetHistoryText, fleetShowText } from '../../src/ui/fleet/history.js';
import { fleetStatusText } from '../../src/ui/fleet/status.js';
import { remarks, summaryText } from '../../src/ui/fleet/summary.js';
import { fleetPlanText } from '../../src/ui/fleet/tables.js';
import { pretendTerminal } from '../support/terminal.js';

const failing = (host, hint, run = {}, message = 'It failed.') => ({
  host,
  outcome: 'failed',
  run: { ...newRecord(), branch: 'production', commit: 'a'.repeat(40), error: { message, hint }, ...run },
  error: { message, hint },
});
const advice = (...results) => remarks(results).join().split('\n  ').slice(2).join('\n');

const SHOW = 'To see the run: papply fleet show me@web1';
const unhealthy = { health: { ok: false } };

test.each([
  ['failed', {}, [SHOW]],
  ['is unhealthy', unhealthy, ['To roll back from here: papply fleet rollback aaaaaaa me@web1', SHOW]],
  ['is unhealthy under a pin', { ...unhealthy, branchFrom: 'pin' }, [SHOW]],
  [
    'rolled back',
    { heldBack: 'rejected', rolledBack: { from: 'b', to: 'a', leftovers: [] } },
    ['To try that commit again from here: papply fleet run --ignore-rejected me@web1', SHOW],
  ],
])('a host that %s has its hint marked as its own, and commands that work on the controller', (_, run, commands) => {
  const hint = 'Any words: papply run';
  expect(advice(failing('me@web1', hint, run))).toBe([`The host says: ${hint}`, ...commands].join('\n'));
});

test("the controller's own hint is not marked as the host's", () => {
  const error = { message: 'It is still on it.', hint: 'Add --ignore-disabled.' };
  expect(advice({ ...failing('web1', 'Its own.'), outcome: 'disabled', error })).toBe(error.hint);
});

test("the hint in a refusal is marked as the host's", () => {
  expect(advice({ ...failing('web1', 'Fix it.'), run: null, refused: true })).toBe('The host says: Fix it.');
});

test('hosts with one error share its advice, and a plan, which no host keeps, is not offered to be shown', () => {
  expect(advice(failing('web1', null), failing('web2', null))).toBe('To see the run: papply fleet show HOST');
  expect(advice(failing('web1', 'Fix it.', { noop: true }))).toBe('The host says: Fix it.');
});

test('all that the status says of one host stands under one heading', () => {
  const host = { ...failing('web1', null), notes: ['Its clock is ahead.'], waiting: { commit: 'b'.repeat(40) } };
  expect(fleetStatusText([host], [host])).toMatch(
    /^web1\n {2}It failed.\n.*\n {2}Its clock is ahead.\n {2}It is holding back/m,
  );
});

test('a retry is offered for some of the hosts, and not as the same command again', () => {
  const [bad, good] = [failing('web1', null), { host: 'web2', outcome: 'changed', run: null, error: null }];
  const again = ['papply', 'fleet', 'run'];
  expect(summaryText([bad, good], again, false)).toMatch(/To retry .*\n {2}papply fleet run web1$/);
  expect(summaryText([bad], again, false)).toMatch(/1 host: 1 failed\.$/);
});

test('long errors and lists of hosts are one line in a pipe, and fit a terminal', () => {
  const message = 'So many words. '.repeat(12).trim();
  const hosts = Array.from({ length: 9 }, (_, index) => `database${index}.example.com`);
  const results = hosts.map((host) => ({ ...failing(host, null, {}, message), stale: true, behind: true }));
  expect(fleetStatusText(results, results)).toContain(`${hosts.join(', ')}\n  ${message}\n`);
  pretendTerminal();
  expect(fleetStatusText(results, results)).not.toMatch(/.{81}/);
  const resources = { pending: 0, failed: 0 };
  const plans = results.map(({ host, run }) => ({ host, outcome: 'unchanged', run: { ...run, resources } }));
  expect(fleetPlanText(plans)).toContain('Group 1, 9 hosts');
  expect(fleetPlanText(plans)).not.toMatch(/.{81}/);
});

test('a host whose refresh failed says so, although its last run went well', () => {
  const commit = 'a'.repeat(40);
  const status = { current: { commit }, failedRefreshes: [{ commit, resources: ['Service[shop]'] }] };
  const results = [{ host: 'web1', outcome: 'unchanged', run: null, error: null, status }];
  expect(fleetStatusText(results, results)).toMatch(/^web1 .*refresh failed$.*not refreshed since: Service\[shop]/ms);
});

test('on a terminal, long names cost the least needed column, and not a second line for each host', () => {
  const names = [1, 2].map((index) => `application${index}.eu-west-1.int.example.com`);
  const current = { commit: 'a'.repeat(40) };
  const run = { ...newRecord(), outcome: 'unchanged' };
  const common = {
    outcome: 'unchanged',
    run,
    error: null,
    onBranch: 'production',
    status: { current, failedRefreshes: [] },
    behind: true,
  };
  const results = names.map((host) => ({ host, ...common }));
  expect(fleetStatusText(results, results)).toContain('production');
  pretendTerminal();
  const [, ...lines] = fleetStatusText(results, results).split('\n');
  expect(lines.slice(0, 3)).toEqual([
    ...names.map((name) => expect.stringMatching(new RegExp(`^(?!.{81})${name} .* aaaaaaa .*behind`))),
    'A wider terminal, or a pipe, also shows BRANCH.',
  ]);
});

test('a run that is shown with its log does not point to the log, and quotes only what is left of its hint', () => {
  const shown = (hint) => fleetShowText('web1', { record: failing('web1', hint).run, log: '', running: false });
  expect(shown(SEE_THE_LOG)).toMatch(/\n {2}It failed\.$/);
  expect(shown(`Fix it. ${SEE_THE_LOG}`)).toMatch(/\n {2}It failed\.\n {2}The host says: Fix it\.$/);
});

test('the history leaves out a cause that is only the failed resources, whatever its words', () => {
  const changes = [{ resource: 'Exec[x]', status: 'failure' }];
  const listed = (run, cause) => {
    const runs = [{ ...summaryOf(failing('web1', null, { changes, ...run }).run), cause }];
    return fleetHistoryText([{ host: 'web1', outcome: 'answered', history: { runs, events: [] } }], {});
  };
  expect(listed({}, 'other words')).toContain('failed Exec[x]');
  expect(listed({}, 'other words')).not.toContain('other words');
  expect(listed({ error: { stage: 'fetch' } }, 'not Exec[x]')).toContain('not Exec[x]');
});
