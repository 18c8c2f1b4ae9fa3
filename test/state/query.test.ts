import { appendFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { normalise } from '../../src/cli/argv.js';
import { historyFlags, parseSince } from '../../src/cli/history-flags.js';
import { newRecord } from '../../src/contract/run-record.js';
import { parseResourceQuery } from '../../src/operator/review/why.js';
import { noteEvent, readEvents } from '../../src/state/history/events.js';
import { briefHistory, isNamed, newest, searchHistory } from '../../src/state/history/query.js';
import { pathsIn } from '../../src/state/paths.js';
import { historyText } from '../../src/ui/history.js';
import { scratchDir } from '../support/scratch.js';
import { pretendTerminal } from '../support/terminal.js';

const NOW = Date.now();
const daysAgo = (days) => new Date(NOW - days * 86_400_000);
const MOTD = { title: '/etc/motd' };

/** A run that changed or failed these resources. */
function run(id, days, { changed = [], failed = [], ...facts } = {}) {
  const listed = (names, status) => names.map((resource) => ({ resource, status, property: null, message: '' }));
  return {
    ...newRecord(),
    id,
    startedAt: daysAgo(days).toISOString(),
    outcome: failed.length > 0 ? 'failed' : changed.length > 0 ? 'changed' : 'unchanged',
    resources: { changed: changed.length, failed: failed.length },
    changes: [...listed(changed, 'success'), ...listed(failed, 'failure')],
    ...facts,
  };
}
const ask = (runs, question, more = {}) => searchHistory({ runs, events: [], ...more }, question);
const ids = ({ runs }) => runs.map(({ id }) => id);

test.each([
  ['File[/etc/motd]', 'File[/etc/motd]', true],
  ["FILE['/etc/motd']", 'File[/etc/motd]', true],
  ['/etc/motd', 'File[/etc/motd]', true],
  ['/etc/nginx/', 'File[/etc/nginx]', true],
  ['/etc/nginx', 'File[/etc/nginx/]', true],
  ['nginx', 'Service[nginx]', true],
  ['apache::vhost[a[1]]', 'Apache::Vhost[a[1]]', true],
  ['package[nginx]', 'Service[nginx]', false],
  ['/etc/motd', 'File[/etc/motd.d]', false],
  ['/etc/MOTD', 'File[/etc/motd]', false],
])('--resource %s and %s: %s', (typed, name, expected) => {
  expect(isNamed(name, parseResourceQuery(typed))).toBe(expected);
});

test('--since takes a duration or a date, and no host that follows it', () => {
  expect(Date.now() - parseSince('1w').getTime()).toBeCloseTo(604_800_000, -4);
  expect(parseSince('2026-12-01 09:00 Europe/Berlin').toISOString()).toBe('2026-12-01T08:00:00.000Z');
  for (const text of ['7', 'yesterday', '12/01/2026']) expect(() => parseSince(text)).toThrow('such as 12h or 7d');
  const words = (line) => normalise(line.split(' '), historyFlags, 'fleet history').own;
  expect(words('--since 7d japan')).toEqual(['--since=7d', 'japan']);
  expect(words('--since 2026-12-01 09:00 web1')).toEqual(['--since=2026-12-01 09:00', 'web1']);
});

test('the filters add up, and a run that does not name all that it did is no "no"', () => {
  const many = Array.from({ length: 300 }, (_, index) => `File[/srv/${index}]`);
  const runs = [
    run('quiet', 0),
    run('broke', 1, { failed: ['File[/etc/motd]'] }),
    run('half', 2, { changed: ['Package[vim]'], failed: ['Exec[x]'] }),
    run('cut', 3, { changed: many, resources: { changed: 6000 } }),
    run('killed', 4, { outcome: 'failed', resources: null, error: { stage: 'apply' } }),
    run('uncompiled', 5, { outcome: 'failed', resources: null, error: { stage: 'compile' } }),
    run('big', 9, { changed: [...many, 'File[/etc/motd]'] }),
  ];
  expect(ids(ask(runs, { changed: true }))).toEqual(['half', 'cut', 'big']);
  expect(ids(ask(runs, { resource: MOTD, changed: true }))).toEqual(['big']);
  expect(ids(ask(runs, { resource: MOTD, since: daysAgo(7) }))).toEqual(['broke']);
  expect(ask(runs, { resource: MOTD }).gaps.unsure).toEqual(['cut', 'killed']);
  expect(briefHistory({ runs, events: [] }, { resource: MOTD }).runs).toMatchObject([
    { id: 'broke', failed: ['File[/etc/motd]'], unlisted: 0 },
    { id: 'big', changed: ['File[/etc/motd]'], unlisted: 300 },
  ]);
});

test('it says when the history does not reach back as far as was asked', () => {
  const full = Array.from({ length: 200 }, (_, index) => run(`r${index}`, (index + 1) / 50));
  const gap = (runs, days, question = {}, more = {}) => {
    const { runsSince } = ask(runs, { since: daysAgo(days), ...question }, more).gaps;
    return runsSince && Math.round((NOW - Date.parse(runsSince)) / 86_400_000);
  };
  expect([gap(full, 3), gap(full, 7)]).toEqual([null, 4]);
  expect([gap(full, 7, { changed: true }), gap(full, 60, { changed: true })]).toEqual([null, 30]);
  expect(gap(full, 7, { changed: true }, { cutAt: daysAgo(5).toISOString() })).toBe(5);
  expect(gap(full.slice(0, 100), 7, { changed: true })).toBe(2);
});

test('the events file is private and bounded, outlives a torn line, and a failed write only warns', () => {
  const paths = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  noteEvent(paths, { kind: 'disabled', reason: 'one\u2028two\nthree' }, expect.unreachable);
  appendFileSync(paths.events, '\n{"at":"20');
  noteEvent(paths, { kind: 'enabled', from: { trigger: 'fleet', user: 'ann' } }, expect.unreachable);
  const [enabled, disabled] = readEvents(paths);
  expect([enabled, disabled]).toMatchObject([{ by: 'ann', fleet: true }, { reason: 'one\u2028two\nthree' }]);
  expect(statSync(paths.events).mode & 0o777).toBe(0o600);

  appendFileSync(paths.events, `\n${JSON.stringify(enabled)}`.repeat(398));
  noteEvent(paths, { kind: 'pinned', ref: 'last' }, expect.unreachable);
  const events = readEvents(paths);
  expect([events.length, events[0].ref]).toEqual([200, 'last']);
  expect(ask([], { events: true, since: daysAgo(1) }, { events }).gaps.eventsSince).toBe(enabled.at);

  const said = [];
  noteEvent({ ...paths, events: paths.runDir }, { kind: 'enabled' }, (kind) => said.push(kind));
  expect(said).toEqual(['warning']);
});

test('the list has runs and events in order, each subject once, and fits 80 columns', () => {
  const long = `\u001b[2J${'Long words '.repeat(20)}`;
  const code = { branch: 'feature/a-long-name', commit: 'a'.repeat(40), subject: long, seconds: 12.3 };
  const runs = [1, 3, 5].map((days) => run(newRecord().id, days, { ...code, startedBy: { trigger: 'schedule' } }));
  const events = [2, 6].map((days) => ({ at: daysAgo(days).toISOString(), kind: 'disabled', by: long, reason: long }));
  const lines = historyText(newest({ runs, events }, 3), {}, runs).split('\n');
  expect(lines.map((line) => /^RUN|unchanged|disabled|"?Long/.exec(line)[0])).toEqual([
    'RUN',
    'unchanged',
    'disabled',
    'Long',
    'unchanged',
    '"Long',
  ]);
  pretendTerminal();
  expect(historyText(newest({ runs, events }, 3), {}, runs)).not.toMatch(/.{81}|[^\P{Cc}\n]/u);
});
