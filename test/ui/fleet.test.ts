import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { fleetStatusText } from '../../src/ui/fleet/status.js';
import { remarks, summaryText } from '../../src/ui/fleet/summary.js';
import { fleetPlanText } from '../../src/ui/fleet/tables.js';
import { pretendTerminal } from '../support/terminal.js';

const failing = (host, hint, run = {}, message = 'It failed.') => ({
  host,
  outcome: 'failed',
  run: { ...newRecord(), branch: 'production', commit: 'a'.repeat(40), ...run },
  error: { message, hint },
});
const advice = (...results) => remarks(results).join().split('\n  ').slice(2).join('\n');

test.each([
  ['Mend it. "papply show" has the log.', 'Mend it. "papply fleet show me@web1" has the log.'],
  ['To try again: papply doctor', 'To try again: ssh me@web1 papply doctor\nTo see the run: papply fleet show me@web1'],
  ['Mend it.', 'Mend it.\nTo see the run: papply fleet show me@web1'],
  [
    'To go back: papply pin --previous',
    'To go back: papply fleet pin --previous me@web1\nTo see the run: papply fleet show me@web1',
  ],
])("a host's advice names commands that work on the controller: %s", (hint, shown) => {
  expect(advice(failing('me@web1', hint))).toBe(shown);
});

test('hosts with one error share its advice, and a plan, which no host keeps, is not offered to be shown', () => {
  expect(advice(failing('web1', null), failing('web2', null))).toBe('To see the run: papply fleet show HOST');
  expect(advice(failing('web1', '"papply plan --verbose" has the log.', { noop: true }))).toBe(
    '"ssh web1 papply plan --verbose" has the log.',
  );
});

test('all that the status says of one host stands under one heading', () => {
  const host = { ...failing('web1', null), notes: ['Its clock is ahead.'], waiting: { commit: 'b'.repeat(40) } };
  expect(fleetStatusText([host], [host])).toMatch(
    /^web1\n {2}It failed.\n.*\n {2}Its clock is ahead.\n {2}It holds back/m,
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

test("a host's note, too, names a command that works on the controller", () => {
  const notes = ['To stay on canary, run: papply pin canary'];
  expect(remarks([{ host: 'web1', outcome: 'changed', run: null, error: null, notes }])).toEqual([
    'web1\n  To stay on canary, run: papply fleet pin canary web1',
  ]);
});
